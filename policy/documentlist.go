package policy

import (
	"slices"

	"github.com/bylaw/bylaw/internal/engine/stable"
)

// A set has one list of documents for each kind, under these numbers.
const (
	deploymentList = iota
	policyList
	agentList
	preferenceList
	pinsList
	testList
)

var listKinds = [...]Kind{KindDeployment, KindPolicy, KindAgent, KindPreferences, KindPins, KindTest}

func (e *Entry) listNumber() int { return slices.Index(listKinds[:], e.kind) }

// documentList holds a set's documents of one kind, under the numbers that the engines
// know them by.
//
// A change compiles only its own documents, into a further bank, and leaves those that they
// replace in place, unused. All are compiled again when the stale bytes exceed the live
// bytes, which adds a constant to the mean cost of a change.
type documentList struct {
	entries               stable.List[*Entry] // nil where one was dropped
	count                 int
	liveBytes, staleBytes int
}

// bankBytes is about the room that a bank takes by itself.
const bankBytes = 4 << 10

// edit is what a change does to one list.
type edit struct {
	added   []opened
	dropped []int
}

func (e *edit) changes() bool { return len(e.added)+len(e.dropped) > 0 }

func (e *edit) drop(number int) { e.dropped = append(e.dropped, number) }

// applyEdit changes one list, and returns the documents to compile and the number of
// the first. With recompileAll, those are all of the list's.
func (s *Set) applyEdit(kind int, change edit, recompileAll bool) (toCompile []opened, from int) {
	list := &s.documents[kind]
	numbers := agentNumbers{}
	dropped := slices.Compact(slices.Sorted(slices.Values(change.dropped)))
	for _, number := range dropped {
		e := *list.entries.At(number)
		list.count--
		list.liveBytes -= e.size()
		list.staleBytes += e.size()
		s.sum -= e.revisionShare()
		numbers.drop(e)
	}
	for _, o := range change.added {
		list.count++
		list.liveBytes += o.size()
	}
	list.entries = list.entries.Without(dropped)
	list.staleBytes += bankBytes

	from = list.entries.End()
	if recompileAll || kind == testList || list.staleBytes > list.liveBytes {
		toCompile = list.openAll()
		from = 0
		list.staleBytes = 0
	}
	toCompile = append(toCompile, change.added...)
	if kind == policyList {
		orderPolicies(toCompile)
	}
	entries := make([]*Entry, len(toCompile))
	for i, o := range toCompile {
		entries[i] = o.Entry
		numbers.set(o.Entry, from+i)
	}
	list.entries = list.entries.From(from, entries)
	if kind == policyList {
		s.indexScopes()
	}
	if kind == pinsList {
		s.indexPins()
	}
	s.renumber(listKinds[kind], numbers)
	return toCompile, from
}

func (l *documentList) openAll() (all []opened) {
	for _, e := range l.entries.All() {
		if e != nil {
			all = append(all, e.opened())
		}
	}
	return all
}
