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

// Index holds compiled rules. It is immutable and safe for concurrent use. A nil
// or zero Index denies.
type Index struct {
	servers *servers
	tables  []*table
	all     *verdict.Selection
}

// Decide answers a call by all the index's policies.
func (x *Index) Decide(call Call) verdict.Decision {
	if x == nil || x.all == nil {
		return verdict.Decision{}
	}
	return x.DecideFor(x.all, &call)
}

// DecideFor answers a call by the selected policies.
func (x *Index) DecideFor(selection *verdict.Selection, call *Call) verdict.Decision {
	if call.JSON != nil && call.Args != nil {
		return twoArguments.Decide(call.Name, 0)
	}
	var q query
	q.text, q.hash, q.tenant = call.Name, fold.Hash(call.Name), selection.Tenant
	var reason *verdict.Reason
	var monitors uint64
	for _, layer := range selection.Layers() {
		reason = reason.Or(x.answer(layer.Bank, layer.Enforced, &q))
		monitors |= layer.Monitor
	}
	if reason == nil || q.flaw != wellFormed {
		if flaw := q.split(); flaw != wellFormed {
			return badName.Decide(call.Name, uint32(flaw))
		}
		reason = selection.Refusal.Or(unrestricted)
	}
	if monitors != 0 {
		reason = selection.Try(reason, func(bank int, mask uint64) *verdict.Reason { return x.answer(bank, mask, &q) })
	}
	return reason.Decide(call.Name, 0)
}

// query is a name being looked up in one table after another.
type query struct {
	name
	hash   uint32
	flaw   flaw
	tenant string
	// slugs, if set, stands for a server just added from those catalog entries.
	slugs []string
}

// answer returns what some policies of one bank say of a query, or nil. A name
// that a rule spells is known to be well formed, so only others are split.
func (x *Index) answer(bank int, mask uint64, q *query) *verdict.Reason {
	t := x.tables[bank]
	narrow := t.exact.Find(q.hash, q.text)
	if q.toolStart == 0 && (narrow == nil || t.catalogued&mask != 0) {
		if q.flaw = q.split(); q.flaw != wellFormed {
			return nil
		}
	}
	var broad *node
	if narrow != nil && !q.open {
		broad = narrow.broad
	} else {
		narrow, broad = t.chains(&q.name)
	}
	if t.catalogued&mask == 0 || q.kind != mcp {
		return t.strictest(narrow, broad, nil, mask)
	}
	slugs, entries := q.slugs, make([]*node, 0, 2)
	if slugs == nil {
		slugs = x.servers.covering(q.group(), q.tenant)
	}
	for _, slug := range slugs {
		if entry := t.catalog.Get(slug); entry != nil {
			entries = append(entries, entry)
		}
	}
	return t.strictest(narrow, broad, entries, mask)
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
