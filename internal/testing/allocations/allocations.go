// Package allocations checks that code does not allocate.
package allocations

import (
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// AssertNone runs f many times, and fails the test if it allocates. Under the race detector it
// runs f once and counts nothing, since that drops pooled values at random.
func AssertNone(tb testing.TB, f func(), messageAndArgs ...any) {
	tb.Helper()
	if hasRaceDetector() {
		f()
		return
	}
	assert.Zero(tb, testing.AllocsPerRun(100, f), messageAndArgs...)
}

func hasRaceDetector() bool {
	build, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
