package hook

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheConditionCache(t *testing.T) {
	folder := t.TempDir()
	program := filepath.Join(folder, "bylaw")
	require.NoError(t, os.WriteFile(program, []byte("a build"), 0o600))
	open := func(policies string) *ConditionCache {
		built, err := os.Stat(program)
		require.NoError(t, err)
		return NewConditionCache(filepath.Join(folder, "cache"), built, []string{policies})
	}
	save := func(policies string, sources ...string) {
		cache := open(policies)
		for _, source := range sources {
			cache.Keep(source)
		}
		require.NoError(t, cache.Save())
	}

	save("one")
	require.NoDirExists(t, filepath.Join(folder, "cache"), "policies with no condition need no file")

	save("one", "a", "b")
	save("other", "c")
	require.True(t, open("one").Has("a"))
	require.False(t, open("one").Has("c"))

	save("one", "b", "d")
	require.False(t, open("one").Has("a"), "a condition that has gone takes no room")
	require.True(t, open("one").Has("b"))

	require.NoError(t, os.Chtimes(program, time.Time{}, time.Now().Add(time.Hour)))
	require.False(t, open("one").Has("b"), "another build must compile it itself")

	require.NoError(t, os.WriteFile(open("one").path, []byte("cut off"), 0o600))
	save("one", "b")
	require.True(t, open("one").Has("b"))

	settings := filepath.Join(folder, "settings.json")
	require.NoError(t, os.WriteFile(settings, []byte("{}"), 0o600))
	require.NoError(t, os.Remove(open("one").path))
	if err := os.Symlink(settings, open("one").path); err != nil {
		t.Skip("this system makes no links:", err)
	}
	save("one", "b")
	kept, err := os.ReadFile(settings)
	require.NoError(t, err)
	require.Equal(t, "{}", string(kept))
}
