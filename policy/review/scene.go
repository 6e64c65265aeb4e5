package review

import (
	"slices"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// scene is what the sets hold for one subject.
type scene struct {
	*world
	subject policy.Subject
	sets    [2]*policy.Set
	views   [2]policy.View
	// refuses is set for a side that has no policy for the subject.
	refuses [2]bool

	// These are made when first needed.
	applying      []*document
	ifServed      *scene
	knownPorts    []uint16
	knownCarriers map[carrierKey][]destination
}

func (w *world) scene(subject policy.Subject) *scene {
	return w.sceneIn([...]*policy.Set{w.sides[0].set, w.sides[len(w.sides)-1].set}, subject)
}

func (w *world) sceneIn(sets [2]*policy.Set, subject policy.Subject) *scene {
	s := &scene{world: w, subject: subject, sets: sets}
	for i := range w.sides {
		s.views[i] = sets[i].For(subject)
		_, d := s.views[i].DecideCode(code.Limits{})
		s.refuses[i] = d.Code() == verdict.NoPolicy
	}
	return s
}

// all returns the documents that apply on any side, and the deployments.
func (s *scene) all() []*document {
	if s.applying == nil {
		for i, own := range s.sides {
			for _, e := range s.views[i].Entries() {
				s.applying = append(s.applying, s.open(e))
			}
			s.applying = append(s.applying, own.deployment)
		}
		seen := make(map[*document]bool, len(s.applying))
		s.applying = slices.DeleteFunc(s.applying, func(d *document) bool {
			repeated := seen[d]
			seen[d] = true
			return repeated
		})
	}
	return s.applying
}

func (s *scene) lowestLevel() int {
	lowest := len(levels)
	for i := range s.sides {
		start, _ := s.views[i].DecideStart(1)
		lowest = min(lowest, rank(start.Level))
	}
	return lowest
}

// allowance is what one search has spent.
type allowance struct {
	asked int
	// dry is set once it was refused a question, and so may have missed something.
	dry bool
}

// may reports whether a search may ask another question. Each has some of its own, so
// that one hard search cannot starve the easy ones.
func (w *world) may(a *allowance) bool {
	if a.asked++; a.asked > 256 {
		w.spare--
		a.dry = w.spare < 0
	}
	return !a.dry
}
