package sessionengine

import (
	"context"
	"time"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Steps says of each quota and rule that matches a call whether it holds. It records
// nothing. With a nil store, each one may hold.
func (s *Selected) Steps(ctx context.Context, store Updater, now func() time.Time, subject *verdict.Subject, call *toolengine.Call) (steps []engine.Step) {
	if store == nil {
		subject = nil
	}
	for policy := range s.Selection.Policies() {
		alone := *s
		alone.Selection = *s.Selection.Alone(policy)
		p := alone.Plan(subject, call, "")
		for _, step := range p.steps(ctx, store, now) {
			step.Stage, step.Policy = verdict.StageSession, policy
			steps = append(steps, step)
		}
		p.Release()
	}
	return steps
}

func (p *Plan) steps(ctx context.Context, store Updater, now func() time.Time) (steps []engine.Step) {
	for _, o := range p.undecidable {
		steps = append(steps, p.step(o.reason, verdict.MayHold, ""))
	}
	if len(p.quotas)+len(p.rules) == 0 {
		return steps
	}
	var byRecords []engine.Step
	read := &Update{Records: p.update.Records, Now: now, Apply: func(_ context.Context, now time.Time) (keep bool, _ error) {
		if !p.wellFormed() {
			return false, errDamaged
		}
		byRecords = p.stepsByRecords(now)
		return false, nil
	}}
	if err := store.Update(ctx, read); err != nil {
		return append(steps, p.step(Unavailable(StoreFailed(err)), "", ""))
	}
	return append(steps, byRecords...)
}

func (p *Plan) stepsByRecords(now time.Time) (steps []engine.Step) {
	for i := range p.rules {
		if r := &p.rules[i]; p.holds(r) {
			steps = append(steps, p.step(p.ruleRefusal(r), verdict.Holds, ""))
		} else {
			steps = append(steps, p.step(r.holds, verdict.DoesNotHold, ""))
		}
	}
	for i := range p.quotas {
		q := &p.quotas[i]
		value := p.update.Records[q.record].Value
		if !q.fits(value, now) {
			steps = append(steps, p.step(q.refusal(value, now), verdict.Holds, ""))
			continue
		}
		steps = append(steps, p.step(q.holds, verdict.DoesNotHold, q.used.String()+" of "+q.max.String()+" used"))
	}
	return steps
}

func (p *Plan) step(reason *decision.Reason, outcome verdict.Outcome, detail string) engine.Step {
	return engine.Step{Decision: reason.Decide(p.byTools.Target(), 0), Outcome: outcome, Detail: detail}
}
