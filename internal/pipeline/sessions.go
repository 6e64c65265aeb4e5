package pipeline

import (
	"context"
	"slices"
	"time"

	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/pipeline/viewaccess"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/session"
	"github.com/bylaw/bylaw/tools"
)

var sections = viewaccess.Sessions.(viewaccess.SessionFuncs[policy.Set, policy.View, policy.Request, policy.Answer])

// MayNeedState reports whether a set may have a session section, so that the order of
// requests can matter.
func MayNeedState(set *policy.Set) bool { return sections.AnyIn(set) }

// WithoutSessionRules returns a view that ignores session sections, as lists do. It stays
// with the present set, and has no observer.
func WithoutSessionRules(view policy.View) policy.View { return sections.Without(view) }

// SetWithoutSessionRules returns a set that has the same documents, and ignores their session sections.
func SetWithoutSessionRules(set *policy.Set) *policy.Set { return sections.SetWithout(set) }

// SessionRules returns the session sections of the span's subject, and false if it has none.
func (s *Span) SessionRules(subject *policy.Subject) (sessionengine.Selected, bool) {
	if s.set != nil && !MayNeedState(s.set) {
		return sessionengine.Selected{}, false
	}
	return sections.Rules(s.View(subject))
}

// Engines returns the tool rules and session sections of a view's subject, and whether it has any sections.
func Engines(view policy.View) (_ sessionengine.Selected, hasSessionRules bool) {
	return sections.Rules(view)
}

// DecideOrPlan is [Span.Decide], except that it returns a plan for a tool call that needs
// the session's state and brings no approval. The caller must release the plan.
func (s *Span) DecideOrPlan(r *policy.Request) (policy.Answer, *sessionengine.Plan) {
	return sections.DecideOrPlan(s.set, s.view, *r)
}

// DecideWithoutSessionRules is [Span.Decide] for what is not let through by that answer.
func (s *Span) DecideWithoutSessionRules(r *policy.Request) policy.Answer {
	return policy.Decide(Fixed{WithoutSessionRules(s.View(&r.Subject))}, *r)
}

// State is where sessions are kept, and their clock. The zero value keeps none.
type State struct {
	Store session.Store
	Now   func() time.Time
}

// StoreTimeout keeps a store that hangs from hanging its host.
const StoreTimeout = 25 * time.Second

// Update implements [sessionengine.Updater].
func (s *State) Update(ctx context.Context, u *session.Update) error {
	// A timer would cost as much as all the rest of a step in memory.
	if memory, inMemory := s.Store.(*session.Memory); inMemory {
		return memory.Update(ctx, u)
	}
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	return s.Store.Update(ctx, u)
}

// Decider decides one subject's call for the broker, which may have to do so several times.
type Decider struct {
	// view gives all answers but those that need the state.
	view policy.View
	// state is nil unless session sections apply and there is a store for them.
	state   *State
	rules   sessionengine.Selected
	subject policy.Subject
	callID  string
}

// NewDecider takes a view that has no observer.
func NewDecider(view policy.View, state *State, subject policy.Subject, callID string) *Decider {
	rules, apply := sections.Rules(view)
	if !apply || state.Store == nil {
		return &Decider{view: view}
	}
	return &Decider{WithoutSessionRules(view), state, rules, subject, callID}
}

// Decided is a call's decision and, for an ask, every rule that asks.
type Decided = sessionengine.Outcome

// NeedsState reports whether an allow of [Decider.Stateless] has yet to pass [Decider.Take].
func (d *Decider) NeedsState() bool { return d.state != nil }

// Stateless decides by all that needs no store.
func (d *Decider) Stateless(call tools.Call) verdict.Decision { return d.view.DecideTool(call) }

// AskedParts returns the parts of a call that a grant must cover, or nil if none can.
func (d *Decider) AskedParts(call tools.Call) []toolengine.AskedPart {
	return sections.AskedParts(d.view, call)
}

// Check decides in full, and records nothing.
func (d *Decider) Check(ctx context.Context, call tools.Call) Decided {
	return d.decide(ctx, &call, (*sessionengine.Plan).Check)
}

// Take decides in full, and records the call if it is allowed.
func (d *Decider) Take(ctx context.Context, call tools.Call) Decided {
	return d.decide(ctx, &call, (*sessionengine.Plan).Take)
}

// planStep is a way to decide a plan by the session's state.
type planStep func(*sessionengine.Plan, context.Context, sessionengine.Updater, func() time.Time) Decided

func (d *Decider) decide(ctx context.Context, call *tools.Call, step planStep) Decided {
	stateless := d.statelessWithAsks(call)
	if d.state == nil {
		return stateless
	}
	plan := d.rules.Plan(&d.subject, call, d.callID)
	defer plan.Release()
	return withAsksOf(stateless, step(plan, ctx, d.state, d.state.Now))
}

// TakeIf decides in full, and records the call if a function admits it, in one atomic step.
// What the function writes with its context to the same database is part of that step. It
// may run more than once, and its error is returned.
func (d *Decider) TakeIf(ctx context.Context, call tools.Call, admit func(context.Context, Decided) (bool, error)) (Decided, error) {
	stateless := d.statelessWithAsks(&call)
	if d.state == nil {
		_, err := admit(ctx, stateless)
		return stateless, err
	}
	plan := d.rules.Plan(&d.subject, &call, d.callID)
	defer plan.Release()
	decided, err := plan.TakeIf(ctx, d.state, d.state.Now, func(ctx context.Context, decided Decided) (bool, error) {
		return admit(ctx, withAsksOf(stateless, decided))
	})
	return withAsksOf(stateless, decided), err
}

func (d *Decider) statelessWithAsks(call *tools.Call) (stateless Decided) {
	stateless.Decision, stateless.Asks = d.view.Asks(*call)
	return stateless
}

// withAsksOf adds the asks that need no state to those of the session sections.
func withAsksOf(stateless, decided Decided) Decided {
	if decided.Decision.Effect == verdict.Ask {
		decided.Asks = slices.Concat(stateless.Asks, decided.Asks)
	} else {
		decided.Asks = nil
	}
	return decided
}
