package main

import (
	"errors"
	"log"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/code"
)

// noSandbox returns why this machine cannot run scripts, or nil.
func noSandbox(t *testing.T) error {
	_, err := sandbox(t.Context(), code.Limits{Seconds: 10, MemoryMB: 64}, "true")
	if !errors.Is(err, errNoSandbox) {
		require.NoError(t, err)
	}
	return err
}

func TestOutput(t *testing.T) {
	t.Parallel()
	golden, err := os.ReadFile("testdata/output.txt")
	require.NoError(t, err)
	want := strings.ReplaceAll(string(golden), "\r\n", "\n")
	if err := noSandbox(t); err != nil {
		want = regexp.MustCompile(`(no network\n +).*`).ReplaceAllString(want, "${1}error: "+err.Error())
	}
	var out strings.Builder
	require.NoError(t, demonstrate(t.Context(), log.New(&out, "", 0)))
	require.Equal(t, want, regexp.MustCompile(`(127\.0\.0\.1):\d+`).ReplaceAllString(out.String(), "$1:PORT"))
}

func TestTheSandboxHoldsAScriptToItsLimits(t *testing.T) {
	t.Parallel()
	if err := noSandbox(t); err != nil {
		t.Skip(err)
	}
	run := func(seconds, memoryMB int, script string) (string, error) {
		return sandbox(t.Context(), code.Limits{Seconds: seconds, MemoryMB: memoryMB}, script)
	}

	const fill = `ulimit -v unlimited; x=$(head -c 20000000 /dev/zero | tr '\0' x) && echo ${#x}`
	size, err := run(code.Unlimited, code.Unlimited, fill)
	require.NoError(t, err)
	require.Equal(t, "20000000", size)
	_, err = run(code.Unlimited, 16, fill)
	require.Error(t, err, "the script cannot raise its own limit")

	// A child that outlived the script would hold its output open, and this would not return.
	_, err = run(1, 64, "setsid sleep 3600 & sleep 3600")
	require.EqualError(t, err, "stopped at the limit of 1 s")

	ours, err := os.Readlink("/proc/self/ns/net")
	require.NoError(t, err)
	theirs, err := run(10, 64, "readlink /proc/self/ns/net")
	require.NoError(t, err)
	require.Contains(t, theirs, "net:")
	require.NotEqual(t, ours, theirs)

	environment, err := run(10, 64, "env")
	require.NoError(t, err)
	require.NotContains(t, environment, "HOME=")
}
