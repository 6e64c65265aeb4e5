package policy_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

func TestTheReasonsOfAGroupsBindingHaveTheRuleThatDecided(t *testing.T) {
	set := load(t, file(`
tools: {ask: [mcp:git/get, mcp:git]}
---
{kind: preferences, scope: {agent: a}, tools: {deny: "*"}}
---
{kind: preferences, scope: {agent: a, user: ada}, tools: {allow: mcp:git/get}}`))
	r := policy.Request{Subject: policy.Subject{Agent: "a", User: "ada"}, Bind: "mcp:git"}
	require.Equal(t, "mcp:git/get", set.Decide(r).Rule())
	var rules []string
	for _, reason := range set.Reasons(r) {
		require.Equal(t, verdict.StageTools, reason.Stage)
		rules = append(rules, reason.Decision.Rule())
	}
	require.Equal(t, []string{"mcp:git", "mcp:git/get"}, rules)
}

func TestReasonsListTheRulesForWhatACallStandsFor(t *testing.T) {
	set := load(t, file("tools: {default: allow, deny: [builtin:edit, builtin:webfetch]}"))
	for rule, r := range map[string]policy.Request{
		"builtin:edit":     {Tool: "builtin:apply_patch", Args: []byte(`{"patch": "*** Begin Patch\n*** Update File: a\n*** End Patch"}`)},
		"builtin:webfetch": {Tool: "builtin:fetch", Aliases: []string{"builtin:webfetch"}},
	} {
		var rules []string
		for _, reason := range set.Reasons(r) {
			rules = append(rules, reason.Decision.Rule())
		}
		require.Equal(t, []string{"tools.default", rule}, rules)
	}
}
