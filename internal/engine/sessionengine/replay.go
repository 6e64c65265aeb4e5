package sessionengine

import (
	"context"
	"slices"
	"time"

	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Logged is a call as a log has it.
type Logged struct {
	Subject *verdict.Subject
	Call    *toolengine.Call
	Time    time.Time
	// ByTools is the loosest answer that the tool rules may give. It must not be a deny.
	ByTools verdict.Decision
	// Lacks says what the log does not have of the call.
	Lacks toolengine.RuleNeeds
}

// Bounds is what the session sections may answer a logged call.
type Bounds struct {
	// Loosest includes the answer of the tool rules, and Strictest is of the sections alone.
	Loosest   verdict.Decision
	Strictest verdict.Effect
	// ReadsState is set if earlier calls can have a part in the answer.
	ReadsState bool
}

// Passage says whether a call is let through.
type Passage uint8

// The passages.
const (
	Stopped Passage = iota
	MaybeLetThrough
	LetThrough
)

// Replay decides a logged call by the calls before it, and notes it as a function then says.
func (h *History) Replay(s *Selected, logged *Logged, passage func(Bounds) Passage) {
	p := s.Plan(logged.Subject, logged.Call, "")
	defer p.Release()
	r := replayed{Plan: p, history: h, bounds: Bounds{Strictest: verdict.Allow}}
	r.setAsideUnreadable(s, logged)
	r.setAsideUnknown()
	p.byTools = decision.Decision(logged.ByTools)
	r.bounds.ReadsState = r.bounds.ReadsState || len(p.rules)+len(p.quotas) > 0

	// More calls let through can only make an answer stricter, so the two states bound it.
	strictest := r.take(&h.possible, logged.Time, false)
	if strictest.Effect < logged.ByTools.Effect {
		r.bounds.Strictest = min(r.bounds.Strictest, strictest.Effect)
	}
	// Reports only lift rules. No log has them, so each that they could lift may be lifted.
	p.rules = slices.DeleteFunc(p.rules, func(rule plannedRule) bool { return rule.before != nil || rule.words != nil })
	r.bounds.Loosest = r.take(&h.certain, logged.Time, false)

	passed := passage(r.bounds)
	if passed >= MaybeLetThrough {
		r.take(&h.possible, logged.Time, true)
		for _, key := range r.unknownIfLetThrough {
			h.lose(key)
		}
	}
	if passed == LetThrough {
		r.take(&h.certain, logged.Time, true)
	}
	h.trim()
}

// replayed is a plan without the rules and quotas that cannot be replayed.
type replayed struct {
	*Plan
	history *History
	bounds  Bounds
	// unknownIfLetThrough lists the records that the call may or may not change.
	unknownIfLetThrough []Key
}

func (r *replayed) take(store *records, at time.Time, keep bool) verdict.Decision {
	admit := func(context.Context, Outcome) (bool, error) { return keep, nil }
	outcome, _ := r.TakeIf(context.Background(), store, func() time.Time { return at }, admit) // only admit gives an error
	return outcome.Decision
}

// mayHold notes a rule or a quota that may give its effect.
func (r *replayed) mayHold(refusals *refusals) {
	effect := refusals.holds.Effect()
	if r.isSkill {
		effect = verdict.Deny
	}
	r.bounds.Strictest, r.bounds.ReadsState = min(r.bounds.Strictest, effect), true
}

// setAsideUnreadable takes out whatever needs more of the call than the log has.
func (r *replayed) setAsideUnreadable(s *Selected, logged *Logged) {
	// Tool rules may deny the call only for want of what it lacks, and the plan is then empty.
	isEmpty := r.byTools.Effect == verdict.Deny
	if !isEmpty && logged.Lacks == (toolengine.RuleNeeds{}) {
		return
	}
	session := ID{logged.Subject.Tenant, logged.Subject.Session}
	for policy, monitor := range s.policies {
		if monitor {
			continue
		}
		for number, needs := range s.Tools.Naming(policy.matcher, &s.Selection, logged.Call) {
			u := &policy.uses[number]
			if isEmpty || logged.Lacks.Links && needs.Links || logged.Lacks.Arguments && (needs.Arguments || u.readsArguments()) {
				r.setAside(u, session)
			}
		}
	}
}

// readsArguments reports whether a use reads arguments even where its rule only names tools.
func (u *use) readsArguments() bool {
	if u.quota != nil {
		return u.quota.sum != nil || u.quota.per&perCall != 0
	}
	return u.rule != nil && u.rule.unlessTrusted != nil
}

func (r *replayed) setAside(u *use, session ID) {
	switch {
	case u.quota != nil:
		r.quotas = slices.DeleteFunc(r.quotas, func(q plannedQuota) bool { return q.quota == u.quota })
		r.setAsideRefusals(&u.quota.refusals)
		if u.quota.per&perSession == 0 {
			session.Session = ""
		}
		r.unknownIfLetThrough = append(r.unknownIfLetThrough, Key{ID: session, Name: u.quota.record})
	case u.rule != nil:
		r.rules = slices.DeleteFunc(r.rules, func(rule plannedRule) bool { return rule.rule == u.rule })
		r.setAsideRefusals(&u.rule.refusals)
	case u.onStart != nil:
		r.unknownIfLetThrough = append(r.unknownIfLetThrough, Key{ID: session, Name: u.onStart.started})
		// The mark may also be set by an earlier command of this very line.
		r.rules = slices.DeleteFunc(r.rules, func(rule plannedRule) bool {
			isAfter := rule.match.Last > 0 && slices.Contains(rule.after, u.onStart)
			if isAfter {
				r.mayHold(&rule.refusals)
			}
			return isAfter
		})
	}
}

func (r *replayed) setAsideRefusals(refusals *refusals) {
	r.mayHold(refusals)
	origin := refusals.needsState.Decide("", 0).Origin()
	r.undecidable = slices.DeleteFunc(r.undecidable, func(o objection) bool { return o.reason.Decide("", 0).Origin() == origin })
}

// setAsideUnknown takes out whatever reads a record that the history has lost, and all that
// belongs to monitor policies.
func (r *replayed) setAsideUnknown() {
	r.quotas = slices.DeleteFunc(r.quotas, func(q plannedQuota) bool {
		isLost := !q.monitor && r.history.hasLost(r.update.Records[q.record].Key)
		if isLost {
			r.mayHold(&q.refusals)
		}
		return isLost || q.monitor
	})
	isLostMark := func(m *mark) bool { return r.history.hasLost(Key{ID: r.id, Name: m.started}) }
	r.rules = slices.DeleteFunc(r.rules, func(rule plannedRule) bool {
		isLost := !rule.monitor && slices.ContainsFunc(rule.after, isLostMark)
		if isLost {
			r.mayHold(&rule.refusals)
		}
		return isLost || rule.monitor
	})
}
