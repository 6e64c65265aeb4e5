package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

func TestAHostsOwnAliases(t *testing.T) {
	const described = "\n---\n{kind: deployment, tools: {function:run: {shell: script}}}"
	call := tools.Call{Name: "function:run", Aliases: []string{"function:exec", "builtin:shell"}, JSON: []byte(`{"script": "ls"}`)}
	for rules, want := range map[string]verdict.Effect{
		"tools: {deny: builtin}":                                                  verdict.Deny,
		"tools: {deny: function, allow: function:run}":                            verdict.Allow,
		"tools: {deny: {tool: builtin:shell, command: rm}}" + described:           verdict.Allow,
		"tools: {deny: {tool: builtin:shell, command: ls}}" + described:           verdict.Deny,
		`tools: {deny: {tool: "function:e*", when: 'tool.name == "exec"'}}`:       verdict.Deny,
		`tools: {deny: {tool: [function, builtin], when: 'tool.name == "exec"'}}`: verdict.Allow,
	} {
		assert.Equal(t, want, load(t, file(rules)).For(policy.Subject{}).DecideTool(call).Effect, rules)
	}
}
