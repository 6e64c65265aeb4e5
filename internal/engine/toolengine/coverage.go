package toolengine

import (
	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/policy/verdict"
)

// CoversWhole reports whether one enforced policy, or the preferences, have an ask or a listed
// allow for each command, path and host of a call. A decision does not show that: it names the
// rule for "ls" even where only a default allows the rest of the line.
func (x *Index) CoversWhole(selection *engine.Selection, call *Call) (covers bool) {
	q := newQuery(call.Name)
	if !q.wellFormed() {
		return false
	}
	defer q.release()
	covers = x.coversWholeAs(&q, selection, call)
	for alias := range x.aliases(&q, selection, call) {
		covers = covers || x.coversWholeAs(alias, selection, call)
	}
	return covers
}

// coversWholeAs is [Index.CoversWhole] for the query's name alone.
func (x *Index) coversWholeAs(q *query, selection *engine.Selection, call *Call) bool {
	e := x.evaluatorFor(q, selection, call)
	for _, layer := range selection.Layers() {
		for policy := range engine.Bits(layer.Enforced) {
			e.documents = append(e.documents[:0], x.document(x.tables[layer.Bank], policy, q, selection.Tenant))
			if e.coversEachOutcome() {
				return true
			}
		}
	}
	if x.preference(q, selection, call) == nil {
		return false
	}
	x.usePreferences(e, q, selection)
	return e.coversEachOutcome()
}

func (e *evaluator) coversEachOutcome() bool {
	e.decide()
	for i := range e.outcomes {
		reason := e.answer(&e.outcomes[i])
		if reason == nil {
			return false
		}
		// An allow does not hold under an alias.
		isAllowed := e.ownKind == "" && reason.Effect() == verdict.Allow && IsByListedRule(reason.Decide("", 0))
		if !isAllowed && reason.Effect() != verdict.Ask {
			return false
		}
	}
	return len(e.outcomes) > 0
}

// IsByListedRule reports whether an entry of a list of tools decided, and not a setting such as a default.
func IsByListedRule(d decision.Decision) bool {
	return d.Entry() != "" && d.Rule() == d.Entry() && d.Source().Line > 0
}
