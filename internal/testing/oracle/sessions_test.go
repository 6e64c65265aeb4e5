package oracle

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/review"
	"github.com/bylaw/bylaw/policy/verdict"
)

// checkSessions tries a law on several worlds for each of rapid's, since these are cheap.
func checkSessions(t *testing.T, worlds int, law func(*rapid.T, sessionDice)) {
	t.Helper()
	check(t, func(t *rapid.T) {
		d := newSessionDice(t)
		for range worlds {
			law(t, d)
		}
	})
}

// sessionHost takes steps through an enforcer, and notes them in a history.
type sessionHost struct {
	History
	t        *rapid.T
	broker   *approval.Broker
	enforcer *enforce.Enforcer
	taken    []sessionStep
}

func newSessionHost(t *rapid.T, s Set, loaded policy.Viewer) *sessionHost {
	h := &sessionHost{History: History{Set: s, Now: time.Unix(1e9, 0)}, t: t}
	now := func() time.Time { return h.Now }
	h.broker = approval.New(loaded, new(approval.Memory), approval.Options{Now: now})
	h.enforcer = enforce.New(loaded, enforce.Options{Broker: h.broker, Now: now})
	return h
}

// take returns a step's first answer. It gives that to inspect, which may be nil, while the history still lacks the step.
func (h *sessionHost) take(step sessionStep, inspect func(policy.Answer)) policy.Answer {
	ctx, r := h.t.Context(), step.Request
	h.Now, h.taken = h.Now.Add(step.Wait), append(h.taken, step)
	if r.Trust != "" {
		h.Said = append(h.Said, r)
		return h.enforcer.Decide(ctx, r).Answer
	}
	r.CallID = fmt.Sprint(len(h.taken))
	first := h.enforcer.Decide(ctx, r)
	if inspect != nil {
		inspect(first.Answer)
	}
	letThrough := first.Allowed()
	if first.Effect == verdict.Ask && step.Approve && r.Subject.User != "" {
		r.Approval = first.Approval
		_, err := h.broker.ApproveFor(ctx, r.Approval, approval.Person{Name: r.Subject.User, Tenant: r.Subject.Tenant}, h.grant(r, step.For))
		if redeemed := h.enforcer.Decide(ctx, r); err != nil || !redeemed.Allowed() {
			h.failf("an approved call gets %s, %v", show(redeemed.Answer), err)
		}
		letThrough = true
	}
	if letThrough {
		h.Calls = append(h.Calls, PastCall{step.Request, h.Now, !step.Fails, step.Result})
		h.enforcer.Decide(ctx, policy.Request{Subject: r.Subject, Done: &policy.Done{CallID: r.CallID, OK: !step.Fails, Result: step.Result}})
	}
	return first.Answer
}

// grant cuts a length to what the model permits, and notes the grant that it gives.
func (h *sessionHost) grant(r policy.Request, length approval.Length) approval.Length {
	if length == approval.Once {
		return length
	}
	offer := h.Offer(r)
	length = min(length, offer.Longest)
	if length != approval.Once {
		h.Grants = append(h.Grants, Grant{ID: r.Approval, Request: r, Offer: offer, At: h.Now, For: length})
	}
	return length
}

func (h *sessionHost) failf(format string, args ...any) {
	var steps strings.Builder
	for _, s := range h.taken {
		fmt.Fprintf(&steps, "\n%s as %s, wait %s, approve %t for %s, fails %t, result %q", show(s.Request), s.Aliases, s.Wait, s.Approve, s.For, s.Fails, s.Result)
	}
	h.t.Fatalf("%#v%s\n%s", h.Set, &steps, fmt.Sprintf(format, args...))
}

func TestSessionRulesAgreeWithTheModel(t *testing.T) {
	checkSessions(t, 3, func(t *rapid.T, d sessionDice) {
		s := d.set()
		h := newSessionHost(t, s, load(t, s.sources()))
		for _, step := range d.steps() {
			h.take(step, func(got policy.Answer) {
				want := h.Decide(step.Request)
				var monitored []string
				for _, trial := range got.Monitored() {
					monitored = append(monitored, trial.Policy())
				}
				if got.Effect != want.Effect || !want.Admits(Ground{got.Code(), got.Policy(), got.Rule()}) || !slices.Equal(distinct(monitored), want.Monitored) {
					h.failf("got  %s\nwant %+v", show(got), want)
				}
			})
		}
	})
}

func TestASessionRuleNeverWidens(t *testing.T) {
	checkSessions(t, 1, func(t *rapid.T, d sessionDice) {
		s := d.set()
		with, without := load(t, s.sources()), load(t, Set{Policies: s.Policies[:1]}.sources())
		h := newSessionHost(t, s, with)
		for _, step := range d.steps() {
			h.take(step, func(got policy.Answer) {
				// A view has no state, and so must assume the worst.
				if least, most := with.Decide(step.Request).Effect, without.Decide(step.Request).Effect; got.Effect < least || got.Effect > most {
					h.failf("got %s, where a view gives %s and the tool rules %s", show(got), least, most)
				}
				if bind := (policy.Request{Subject: step.Subject, Bind: step.Tool}); with.Decide(bind).Effect != without.Decide(bind).Effect {
					h.failf("the section changes a binding")
				}
			})
		}
	})
}

func TestNoOrderOfParallelCallsPassesAMax(t *testing.T) {
	checkSessions(t, 1, func(t *rapid.T, d sessionDice) {
		s := d.set().withSections(func(p *policy.Policy) {
			p.Session.Ask, p.Session.Deny = nil, nil
			p.Session.Quotas = append(p.Session.Quotas, d.quota("further"))
		})
		h := newSessionHost(t, s, load(t, s.sources()))
		steps := slices.DeleteFunc(d.steps(), func(step sessionStep) bool { return step.Tool == "" })
		allowed := make([]bool, len(steps))
		ctx, start := t.Context(), make(chan struct{})
		// A clock that yields lets another call in, wherever the store does not keep it out.
		enforcer := enforce.New(load(t, s.sources()), enforce.Options{Now: func() time.Time {
			runtime.Gosched()
			return h.Now
		}})
		var all sync.WaitGroup
		for i, step := range steps {
			all.Go(func() {
				<-start
				allowed[i] = enforcer.Decide(ctx, step.Request).Allowed()
			})
		}
		close(start)
		all.Wait()

		// Totals only grow, so calls that fit in one order fit in any.
		for i, step := range steps {
			if !allowed[i] {
				continue
			}
			h.taken = append(h.taken, step)
			if want := h.Decide(step.Request); want.Effect != verdict.Allow {
				h.failf("these were all let through, but the last should get %+v", want)
			}
			h.Calls = append(h.Calls, PastCall{Request: step.Request, At: h.Now})
		}
		for i, step := range steps {
			if !allowed[i] && h.Decide(step.Request).Effect == verdict.Allow {
				h.failf("only these were let through, which leaves room for %s", show(step.Request))
			}
		}
	})
}

func TestDiffTellsWhichWayASequenceFirstParts(t *testing.T) {
	checkSessions(t, 4, func(t *rapid.T, d sessionDice) {
		sets := [2]Set{d.set()}
		sets[1] = d.draft(sets[0])
		loaded := [...]*policy.Set{load(t, sets[0].sources()), load(t, sets[1].sources())}
		hosts := [...]*sessionHost{newSessionHost(t, sets[0], loaded[0]), newSessionHost(t, sets[1], loaded[1])}
		for _, step := range d.steps() {
			answers := [...]policy.Answer{hosts[0].take(step, nil), hosts[1].take(step, nil)}
			if step.Tool == "" || answers[0].Effect == answers[1].Effect {
				continue
			}
			strict, loose := 0, 1
			if answers[0].Effect > answers[1].Effect {
				strict, loose = 1, 0
			}
			// A change of per goes by the subjects that have its keys.
			lacksKey := answers[strict].Code() == verdict.SessionNeeded
			expect := func(direction review.Direction, from, to int) {
				changes := review.Diff(loaded[from], loaded[to])
				tells := func(c review.Change) bool {
					// A narrower scope is only called wider, though it also leaves fewer subjects to satisfy a before.
					losesSubjects := direction == review.Narrower && strings.Contains(c.Note, "no longer applies")
					return c.Direction == direction || c.Direction == review.NeedsReview || losesSubjects || lacksKey && strings.Contains(c.Note, "per goes")
				}
				if !slices.ContainsFunc(changes, tells) {
					hosts[from].failf("the last step is %s under%#v\nbut the diff has %s", direction, sets[to], show(changes))
				}
			}
			expect(review.Wider, strict, loose)
			expect(review.Narrower, loose, strict)
			// From here on the two have different pasts, so any answer may differ either way.
			return
		}
	})
}

func TestRespellingOrReorderingASessionSectionChangesNothing(t *testing.T) {
	respellSection := func(key, text string) string {
		if slices.Contains(strings.Fields("after before per then trusted"), key) || key == "name" && strings.HasPrefix(text, "q") {
			text = strings.ToUpper(text)
		}
		return respell(key, text)
	}
	checkSessions(t, 1, func(t *rapid.T, d sessionDice) {
		s := d.set()
		clean := loadAsJSON(t, s, asWritten)
		if respelt := loadAsJSON(t, s, respellSection); clean.Revision() != respelt.Revision() {
			t.Fatalf("%#v\nthe revision goes from %s to %s", s, clean.Revision(), respelt.Revision())
		}
		reordered := s.withSections(func(p *policy.Policy) {
			slices.Reverse(p.Session.Quotas)
			slices.Reverse(p.Session.Ask)
			slices.Reverse(p.Session.Trusted)
			for i := range p.Session.Quotas {
				q := &p.Session.Quotas[i]
				q.Tools, q.Per = shuffled(t, q.Tools), shuffled(t, q.Per)
				q.Window = strings.Replace(q.Window, "1h", "60m", 1)
			}
			for i := range p.Session.Ask {
				r := &p.Session.Ask[i]
				r.Tools, r.After, r.Before = shuffled(t, r.Tools), shuffled(t, r.After), shuffled(t, r.Before)
			}
		})
		other := loadAsJSON(t, reordered, respellSection)
		if changes := review.Diff(clean, other); changes != nil {
			t.Fatalf("%#v\nthe diff has %s", s, show(changes))
		}
		if want, got := findings(clean), findings(other); !slices.Equal(want, got) {
			t.Fatalf("%#v\nclean   %q\nrespelt %q", s, want, got)
		}
		cleanHost, otherHost := newSessionHost(t, s, clean), newSessionHost(t, reordered, other)
		for _, step := range d.steps() {
			if want, got := cleanHost.take(step, nil), otherHost.take(step, nil); want.Effect != got.Effect {
				otherHost.failf("got  %s\nwant %s", show(got), show(want))
			}
		}
	})
}
