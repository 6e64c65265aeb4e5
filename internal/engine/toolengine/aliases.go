package toolengine

import (
	"iter"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// A call is also decided under each of its aliases, and as the calls that filebyfile.go makes of
// it. Under those other names only the asks and denies that name them count, so an answer can
// only tighten.

func (c *Call) hasAliases() bool { return c != nil && len(c.Aliases) > 0 }

// malformedAlias returns the first alias that names no tool, with its flaw.
func (c *Call) malformedAlias() (string, flaw) {
	for _, alias := range c.Aliases {
		if found := (&name{text: alias}).split(); found != wellFormed {
			return alias, found
		}
	}
	return "", wellFormed
}

// aliases yields a query for each well-formed alias of a call. They share the call's evaluator,
// so the arguments are read once and by the tool's own description. They are not released.
func (x *Index) aliases(q *query, selection *engine.Selection, call *Call) iter.Seq[*query] {
	return func(yield func(*query) bool) {
		if !call.hasAliases() {
			return
		}
		e := x.evaluatorFor(q, selection, call)
		e.ownKind = kinds[q.kind].word
		for _, written := range call.Aliases {
			e.alias = newQuery(written)
			e.alias.evaluator = e
			if !e.alias.wellFormed() {
				continue
			}
			e.setTool(&e.alias.name)
			if !yield(&e.alias) {
				break
			}
		}
		e.ownKind, e.alias = "", query{}
		e.setTool(&q.name)
	}
}

// counts reports whether a rule has a say under the name that is being decided. Under another
// than the call's own, a default or a rule for the call's whole kind has had its say already.
func (e *evaluator) counts(reason *decision.Reason) bool {
	if e.ownKind == "" {
		return true
	}
	named := strings.TrimRight(reason.Entry(), ":/*")
	return named != "" && !fold.Equal(named, e.ownKind)
}

// settles reports whether a document's answer hides the layers of preferences below it. Under an
// alias, one that does not count hides nothing. The evaluator may be nil.
func (e *evaluator) settles(reason *decision.Reason) bool {
	return reason != nil && (e == nil || e.alias.text == "" || e.counts(reason))
}

// ifRefusal returns a reason that counts and is no allow, and otherwise nil.
func (e *evaluator) ifRefusal(reason *decision.Reason) *decision.Reason {
	if reason == nil || reason.Effect() == verdict.Allow || !e.counts(reason) {
		return nil
	}
	return reason
}

// refuseAs returns the strictest ask or deny that some policies of a bank have for another name
// of a call, or nil. Each is asked by itself, so that one's default does not hide another's rule.
func (x *Index) refuseAs(bank int, mask uint64, other *query, selection *engine.Selection, call *Call) (strictest *decision.Reason) {
	for policy := range engine.Bits(mask) {
		own, _ := x.askPolicies(bank, 1<<policy, other, selection, call)
		strictest = strictest.Or(other.evaluator.ifRefusal(own))
	}
	return strictest
}

// checkAs is [Index.refuseAs] for the enforced policies and the preferences.
func (x *Index) checkAs(other *query, selection *engine.Selection, call *Call) (strictest *decision.Reason) {
	for _, layer := range selection.Layers() {
		strictest = strictest.Or(x.refuseAs(layer.Bank, layer.Enforced, other, selection, call))
	}
	return strictest.Or(other.evaluator.ifRefusal(x.preference(other, selection, call)))
}

// checkAliases is [Index.checkAs] for all of a call's aliases.
func (x *Index) checkAliases(q *query, selection *engine.Selection, call *Call) (strictest *decision.Reason) {
	for alias := range x.aliases(q, selection, call) {
		strictest = strictest.Or(namingAlias(x.checkAs(alias, selection, call), alias))
	}
	return unlessSkill(q, strictest)
}

// refuseAliases is [Index.refuseAs] for all of a call's aliases.
func (x *Index) refuseAliases(bank int, mask uint64, q *query, selection *engine.Selection, call *Call) (strictest *decision.Reason) {
	for alias := range x.aliases(q, selection, call) {
		strictest = strictest.Or(namingAlias(x.refuseAs(bank, mask, alias, selection, call), alias))
	}
	return unlessSkill(q, strictest)
}

// namingAlias adds the alias to a refusal, which may be nil. Without it, a deny of one skill
// would read as a deny of the tool that loads them all.
func namingAlias(refusal *decision.Reason, alias *query) *decision.Reason {
	if refusal == nil {
		return nil
	}
	return refusal.WithLeadingRemark("as " + text.Quote(alias.text))
}

// MayRefuseAs reports whether a rule could ask about or deny a tool's call under some other names.
func (x *Index) MayRefuseAs(selection *engine.Selection, tool string, others []string) bool {
	q := newQuery(tool)
	defer q.release()
	hasConditions := func(other string) bool { return x.Needs(selection, other).Conditions }
	return slices.ContainsFunc(others, hasConditions) || q.wellFormed() && x.checkAliases(&q, selection, &Call{Name: tool, Aliases: others}) != nil
}

// matchAliases adds to a call's matches the rules that match it only under an alias. What must
// match as an allow would is left to the tool's own name.
func (r *Reading) matchAliases(m *Matcher, selection *engine.Selection, call *Call, found []Match) []Match {
	for alias := range r.index.aliases(&r.query, selection, call) {
		reading := Reading{r.index, *alias}
		for _, match := range reading.matchOwn(m, selection, call, make([]Match, 0, 8)) {
			at, isKnown := findMatch(found, match.Rule)
			if !isKnown && m.rules[match.Rule].mode == Suspected && reading.isNamedAsAliasBy(m, selection, match.Rule, r.query.kind) {
				found = slices.Insert(found, at, match)
			}
		}
	}
	return found
}

// isNamedBy reports whether a matcher's rule names the tool that is being read.
func (r *Reading) isNamedBy(m *Matcher, selection *engine.Selection, rule int) bool {
	d := r.index.document(m.tables[rule/engine.BankSize], 0, &r.query, selection.Tenant)
	return hasBit(d.named(), rule%engine.BankSize)
}

// isNamedAsAliasBy is [Reading.isNamedBy] for an alias. It leaves out "*" and the whole of the
// call's own kind, which have had their say.
func (r *Reading) isNamedAsAliasBy(m *Matcher, selection *engine.Selection, rule int, own kind) bool {
	t := m.tables[rule/engine.BankSize]
	d := r.index.document(t, 0, &r.query, selection.Tenant)
	names := func(n *node) bool { return hasBit(n.all, rule%engine.BankSize) }
	for n := range d.all {
		isOwnKind := t.kinds[own] != nil && n == &t.kinds[own].node
		if names(n) && n.depth != defaultDepth && !isOwnKind {
			return true
		}
	}
	return slices.ContainsFunc(d.entries, names)
}

func findMatch(matches []Match, rule int) (at int, found bool) {
	return slices.BinarySearchFunc(matches, rule, func(m Match, rule int) int { return m.Rule - rule })
}
