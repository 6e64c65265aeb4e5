package review

import (
	"iter"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// narrowing is a subject for which some tools became stricter, by a document with a scope.
type narrowing struct {
	subject policy.Subject
	scope   policy.Scope
}

// agentsByTenant holds agents under the tenant that owns each, and all under everyone.
type agentsByTenant map[string][]*document

func (a agentsByTenant) add(agent *document) {
	tenant := strings.Join(agent.scope.Tenant, "")
	a[tenant], a[everyone] = append(a[tenant], agent), append(a[everyone], agent)
}

// joining yields the agents that a subject could have, each with the subject that it makes.
func (a agentsByTenant) joining(s policy.Subject) iter.Seq2[*document, policy.Subject] {
	return func(yield func(*document, policy.Subject) bool) {
		agents := a[everyone]
		if s.Tenant != "" {
			agents = forTenant(a, s.Tenant)
		}
		for _, agent := range agents {
			if !join(s, agent.scope, false, func(larger policy.Subject) bool { return yield(agent, larger) }) {
				return
			}
		}
	}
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

// findForbidden reports the existing bindings that the draft would deny: for each
// agent in its own scope, and in each scope where tools became stricter.
func (d *differ) findForbidden() {
	if len(d.changes) == 0 {
		return
	}
	agents, everywhere := agentsByTenant{}, map[binding]bool{}
	for agent := range d.each(d.sides[after], policy.KindAgent) {
		if agent.agent.Bindings == nil {
			continue
		}
		agents.add(agent)
		for subject := range d.smallest(agent) {
			for _, b := range d.forbid(d.scene(subject), agent, agent.scope, nil) {
				everywhere[b] = true
			}
		}
	}
	visited := map[string]bool{}
	for i := 0; i < len(d.narrowed) && len(agents) > 0; i++ {
		n := d.narrowed[i]
		if key := describeSubject(n.subject); !visited[key] {
			visited[key] = true
			for agent, subject := range agents.joining(n.subject) {
				d.forbid(d.scene(subject), agent, n.scope, everywhere)
			}
		}
	}
}

func (d *differ) forbid(s *scene, agent *document, scope policy.Scope, known map[binding]bool) (forbidden []binding) {
	for _, b := range agent.bindings() {
		if known[b] || s.views[after].Bind(b.name).Effect != verdict.Deny || s.views[before].Bind(b.name).Effect == verdict.Deny ||
			s.agent(after) != agent && !s.refuses[after] || !s.agent(before).binds(b) {
			continue
		}
		forbidden = append(forbidden, b)
		note := "the agent " + text.Quote(agent.name) + " has this binding"
		d.report(&goal{in: &document{scope: scope}, rule: b.name, at: b.at}, Narrower, policy.Request{Subject: s.subject, Bind: b.name}, note).Forbidden = true
	}
	return forbidden
}
