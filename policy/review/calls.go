package review

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

const (
	anyGroup    = "*"
	catalogKind = "mcp_catalog"
)

// toolRules is a document's rules for tools. An agent's are the tools that it declares.
type toolRules struct {
	listed []tools.Listed
	// section is the terms of all its asks, and hasTerms is set if any has terms.
	section  *tools.Approval
	hasTerms bool
	slugs    []string
	// strictest is the strictest effect of a rule with no condition.
	strictest verdict.Effect

	// These are made when first needed.
	plain       map[tools.Pattern]*tools.Listed
	sorted      []tools.Pattern
	conditional map[condition]bool
}

func (d *document) tools() *toolRules {
	if d.toolRules != nil {
		return d.toolRules
	}
	r := &toolRules{strictest: verdict.Allow}
	if section := cmp.Or(d.policy.Tools, d.preferences.Tools); section != nil {
		section.At = d.at.Key("tools")
		r.listed, r.section = section.List(), section.Approval
	}
	for i, c := range d.agent.Capabilities {
		for j, tool := range c.Tools {
			p := tools.Pattern{Kind: "capability", Group: word(c.ID), Tool: word(tool.Name)}
			r.listed = append(r.listed, tools.Listed{Pattern: p, Name: p.String(), Effect: tool.Effect(), At: d.at.Key("capabilities").Index(i).Key("tools").Index(j)})
		}
	}
	r.hasTerms = r.section != nil
	for i := range r.listed {
		l := &r.listed[i]
		if !l.Rule.Conditional() {
			r.strictest = min(r.strictest, l.Effect)
		}
		if r.hasTerms = r.hasTerms || l.Rule != nil && l.Rule.Approval != nil; l.Kind == catalogKind {
			r.slugs = append(r.slugs, l.Tool)
		}
	}
	d.toolRules = r
	return r
}

// rule returns the rule with no condition for a pattern, or nil.
func (r *toolRules) rule(p tools.Pattern) *tools.Listed {
	if r.plain == nil {
		r.plain = make(map[tools.Pattern]*tools.Listed, len(r.listed))
		for i := range slices.Backward(r.listed) {
			if l := &r.listed[i]; !l.Rule.Conditional() {
				r.plain[l.Pattern] = l
			}
		}
	}
	return r.plain[p]
}

func comparePatterns(a, b tools.Pattern) int {
	if a.Kind != b.Kind {
		return strings.Compare(a.Kind, b.Kind)
	}
	if a.Group != b.Group {
		return strings.Compare(a.Group, b.Group)
	}
	return strings.Compare(a.Tool, b.Tool)
}

func (r *toolRules) patterns() []tools.Pattern {
	if r.sorted == nil {
		r.sorted = make([]tools.Pattern, len(r.listed))
		for i := range r.listed {
			r.sorted[i] = r.listed[i].Pattern
		}
		slices.SortFunc(r.sorted, comparePatterns)
	}
	return r.sorted
}

// inside returns the sorted patterns of one group whose tool begins as another's does.
func inside(sorted []tools.Pattern, p tools.Pattern) []tools.Pattern {
	sorted = sorted[sort.Search(len(sorted), func(i int) bool { return comparePatterns(sorted[i], p) >= 0 }):]
	return sorted[:sort.Search(len(sorted), func(i int) bool {
		return sorted[i].Kind != p.Kind || sorted[i].Group != p.Group || !strings.HasPrefix(sorted[i].Tool, p.Tool)
	})]
}

// covers reports whether one pattern names all that another does. It takes any
// server to be under any catalog entry.
func covers(p, q tools.Pattern) bool {
	switch {
	case p.Kind == "" || p == q:
		return true
	case p.Kind == catalogKind:
		return q.Kind == "mcp" && q.Group != anyGroup
	case q.Kind == catalogKind:
		q = tools.Pattern{Kind: "mcp", Group: anyGroup, Prefix: true}
	}
	return p.Kind == q.Kind && (p.Group == anyGroup || p.Group == q.Group) &&
		(p.Prefix && strings.HasPrefix(q.Tool, p.Tool) || !q.Prefix && p.Tool == q.Tool)
}

// builtIn is the tools that have a default with no document.
var builtIn = sync.OnceValue(func() (patterns []tools.Pattern) {
	set, _ := policy.New(policy.Agent{Name: "any"})
	for _, name := range set.For(policy.Subject{Agent: "any"}).KnownTools() {
		p, _ := tools.ParsePattern(name)
		patterns = append(patterns, p)
	}
	return patterns
})

var kinds = tools.Kinds()

// calls yields a tool for each way in which the scene's rules can match one under a
// pattern. So whatever is true of some call there is true of one of these.
func (s *scene) calls(p tools.Pattern) iter.Seq[tools.Pattern] {
	return func(yield func(tools.Pattern) bool) {
		if p.Kind != "" && p.Kind != catalogKind && p.Group != anyGroup && !p.Prefix {
			yield(p)
			return
		}
		lists := [][]tools.Pattern{builtIn()}
		for _, d := range s.all() {
			if patterns := d.tools().patterns(); len(patterns) > 0 {
				lists = append(lists, patterns)
			}
		}
		for _, real := range s.examples(p) {
			if !yield(real) {
				return
			}
		}
		for group := range s.groups(p, lists) {
			if !callsInGroup(group, lists, yield) {
				return
			}
		}
	}
}

// examples returns a few of the deployment's own tools under a pattern, since they
// show a change better than a made-up name.
func (s *scene) examples(p tools.Pattern) (found []tools.Pattern) {
	inventory := s.sides[len(s.sides)-1].inventory
	if p.Kind == "mcp" && p.Group != anyGroup {
		inventory = inside(inventory, p)
	}
	for _, tool := range inventory[:min(len(inventory), 256)] {
		if len(found) < 16 && p.Kind != catalogKind && covers(p, tool) {
			found = append(found, tool)
		}
	}
	return found
}

// groups yields a pattern's part in each group that rules tell from the others.
func (s *scene) groups(p tools.Pattern, lists [][]tools.Pattern) iter.Seq[tools.Pattern] {
	return func(yield func(tools.Pattern) bool) {
		switch {
		case p.Kind == "":
			for _, kind := range kinds {
				for group := range s.groups(kind, lists) {
					if !yield(group) {
						return
					}
				}
			}
			return
		case p.Kind != catalogKind && p.Group != anyGroup:
			yield(p)
			return
		}
		seen, slug := map[string]bool{anyGroup: true}, ""
		if p.Kind == catalogKind {
			p, slug = tools.Pattern{Kind: "mcp", Prefix: true}, p.Tool
		}
		once := func(group string) bool {
			if seen[group] {
				return true
			}
			seen[group], p.Group = true, group
			return yield(p)
		}
		if slug == "" && !s.namedGroups(p.Kind, lists, once) || p.Kind != "mcp" {
			return
		}
		for _, own := range s.sides {
			for _, server := range forTenant(own.covered, s.subject.Tenant) {
				if (slug == "" || holds(server.slugs, slug)) && !once(server.id) {
					return
				}
			}
		}
	}
}

// namedGroups yields a group that no rule names, and then those that one does.
func (s *scene) namedGroups(kind string, lists [][]tools.Pattern, yield func(string) bool) bool {
	if !yield(unused(func(group string) bool {
		return slices.ContainsFunc(s.sides, func(own *side) bool { return own.servers[group] != nil }) ||
			slices.ContainsFunc(lists, func(list []tools.Pattern) bool { return len(inside(list, tools.Pattern{Kind: kind, Group: group})) > 0 })
	})) {
		return false
	}
	for _, list := range lists {
		for list = beginning(list, func(p tools.Pattern) string { return p.Kind }, kind); len(list) > 0 && list[0].Kind == kind; {
			if !yield(list[0].Group) {
				return false
			}
			list = list[len(inside(list, tools.Pattern{Kind: kind, Group: list[0].Group})):]
		}
	}
	return true
}

func callsInGroup(p tools.Pattern, lists [][]tools.Pattern, yield func(tools.Pattern) bool) bool {
	if !p.Prefix {
		return yield(p)
	}
	var within [][]tools.Pattern
	for _, list := range lists {
		for _, group := range [...]string{p.Group, anyGroup} {
			if part := inside(list, tools.Pattern{Kind: p.Kind, Group: group, Tool: p.Tool}); len(part) > 0 {
				within = append(within, part)
			}
		}
	}
	if !yield(unnamed(p, within)) {
		return false
	}
	for _, part := range within {
		for _, q := range part {
			if q.Group = p.Group; q == p {
				continue
			}
			if q.Prefix {
				q = unnamed(q, within)
			}
			if !yield(q) {
				return false
			}
		}
	}
	return true
}

// unnamed returns a tool under a prefix that no longer pattern matches.
func unnamed(p tools.Pattern, within [][]tools.Pattern) tools.Pattern {
	spell := func(ending string) string {
		if tool := p.Tool + ending; p.Kind != "app" || strings.Contains(tool, ".") {
			return tool
		}
		return p.Tool + ending + ".example"
	}
	p.Prefix, p.Tool = false, spell(unused(func(ending string) bool {
		tool := spell(ending)
		return slices.ContainsFunc(within, func(part []tools.Pattern) bool {
			return slices.ContainsFunc(beginning(part, func(q tools.Pattern) string { return q.Tool }, tool[:len(p.Tool)+1]), func(q tools.Pattern) bool {
				return strings.HasPrefix(tool, q.Tool) && (q.Prefix || q.Tool == tool)
			})
		})
	}))
	return p
}

// catalogued returns the catalog entries that the scene's rules name, if they could
// bear on a pattern.
func (s *scene) catalogued(p tools.Pattern) (slugs []string) {
	if p.Kind == "" || p.Kind == "mcp" || p.Kind == catalogKind {
		for _, d := range s.all() {
			slugs = append(slugs, d.tools().slugs...)
		}
	}
	return sorted(slugs, itself)
}

// tenantMatters reports whether a tenant's own servers could match a pattern otherwise.
func (s *scene) tenantMatters(p tools.Pattern) bool {
	return s.subject.Tenant == "" && slices.ContainsFunc(s.sides, func(own *side) bool {
		if p.Kind == "mcp" && p.Group != anyGroup {
			server := own.servers[p.Group]
			return server != nil && server.tenant != "" && server.slugs != nil
		}
		return len(own.covered) > min(1, len(own.covered[""]))
	}) && s.catalogued(p) != nil
}

func byPolicy(d verdict.Decision) bool { return d.SetBy() == verdict.ByPolicy }
