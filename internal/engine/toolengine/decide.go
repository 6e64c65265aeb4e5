package toolengine

import (
	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/egressengine"
	"github.com/bylaw/bylaw/internal/engine/fileengine"
	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Index holds compiled rules. It is immutable and safe for concurrent use.
type Index struct {
	servers      *servers
	tables       []*table // one for each bank of policies
	*preferences          // nil only in PoliciesOnly
	descriptions *descriptions
	readsSubject bool
	// These are nil in an index that is used alone.
	files  *fileengine.Index
	egress *egressengine.Index
}

// PoliciesOnly returns the index without preferences, defaults, bans and the owners of servers.
// It shows what the policies say, and is not safe to enforce.
func (x *Index) PoliciesOnly() *Index {
	servers := *x.servers
	servers.owned = false
	only := *x
	only.servers, only.preferences, only.egress = &servers, nil, x.egress.PoliciesOnly()
	return &only
}

// ReadsSubject reports whether a condition needs [engine.AgentDocuments.Subject].
func (x *Index) ReadsSubject() bool { return x.readsSubject }

// query is a tool's name while it is looked up in one table after another.
//
// The selection and the call are passed beside it. As fields they would escape to the
// heap with the name, and each decision would allocate.
type query struct {
	name
	hash uint32
	// slugs, if set, stands for a server just added from those catalog entries.
	slugs []string
	// evaluator is nil until a conditional rule needs the arguments.
	evaluator *evaluator
}

func newQuery(tool string) query { return query{name: name{text: tool}, hash: fold.Hash(tool)} }

// wellFormed reports whether the query names one tool, and finds the name's parts.
func (q *query) wellFormed() bool { return q.toolStart != 0 || q.split() == wellFormed }

// release must end each query that may have met a conditional rule.
func (q *query) release() {
	if q.evaluator != nil {
		q.evaluator.release()
		q.evaluator = nil
	}
}

// Decide answers a call by the selected policies and preferences.
func (x *Index) Decide(selection *engine.Selection, call *Call) decision.Decision {
	return x.decide(selection, call.Name, call)
}

// decide answers a call of a tool, or with a nil call its binding.
func (x *Index) decide(selection *engine.Selection, tool string, call *Call) decision.Decision {
	if call != nil && call.hasTwoForms() {
		return twoArguments.Decide(tool, 0)
	}
	var q query
	q.text, q.hash = tool, fold.Hash(tool)

	// The strictest answer of the enforced policies wins.
	var reason *decision.Reason
	var effect verdict.Effect
	for _, layer := range selection.Layers() {
		own, ownEffect := x.askPolicies(layer.Bank, layer.Enforced, &q, selection, call)
		if reason.Or(own) == own {
			reason, effect = own, ownEffect
		}
	}

	// For most calls nothing else has a say.
	if reason != nil && q.evaluator == nil && !x.servers.owned && !selection.Monitors() && !x.mayHavePreference(selection.Documents, tool) && !x.mayTouch(call) && !call.hasAliases() {
		return reason.DecideWithEffect(effect, tool, 0)
	}
	d := x.finish(reason, &q, selection, call)
	q.release()
	return d
}

func (c *Call) hasTwoForms() bool {
	return c.JSON != nil && c.Args != nil || c.ContextJSON != nil && c.Context != nil
}

// finish applies to the policies' answer, which may be nil, all else that has a say: the
// name's form, a subject with no policy, the server's owner, preferences, the files and hosts
// that the call touches, the other calls that it stands for, and monitor policies.
func (x *Index) finish(reason *decision.Reason, q *query, selection *engine.Selection, call *Call) decision.Decision {
	if reason == nil {
		if !q.wellFormed() {
			return badName.Decide(q.text, uint32(q.split()))
		}
		if selection.Refusal != nil {
			return selection.Refusal.Decide(q.text, 0)
		}
		reason = unrestricted
	}
	if refusal := x.servers.refusal(q, selection.Tenant); refusal != nil {
		return refusal.Decide(q.text, 0)
	}
	if x.mayHavePreference(selection.Documents, q.text) {
		reason = reason.Or(x.preference(q, selection, call))
	}
	mayTouch := x.mayTouch(call) && reason.Effect() != verdict.Deny
	if mayTouch {
		refusals := x.checkTouches(q, selection, call, engine.Refusals{})
		reason = reason.Or(unlessSkill(q, refusals.Strictest))
	}
	if call.hasAliases() && reason.Effect() != verdict.Deny {
		if alias, found := call.malformedAlias(); found != wellFormed {
			return badName.Decide(alias, uint32(found))
		}
		reason = reason.Or(x.checkAliases(q, selection, call))
	}
	var fileCalls []fileCall
	if mayTouch && isAboutManyFiles(call) {
		fileCalls = x.fileCalls(q, selection, call)
		reason = reason.Or(x.checkFileCalls(fileCalls, selection))
	}
	if selection.Monitors() {
		reason = selection.NoteTrials(reason, func(bank int, mask uint64) *decision.Reason {
			trial, _ := x.askPolicies(bank, mask, q, selection, call)
			if mayTouch {
				trial = trial.Or(unlessSkill(q, x.tryTouches(bank, mask, q, selection, call)))
			}
			trial = trial.Or(x.refuseAliases(bank, mask, q, selection, call))
			return trial.Or(x.refuseFileCalls(bank, mask, fileCalls, selection))
		})
	}
	return reason.Decide(q.text, 0)
}

// askPolicies returns the strictest answer of some policies of one bank. It is nil if they
// have none, or the name is malformed. The effect is given apart, since in a large table
// reading it from the reason would be one more miss of the processor's cache.
func (x *Index) askPolicies(bank int, mask uint64, q *query, selection *engine.Selection, call *Call) (*decision.Reason, verdict.Effect) {
	t := x.tables[bank]
	m := t.exactMatches(q)
	if m.broad == nil {
		if !q.wellFormed() {
			return nil, verdict.Deny
		}
		m = t.chains(&q.name)
	}
	if head := m.head(); head.winsFor(m, mask) && (t.conditional|t.catalogued)&mask == 0 {
		return t.reason(head.winner), head.winnerEffect()
	}
	reason := x.resolveWithConditions(t, m, mask, q, selection, call)
	if reason == nil {
		return nil, verdict.Deny
	}
	return reason, reason.Effect()
}

// resolveWithConditions is askPolicies where the table has no answer ready: conditions or
// catalog entries count, or the policy that wins among all does not apply.
func (x *Index) resolveWithConditions(t *table, m matches, mask uint64, q *query, selection *engine.Selection, call *Call) *decision.Reason {
	var entries []*node
	if t.catalogued&mask != 0 {
		entries = x.catalogEntries(t, q, selection.Tenant, make([]*node, 0, 2))
	}
	var conditional uint64
	if t.conditional&mask != 0 {
		conditional = t.conditionalPolicies(m, entries) & mask
	}
	reason := t.strictest(m, entries, mask&^conditional)
	if conditional == 0 {
		return reason
	}
	// Each policy with a conditional rule for the tool is asked by itself.
	e := x.evaluatorFor(q, selection, call)
	e.documents = append(e.documents[:0], document{})
	d := &e.documents[0]
	d.table, d.matches, d.entries = t, m, append([]*node(nil), entries...)
	for policy := range engine.Bits(e.worthAsking(d, conditional)) {
		d.number = policy
		if own := e.decide(); own != reason && reason.Or(own) == own {
			reason = e.explain(own)
		}
	}
	return reason
}

// catalogEntries appends the nodes of the catalog entries that cover the query's server.
func (x *Index) catalogEntries(t *table, q *query, tenant string, entries []*node) []*node {
	if t.catalogued == 0 || !q.wellFormed() || q.kind != mcp {
		return entries
	}
	slugs := q.slugs
	if slugs == nil {
		slugs = x.servers.covering(q.group(), tenant)
	}
	for _, slug := range slugs {
		if entry := t.catalog.Get(slug); entry != nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

// document returns the rules of one policy or preference that match a well-formed name.
func (x *Index) document(t *table, number int, q *query, tenant string) document {
	m := t.exactMatches(q)
	if m.broad == nil && q.wellFormed() {
		m = t.chains(&q.name)
	}
	return document{t, number, m, x.catalogEntries(t, q, tenant, nil)}
}
