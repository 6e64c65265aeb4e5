package audit_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/audit"
	"github.com/bylaw/bylaw/tools"
)

func unused(t *testing.T, set *policy.Set, logs ...string) (rules []string) {
	t.Helper()
	summary, _ := sum(t, set, logs...)
	for _, r := range summary.Unused {
		rules = append(rules, strings.Join(strings.Fields(r.Policy+" "+r.Key+" "+r.Entry+" "+r.ConditionText), " "))
	}
	return rules
}

var longWord = strings.Repeat("é", 100)

var everyKind = `
name: a
tools:
  default: ask
  allow:
    - mcp:github
    - {tool: builtin:bash, command: [git status, " git diff", ` + longWord + `]}
    - {tool: [builtin:read, builtin:write], path: "src/**"}
    - {tool: builtin:fetch, host: [go.dev, pkg.go.dev]}
  ask: [builtin:bash, function:pay]
  deny:
    - {tool: builtin:bash, command: git status, when: has(args.force), reason: Never force.}
    - {tool: function:pay, when: args.amount > 500}
    - {tool: function:pay, when: has(args.crypto)}
egress: {allowed_hosts: [go.dev, " *.example.com "], denied_hosts: a.example.com}
code: {enabled: true, max_seconds: 30, memory_mb: 64}
routing: {provider_types: local, configurations: llama, by_data: {Health: {regions: eu}}}
run: {level: strict}
---
name: trial
mode: monitor
tools: {default: allow, allow: mcp:github/get_me, deny: mcp:github/push}
---
kind: deployment
models: [{id: llama, provider_type: local}, {id: other, provider_type: local}]
`

func TestEachRuleIsMarkedByItsOwnDecisionAlone(t *testing.T) {
	byRule := map[string]string{
		"a tools.default":                                          `{"tool":"builtin:other"}`,
		"a mcp:github":                                             `{"tool":"MCP:GitHub/get_me"}`,
		`a builtin:bash command "git status"`:                      `{"tool":"builtin:bash","args":{"command":"git status"}}`,
		`a builtin:bash command "git diff"`:                        `{"tool":"builtin:bash","args":{"command":"git diff a"}}`,
		`a builtin:bash command "` + longWord[:160] + `"...`:       `{"tool":"builtin:bash","args":{"command":"` + longWord + `"}}`,
		`a builtin:read path "src/**"`:                             `{"tool":"builtin:read","args":{"path":"src/a"},"cwd":"/p"}`,
		`a builtin:write path "src/**"`:                            `{"tool":"builtin:write","args":{"path":"src/a"},"cwd":"/p"}`,
		"a builtin:fetch host go.dev, pkg.go.dev":                  `{"tool":"builtin:fetch","args":{"url":"https://go.dev"}}`,
		"a builtin:bash":                                           `{"tool":"builtin:bash","args":{"command":"ls"}}`,
		"a function:pay":                                           `{"tool":"function:pay","args":{"amount":5}}`,
		`a builtin:bash command "git status" when has(args.force)`: `{"tool":"builtin:bash","args":{"command":"git status","force":1}}`,
		"a function:pay when args.amount > 500":                    `{"tool":"function:pay","args":{}}`,
		"a function:pay when has(args.crypto)":                     `{"tool":"function:pay","args":{"amount":5,"crypto":1}}`,
		"a egress.allowed_hosts go.dev":                            `{"url":"https://go.dev/"}`,
		"a egress.allowed_hosts *.example.com":                     `{"host":"b.example.com"}`,
		"a egress.denied_hosts a.example.com":                      `{"host":"a.example.com"}`,
		"a code.enabled":                                           `{"code":{"seconds":1,"memory_mb":1}}`,
		"a code.max_seconds":                                       `{"code":{"memory_mb":1}}`,
		"a code.memory_mb":                                         `{"code":{"seconds":1}}`,
		"a routing.provider_types":                                 `{"model":"gpt"}`,
		"a routing.configurations":                                 `{"model":"other"}`,
		"a routing.by_data.Health.regions":                         `{"model":"llama","data":["health"]}`,
		"a run.level":                                              `{"start":{}}`,
	}
	// The log is read against another revision, in which every line has moved.
	then, now := load(t, everyKind), load(t, "description: Moved."+everyKind[:8]+"\n"+everyKind[8:])
	require.NotEqual(t, then.Revision(), now.Revision())
	all := unused(t, now)
	require.Len(t, all, len(byRule)+1, "a monitor's allows cannot show, and are not listed")
	logs := []string{logOf(t, then, audit.Options{}, `{"tool":"mcp:github/push"}`)}
	for rule, request := range byRule {
		log := logOf(t, then, audit.Options{}, request)
		require.ElementsMatch(t, all, append(unused(t, now, log), rule), log)
		logs = append(logs, log)
	}
	require.Empty(t, unused(t, now, logs...))

	// A rule is listed at the place that its decisions give.
	summary, _ := sum(t, then)
	for i, rule := range summary.Unused {
		if request, ok := byRule[all[i]]; ok {
			require.Equal(t, then.DecideJSON([]byte(request)).Source().String(), rule.Source, all[i])
		}
	}
}

func TestNamesakesAreKeptApart(t *testing.T) {
	set := load(t, `
{name: company, scope: {tenant: [a, b]}, tools: {deny: [skill:x, skill:y]}}
---
{name: company, scope: {tenant: c}, tools: {deny: [skill:x]}}
---
{kind: preferences, name: company, scope: {agent: coder}, tools: {deny: skill:z}}
---
{name: company, scope: {agent: other}, tools: {deny: skill:z}}`)
	summary, _ := sum(t, set, logOf(t, set, audit.Options{}, `
		{"subject":{"tenant":"b"},"tool":"skill:x"}
		{"subject":{"tenant":"b","agent":"coder"},"tool":"skill:z"}`))
	require.ElementsMatch(t, []audit.Rule{
		{Policy: "company", Key: "skill:y", Source: "p.yaml:2:66"},
		{Policy: "company", Key: "skill:x", Source: "p.yaml:4:52"},
		{Policy: "company", Key: "skill:z", Source: "p.yaml:8:54"},
	}, summary.Unused)
}

func TestRulesBuiltInGoAreListed(t *testing.T) {
	set, err := policy.New(policy.Policy{Name: "a", Tools: &tools.Rules{Deny: tools.Named("skill:x", "skill:y")}})
	require.NoError(t, err)
	require.Equal(t, []string{"a skill:y"}, unused(t, set, logOf(t, set, audit.Options{}, `{"tool":"skill:x"}`)))
}
