package enforce_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

var ada = approval.Person{Name: "ada"}

func load(t *testing.T, text string) *policy.Set {
	set, err := policy.New(policy.Bytes("shop.yaml", []byte(text)))
	require.NoError(t, err)
	return set
}

func call(tool string) policy.Request {
	return policy.Request{Subject: policy.Subject{User: "ada"}, Tool: "function:" + tool, Args: []byte(`{"order": 42}`)}
}

// fixture is an enforcer whose broker has the same observer, as a host would set it up.
type fixture struct {
	*enforce.Enforcer
	live     *policy.Live
	observed policy.Viewer
	broker   *approval.Broker
	events   []policy.Event
}

func newFixture(t *testing.T, text string, options approval.Options) *fixture {
	f := &fixture{live: policy.NewLive(load(t, text))}
	f.observed = policy.Observe(f.live, func(e policy.Event) { f.events = append(f.events, e) })
	f.broker = approval.New(f.observed, new(approval.Memory), options)
	f.Enforcer = enforce.New(f.observed, enforce.Options{Broker: f.broker})
	return f
}

func (f *fixture) effects() (effects []string) {
	for _, e := range f.events {
		effects = append(effects, e.Effect.String())
	}
	return effects
}

type notifier func(context.Context, *approval.Request) error

func (n notifier) Notify(ctx context.Context, r *approval.Request) error { return n(ctx, r) }

func replying(reply enforce.Reply) enforce.Dialog {
	return enforce.Dialog{User: ada, Show: func(context.Context, *enforce.Question) enforce.Reply { return reply }}
}

func TestEachRequestIsReportedOnceWithItsContext(t *testing.T) {
	type key struct{}
	ctx := context.WithValue(t.Context(), key{}, "trace")
	f := newFixture(t, shopPolicy, approval.Options{})
	for request, want := range map[string]string{
		`{"tool": "function:find_order", "call_id": "1"}`:                "tool allow 1",
		`{"tool": "function:refund", "call_id": "2"}`:                    "tool ask 2",
		`{"tool": "function:delete", "call_id": "3"}`:                    "tool deny 3",
		`{"tool": "function:refund", "approval": "ap_2222222222222222"}`: "tool deny ",
		`{"host": "localhost"}`:                                          "host deny ",
		`{"bind": "function:refund"}`:                                    "bind ask ",
		`{"model": "m"}`:                                                 "model allow ",
		`{"tool"`:                                                        " deny ",
	} {
		f.events = nil
		result := f.DecideJSON(ctx, []byte(request))
		require.Len(t, f.events, 1, request)
		e := f.events[0]
		require.Equal(t, want, fmt.Sprint(e.Question, " ", e.Effect, " ", e.CallID), request)
		require.Equal(t, result.Answer, e.Answer)
		require.Equal(t, "trace", e.Context.Value(key{}))
	}
}

func TestAViewsOwnEventsHaveAContext(t *testing.T) {
	f := newFixture(t, shopPolicy, approval.Options{})
	f.observed.For(policy.Subject{}).DecideTool(tools.Call{Name: "function:refund"})
	policy.Decide(f.observed, policy.Request{Tool: "function:refund", CallID: "7"})
	require.NoError(t, f.events[0].Context.Err())
	require.Equal(t, "7", f.events[1].CallID)
}

func TestAnAllowedCallAllocatesNothing(t *testing.T) {
	set, request := load(t, shopPolicy), call("find_order")
	broker := approval.New(set, new(approval.Memory), approval.Options{})
	for _, policies := range []policy.Viewer{set, policy.NewLive(set)} {
		for _, options := range []enforce.Options{{}, {Broker: broker}} {
			e, ctx, allowed := enforce.New(policies, options), t.Context(), true
			allocations.AssertNone(t, func() {
				allowed = allowed && e.Decide(ctx, request).Allowed() && e.Attempt(ctx, request).Allowed() &&
					e.Authorize(ctx, request).Allowed() && e.Confirm(ctx, request, enforce.Dialog{}).Allowed()
			})

			require.True(t, allowed)
		}
	}
}

func TestAuthorizeReportsTheAskAndItsEnd(t *testing.T) {
	opened := make(chan string, 1)
	f := newFixture(t, shopPolicy, approval.Options{Notifier: notifier(func(_ context.Context, r *approval.Request) error {
		opened <- r.ID
		return nil
	})})
	go func() {
		_, err := f.broker.Approve(t.Context(), <-opened, ada)
		assert.NoError(t, err)
	}()
	result := f.Authorize(t.Context(), call("refund"))
	require.Equal(t, []string{"ada"}, result.Approvers)
	require.Equal(t, []string{"ask", "allow"}, f.effects())
	require.Positive(t, f.events[0].Elapsed+f.events[1].Elapsed)
}

func TestWithoutABrokerAnAskStaysAnAsk(t *testing.T) {
	e, request := enforce.New(load(t, shopPolicy), enforce.Options{}), call("refund")
	for _, result := range []enforce.Result{
		e.Decide(t.Context(), request), e.Attempt(t.Context(), request), e.Authorize(t.Context(), request),
		e.Confirm(t.Context(), request, replying(enforce.NoReply)),
	} {
		require.Equal(t, verdict.Ask, result.Effect)
		require.Empty(t, result.Approval)
	}
	require.True(t, e.Confirm(t.Context(), request, replying(enforce.Approve)).Allowed())
	require.False(t, enforce.New(nil, enforce.Options{}).Decide(t.Context(), call("find_order")).Allowed())
}

func TestARefusedCallStaysRefusedWhenItsRuleIsLifted(t *testing.T) {
	f, request := newFixture(t, shopPolicy, approval.Options{}), call("refund")
	request.CallID = "1"
	_, err := f.broker.Deny(t.Context(), f.Decide(t.Context(), request).Approval, ada)
	require.NoError(t, err)
	require.NoError(t, f.live.Put(policy.Bytes("shop.yaml", []byte("{name: shop, tools: {default: allow}}"))))
	require.Equal(t, verdict.ApprovalDenied, f.Decide(t.Context(), request).Code())
	_, settled := f.DecideNow(t.Context(), request)
	require.False(t, settled)
	require.Equal(t, []string{"ask", "deny"}, f.effects())
}

func TestADialogIsShownOnlyToWhoMayAnswer(t *testing.T) {
	f := newFixture(t, "tools: {ask: function:refund, approval: {approvers: [bob]}}", approval.Options{})
	result := f.Confirm(t.Context(), call("refund"), enforce.Dialog{User: ada, Show: func(context.Context, *enforce.Question) enforce.Reply {
		t.Error("the dialog was shown")
		return enforce.Approve
	}})
	require.Equal(t, verdict.Ask, result.Effect)
	require.NotEmpty(t, result.Approval)
}

func TestALateReplyServesOnlyItsOwnCall(t *testing.T) {
	f := newFixture(t, shopPolicy, approval.Options{})
	var question *enforce.Question
	later := enforce.Dialog{User: ada, Show: func(_ context.Context, q *enforce.Question) enforce.Reply {
		question = q
		return enforce.NoReply
	}}
	f.Confirm(t.Context(), call("refund"), later)
	require.Contains(t, question.Text, `"order": 42`)
	first, other := question, call("refund")
	other.Args = []byte(`{"order": 43}`)
	require.Equal(t, verdict.Ask, f.Resume(t.Context(), other, later, first, enforce.Approve).Effect)
	require.True(t, f.Resume(t.Context(), call("refund"), later, first, enforce.Approve).Allowed())
	require.False(t, f.Resume(t.Context(), call("refund"), later, first, enforce.Approve).Allowed(), "the approval is used")
}

func TestAStoredRequestFollowsLinksAsItWasAsked(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	f := newFixture(t, `tools: {ask: function:write, deny: [{tool: function:write, path: "secret"}]}`, approval.Options{})
	request := policy.Request{Tool: "function:write", Args: []byte(`{"path": "notes"}`), Cwd: root, Root: root, FollowLinks: true, CallID: "1"}
	id := f.Decide(t.Context(), request).Approval
	stored, err := f.broker.Approve(t.Context(), id, ada)
	require.NoError(t, err)
	require.True(t, stored.FollowLinks)

	require.NoError(t, os.WriteFile(filepath.Join(root, "secret"), nil, 0o600))
	if err := os.Symlink("secret", filepath.Join(root, "notes")); err != nil {
		t.Skip("links cannot be made here:", err)
	}
	request.FollowLinks = false
	require.Equal(t, verdict.ToolForbidden, f.Decide(t.Context(), request).Code())
	request.Approval = id
	require.Equal(t, verdict.ToolForbidden, f.Decide(t.Context(), request).Code())
	require.NoError(t, os.Remove(filepath.Join(root, "notes")))
	require.True(t, f.Decide(t.Context(), request).Allowed())
}

type brokenStore struct{ approval.Memory }

func (*brokenStore) Create(context.Context, *approval.Request) (*approval.Request, error) {
	return nil, errors.New("db.internal refused the user admin")
}

func TestAModelIsNotToldAStoresError(t *testing.T) {
	broker := approval.New(nil, new(brokenStore), approval.Options{})
	result := enforce.New(load(t, shopPolicy), enforce.Options{Broker: broker}).Decide(t.Context(), call("refund"))
	require.Equal(t, verdict.ApprovalUnavailable, result.Code())
	require.Contains(t, result.Message(), "db.internal")
	require.NotContains(t, result.ModelMessage(), "db.internal")
}

func TestAResultSurvivesJSON(t *testing.T) {
	f := newFixture(t, shopPolicy, approval.Options{})
	result := f.Confirm(t.Context(), call("refund"), replying(enforce.Approve))
	result.Fault = errors.New("nobody was notified")
	encoded, err := json.Marshal(result)
	require.NoError(t, err)
	var decoded enforce.Result
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	require.True(t, decoded.Allowed())
	require.Equal(t, result.Approval, decoded.Approval)
	require.Equal(t, result.Source(), decoded.Source())
	require.Equal(t, []string{"ada"}, decoded.Approvers)
	require.EqualError(t, decoded.Fault, "nobody was notified")
}
