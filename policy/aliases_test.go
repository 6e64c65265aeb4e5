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

func TestARefusalNamesTheAliasThatCausedIt(t *testing.T) {
	call := tools.Call{Name: "builtin:skill", Aliases: []string{"builtin:load", "skill:deploy"}, JSON: []byte(`{}`)}
	for rules, want := range map[string]string{
		"deny: skill:deploy":                            `builtin:skill is denied (as "skill:deploy")`,
		"deny: {tool: skill:deploy, reason: not today}": `builtin:skill is denied (as "skill:deploy"): not today`,
		"deny: {tool: skill:deploy, when: args.n > 1}":  `builtin:skill is denied on a condition (as "skill:deploy"; the rule cannot be evaluated: the key "n" is missing)`,
		"ask: [builtin:load, builtin:skill]":            `builtin:skill needs approval`,
		"ask: builtin:load, deny: skill:deploy":         `builtin:skill is denied (as "skill:deploy")`,
	} {
		got := load(t, file("tools: {"+rules+"}")).For(policy.Subject{}).DecideTool(call).Message()
		assert.Equal(t, want, got, rules)
	}
}
