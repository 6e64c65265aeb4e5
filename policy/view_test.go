package policy_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/egress"
	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/routing"
	"github.com/bylaw/bylaw/tools"
)

var support = policy.Subject{Tenant: "acme", Project: "support", Agent: "helpdesk", Groups: []string{"staff"}}

func examples(t testing.TB) *policy.Set { return load(t, policy.Files("../examples/policies")) }

func TestZeroValuesDeny(t *testing.T) {
	decisions := []verdict.Decision{{}}
	for _, view := range []policy.View{{}, new(policy.Set).For(support), (*policy.Set)(nil).For(support)} {
		limits, d := view.DecideCode(code.Limits{})
		require.Zero(t, limits)
		require.Empty(t, view.FilterTools([]string{"mcp:a/x"}))
		require.Error(t, view.CheckPublish(code.Node{}))
		decisions = append(decisions, d, view.DecideTool(tools.Call{Name: "mcp:a/x"}), view.Bind("mcp"),
			view.DecideHost("a.com"), view.DecideURL("https://a.com"), view.DecideModel("m"))
	}
	_, alone := new(code.Index).Decide(code.Limits{})
	decisions = append(decisions, alone, (*tools.Index)(nil).Decide(tools.Call{Name: "mcp:a/x"}), new(tools.Index).Bind("mcp"),
		new(egress.Index).Decide("a.com"), new(egress.Index).DecideURL("https://a.com"), new(routing.Index).Decide("m"))
	for _, d := range decisions {
		require.Equal(t, verdict.Deny, d.Effect)
		require.Equal(t, verdict.NoPolicy, d.Code())
		require.ErrorContains(t, d.Err(), "no policy")
	}
}

func TestDecidingAllocatesNothing(t *testing.T) {
	set := examples(t)
	view, addr := set.For(support), netip.MustParseAddr("2606:2800:220:1::1")
	call := func(name string) func() { return func() { view.DecideTool(tools.Call{Name: name}) } }
	for name, decide := range map[string]func(){
		"listed tool":    call("mcp:github/merge_pull_request"),
		"unlisted tool":  call("MCP:Notion/Delete a page"),
		"catalog":        call("mcp:stripe/cancel_subscription"),
		"monitored tool": call("mcp:github/push_files"),
		"invalid tool":   call("mcp:github/*"),
		"host":           func() { view.DecideHost("API.Stripe.com.:443") },
		"unlisted host":  func() { view.DecideHost("example.com") },
		"address":        func() { view.DecideHost("[2606:2800:220:1::1]:443") },
		"resolved":       func() { view.DecideHost("files.slack.com", addr, addr) },
		"URL":            func() { view.DecideURL("https://user@api.github.com/a?b") },
		"banned URL":     func() { view.DecideURL("https://pastebin.com/a") },
		"model":          func() { view.DecideModel("llama", "Financial") },
		"code":           func() { view.DecideCode(code.Limits{Seconds: 100}) },
		"a passing view": func() { set.For(support).DecideHost("api.github.com") },
	} {
		allocations.AssertNone(t, decide, name)
	}
}

func TestAViewServesManyGoroutines(t *testing.T) {
	view := load(t, file("{mode: monitor, tools: {default: deny}}\n---\n{name: q, tools: {ask: [mcp:a, mcp:b]}}")).For(policy.Subject{})
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			server := []string{"mcp:a", "mcp:b"}[i%2]
			for range 500 {
				d := view.DecideTool(tools.Call{Name: server + "/x"})
				assert.Equal(t, server, d.Rule())
				assert.Len(t, d.Monitored(), 1)
			}
		})
	}
	group.Wait()
}

func TestDecisionsHoldNoSecrets(t *testing.T) {
	set := examples(t)
	view := set.For(support)
	var log bytes.Buffer
	logger := slog.New(slog.NewJSONHandler(&log, nil))
	for _, d := range []verdict.Decision{
		view.DecideTool(tools.Call{Name: "mcp:github/delete_file", JSON: []byte(`{"token":"s3cret"}`)}),
		view.DecideURL("https://ada:s3cret@example.com/s3cret?key=s3cret"),
		view.DecideURL("https://ada:s3cret@exa mple.com/s3cret"),
		view.DecideURL("https://pastebin.com/s3cret"),
		view.DecideHost("https://ada:s3cret@example.com/"),
		set.DecideJSON([]byte(`{"tool":"mcp:a/x","args":{"s3cret":s3cret}}`)).Decision,
	} {
		require.False(t, d.Allowed())
		logger.Info("decided", "decision", d)
		require.NotContains(t, fmt.Sprintf("%v %#v %s %s", d.Err(), d, d.AppendJSON(nil), &log), "s3cret")
	}
	require.Contains(t, log.String(), `"decision":{"effect":"deny","target":"mcp:github/delete_file","code":"policy_tool_forbidden","policy":"company"`)
}

func TestErrIsNilOnlyForAnAllow(t *testing.T) {
	view := examples(t).For(support)
	require.NoError(t, view.Bind("mcp:github/get_me").Err())
	err := view.Bind("mcp:github/merge_pull_request").Err()
	require.ErrorContains(t, err, "policy company, rule mcp:github/merge_pull_request, ../examples/policies/company.yaml:")
	refusal, _ := errors.AsType[*verdict.Error](err)
	require.Equal(t, verdict.Ask, refusal.Decision.Effect)

	both := view.DecideTool(tools.Call{Name: "mcp:github/get_me", JSON: []byte("{}"), Args: map[string]any{}})
	require.Equal(t, verdict.InvalidRequest, both.Code())
}

func TestLimitsThatNobodySetsAreUnlimited(t *testing.T) {
	limits, _ := load(t, file("code: {memory_mb: 64}")).For(policy.Subject{}).DecideCode(code.Limits{Network: true})
	require.Equal(t, code.Limits{Seconds: code.Unlimited, MemoryMB: 64}, limits)
}

func TestTablesShowOnlyTheTenantsOwn(t *testing.T) {
	view := load(t, file(`
{scope: {tenant: acme}, tools: {deny: [function:ours]}}
---
{name: q, scope: {tenant: globex}, tools: {deny: [function:theirs]}}
---
kind: deployment
servers: {wiki: {tools: Read}, vault: {tenant: globex, tools: open}}
models: [{id: a}, {id: b, tenant: globex}, {id: a, tenant: acme, region: de}]
`)).For(policy.Subject{Tenant: "acme"})
	require.Equal(t, []string{"function:ours", "mcp:wiki/Read"}, view.KnownTools())
	rows := view.Models()
	require.Len(t, rows, 1)
	require.Equal(t, "de", rows[0].Model.Region)
}

func TestEachOfManyTenantsGetsItsOwnPolicy(t *testing.T) {
	sources := []policy.Source{file("tools: {deny: [function:all]}")}
	for i := range 1000 {
		tenant := fmt.Sprint("t", i)
		sources = append(sources, policy.Policy{
			Name: "own", Scope: policy.Scope{Tenant: []string{tenant}}, Tools: &tools.Rules{Deny: tools.Named("function:" + tenant)},
		})
	}
	set := load(t, sources...)
	for i := range 1000 {
		subject := policy.Subject{Tenant: fmt.Sprint("t", i)}
		require.True(t, denies(set, subject, "function:all") && denies(set, subject, "function:"+subject.Tenant))
		require.False(t, denies(set, subject, fmt.Sprint("function:t", i+1)))
	}
}

func TestScopesTooLargeToIndexStillMatchExactly(t *testing.T) {
	var values []string
	for i := range 100 {
		values = append(values, fmt.Sprint(i))
	}
	set := load(t, policy.Policy{Name: "p", Scope: policy.Scope{Tenant: values, Agent: values, Group: values}, Tools: &tools.Rules{Deny: tools.Named("mcp")}})
	require.True(t, denies(set, policy.Subject{Tenant: "1", Via: values, Groups: []string{"x", "3"}}, "mcp:a/x"))
	require.True(t, denies(set, policy.Subject{Tenant: "1", Via: []string{"x", "2"}, Groups: []string{"3"}}, "mcp:a/x"))
	require.False(t, denies(set, policy.Subject{Tenant: "1", Agent: "2", Groups: []string{"x"}}, "mcp:a/x"))
	require.False(t, denies(set, policy.Subject{Tenant: "1", Agent: "x", Groups: values}, "mcp:a/x"))
}

func TestImportGraph(t *testing.T) {
	const module = "github.com/bylaw/bylaw/"
	deciders := []string{module + "tools", module + "files", module + "egress", module + "code", module + "routing"}
	banned := map[string][]string{
		"policy":            {"github.com/spf13/", "modernc.org/", "github.com/jackc/", "github.com/modelcontextprotocol/", "go.opentelemetry.io/", "testing"},
		"enforce":           {"github.com/spf13/", "modernc.org/", "github.com/jackc/", "github.com/modelcontextprotocol/", "go.opentelemetry.io/", "database/sql", "testing"},
		"enforce/otelbylaw": {"go.opentelemetry.io/otel/sdk", "go.opentelemetry.io/otel/exporters"},
		"session":           {"modernc.org/", "github.com/jackc/", "database/sql", "gopkg.in/yaml"},
		"approval/sqlstore": {"modernc.org/", "github.com/jackc/"},
		"policy/verdict":    {module + "internal/match", module + "tools", module + "egress", module + "code", module + "routing"},
	}
	for _, decider := range deciders {
		banned[strings.TrimPrefix(decider, module)] = append([]string{"gopkg.in/yaml"}, deciders...)
	}
	for pkg, prefixes := range banned {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .Deps "\n"}}`, module+pkg).Output()
		require.NoError(t, err)
		require.Contains(t, string(out), "strings")
		for dep := range strings.FieldsSeq(string(out)) {
			require.True(t, dep != module+"policy" || pkg == "approval/sqlstore" || strings.HasPrefix(pkg, "enforce"), "%s imports policy", pkg)
			for _, prefix := range prefixes {
				require.False(t, strings.HasPrefix(dep, prefix), "%s imports %s", pkg, dep)
			}
		}
	}
}
