package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/egress"
	"github.com/bylaw/bylaw/internal/read/location"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/routing"
	"github.com/bylaw/bylaw/tools"
)

func TestEachMistakeGivesOneErrorAtItsPlace(t *testing.T) {
	const ok, deployment = "\ncode: {enabled: false}", "kind: deployment\n"
	for _, c := range [][3]string{
		// The file and its YAML.
		{"", "1:1", "no document"},
		{"# only a comment\n---\n", "1:1", "no document"},
		{"just words", "1:1", "needs keys with values"},
		{"name: caf\xe9" + ok, "1:10", "UTF-8"},
		{"tools:\n\tdeny: [mcp]", "2:1", "tabs"},
		{"tools:\n  deny: [mcp\ncode: {}", "1:1", "not valid YAML"},
		{"tools:\n  deny:\n    - !mcp:a", "3:7", `"!"`},
		{"tools:\n  deny:\n    - ! mcp:a", "3:7", `"!"`},
		{"tools:\n  deny:\n    - &x ! mcp:a", "3:7", `"!"`},
		{"tools:\n  deny: [mcp:b, !mcp:a]", "2:17", `"!"`},
		{"egress:\n  allowed_hosts: [a.com, *.b.com]", "2:26", `"*.b.com"`},
		{"egress:\n  allowed_hosts:\n    - *", "3:7", "quote"},
		{"egress:\n  allowed_hosts: [*nowhere]", "2:19", "no anchor"},
		{"tools: &a {deny: [*a]}", "1:19", "cycle"},
		{"<<: text" + ok, "1:1", "merges"},
		{"```yaml" + ok + "\n```", "1:1", "remove the ```"},
		{"name:\u00a0a" + ok, "2:1", "no-break space"},
		{"tools: {}\n\u00a0\u00a0code: {}", "2:1", "no-break space"},
		{"scope: {tenant: “acme”}" + ok, "1:17", "curly quote"},
		// Keys and types.
		{"name: x", "1:1", "no rule section"},
		{"tool: {deny: [mcp]}", "1:1", `"tools"`},
		{"tools: {defualt: ask, allow: [mcp]}", "1:9", `"default"`},
		{"tools: {Deny: [mcp]}", "1:9", `"deny"`},
		{"tools:", "1:7", "no value"},
		{"tools: [mcp]", "1:8", "keys with values"},
		{"tools: {default: maybe, allow: [mcp]}", "1:18", "allow, ask or deny"},
		{"tools: {deny: [mcp, ~]}", "1:21", "no value"},
		{"tools: {deny: [{reason: why}]}", "1:16", `needs "tool"`},
		{"code: {enabled: perhaps}", "1:17", "true or false"},
		{"code: {max_seconds: 30s}", "1:21", "whole number"},
		{"code: {memory_mb: 1.5}", "1:19", "whole number"},
		{"code: {memory_mb: -1}", "1:19", "positive"},
		{"kind: polcy" + ok, "1:7", `"policy"`},
		{"version: 0" + ok, "1:10", "version"},
		{"name: a" + ok + "\n---\nname: a" + ok, "4:7", "p.yaml:1:1"},
		{"{name: a, scope: {tenant: [x, y]}, code: {}}\n---\n{name: a, scope: {tenant: y}, code: {}}", "3:8", "its own name"},
		{deployment + "---\n" + deployment, "3:7", "at most one"},
		// Scopes.
		{"scope: {}" + ok, "1:1", "empty"},
		{"scope: {tenant: ''}" + ok, "1:17", "empty"},
		{"scope: {tenant: []}" + ok, "1:9", "empty"},
		{"scope: {tenant: '*'}" + ok, "1:17", "wildcard"},
		{"scope: {groups: a}" + ok, "1:9", `"group"`},
		{"scope: {project: [a b]}" + ok, "1:19", "comma"},
		{"scope:\n  project: a, b" + ok, "2:12", "comma"},
		{"scope:\n  project:\n    - a\n      - b" + ok, "3:7", "indent"},
		// Tools.
		{"tools:\n  deny:\n    - mcp:a/x\n      - mcp:b", "3:7", "indent"},
		{"tools:\n  deny: mcp:a,mcp:b", "2:9", "comma"},
		{"tools: {deny: [mcp:a/x skill]}", "1:16", "comma"},
		{"tools: {deny: [create_issue]}", "1:16", "kind"},
		{"tools: {deny: [mcp__github__get_me]}", "1:16", `"mcp:github/get_me"`},
		{"tools: {deny: [mcp:github:get_me]}", "1:16", `"mcp:github/get_me"`},
		{"tools: {deny: [app:gitlab/issue.close]}", "1:16", `"app:gitlab:issue.close"`},
		{"tools: {deny: [app:gitlab:issue]}", "1:16", `"app:gitlab:issue.*"`},
		{"tools: {deny: [mcp:github/]}", "1:16", "lacks a part"},
		{"tools: {deny: [mcp:git*]}", "1:16", `tool.group.startsWith("git")`},
		{"tools: {deny: [mcp:a/*_all]}", "1:16", `tool.name.endsWith("_all")`},
		{"tools: {deny: [\"mcp:a/x\\u200b\"]}", "1:16", "invisible"},
		{"tools: {deny: [data_table:query]}", "1:16", "upsert"},
		{"tools: {ask: [skill]}", "1:15", "skill cannot pause"},
		{"tools: {allow: []}", "1:9", "default"},
		{"tools: {allow: [mcp:a, mcp:b], deny: [mcp:a/x]}", "1:17", "default"},
		{"tools: {default: ask, deny: ['*']}", "1:30", "default: ask"},
		{"tools: {deny: [MCP:A/x], ask: [mcp:a/X]}", "1:32", "p.yaml:1:16"},
		// Hosts.
		{"egress: {denied_hosts: [a.com/x]}", "1:25", `"a.com"`},
		{"egress: {denied_hosts: [a.com b.com]}", "1:25", "comma"},
		{"egress: {denied_hosts: [api.*.com]}", "1:25", "first label"},
		{"egress: {denied_hosts: ['a.com:0']}", "1:25", "port"},
		{"egress: {denied_hosts: ['*:99999']}", "1:25", "port"},
		{"egress: {denied_hosts: [10.1]}", "1:25", "IPv4"},
		{"egress: {denied_hosts: [10.0.0.5/8]}", "1:25", "10.0.0.0/8"},
		{"egress: {denied_hosts: [10.0.0.0/33]}", "1:25", "CIDR"},
		{"egress: {denied_hosts: ['']}", "1:25", "no host"},
		// The deployment.
		{deployment + "banned_urls: ['a.com/x?y']", "2:15", "query"},
		{deployment + "banned_urls: [a.com/x/*]", "2:15", `"*"`},
		{deployment + "network: {denied_cidrs: [a.com]}", "2:26", "banned_urls"},
		{deployment + "network: {cycle: {mode: opne}}", "2:25", `"open"`},
		{deployment + "network: {allow: [{ports: 1}]}", "2:19", `"cidr" or "host"`},
		{deployment + "network: {allow: [{cidr: a.com}]}", "2:26", `"host"`},
		{deployment + "network: {allow: [{cidr: 10.0.0.0/8, ports: [65979]}]}", "2:46", "65535"},
		{deployment + "network: {allow: [{cidr: 10.0.0.0/8, ports: []}]}", "2:38", "empty"},
		{deployment + "servers: {a: {catalog: x}}", "2:24", "catalog"},
		{deployment + "servers: {A: {}, a: {}}", "2:18", "without case"},
		{deployment + "catalog: {a: {url: nowhere}}", "2:20", "whole URL"},
		{deployment + "models: [{id: a}, {id: a}]", "2:24", "twice"},
		{deployment + "models: [{id: a, region: eu-wset-1}]", "2:26", `"eu-west-1"`},
		{deployment + "tenants: []", "2:1", "empty"},
		// Models.
		{"routing: {regions: [eu-west-1]}", "1:21", `"ie"`},
		{"routing: {regions: [global]}", "1:21", "country code"},
		{"routing: {provider_types: [frontier-lab]}", "1:28", `"frontier_lab"`},
		{"routing: {configurations: ['*-eu']}", "1:28", "at its end"},
		{"routing: {by_data: {pii: {}}}", "1:21", "no list"},
		{"routing: {by_data: {PII: {regions: eu}, pii: {regions: us}}}", "1:41", "repeated"},
		// Tables.
		{"kind: test\ncases: [{tool: mcp:a/x}]", "2:9", "expect"},
		{"kind: test\ncases: [{expect: deny}]", "2:9", "exactly one"},
		// Conditions.
		{"tools: {deny: {tool: mcp, when: args.n >}}", "1:33", "does not compile"},
		{"tools: {deny: {tool: mcp, when: tool.name}}", "1:33", "boolean"},
		{"tools: {deny: {tool: mcp, when: subject.usr == 'a'}}", "1:33", `"user"`},
		{"tools: {deny: {tool: mcp, when: arg.n == 1}}", "1:33", `"args"`},
		{"tools: {deny: {tool: mcp, when: subject.user == 1}}", "1:33", "does not compile"},
		{"tools: {deny: {tool: mcp, when: tool.name == 'getUser'}}", "1:33", `"getuser"`},
		{"tools: {deny: {tool: mcp, when: args.s.matches('(')}}", "1:33", "does not compile"},
		{"tools: {deny: {tool: mcp, when: ''}}", "1:33", "empty"},
		{"tools:\n  deny:\n    tool: mcp\n    when: !has(args.a)", "4:11", "quote"},
		{"tools: {deny: {tool: mcp, host: a, path: b}}", "1:33", "at most one"},
		{"tools: {deny: {tool: mcp, command: []}}", "1:27", "empty"},
		{"tools: {deny: {tool: mcp, command: 'a | b'}}", "1:36", "one command"},
		{"tools: {deny: {tool: mcp, command: 'a $B'}}", "1:36", "variable"},
		{"tools: {deny: {tool: mcp, command: 'A=1 b'}}", "1:36", "env"},
		{"tools: {deny: {tool: mcp, command: 'git push:*'}}", "1:36", `"git push"`},
		{"tools:\n  deny:\n    tool: mcp\n    command: rm, sudo", "4:14", "comma"},
		{"tools: {deny: {tool: mcp, command: a, exact: true}}", "1:46", "only with"},
		{"tools: {deny: {tool: mcp, except: a}}", "1:35", "only with"},
		{"tools: {deny: {tool: mcp, path: '[a'}}", "1:33", "glob"},
		{"tools: {deny: {tool: mcp, path: '{/etc,/var}/**'}}", "1:33", "apart"},
		{"tools: {deny: {tool: mcp, path: '!src'}}", "1:33", "negation"},
		{"tools: {deny: {tool: mcp, when: subject.run == 'Chat'}}", "1:33", `"chat"`},
		{"tools: {deny: {tool: mcp, when: tool.name.matches('^Del')}}", "1:33", `"^del"`},
		{"tools: {ask: mcp, approval: {self: false}}", "1:36", "nobody"},
		{"tools: {deny: {tool: mcp, path: [a b]}}", "1:34", "comma"},
		{"tools: {deny: {tool: mcp, path: $HOME/a}}", "1:33", "variable"},
		{"tools: {deny: {tool: mcp, host: 'https://a.com'}}", "1:33", `"a.com"`},
		{"tools: {ask: mcp, allow: {tool: mcp, command: a, env: A=1}}", "1:55", "variable's name"},
		{"tools: {allow: {tool: mcp, command: a}, deny: {tool: mcp, command: b}}", "1:23", "default"},
		{"tools: {ask: {tool: skill:a, when: 'true'}}", "1:21", "skill cannot pause"},
		// Agents and preferences.
		{"run: {level: gaurded}", "1:14", `"guarded"`},
		{"kind: agent\ncertified: [high]", "2:13", "level"},
		{"kind: agent\nbindings: [mcp:*]", "2:12", `"*"`},
		{"kind: agent\nscope: {project: a}", "2:18", "project"},
		{"kind: agent\n---\nkind: agent", "3:1", "its own name"},
		{"kind: agent\ncapabilities: [{tools: a}]", "2:16", "id"},
		{"kind: agent\ncapabilities: [{id: a}, {id: A}]", "2:30", "twice"},
		{"kind: agent\ncapabilities: [{id: a, tools: [x, X]}]", "2:35", "twice"},
		{"kind: agent\ncapabilities: [{id: a, network: {mode: all}}]", "2:40", "allowlist"},
		{"kind: preferences\ntools: {deny: mcp}", "1:1", "one agent"},
		{"kind: preferences\nscope: {agent: [a, b]}\ntools: {}", "2:9", "one agent"},
		{"kind: preferences\nscope: {agent: a}", "1:1", "no rule section"},
		{"kind: preferences\nscope: {agent: a}\nnetwork: {web: {access: ask}}", "3:25", "allow or deny"},
		{strings.Repeat("---\n{kind: preferences, scope: {agent: a}, tools: {}}\n", 2), "4:21", "same scope"},
		// Slips that would leave a rule dead.
		{"tools:\n  deny:\n    - builtin:bash,", "3:7", "comma"},
		{"tools:\n  deny: mcp:a/x, y", "2:9", "comma"},
		{"tools:\n  deny: mcp:a/{x,y}", "2:9", "comma"},
		{`tools: {deny: [builtin:a "builtin:b"]}`, "1:16", "comma"},
		{"tools:\n  deny:\n    - builtin:a\n      - \"b\"", "3:7", "indent"},
		{"tools: {ask: &a [mcp:a], deny: [*a]}", "1:14", "write its items"},
		{"egress:\n  denied_hosts:\n    -a.com", "3:5", "space after"},
		{"egress: {denied_hosts: [“a.com”]}", "1:25", "curly"},
		{"egress: {denied_hosts: [a.com https://b.com]}", "1:25", "comma"},
		{"egress:\n  denied_hosts: [::1]", "1:1", "IPv6 address on line 2"},
		{"routing: {by_data: {“pii”: {regions: eu}}}", "1:21", "curly"},
		{deployment + "banned_urls: [a.com https://b.com/x]", "2:15", "comma"},
		{deployment + "banned_urls:\n  - a.com/x,", "3:5", "comma"},
		{deployment + "servers: {a: {tenant: '*'}}", "2:23", "one tenant"},
		{"models: []", "1:1", "kind: deployment"},
		{"quotas: []", "1:1", `under "session"`},
		{"marks: {}", "1:1", `under "session"`},
		{"tools: {quotas: []}", "1:9", `under "session"`},
		{"tools: {after: web}", "1:9", `an ask or a deny under "session"`},
		{"tools: {deny: {tool: mcp:a, before: tested}}", "1:29", `an ask or a deny under "session"`},
		{"tools: {ask: {tool: mcp:a, unless_trusted: to}}", "1:28", `an ask or a deny under "session"`},
		{"tools: {deny: {tool: mcp:a, max: 3}}", "1:29", `the quotas under "session"`},
		{"kind: ''" + ok, "1:7", "empty"},
		{"# never *x\ntools:\n  deny: [*x]", "3:10", "no anchor"},
		{"name: a: b\ndescription: 2 * 3", "1:1", "not valid YAML"},
		{"name: a\n# \u0092" + ok, "2:3", "control"},
		// Terms of approval.
		{"tools: {ask: mcp, approval: {count: 2}}", "1:37", "more than can answer"},
		{"tools: {ask: mcp, approval: {approvers: [a, a], count: 2}}", "1:56", "more than can answer"},
		{"tools: {ask: mcp, approval: {count: 0}}", "1:37", "at least 1"},
		{"tools: {ask: mcp, approval: {approvers: []}}", "1:30", "empty"},
		{"tools: {ask: mcp, approval: {approvers: 'group:'}}", "1:41", "group:<name>"},
		{"tools: {ask: mcp, approval: {expires: 60}}", "1:39", "unit"},
		{"tools: {deny: {tool: mcp, approval: {expires: 1h}}}", "1:27", "under ask"},
	} {
		t.Run(c[0], func(t *testing.T) {
			problems := refuse(t, file(c[0]))
			require.Len(t, problems, 1, "%v", problems)
			require.Equal(t, "p.yaml:"+c[1], problems[0].At.String(), problems[0].Message)
			require.Contains(t, problems[0].Message, c[2])
		})
	}
}

func places(problems verdict.Problems) (at []string) {
	for _, p := range problems {
		at = append(at, p.At.String())
	}
	return at
}

func TestErrorsComeAtOnceInFileOrder(t *testing.T) {
	problems := refuse(t,
		policy.Bytes("z.yaml", []byte("routing: {regions: [x]}\ntools: {deny: [y]}\nnope: 1\n---\ntools: [")),
		policy.Bytes("a.json", []byte("{\"code\": {\"network\": true,\n \"network\": false}}\n{\"code\": }")))
	require.Equal(t, []string{"z.yaml:1:21", "z.yaml:2:16", "z.yaml:3:1", "z.yaml:5:1", "a.json:1:22", "a.json:2:2", "a.json:3:10"}, places(problems))
}

func TestStructsGetTheSameChecks(t *testing.T) {
	problems := refuse(t, policy.Policy{
		Name:    "built",
		Scope:   policy.Scope{Tenant: []string{""}},
		Tools:   &tools.Rules{Deny: tools.Named("mcp:a", "mpc:b")},
		Egress:  &egress.Rules{AllowedHosts: []string{"https://a.com"}},
		Code:    &code.Rules{MaxSeconds: new(0)},
		Routing: &routing.Rules{Regions: []string{}},
	}, policy.Policy{Code: &code.Rules{}})
	require.Equal(t, []string{
		`"built" scope.tenant[0]`, "name", `"built" tools.deny[0].tool[1]`, `"built" egress.allowed_hosts[0]`,
		`"built" code.max_seconds`, `"built" routing.regions`,
	}, places(problems))
	require.Contains(t, refuse(t).Error(), "no document")
}

func TestTextInErrorsStaysText(t *testing.T) {
	problems := refuse(t, policy.Bytes("a\x1b[2J.yaml", []byte(`{name: a, "\e[2J\nx": 1, tools: {deny: ["mcp:\e[2J"]}, egress: {denied_hosts: ["\u202e"]}}`)))
	require.Len(t, strings.Split(problems.Error(), "\n"), 3)
	require.NotContains(t, problems.Error(), "\x1b")
	require.NotContains(t, problems.Error(), "\u202e")
}

func TestHostileFilesAreRefused(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	merges, tower := "a0: &a0 {a: 1}\n", "a0: &a0 [x]\n"
	for i := 1; i < 100; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [%s]}\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
		tower += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for name, c := range map[string][2]string{
		"laughs.yaml": {laughs, "aliases expand"},
		"merges.yaml": {merges, "aliases expand"},
		"text.yaml":   {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 1000) + "]", "aliases expand"},
		"tower.yaml":  {tower, "nested deeper"},
		"deep.yaml":   {strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested deeper"},
		"abyss.yaml":  {strings.Repeat("[", 1e6), "nested deeper"},
		"abyss.json":  {strings.Repeat("[", 1e6), "nested deeper"},
		"large.yaml":  {strings.Repeat("#", 32<<20+1), "larger than"},
	} {
		problems := refuse(t, policy.Bytes(name, []byte(c[0])))
		require.Len(t, problems, 1, name)
		require.Contains(t, problems[0].Message, c[1], name)
	}
}

func TestEndlessErrorsAreCutShort(t *testing.T) {
	problems := refuse(t, file("tools: {deny: ["+strings.Repeat("a,", 3*location.MaxProblems)+"]}"))
	require.Len(t, problems, location.MaxProblems+1)
	require.Contains(t, problems[location.MaxProblems].Error(), "too many")
}
