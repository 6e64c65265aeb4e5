package policy

import (
	"slices"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/egress"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// Agent is what an agent's author declares, and what an admin has certified.
type Agent struct {
	// Name is the agent of the subjects that this describes.
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty" bylaw:"free"`
	// Scope may name one tenant, for which this wholly replaces a common agent.
	Scope Scope `json:"scope,omitzero"`

	Certified []code.Level `json:"certified,omitempty"`
	// Bindings lists the tools and groups that the agent uses. It limits no call.
	Bindings     []string     `json:"bindings,omitempty" bylaw:"free"`
	Capabilities []Capability `json:"capabilities,omitempty"`
}

// Capability is a group of an agent's own tools, and the network that they need.
type Capability struct {
	ID      string           `json:"id" bylaw:"short"`
	Tools   []tools.Declared `json:"tools,omitempty"`
	Network egress.Reach     `json:"network,omitzero"`
}

// Preferences are an admin's defaults for one agent or, with a user in their
// scope, that user's overrides. They can loosen a default, and never a policy.
type Preferences struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty" bylaw:"free"`
	// Scope names one agent, and may name one tenant and one user.
	Scope Scope `json:"scope,omitzero"`

	Tools *tools.Rules `json:"tools,omitempty"`
	// Network is keyed by a capability's id.
	Network map[string]egress.Access `json:"network,omitempty"`
}

// owner is whose an agent's document or some preferences are.
type owner struct{ tenant, user string }

// agentIndex numbers the documents of one agent's name.
type agentIndex struct {
	documents   map[string]int // by tenant
	preferences map[owner]int
	// tenanted is set when some preferences name a tenant.
	tenanted bool
}

func (l *loader) agentIndex(name string) *agentIndex {
	if l.agentsByName == nil {
		l.agentsByName = map[string]*agentIndex{}
	}
	if l.agentsByName[name] == nil {
		l.agentsByName[name] = &agentIndex{documents: map[string]int{}, preferences: map[owner]int{}}
	}
	return l.agentsByName[name]
}

// single returns the one value of each key of a scope, which may have only some keys.
func (l *loader) single(kind Kind, s Scope, at verdict.Place, keys ...string) (values [len(scopeKeys)]string) {
	s = l.confine(l.checkScope(s, at), at)
	for i, list := range s.lists() {
		switch key := scopeKeys[i]; {
		case len(*list) == 0:
		case !slices.Contains(keys, key):
			l.problems.Add(at.Key(key), "a document of kind %s cannot be scoped to a %s; remove it, or write a policy", kind, key)
		case len(*list) > 1:
			l.problems.Add(at.Key(key), "a document of kind %s belongs to one %s; write one for each", kind, key)
		default:
			values[i] = (*list)[0]
		}
	}
	return values
}

func (l *loader) addAgent(a Agent, at verdict.Place) {
	if !l.admit(KindAgent, &a.Name, &at) {
		return
	}
	scope := l.single(KindAgent, a.Scope, at.Key("scope"), "tenant", "agent")
	tenant, agent := scope[0], scope[2]
	if agent != "" && agent != a.Name {
		l.problems.Add(at.Key("name"), "the agent %s is scoped to the agent %s; make the two the same", text.Quote(a.Name), text.Quote(agent))
	}
	l.claim(KindAgent, []string{tenant}, at)
	l.agentIndex(a.Name).documents[tenant] = len(l.agents)
	l.agents = append(l.agents, placed[Agent]{a, at})
}

func (l *loader) addPreferences(p Preferences, at verdict.Place, clean bool) {
	if !l.admit(KindPreferences, &p.Name, &at) {
		return
	}
	before := len(l.problems)
	scope := l.single(KindPreferences, p.Scope, at.Key("scope"), "tenant", "agent", "user")
	agent, whose := scope[2], owner{tenant: scope[0], user: scope[3]}
	index := l.agentIndex(agent)
	switch first, taken := index.preferences[whose]; {
	case !clean || len(l.problems) > before:
	case agent == "":
		l.problems.Add(at.Key("scope"), "preferences belong to one agent; add it to their scope")
	case taken:
		l.problems.Add(at.Key("scope"), "other preferences have the same scope (%s); join the two", l.preferences[first].at)
	case p.Tools == nil && p.Network == nil:
		l.problems.Add(at, "the preferences have no rule section; give them tools or network")
	}
	index.preferences[whose], index.tenanted = len(l.preferences), index.tenanted || whose.tenant != ""
	if p.Scope.User = nil; whose.user != "" {
		p.Scope.User = []string{whose.user}
	}
	l.preferences = append(l.preferences, placed[Preferences]{p, at})
}

// shareAgents gives each deciding package its part of the agents and preferences.
func (l *loader) shareAgents(forTools *tools.Deployment, forEgress *egress.Deployment, forStart *code.Platform) {
	for _, a := range l.agents {
		at := a.at.Key("capabilities")
		declared, reach := tools.Agent{Bindings: a.value.Bindings, At: a.at}, egress.Agent{At: at}
		for _, c := range a.value.Capabilities {
			declared.Capabilities = append(declared.Capabilities, tools.Capability{ID: c.ID, Tools: c.Tools})
			reach.Capabilities = append(reach.Capabilities, egress.Capability{ID: c.ID, Network: c.Network})
		}
		forTools.Agents, forEgress.Agents = append(forTools.Agents, declared), append(forEgress.Agents, reach)
		forStart.Agents = append(forStart.Agents, code.Agent{Certified: a.value.Certified, At: a.at.Key("certified")})
	}
	forTools.Preferences, forEgress.Preferences = make([]tools.Preferences, len(l.preferences)), make([]egress.Preferences, len(l.preferences))
	for i, p := range l.preferences {
		forTools.Preferences[i].Personal = p.value.Scope.User != nil
		if p.value.Tools != nil {
			forTools.Preferences[i].Rules = new(*p.value.Tools)
			forTools.Preferences[i].Rules.At = p.at.Key("tools")
		}
		forEgress.Preferences[i] = egress.Preferences{Network: p.value.Network, At: p.at.Key("network")}
	}
}

// agencyOf returns what the set holds for a subject beyond policies, or nil.
func (s *Set) agencyOf(subject *Subject) *verdict.Agency {
	index := s.agents[subject.Agent]
	if index == nil && subject.Capability == "" && !s.tools.ReadsSubject() {
		return nil
	}
	block := &struct {
		verdict.Agency
		preferences [verdict.MaxPreferences]int
	}{}
	agency := &block.Agency
	agency.Agent, agency.Capability, agency.Preferences = verdict.NoAgent, subject.Capability, block.preferences[:0]
	if s.tools.ReadsSubject() {
		agency.Subject = new(*subject)
		agency.Subject.Groups, agency.Subject.Via = slices.Clone(subject.Groups), slices.Clone(subject.Via)
	}
	if index != nil {
		index.find(subject, agency)
	}
	return agency
}

func (x *agentIndex) find(subject *Subject, agency *verdict.Agency) {
	if number, ok := x.documents[subject.Tenant]; ok {
		agency.Agent = number
	} else if number, ok := x.documents[""]; ok {
		agency.Agent = number
	}
	add := func(whose owner) {
		if number, ok := x.preferences[whose]; ok {
			agency.Preferences = append(agency.Preferences, number)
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
