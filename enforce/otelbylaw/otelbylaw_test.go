package otelbylaw_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/enforce/otelbylaw"
	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

const shop = `
name: shop
tools: {default: deny, allow: [function:find, function:push], ask: function:refund}
---
name: trial
mode: monitor
tools: {deny: function:push}
`

var (
	ada    = approval.Person{Name: "ada"}
	refund = policy.Request{Subject: policy.Subject{User: "ada"}, Tool: "function:refund"}
)

func load(t testing.TB, text string) *policy.Set {
	set, err := policy.New(policy.Bytes("shop.yaml", []byte(text)))
	require.NoError(t, err)
	return set
}

// host has two replicas, each with an observer of its own, whose metrics are added up.
type host struct {
	*testing.T
	live          *policy.Live
	broker        *approval.Broker
	first, second *enforce.Enforcer
	observer      *otelbylaw.Observer
	reader        *sdkmetric.ManualReader
	spans         *tracetest.SpanRecorder
	tracer        trace.Tracer
}

func newHost(t *testing.T) *host {
	h := &host{T: t, live: policy.NewLive(load(t, shop)), reader: sdkmetric.NewManualReader(), spans: tracetest.NewSpanRecorder()}
	options := otelbylaw.Options{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(h.spans)),
		MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(h.reader)),
	}
	h.tracer = options.TracerProvider.Tracer("host")
	h.broker = approval.New(h.live, new(approval.Memory), approval.Options{})
	for _, replica := range []**enforce.Enforcer{&h.first, &h.second} {
		var err error
		h.observer, err = otelbylaw.New(options)
		require.NoError(t, err)
		*replica = enforce.New(policy.Observe(h.live, h.observer.Record), enforce.Options{Broker: h.broker})
	}
	return h
}

// counts returns the series of the counters, each named by the values of its attributes.
func (h *host) counts() map[string]int64 {
	var collected metricdata.ResourceMetrics
	require.NoError(h, h.reader.Collect(h.Context(), &collected))
	counts := map[string]int64{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		sum, _ := m.Data.(metricdata.Sum[int64])
		for _, point := range sum.DataPoints {
			name := strings.TrimPrefix(m.Name, "bylaw.")
			for _, a := range point.Attributes.ToSlice() {
				name += " " + a.Value.AsString()
			}
			counts[name] = point.Value
		}
	}
	return counts
}

// ask opens a request, and returns the call that redeems it.
func (h *host) ask() policy.Request {
	redeem := refund
	redeem.Approval = h.first.Decide(h.Context(), refund).Approval
	return redeem
}

func (h *host) approve(id string) {
	_, err := h.broker.Approve(h.Context(), id, ada)
	assert.NoError(h, err)
}

func replying(reply enforce.Reply) enforce.Dialog {
	return enforce.Dialog{User: ada, Show: func(context.Context, *enforce.Question) enforce.Reply { return reply }}
}

func TestACallIsCountedOnce(t *testing.T) {
	const asked, approved, refused = "calls approval_required ask tool", "approvals allow tool", "approvals approval_denied deny tool"
	for name, test := range map[string]struct {
		act  func(*host)
		want map[string]int64
	}{
		"redeemed on another replica": {func(h *host) {
			redeem := h.ask()
			h.second.Decide(h.Context(), redeem)
			h.approve(redeem.Approval)
			h.second.Decide(h.Context(), redeem)
		}, map[string]int64{asked: 1, approved: 1}},
		"attempted until approved, and then made anew": {func(h *host) {
			h.first.Attempt(h.Context(), refund)
			h.approve(h.second.Attempt(h.Context(), refund).Approval)
			h.first.Attempt(h.Context(), refund)
			h.first.Attempt(h.Context(), refund)
		}, map[string]int64{asked: 2, approved: 1}},
		"sent again under its id": {func(h *host) {
			call := refund
			call.CallID = "call_1"
			h.first.Decide(h.Context(), call)
			h.second.Decide(h.Context(), call)
		}, map[string]int64{asked: 1}},
		"waited for in vain": {func(h *host) {
			ctx, cancel := context.WithTimeout(h.Context(), 20*time.Millisecond)
			defer cancel()
			h.first.Authorize(ctx, refund)
		}, map[string]int64{asked: 1}},
		"refused, and fetched twice": {func(h *host) {
			redeem := h.ask()
			_, err := h.broker.Deny(h.Context(), redeem.Approval, ada)
			require.NoError(h, err)
			h.first.Decide(h.Context(), redeem)
			h.first.Decide(h.Context(), redeem)
		}, map[string]int64{asked: 1, refused: 1}},
		"denied by a newer policy when redeemed": {func(h *host) {
			redeem := h.ask()
			h.approve(redeem.Approval)
			require.NoError(h, h.live.Put(policy.Bytes("shop.yaml", []byte("name: shop\ntools: {default: deny}"))))
			require.False(h, h.first.Decide(h.Context(), redeem).Allowed())
		}, map[string]int64{asked: 1}},
		"a second use is another call": {func(h *host) {
			redeem := h.ask()
			h.approve(redeem.Approval)
			h.first.Decide(h.Context(), redeem)
			h.first.Decide(h.Context(), redeem)
		}, map[string]int64{asked: 1, approved: 1, "calls approval_used deny tool": 1}},
		"dialogs without a broker": {func(h *host) {
			alone := enforce.New(policy.Observe(h.live, h.observer.Record), enforce.Options{})
			alone.Confirm(h.Context(), refund, replying(enforce.Approve))
			alone.Confirm(h.Context(), refund, replying(enforce.Refuse))
		}, map[string]int64{asked: 2, approved: 1, refused: 1}},
		"monitored": {func(h *host) {
			h.first.Decide(h.Context(), policy.Request{Tool: "function:push"})
		}, map[string]int64{"calls allow tool": 1, "monitored policy_tool_forbidden deny tool": 1}},
		"many tenants and tools at once": {func(h *host) {
			var callers sync.WaitGroup
			for i := range 100 {
				callers.Go(func() {
					h.first.Decide(h.Context(), policy.Request{Subject: policy.Subject{Tenant: fmt.Sprint(i)}, Tool: fmt.Sprint("function:f", i)})
				})
			}
			callers.Wait()
		}, map[string]int64{"calls policy_tool_forbidden deny tool": 100}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			test.act(h)
			require.Equal(t, test.want, h.counts())
			require.Empty(t, h.spans.Started(), "no call was part of a trace")
		})
	}
}

func attributesOf(list []attribute.KeyValue) map[string]string {
	values := map[string]string{}
	for _, a := range list {
		values[string(a.Key)] = a.Value.String()
	}
	return values
}

func TestASpanIsAChildOfTheCallers(t *testing.T) {
	h := newHost(t)
	ctx, parent := h.tracer.Start(t.Context(), "turn")
	subject := policy.Subject{Tenant: "acme", Agent: "support", User: "ada", Session: "s1"}
	h.first.Decide(ctx, policy.Request{Subject: subject, Tool: "function:push", CallID: "call_1"})
	span := h.spans.Ended()[0]
	require.Equal(t, parent.SpanContext(), span.Parent())
	require.Equal(t, map[string]string{
		"bylaw.question": "tool", "bylaw.effect": "allow", "bylaw.policy": "shop", "bylaw.rule": "function:push",
		"bylaw.source": "shop.yaml:3:47", "bylaw.revision": h.live.Set().Revision(), "bylaw.tenant": "acme",
		"gen_ai.tool.name": "function:push", "gen_ai.tool.call.id": "call_1", "gen_ai.agent.name": "support", "gen_ai.conversation.id": "s1",
	}, attributesOf(span.Attributes()))
	require.Equal(t, "trial", attributesOf(span.Events()[0].Attributes)["bylaw.policy"])

	remote := trace.ContextWithRemoteSpanContext(t.Context(), parent.SpanContext())
	h.observer.Record(policy.Event{Context: remote, Elapsed: time.Minute})
	span = h.spans.Ended()[1]
	require.Equal(t, parent.SpanContext().TraceID(), span.SpanContext().TraceID())
	require.Equal(t, time.Minute, span.EndTime().Sub(span.StartTime()))
	require.Equal(t, codes.Unset, span.Status().Code, "a deny is no error")
}

func TestAFailedWaitIsAnError(t *testing.T) {
	h := newHost(t)
	ctx, _ := h.tracer.Start(t.Context(), "turn")
	ctx, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	require.Equal(t, verdict.ApprovalUnavailable, h.first.Authorize(ctx, refund).Code())
	ask, wait := h.spans.Ended()[0], h.spans.Ended()[1]
	require.Equal(t, codes.Error, wait.Status().Code)
	require.Subset(t, attributesOf(wait.Attributes()), map[string]string{
		"bylaw.repeat": "true", "error.type": "approval_unavailable", "bylaw.approval": attributesOf(ask.Attributes())["bylaw.approval"],
	})
}

func TestSpansHoldNoSecretsAndOnlyUTF8(t *testing.T) {
	h := newHost(t)
	ctx, _ := h.tracer.Start(t.Context(), "turn")
	requests := []policy.Request{
		{Tool: "function:find", Args: []byte(`{"key": "hunter2"}`), Context: []byte(`{"key": "hunter2"}`), Cwd: "/hunter2"},
		{Tool: "function:refund", Approval: "hunter2"},
		{Tool: "not a name hunter2"},
		{URL: "https://ada:hunter2@example.com/hunter2?hunter2"},
		{URL: "hunter2"},
		{Model: "https://example.com/hunter2"},
		{Tool: "function:find", CallID: "\xff", Subject: policy.Subject{Session: "a" + strings.Repeat("é", 2000)}},
	}
	for _, r := range requests {
		h.first.Decide(ctx, r)
	}
	require.Len(t, h.spans.Ended(), len(requests))
	for _, span := range h.spans.Ended() {
		require.NotContains(t, fmt.Sprint(span.Name(), span.Status()), "hunter2")
		for key, value := range attributesOf(span.Attributes()) {
			require.NotContains(t, value, "hunter2", key)
			require.True(t, utf8.ValidString(value) && len(value) < 1100, key)
		}
	}
}

func TestNothingIsAllocatedOutsideATrace(t *testing.T) {
	silent, err := otelbylaw.New(otelbylaw.Options{})
	require.NoError(t, err)
	h := newHost(t)
	event := policy.Event{Context: t.Context(), Question: policy.AboutTool, Answer: h.live.Set().Decide(refund)}
	allocations.AssertNone(t, func() { silent.Record(event) })
	allocations.AssertNone(t, func() { h.observer.Record(event) })
}
