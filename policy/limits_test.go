package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// padded returns head, made up to n bytes.
func padded(head string, n int) string { return head + strings.Repeat("x", n-len(head)) }

func nested(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

func repeated(item string, n int) string { return strings.Repeat(item+",", n-1) + item }

func hostOf(n int) string { return padded(strings.Repeat("a.", 120), n) }

func denying(key, value string) string {
	return fmt.Sprintf("tools: {deny: {tool: function:f, %s: '%s'}}", key, value)
}

func withArgument(value string) string {
	return "code: {}\n---\n{kind: test, cases: [{tool: mcp:a/x, expect: allow, args: {a: " + value + "}}]}"
}

// limit is the most of something that is taken, and what the refusal of one more says.
type limit struct {
	most    int
	refusal string
	write   func(n int) string
}

func TestAFileLoadsUpToEachLimit(t *testing.T) {
	for name, l := range map[string]limit{
		"nesting":  {64, "64 levels", func(n int) string { return withArgument(nested(n - 4)) }},
		"aliases":  {1000, "aliases", func(n int) string { return withArgument("[&a [" + repeated("1", 999) + "]," + repeated("*a", n) + "]") }},
		"tool":     {1024, "1024 bytes", func(n int) string { return "tools: {deny: " + padded("function:", n) + "}" }},
		"policy":   {1024, "1024 bytes", func(n int) string { return "{code: {}, name: " + padded("", n) + "}" }},
		"scope":    {1024, "1024 bytes", func(n int) string { return "{code: {}, scope: {user: " + padded("", n) + "}}" }},
		"model":    {1024, "1024 bytes", func(n int) string { return "routing: {configurations: " + padded("", n) + "}" }},
		"category": {1024, "1024 bytes", func(n int) string { return "routing: {by_data: {? " + padded("", n) + " : {regions: eu}}}" }},
		"host":     {253, "253 bytes", func(n int) string { return "egress: {denied_hosts: " + hostOf(n) + "}" }},
		"label":    {63, "63 a label", func(n int) string { return "egress: {denied_hosts: " + padded("", n) + ".com}" }},
		"when":     {8 << 10, "8 KiB", func(n int) string { return denying("when", padded(`args.a == "é`, n-1)+`"`) }},
		"map keys": {4, "computed keys", func(n int) string { return denying("when", "[1]"+strings.Repeat(".map(a, {a: a})", n)+" == []") }},
		"words":    {48, "48 words", func(n int) string { return denying("command", strings.Repeat("a ", n)) }},
		"stars":    {4, "more than four", func(n int) string { return denying("path", strings.Repeat("**/a/", n)) }},
		"braces":   {4, "more than four", func(n int) string { return denying("path", strings.Repeat("a{b,c}", n)) }},
		"choices":  {256, "256 patterns", func(n int) string { return denying("path", "a{"+repeated("b", n)+"}") }},
	} {
		t.Run(name, func(t *testing.T) {
			load(t, file(l.write(l.most)))
			require.ErrorContains(t, refuse(t, file(l.write(l.most+1))), l.refusal)
		})
	}
}

func TestAFileOfTinyItemsIsRefusedUnread(t *testing.T) {
	for _, item := range []string{"a,", "- \n", "[", "! "} {
		require.ErrorContains(t, refuse(t, file(strings.Repeat(item, 4_000_001))), "4000000 items")
	}
}

func TestFoldersNestUpToTheLimit(t *testing.T) {
	below := func(folders int) policy.Source {
		return policy.FS(fstest.MapFS{strings.Repeat("d/", folders) + "p.yaml": {Data: []byte("code: {}")}}, "d")
	}
	load(t, below(32))
	require.ErrorContains(t, refuse(t, below(33)), "limit of 32")
}

func TestARequestIsReadUpToEachLimit(t *testing.T) {
	set := load(t, file("code: {}"))
	for name, l := range map[string]limit{
		"size":     {policy.MaxRequestSize, "16 MiB", func(n int) string { return padded(`{"tool":"mcp:a/x","args":{"a":"`, n-3) + `"}}` }},
		"nesting":  {10_000, "10000 levels", func(n int) string { return `{"tool":"mcp:a/x","args":{"a":` + nested(n-1) + "}}" }},
		"tool":     {1024, "1024 bytes", func(n int) string { return `{"tool":"` + padded("mcp:a/", n) + `"}` }},
		"binding":  {1024, "1024 bytes", func(n int) string { return `{"bind":"` + padded("mcp:", n) + `"}` }},
		"model":    {1024, "1024 bytes", func(n int) string { return `{"model":"` + padded("", n) + `"}` }},
		"category": {1024, "too long", func(n int) string { return `{"model":"m","data":"` + padded("", n) + `"}` }},
		"host":     {253, "253 bytes", func(n int) string { return `{"host":"` + hostOf(n) + `"}` }},
		"label":    {63, "63 a label", func(n int) string { return `{"url":"https://` + padded("", n) + `.com/"}` }},
	} {
		assert.True(t, set.DecideJSON([]byte(l.write(l.most))).Allowed(), name)
		past := set.DecideJSON([]byte(l.write(l.most + 1)))
		assert.Equal(t, verdict.InvalidRequest, past.Code(), name)
		assert.Contains(t, past.Message(), l.refusal, name)
	}
}

func TestARuleIsEvaluatedUpToEachLimit(t *testing.T) {
	member := func(name, value string) string { return `{"` + name + `":` + value + "}" }
	list := func(name, item string) func(int) string {
		return func(n int) string { return member(name, "["+repeated(item, n)+"]") }
	}
	text := func(name, head string) func(int) string {
		return func(n int) string { return member(name, `"`+padded(head, n)+`"`) }
	}
	for _, c := range []struct {
		key, value string
		limit
	}{
		{"when", "has(args.b)", limit{8<<20 - len(`{"a":""}`), "8 MiB", text("a", "")}},
		{"when", "has(args.b)", limit{10_000, "too deeply", func(n int) string { return member("a", nested(n-1)) }}},
		{"when", "size(args.a) == 0", limit{64, "too deeply", func(n int) string { return member("a", nested(n-1)) }}},
		{"when", "size(args.a) == 0", limit{100_000, "100,000 items", list("a", "1")}},
		// The expression compiles to 2,048 instructions, and fails at its first.
		{"when", `args.a.matches("^a{1000}b{1000}c{45}")`, limit{1 << 25 / 2048, "cost limit", text("a", "")}},
		{"when", `args.a.exists(s, s.matches("^a{1000}b{1000}c{45}"))`, limit{16, "cost limit", list("a", `"`+padded("", 1024)+`"`)}},
		{"path", ".env", limit{4096, "too long", text("path", "/")}},
		{"path", ".env", limit{10_000, "10000 values", list("paths", `"/a"`)}},
		{"host", "b.com", limit{10_000, "10000 values", list("url", `"a.com"`)}},
	} {
		view := load(t, file(denying(c.key, c.value))).For(policy.Subject{})
		decide := func(n int) string {
			return outcome(view.DecideTool(tools.Call{Name: "function:f", JSON: []byte(c.write(n))}))
		}
		assert.Equal(t, "false", decide(c.most), c.value)
		assert.Contains(t, decide(c.most+1), c.refusal, c.value)
	}
}

func TestEveryKindOfWorkInALoopIsCounted(t *testing.T) {
	args := fmt.Appendf(nil, `{"l": [%s], "s": "%s", "p": "a{1000}", "m": {"k": 1}, "k": "k"}`, repeated("1", 2000), padded("", 1<<20))
	doubled := "[1]" + strings.Repeat(".map(a, [a, a])", 40)
	for when, want := range map[string]string{
		`args.l.exists(a, args.m[args.k] != a || (a > 0 ? has(args.m.x) : true))`: "false",
		`args.l.exists(a, args.m[args.s] == 1)`:                                   "cost limit",
		`args.l.exists(a, size(a > 0 ? args.s : "") == 0)`:                        "cost limit",
		`args.l.exists(a, "x".matches(args.p))`:                                   "cost limit",
		`args.l.exists(a, args.l != args.l)`:                                      "cost limit",
		`["x"]` + strings.Repeat(".map(a, a + a)", 40) + ` == []`:                 "cost limit",
		doubled + " == " + doubled:                                                "cost limit",
	} {
		assert.Contains(t, outcome(denyWhen(t, when).DecideTool(tools.Call{Name: "function:f", JSON: args})), want, when)
	}
}

func TestTooManyPairsOfAToolAndACommandAreRefused(t *testing.T) {
	var rule tools.Rule
	for i := range 1001 {
		rule.Tools, rule.Command = append(rule.Tools, fmt.Sprint("builtin:t", i)), append(rule.Command, fmt.Sprint("c", i))
	}
	require.ErrorContains(t, refuse(t, policy.Policy{Name: "p", Tools: &tools.Rules{Deny: []tools.Rule{rule}}}), "limit of 1000000 pairs")
}
