package policy_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

var allKinds = []policy.Kind{policy.KindPolicy, policy.KindAgent, policy.KindPreferences, policy.KindDeployment, policy.KindTest}

func from(tenant string, sources ...policy.Source) policy.Source {
	return policy.Within(policy.Scope{Tenant: []string{tenant}}, allKinds, sources...)
}

func fromUser(tenant, user string, sources ...policy.Source) policy.Source {
	return policy.Within(policy.Scope{Tenant: []string{tenant}, User: []string{user}}, []policy.Kind{policy.KindPreferences}, sources...)
}

func bundle(tenant, yaml string) policy.Source { return policy.Bundle(tenant, file(yaml)) }

func ask(viewer policy.Viewer, tenant, user, tool string) verdict.Decision {
	return viewer.For(policy.Subject{Tenant: tenant, User: user, Agent: "helper"}).DecideTool(tools.Call{Name: tool})
}

func TestOneTenantsFirstUploadChangesNothingForAnother(t *testing.T) {
	live := policy.NewLive(load(t, file("{kind: agent, name: helper}")))
	before := ask(live, "globex", "", "mcp:a/x")
	require.True(t, before.Allowed())
	require.NoError(t, live.Put(from("acme", file("{scope: {project: web}, tools: {deny: mcp}}"))))
	after := ask(live, "globex", "", "mcp:a/x")
	require.True(t, after.Allowed())
	require.Equal(t, before.Revision(), after.Revision())
	require.Equal(t, verdict.NoPolicy, ask(live, "acme", "", "mcp:a/x").Code())
}

func TestAnUploadDoesNotLetASubjectPastTheOperatorsScopes(t *testing.T) {
	set := load(t, file("{scope: {tenant: globex}, tools: {deny: mcp}}"), bundle("acme", "{kind: agent, name: helper}"))
	require.Equal(t, verdict.NoPolicy, ask(set, "acme", "", "mcp:a/x").Code())
}

func TestTheOperatorAndATenantLeaveEachOthersPoliciesAlone(t *testing.T) {
	limits := policy.Policy{Name: "limits", Scope: policy.Scope{Tenant: []string{"acme"}}}
	live := policy.NewLive(load(t, file("code: {}"), from("acme", file("{name: limits, tools: {deny: mcp:a}}"))))
	require.NoError(t, live.Put(file("{name: limits, scope: {tenant: acme}, tools: {deny: mcp:b}}")))
	require.Equal(t, "limits (tenant's)", ask(live, "acme", "", "mcp:a/x").Policy())
	require.Equal(t, "limits", ask(live, "acme", "", "mcp:b/x").Policy())

	require.NoError(t, live.Put(from("acme", policy.Removal(limits))))
	require.True(t, ask(live, "acme", "", "mcp:a/x").Allowed())
	require.ErrorIs(t, live.Put(from("acme", policy.Removal(limits))), policy.ErrNoDocument)
	require.ErrorContains(t, live.Put(from("globex", policy.Removal(limits))), "outside the scope")
	require.ErrorIs(t, live.Put(from("acme", policy.Removal(policy.Policy{Name: "p"}))), policy.ErrNoDocument)
	require.False(t, ask(live, "acme", "", "mcp:b/x").Allowed())

	require.NoError(t, live.Put(from("acme", file("{name: own, tools: {deny: mcp:c}}"))))
	require.NoError(t, live.Remove(limits, policy.Policy{Name: "own", Scope: limits.Scope}))
	require.True(t, ask(live, "acme", "", "mcp:b/x").Allowed() && ask(live, "acme", "", "mcp:c/x").Allowed())
}

func TestTheOperatorCannotReplaceAProjectsPolicyUnawares(t *testing.T) {
	web := policy.Scope{Project: []string{"web"}}
	set := load(t, policy.Within(web, allKinds, file("{name: limits, tools: {deny: mcp:a}}")), file("{name: common, code: {}}"))
	_, err := set.With(file("{name: limits, tools: {deny: mcp:b}}"))
	require.ErrorContains(t, err, "another policy is named")
	_, err = set.With(policy.Within(web, allKinds, policy.Removal(policy.Policy{Name: "common"})))
	require.ErrorIs(t, err, policy.ErrNoDocument)
}

func TestPuttingAnOldVersionBackDropsTheNewerDocuments(t *testing.T) {
	const first, second = "{name: a, tools: {deny: mcp:a}}", "{name: a, tools: {deny: mcp:b}}\n---\n{name: c, tools: {deny: mcp:c}}"
	for name, upload := range map[string]func(string) policy.Source{
		"file": func(yaml string) policy.Source { return from("acme", file(yaml)) },
		"bundle": func(yaml string) policy.Source {
			return policy.Bundle("acme", policy.Bytes(fmt.Sprint(len(yaml), ".yaml"), []byte(yaml)))
		},
	} {
		live := policy.NewLive(load(t, file("code: {}"), upload(first)))
		require.NoError(t, live.Put(fromUser("acme", "ada", file("{kind: preferences, scope: {agent: helper}, tools: {deny: mcp:d}}"))))
		revision := ask(live, "acme", "", "mcp:a/x").Revision()
		require.NoError(t, live.Put(upload(second)))
		require.NoError(t, live.Put(upload(first)))
		require.True(t, ask(live, "acme", "", "mcp:c/x").Allowed(), name)
		require.False(t, ask(live, "acme", "ada", "mcp:d/x").Allowed(), name)
		require.Equal(t, revision, live.Set().OfTenant("acme").Revision(), name)
	}
}

func TestAStoredSourceThatNoLongerLoadsDeniesOnlyItsOwn(t *testing.T) {
	override := func(user, rules string) policy.Source {
		return fromUser("initech", user, file("{kind: preferences, scope: {agent: helper}, tools: "+rules+"}"))
	}
	live := policy.NewLive(load(t, file("code: {}"), policy.Stored(
		bundle("acme", "tools: {deny: ["), bundle("umbrella", "tools: {deny: mcp_catalog:gone}"), bundle("globex", "tools: {deny: mcp:a}"),
		override("ada", "{dney: x}"), override("bo", "{deny: mcp_catalog:gone}"), override("cy", "{deny: mcp:a}"),
	)))
	for _, who := range [][2]string{{"acme", ""}, {"umbrella", "cy"}, {"initech", "ada"}, {"initech", "bo"}} {
		require.Equal(t, verdict.PolicyUnreadable, ask(live, who[0], who[1], "mcp:b/x").Code(), who)
		require.ErrorContains(t, live.Set().Unreadable(who[0]), "p.yaml:")
	}
	for _, who := range [][2]string{{"globex", ""}, {"initech", "cy"}} {
		require.True(t, ask(live, who[0], who[1], "mcp:b/x").Allowed(), who)
		require.False(t, ask(live, who[0], who[1], "mcp:a/x").Allowed(), who)
	}
	require.NoError(t, live.Set().Unreadable("globex"))

	// An override mends nothing but itself, and is not held up by the others.
	require.NoError(t, live.Put(fromUser("acme", "ada", file("{kind: preferences, scope: {agent: helper}, tools: {deny: mcp:a}}"))))
	require.Equal(t, verdict.PolicyUnreadable, ask(live, "acme", "ada", "mcp:b/x").Code())
	require.ErrorContains(t, live.Put(override("cy", "{deny: mcp_catalog:gone}")), "mcp_catalog:gone")
	removal := policy.Removal(policy.Preferences{Scope: policy.Scope{Agent: []string{"helper"}}})
	require.NoError(t, live.Put(policy.Bundle("acme"), bundle("umbrella", "code: {}"), fromUser("initech", "ada", removal), override("bo", "{deny: mcp:a}")))
	for _, tenant := range []string{"acme", "umbrella", "initech"} {
		require.NoError(t, live.Set().Unreadable(tenant))
	}

	require.NoError(t, live.Put(policy.Stored(bundle("globex", "kind: nonsense"))))
	require.Equal(t, verdict.PolicyUnreadable, ask(live, "globex", "", "mcp:b/x").Code())
	require.ErrorContains(t, live.Put(policy.Stored(file("kind: nonsense"))), "unknown kind", "only a tenant's can be left unread")
}

func TestATenantFollowsTheOperatorsChanges(t *testing.T) {
	live := policy.NewLive(load(t, file("{kind: deployment, catalog: {hub: {}}}"), bundle("acme", "tools: {deny: mcp_catalog:hub}")))
	view := live.For(policy.Subject{Tenant: "acme"})
	for i := range 100 {
		scope := []string{"", "scope: {tenant: acme},", "scope: {tenant: [acme, globex]},"}[i%3]
		require.NoError(t, live.Put(file(fmt.Sprintf("{name: n%d, %s tools: {deny: mcp:s%d}}", i%3, scope, i))))
		require.Equal(t, verdict.Deny, effectOf(view, fmt.Sprintf("mcp:s%d/x", i)))
		require.Equal(t, verdict.Allow, effectOf(view, fmt.Sprintf("mcp:s%d/x", i-3)))
	}
	allocations.AssertNone(t, func() { live.Set().For(policy.Subject{Tenant: "acme"}).DecideTool(tools.Call{Name: "mcp:a/x"}) })
	require.NoError(t, live.Remove(policy.Deployment{}))
	require.Equal(t, verdict.PolicyUnreadable, view.Bind("mcp:a").Code())
}

const operatorsServers = `
{name: common, tools: {deny: mcp_catalog:chat}, routing: {regions: eu}}
---
kind: deployment
tenants: [acme, globex, hidden-tenant]
catalog: {hub: {url: "https://hub.example.com"}, chat: {url: "https://chat.example.com"}}
servers: {wiki: {}, hidden-server: {tenant: hidden-tenant}}
models: [{id: shared, region: ie, aliases: default}, {id: hidden-model, tenant: hidden-tenant}]
---
{name: hidden-policy, scope: {tenant: hidden-tenant}, code: {}}
---
{name: both, scope: {tenant: [acme, hidden-tenant]}, code: {}}
---
{kind: test, cases: {subject: {tenant: hidden-tenant}, code: {}, expect: allow}}`

func TestTenantsHaveTheirOwnServersAndModels(t *testing.T) {
	const denyHub = "\n---\ntools: {deny: mcp_catalog:hub}"
	set := load(t, file(operatorsServers),
		bundle("acme", "{kind: deployment, servers: {github: {catalog: hub}}, models: {id: own, region: ie}}"+denyHub),
		bundle("globex", "{kind: deployment, servers: {github: {tools: search}, talk: {url: 'https://chat.example.com/'}}}"+denyHub))
	require.False(t, ask(set, "acme", "", "mcp:github/x").Allowed())
	require.True(t, ask(set, "globex", "", "mcp:github/x").Allowed())
	require.Equal(t, "common", ask(set, "globex", "", "mcp:talk/x").Policy())
	require.Equal(t, verdict.OtherTenant, ask(set, "globex", "", "mcp:hidden-server/x").Code())
	require.Equal(t, []string{"mcp:github/search"}, set.For(policy.Subject{Tenant: "globex"}).KnownTools())
	require.Equal(t, "common", set.For(policy.Subject{Tenant: "acme"}).DecideModel("own").Policy(), "the operator believes the tenant's region")

	for yaml, want := range map[string]string{
		"servers: {Wiki: {}}":   "the operator has a server",
		"models: {id: default}": "default",
		"servers: {a: {catalog: hub, url: 'https://elsewhere.example.com'}}": "has another URL",
		"servers: {a: {tenant: globex}}":                                     "outside the scope",
		"tools: {builtin:bash: {}}":                                          "only the operator can set tools",
		"network: {workflow: {allow: [{cidr: 10.0.0.0/8}]}}":                 "only the operator can set network",
		"catalog: {own: {}}":                                                 "only the operator can set catalog",
	} {
		_, err := set.With(bundle("acme", "kind: deployment\n"+yaml))
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "p.yaml:2:")
	}
}

func TestATenantsConnectorsAddToTheOperators(t *testing.T) {
	const rules = "{name: own, tools: {deny: [app:mail, app:crm]}}"
	set := load(t, file("{kind: deployment, connectors: mail}\n---\n{kind: agent, name: helper, certified: open}"), bundle("acme", rules+"\n---\n{kind: deployment, connectors: crm}"), bundle("globex", rules))
	for tenant, allowed := range map[string]bool{"acme": true, "globex": false} {
		_, d := set.For(policy.Subject{Tenant: tenant, Agent: "helper"}).DecideStart(1)
		require.Equal(t, allowed, d.Allowed(), d)
	}
}

func TestOfTenantShowsNothingOfOthers(t *testing.T) {
	whole := load(t, file(operatorsServers), bundle("globex", "{name: hidden-upload, code: {}}"),
		bundle("acme", "{kind: test, cases: {tool: mcp:wiki/x, expect: allow}}"))
	set := whole.OfTenant("acme")
	var names []string
	for e := range set.Entries() {
		document, _ := e.Open()
		text, err := policy.YAML(document)
		require.NoError(t, err)
		require.NotRegexp(t, "hidden|globex", string(text))
		names = append(names, string(e.Kind())+" "+e.Name())
	}
	require.Equal(t, []string{"deployment ", "policy common", "policy both", "test "}, names)
	require.Len(t, set.RunTests(), 1)
	require.Len(t, whole.RunTests(), 2)
	require.Equal(t, verdict.NoPolicy, ask(set, "globex", "", "mcp:a/x").Code())
	for _, tenant := range []string{"acme", "hidden-tenant"} {
		require.Equal(t, ask(whole, tenant, "", "mcp:a/x").Revision(), whole.OfTenant(tenant).Revision())
	}
	next, err := set.With(bundle("acme", "tools: {deny: mcp}"))
	require.NoError(t, err)
	require.False(t, ask(next, "acme", "", "mcp:a/x").Allowed())
}

func TestAnOverrideHidesOtherPreferencesOnlyWhileItLasts(t *testing.T) {
	const preferences = "{kind: preferences, scope: {tenant: acme, user: ada, agent: helper}, tools: {deny: mcp:%s}}"
	scope := policy.Scope{Tenant: []string{"acme"}, User: []string{"ada"}, Agent: []string{"helper"}}
	for _, first := range []policy.Source{file(fmt.Sprintf(preferences, "a")), bundle("acme", fmt.Sprintf(preferences, "a"))} {
		live := policy.NewLive(load(t, policy.Bytes("common.yaml", []byte("code: {}")), first))
		denied := func() []string {
			return slices.DeleteFunc([]string{"a", "b", "c"}, func(server string) bool { return ask(live, "acme", "ada", "mcp:"+server+"/x").Allowed() })
		}
		override := fromUser("acme", "ada", policy.Bytes("ada.yaml", fmt.Appendf(nil, preferences, "b")))
		require.NoError(t, live.Put(override))
		require.Equal(t, []string{"b"}, denied())
		require.NoError(t, live.Put(fromUser("acme", "ada", policy.Removal(policy.Preferences{Scope: scope}))))
		require.Equal(t, []string{"a"}, denied())

		require.NoError(t, live.Put(override))
		found, _ := policy.Find(live.Set(), policy.Preferences{Scope: scope})
		found.Tools.Deny = append(found.Tools.Deny, tools.Named("mcp:c")...)
		require.NoError(t, live.Put(found))
		require.Equal(t, []string{"b", "c"}, denied())
	}
}

func TestNoConcurrentPutIsLost(t *testing.T) {
	live := policy.NewLive(load(t, file("code: {}")))
	const writers, puts = 8, 25
	var all sync.WaitGroup
	for w := range writers {
		all.Go(func() {
			for i := range puts {
				var source policy.Source = policy.Policy{Name: fmt.Sprint(w, "-", i), Tools: &tools.Rules{Deny: tools.Named(fmt.Sprintf("mcp:s%d-%d", w, i))}}
				if w%4 != 0 {
					source = from(fmt.Sprint("t", w%4), source)
				}
				assert.NoError(t, live.Put(source))
			}
		})
	}
	all.Wait()
	for w := range writers {
		for i := range puts {
			require.False(t, ask(live, fmt.Sprint("t", w%4), "", fmt.Sprintf("mcp:s%d-%d/x", w, i)).Allowed())
		}
	}
}
