package policy_test

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

func effectOf(v policy.View, tool string) verdict.Effect {
	return v.DecideTool(tools.Call{Name: tool}).Effect
}

// generation is two policies that set the same number, each in another limit.
func generation(n int) policy.Source {
	return file(fmt.Sprintf("{name: a, code: {max_seconds: %d}}\n---\n{name: b, code: {memory_mb: %[1]d}}", n))
}

func TestEachDecisionComesFromOneWholeSet(t *testing.T) {
	const reloads = 10_000
	live := policy.NewLive(load(t, generation(1)))
	view := live.For(policy.Subject{})
	var revisions sync.Map
	revisions.Store(1, live.Set().Revision())
	var landed atomic.Int64
	var deciders sync.WaitGroup
	for range 3 {
		deciders.Go(func() {
			for atLeast := 0; atLeast < reloads; runtime.Gosched() {
				atLeast = int(landed.Load())
				limits, d := view.DecideCode(code.Limits{})
				revision, _ := revisions.Load(limits.Seconds)
				if limits.Seconds != limits.MemoryMB || limits.Seconds < atLeast || revision != d.Revision() {
					t.Errorf("after reload %d the limits are %v, from revision %s and not %s", atLeast, limits, d.Revision(), revision)
					return
				}
			}
		})
	}
	for n := 2; n <= reloads; n++ {
		assert.NoError(t, live.Update(func(current *policy.Set) (next *policy.Set, err error) {
			if next, err = current.With(generation(n)); n%2 == 0 {
				next, err = policy.New(generation(n))
			}
			revisions.Store(n, next.Revision())
			return next, err
		}))
		landed.Store(int64(n))
	}
	deciders.Wait()
}

func overrides(user string) policy.Preferences {
	return policy.Preferences{Scope: policy.Scope{Agent: []string{"coder"}, User: []string{user}}}
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	live := policy.NewLive(load(t, file("tools: {deny: mcp:shell}")))
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for i := range 40 {
				own := overrides(fmt.Sprint("user-", writer, "-", i))
				own.Tools = &tools.Rules{Ask: tools.Named("mcp:a")}
				assert.NoError(t, live.Put(own))
				assert.NoError(t, live.Update(func(current *policy.Set) (*policy.Set, error) {
					shared, _ := policy.Find(current, overrides("ada"))
					shared.Tools = cmp.Or(shared.Tools, &tools.Rules{})
					shared.Tools.Deny = append(shared.Tools.Deny, tools.Named(fmt.Sprint("mcp:a/", writer, "-", i))...)
					return current.With(shared)
				}))
			}
		})
	}
	writers.Wait()
	for writer := range 8 {
		for i := range 40 {
			require.Equal(t, verdict.Ask, effectOf(live.For(policy.Subject{Agent: "coder", User: fmt.Sprint("user-", writer, "-", i)}), "mcp:a/x"))
			require.Equal(t, verdict.Deny, effectOf(live.For(policy.Subject{Agent: "coder", User: "ada"}), fmt.Sprint("mcp:a/", writer, "-", i)))
		}
	}
}

func TestOneOverrideIsChangedWithoutCompilingTheRest(t *testing.T) {
	var all strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&all, "---\n{kind: preferences, scope: {agent: coder, user: u%d}, tools: {ask: mcp:a/x}}\n", i)
	}
	base, flipped := load(t, file(all.String())), overrides("u7")
	flipped.Tools = &tools.Rules{Allow: tools.Named("mcp:a/x")}
	var next *policy.Set
	require.Less(t, testing.AllocsPerRun(3, func() { next, _ = base.With(flipped) }), 200.0)

	u7 := policy.Subject{Agent: "coder", User: "u7"}
	require.Equal(t, verdict.Allow, effectOf(next.For(u7), "mcp:a/x"))
	require.Equal(t, verdict.Ask, effectOf(base.For(u7), "mcp:a/x"), "the old set has changed")
	for i := range 300 {
		flipped.Scope.User = []string{fmt.Sprint("u", i)}
		var err error
		if next, err = next.With(flipped); i%3 == 0 {
			next, err = next.Without(flipped)
		}
		require.NoError(t, err)
	}
	for i := range 400 {
		d := next.For(policy.Subject{Agent: "coder", User: fmt.Sprint("u", i)}).DecideTool(tools.Call{Name: "mcp:a/x"})
		switch {
		case i >= 300:
			require.Equal(t, 2*i+2, d.Source().Line)
		case i%3 == 0:
			require.Equal(t, verdict.NoPolicy, d.Code())
		default:
			require.True(t, d.Allowed())
		}
	}
}

func TestViewsFollowOrStay(t *testing.T) {
	var live policy.Live
	groups := []string{"staff"}
	view := live.For(policy.Subject{Groups: groups})
	groups[0] = "other"
	require.Equal(t, verdict.Deny, effectOf(view, "mcp:a/x"))

	changed := view.Changed()
	require.NoError(t, live.Put(file("scope: {group: staff}\ntools: {ask: mcp}")))
	<-changed
	pinned, changed := view.Pinned(), view.Changed()
	require.Nil(t, pinned.Changed())
	require.Error(t, live.Put(file("tools: {deny: mcp}\n---\nname: q\ntools: {deny: nonsense}")))
	require.ErrorIs(t, live.Remove(policy.Policy{Name: "q"}), policy.ErrNoDocument)
	require.ErrorContains(t, live.Remove(policy.Policy{Name: "p"}), "no document")
	select {
	case <-changed:
		t.Fatal("a failed update changed the set")
	default:
	}

	require.NoError(t, live.Put(file("tools: {deny: mcp}")))
	require.Equal(t, verdict.Deny, effectOf(view, "mcp:a/x"))
	require.Equal(t, verdict.Ask, effectOf(pinned, "mcp:a/x"))
	allocations.AssertNone(t, func() { effectOf(view, "mcp:a/x") })
}

func TestAnUploadCannotReplaceWhatOthersSet(t *testing.T) {
	upload := func(yaml string) policy.Source {
		return policy.Within(policy.Scope{Tenant: []string{"acme"}}, []policy.Kind{policy.KindPolicy}, file(yaml))
	}
	set := load(t, upload("{name: own, tools: {deny: mcp:a}}"), file(`
{name: security, scope: {tenant: acme}, tools: {deny: mcp:b}}
---
{name: shared, scope: {tenant: [acme, globex]}, tools: {deny: mcp:c}}`))
	for _, source := range []policy.Source{
		upload("{name: security, tools: {default: allow}}"), upload("{name: shared, tools: {default: allow}}"),
		file("{name: shared, scope: {tenant: acme}, tools: {default: allow}}"),
	} {
		_, err := set.With(source)
		require.ErrorContains(t, err, "p.yaml:1:8: another policy is named")
	}
	next, err := set.With(upload("{name: own, tools: {default: allow}}"))
	require.NoError(t, err)
	require.Equal(t, verdict.Allow, effectOf(next.For(policy.Subject{Tenant: "acme"}), "mcp:a/x"))
}

func TestANewDeploymentChecksTheDocumentsThatStay(t *testing.T) {
	own := policy.Policy{Name: "own", Tools: &tools.Rules{Deny: tools.Named("mcp:b")}}
	set := load(t, own, file("tools: {deny: mcp_catalog:hub}\n---\n{kind: deployment, catalog: {hub: {}}}"))
	own.Tools.Deny[0].Tools[0] = "mcp:c"
	_, err := set.Without(policy.Deployment{})
	require.ErrorContains(t, err, `p.yaml:1:15: the tool name "mcp_catalog:hub"`)

	next, err := set.With(file("{kind: deployment, catalog: {hub: {}}, servers: {a: {catalog: hub}}}"))
	require.NoError(t, err)
	require.Equal(t, "p.yaml:1:15", next.For(policy.Subject{}).DecideTool(tools.Call{Name: "mcp:a/x"}).Source().String())
	require.Equal(t, verdict.Deny, effectOf(next.For(policy.Subject{}), "mcp:b/x"), "the set reads its caller's structs")
}

func TestHooksHearEachDecisionOnce(t *testing.T) {
	live := policy.NewLive(load(t, file("tools: {ask: mcp}")))
	var heard []string
	hook := func(e policy.Event) {
		heard = append(heard, fmt.Sprint(e.Subject.User, " ", e.Question, " ", e.Asked, " ", e.Effect))
	}
	viewer := policy.Observe(policy.Observe(live, hook), func(e policy.Event) { assert.Equal(t, live.Set().Revision(), e.Revision()) })
	view := viewer.For(policy.Subject{User: "ada"})
	view.DecideTool(tools.Call{Name: "mcp:a/x"})
	require.NoError(t, live.Put(file("tools: {deny: mcp}")))
	view.Pinned().Asks(tools.Call{Name: "mcp:a/x"})
	view.Bind("mcp")
	view.DecideURL("https://example.com/a")
	view.DecideHost("localhost")
	view.DecideCode(code.Limits{})
	view.DecideModel("m")
	view.DecideStart(1)
	policy.Decide(viewer, policy.Request{Subject: policy.Subject{User: "bo"}, Model: "m"})
	policy.Decide(viewer, policy.Request{})
	view.FilterTools([]string{"mcp:a/x"})
	require.Equal(t, []string{
		"ada tool mcp:a/x ask", "ada tool mcp:a/x deny", "ada bind mcp deny", "ada url https://example.com/a allow", "ada host localhost deny",
		"ada code  allow", "ada model m allow", "ada start  deny", "bo model m allow", "   deny",
	}, heard)
}
