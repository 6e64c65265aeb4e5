package toolengine

import (
	"slices"

	"github.com/bylaw/bylaw/internal/engine"
)

// A call's aliases are restated as calls of those names, and weighed as filebyfile.go weighs
// the files of a patch. That too only ever tightens.

func (c *Call) hasAliases() bool { return c != nil && len(c.Aliases) > 0 }

// restate returns the other calls that a call stands for: one for each alias, and one for each
// of several files.
func (x *Index) restate(q *query, selection *engine.Selection, call *Call) (calls []restatedCall) {
	if x.mayTouch(call) && isAboutManyFiles(call) {
		calls = x.fileCalls(q, selection, call)
	}
	if !call.hasAliases() {
		return calls
	}
	for _, alias := range call.Aliases {
		calls = append(calls, restatedCall{Call: call.named(alias)})
	}
	return calls
}

func (c *Call) named(alias string) Call {
	other := *c
	other.Name, other.Aliases = alias, nil
	return other
}

// malformedAlias returns the first alias that names no tool, with its flaw.
func (c *Call) malformedAlias() (string, flaw) {
	for _, alias := range c.Aliases {
		if found := (&name{text: alias}).split(); found != wellFormed {
			return alias, found
		}
	}
	return "", wellFormed
}

// matchAliases adds to a call's matches the rules that do not name its tool, and match it
// under an alias. What must match as an allow would is left to the tool's own name.
func (r *Reading) matchAliases(m *Matcher, selection *engine.Selection, call *Call, found []Match) []Match {
	namesOwnTool := r.namesOwnTool(m, selection)
	for _, alias := range call.Aliases {
		other := call.named(alias)
		reading := Reading{r.index, newQuery(alias)}
		reading.query.wellFormed()
		for _, match := range reading.matchOwn(m, selection, &other, nil) {
			at, isKnown := findMatch(found, match.Rule)
			if !isKnown && !namesOwnTool(match.Rule) && m.rules[match.Rule].mode == Suspected {
				found = slices.Insert(found, at, match)
			}
		}
		reading.Release()
	}
	return found
}

// namesOwnTool returns a test of whether a matcher's rule names the tool that is being read.
func (r *Reading) namesOwnTool(m *Matcher, selection *engine.Selection) func(rule int) bool {
	named := make([]uint64, len(m.tables))
	for bank, t := range m.tables {
		d := r.index.document(t, 0, &r.query, selection.Tenant)
		named[bank] = d.named()
	}
	return func(rule int) bool { return hasBit(named[rule/engine.BankSize], rule%engine.BankSize) }
}

func findMatch(matches []Match, rule int) (at int, found bool) {
	return slices.BinarySearchFunc(matches, rule, func(m Match, rule int) int { return m.Rule - rule })
}
