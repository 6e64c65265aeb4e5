package review_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy/review"
)

func TestDiffShowsWhatChangesOnlyThroughAnAlias(t *testing.T) {
	const (
		listed  = "\ntools: {default: deny, allow: [builtin:fetch, builtin:bash, builtin:skill, builtin:read_mcp_resource]}"
		nothing = "code: {enabled: true}"
		fetch   = `tool builtin:fetch as builtin:webfetch with {"url":"https://example.com/"}`
		catalog = "\nkind: deployment, catalog: {c: {}}, servers: {wiki: {catalog: c}}"
	)
	for _, c := range [][3]string{
		{"tools: {deny: builtin:webfetch}", nothing, "wider " + fetch},
		{nothing, "tools: {deny: builtin:webfetch}", "narrower " + fetch},
		{"tools: {deny: builtin:webf*}", "tools: {ask: builtin:webf*}", "wider " + fetch},
		{"tools: {ask: {tool: builtin:webfetch, approval: {approvers: bo}}}", "tools: {ask: builtin:webfetch}", "review " + fetch},
		{"tools: {deny: builtin:monitor}, files: {read: {deny: .env}}", "files: {read: {deny: .env}}", `wider tool builtin:bash as builtin:monitor with {"command":"pwd"}`},
		{"tools: {deny: skill:deploy}", nothing, "wider tool builtin:skill as skill:deploy"},
		{"tools: {deny: skill}", "tools: {deny: skill, allow: skill:deploy}", "wider tool builtin:skill as skill:deploy"},
		{"tools: {deny: mcp:wiki}", nothing, "wider tool builtin:read_mcp_resource as mcp:wiki/resources/read"},
		{"tools: {deny: mcp_catalog:c}" + catalog, nothing + catalog, "wider tool builtin:read_mcp_resource as mcp:wiki/resources/read"},
		{"tools: {deny: [mcp:wiki/edit, builtin:read_file]}", nothing, ""},
		{"tools: {deny: [builtin:webfetch, builtin:webf*]}", "tools: {deny: builtin:webf*}", ""},
		// The sample's host is refused, and another may not be.
		{"tools: {deny: builtin:webfetch}, egress: {allowed_hosts: go.dev}", "egress: {allowed_hosts: go.dev}", "review tool builtin:fetch"},
	} {
		var got []string
		for _, change := range review.Diff(load(t, c[0]+listed), load(t, c[1]+listed)) {
			got = append(got, string(change.Direction)+" "+change.Example())
		}
		assert.Equal(t, c[2], strings.Join(got, "; "), "from\n%s\nto\n%s", c[0], c[1])
	}

	changes := review.Diff(load(t, "tools: {deny: skill:a}"+listed), load(t, nothing+listed))
	require.Len(t, changes, 1)
	line, err := changes[0].MarshalJSON()
	require.NoError(t, err)
	assert.Contains(t, string(line), `"aliases":["skill:a"]`)
}

func TestFindingsAboutAliases(t *testing.T) {
	const onlyFetch = "\ntools: {default: deny, allow: builtin:fetch}"
	for _, c := range [][2]string{
		{"tools: {default: ask, allow: builtin:WebFetch}", "p1:alias_never_allows"},
		{"tools: {default: ask, allow: [builtin:webfetch, builtin:fetch]}", ""},
		{"tools: {default: ask, allow: builtin:shell}\nkind: deployment, tools: {builtin:shell: {shell: command}}", ""},
		{"tools: {ask: builtin:shell, allow: {tool: builtin:shell, command: ls}}", ""},
		{"session: {marks: {m: builtin:shell}, deny: {tool: mcp:a, before: m}}", "p1:alias_never_allows"},
		{"session: {trusted: builtin:read_file, deny: {tool: mcp:a, unless_trusted: to}}", "p1:alias_never_allows"},
		// These hold, though a tool of that very name would be denied.
		{"session: {marks: {m: builtin:webfetch}, deny: {tool: mcp:a, after: m}}" + onlyFetch, ""},
		{"tools: {ask: builtin:webfetch}" + onlyFetch, ""},
		{"tools: {ask: builtin:shell}" + onlyFetch, "p1:rule_overridden"},
		{"tools: {ask: builtin:webfetch}\ntools: {deny: builtin:webfetch}", "p1:rule_overridden"},
	} {
		assert.Equal(t, c[1], brief(review.Check(load(t, c[0]), review.Options{})), c[0])
	}
}
