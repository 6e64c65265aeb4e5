package tools

import (
	"maps"
	"slices"

	"github.com/bylaw/bylaw/internal/fold"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Call is one use of a tool.
type Call struct {
	// Name is the tool's full name, such as "mcp:github/create_issue".
	Name string
	// JSON or Args holds the arguments. A call with both is invalid.
	JSON []byte
	Args map[string]any
}

// Index holds compiled rules. It is immutable and safe for concurrent use.
type Index struct {
	servers *servers
	tables  []*table
	all     verdict.Selection
}

// Decide answers a call by all the index's policies.
func (x *Index) Decide(call Call) verdict.Decision { return x.DecideFor(&x.all, &call) }

// DecideFor answers a call by the selected policies.
func (x *Index) DecideFor(selection *verdict.Selection, call *Call) verdict.Decision {
	if call.JSON != nil && call.Args != nil {
		return twoArguments.Decide(call.Name, 0)
	}
	q := query{name: name{text: call.Name}, hash: fold.Hash(call.Name), tenant: selection.Tenant}
	var reason *verdict.Reason
	var m match
	var monitors uint64
	for _, layer := range selection.Layers() {
		t := x.tables[layer.Bank]
		if flaw := x.match(t, &q, &m); flaw != wellFormed {
			return badName.Decide(call.Name, uint32(flaw))
		}
		reason = reason.Or(t.strictest(&m, layer.Enforced))
		monitors |= layer.Monitor
	}
	if reason == nil {
		if reason = unrestricted; m.broad == nil {
			return unselected(selection, call.Name)
		}
	}
	d := reason.Decide(call.Name, 0)
	if monitors != 0 {
		selection.Try(&d, func(bank int, mask uint64) *verdict.Reason { return x.answer(bank, mask, &q) })
	}
	return d
}

// unselected answers where no policy applies.
func unselected(selection *verdict.Selection, tool string) verdict.Decision {
	if flaw := (&name{text: tool}).split(); flaw != wellFormed {
		return badName.Decide(tool, uint32(flaw))
	}
	return selection.Refusal.Or(unrestricted).Decide(tool, 0)
}

// query is a name being looked up in one table after another.
type query struct {
	name
	hash   uint32
	tenant string
	// slugs, if set, stands for a server just added from those catalog entries.
	slugs []string
}

// match finds the patterns of a table that name the query's tool. A name that
// a rule spells is known to be well formed, so only other names are split.
func (x *Index) match(t *table, q *query, m *match) flaw {
	exact := t.exact.Find(q.hash, q.text)
	if q.open {
		exact = nil
	}
	if q.toolStart == 0 && (exact == nil || t.catalogued != 0) {
		if flaw := q.split(); flaw != wellFormed {
			return flaw
		}
	}
	if exact != nil {
		m.narrow, m.broad = exact, exact.broad
	} else {
		m.narrow, m.broad = t.chains(&q.name)
	}
	if m.slugs = q.slugs; t.catalogued != 0 && q.kind == mcp && q.slugs == nil {
		m.slugs = x.servers.covering(q.group(), q.tenant)
	}
	return wellFormed
}

// answer returns what some policies of one bank say of a well-formed name.
func (x *Index) answer(bank int, mask uint64, q *query) *verdict.Reason {
	var m match
	x.match(x.tables[bank], q, &m)
	return x.tables[bank].strictest(&m, mask)
}

// Known lists, sorted, the tools of the tenant's servers and those that the
// selected policies name in full.
func (x *Index) Known(selection *verdict.Selection) []string {
	spellings := map[string]string{}
	for _, layer := range selection.Layers() {
		for tool, n := range x.tables[layer.Bank].exact.All() {
			if n.all&(layer.Enforced|layer.Monitor) != 0 {
				spellings[tool] = tool
			}
		}
	}
	for _, server := range x.servers.byID.All() {
		for _, tool := range server.tools {
			if server.existsFor(selection.Tenant) {
				spellings[fold.Lower(tool)] = tool
			}
		}
	}
	known := slices.Sorted(maps.Keys(spellings))
	for i, key := range known {
		known[i] = spellings[key]
	}
	return known
}
