package review

import (
	"maps"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/routing"
	"github.com/bylaw/bylaw/tools"
)

// servedGoal looks for a subject in a document's scope that only one side has a policy for.
func (d *differ) servedGoal(in *document) *goal {
	g := &goal{in: in, rule: "scope", at: in.at.Key("scope"), unserved: true}
	g.try = func(s *scene) lead {
		// A tenant that only one side lists is not the doing of a document for all.
		listed := d.sides[before].lists(s.subject.Tenant) != d.sides[after].lists(s.subject.Tenant)
		if s.refuses[before] == s.refuses[after] || listed && in.kind != "" && in.scope.Tenant == nil {
			return 0
		}
		if g.strict = before; s.refuses[after] {
			g.strict = after
		}
		reported := len(d.changes)
		if in.isPolicy() && !in.monitors() {
			p := pair{g.strict, d.none, in}
			for _, allows := range slices.Concat(d.toolGoals(p), d.hostGoals(p)) {
				allows.try(s)
			}
		}
		d.reportServed(s, g, len(d.changes) > reported)
		return 0
	}
	return g
}

// reportServed shows what one side allows with no rule for it. A chat always may start.
func (d *differ) reportServed(s *scene, g *goal, shown bool) {
	requests := []policy.Request{{Host: s.unlisted("")}, {Code: &code.Limits{}}}
	for call := range s.calls(kinds[0]) {
		requests = append(requests, policy.Request{Tool: call.String()})
		break
	}
	for id := range s.models("*") {
		if s.views[g.loose()].DecideModel(id).Allowed() {
			requests = append(requests, policy.Request{Model: id})
			break
		}
	}
	for _, r := range requests {
		if r.Subject = s.subject; d.sides[g.loose()].set.Decide(r).Effect != verdict.Deny {
			d.found(g, r)
			shown = true
		}
	}
	if r := startOf(s); !shown {
		r.Subject.Run = "chat"
		d.found(g, r)
	}
	g.done = true
}

func (d *differ) compareDeployments() {
	old, draft := d.sides[before], d.sides[after]
	anyone := d.scene(policy.Subject{})
	for strict, own := range d.sides {
		p := pair{strict, own.deployment, d.sides[1-strict].deployment}
		d.pursue(anyone, slices.Concat(d.hostGoals(p), d.codeGoals(p), d.catalogGoals(p)))
	}
	d.compareTenants()

	// What the deployment lists changes what unchanged rules mean.
	servers, models := changedServers(old, draft), changedModels(old, draft)
	connectors := !slices.Equal(old.connectors, draft.connectors) || (old.connectors == nil) != (draft.connectors == nil)
	if len(servers)+len(models) == 0 && !connectors {
		return
	}
	for strict, own := range d.sides {
		for in := range d.each(own, policy.KindPolicy, policy.KindPreferences) {
			if in.monitors() {
				continue
			}
			goals := d.serverGoals(strict, in, servers)
			if connectors {
				goals = append(goals, d.connectorGoals(strict, in)...)
			}
			for _, list := range in.modelLists() {
				for _, id := range models {
					if list.key != configurations && d.mayUse(in, id) {
						goals = append(goals, d.modelGoal(&goal{strict: strict, in: in, rule: list.setting(), at: list.at}, in, list, id.id))
					}
				}
			}
			d.pursueAll(in, goals)
		}
	}
}

// compareTenants looks into each tenant that only one side lists, and into all the
// others where only one side has a list.
func (d *differ) compareTenants() {
	old, draft := d.sides[before], d.sides[after]
	if slices.Equal(old.tenants, draft.tenants) {
		return
	}
	at := draft.deployment.at.Key("tenants")
	if draft.tenants == nil {
		at = old.deployment.at.Key("tenants")
	}
	for _, tenant := range sorted(slices.AppendSeq(slices.Concat(old.tenants, draft.tenants, []string{""}), maps.Keys(d.others().policies)), itself) {
		if tenant == everyone || old.lists(tenant) == draft.lists(tenant) {
			continue
		}
		in := nothing()
		if tenant != "" {
			in.scope.Tenant = []string{tenant}
		}
		g := d.servedGoal(in)
		g.rule, g.at = "tenants", at
		d.pursueAll(in, []*goal{g})
	}
}

// catalogGoals is for the entries that only the other side has, which cannot be bound here.
func (d *differ) catalogGoals(p pair) (goals []*goal) {
	own := sorted(slices.Collect(maps.Keys(p.mine.deployment.Catalog)), word)
	for _, slug := range slices.Sorted(maps.Keys(p.theirs.deployment.Catalog)) {
		if holds(own, word(slug)) {
			continue
		}
		g := p.goal(p.theirs, catalogKind+":"+word(slug), p.theirs.at.Key("catalog").Key(slug))
		g.try = func(s *scene) lead {
			if s.views[g.loose()].Bind(g.rule).Effect == verdict.Deny {
				return owningTenant
			}
			return d.found(g, policy.Request{Subject: s.subject, Bind: g.rule})
		}
		goals = append(goals, g)
	}
	return goals
}

// owned is a server or a model, with the tenant that it exists for.
type owned struct{ id, tenant string }

func (d *differ) mayUse(in *document, o owned) bool {
	return o.tenant == "" || in.scope.Tenant == nil || holds(in.scope.Tenant, o.tenant)
}

// changedServers returns, by slug, the servers that came under a catalog entry or left it.
func changedServers(old, draft *side) map[string][]owned {
	changed := map[string][]owned{}
	for _, sides := range [][2]*side{{old, draft}, {draft, old}} {
		for _, id := range slices.Sorted(maps.Keys(sides[0].servers)) {
			own, other := sides[0].servers[id], sides[1].servers[id]
			for _, slug := range own.slugs {
				if other == nil || other.tenant != own.tenant || !holds(other.slugs, slug) {
					changed[slug] = append(changed[slug], owned{id, own.tenant})
				}
			}
		}
	}
	return changed
}

func (d *differ) serverGoals(own int, in *document, changed map[string][]owned) (goals []*goal) {
	if len(changed) == 0 {
		return nil
	}
	for _, l := range in.tools().listed {
		if l.Kind != catalogKind {
			continue
		}
		for _, server := range changed[l.Tool] {
			for strict := range d.sides {
				if d.mayUse(in, server) && (own == after || !d.sides[after].has[in.digest]) {
					t := d.toolGoal(&goal{strict: strict, in: in, rule: l.Name, at: l.At}, tools.Pattern{Kind: "mcp", Group: server.id, Prefix: true},
						verdict.Deny, func(stricter verdict.Decision) bool {
							return byPolicy(stricter) == in.isPolicy() && (!in.isPolicy() || stricter.Policy() == in.name)
						})
					t.slugs, goals = []string{l.Tool}, append(goals, t.goal)
				}
			}
		}
	}
	return goals
}

// changedModels returns the models that were added, removed, moved or given another type.
func changedModels(old, draft *side) (changed []owned) {
	count := map[routing.Model]int{}
	all := slices.Concat(old.deployment.deployment.Models, draft.deployment.deployment.Models)
	for i, m := range all {
		all[i] = routing.Model{ID: strings.TrimSpace(m.ID), ProviderType: word(m.ProviderType), Region: word(m.Region), Tenant: strings.TrimSpace(m.Tenant)}
		count[all[i]]++
	}
	seen := map[owned]bool{}
	for _, m := range all {
		if o := (owned{m.ID, m.Tenant}); count[m] == 1 && !seen[o] {
			seen[o], changed = true, append(changed, o)
		}
	}
	return changed
}
