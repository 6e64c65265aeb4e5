package policy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// denyWhen returns a view that denies function:f on a condition.
func denyWhen(t testing.TB, when string) policy.View {
	return load(t, policy.Policy{Name: "p", Tools: &tools.Rules{Deny: []tools.Rule{{Tools: []string{"function:f"}, When: when}}}}).
		For(policy.Subject{User: "ada", Groups: []string{"ops"}, Run: "Chat"})
}

// outcome is "true", "false", or why the condition cannot be evaluated.
func outcome(d verdict.Decision) string {
	if _, why, unknown := strings.Cut(d.Message(), "cannot be evaluated: "); unknown && d.Effect == verdict.Deny {
		return why
	}
	return fmt.Sprint(d.Code() == verdict.ToolForbidden)
}

var whenCases = [][3]string{
	{`args.n > 500`, `{"n": 500.5}`, "true"},
	{`args.n == 20 && args.n % 2 == 0`, `{"n": 2e1}`, "true"},
	{`args.n == 9007199254740993`, `{"n": 9007199254740992}`, "false"},
	{`args.n > 1`, `{"n": 18446744073709551615}`, "true"},
	{`args.n in [1, 2.5]`, `{"n": 1.0}`, "true"},
	{`args.a.b[1].c == "é"`, `{"a": {"b": [0, {"\u0063": "\u00e9"}]}}`, "true"},
	{`args.a == null`, `{"a": "x"}`, "false"},
	{`args.a != "x"`, `{"a": null}`, "true"},
	{`args.a == {"b": [1]}`, `{"a": {"b": [1]}}`, "true"},
	{`args.force`, `{"force": true}`, "true"},
	{`has(args.a) || "b" in args`, `{"c": 1}`, "false"},
	{`args.exists(k, k.startsWith("x_"))`, `{"a": 1, "x_b": 2}`, "true"},
	{`args.to.all(a, a.lowerAscii().trim().endsWith("@acme.test"))`, `{"to": ["A@ACME.test "]}`, "true"},
	{`subject.user == "ada" && "ops" in subject.groups && subject.run == "chat" && !has(subject.tenant)`, `{}`, "true"},
	{`tool.kind == "function" && tool.group == "" && tool.name == "f"`, `{}`, "true"},
	{`args.n > 1 && false`, `{}`, "false"},

	{`args.n > 1`, `{}`, `"n" is missing`},
	{`args.n > 1`, `{"n": "s3cret"}`, "wrong type"},
	{`args.n > 1`, `{"n": 1e999}`, "out of range"},
	{`args.force`, `{"force": "s3cret"}`, "not true or false"},
	{`args.a == true`, `{"a": "true"}`, "different types"},
	{`args.a != 1`, `{"a": "1"}`, "different types"},
	{`args.a in ["1", "2"]`, `{"a": 1}`, "different types"},
	{`"s" in args.a`, `{"a": "s3cret"}`, "different types"},
	{`args.a == [1]`, `{"a": ["1"]}`, "different types"},
	{`args.a in {"1": true}`, `{"a": 1}`, "different types"},
	{`has(args.a.force)`, `{"a": {"FORCE": 1}}`, "another letter case"},
	{`"ask" in args`, `{"aſk": 1}`, "another letter case"},
	{`args.a == {"force": true}`, `{"a": {"Force": true}}`, "another letter case"},
	{`has(args.a.force)`, `{"a": "s3cret"}`, "missing"},
	{`double(args.n) > 500.0`, `{"n": "NaN"}`, "not a number"},
	{`double(args.n) > 500.0`, `{"n": "501"}`, "true"},
	{`args.n == 9007199254740993`, `{"n": 9007199254740993.0}`, "true"},
	{`args.s.matches("^a+$") && matches(args.s, args.p)`, `{"s": "aa", "p": "a"}`, "true"},
	{`args.s.matches("a")`, `{"s": 1}`, "wrong type"},
	{`args.s.matches("[a-z]{200}=")`, `{"s": "` + strings.Repeat("a", 1<<20) + `"}`, "cost limit"},
	{`args[args.k] == 1`, `{"k": "args"}`, "a key is missing"},
	{`args[args.k] == 1`, `{"k": "s3cret"}`, "a key is missing"},
	{`timestamp(args.t) > timestamp("2020-01-01T00:00:00Z")`, `{"t": "s3cret"}`, "cannot be converted"},
	{`args.l.all(a, args.l.all(b, a == b))`, `{"l": [` + strings.Repeat("1,", 2000) + `1]}`, "cost limit"},
	{`args.l.all(a, !(2 in args.l))`, `{"l": [` + strings.Repeat("1,", 2000) + `1]}`, "cost limit"},
	{`args.l.all(a, !args.s.contains("x"))`, `{"s": "` + strings.Repeat("a", 1<<20) + `", "l": [` + strings.Repeat("1,", 2000) + `1]}`, "cost limit"},
	{`args.l.all(a, a > 0)`, `{"l": [` + strings.Repeat("1,", 10_000) + `1]}`, "true"},
	{`size(args.a) > 1`, `{"a": ` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + `}`, "too deeply"},
	{`size(args.a) > 1`, `{"a": "` + strings.Repeat("x", 8<<20) + `"}`, "larger than"},
}

func TestWhenGivesTheSameAnswerOnJSONAndOnAMap(t *testing.T) {
	for _, c := range whenCases {
		view := denyWhen(t, c[0])
		var asMap map[string]any
		decoder := json.NewDecoder(strings.NewReader(c[1]))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&asMap))
		for _, call := range []tools.Call{{Name: "function:F", JSON: []byte(c[1])}, {Name: "function:F", Args: asMap}} {
			d := view.DecideTool(call)
			if got := outcome(d); c[2] == "true" || c[2] == "false" {
				assert.Equal(t, c[2], got, c[0])
			} else {
				assert.Contains(t, got, c[2], c[0])
			}
			assert.NotContains(t, d.String(), "s3cret")
		}
	}
}

func TestArgumentsThatOnlyJSONCanBe(t *testing.T) {
	view, many := denyWhen(t, "args.n > 1"), ""
	for i := range 100 {
		many += fmt.Sprintf(`"k%d": 0, `, i)
	}
	for _, c := range [][2]string{
		{`{"n": 0, "n": 2}`, "appears twice"},
		{`{` + many + `"n": 0, "N": 2}`, "appears twice"},
		{`{` + many + `"n": 0}`, "false"},
		{"\n{\"n\": 0, \"a\": 1, \"a\": 2} ", "false"},
		{`{"n": 0} {}`, "not valid JSON"},
		{`{"n": 0, "a": tru}`, "not valid JSON"},
		{`{"n": 0`, "not valid JSON"},
		{"{\"n\": 0, \"a\": \"\xff\"}", "not valid JSON"},
		{`[0]`, "not a JSON object"},
		{`{"n": 0, "a": ` + strings.Repeat("[", 1e6), "too deeply"},
	} {
		assert.Contains(t, outcome(view.DecideTool(tools.Call{Name: "function:f", JSON: []byte(c[0])})), c[1], "%.60s", c[0])
	}
	assert.True(t, view.DecideTool(tools.Call{Name: "function:other", JSON: []byte("never read")}).Allowed())
}

func TestMapsOfGoValuesAreReadAsTheirJSON(t *testing.T) {
	type item struct {
		Price float32 `json:"price"`
	}
	view, cycle := denyWhen(t, `args.items[0].price > context.limit`), map[string]any{}
	cycle["self"] = cycle
	decide := func(items any) string {
		return outcome(view.DecideTool(tools.Call{
			Name: "function:f", Args: map[string]any{"items": items, "unread": make(chan int)}, Context: map[string]any{"limit": uint8(2)},
		}))
	}
	require.Equal(t, "true", decide([]item{{2.5}}))
	require.Equal(t, "false", decide(json.RawMessage(`[{"price": 2}]`)))
	require.Contains(t, decide(cycle), "not valid JSON")
}

func TestAViewKeepsItsOwnCopyOfTheSubject(t *testing.T) {
	groups := []string{"ops"}
	view := load(t, file(`tools: {deny: {tool: mcp, when: '"ops" in subject.groups'}}`)).For(policy.Subject{Groups: groups})
	groups[0] = "other"
	require.False(t, view.DecideTool(tools.Call{Name: "mcp:a/x"}).Allowed())
}

// What encoding/json reads as a forced call must never be allowed.
func FuzzArguments(f *testing.F) {
	view := denyWhen(f, `has(args.options) && has(args.options.force) && args.options.force == true`)
	f.Add([]byte(`{"options": {"force": false}, "Options": {"force": true}}`))
	f.Add([]byte(`{"options": {"force": false, "n": [1, "a"]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var read struct{ Options struct{ Force bool } }
		if view.DecideTool(tools.Call{Name: "function:f", JSON: data}).Allowed() && json.Unmarshal(data, &read) == nil {
			require.False(t, read.Options.Force)
		}
	})
}

func TestPermissionsSayWhoSetAnEffectAndWhetherTheUserCanLoosenIt(t *testing.T) {
	view := load(t, policy.Files("../examples/assistant")).For(policy.Subject{Tenant: "acme", Agent: "assistant", User: "ada"})
	for tool, want := range map[string]string{
		"capability:mail/search":     "allow agent false false",
		"capability:mail/send":       "allow user false true",
		"capability:mail/delete":     "deny agent true false",
		"capability:calendar/create": "allow user false false",
		"capability:mail/unheard_of": "deny agent false false",
		"builtin:set_schedule":       "ask admin true false",
		"builtin:delegate_to_agent":  "ask builtin true false",
		"function:other":             "allow  false false",
	} {
		p := view.Permission(tool)
		assert.Equal(t, want, fmt.Sprint(p.Decision.Effect, " ", p.Decision.SetBy(), " ", p.CanLoosen(), " ", p.Conditional), tool)
	}
}

func TestPreferencesAllocateNothing(t *testing.T) {
	view := load(t, policy.Files("../examples/assistant")).For(policy.Subject{Tenant: "acme", Agent: "assistant", User: "ada", Capability: "web"})
	for _, tool := range []string{"capability:calendar/create", "builtin:store_get", "mcp:a/x"} {
		allocations.AssertNone(t, func() { view.DecideTool(tools.Call{Name: tool}) }, tool)
	}
	allocations.AssertNone(t, func() { view.DecideURL("https://en.wikipedia.org/wiki/Bylaw") })
}

func TestAUsersUploadNeverBecomesTheAdmins(t *testing.T) {
	ada := policy.Scope{Tenant: []string{"acme"}, User: []string{"ada"}}
	upload := file("{kind: preferences, scope: {agent: a}, tools: {allow: builtin:delegate_to_agent}}")
	set := load(t, policy.Bytes("base.yaml", []byte("code: {}")), policy.Within(ada, []policy.Kind{policy.KindPreferences}, upload))
	for user, want := range map[string]verdict.Effect{"ada": verdict.Allow, "bob": verdict.Ask} {
		require.Equal(t, want, set.For(policy.Subject{Tenant: "acme", Agent: "a", User: user}).Bind("builtin:delegate_to_agent").Effect)
	}
	require.Contains(t, refuse(t, policy.Within(ada, []policy.Kind{policy.KindAgent}, file("kind: agent"))).Error(), "cannot be scoped to a user")
}
