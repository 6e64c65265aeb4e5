package oracle

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/session"
)

func TestGrantsAgreeWithTheModel(t *testing.T) {
	checkSessions(t, 1, func(t *rapid.T, d sessionDice) {
		first := d.grantingSet()
		live := policy.NewLive(load(t, first.sources()))
		h := newSessionHost(t, first, live)
		for range 80 {
			switch event := d.IntN(40); {
			case event < 2:
				h.Set = roll(d, first, d.amended(h.Set))
				t.Logf("after %d steps the set becomes%#v", len(h.taken), h.Set)
				h.must(live.Put(h.sources()...))
			case event < 3:
				h.endSession(d.subject())
			case event < 5 && h.Grants != nil:
				h.revoke(&h.Grants[d.IntN(len(h.Grants))])
			default:
				step := d.grantStep(h.taken)
				h.take(step, func(got policy.Answer) { h.checkGrants(step.Request, got) })
			}
		}
	})
}

func (h *sessionHost) checkGrants(r policy.Request, got policy.Answer) {
	h.MeetTerms(r)
	switch want := h.Decide(r); {
	case got.Grants != nil:
		if !got.Allowed() || !h.Covered(r, func(g Grant) bool { return slices.Contains(got.Grants, g.ID) }) {
			h.failf("got %s, but those grants do not cover the call, which should get %+v", show(got), want)
		}
	case h.Covered(r, func(g Grant) bool { return !g.Unsure }):
		h.failf("got %s, though grants cover the call", show(got))
	case got.Effect != want.Effect:
		h.failf("got  %s\nwant %+v", show(got), want)
	case got.Effect == verdict.Ask:
		request, err := h.broker.Get(h.t.Context(), got.Approval)
		h.must(err)
		if longest := h.Offer(r).Longest; request.LongestGrant() != longest {
			h.failf("the longest grant is %s, and should be %s", request.LongestGrant(), longest)
		}
	}
}

func (h *sessionHost) endSession(of policy.Subject) {
	if of.Session == "" {
		return
	}
	h.t.Logf("after %d steps the session of %s ends", len(h.taken), show(of))
	_, err := h.enforcer.Sessions().End(h.t.Context(), session.ID{Tenant: of.Tenant, Session: of.Session})
	h.must(err)
	h.EndSession(of)
}

func (h *sessionHost) revoke(g *Grant) {
	h.t.Logf("after %d steps the grant for %s is revoked", len(h.taken), show(g.Request))
	if _, err := h.broker.Revoke(h.t.Context(), g.ID); !errors.Is(err, approval.ErrNoGrant) {
		h.must(err)
	}
	g.Ended = true
}

func (h *sessionHost) must(err error) {
	if err != nil {
		h.failf("%v", err)
	}
}
