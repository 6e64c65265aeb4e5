package policy

import (
	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/pipeline/viewaccess"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

func init() {
	viewaccess.Sessions = viewaccess.SessionFuncs[Set, View, Request, Answer]{
		AnyIn: func(s *Set) bool { return s != nil && (s.sessions != nil || s.hasUploads) },
		Rules: func(v View) (sessionengine.Selected, bool) {
			now := v.current()
			return now.sessionRules(), now.selection.HasSessionRules
		},
		Without: View.withoutSessionRules, SetWithout: (*Set).withoutSessionRules, DecideOrPlan: decideOrPlan,
		AskedParts: func(v View, call tools.Call) []toolengine.AskedPart {
			now := v.current()
			return now.set.tools.AskedParts(&now.selection, &call)
		},
	}
}

func (v *view) sessionRules() sessionengine.Selected {
	return sessionengine.Selected{Index: v.set.sessions, Tools: v.set.tools, Selection: v.selection, Revision: v.set.revision}
}

// decideWithoutState is not inlined, so that other decisions have no copy of the rules on their stack.
//
//go:noinline
func (v *view) decideWithoutState(call *tools.Call) verdict.Decision {
	rules := v.sessionRules()
	return rules.DecideWithoutState(call)
}

func (v View) withoutSessionRules() View {
	now := v.current()
	if now.selection.HasSessionRules {
		now = new(*now)
		now.selection.HasSessionRules = false
	}
	return View{now}
}

func (s *Set) withoutSessionRules() *Set {
	if s == nil || s.sessions == nil && !s.hasUploads {
		return s
	}
	without := *s
	without.sessions, without.ignoresSessionRules = nil, true
	return &without
}

// decideOrPlan finds the subject's policies once, whether or not they need a store.
func decideOrPlan(set *Set, given View, r Request) (Answer, *sessionengine.Plan) {
	var own view
	now := &own
	if set != nil {
		own.resolve(set, &r.Subject)
	} else {
		now = given.current()
	}
	if now.selection.HasSessionRules {
		if call, isCall := r.Call(); isCall && r.Approval == "" {
			rules := now.sessionRules()
			return Answer{}, rules.Plan(&r.Subject, &call, r.CallID)
		}
	}
	return View{now}.decide(&r), nil
}

// answerReport answers a done or a trust, of which a view can keep nothing.
func (v *view) answerReport() verdict.Decision {
	if v.selection.HasSessionRules {
		return verdict.Decision(sessionengine.ReportNeedsState.Decide("", 0))
	}
	return verdict.Decision(sessionengine.ReportTaken.Decide("", 0))
}
