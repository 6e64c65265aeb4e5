package mcpgate

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/engine/pinengine"
	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

func pinnedGate(t *testing.T, server string) *Gate[struct{}] {
	set, err := policy.New(policy.Bytes("p.yaml", []byte("tools: {default: ask}")), policy.Pins{Server: "notes", Tools: []policy.PinnedTool{{Name: "read"}}})
	require.NoError(t, err)
	gate, err := New[struct{}](Config{Policies: set, Server: server})
	require.NoError(t, err)
	return gate
}

func TestAListThatNeverEndsRefusesTheCall(t *testing.T) {
	matching := []pinengine.Listed{{Definition: pinengine.Definition{Name: "read"}}}
	for _, list := range []ListPage{
		func(context.Context, string) (Page, error) { return Page{NextCursor: "again"}, nil },
		func(context.Context, string) (Page, error) { return Page{Tools: matching, NextCursor: "again"}, nil },
		func(ctx context.Context, _ string) (Page, error) {
			<-ctx.Done()
			return Page{}, ctx.Err()
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			refusal := pinnedGate(t, "notes").CheckPins(t.Context(), &Call[struct{}]{Tool: "read"}, list)
			require.Equal(t, verdict.ToolListUnavailable, refusal.Code())
		})
	}
}

func TestAServerWithNoPinsCostsNoAllocation(t *testing.T) {
	gate, call := pinnedGate(t, "other"), &Call[struct{}]{Tool: "read"}
	require.Nil(t, gate.CheckPins(t.Context(), call, nil))
	allocations.AssertNone(t, func() { gate.CheckPins(t.Context(), call, nil) })
}
