package toolengine

import (
	"slices"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Asks lists every rule that makes a call need approval, where [Index.Decide]
// names only one: each enforced policy's, ties too, then the preference's, and then those of
// the files and hosts. One that asks only because it may hold has a cause.
func (x *Index) Asks(selection *engine.Selection, call *Call) (asks []decision.Decision) {
	q := newQuery(call.Name)
	if !q.wellFormed() {
		return nil
	}
	defer q.release()
	x.listToolAsks(&q, selection, call)
	refusals := engine.Refusals{ListsAsks: true}
	if x.mayTouch(call) {
		refusals = x.checkTouches(&q, selection, call, refusals)
	}
	for _, reason := range slices.Concat(q.evaluator.asks, refusals.Listed) {
		asks = append(asks, reason.Decide(call.Name, 0))
	}
	return asks
}

// listToolAsks collects, in the query's evaluator, the asks of the tools sections and the
// preference. It reports whether a document that asks has a rule which could not be evaluated.
func (x *Index) listToolAsks(q *query, selection *engine.Selection, call *Call) (unevaluated bool) {
	unevaluated = x.listAsksAs(q, selection, call)
	for alias := range x.aliases(q, selection, call) {
		unevaluated = x.listAsksAs(alias, selection, call) || unevaluated
	}
	return x.listFileCallAsks(q, selection, call) || unevaluated
}

// listAsksAs is [Index.listToolAsks] for the query's name alone.
func (x *Index) listAsksAs(q *query, selection *engine.Selection, call *Call) (unevaluated bool) {
	e := x.evaluatorFor(q, selection, call)
	// The preference's asks are listed only if its answer is one.
	e.listsAsks = false
	preferred := x.preference(q, selection, call)
	e.listsAsks = true
	for _, layer := range selection.Layers() {
		for policy := range engine.Bits(layer.Enforced) {
			e.documents = append(e.documents[:0], x.document(x.tables[layer.Bank], policy, q, selection.Tenant))
			own := e.decide()
			unevaluated = unevaluated || own != nil && own.Effect() == verdict.Ask && len(e.unevaluated) > 0
			e.listPlainAsks()
		}
	}
	if preferred != nil && preferred.Effect() == verdict.Ask {
		x.usePreferences(e, q, selection)
		e.decide()
		unevaluated = unevaluated || len(e.unevaluated) > 0
		for i := range e.outcomes {
			e.noteAsk(unrestricted.Or(e.answer(&e.outcomes[i])))
		}
	}
	return unevaluated
}

// usePreferences has an evaluator decide by the layers of preferences.
func (x *Index) usePreferences(e *evaluator, q *query, selection *engine.Selection) {
	e.documents = e.documents[:0]
	x.eachPreference(selection.Documents, q.text, func(t *table, number int) bool {
		e.documents = append(e.documents, x.document(t, number, q, selection.Tenant))
		return true
	})
}

func (e *evaluator) noteAsk(reason *decision.Reason) {
	if reason.Effect() == verdict.Ask && e.counts(reason) && !slices.Contains(e.asks, reason) {
		e.asks = append(e.asks, reason)
	}
}

// listPlainAsks finds the plain asks that tie in each outcome, by making each
// winner an allow, which still hides what it is more specific than.
func (e *evaluator) listPlainAsks() {
	d := &e.documents[0]
	for i := range e.outcomes {
		m, entries := e.withHeldRules(0, e.outcomes[i].held, nil)
		for {
			winner, _ := resolve(m, entries, 1<<d.number)
			k := slices.IndexFunc(e.nodes, func(n node) bool { return hasBit(n.notAllow, d.number) && n.reason(d.number) == winner })
			if k < 0 {
				break
			}
			e.noteAsk(d.table.reason(winner))
			e.nodes[k].notAllow, e.nodes[k].deny = 0, 0
		}
	}
}
