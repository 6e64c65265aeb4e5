package enforce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// RunTests runs a set's decision tables, those with steps too. It touches no store of the
// host's, and tells no webhook.
func RunTests(set *policy.Set) []policy.Result {
	return pipeline.Tables.Run(set, func(steps []policy.Step) iter.Seq2[policy.Answer, error] {
		return func(yield func(policy.Answer, error) bool) {
			run := newTableRun(set)
			for _, step := range steps {
				answer, err := run.take(context.Background(), step)
				// The request is gone with the table's state.
				answer.Approval = ""
				if !yield(answer, err) {
					return
				}
			}
		}
	})
}

// tableRun is the state and the clock of one table's steps.
type tableRun struct {
	enforcer *Enforcer
	now      time.Time
}

func newTableRun(set *policy.Set) *tableRun {
	run := &tableRun{now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)}
	clock := func() time.Time { return run.now }
	// A table may leave any number of asks unanswered.
	broker := approval.New(nil, new(approval.Memory), approval.Options{Now: clock, MaxPending: math.MaxInt32})
	run.enforcer = New(set, Options{Broker: brokers.WithoutWebhook(broker), Now: clock})
	return run
}

func (run *tableRun) take(ctx context.Context, step policy.Step) (policy.Answer, error) {
	run.now = run.now.Add(engine.ParseDuration(step.Wait))
	r := step.Request
	if r.Tool == "" {
		return run.enforcer.Decide(ctx, r).Answer, nil
	}
	r.CallID = cmp.Or(r.CallID, sessionengine.NewCallID())
	first := run.enforcer.Decide(ctx, r)
	last := first
	if step.Approve != "" {
		if first.Effect != verdict.Ask {
			return first.Answer, errors.New("approve: there is no ask to approve")
		}
		length, _ := engine.ParseGrantLength(step.Approve) // the loader has checked it
		if err := run.approve(ctx, first.Approval, length); err != nil {
			return first.Answer, fmt.Errorf("approve: %w", err)
		}
		r.Approval = first.Approval
		last = run.enforcer.Decide(ctx, r)
		if !last.Allowed() {
			return first.Answer, fmt.Errorf("approve: the approved call was not let through: %w", last.Err())
		}
	}
	if !last.Allowed() {
		return first.Answer, nil
	}
	done := policy.Request{Subject: r.Subject, Done: &policy.Done{CallID: r.CallID, OK: !step.Fails, Result: step.Result}}
	return first.Answer, run.enforcer.Decide(ctx, done).Err()
}

// approve has people approve a request until its terms are met.
func (run *tableRun) approve(ctx context.Context, id string, length approval.Length) error {
	broker := run.enforcer.broker
	r, err := broker.Get(ctx, id)
	if err != nil {
		return err
	}
	for _, person := range approversOf(r) {
		if r.State != approval.Pending || !r.MayAnswer(person) || slices.Contains(r.Approvers(), person.Name) {
			continue
		}
		// The later steps show what the terms have permitted.
		r, err = broker.ApproveFor(ctx, id, person, min(length, r.LongestGrant()))
		if err != nil {
			return err
		}
	}
	if r.State == approval.Pending {
		return errors.New("its terms cannot be met: it still needs " + r.Needs())
	}
	return nil
}

// approversOf returns all whom a request's terms name, with enough made-up members of each group.
func approversOf(r *approval.Request) (people []approval.Person) {
	add := func(name string, groups ...string) {
		people = append(people, approval.Person{Name: name, Groups: groups, Tenant: r.Subject.Tenant})
	}
	for _, ask := range r.Asks {
		if ask.Approvers == nil {
			add(cmp.Or(r.Subject.User, "the user"))
		}
		for _, approver := range ask.Approvers {
			group, isGroup := strings.CutPrefix(approver, verdict.GroupPrefix)
			if !isGroup {
				add(approver)
				continue
			}
			for member := range max(1, ask.Count) {
				add(fmt.Sprintf("member %d of %s", member+1, group), group)
			}
		}
	}
	return people
}
