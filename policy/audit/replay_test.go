package audit_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/testing/long"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/audit"
)

var withDetails = audit.Options{Arguments: true, URLs: true}

func replay(t require.TestingT, draft *policy.Set, filter audit.Filter, logs ...string) audit.Comparison {
	r := audit.NewReplay(draft, filter)
	for _, log := range logs {
		require.NoError(t, r.Read("log", strings.NewReader(log), nil))
	}
	return r.Comparison()
}

// findings words a comparison, as in "1 same; 2 wider deny>allow; 1 unjudged links".
func findings(c audit.Comparison) string {
	var parts []string
	for _, g := range c.Groups {
		part := strings.TrimSpace(fmt.Sprint(g.Calls, " ", g.Direction, " ", g.Gap))
		if g.After != nil {
			part += fmt.Sprintf(" %s>%s", g.Before.Effect, g.After.Effect)
		}
		parts = append(parts, part)
	}
	slices.Sort(parts)
	if c.Same > 0 {
		parts = slices.Insert(parts, 0, fmt.Sprint(c.Same, " same"))
	}
	return strings.Join(parts, "; ")
}

func TestReplayJudgesOnlyWhatTheLogHas(t *testing.T) {
	const (
		open       = "tools: {default: allow}"
		closed     = "tools: {default: deny}"
		overLimit  = "tools: {deny: [{tool: function:pay, when: args.amount > 500}]}"
		hostRules  = "egress: {allowed_hosts: [example.com]}"
		fileRules  = "files: {read: {deny: [.env]}}"
		deployment = open + "\n---\nkind: deployment\n"

		patch   = `{"tool": "builtin:apply_patch", "args": {"patch": "*** Begin Patch\n*** Update File: a\n*** End Patch"}}`
		pay     = `{"tool": "function:pay", "args": {"amount": 900}}`
		fetch   = `{"tool": "function:fetch", "args": {"url": "https://example.org/"}}`
		visit   = `{"url": "https://example.com/a/b", "addresses": ["93.184.216.34"]}`
		onDisk  = `{"cwd": "/w", "root": "/w", "follow_links": true, `
		readAny = onDisk + `"tool": "builtin:read", "args": {"path": "a.txt"}}`
	)
	huge := `{"tool": "function:pay", "args": {"note": "` + strings.Repeat("a", 70_000) + `", "amount": 1}}`
	manyGroups := `{"tool": "function:pay", "subject": {"groups": [` + strings.Repeat(`"engineering",`, 1000) + `"last"]}}`
	for name, test := range map[string]struct{ old, draft, request, bare, detailed string }{
		"a patch":                 {open, "tools: {deny: builtin:edit}", patch, "1 unjudged arguments", "1 narrower allow>deny"},
		"by name":                 {open, closed, pay, "1 narrower allow>deny", ""},
		"the old rule read more":  {overLimit, open, pay, "1 wider deny>allow", ""},
		"a new condition":         {open, overLimit, pay, "1 unjudged arguments", "1 narrower allow>deny"},
		"a condition, no args":    {open, "tools: {deny: [{tool: function:pay, when: has(args.x)}]}", `{"tool": "function:pay"}`, "1 unjudged arguments", "1 same"},
		"another's condition":     {open, overLimit, fetch, "1 same", ""},
		"a monitor's condition":   {open, open + "\n---\nname: m\nmode: monitor\n" + overLimit, pay, "1 same", ""},
		"at least an ask":         {open, "tools: {ask: function:pay, deny: [{tool: function:pay, when: args.amount > 500}]}", pay, "1 narrower arguments allow>ask", "1 narrower allow>deny"},
		"the same documents":      {overLimit, overLimit, pay, "1 same", ""},
		"arguments cut short":     {open, overLimit, huge, "1 unjudged arguments", ""},
		"groups cut short":        {open, closed, manyGroups, "1 unjudged request", ""},
		"a malformed name":        {open, closed, `{"tool": "pay"}`, "1 unjudged request", ""},
		"not a request":           {open, closed, `{"tool"`, "1 same", ""},
		"may name a host":         {open, hostRules, fetch, "1 unjudged touches", "1 narrower allow>deny"},
		"likely wider":            {closed, hostRules, pay, "1 unjudged touches deny>allow", "1 wider deny>allow"},
		"refused for its host":    {hostRules, hostRules + "\n" + open, fetch, "1 unjudged touches", "1 same"},
		"a link may lead there":   {open, fileRules, readAny, "1 unjudged touches", "1 unjudged links"},
		"a path rule and a link":  {open, "tools: {deny: [{tool: builtin:read, path: .env}]}", readAny, "1 unjudged arguments", "1 unjudged links"},
		"denied as it is written": {open, fileRules, onDisk + `"tool": "builtin:read", "args": {"path": ".env"}}`, "1 unjudged touches", "1 narrower allow>deny"},
		"links, but no path":      {open, fileRules, onDisk + `"tool": "builtin:bash", "args": {"command": "echo hi"}}`, "1 unjudged touches", "1 same"},
		"a pinned server":         {open, open + "\n---\nkind: pins\nserver: git\ntools: [{name: log}]", `{"tool": "mcp:git/log"}`, "1 unjudged pins", ""},

		"a host":              {open, "egress: {denied_hosts: [example.com]}", visit, "1 narrower allow>deny", ""},
		"a port":              {open, `egress: {allowed_hosts: ["example.com:443"]}`, visit, "1 same", ""},
		"a banned path":       {open, deployment + "banned_urls: [example.com/a]", visit, "1 unjudged url", "1 narrower allow>deny"},
		"a banned host":       {open, deployment + "banned_urls: [example.com]", visit, "1 narrower allow>deny", ""},
		"a denied block":      {open, "egress: {denied_hosts: [93.184.0.0/16]}", visit, "1 narrower allow>deny", ""},
		"a narrower profile":  {deployment + "network: {default: {mode: open}}", open, `{"host": "db.corp", "addresses": ["10.0.0.1"]}`, "1 narrower allow>deny", ""},
		"an IPv6 host":        {open, hostRules, `{"url": "http://[2606:4700::1]:8080/"}`, "1 narrower allow>deny", ""},
		"it was not resolved": {hostRules, deployment + "network: {default: {mode: closed, allow: [{cidr: 10.0.0.0/8}]}}", `{"host": "db.corp"}`, "1 unjudged addresses", ""},

		"code is switched off":  {open, "code: {enabled: false}", `{"code": {}}`, "1 narrower allow>deny", ""},
		"a lower limit":         {open, "code: {max_seconds: 5}", `{"code": {"seconds": 9}}`, "1 narrower allow>allow", ""},
		"a higher limit":        {"code: {max_seconds: 5}", "code: {max_seconds: 7}", `{"code": {"seconds": 9}}`, "1 wider allow>allow", ""},
		"a limit never reached": {"code: {max_seconds: 5}", "code: {max_seconds: 7}", `{"code": {"seconds": 2}}`, "1 same", ""},
		"a limit not named":     {"code: {max_seconds: 5, memory_mb: 9}", "code: {max_seconds: 5}", `{"code": {}}`, "1 unjudged limits allow>allow", ""},
		"a binding":             {open, closed, `{"bind": "mcp:git"}`, "1 narrower allow>deny", ""},
		"a model":               {"routing: {configurations: [a]}", "routing: {configurations: [b]}", `{"model": "a"}`, "1 narrower allow>deny", ""},
		"a scope":               {open, open + "\n---\nname: q\nscope: {user: ada, group: ops, project: x}\n" + closed, `{"tool": "function:pay", "subject": {"user": "ada", "groups": ["a", "ops"], "project": "x"}}`, "1 narrower allow>deny", ""},
	} {
		t.Run(name, func(t *testing.T) {
			old, draft := load(t, "name: p\n"+test.old), load(t, "name: p\n"+test.draft)
			require.Equal(t, test.bare, findings(replay(t, draft, audit.Filter{}, logOf(t, old, audit.Options{}, test.request))))
			require.Equal(t, cmp.Or(test.detailed, test.bare), findings(replay(t, draft, audit.Filter{}, logOf(t, old, withDetails, test.request))))
		})
	}
}

func TestReplayKnowsACallsAliases(t *testing.T) {
	old, draft := load(t, "tools: {default: allow}"), load(t, "tools: {deny: builtin:webfetch}")
	for want, options := range map[string]audit.Options{"1 unjudged arguments": {}, "1 narrower allow>deny": withDetails} {
		var out bytes.Buffer
		log := audit.New(&out, options)
		policy.Decide(policy.Observe(old, log.Record), policy.Request{Tool: "builtin:fetch", Aliases: []string{"builtin:webfetch"}})
		require.NoError(t, log.Close())
		require.Equal(t, want, findings(replay(t, draft, audit.Filter{}, out.String())))
	}
}

func TestReplayDoesNotGuessTheCommandOfAnAlias(t *testing.T) {
	var out bytes.Buffer
	log := audit.New(&out, audit.Options{})
	r := policy.Request{Subject: policy.Subject{Session: "s"}, Tool: "builtin:bash", Aliases: []string{"builtin:shell"}, Args: []byte(`{"command": "ls"}`)}
	policy.Decide(policy.Observe(load(t, "tools: {default: allow}"), log.Record), r)
	require.NoError(t, log.Close())
	draft := load(t, "session: {quotas: {name: pushes, tool: builtin:shell, command: git push, max: 0}}")
	require.Contains(t, findings(replay(t, draft, audit.Filter{}, out.String())), "1 unjudged")
}

// callAt is the line of a call in a session, some seconds after noon.
func callAt(seconds int, session, tool, ruling string) string {
	at := noon.Add(time.Duration(seconds) * time.Second).Format(time.RFC3339)
	return fmt.Sprintf(`{"log_version":1,"time":%q,"subject":{"tenant":"acme","session":%q},"question":"tool","target":"function:%s",%s}`+"\n", at, session, tool, ruling)
}

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

const (
	allowed  = `"effect":"allow"`
	asked    = `"effect":"ask","code":"approval_required","approval":"ap_1"`
	approved = `"effect":"allow","approval":"ap_1"`
	refused  = `"effect":"deny","code":"approval_denied","approval":"ap_1"`
)

func TestReplayTakesCallsInTurn(t *testing.T) {
	const once = "session: {quotas: [{name: q, tool: [function:pay, function:tip], max: 1}]}"
	pay := func(seconds int, ruling string) string { return callAt(seconds, "s", "pay", ruling) }
	tip := callAt(9, "s", "tip", allowed)
	for name, test := range map[string]struct{ draft, log, want string }{
		"an approved ask":        {"tools: {ask: function:pay}", pay(0, asked) + pay(1, asked) + pay(2, approved), "1 same"},
		"only its end":           {"tools: {ask: function:pay}", pay(2, approved), "1 same"},
		"a refused ask":          {"tools: {default: allow}", pay(0, asked) + pay(2, refused), "1 wider ask>allow"},
		"a grant":                {"tools: {ask: function:pay}", pay(0, allowed+`,"grants":["ap_1"]`), "1 same"},
		"a used approval":        {"tools: {default: deny}", pay(0, `"effect":"deny","code":"approval_used"`), "1 unjudged answer"},
		"the hook's own files":   {"tools: {default: allow}", pay(0, `"effect":"deny","rule":"self_protection"`), "1 same"},
		"a quota":                {once, pay(0, allowed) + callAt(1, "other", "pay", allowed) + tip, "2 same; 1 narrower allow>deny"},
		"a window":               {"session: {quotas: [{name: q, tool: function:pay, max: 1, window: 1m}]}", pay(0, allowed) + pay(30, allowed) + pay(90, allowed), "2 same; 1 narrower allow>deny"},
		"an approval is counted": {once + "\ntools: {ask: function:pay}", pay(0, asked) + pay(1, approved) + tip, "1 same; 1 narrower allow>deny"},
		"a refusal is not":       {once + "\ntools: {ask: function:pay}", pay(0, asked) + pay(1, refused) + tip, "2 same"},
		"nobody was asked":       {once + "\ntools: {ask: function:pay}", pay(0, allowed) + tip, "1 narrower allow>ask; 1 unjudged session"},
		"a mark":                 {"session: {marks: {m: function:pay}, ask: [{tool: function:tip, after: m}]}", callAt(0, "s", "tip", allowed) + pay(1, allowed) + tip, "2 same; 1 narrower allow>ask"},
		"a mark by arguments":    {"session: {marks: {m: [{tool: function:pay, when: has(args.x)}]}, ask: [{tool: function:tip, after: m}]}", pay(0, allowed) + tip, "1 same; 1 unjudged session"},
		"a result":               {"session: {marks: {m: function:pay}, deny: [{tool: function:tip, before: m}]}", pay(0, allowed) + tip, "1 same; 1 unjudged session"},
		"a sum":                  {"session: {quotas: [{name: q, tool: function:pay, sum: args.n, max: 5}]}", pay(0, allowed), "1 unjudged session"},
		"no store":               {once, pay(0, `"effect":"deny","code":"session_needed"`), "1 unjudged session"},
		"out of order":           {once, tip + pay(0, allowed) + callAt(1, "s", "read", allowed), "1 same; 2 unjudged order"},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, test.want, findings(replay(t, load(t, "name: p\n"+test.draft), audit.Filter{}, test.log)))
		})
	}

	draft := load(t, "name: p\n"+once)
	require.Equal(t, "1 narrower allow>deny", findings(replay(t, draft, audit.Filter{Since: noon.Add(time.Second)}, pay(0, allowed)+tip)), "earlier calls count")
	require.Equal(t, "1 same", findings(replay(t, draft, audit.Filter{Until: noon.Add(9 * time.Second)}, pay(0, allowed)+tip)))
	require.Empty(t, findings(replay(t, draft, audit.Filter{Tenant: "globex"}, tip)))
	require.Equal(t, "2 unjudged order", findings(replay(t, draft, audit.Filter{}, pay(1, allowed), pay(0, allowed))), "the newer log came first")
}

func TestAForgottenSessionIsNotJudged(t *testing.T) {
	long.Only(t, "it takes 45 MB of sessions to fill the history")
	var log bytes.Buffer
	log.WriteString(callAt(0, "first", "pay", allowed))
	const others = 45_000
	for i := range others {
		log.WriteString(callAt(0, fmt.Sprint(strings.Repeat("s", 1000), i), "pay", allowed))
	}
	log.WriteString(callAt(0, "first", "pay", allowed))
	c := replay(t, load(t, "name: p\nsession: {quotas: [{name: q, tool: function:pay, max: 1}]}"), audit.Filter{}, log.String())
	require.Zero(t, c.Narrower)
	require.InDelta(t, others, c.Same, 10)
	require.Equal(t, audit.GapSession, c.Groups[0].Gap)
}

func TestReplayHasBoundedGroups(t *testing.T) {
	var log strings.Builder
	for i := range audit.MaxRows + 5 {
		log.WriteString(callAt(0, "", fmt.Sprint("f", i), fmt.Sprintf(`"effect":"allow","rule":"r%d"`, i)))
	}
	c := replay(t, load(t, "name: p\ntools: {default: deny}"), audit.Filter{}, log.String())
	require.EqualValues(t, audit.MaxRows+5, c.Narrower)
	require.Len(t, c.Groups, audit.MaxRows+1)
	require.EqualValues(t, 5, c.Groups[0].Calls)
	require.Nil(t, c.Groups[0].Before)
}

func TestALogOfVersion1Replays(t *testing.T) {
	log, err := os.ReadFile("../../testdata/audit/v1.jsonl")
	require.NoError(t, err)
	written, err := os.ReadFile("../../testdata/audit/v1.yaml")
	require.NoError(t, err)
	require.Equal(t, "16 same", findings(replay(t, load(t, string(written)), audit.Filter{}, string(log))))

	enforced := load(t, strings.Replace(string(written), "mode: monitor", "", 1))
	c := replay(t, enforced, audit.Filter{}, string(log)+`{"log_version":1,`)
	require.Equal(t, "5 same; 1 unjudged addresses; 1 unjudged request; 2 narrower allow>deny; 3 unjudged touches; 4 unjudged arguments", findings(c))
	require.EqualValues(t, 1, c.Skipped)
	pushes := c.Groups[slices.IndexFunc(c.Groups, func(g audit.Group) bool { return g.Direction == audit.Narrower })]
	require.Equal(t, []audit.Target{{Name: "mcp:github/push_files", Calls: 2}}, pushes.Targets)
	require.Equal(t, []string{"v1.yaml:6:7", "p.yaml:21:16", "log:4"}, []string{pushes.Before.Source, pushes.After.Source, pushes.First})
}

func TestARequestWithNoModelIsReplayedByItsSubject(t *testing.T) {
	log := `{"log_version":1,"time":"2026-03-01T12:00:00Z","subject":{},"question":"model","effect":"deny","code":"suspended"}` + "\n"
	require.Equal(t, "1 same", findings(replay(t, load(t, "suspended: true"), audit.Filter{}, log)))
	require.Equal(t, "1 wider deny>allow", findings(replay(t, load(t, "routing: {regions: eu}"), audit.Filter{}, log)))
}
