package enforce_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

func TestASessionRuleHoldsUnderAnAliasThoughItNamesTheToolToo(t *testing.T) {
	call := policy.Request{Subject: policy.Subject{Session: "s1"}, Tool: "builtin:fetch", Aliases: []string{"builtin:webfetch"}}
	for names, want := range map[string]verdict.Effect{
		"builtin:webfetch":                  verdict.Deny,
		"[builtin:webfetch, builtin:fetch]": verdict.Deny,
		"[builtin:webfetch, builtin]":       verdict.Deny,
		"['builtin:web*', '*']":             verdict.Deny,
		// These are about the call's own name alone.
		"builtin:fetch": verdict.Allow,
		"builtin":       verdict.Allow,
		"'*'":           verdict.Allow,
	} {
		quota := "{name: q, max: 0, when: tool.name == 'webfetch', tool: " + names + "}"
		set, err := policy.New(policy.Bytes("p.yaml", []byte("{tools: {default: allow}, session: {quotas: "+quota+"}}")))
		require.NoError(t, err)
		assert.Equal(t, want, enforce.New(set, enforce.Options{}).Decide(t.Context(), call).Effect, names)
	}
}
