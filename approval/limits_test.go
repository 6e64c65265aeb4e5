package approval_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy/verdict"
)

func TestAReplyAnswersUpToItsLimit(t *testing.T) {
	h := newHost(t, asksAll)
	reply := approval.Reply{ID: h.open(refund("")), By: ada, Text: "yes" + strings.Repeat("!", approval.MaxReplySize-2)}
	_, err := h.Reply(t.Context(), reply)
	require.ErrorIs(t, err, approval.ErrUnclear)

	reply.Text = reply.Text[:approval.MaxReplySize]
	r, err := h.Reply(t.Context(), reply)
	require.NoError(t, err)
	require.Equal(t, approval.Approved, r.State)
}

func TestAnAskIsStoredUpToItsLimit(t *testing.T) {
	h, args := newHost(t, asksAll), `{"a":"`+strings.Repeat("x", 8<<20-len(`{"a":""}`))
	h.open(refund(args + `"}`))
	past := h.Open(t.Context(), refund(args+`x"}`))
	require.Equal(t, verdict.Deny, past.Effect)
	require.Contains(t, past.Message(), "8 MiB")
}
