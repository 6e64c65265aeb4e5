package audit_test

import (
	"bytes"
	"errors"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/audit"
	"github.com/bylaw/bylaw/tools"
)

func open(t *testing.T, path string, options audit.Options) *audit.Log {
	t.Helper()
	l, err := audit.Open(path, options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestAFileIsPrivateAndAppendedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	for lines := 1; lines <= 2; lines++ {
		l := open(t, path, audit.Options{})
		l.Record(policy.Event{})
		require.Equal(t, lines, strings.Count(content(t, path), "\n"), "before Close")
		require.NoError(t, l.Close())
		require.NoError(t, l.Close())
	}
	if info, err := os.Stat(path); runtime.GOOS != "windows" {
		require.NoError(t, err)
		require.Equal(t, fs.FileMode(0o600), info.Mode())
	}
	_, err := audit.Open(filepath.Join(path, "below"), audit.Options{})
	require.ErrorContains(t, err, "opening the decision log")
}

const processes, goroutines, each = 3, 4, 200

func TestProcessesShareAFileAndAKillLosesNothing(t *testing.T) {
	if path := os.Getenv("BYLAW_TEST_LOG"); path != "" {
		l := open(t, path, audit.Options{Arguments: true})
		var writers sync.WaitGroup
		for i := range goroutines {
			writers.Go(func() {
				for range each {
					l.Record(policy.Event{Call: tools.Call{JSON: bytes.Repeat([]byte("x"), i*5000)}})
				}
			})
		}
		writers.Wait()
		self, _ := os.FindProcess(os.Getpid())
		require.NoError(t, self.Kill())
		select {}
	}
	path := filepath.Join(t.TempDir(), "log")
	var children []*exec.Cmd
	for range processes {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "BYLAW_TEST_LOG="+path)
		require.NoError(t, child.Start())
		children = append(children, child)
	}
	for _, child := range children {
		require.Error(t, child.Wait())
	}
	summary, complaints := sum(t, nil, content(t, path))
	require.Empty(t, complaints)
	require.EqualValues(t, processes*goroutines*each, summary.Decisions)
}

func TestALineIsNotGluedToATornOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(path, []byte(plainLine[:30]), 0o600))
	l := open(t, path, audit.Options{})
	l.Record(policy.Event{})
	l.Record(policy.Event{})
	require.Regexp(t, `\A.{30}\n(\{.*\}\n){2}\z`, content(t, path))
}

// disk takes only as many bytes as it has room for.
type disk struct {
	bytes.Buffer
	room int
}

var errFull = errors.New("the disk is full")

func (d *disk) Write(p []byte) (int, error) {
	n, _ := d.Buffer.Write(p[:min(len(p), d.room)])
	if d.room -= n; n < len(p) {
		return n, errFull
	}
	return n, nil
}

func TestAFailureIsToldAndTheLogRecovers(t *testing.T) {
	var told []error
	out := &disk{room: 30}
	l := audit.New(out, audit.Options{OnError: func(err error) { told = append(told, err) }})
	l.Record(policy.Event{})
	l.Record(policy.Event{})
	out.room = 1000
	l.Record(policy.Event{})
	require.Regexp(t, `\A.{30}\n\{.*\}\n\z`, out.String())
	require.Len(t, told, 2)
	require.ErrorIs(t, l.Close(), errFull)
	require.ErrorContains(t, l.Close(), "decisions lost: 2")

	l.Record(policy.Event{})
	require.ErrorIs(t, told[2], fs.ErrClosed)
}

func TestByDefaultEachRunOfFailuresIsLoggedOnce(t *testing.T) {
	var stderr bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&stderr)
	out := new(disk)
	l := audit.New(out, audit.Options{})
	for _, out.room = range []int{0, 0, 1000, 0, 0} {
		l.Record(policy.Event{})
	}
	require.Equal(t, 2, strings.Count(stderr.String(), errFull.Error()))
}

func TestTheLogFollowsRotation(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be renamed")
	}
	synctest.Test(t, func(t *testing.T) {
		folder := filepath.Join(t.TempDir(), "logs")
		require.NoError(t, os.Mkdir(folder, 0o700))
		path, failures := filepath.Join(folder, "log"), 0
		l := open(t, path, audit.Options{OnError: func(error) { failures++ }})
		lines := func(path string) int { return strings.Count(content(t, path), "\n") }

		require.NoError(t, os.Rename(path, path+".1"))
		l.Record(policy.Event{})
		time.Sleep(time.Second)
		l.Record(policy.Event{})
		require.Equal(t, []int{1, 1, 0}, []int{lines(path + ".1"), lines(path), failures})

		// Where no new file can be made, the old one still gets the line.
		require.NoError(t, os.Rename(folder, folder+".1"))
		time.Sleep(time.Second)
		l.Record(policy.Event{})
		require.Equal(t, []int{2, 1}, []int{lines(filepath.Join(folder+".1", "log")), failures})
		require.ErrorIs(t, l.Close(), fs.ErrNotExist)
	})
}
