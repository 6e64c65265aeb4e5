package sessionengine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Outcome is the answer to a call by the tool rules and the session sections together.
type Outcome struct {
	Decision verdict.Decision
	// Asks lists the rules of the sections that ask.
	Asks []verdict.Decision
	// Fault is the store's error. The Decision is then a deny, unless only trials needed the store.
	Fault error
}

// Take decides the call and, if that allows it, records it, in one atomic step.
func (p *Plan) Take(ctx context.Context, store Updater, now func() time.Time) Outcome {
	outcome, _ := p.decideInStore(ctx, store, now, nil, true) // only admit gives an error
	return outcome
}

// Check decides the call, and records nothing.
func (p *Plan) Check(ctx context.Context, store Updater, now func() time.Time) Outcome {
	never := func(context.Context, Outcome) (bool, error) { return false, nil }
	outcome, _ := p.decideInStore(ctx, store, now, never, true)
	return outcome
}

// TakeIf is [Plan.Take] where a function says whether the call is let through. It runs within
// the step, and again if the store has to start over. Its error is returned.
func (p *Plan) TakeIf(ctx context.Context, store Updater, now func() time.Time, admit func(context.Context, Outcome) (bool, error)) (Outcome, error) {
	return p.decideInStore(ctx, store, now, admit, false)
}

func (p *Plan) decideInStore(ctx context.Context, store Updater, now func() time.Time, admit func(context.Context, Outcome) (bool, error), pure bool) (Outcome, error) {
	p.update.Now, p.update.Pure, p.admit, p.admitError = now, pure, admit, nil
	if len(p.update.Records) == 0 {
		_, err := p.apply(ctx, time.Time{})
		return p.outcome, err
	}
	err := store.Update(ctx, &p.update)
	switch {
	case err == nil:
		return p.outcome, nil
	case p.admitError != nil:
		return p.outcome, err
	}
	fault := StoreFailed(err)
	if p.enforced {
		return Outcome{Decision: verdict.Decision(p.byTools.Tighten(Unavailable(fault), nil)), Fault: fault}, nil
	}
	// A trial changes no answer, so the call goes on without its records.
	p.outcome = p.conclude(p.appendRules(slices.Clone(p.undecidable), false))
	p.outcome.Fault = fault
	_, err = p.admits(ctx)
	return p.outcome, err
}

// StoreFailed words a store's error.
func StoreFailed(err error) error { return fmt.Errorf("the session store failed: %w", err) }

var errDamaged = errors.New("a stored record is damaged")

// apply is the plan's [Update.Apply].
func (p *Plan) apply(ctx context.Context, now time.Time) (keep bool, err error) {
	p.admitError = nil
	if !p.wellFormed() {
		return false, errDamaged
	}
	objections := p.appendRules(slices.Clip(p.undecidable), true)
	for i := range p.quotas {
		if q := &p.quotas[i]; !q.fits(p.update.Records[q.record].Value, now) {
			objections = append(objections, objection{q.refusal(p.update.Records[q.record].Value, now), q.monitor})
		}
	}
	p.outcome = p.conclude(objections)
	if admitted, err := p.admits(ctx); !admitted || err != nil {
		return false, err
	}
	for i := range p.quotas {
		p.quotas[i].take(&p.update.Records[p.quotas[i].record], now)
	}
	for _, number := range p.marks {
		setMark(&p.update.Records[number], p.byTools.Target(), now)
	}
	if p.openCall >= 0 {
		p.onSuccess.open(&p.update.Records[p.openCall], p.byTools.Target())
	}
	return true, nil
}

func (p *Plan) admits(ctx context.Context) (admitted bool, _ error) {
	if p.admit == nil {
		return p.outcome.Decision.Allowed(), nil
	}
	admitted, p.admitError = p.admit(ctx, p.outcome)
	return admitted, p.admitError
}

func (p *Plan) wellFormed() bool {
	for i := range p.quotas {
		q := &p.quotas[i]
		value := p.update.Records[q.record].Value
		if q.per&perCall != 0 && !callCounts(value).wellFormed() || q.per&perCall == 0 && !count(value).wellFormed() {
			return false
		}
	}
	return true
}

// conclude lays some objections over the answer of the tool rules.
func (p *Plan) conclude(objections []objection) Outcome {
	var outcome Outcome
	var strictest *decision.Reason
	var trials []*decision.Reason
	for _, o := range objections {
		reason := o.reason
		if p.isSkill && reason.Effect() == verdict.Ask {
			reason = reason.As(skillCannotAsk)
		}
		if o.monitor {
			trials = append(trials, reason)
			continue
		}
		strictest = strictest.Or(reason)
		if reason.Effect() == verdict.Ask {
			outcome.Asks = append(outcome.Asks, verdict.Decision(reason.Decide(p.byTools.Target(), 0)))
		}
	}
	outcome.Decision = verdict.Decision(p.byTools.Tighten(strictest, trials))
	return outcome
}

// appendRules appends the rules that hold. Without the records, it leaves out trials.
func (p *Plan) appendRules(objections []objection, hasRecords bool) []objection {
	for i := range p.rules {
		if r := &p.rules[i]; (hasRecords || !r.monitor) && p.holds(r) {
			objections = append(objections, objection{p.ruleRefusal(r), r.monitor})
		}
	}
	return objections
}

func (p *Plan) value(name string) []byte { return p.update.Records[p.sessionRecord(name)].Value }

func (p *Plan) holds(r *plannedRule) bool {
	for _, m := range r.after {
		if len(p.value(m.started)) == 0 && !slices.Contains(r.setInLine, m) {
			return false
		}
	}
	if r.before != nil && !slices.ContainsFunc(r.before, func(m *mark) bool { return len(p.value(m.succeeded)) == 0 }) {
		return false
	}
	if r.words == nil {
		return true
	}
	byUser, byTools := wordSet(p.update.Records[r.trusted[0]].Value), wordSet(p.update.Records[r.trusted[1]].Value)
	isTrusted := func(spelling digest) bool { return byUser.has(spelling) || byTools.has(spelling) }
	return slices.ContainsFunc(r.words, func(word wanted) bool { return !slices.ContainsFunc(word, isTrusted) })
}

func (p *Plan) ruleRefusal(r *plannedRule) *decision.Reason {
	var remarks []string
	for _, m := range r.after {
		tool, _ := readMark(p.value(m.started))
		if tool == "" {
			remarks = append(remarks, "it comes after an earlier command of the same line, which sets the mark "+text.Quote(m.name))
			continue
		}
		remarks = append(remarks, "it comes after "+text.Line(tool)+", which set the mark "+text.Quote(m.name))
	}
	for _, m := range r.before {
		if len(p.value(m.succeeded)) == 0 {
			remarks = append(remarks, m.firstCall+" must succeed first, to set the mark "+text.Quote(m.name))
		}
	}
	return withRemarks(r.holds, r.match, "", remarks)
}

func withRemarks(reason *decision.Reason, match toolengine.Match, cause verdict.Cause, remarks []string) *decision.Reason {
	if match.Doubt != nil {
		cause = match.Cause()
		remarks = append(remarks, "the rule cannot be evaluated: "+match.Doubt.Error())
	}
	return reason.WithRemark(cause, strings.Join(remarks, "; "))
}

// own returns the call's count in the quota's record, or false if there is no room for one.
func (q *plannedQuota) own(value []byte, now time.Time) (_ count, hasRoom bool) {
	if q.per&perCall != 0 {
		return callCounts(value).find(q.call, now, q.window)
	}
	return value, true
}

// fits also keeps what it has read, for [plannedQuota.take] and for explanations.
func (q *plannedQuota) fits(value []byte, now time.Time) bool {
	q.live, q.hasRoom = q.own(value, now)
	q.live, q.used = q.live.live(now, q.window)
	return q.hasRoom && q.unknown == nil && q.max != amount{} && !q.used.plus(q.size).exceeds(q.max)
}

func (q *plannedQuota) refusal(value []byte, now time.Time) *decision.Reason {
	c, hasRoom := q.own(value, now)
	_, used := c.live(now, q.window)
	remark := used.String() + " of " + q.max.String() + " used"
	if q.window > 0 {
		remark += " in " + shortTime(q.window)
	}
	if q.match.Times > 1 && q.sum == nil {
		remark += ", and this call counts as " + q.size.String()
	}
	var cause verdict.Cause
	switch wait := c.waitFor(q.size, q.max, now, q.window); {
	case !hasRoom:
		remark = "it has reached the limit on how many different calls it counts"
	case q.unknown != nil:
		cause = verdict.Unreadable
		remark += "; the call's amount cannot be counted: " + q.unknown.Error()
	case q.size.exceeds(q.max) || q.max == amount{}:
		remark += "; there will never be room for this call"
	case wait > 0:
		remark += "; there is room again in " + shortTime(wait)
	case q.per&perSession != 0:
		remark += "; there is no more room in this session"
	default:
		remark += "; the count never ends"
	}
	return withRemarks(q.holds, q.match, cause, []string{remark})
}

// take counts the call, also past the max if it was approved as such or the quota is a trial.
func (q *plannedQuota) take(r *Record, now time.Time) {
	if r.Changed {
		// Another quota has the same record, and has just added to it.
		q.fits(r.Value, now)
	}
	if !q.hasRoom {
		return
	}
	c := q.live.add(q.used, q.size, now.UnixMicro(), q.window)
	r.Changed, r.Expires = true, c.ends(q.window)
	if q.per&perCall != 0 {
		r.Value = callCounts(r.Value).with(q.call, c, now, q.window)
	} else {
		r.Value = c
	}
}
