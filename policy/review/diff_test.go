package review_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bylaw/bylaw/policy/review"
)

const deletingPatch = `tool builtin:apply_patch with {"patch":"*** Begin Patch\n*** Delete File: example\n*** End Patch"}`

func TestChanges(t *testing.T) {
	const base = "code: {enabled: true}\n"
	for _, c := range [][3]string{
		// The same meaning.
		{"tools: {deny: [mcp:a, mcp:b]}", "tools: {deny: MCP:B/*, default: allow}\ntools: {deny: [mcp:a, mcp:a/x]}", ""},
		{"tools: {deny: mcp}\ntools: {ask: mcp:a}, scope: {user: a}", "tools: {deny: mcp}", ""},
		{base, base + "tools: {deny: mcp}, mode: monitor", ""},
		{"egress: {allowed_hosts: .a.test}", "egress: {allowed_hosts: ['*.a.test', A.test, 'b.a.test:1']}", ""},
		{"egress: {denied_hosts: [8.8.8.0/25, 8.8.8.128/25, 169.254.0.0/16]}", "egress: {denied_hosts: 8.8.8.0/24}", ""},
		{"tools: {deny: {tool: builtin:bash, command: [a, b]}}", "name: q, tools: {deny: [{tool: builtin:bash, command: [a, b]}]}", ""},
		{"tools: {deny: {tool: builtin:bash, command: [a, b]}}", "tools: {deny: [{tool: builtin:bash, command: b, reason: no}, {tool: builtin:bash, command: a}]}", ""},
		{"code: {max_seconds: 90}\nkind: deployment, code: {max_seconds: 60}", "code: {max_seconds: 70}\nkind: deployment, code: {max_seconds: 60}", ""},
		{base + "kind: deployment, catalog: {c: {}}", base + "kind: deployment, catalog: {c: {}}, servers: {a: {catalog: c, tools: x}}", ""},
		{"tools: {deny: [mcp:a, {tool: builtin:bash, command: a}]}", "tools: {deny: mcp:a}\ntools: {deny: {tool: builtin:bash, command: a}}", ""},
		{"tools: {default: ask, allow: {tool: builtin:bash, command: a}}", "name: q, tools: {default: ask, allow: {tool: builtin:bash, command: a}}, code: {enabled: true}", ""},
		{
			"tools: {deny: [mcp_catalog:c, mcp:b/x]}\ntools: {deny: mcp:a}\nkind: deployment, catalog: {c: {}}, servers: {a: {}, b: {catalog: c}}",
			"tools: {deny: [mcp_catalog:c, mcp:b/x]}\ntools: {deny: mcp:a}\nkind: deployment, catalog: {c: {}}, servers: {a: {catalog: c}, b: {catalog: c}}", "",
		},

		{
			"name: p, tools: {default: ask, allow: {tool: mcp:a/x, when: args.n}}, scope: {tenant: t}\nname: p, code: {enabled: false}",
			"name: q, tools: {default: ask, allow: {tool: mcp:a/x, when: args.n}}, scope: {tenant: t}\nname: p, code: {enabled: false}, description: new", "",
		},

		// Each rule, from its smallest subject.
		{"tools: {default: deny}", "tools: {default: deny, allow: [mcp:a/x, app:b], ask: builtin:c}", "wider tool builtin:c; wider tool mcp:a/x; wider tool app:b:example.example"},
		{"tools: {deny: mcp:a, allow: mcp:a/x}", "tools: {ask: mcp:a}", "wider tool mcp:a/example; narrower tool mcp:a/x"},
		{"tools: {deny: [mcp:a/e*, mcp:a/a-example]}", "tools: {deny: mcp:a}", "narrower tool mcp:a/b-example"},
		{base + "tools: {deny: mcp:a/x}, scope: {tenant: [a, b]}", base + "tools: {deny: mcp:a/x}, scope: {tenant: [b, c]}", "wider tool mcp:a/x (tenant a); narrower tool mcp:a/x (tenant c)"},
		{base + "tools: {deny: mcp:a/x}, scope: {agent: a}", base + "tools: {deny: mcp:a/x}, scope: {agent: a}, inherit: false", "wider tool mcp:a/x (via a)"},
		{base + "tools: {deny: mcp:a/x}", base + "tools: {deny: mcp:a/x}, mode: monitor", "wider tool mcp:a/x"},

		// A rule holds for a patch only where it names the tool that the patch stands for.
		{"tools: {deny: builtin:edit}", "tools: {deny: builtin:*, allow: [builtin:apply_patch, builtin:patch]}", "wider " + deletingPatch + "; narrower tool builtin:example"},
		{"tools: {deny: builtin:read, ask: builtin:read_many_files}", "tools: {deny: builtin:read}", "wider bind builtin:read_many_files"},
		{"tools: {default: deny, allow: builtin:apply_patch}", "tools: {default: deny, allow: builtin:apply_patch, deny: builtin:e*}", "narrower " + deletingPatch},
		{"tools: {default: deny, allow: builtin:apply_patch, deny: builtin:edit}", "tools: {default: deny, allow: builtin:apply_patch, deny: builtin:e*}", ""},
		{"tools: {default: deny, deny: builtin:edit}", "tools: {default: deny}", ""},
		{"tools: {default: deny, allow: builtin:apply_patch}\ntools: {deny: builtin:e*}", "tools: {default: deny, allow: builtin:apply_patch}\ntools: {deny: builtin:e*, allow: builtin:edit}", "wider " + deletingPatch},
		{"tools: {default: ask, allow: builtin:read_many_files, ask: builtin:read}", "tools: {default: ask, allow: builtin:read_many_files}", `wider tool builtin:read_many_files with {"include":"example"}`},
		{
			"tools: {default: deny, allow: builtin:apply_patch, deny: builtin:write}, files: {write: {default: deny, allow: src}}",
			"tools: {default: deny, allow: builtin:apply_patch}, files: {write: {default: deny, allow: src}}", "review tool builtin:apply_patch",
		},

		// What only a larger subject shows.
		{
			"tools: {deny: mcp:a/x}, scope: {tenant: a}\ncode: {enabled: false}, scope: {project: b}", "code: {enabled: false}, scope: {project: b}",
			"wider tool mcp:a/x (project b); narrower host unlisted.example; narrower code; narrower tool mcp:example/example; narrower model example",
		},
		{
			"tools: {ask: builtin:delegate_to_agent}\nkind: preferences, scope: {agent: a, user: b}, tools: {allow: builtin}",
			base + "kind: preferences, scope: {agent: a, user: b}, tools: {allow: builtin}", "wider tool builtin:delegate_to_agent (agent a, user b)",
		},
		{
			"kind: agent, name: a\nkind: preferences, scope: {agent: a, user: b}, tools: {allow: capability}",
			"kind: agent, name: a, capabilities: {id: c, tools: x}\nkind: preferences, scope: {agent: a, user: b}, tools: {allow: capability}", "wider tool capability:c/x (user b)",
		},
		{
			"tools: {deny: mcp_catalog:c}\nkind: deployment, catalog: {c: {}}, servers: {s: {catalog: c, tenant: t}}",
			"tools: {deny: mcp_catalog:c}\nkind: deployment, catalog: {c: {}}, servers: {s: {catalog: c, tenant: t, detached: true}}", "wider tool mcp:s/example (tenant t)",
		},
		{"tools: {deny: mcp_catalog:c}\nkind: deployment, catalog: {c: {}}", base + "kind: deployment, catalog: {c: {}}", "wider bind mcp_catalog:c"},
		{"tools: {default: deny}\nkind: deployment, tenants: a", "tools: {default: deny}\nkind: deployment, tenants: [a, b]", "wider host unlisted.example; wider code; wider model example"},
		{"tools: {default: deny, allow: builtin:a}\nkind: deployment, tenants: a", "tools: {default: deny, allow: builtin:a}\nkind: deployment, tenants: [a, b]", "wider host unlisted.example; wider code; wider tool builtin:a; wider model example"},
		{
			"kind: agent, name: b", "kind: agent, name: b\nkind: agent, name: a\nkind: deployment, tenants: s",
			"wider host unlisted.example (tenant s); wider code (tenant s); wider tool mcp:example/example (tenant s); wider model example (tenant s); " +
				"narrower host unlisted.example (agent b); narrower code (agent b); narrower tool mcp:example/example (agent b); narrower model example (agent b)",
		},
		{
			"tools: {default: deny, ask: mcp_catalog:c}\nkind: deployment, catalog: {c: {}, k: {url: 'https://k.test'}}, servers: {s: {catalog: c, url: 'https://k.test'}}",
			"tools: {default: deny, ask: mcp_catalog:c}\nkind: deployment, catalog: {c: {}, k: {url: 'https://k.test'}}, servers: {s: {catalog: c}}", "narrower bind mcp_catalog:k",
		},

		// Hosts.
		{"egress: {allowed_hosts: 'a.test:443'}", "egress: {allowed_hosts: [a.test, .b.test]}", "wider host a.test; wider host b.test"},
		{"egress: {allowed_hosts: a.test}", "egress: {allowed_hosts: []}", "wider host unlisted.example"},
		{"egress: {allowed_hosts: a.test, denied_hosts: 8.8.8.0/24}", "egress: {allowed_hosts: a.test}", "wider host a.test at 8.8.8.1"},
		{base + "kind: deployment, banned_urls: a.test/x", base + "kind: deployment, banned_urls: a.test/x/y", "wider url https://a.test/x"},
		{base + "kind: deployment, network: {denied_cidrs: [10.0.0.0/8, 172.16.0.0/12]}", base + "kind: deployment, network: {denied_cidrs: 172.16.0.0/12}", `wider tool builtin:fetch with {"url":"https://10.0.0.1/"}`},
		{base + "kind: deployment, network: {cycle: {denied_cidrs: 169.254.0.0/16}}", base, `wider tool builtin:fetch with {"url":"https://224.0.0.1/"} (run cycle)`},
		{base, base + "kind: deployment, network: {cycle: {mode: open}, allow: {host: 'localhost:1'}}", "wider host localhost:1; wider host 10.0.0.1 (run cycle)"},
		{
			"kind: agent, name: a, capabilities: {id: c, network: {mode: allowlist}}", "kind: agent, name: a, capabilities: {id: c, network: {mode: any}}",
			"wider host unlisted.example (capability c)",
		},

		// Models, code and starting.
		{"scope: {tenant: b}, routing: {configurations: '!m'}, code: {enabled: true}\nkind: deployment, models: {id: m, tenant: a}", "scope: {tenant: b}, code: {enabled: true}\nkind: deployment, models: {id: m, tenant: a}", "wider model example/m"},
		{"routing: {configurations: '!m'}\nkind: deployment, models: {id: m, aliases: big}", "routing: {configurations: '!m'}\nkind: deployment, models: {id: m, aliases: big, tenant: a}", "wider model example/big"},
		{"routing: {by_data: {x: {regions: local}}}" + twoModels, "routing: {by_data: {x: {regions: eu}}}" + twoModels, "wider model dublin with data x; narrower model llama with data x"},
		{"routing: {configurations: a}", "routing: {configurations: [a*, b]}", "wider model aexample; wider model b"},
		{"routing: {regions: eu}\nkind: deployment, models: {id: m, region: ie}", "routing: {regions: eu}\nkind: deployment, models: {id: m, region: gb}", "narrower model m"},
		{"code: {max_seconds: 5, memory_mb: 9}", "code: {memory_mb: 8}", "wider code in 1 MB; narrower code for 1 second"},
		{"code: {max_seconds: 5}", "code: {enabled: false}", "narrower code"},
		{"run: {level: guarded}", "run: {level: strict}", "review start; narrower start"},
		{"run: {level: strict}\nkind: agent, name: a", "run: {level: strict}\nkind: agent, name: a, certified: strict", "wider start; review start"},
		{"tools: {deny: app:x}\nkind: agent, name: a, certified: open", "tools: {deny: app:x}\nkind: agent, name: a, certified: open\nkind: deployment, connectors: y", "narrower start (agent a)"},

		// What cannot be proved.
		{"tools: {deny: {tool: mcp:a/x, when: args.n > 1}}", "tools: {deny: {tool: mcp:a/x, when: args.n > 2}}", `review tool mcp:a/x with {"n":2}; review tool mcp:a/x with {"n":2}`},
		{"tools: {default: ask}", "tools: {default: ask, allow: {tool: builtin:bash, command: rm}}", `review tool builtin:bash with {"command":"rm"}`},
		{"tools: {ask: mcp:a/x, approval: {approvers: [a, b], count: 2}}", "tools: {ask: mcp:a/x, approval: {approvers: [a, b]}}", "review tool mcp:a/x"},
		{"tools: {default: ask}\ntools: {ask: {tool: mcp:a/x, approval: {approvers: a}}}", "tools: {default: ask}", "review tool mcp:a/x"},
		{"tools: {ask: builtin:bash, deny: {tool: builtin:bash, command: rm}}", "tools: {deny: {tool: builtin:bash, command: rm}}", `wider bind builtin:bash; narrower tool builtin:bash with {"command":"\"$program\""}`},
		{
			"name: p, tools: {default: deny, allow: {tool: mcp:a/x, when: args.n > 1}}\nname: p, tools: {default: deny}, scope: {tenant: t}",
			"name: p, tools: {default: deny, allow: {tool: mcp:a/x, when: args.n > 1}}, description: now for all", `review tool mcp:a/x with {"n":2} (tenant t)`,
		},

		// Grants.
		{"tools: {ask: mcp:a/x}", "tools: {ask: mcp:a/x, approval: {grant: 1h}}", "wider tool mcp:a/x"},
		{"tools: {default: ask}", "tools: {default: ask, ask: {tool: mcp:a/x, approval: {grant: 1h}}}", "wider tool mcp:a/x"},
		{"tools: {default: ask, approval: {grant: 1h}}", "tools: {default: ask, approval: {grant: session}}", "wider tool mcp:example/example"},
		{"tools: {ask: mcp:a/x, approval: {grant: 60m}}", "tools: {ask: mcp:a/x, approval: {grant: 1H}}", ""},
		{"tools: {ask: mcp:a/x, approval: {grant: 2h}}", "tools: {ask: mcp:a/x, approval: {grant: 1h}}", "review tool mcp:a/x"},
		{"tools: {ask: mcp:a/x, approval: {grant: 1h}}\ntools: {ask: mcp:a/x}", "tools: {ask: mcp:a/x, approval: {grant: 1h}}", "wider tool mcp:a/x"},

		// Bindings.
		{
			base + "kind: agent, name: a, bindings: mcp:a\nkind: agent, name: b, bindings: mcp:a\ncode: {enabled: true}, scope: {agent: [a, b], user: u}",
			base + "kind: agent, name: a, bindings: mcp:a\nkind: agent, name: b, bindings: mcp:a\ntools: {deny: mcp:a}, scope: {agent: [a, b], user: u}",
			"narrower tool mcp:a/example (agent a); narrower bind mcp:a (agent a); narrower bind mcp:a (agent b)",
		},
		{base + "kind: agent, bindings: [mcp:a, mcp:b]", base + "kind: agent, bindings: [mcp:a, mcp:b]\ntools: {deny: mcp:a}, scope: {tenant: t}", "narrower tool mcp:a/example; narrower bind mcp:a (agent p2)"},
	} {
		var got []string
		for _, change := range review.Diff(load(t, c[0]), load(t, c[1])) {
			got = append(got, string(change.Direction)+" "+change.Example())
		}
		assert.Equal(t, c[2], strings.Join(got, "; "), "from\n%s\nto\n%s", c[0], c[1])
	}
}

func TestALongerGrantIsWiderWhereverItIsWritten(t *testing.T) {
	for _, form := range []string{
		"tools: {ask: {tool: builtin:bash, command: rm, approval: {grant: LENGTH}}}",
		"tools: {ask: {tool: mcp:a/x, when: args.n > 1}, approval: {grant: LENGTH}}",
		"tools: {ask: builtin:bash, allow: {tool: builtin:bash, command: ls}, approval: {grant: LENGTH}}",
		"tools: {ask: builtin:edit, approval: {grant: LENGTH}}, files: {read: {deny: .env}}",
		"tools: {ask: builtin:bash, deny: {tool: builtin:bash, command: rm}, approval: {grant: LENGTH}}",
		"files: {write: {ask: {path: go.mod, approval: {grant: LENGTH}}}}",
		"files: {write: {default: ask}}, tools: {approval: {grant: LENGTH}}",
	} {
		short, long := load(t, strings.ReplaceAll(form, "LENGTH", "once")), load(t, strings.ReplaceAll(form, "LENGTH", "session"))
		isWider := func(c review.Change) bool { return c.Direction == review.Wider }
		assert.True(t, slices.ContainsFunc(review.Diff(short, long), isWider), form)
		assert.False(t, slices.ContainsFunc(review.Diff(long, short), isWider), form)
	}
}
