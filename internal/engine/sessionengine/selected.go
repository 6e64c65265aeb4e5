package sessionengine

import (
	"slices"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Selected is the sections that apply to one subject, with the rest of their set.
type Selected struct {
	Index *Index
	Tools *toolengine.Index
	// Selection is a copy, since a pointer here would move every view to the heap.
	Selection engine.Selection
	Revision  decision.Revision
}

// policies yields each policy that has a section, and whether it is a trial.
func (s *Selected) policies(yield func(_ *policy, monitor bool) bool) {
	for _, layer := range s.Selection.Layers() {
		b := &s.Index.banks[layer.Bank]
		for bit := range engine.Bits(b.present & (layer.Enforced | layer.Monitor)) {
			if !yield(b.policies[bit], layer.Enforced>>bit&1 == 0) {
				return
			}
		}
	}
}

// DecideWithoutState answers a call where there is no store: each quota and rule that
// matches it gives its effect.
func (s *Selected) DecideWithoutState(call *toolengine.Call) verdict.Decision {
	return s.withoutState(call).Decision
}

// AsksWithoutState lists the rules of the sections that ask in [Selected.DecideWithoutState].
func (s *Selected) AsksWithoutState(call *toolengine.Call) []verdict.Decision {
	return s.withoutState(call).Asks
}

func (s *Selected) withoutState(call *toolengine.Call) Outcome {
	p := s.Plan(nil, call, "")
	defer p.Release()
	return p.conclude(p.undecidable)
}

// AwaitsResults reports whether a section has a "before" or trusted tools, and so needs to
// hear how calls end.
func (s *Selected) AwaitsResults() bool {
	for p := range s.policies {
		if p.awaitsResults {
			return true
		}
	}
	return false
}

// CountsByProject reports whether a quota has the project among its keys.
func (s *Selected) CountsByProject() bool {
	for p := range s.policies {
		if slices.ContainsFunc(p.uses, func(u use) bool { return u.quota != nil && u.quota.per&perProject != 0 }) {
			return true
		}
	}
	return false
}

// Matched returns numbers that are equal for two calls if the same rules match both.
func (s *Selected) Matched(call *toolengine.Call) (rules []int) {
	var reading toolengine.Reading
	defer reading.Release()
	if s.Tools.Read(&s.Selection, call, &reading).Effect == verdict.Deny {
		return nil
	}
	first := 0
	for p := range s.policies {
		for _, match := range reading.Match(p.matcher, &s.Selection, call, nil) {
			rules = append(rules, first+match.Rule)
		}
		first += len(p.uses)
	}
	return rules
}
