package toolengine

import (
	"iter"
	"slices"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/match/toolargs"
)

// A log may lack a call's arguments, and never has what its links led to. This file tells a
// replay whether an answer can depend on them.

// Needs says why a tool's name is not enough to answer its calls.
type Needs struct {
	// Conditions is set where a conditional rule names the tool.
	Conditions bool
	// Touches is set where rules on files or hosts apply, and the tool may name some.
	Touches bool
}

// Needs describes a well-formed name. Monitor policies play no part.
func (x *Index) Needs(selection *engine.Selection, tool string) (needs Needs) {
	q := newQuery(tool)
	if !q.wellFormed() {
		return needs
	}
	for _, layer := range selection.Layers() {
		if t := x.tables[layer.Bank]; t.conditional&layer.Enforced != 0 {
			d := x.document(t, 0, &q, selection.Tenant)
			needs.Conditions = needs.Conditions || t.conditionalPolicies(d.matches, d.entries)&layer.Enforced != 0
		}
	}
	x.eachPreference(selection.Documents, tool, func(t *table, number int) bool {
		d := x.document(t, number, &q, selection.Tenant)
		needs.Conditions = needs.Conditions || d.hasConditions()
		return true
	})
	needs.Conditions = needs.Conditions || x.MayRefuseAs(selection, tool, standsFor(tool))
	check := x.enforcedTouchCheck(selection, &anyCall)
	if check.hasRules() {
		described := x.describe(&q, selection.Tenant, make([]*toolargs.Tool, 0, 2))
		needs.Touches = check.files && slices.ContainsFunc(described, (*toolargs.Tool).MayTouchFiles) ||
			check.readsHosts() && slices.ContainsFunc(described, (*toolargs.Tool).MayReach)
	}
	return needs
}

// anyCall stands for a call that has arguments.
var anyCall = Call{JSON: []byte("{}")}

// NeedsLinks reports whether deciding a call compares a path with a rule, so that following
// links could change the answer. The call must not ask for them to be followed.
func (x *Index) NeedsLinks(selection *engine.Selection, call *Call) bool {
	if x.MayRefuseAs(selection, call.Name, standsFor(call.Name)) {
		return true
	}
	var reading Reading
	defer reading.Release()
	x.Read(selection, call, &reading)
	e := reading.query.evaluator
	if e == nil {
		return false
	}
	comparedFiles := func(s *script) bool { return len(s.firstFile) > 0 && len(s.touched.Files) > 0 }
	return len(e.touched.Files) > 0 || slices.ContainsFunc(e.scripts, comparedFiles) ||
		slices.ContainsFunc(e.values, func(v value) bool { return v.path != "" })
}

// RuleNeeds says what a rule of a [Matcher] reads of a call beyond its name.
type RuleNeeds struct{ Arguments, Links bool }

// Naming yields the numbers of a matcher's rules that name a call's tool, one of its aliases or
// a tool that it stands for, whatever their conditions.
func (x *Index) Naming(m *Matcher, selection *engine.Selection, call *Call) iter.Seq2[int, RuleNeeds] {
	naming := func(t *table, tools ...string) (rules uint64) {
		for _, tool := range tools {
			q := newQuery(tool)
			if q.wellFormed() {
				d := x.document(t, 0, &q, selection.Tenant)
				rules |= d.named()
			}
		}
		return rules
	}
	return func(yield func(int, RuleNeeds) bool) {
		for bank, t := range m.tables {
			direct, byFiles := naming(t, call.Name)|naming(t, call.Aliases...), naming(t, standsFor(call.Name)...)
			for bit := range engine.Bits(direct | byFiles) {
				number := bank*engine.BankSize + bit
				needs := RuleNeeds{Arguments: true, Links: true}
				if hasBit(direct, bit) {
					needs = m.rules[number].condition.needs()
				}
				if !yield(number, needs) {
					return
				}
			}
		}
	}
}

// needs may be called on the nil condition of a rule that only names tools.
func (c *condition) needs() RuleNeeds {
	if c == nil {
		return RuleNeeds{}
	}
	return RuleNeeds{Arguments: true, Links: c.input.kind == pathInput || c.touches != nil && c.touches.files != nil}
}
