package toolengine

import (
	"slices"
	"strings"
	"sync"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/stable"
	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Preferences are an admin's defaults or a user's overrides for one agent. They
// can loosen what comes after them, and never a policy.
type Preferences struct {
	Rules *Rules
	// Personal is set for a user's.
	Personal bool
}

// Agent is the tools that an agent's author declares.
type Agent struct {
	Capabilities []Capability
	// Bindings are only checked to be names that can be bound.
	Bindings []string

	// At optionally names the agent and says where it was written.
	At verdict.Place
}

// Capability is a group of an agent's own tools.
type Capability struct {
	ID    string
	Tools []Declared
}

// Declared is one tool of a capability. With neither of the other fields, it is denied.
type Declared struct {
	Name string `json:"name" bylaw:"short,caseless"`
	// RecommendedPolicy is the tool's effect until a preference sets one.
	RecommendedPolicy *verdict.Effect `json:"recommended_policy,omitzero"`
	// RequiresConfirmation makes it ask, where no effect is recommended.
	RequiresConfirmation bool `json:"requires_confirmation,omitzero"`
}

// DeclaredEffect returns an agent's default for its tool.
func DeclaredEffect(d *Declared) verdict.Effect {
	switch {
	case d.RecommendedPolicy != nil:
		return min(*d.RecommendedPolicy, verdict.Allow)
	case d.RequiresConfirmation:
		return verdict.Ask
	}
	return verdict.Deny
}

// readAgent turns an agent's tools into rules, and returns their names.
func (r *reader) readAgent(number int, agent *Agent) (names []string) {
	r.checkBindings(agent.Bindings, agent.At.Key("bindings"))
	listAt := agent.At.Key("capabilities")
	var seen fold.Map[bool]
	for i, c := range agent.Capabilities {
		id, toolsAt := strings.TrimSpace(c.ID), listAt.Index(i).Key("tools")
		if text.Flaw(id) != "" || strings.ContainsAny(id, "/*") {
			r.problems.Add(listAt.Index(i).Key("id"), `a capability needs an id, with no "/", "*" or invisible character`)
			continue
		}
		for j, tool := range c.Tools {
			at := toolsAt.Index(j)
			full := name{text: "capability:" + id + "/" + strings.TrimSpace(tool.Name)}
			if flaw := full.split(); flaw != wellFormed {
				r.problems.Add(at, "the tool name %s %s", text.Quote(full.text), flaw.describe(full.text))
				continue
			}
			if seen.Get(full.text) != nil {
				r.problems.Add(at, "the tool %s is declared twice; keep one", text.Quote(full.text))
				continue
			}
			seen.Put(full.text)
			e := entry{
				pattern: pattern{full}, written: full.text, line: int32(at.Line), column: int32(at.Column),
				list: &list{policy: number, effect: DeclaredEffect(&tool), author: verdict.ByAgent, at: at},
			}
			e.text = fold.Lower(e.text)
			r.entries = append(r.entries, e)
			names = append(names, full.text)
		}
	}
	slices.Sort(names)
	return names
}

func (r *reader) checkBindings(bindings []string, at verdict.Place) {
	for i, binding := range bindings {
		binding = strings.TrimSpace(binding)
		complaint := runTogether(binding, at.Index(i).RunOn())
		if complaint == "" && (&name{text: binding}).split() != wellFormed {
			_, complaint = r.servers.parseBinding(binding)
		}
		if complaint != "" {
			r.problems.Add(at.Index(i), "the binding %s %s", text.Quote(binding), complaint)
		}
	}
}

var builtIn = sync.OnceValue(func() *table {
	r := reader{problems: new(verdict.Problems), conditions: &conditions{}}
	r.read(0, &Rules{
		Ask: Named("builtin:delegate_to_agent"),
		Allow: Named("builtin:store_get", "builtin:store_set", "builtin:store_delete", "builtin:store_list",
			"builtin:memory_remember", "builtin:memory_forget", "builtin:memory_search", "builtin:memory_list",
			"builtin:set_schedule", "builtin:set_reminder"),
	}, verdict.BuiltIn)
	return r.build()
})

// builtInDefault is the only preference of a subject with no agent or preferences.
func builtInDefault(q *query) *decision.Reason {
	t := builtIn()
	if n := t.exact.Find(q.hash, q.text); n != nil && !q.open {
		return t.reason(n.first)
	}
	return nil
}

// preferences holds the documents that stand below the policies.
type preferences struct {
	tables, agentTables []*table
	// prefixBits has, for each of the preferences, a bit for how the names that it has
	// rules for begin. It spares most calls a look at the subject's overrides.
	prefixBits stable.List[uint64]
	declared   stable.List[[]string] // by agent
}

// prefixBit picks one of 64 bits by how a name begins. A short name could begin in any way.
func prefixBit(name string) uint64 {
	if len(name) < 8 {
		return ^uint64(0)
	}
	return 1 << (fold.Start(name) >> 58)
}

func (c *compiler) addPreferences(p preferences, from engine.Numbers, all []Preferences, agents []Agent) *preferences {
	p.tables, p.agentTables = stable.Before(p.tables, from.Preferences), stable.Before(p.agentTables, from.Agents)
	allPrefixBits, declared := make([]uint64, 0, len(all)), make([][]string, 0, len(agents))
	for bank := range slices.Chunk(all, engine.BankSize) {
		r := c.newReader()
		for number, own := range bank {
			first, prefixBits := len(r.entries), uint64(0)
			if own.Rules != nil && own.Personal {
				r.read(number, own.Rules, verdict.ByUser)
			} else if own.Rules != nil {
				r.read(number, own.Rules, verdict.ByAdmin)
			}
			for _, e := range r.entries[first:] {
				start, _, _ := strings.Cut(e.text, anyGroup)
				if e.kind == catalog {
					start = ""
				}
				prefixBits |= prefixBit(start)
			}
			allPrefixBits = append(allPrefixBits, prefixBits)
		}
		p.tables = append(p.tables, r.build())
	}
	for bank := range slices.Chunk(agents, engine.BankSize) {
		r := c.newReader()
		for number := range bank {
			declared = append(declared, r.readAgent(number, &bank[number]))
		}
		p.agentTables = append(p.agentTables, r.build())
	}
	p.prefixBits, p.declared = p.prefixBits.From(from.Preferences, allPrefixBits), p.declared.From(from.Agents, declared)
	return &p
}

// mayHavePreference reports, cheaply, whether anything below the policies may name a tool.
func (p *preferences) mayHavePreference(documents *engine.AgentDocuments, tool string) bool {
	return mayHaveDefault(tool) || documents != nil && p.mayName(documents, tool)
}

func (p *preferences) mayName(documents *engine.AgentDocuments, tool string) bool {
	if p == nil {
		return false
	}
	var prefixBits uint64
	for _, number := range documents.Preferences {
		prefixBits |= *p.prefixBits.At(number)
	}
	return prefixBits&prefixBit(tool) != 0
}

// mayHaveDefault tells the built-in and capability tools from the rest, by their first letter.
func mayHaveDefault(tool string) bool {
	letter := firstLetter(tool)
	return letter == 'b' || letter == 'c'
}

// firstLetter returns a name's first letter in lower case.
func firstLetter(tool string) byte {
	if tool == "" {
		return 0
	}
	return tool[0] | ('a' - 'A')
}

// eachPreference visits the documents below the policies that may name a tool,
// in the order in which they are asked, until visit returns false.
func (p *preferences) eachPreference(documents *engine.AgentDocuments, tool string, visit func(t *table, number int) bool) {
	if p == nil {
		return
	}
	if documents != nil && len(documents.Preferences) > 0 {
		start := prefixBit(tool)
		for _, number := range documents.Preferences {
			if *p.prefixBits.At(number)&start != 0 && !visit(p.tables[number/engine.BankSize], number%engine.BankSize) {
				return
			}
		}
	}
	switch {
	case !mayHaveDefault(tool):
	case firstLetter(tool) == 'b':
		visit(builtIn(), 0)
	case documents.HasAgent():
		visit(p.agentTables[documents.Agent/engine.BankSize], documents.Agent%engine.BankSize)
	}
}

// preference returns the preference for a well-formed name, or nil.
func (x *Index) preference(q *query, selection *engine.Selection, call *Call) (reason *decision.Reason) {
	if x.preferences == nil {
		return nil
	}
	if firstLetter(q.text) == 'c' && !x.declares(selection.Documents, q) {
		return undeclared
	}
	if selection.Documents == nil {
		return builtInDefault(q)
	}
	// Layers are asked in turn. From the first with a condition on, the evaluator takes them all.
	var e *evaluator
	x.eachPreference(selection.Documents, q.text, func(t *table, number int) bool {
		d := x.document(t, number, q, selection.Tenant)
		if e == nil && !d.hasConditions() {
			reason = d.strictest()
			return !q.evaluator.settles(reason)
		}
		if e == nil {
			e = x.evaluatorFor(q, selection, call)
			e.documents = e.documents[:0]
		}
		e.documents = append(e.documents, d)
		return true
	})
	if e == nil {
		return reason
	}
	return e.explain(e.decide())
}

func (p *preferences) declares(documents *engine.AgentDocuments, q *query) bool {
	if !documents.HasAgent() || q.open {
		return false
	}
	n := p.agentTables[documents.Agent/engine.BankSize].exact.Find(q.hash, q.text)
	return n != nil && hasBit(n.all, documents.Agent%engine.BankSize)
}
