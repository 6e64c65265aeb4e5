package shell

import (
	"math"

	"github.com/bylaw/bylaw/internal/match/shell/word"
)

// AnyNumber is how often a command runs where the line does not say, as in a while loop.
const AnyNumber = math.MaxInt32

// Runs says how often a command may run when its line runs once.
type Runs struct {
	// Place is shared by commands of which only one runs at a time, such as the forms that a
	// command takes for each value of a variable.
	Place int32
	// Times is at least 1, and may be [AnyNumber].
	Times int32
	// After, for a command that may run again, later or after its redirections, is how many of
	// the line's first commands it may come after. For any other it is 0.
	After int32
}

// repeat notes that the commands from an index on run a number of times over.
func (w *walker) repeat(first, times int) {
	for i := first; times > 1 && i < len(w.Commands); i++ {
		runs := &w.Commands[i].Runs
		runs.Times = int32(min(int64(runs.Times)*int64(times), AnyNumber))
		runs.After = max(runs.After, int32(len(w.Commands)))
	}
}

// startAfterRest notes that the commands between two indexes start after those that have been
// added since, as a command does after the substitutions in its redirections.
func (w *walker) startAfterRest(first, end int) {
	for i := first; i < end && end < len(w.Commands); i++ {
		runs := &w.Commands[i].Runs
		runs.After = max(runs.After, int32(len(w.Commands)))
	}
}

// postpone notes that the commands from an index on run at any time, and any number of times.
func (w *walker) postpone(first int) {
	for i := first; i < len(w.Commands); i++ {
		w.Commands[i].Runs.Times, w.Commands[i].Runs.After = AnyNumber, AnyNumber
	}
}

// alternatives gives the same places to the commands of several readings of one thing.
type alternatives struct{ first, end int32 }

func (w *walker) beginAlternatives() alternatives { return alternatives{w.places, w.places} }

// next begins another reading.
func (a *alternatives) next(w *walker) {
	a.end = max(a.end, w.places)
	w.places = a.first
}

func (a *alternatives) finish(w *walker) { w.places = max(a.end, w.places) }

// numberOf returns how many words some will be when the line runs.
func numberOf(words []word.Word) int {
	for i := range words {
		if words[i].Shape > word.Computed {
			return AnyNumber
		}
	}
	return len(words)
}
