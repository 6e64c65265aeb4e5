package approval_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy/verdict"
)

func TestAnAttemptAsksAnewOnceItsRequestHasEnded(t *testing.T) {
	h, call := newHost(t, "tools: {default: ask, approval: {expires: 1h}}"), refund(`{}`)
	seen := map[string]bool{}
	asksAnew := func() string {
		r := h.Attempt(t.Context(), call)
		require.Equal(t, verdict.Ask, r.Effect, r.Message())
		require.False(t, seen[r.Approval])
		seen[r.Approval] = true
		return r.Approval
	}
	check := func(_ *approval.Request, err error) { require.NoError(t, err) }

	check(h.Cancel(t.Context(), asksAnew()))
	check(h.Approve(t.Context(), asksAnew(), ada))
	h.now = h.now.Add(2 * time.Hour)
	check(h.Deny(t.Context(), asksAnew(), ada))
	require.Equal(t, verdict.ApprovalDenied, h.Attempt(t.Context(), call).Code())
	// A refusal that nobody came back for does not meet another day's call.
	check(h.Deny(t.Context(), asksAnew(), ada))
	h.now = h.now.Add(25 * time.Hour)
	check(h.Approve(t.Context(), asksAnew(), ada))

	// Purging the earlier requests does not hide the one that is approved.
	purged, err := h.Purge(t.Context(), 0)
	require.NoError(t, err)
	require.Equal(t, 4, purged)
	require.True(t, h.Attempt(t.Context(), call).Allowed())
}

func TestAnAttemptIsRefusedByAStoreThatCannotRelease(t *testing.T) {
	h := newHost(t, "tools: {default: ask, allow: mcp:github}")
	broker, call := approval.New(h, struct{ approval.Store }{h.store}, approval.Options{}), refund(`{}`)
	require.Equal(t, verdict.ApprovalUnavailable, broker.Attempt(t.Context(), call).Code())
	call.Name = "mcp:github/get_me"
	require.True(t, broker.Attempt(t.Context(), call).Allowed())
}
