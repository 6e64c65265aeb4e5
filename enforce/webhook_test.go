package enforce_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

func TestOnlyAStoredAskReachesTheWebhook(t *testing.T) {
	var posts atomic.Int32
	webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	defer webhook.Close()
	set, err := policy.New(policy.Bytes("p.yaml", []byte(`
{kind: deployment, webhook: "`+webhook.URL+`"}
---
tools: {default: ask, approval: {grant: session}}
---
{kind: test, steps: [{tool: function:write, expect: ask, approve: once}]}
`)))
	require.NoError(t, err)

	results := enforce.RunTests(set)
	require.Len(t, results, 1)
	require.Empty(t, results[0].Failures)
	require.Zero(t, posts.Load(), "a decision table")

	subject := policy.Subject{User: "ada", Session: "s1"}
	write, send := policy.Request{Subject: subject, Tool: "function:write"}, policy.Request{Subject: subject, Tool: "function:send"}
	dialog := enforce.Dialog{
		User: approval.Person{Name: "ada"},
		Show: func(context.Context, *enforce.Question) enforce.Reply { return enforce.ApproveFor(approval.ForSession) },
	}
	storeless := enforce.New(set, enforce.Options{})
	require.True(t, storeless.Confirm(t.Context(), write, dialog).Allowed())
	require.Zero(t, posts.Load(), "a dialog without a broker")
	require.Equal(t, verdict.Ask, storeless.Decide(t.Context(), send).Effect)
	require.Zero(t, posts.Load(), "an ask that a dialog's grant does not cover")

	stored := enforce.New(set, enforce.Options{Broker: approval.New(set, new(approval.Memory), approval.Options{})})
	require.True(t, stored.Confirm(t.Context(), write, dialog).Allowed())
	require.EqualValues(t, 1, posts.Load())
}
