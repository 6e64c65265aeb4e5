package main

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/approval/sqlstore/sqlite"
)

// interrupter stops the agent as soon as it says that it is waiting.
type interrupter struct{ stop context.CancelFunc }

func (i interrupter) Write(p []byte) (int, error) {
	i.stop()
	return len(p), nil
}

func TestTheAgentResumesAndRunsOnce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "approvals.db")
	ctx, stop := context.WithCancel(t.Context())
	require.ErrorContains(t, run(ctx, file, interrupter{stop}), "canceled")

	store, err := sqlite.Open(t.Context(), file)
	require.NoError(t, err)
	finance := approval.Person{Name: "bob", Groups: []string{"finance"}}
	_, err = approval.New(nil, store, approval.Options{}).Reply(t.Context(), approval.Reply{By: finance, Text: "yes"})
	require.NoError(t, err)
	require.NoError(t, store.Close())

	var out strings.Builder
	require.NoError(t, run(t.Context(), file, &out))
	require.Equal(t, "Refunding: mcp:stripe/create_refund was approved by bob\n", out.String())
	require.ErrorContains(t, run(t.Context(), file, &out), "has been used")
}
