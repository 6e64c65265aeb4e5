package review

import (
	"maps"
	"slices"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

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

// compareServers looks into each rule that tells apart a server which came under a
// catalog entry, or left it.
func (d *differ) compareServers() {
	changed := changedServers(d.sides[before], d.sides[after])
	if len(changed) == 0 {
		return
	}
	// naming counts, for each entry, the documents that have a rule for it or for its servers.
	naming := map[string]map[*document]bool{}
	for own, s := range d.sides {
		for in := range d.each(s, policy.KindPolicy, policy.KindPreferences) {
			if in.monitors() || own == before && d.sides[after].has[in.digest] {
				continue
			}
			var goals []*goal
			for _, l := range in.tools().listed {
				for _, slug := range d.entriesOver(l.Pattern) {
					if changed[slug] == nil || l.Kind != catalogKind && naming[slug][in] {
						continue
					}
					if naming[slug] == nil {
						naming[slug] = map[*document]bool{}
					}
					naming[slug][in], goals = true, append(goals, d.serverGoals(in, l, slug, changed[slug])...)
				}
			}
			d.pursueAll(in, goals)
		}
	}
	// Binding an entry takes its loosest server, which several documents together may leave.
	for _, slug := range slices.Sorted(maps.Keys(naming)) {
		if len(naming[slug]) > 1 && len(d.changes) == 0 {
			deployment := d.sides[after].deployment
			d.report(&goal{in: deployment, rule: "servers", at: deployment.at.Key("servers")}, NeedsReview, policy.Request{Bind: catalogKind + ":" + slug},
				"the entry covers other servers now, which may change whether it can be bound")
		}
	}
}

// entriesOver returns the catalog entry that a pattern is, or those over its server.
func (d *differ) entriesOver(p tools.Pattern) (slugs []string) {
	if p.Kind == catalogKind {
		return []string{p.Tool}
	}
	for _, own := range d.sides {
		if server := own.servers[p.Group]; server != nil && p.Kind == "mcp" {
			slugs = append(slugs, server.slugs...)
		}
	}
	return slugs
}

func (d *differ) serverGoals(in *document, l tools.Listed, slug string, servers []owned) (goals []*goal) {
	add := func(p tools.Pattern, blames bool) {
		for strict := range d.sides {
			t := d.toolGoal(&goal{strict: strict, in: in, rule: l.Name, at: l.At}, p, verdict.Deny, func(stricter verdict.Decision) bool {
				return blames && byPolicy(stricter) == in.isPolicy() && (!in.isPolicy() || stricter.Policy() == in.name)
			})
			t.slugs, goals = []string{slug}, append(goals, t.goal)
		}
	}
	// Under a rule for a server, only the entry's binding can change.
	if l.Kind != catalogKind {
		add(l.Pattern, false)
		return goals
	}
	for _, server := range servers {
		if in.mayUse(server) {
			add(tools.Pattern{Kind: "mcp", Group: server.id, Prefix: true}, true)
		}
	}
	return goals
}
