package audit_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/audit"
)

func TestALogOfVersion1StillOpens(t *testing.T) {
	log, err := os.ReadFile("../../testdata/audit/v1.jsonl")
	require.NoError(t, err)
	set, err := policy.Load("../../testdata/audit/v1.yaml")
	require.NoError(t, err)

	summary, complaints := sum(t, set, string(log))
	require.Empty(t, complaints)
	require.EqualValues(t, 19, summary.Decisions)
	require.Equal(t, audit.Counts{Calls: 16, Allowed: 9, Asked: 2, Denied: 5, Approved: 1, Refused: 1, WouldDeny: 2}, summary.Total)
	require.Equal(t, audit.Approvals{Asked: 2, Approved: 1, Refused: 1}, summary.Approvals)
	require.Equal(t, "api.github.com", summary.Hosts.Rows[0].Name)
	require.Equal(t, "support", summary.Agents.Rows[1].Name)
	require.Equal(t, []string{
		"company tools.default", `company builtin:bash command "go test"`, "company mcp:slack", "company egress.allowed_hosts *.example.com",
	}, unused(t, set, string(log)))
}
