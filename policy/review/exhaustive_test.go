package review_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/internal/analysis"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/review"
	"github.com/bylaw/bylaw/policy/verdict"
)

var pairs = flag.Int("pairs", 30, "how many pairs of small sets to compare on every request, for each topic")

// dice remembers each choice by name, so that a draft can differ in only one or two.
type dice struct {
	*rand.Rand
	rolled map[string]int
}

func (d dice) pick(name string, options ...string) string {
	if _, known := d.rolled[name]; !known {
		d.rolled[name] = d.IntN(1 << 20)
	}
	return options[d.rolled[name]%len(options)]
}

// lists puts each of some items under one of some keys, or leaves it out.
func (d dice) lists(name, items string, keys ...string) (written string) {
	under := map[string][]string{}
	for item := range strings.SplitSeq(items, " ") {
		key := d.pick(name+item, slices.Concat(keys, make([]string, 2*len(keys)))...)
		under[key] = append(under[key], "'"+item+"'")
	}
	for _, key := range keys {
		if under[key] != nil {
			written += key + ": [" + strings.Join(under[key], ", ") + "], "
		}
	}
	return written
}

// topic is a small universe: the parts of documents, and every question that tells them apart.
type topic struct {
	policy, agent, preferences, deployment func(d dice, name string) string
	questions                              []policy.Request
}

func (u topic) write(d dice) (yaml string) {
	add := func(name, head string, body func(dice, string) string) {
		if body != nil && d.pick(name+"exists", "yes", "yes", "") != "" {
			yaml += "---\n{" + head + body(d, name) + "}\n"
		}
	}
	for _, p := range []string{"p", "q", "r"} {
		scope := d.pick(p+"tenant", "", "", "", "tenant: s, ", "tenant: t, ", "tenant: [s, t], ") + d.pick(p+"agent", "", "", "", "agent: a, ", "agent: [a, b], ") +
			d.pick(p+"user", "", "", "", "", "user: u, ", "group: g, ")
		if scope != "" {
			scope = "scope: {" + scope + "}, "
		}
		if strings.Contains(scope, "agent") {
			scope += d.pick(p+"inherit", "", "inherit: false, ")
		}
		add(p, "name: "+d.pick(p+"name", p, p+"2", "same")+", "+scope+d.pick(p+"mode", "", "", "", "", "mode: monitor, "), u.policy)
	}
	for _, head := range []string{"name: a, ", "name: a, scope: {tenant: s}, ", "name: b, "} {
		add(head, "kind: agent, "+head, u.agent)
	}
	for _, scope := range []string{"agent: a", "agent: a, user: u", "agent: a, tenant: s", "agent: a, tenant: t, user: u"} {
		add(scope, "kind: preferences, scope: {"+scope+"}, ", u.preferences)
	}
	return yaml + "---\n{kind: deployment, " + d.pick("tenants", "", "", "", "", "tenants: s, ", "tenants: [s, t], ", "tenants: [t, v], ") + u.deployment(d, "deployment") + "}\n"
}

const fileTools = "builtin builtin:e* builtin:edit builtin:write builtin:apply_patch"

const aliasedTools = "builtin builtin:web* builtin:webfetch builtin:fetch builtin:read_mcp_resource mcp mcp:a"

func toolSection(names string) func(dice, string) string {
	return func(d dice, name string) string {
		fallback := d.pick(name+"default", "default: allow, ", "default: allow, ", "default: ask, ", "default: deny, ")
		if strings.HasPrefix(name, "agent") {
			fallback = d.pick(name+"unset", "", "", fallback)
		}
		return "tools: {" + fallback + d.lists(name, names, "allow", "ask", "deny") + "}"
	}
}

func conditionalSection(d dice, name string) string {
	list := func(effect string) string {
		return effect + ": [" + d.pick(name+effect, "", "", "mcp:m/"+map[string]string{"allow": "x", "ask": "*", "deny": "x*"}[effect]+", ") +
			d.pick(name+effect+"when", "", "", "{tool: mcp:m/x, when: args.n > 1}", "{tool: mcp:m, when: args.n > 2}", "{tool: mcp_catalog:c, when: args.n < 2}") + "], "
	}
	return "tools: {default: " + d.pick(name+"default", "allow", "ask", "deny") + ", " + list("allow") + list("ask") + list("deny") + "}"
}

func callWith(name string, arguments ...string) (requests []policy.Request) {
	for _, args := range arguments {
		requests = append(requests, policy.Request{Tool: name, Args: []byte(args)})
	}
	return requests
}

func asking(values string, request func(string) policy.Request) (requests []policy.Request) {
	for value := range strings.SplitSeq(values, " ") {
		requests = append(requests, request(value))
	}
	return requests
}

func call(name string) policy.Request { return policy.Request{Tool: name} }
func bind(name string) policy.Request { return policy.Request{Bind: name} }
func noPart(dice, string) string      { return "" }

func hostQuestions(runs, capabilities string) (requests []policy.Request) {
	for run := range strings.SplitSeq(runs, " ") {
		for capability := range strings.SplitSeq(capabilities, " ") {
			subject := policy.Subject{Run: run, Capability: capability}
			for _, host := range []string{"a.test", "a.test:443", "a.test:1", "b.a.test:443", "c.a.test", "z.test", "8.8.8.8", "8.8.9.9:443", "10.0.0.1:443", "10.0.0.1", "10.1.0.1"} {
				requests = append(requests, policy.Request{Subject: subject, Host: host})
			}
			for _, url := range []string{"https://a.test/", "https://a.test/x", "https://z.test/"} {
				for _, addresses := range [][]string{nil, {"8.8.8.8"}, {"10.0.0.1"}} {
					requests = append(requests, policy.Request{Subject: subject, URL: url, Addresses: addresses})
				}
			}
		}
	}
	return requests
}

func hostSection(d dice, name string) string {
	return "code: {enabled: true}, egress: {" + d.pick(name+"limits", "allowed_hosts: [], ", d.lists(name, "a.test a.test:443 *.a.test 8.8.0.0/16 10.0.0.1 *", "allowed_hosts")) +
		d.pick(name+"denies", "denied_hosts: z.z, ", d.lists(name+"denied", "a.test:1 b.a.test 8.8.8.0/24", "denied_hosts")) + "}"
}

var topics = map[string]topic{
	"servers": {
		policy: toolSection("mcp:m mcp:m/x mcp:*/x* mcp_catalog:c mcp_catalog:k"), preferences: toolSection("mcp:m mcp:n/x mcp_catalog:c"),
		agent: func(dice, string) string { return "bindings: [mcp:m, mcp:n/x]" },
		deployment: func(d dice, _ string) string {
			server := func(id string) string {
				return id + ": {tools: [x, y], " + d.pick(id+"catalog", "", "catalog: c, ", "catalog: k, ", "catalog: c, url: 'https://k.test', ") + d.pick(id+"owner", "", "", "tenant: s") + "}, "
			}
			return "catalog: {c: {}, k: {url: 'https://k.test'}}, servers: {" + server("m") + server("n") + "}"
		},
		questions: slices.Concat(asking("mcp:m/x mcp:m/xy mcp:m/y mcp:n/x mcp:n/xy mcp:n/y mcp:o/x mcp:o/y function:f", call), asking("mcp_catalog:c mcp_catalog:k", bind)),
	},
	"conditions": {
		policy: conditionalSection, preferences: toolSection("mcp:m mcp:m/x"),
		deployment: func(d dice, _ string) string {
			return "catalog: {c: {}}, servers: {m: {" + d.pick("catalog", "", "catalog: c") + "}}"
		},
		questions: slices.Concat(callWith("mcp:m/x", "{}", `{"n":1}`, `{"n":2}`, `{"n":3}`), callWith("mcp:m/y", `{"n":1}`, `{"n":3}`)),
	},
	"layers": {
		policy: toolSection("capability capability:c/x builtin:delegate_to_agent"), preferences: toolSection("capability:c capability:c/x builtin builtin:store_get"), deployment: noPart,
		agent: func(d dice, name string) string {
			tool := func(id string) string {
				return d.pick(name+id, "", "{name: "+id+"}, ", "{name: "+id+", recommended_policy: allow}, ", "{name: "+id+", requires_confirmation: true}, ")
			}
			return "bindings: [skill:s, capability:c, builtin:delegate_to_agent], capabilities: {id: c, tools: [" + tool("x") + tool("y") + "]}"
		},
		questions: asking("capability:c/x capability:c/y capability:c/z builtin:delegate_to_agent builtin:store_get builtin:z skill:s", call),
	},
	"patches": {
		policy: toolSection(fileTools), preferences: toolSection(fileTools), deployment: noPart,
		questions: slices.Concat(
			asking("builtin:edit builtin:write builtin:else builtin:z", call),
			callWith("builtin:apply_patch", `{"patch":"*** Begin Patch\n*** Delete File: a\n*** End Patch"}`, `{"patch":"*** Begin Patch\n*** Add File: a\n+b\n*** End Patch"}`),
		),
	},
	"aliases": {
		policy: toolSection(aliasedTools), preferences: toolSection(aliasedTools), deployment: noPart,
		questions: slices.Concat(
			asking("builtin:fetch builtin:webfetch builtin:webx builtin:read_mcp_resource builtin:z mcp:a/resources/read mcp:a/z mcp:z/z", call),
			[]policy.Request{
				{Tool: "builtin:fetch", Aliases: []string{"builtin:webfetch"}},
				{Tool: "builtin:fetch", Aliases: []string{"builtin:web_fetch", "builtin:webfetch"}},
				{Tool: "builtin:read_mcp_resource", Aliases: []string{"mcp:a/resources/read"}},
				{Tool: "builtin:read_mcp_resource", Aliases: []string{"mcp:z/resources/read"}},
			},
		),
	},
	"addresses": {
		policy: hostSection,
		deployment: func(d dice, name string) string {
			profile := func(key string) string {
				return key + ": {mode: " + d.pick(key, "open", "public", "closed") + d.pick(key+"allow", "", "", ", allow: {host: a.test}", ", allow: {cidr: 10.0.0.0/16, ports: 443}") +
					d.pick(key+"denied", "", "", ", denied_cidrs: 10.0.0.0/24", ", denied_cidrs: 8.8.8.8/32") + "}, "
			}
			return d.lists(name, "a.test/x z.test", "banned_urls") + "network: {" + d.lists(name, "10.0.0.0/24 8.8.8.8/32", "denied_cidrs") + profile("default") + profile("workflow") + "}"
		},
		questions: hostQuestions(" workflow", ""),
	},
	"capabilities": {
		policy: hostSection, deployment: noPart, questions: hostQuestions("", " c"),
		agent: func(d dice, name string) string {
			return "capabilities: {id: " + d.pick(name+"id", "c", "c", "c", "k") + ", network: {" +
				d.pick(name+"mode", "mode: none", "mode: any", "mode: allowlist, "+d.lists(name, "a.test:443 *.a.test z.test", "hosts")) + "}}"
		},
		preferences: func(d dice, name string) string {
			return "network: {c: {" + d.pick(name+"access", "", "", "access: allow, ", "access: deny, ") + d.lists(name, "a.test a.test:443 *.a.test", "allow", "deny") + "}}"
		},
	},
	"models": {
		policy: func(d dice, name string) string {
			lists := func(name string) string {
				return d.pick(name+"regions", "", "", "regions: eu, ", "regions: [eu, local], ", "regions: [ie, us], ") + d.pick(name+"types", "", "", "provider_types: local, ") + d.lists(name, "m n* o", "configurations")
			}
			return "routing: {" + lists(name) + d.pick(name+"data", "", "by_data: {x: {"+lists(name+"x")+"}}") + "}"
		},
		deployment: func(d dice, _ string) string {
			model := func(id string) string {
				return "{id: " + id + ", " + d.pick(id+"owner", "", "", "tenant: s, ") + d.pick(id, "provider_type: local", "region: ie", "region: de", "region: us") + "}, "
			}
			return "models: [" + model("m") + model("n") + d.pick("third", "", model("z")) + "]"
		},
		questions: slices.Concat(asking("m n nn o z y", func(id string) policy.Request { return policy.Request{Model: id} }),
			asking("m n nn o z y", func(id string) policy.Request { return policy.Request{Model: id, Data: []string{"x"}} })),
	},
	"exclusions": {
		policy: func(d dice, name string) string {
			ids := func(name string) string { return d.lists(name, "m n* '!n' '!nn*' '!m*'", "configurations") }
			return "routing: {" + ids(name) + d.pick(name+"regions", "", "regions: eu, ") + d.pick(name+"data", "", "by_data: {x: {"+ids(name+"x")+"}}") + "}"
		},
		deployment: func(d dice, _ string) string {
			model := func(id, name string) string {
				return "{id: " + id + ", " + d.pick(name+"owner", "", "tenant: s, ", "tenant: t, ") + d.pick(name, "region: ie", "region: us") + "}, "
			}
			return d.pick("categories", "", "data_categories: x, ", "data_categories: [X, y], ", "data_categories: [x, z], ") +
				"models: [" + model("m", "m") + d.pick("second", "", model("n", "n")) + d.pick("third", "", model("m", "other m")) + "]"
		},
		questions: slices.Concat(
			asking("m mm n nn nnn no y", func(id string) policy.Request { return policy.Request{Model: id} }),
			asking("m n nn y", func(id string) policy.Request { return policy.Request{Model: id, Data: []string{"x"}} }),
			asking("m n y", func(id string) policy.Request { return policy.Request{Model: id, Data: []string{"y"}} }),
		),
	},
	"spellings": {
		policy: func(d dice, name string) string {
			return "routing: {" + d.lists(name, "a/* a/* a/m N:x eu.* '!m' '!n' '!N*' '!e*' '!a/m'", "configurations") + "}"
		},
		deployment: func(d dice, _ string) string {
			return "models: [{id: z}, " + d.pick("m", "", "{id: m}", "{id: m, aliases: n}", "{id: a/m}") + "]"
		},
		questions: asking("m M n N:x nn e z a/m a/M a/n a/nn a/e a/y a/b/m eu.m eu.n eu.y m:x y", func(id string) policy.Request { return policy.Request{Model: id} }),
	},
	"running": {
		policy: func(d dice, name string) string {
			return "run: {level: " + d.pick(name+"level", "open", "open", "guarded", "strict") + "}, " + d.pick(name+"app", "", "", "tools: {deny: app:x}, ", "tools: {deny: [app:x, app:y]}, ") +
				"code: {enabled: " + d.pick(name+"on", "true", "true", "false") + d.pick(name+"time", "", ", max_seconds: 10", ", max_seconds: 30") + d.pick(name+"memory", "", ", memory_mb: 10") + "}"
		},
		agent: func(d dice, name string) string {
			return d.pick(name, "", "certified: open", "certified: [open, strict]", "certified: guarded")
		},
		deployment: func(d dice, _ string) string {
			return d.pick("connectors", "", "connectors: x, ", "connectors: [x, y], ", "connectors: y, ") + d.pick("ceiling", "", "code: {max_seconds: 20}", "code: {max_seconds: 10}")
		},
		questions: []policy.Request{{Start: &policy.Attempt{}}, {Code: &code.Limits{}}},
	},
}

func everySubject() (subjects []policy.Subject) {
	for _, tenant := range []string{"", "s", "t", "v"} {
		for _, agent := range []string{"", "a", "b"} {
			for _, via := range [][]string{nil, {"a"}} {
				subjects = append(subjects, policy.Subject{Tenant: tenant, Agent: agent, Via: via}, policy.Subject{Tenant: tenant, Agent: agent, Via: via, User: "u"},
					policy.Subject{Tenant: tenant, Agent: agent, Via: via, Groups: []string{"g"}}, policy.Subject{Tenant: tenant, Agent: agent, Via: via, User: "u", Groups: []string{"g"}})
			}
		}
	}
	return subjects
}

// movements names each way in which the answer to a request moves, with its kind of question.
func movements(r policy.Request, old, draft policy.Answer) (moved []string) {
	about := "tools"
	switch {
	case r.Host+r.URL != "":
		about = "hosts"
	case r.Model != "":
		about = "models"
	case r.Code != nil:
		about = "code"
	case r.Start != nil:
		about = "start"
	}
	looser := []int{cmp.Compare(draft.Effect, old.Effect)}
	if old.Limits != nil && draft.Limits != nil && old.Allowed() && draft.Allowed() {
		looser = append(looser, cmp.Compare(draft.Limits.Seconds, old.Limits.Seconds), cmp.Compare(draft.Limits.MemoryMB, old.Limits.MemoryMB))
	}
	if levels := []code.Level{code.Strict, code.Guarded, code.Open}; looser[0] == 0 && r.Start != nil && old.Code() != verdict.NoPolicy && draft.Code() != verdict.NoPolicy {
		looser[0] = cmp.Compare(slices.Index(levels, draft.Start.Level), slices.Index(levels, old.Start.Level))
	}
	for _, sign := range looser {
		if sign != 0 {
			moved = append(moved, [...]string{"narrower ", "", "wider "}[sign+1]+about)
		}
	}
	return slices.Compact(moved)
}

// asIfLarge runs a function with small sets reviewed as large ones are.
func asIfLarge(run func()) {
	defer func(usual int) { analysis.FewAdmissions = usual }(analysis.FewAdmissions)
	analysis.FewAdmissions = -1
	run()
}

func TestDiffAgreesWithAskingEverything(t *testing.T) {
	for name, u := range topics {
		t.Run(name, func(t *testing.T) {
			for seed := range *pairs {
				d := dice{rand.New(rand.NewPCG(uint64(seed), 0)), map[string]int{}}
				oldText := u.write(d)
				draftText := oldText
				for names := slices.Sorted(maps.Keys(d.rolled)); draftText == oldText || d.IntN(3) == 0; draftText = u.write(d) {
					delete(d.rolled, names[d.IntN(len(names))])
				}
				old, oldErr := policy.New(policy.Bytes("old", []byte(oldText)))
				draft, draftErr := policy.New(policy.Bytes("new", []byte(draftText)))
				if oldErr == nil && draftErr == nil {
					fault := cmp.Or(u.compare(t, old, draft), u.compareFindings(draft))
					if asIfLarge(func() { fault += u.compare(t, old, draft) }); fault != "" {
						t.Errorf("seed %d: %s\nfrom\n%s\nto\n%s", seed, fault, oldText, draftText)
					}
				}
			}
		})
	}
}

func (u topic) compareFindings(set *policy.Set) (fault string) {
	// Why a host cannot be reached may differ from one tenant to the next.
	if u.questions[0].Host != "" {
		return ""
	}
	small, large := brief(review.Check(set, review.Options{})), ""
	if asIfLarge(func() { large = brief(review.Check(set, review.Options{})) }); small != large {
		return fmt.Sprintf("a small set would have %q, and a large one %q", small, large)
	}
	return ""
}

func (u topic) compare(t *testing.T, old, draft *policy.Set) (fault string) {
	shown, changes := map[string]bool{}, review.Diff(old, draft)
	for _, c := range changes {
		line, err := json.Marshal(c.Request)
		require.NoError(t, err)
		var r policy.Request
		require.NoError(t, json.Unmarshal(line, &r))
		r.Aliases = c.Request.Aliases
		moved := movements(r, old.Decide(r), draft.Decide(r))
		switch {
		case c.Direction == review.NeedsReview && r.Start != nil && c.Rule != "scope":
			shown["wider start"], shown["narrower start"] = true, true
		case c.Direction == review.NeedsReview && u.questions[0].Args != nil:
			shown["wider tools"], shown["narrower tools"], shown["wider"], shown["narrower"] = true, true, true, true
		case len(moved) != 1 || !strings.HasPrefix(moved[0], string(c.Direction)):
			return fmt.Sprintf("%s is called %s (%s), and goes %v", line, c.Direction, c.Note, moved)
		default:
			shown[moved[0]], shown[string(c.Direction)] = true, true
		}
	}
	for _, subject := range everySubject() {
		for _, r := range u.questions {
			subject.Run, subject.Capability = r.Subject.Run, r.Subject.Capability
			r.Subject = subject
			was, now := old.Decide(r), draft.Decide(r)
			for _, moved := range movements(r, was, now) {
				// Coming under a policy changes every question, and a few stand for all.
				if direction, _, _ := strings.Cut(moved, " "); was.Code() == verdict.NoPolicy || now.Code() == verdict.NoPolicy {
					moved = direction
				}
				if !shown[moved] {
					line, _ := json.Marshal(r)
					return fmt.Sprintf("no %s, though %s goes from [%s] to [%s]; shown: %v", moved, line, was.Code(), now.Code(), shown)
				}
			}
		}
	}
	return ""
}
