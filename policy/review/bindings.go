package review

import (
	"iter"
	"math"
	"slices"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// bindingIndex finds agents' bindings by their tools and their tenant.
type bindingIndex struct {
	*world
	lists map[bindingKey][]*alike
	// named holds each agent's own, by its name.
	named map[string][]*alike
	alike map[alikeKey]*alike
}

// bindingKey has everyone for any tenant, and "" for any kind or group.
type bindingKey struct{ tenant, kind, group string }

// alike is bindings that get the same answer, whoever else is in the subject.
type alike struct{ bindings []binding }

type alikeKey struct {
	tools.Pattern
	tenant string
	// agent is set for one that other documents tell from the rest.
	agent *document
}

// indexBindings indexes those of a side's bindings that are wanted.
func (w *world) indexBindings(s *side, wanted func(binding) bool) *bindingIndex {
	x := &bindingIndex{w, map[bindingKey][]*alike{}, map[string][]*alike{}, map[alikeKey]*alike{}}
	for agent := range w.each(s, policy.KindAgent) {
		for _, b := range agent.bindings() {
			if wanted(b) {
				x.add(b)
			}
		}
	}
	return x
}

func (x *bindingIndex) add(b binding) {
	key, d := alikeKey{Pattern: b.Pattern}, x.others()
	if b.agent.scope.Tenant != nil {
		key.tenant = b.agent.scope.Tenant[0]
	}
	if name := b.agent.name; b.Kind == "capability" || d.singledOut[name] || len(d.tenantsOf[name]) > 0 {
		key.agent = b.agent
	}
	if x.alike[key] == nil {
		x.alike[key] = &alike{}
		kind, group := region(b.Pattern)
		for _, tenant := range [...]string{key.tenant, everyone} {
			for _, under := range [...]bindingKey{{tenant, "", ""}, {tenant, kind, ""}, {tenant, kind, group}} {
				x.lists[under] = append(x.lists[under], x.alike[key])
			}
		}
	}
	x.alike[key].bindings = append(x.alike[key].bindings, b)
	x.named[b.agent.name] = append(x.named[b.agent.name], &alike{[]binding{b}})
}

// region returns a pattern's kind, and its one group or else anyGroup.
func region(p tools.Pattern) (kind, group string) {
	switch {
	case p.Kind == catalogKind:
		return "mcp", anyGroup
	case p.Group == "":
		return p.Kind, anyGroup
	}
	return p.Kind, p.Group
}

// meeting yields the bindings that may share a tool with a pattern, among those that a subject could have.
func (x *bindingIndex) meeting(p tools.Pattern, subject policy.Subject) iter.Seq[*alike] {
	if subject.Agent != "" {
		return slices.Values(x.named[subject.Agent])
	}
	kind, group := region(p)
	tenants, groups := []string{everyone}, []string{""}
	if subject.Tenant != "" {
		tenants = []string{"", subject.Tenant}
	}
	if group != anyGroup {
		groups = []string{group, anyGroup}
	}
	return func(yield func(*alike) bool) {
		for _, tenant := range tenants {
			for _, group := range groups {
				if slices.ContainsFunc(x.lists[bindingKey{tenant, kind, group}], func(a *alike) bool { return !yield(a) }) {
					return
				}
			}
		}
	}
}

// where yields each binding that meets a pattern, in the scene that its agent makes of
// a subject, if something holds there. The first of those that are alike answers for all,
// and at most some of them are given.
func (x *bindingIndex) where(subject policy.Subject, p tools.Pattern, holds func(*scene, binding) bool, most int) iter.Seq2[*scene, binding] {
	return func(yield func(*scene, binding) bool) {
		for a := range x.meeting(p, subject) {
			given := 0
			for _, b := range a.bindings {
				if tenants := b.agent.scope.Tenant; tenants != nil && subject.Tenant != "" && tenants[0] != subject.Tenant {
					break
				}
				s := x.sceneWith(subject, b.agent)
				if given++; given > most || !holds(s, b) {
					break
				}
				if !yield(s, b) {
					return
				}
			}
		}
	}
}

// narrowing is some tools that became stricter for a subject, by a document with a scope.
type narrowing struct {
	tools.Pattern
	subject policy.Subject
	scope   policy.Scope
}

// agent returns the document of the subject's agent on a side.
func (s *scene) agent(side int) *document {
	for _, e := range s.views[side].Entries() {
		if e.Kind() == policy.KindAgent {
			return s.open(e)
		}
	}
	return s.none
}

func (d *document) binds(b binding) bool {
	return slices.ContainsFunc(d.bindings(), func(own binding) bool { return own.Pattern == b.Pattern })
}

func newlyDenied(s *scene, b binding) bool {
	return s.views[after].Bind(b.name).Effect == verdict.Deny && s.views[before].Bind(b.name).Effect != verdict.Deny
}

// findForbidden reports the existing bindings that the draft would deny: for each
// agent in its own scope, and in each scope where tools became stricter.
func (d *differ) findForbidden() {
	if len(d.changes) == 0 {
		return
	}
	rest := d.indexBindings(d.sides[after], func(b binding) bool {
		s := d.sceneWith(policy.Subject{}, b.agent)
		return !newlyDenied(s, b) || !d.forbid(s, b, b.agent.scope)
	})
	visited := map[[3]string]bool{}
	for i := 0; i < len(d.narrowed) && len(rest.alike) > 0; i++ {
		n := d.narrowed[i]
		kind, group := region(n.Pattern)
		if key := [...]string{describeSubject(n.subject), kind, group}; !visited[key] {
			visited[key] = true
			for s, b := range rest.where(n.subject, n.Pattern, newlyDenied, math.MaxInt) {
				d.forbid(s, b, n.scope)
			}
		}
	}
}

// sceneWith returns the scene of a subject that runs an agent.
func (w *world) sceneWith(subject policy.Subject, agent *document) *scene {
	if subject.Agent = agent.name; agent.scope.Tenant != nil {
		subject.Tenant = agent.scope.Tenant[0]
	}
	return w.scene(subject)
}

// forbid reports a newly denied binding, if the scene's agent has it on both sides.
func (d *differ) forbid(s *scene, b binding, scope policy.Scope) bool {
	if s.agent(after) != b.agent && !s.refuses[after] || !s.agent(before).binds(b) {
		return false
	}
	note := "the agent " + text.Quote(b.agent.name) + " has this binding"
	d.report(&goal{in: &document{scope: scope}, rule: b.name, at: b.at}, Narrower, policy.Request{Subject: s.subject, Bind: b.name}, note).Forbidden = true
	return true
}
