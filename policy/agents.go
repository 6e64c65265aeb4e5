package policy

import (
	"cmp"
	"slices"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/egress"
	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/engine/stable"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// Agent is what an agent's author declares, and what an admin has certified.
type Agent struct {
	// Name is the agent of the subjects that this describes.
	Name        string `json:"name,omitzero"`
	Description string `json:"description,omitzero" bylaw:"free,prose"`
	// Scope may name one tenant, for which this wholly replaces a common agent.
	Scope Scope `json:"scope,omitzero"`

	// Certified lists the levels that it may start at. One does not imply another.
	Certified []code.Level `json:"certified,omitzero" bylaw:"word"`
	// Bindings lists the tools and groups that the agent uses. It limits no call.
	Bindings []string `json:"bindings,omitzero" bylaw:"free,tool"`
	// Capabilities declares the agent's own tools, and the network that they need.
	Capabilities []Capability `json:"capabilities,omitzero"`
}

// Capability is a group of an agent's own tools, and the network that they need.
type Capability struct {
	ID      string           `json:"id" bylaw:"short,caseless"`
	Tools   []tools.Declared `json:"tools,omitzero"`
	Network egress.Reach     `json:"network,omitzero"`
}

// Preferences are an admin's defaults for one agent or, with a user in their
// scope, that user's overrides. They can loosen a default, and never a policy.
type Preferences struct {
	Name        string `json:"name,omitzero"`
	Description string `json:"description,omitzero" bylaw:"free,prose"`
	// Scope names one agent, and may name one tenant and one user.
	Scope Scope `json:"scope,omitzero"`

	Tools *tools.Rules `json:"tools,omitzero"`
	// Network is keyed by a capability's id.
	Network map[string]egress.Access `json:"network,omitzero" bylaw:"caseless"`
}

// checkSingleScope returns a checked scope that may have only some keys, each with one value.
func (l *loader) checkSingleScope(kind Kind, s Scope, at verdict.Place, keys ...string) Scope {
	s = l.confine(l.checkScope(s, at), at)
	for i, list := range s.lists() {
		switch key := scopeKeys[i]; {
		case len(*list) == 0:
		case !slices.Contains(keys, key):
			l.problems.Add(at.Key(key), "a document of kind %s cannot be scoped to a %s; remove it, or write a policy", kind, key)
		case len(*list) > 1:
			l.problems.Add(at.Key(key), "a document of kind %s belongs to one %s; write one for each", kind, key)
		}
	}
	return s
}

func (a Agent) check(l *loader, at verdict.Place, _ bool) {
	if !l.admit(KindAgent, &a.Name, &at) {
		return
	}
	a.Scope = l.checkSingleScope(KindAgent, a.Scope, at.Key("scope"), "tenant", "agent")
	if agents := a.Scope.Agent; len(agents) == 1 && agents[0] != a.Name {
		l.problems.Add(at.Key("name"), "the agent %s is scoped to the agent %s; make the two the same", text.Quote(a.Name), text.Quote(agents[0]))
	}
	l.claim(KindAgent, a.Scope.Tenant, at)
	l.keep(a, at)
}

func (p Preferences) check(l *loader, at verdict.Place, clean bool) {
	if !l.admit(KindPreferences, &p.Name, &at) || !l.countItems(at, p.items) {
		return
	}
	before := len(l.problems)
	p.Scope = l.checkSingleScope(KindPreferences, p.Scope, at.Key("scope"), "tenant", "agent", "user")
	switch first, taken := l.findSameIdentity(p); {
	case !clean || len(l.problems) > before:
	case p.Scope.Agent == nil:
		l.problems.Add(at.Key("scope"), "preferences belong to one agent; add it to their scope")
	case taken:
		l.problems.Add(at.Key("scope"), "other preferences have the same scope (%s); join the two", first)
	case p.Tools == nil && p.Network == nil:
		l.problems.Add(at, "the preferences have no rule section; give them tools or network")
	}
	l.keep(p, at)
}

// owner is whose an agent's document or some preferences are.
type owner struct{ tenant, user string }

// agentIndex holds the numbers, plus one, of the documents for one agent's name.
type agentIndex struct {
	documents, preferences stable.Map[owner, int]
	// tenanted is set once some preferences have named a tenant.
	tenanted bool
}

// agentNumbers holds the new numbers of agents' documents or preferences, by the agent's
// name and their owner. Each is kept plus one, so that 0 means that it was dropped.
type agentNumbers map[string]map[owner]int

func (n agentNumbers) set(e *Entry, number int) {
	if e.kind != KindAgent && e.kind != KindPreferences {
		return
	}
	id := e.identity()
	if n[id.name] == nil {
		n[id.name] = map[owner]int{}
	}
	n[id.name][id.owner] = number + 1
}

func (n agentNumbers) drop(e *Entry) { n.set(e, -1) }

// renumber brings the indexes of the agents that a change concerns up to date.
func (s *Set) renumber(kind Kind, changes agentNumbers) {
	indexes := make(map[string]*agentIndex, len(changes))
	for name, numbers := range changes {
		index := *cmp.Or(s.agents.Get(name), &agentIndex{})
		indexes[name] = &index
		if kind == KindAgent {
			index.documents = index.documents.With(numbers)
			continue
		}
		for whose := range numbers {
			index.tenanted = index.tenanted || whose.tenant != ""
		}
		index.preferences = index.preferences.With(numbers)
	}
	s.agents = s.agents.With(indexes)
}

// agentDocumentsOf returns what the set holds for a subject beyond policies, or nil.
func (s *Set) agentDocumentsOf(subject *Subject) *engine.AgentDocuments {
	index := s.agents.Get(subject.Agent)
	readsSubject := s.tools.ReadsSubject() || s.sessions.ReadsSubject()
	if index == nil && subject.Capability == "" && !readsSubject {
		return nil
	}
	// One allocation holds the documents and their list of preferences.
	block := &struct {
		engine.AgentDocuments
		preferences [engine.MaxPreferences]int
	}{}
	documents := &block.AgentDocuments
	*documents = engine.AgentDocuments{Agent: engine.NoAgent, Capability: subject.Capability, Preferences: block.preferences[:0]}
	if readsSubject {
		documents.Subject = new(cloneSubject(*subject))
		// A project that bylaw supplies for a quota must not change what a condition says.
		documents.Subject.Project = sessionengine.NamedProject(subject)
	}
	if index != nil {
		index.find(subject, documents)
	}
	return documents
}

func (x *agentIndex) find(subject *Subject, documents *engine.AgentDocuments) {
	documents.Agent = x.documents.Get(owner{tenant: subject.Tenant}) - 1
	if !documents.HasAgent() {
		documents.Agent = x.documents.Get(owner{}) - 1
	}
	add := func(whose owner) {
		if number := x.preferences.Get(whose); number != 0 {
			documents.Preferences = append(documents.Preferences, number-1)
		}
	}
	layer := func(user string) {
		if x.tenanted && subject.Tenant != "" {
			add(owner{subject.Tenant, user})
		}
		add(owner{"", user})
	}
	if subject.User != "" {
		layer(subject.User)
	}
	layer("")
}
