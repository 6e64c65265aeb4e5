package policy

import (
	"slices"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/codeengine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/egressengine"
	"github.com/bylaw/bylaw/internal/engine/fileengine"
	"github.com/bylaw/bylaw/internal/engine/pinengine"
	"github.com/bylaw/bylaw/internal/engine/routingengine"
	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/engine/stable"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Set is compiled documents. It is immutable and safe for concurrent use. A nil
// or zero Set denies everything.
type Set struct {
	tools   *toolengine.Index
	files   *fileengine.Index
	egress  *egressengine.Index
	code    *codeengine.Index
	gate    *codeengine.Gate
	routing *routingengine.Index
	// sessions is nil until a policy has a session section.
	sessions *sessionengine.Index
	// pins is read only by the MCP guards.
	pins map[pinsKey]*pinengine.Server

	revision decision.Revision

	scopes scopeTree
	agents stable.Map[string, *agentIndex]
	// enforcing is set when some policy is not a trial, and operatorEnforces when such a policy
	// in this set's engines is not a tenant's own.
	enforcing, operatorEnforces bool
	// ignoresSuspensions is set in the copy that review judges the rules by.
	ignoresSuspensions bool
	// ignoresSessionRules has the sets of tenants answer without theirs too.
	ignoresSessionRules bool
	// tenants is nil unless the deployment lists them.
	tenants       map[string]struct{}
	unknownTenant *decision.Reason
	// webhook is the deployment's, as written.
	webhook string

	documents [len(listKinds)]documentList
	// sum adds up the documents' shares, so that their order cannot matter.
	sum decision.Revision

	// All of the above is the operator's. A tenant that has documents of its own is answered
	// by another set, which its upload gives.
	operator   *operatorDocuments
	uploads    stable.Map[string, *upload]
	hasUploads bool
	// tenant is set only in such a set for one tenant, which has no operator and no uploads.
	tenant *tenantState
}

// Revision is eight hex digits that follow from what the documents say, apart from
// tests. Comments, layout, the order of documents and their files play no part.
//
// Where tenants have documents of their own, a decision carries the revision of [Set.OfTenant].
func (s *Set) Revision() string {
	s = s.orEmpty()
	if !s.hasUploads {
		return s.revision.String()
	}
	sum := s.sum
	for _, u := range s.uploads.All() {
		for _, e := range u.documents().all() {
			sum += e.revisionShare()
		}
	}
	return max(1, sum).String()
}

// Refusals lists the limits that are above the deployment's ceilings. They load, and
// are clamped. Package review reports them with all else that should not be saved.
func (s *Set) Refusals() verdict.Problems {
	s = s.orEmpty()
	refusals := s.aboveCeiling(func(*Entry) bool { return true })
	for _, tenant := range s.tenantsWithOwn() {
		refusals = append(refusals, s.OfTenant(tenant).aboveCeiling((*Entry).isTenantsOwn)...)
	}
	slices.SortStableFunc(refusals, func(a, b verdict.Problem) int { return a.At.Compare(b.At.Position) })
	return refusals
}

func (s *Set) aboveCeiling(counts func(*Entry) bool) verdict.Problems {
	var policies engine.Selection
	for number, e := range s.documents[policyList].entries.All() {
		if e != nil && counts(e) {
			policies.Add(number, false)
		}
	}
	return s.code.AboveCeiling(&policies)
}

// empty stands in for a nil or zero Set.
var empty = func() *Set {
	s := new(Set)
	_ = s.compile(true, engine.Numbers{}, [len(listKinds)][]opened{}) // nothing has no problem
	s.operator = &operatorDocuments{set: s}
	return s
}()

func (s *Set) orEmpty() *Set {
	if s == nil || s.tools == nil {
		return empty
	}
	return s
}

var noPolicy = refusal(verdict.NoPolicy, "no policy applies to the subject", "check its tenant, project and agent against the policies' scopes")

// selectFor finds the policies that apply to a subject.
func (s *Set) selectFor(subject *Subject, into *engine.Selection) {
	run, ok := engine.ParseRun(subject.Run)
	if !ok {
		into.Refusal = malformed("the subject's run is " + text.Quote(subject.Run) + ", not workflow, cycle or chat")
		return
	}
	into.Tenant, into.Run = subject.Tenant, run
	if !s.accepts(subject.Tenant) {
		into.Refusal = s.unknownTenant
		return
	}
	if s.tenant != nil {
		into.Refusal = s.tenant.refusal(subject)
		if into.Refusal != nil {
			return
		}
	}
	into.Documents = s.agentDocumentsOf(subject)
	if len(subject.Via)*len(subject.Groups) > 64 || len(subject.Via)+len(subject.Groups) > 1024 {
		// Repeats in one list would each walk the other again, and all their policies.
		once := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
		subject.Via, subject.Groups = once(subject.Via), once(subject.Groups)
	}
	scopedOrEnforced := s.scopes.collect(subject, into)
	if into.Refusal != nil {
		if !s.ignoresSuspensions {
			// The engines look at a refusal only where no policy is selected.
			*into = engine.Selection{Tenant: into.Tenant, Run: into.Run, Documents: into.Documents, Refusal: into.Refusal}
			return
		}
		into.Refusal = nil
	}
	if scopedOrEnforced || !s.enforcing && len(into.Layers()) > 0 {
		into.HasSessionRules = s.sessions != nil && s.sessions.AppliesTo(into)
		return
	}
	if s.operatorEnforces && s.tenant != nil && s.tenant.upload != nil {
		*into = engine.Selection{Tenant: into.Tenant, Run: into.Run, Documents: into.Documents, Refusal: outsideOperatorsScopes}
		return
	}
	// A trial for everyone admits nobody beside policies that are in force.
	*into = engine.Selection{Tenant: into.Tenant, Run: into.Run, Documents: into.Documents}
	// Where policies are in force, a subject outside them all is a mistake, whatever its agent.
	if documents := into.Documents; s.enforcing || documents == nil || !documents.HasAgent() && len(documents.Preferences) == 0 {
		into.Refusal = noPolicy
	}
}

// accepts reports false for a tenant that the deployment's list leaves out.
func (s *Set) accepts(tenant string) bool {
	if s.tenants == nil {
		return true
	}
	_, listed := s.tenants[tenant]
	return listed
}

func malformed(message string) *decision.Reason {
	return decision.Malformed(func(decision.Facts) string { return message })
}
