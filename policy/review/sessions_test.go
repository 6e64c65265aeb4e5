package review_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bylaw/bylaw/policy/review"
)

func directions(changes []review.Change) string {
	var words []string
	for _, c := range changes {
		words = append(words, string(c.Direction))
	}
	return strings.Join(words, " ")
}

func TestChangesToSessionSections(t *testing.T) {
	const (
		base    = "\nname: base, code: {enabled: true}"
		catalog = "\nkind: deployment, catalog: {c: {}}, servers: "
	)
	section := func(keys string) string { return "name: p, session: {" + keys + "}" }
	quota := func(keys string) string { return section("quotas: {name: q, tool: mcp:a/x, " + keys + "}") }
	counting := func(keys string) string { return section("quotas: {name: q, max: 1, " + keys + "}") }
	rules := func(keys string) string { return section("marks: {m: mcp:m, n: mcp:n}, " + keys) }
	marking := func(tools, key string) string {
		return section("marks: {m: " + tools + "}, deny: {tool: mcp:a/x, " + key + "}")
	}
	trusting := func(tools string) string {
		return section("trusted: " + tools + ", ask: {tool: mcp:a/x, unless_trusted: to}")
	}
	// Each row has the directions of the change, and then those of taking it back.
	for _, c := range [][4]string{
		// The same meaning.
		{quota("max: 3, window: 60s"), section("quotas: {name: Q, tool: MCP:A/X, max: 3.0, window: 1m, per: session, then: deny, reason: No.}"), "", ""},
		{quota("max: 3, per: [call, user]"), quota("max: 3, per: [user, tool, call]"), "", ""},
		{quota("max: 3, per: user") + ", scope: {tenant: t}", quota("max: 3, per: [user, tenant]") + ", scope: {tenant: t}", "", ""},
		{counting("tool: [mcp:a, mcp:a/x, mcp:b]"), counting("tool: [mcp:b/*, mcp:a]"), "", ""},
		{rules("deny: {tool: [mcp:a, mcp:b], after: [m, n]}"), rules("deny: [{tool: mcp:b, after: [N, m]}, {tool: mcp:a, after: [m, n]}]"), "", ""},
		{rules("deny: {tool: builtin:bash, command: [a, b], after: m}"), rules("deny: [{tool: builtin:bash, command: b, after: m}, {tool: builtin:bash, command: a, after: m}]"), "", ""},
		{rules("deny: {tool: mcp:a, after: m}, ask: {tool: mcp:a/x, after: [m, n]}"), rules("deny: {tool: mcp:a, after: m}"), "", ""},
		{quota("max: 3") + ", mode: monitor" + base, quota("max: 4") + ", mode: monitor" + base, "", ""},

		// A grant never lifts the section's asks.
		{quota("max: 3, then: ask"), quota("max: 3, then: ask") + ", tools: {approval: {grant: session}}", "", ""},

		// Quotas.
		{counting("tool: builtin:bash, command: git push"), counting("tool: builtin:bash"), "review", "review"},
		{counting("tool: builtin:edit"), counting("tool: builtin"), "review", "review"},
		{quota("max: 3"), quota("max: 4"), "wider", "narrower"},
		{quota("max: 3, window: 1d"), quota("max: 3, window: 23h"), "wider", "narrower"},
		{quota("max: 3"), quota("max: 3, window: 30d"), "wider", "narrower"},
		{quota("max: 3"), quota("max: 4, then: ask"), "wider", "narrower"},
		{quota("max: 3"), quota("max: 3, per: [session, tool]"), "wider", "narrower"},
		{quota("max: 3, per: tenant"), quota("max: 3, per: user"), "wider", "narrower"},
		{quota("max: 3, per: tool"), quota("max: 3, per: call"), "wider", "narrower"},
		{quota("max: 3, per: [user, tenant]"), quota("max: 3, per: user"), "wider", "narrower"},
		{quota("max: 3"), quota("max: 3, per: user"), "review", "review"},
		{quota("max: 3, window: 1h"), quota("max: 4, window: 2h"), "review", "review"},
		{quota("max: 3, sum: args.a"), quota("max: 3, sum: args.b"), "review", "review"},
		{quota("max: 3, when: args.a > 1"), quota("max: 3, when: args.a > 2"), "review", "review"},
		{quota("max: 3"), quota("max: 3, when: args.a > 2"), "wider", "narrower"},
		{quota("max: 3, then: ask"), quota("max: 3, then: ask") + ", tools: {approval: {approvers: b}}", "review", "review"},
		{counting("tool: mcp:a"), counting("tool: mcp:a/x"), "wider", "narrower"},
		{counting("tool: mcp:a"), counting("tool: mcp:b"), "review", "review"},
		{quota("max: 3"), "name: p, code: {enabled: true}", "wider", "narrower"},
		{quota("max: 1"), section("quotas: {name: r, tool: mcp:a/x, max: 1}"), "wider", "wider"},
		{quota("max: 1"), section("quotas: {name: r, tool: mcp:a/x, max: 2}"), "wider narrower", "wider narrower"},

		// Policies.
		{quota("max: 3"), strings.Replace(quota("max: 3"), "name: p", "name: o", 1), "wider", "wider"},
		{quota("max: 3"), strings.Replace(quota("max: 2"), "name: p", "name: o", 1), "wider narrower", "wider wider"},
		{quota("max: 3") + base, quota("max: 3") + ", mode: monitor" + base, "wider", "narrower"},
		{quota("max: 3") + base, quota("max: 3") + ", scope: {user: u}" + base, "wider", "narrower"},
		{quota("max: 3") + base, quota("max: 3") + ", scope: {tenant: t}" + base, "wider wider", "wider narrower"},
		{quota("max: 3") + ", scope: {agent: a}" + base, quota("max: 3") + ", scope: {agent: a}, inherit: false" + base, "wider", "narrower"},
		{quota("max: 3") + "\nkind: deployment, tenants: [s, t]", quota("max: 4") + "\nkind: deployment, tenants: [s, t]", "wider", "narrower"},
		{counting("tool: mcp_catalog:c") + catalog + "{s: {catalog: c}}", counting("tool: mcp_catalog:c") + catalog + "{s: {}}", "review", "review"},
		{marking("mcp:m", "before: m") + base, marking("mcp:m", "before: m") + ", scope: {agent: a}" + base, "wider", "review narrower"},
		{marking("mcp:m", "before: m") + ", scope: {tenant: [s, t]}" + base, marking("mcp:m", "before: m") + ", scope: {tenant: s}" + base, "wider", "narrower"},

		// Rules.
		{rules("deny: {tool: [mcp:a, mcp:b], after: m}"), rules("deny: {tool: mcp:a, after: m}"), "wider", "narrower"},
		{rules("deny: {tool: mcp:a, after: m}"), rules("ask: {tool: mcp:a, after: m}"), "wider", "narrower"},
		{rules("deny: {tool: mcp:a, after: m}"), rules("deny: {tool: mcp:a, after: [m, n]}"), "wider", "narrower"},
		{rules("deny: {tool: mcp:a, before: [m, n]}"), rules("deny: {tool: mcp:a, before: m}"), "wider", "narrower"},
		{rules("deny: {tool: mcp:a, after: m}"), rules("deny: {tool: mcp:a, after: m, before: n}"), "wider", "narrower"},
		{rules("deny: {tool: mcp:a, after: m}"), rules("deny: {tool: mcp:a, after: n}"), "wider narrower", "wider narrower"},
		{rules("ask: {tool: mcp:a, after: m}"), rules("ask: {tool: mcp:a, after: m, unless_trusted: to}"), "wider", "narrower"},
		{rules("ask: {tool: mcp:a, unless_trusted: to}"), rules("ask: {tool: mcp:a, unless_trusted: [to, cc]}"), "review", "review"},
		{rules("ask: {tool: mcp:a, after: m}"), rules("ask: {tool: mcp:a, after: m, approval: {approvers: b}}"), "review", "review"},
		{rules("ask: {tool: mcp:a, after: m, when: args.a}"), rules("ask: {tool: mcp:a, after: m, when: args.b}"), "review", "review"},
		{rules("ask: {tool: mcp:a/x, after: m, when: tool.name == 'x'}"), rules("ask: {tool: '*', after: m, when: tool.name == 'x'}"), "review", "review"},
		{rules("ask: {tool: mcp:a/x, after: m, when: tool.name == 'x'}"), rules("ask: {tool: mcp, after: m, when: tool.name == 'x'}"), "review", "review"},
		{rules("ask: {tool: mcp:a/x, after: m, when: tool.name == 'x'}"), rules("ask: {tool: mcp:a, after: m, when: tool.name == 'x'}"), "narrower", "wider"},
		{rules("ask: {tool: mcp:a/x, after: m, when: args.a}"), rules("ask: {tool: mcp, after: m, when: args.a}"), "narrower", "wider"},
		{rules("deny: [{tool: '*', after: m, when: args.a}, {tool: builtin:edit, after: m, when: args.a}]"), rules("deny: {tool: '*', after: m, when: args.a}"), "wider", "narrower"},
		{rules("deny: [{tool: [builtin, builtin:edit], after: m, when: args.a}, {tool: builtin:edit, after: m, when: args.a}]"), rules("deny: {tool: builtin, after: m, when: args.a}"), "wider", "narrower"},
		{rules("deny: {tool: builtin:bash, command: rm, after: m}"), rules("deny: {tool: builtin:bash, command: curl, after: m}"), "wider narrower", "wider narrower"},
		{rules("deny: {tool: builtin:bash, command: git, after: m}"), rules("deny: {tool: builtin:bash, command: git push, after: m}"), "review", "review"},

		// Marks and trusted tools.
		{marking("[mcp:m, mcp:n]", "after: m"), marking("mcp:m", "after: m"), "wider", "narrower"},
		{marking("mcp:m", "after: m"), marking("[]", "after: m"), "wider", "narrower"},
		{marking("mcp:m/x", "before: m"), marking("mcp:m", "before: m"), "wider", "narrower"},
		{marking("{tool: builtin:bash, command: a}", "before: m"), marking("{tool: builtin:bash, command: [a, b]}", "before: m"), "wider", "narrower"},
		{marking("mcp:m/x", "before: m, after: m"), marking("mcp:m", "before: m, after: m"), "review", "review"},
		{marking("mcp:m", "after: m"), section("marks: {n: mcp:m}, deny: {tool: mcp:a/x, after: n}"), "wider", "wider"},
		{trusting("mcp:a"), trusting("[mcp:a, mcp:b]"), "wider", "narrower"},
		{trusting("[{tool: builtin:bash, command: a}, {tool: builtin:bash, command: b}]"), trusting("{tool: builtin:bash, command: [a, b]}"), "wider", "narrower"},

		// A section hides no change to the other rules.
		{counting("tool: '*'") + ", tools: {deny: mcp:a/x}", counting("tool: '*'"), "wider", "narrower"},
		{counting("tool: '*'") + ", files: {read: {deny: a}}", counting("tool: '*'") + ", files: {read: {ask: a}}", "wider", "narrower"},
		{counting("tool: '*', then: ask") + ", tools: {ask: mcp:a/x}", counting("tool: '*', then: ask"), "wider", "narrower"},
	} {
		old, draft := load(t, c[0]), load(t, c[1])
		assert.Equal(t, c[2], directions(review.Diff(old, draft)), "from\n%s\nto\n%s", c[0], c[1])
		assert.Equal(t, c[3], directions(review.Diff(draft, old)), "back from\n%s\nto\n%s", c[1], c[0])
	}
}

func TestFindingsAboutSessionSections(t *testing.T) {
	const (
		servers = "\nkind: deployment, servers: {a: {tools: [x, y]}}"
		reading = "deny: {tool: mcp:a/x, before: M}"
	)
	for _, c := range [][2]string{
		{"session: {marks: {m: mcp:a/y}, trusted: mcp:a, ask: {tool: mcp:a/x, unless_trusted: to}, " + reading + "}" + servers, ""},
		{"session: {marks: {m: mcp:a/y}}", "p1:mark_never_read"},
		{"session: {marks: {m: []}, " + reading + "}", "p1:mark_never_set"},
		{"session: {marks: {m: mcp:b}, " + reading + "}\ntools: {deny: mcp:b}", "p1:mark_never_set"},
		{"session: {marks: {m: mcp:b}, " + reading + "}\ntools: {deny: mcp:b, ask: mcp:b/x}", ""},
		{"session: {marks: {m: mcp:b}, " + reading + "}\ntools: {deny: mcp:b}, scope: {user: u}", ""},
		{"session: {marks: {m: {tool: builtin:bash, command: go test}}, deny: {tool: builtin:bash, before: m}}", "p1:mark_never_set"},
		{"session: {marks: {m: {tool: builtin:bash, command: go test}}, deny: {tool: builtin:bash, command: git push, before: m}}", ""},
		{"session: {marks: {m: mcp:a/x}, deny: {tool: mcp:a/x, after: m}}", ""},
		{"session: {trusted: mcp:a}\nsession: {ask: {tool: mcp:a/x, unless_trusted: to}}", "p1:trusted_never_read"},
		{"session: {ask: {tool: mcp:a/x, unless_trusted: [cc, args.to]}}", "p1:argument_prefixed"},
		{"session: {ask: {tool: mcp:a/x, unless_trusted: [args, event.args.to]}}", ""},
		{"tools: {ask: {tool: mcp:a/x, command: rm, arg: args.script}}", "p1:argument_prefixed"},
		{"session: {ask: {tool: [mcp:a/x, mcp:a/y], unless_trusted: to, approval: {grant: session}}}", "p1:grant_never_given"},
		{"session: {quotas: {name: q, tool: mcp:a/x, max: 1, then: ask, approval: {grant: 1h}}}", "p1:grant_never_given"},
		{"session: {ask: {tool: mcp:a/x, unless_trusted: to, approval: {grant: once}}}", ""},
		{"session: {ask: {tool: mcp:a/x, unless_trusted: to, approval: {expires: 1h}}}, tools: {ask: mcp:b, approval: {grant: session}}", ""},
		{"session: {quotas: {name: q, tool: builtin:git, max: 1}}", "p1:tool_is_program"},
		{
			"session: {quotas: {name: q, tool: mcp:b, max: 1}, marks: {m: mcp:c}, trusted: mcp:d, ask: {tool: mcp:a/z, after: m, unless_trusted: to}}" + servers,
			"p1:unknown_name p1:unknown_name p1:unknown_name p1:unknown_name",
		},
		// A binding, a skill and another policy's allow all ignore the section.
		{"session: {quotas: {name: q, tool: '*', max: 0}}\nkind: agent, name: a, bindings: mcp:a\ntools: {default: ask, allow: mcp:a/x}", ""},
		{"session: {quotas: {name: q, tool: '*', max: 1, then: ask}}\nkind: agent, name: a, bindings: skill:s", ""},
		{"session: {quotas: {name: q, tool: '*', max: 1}}\ntools: {deny: {tool: builtin:read, path: .env}}", "p2:path_rule_bypassed"},
	} {
		assert.Equal(t, c[1], brief(review.Check(load(t, c[0]), review.Options{})), c[0])
	}
}
