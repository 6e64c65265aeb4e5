package review_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/review"
)

// No subject of such a tenant is admitted, so a search among its groups could only use up its budget.
func TestRenamingThePoliciesOfAnUnlistedTenantIsNoChange(t *testing.T) {
	named := func(prefix string) *policy.Set {
		lines := "kind: deployment, tenants: [acme]"
		for i := range 12 {
			lines += fmt.Sprintf("\nname: %s%d, scope: {tenant: globex, group: g%[2]d}, egress: {allowed_hosts: example.com}", prefix, i)
		}
		return load(t, lines)
	}
	require.Empty(t, review.Diff(named("old"), named("new")))
}
