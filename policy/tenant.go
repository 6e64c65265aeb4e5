package policy

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/stable"
	"github.com/bylaw/bylaw/internal/pipeline/viewaccess"
	"github.com/bylaw/bylaw/policy/verdict"
)

// OfTenant returns a set for one tenant, or with "" for the subjects that have none. It gives
// them the answers and the revision that this set does, and denies everyone else.
//
// It holds only the tenant's own documents and those of the operator that bear on the tenant,
// without the operator's tests. So its findings, diffs and tests can be shown to the tenant.
func (s *Set) OfTenant(tenant string) *Set {
	s = s.orEmpty()
	if s.tenant != nil {
		if s.tenant.name == tenant {
			return s
		}
		return empty.OfTenant(tenant)
	}
	if u := s.uploads.Get(tenant); u != nil {
		return u.setUnder(s.operator, tenant)
	}
	set := compileTenant(s.operator, tenant, nil, nil)
	set.revision = s.revision
	return set
}

// Unreadable returns why a tenant's own documents no longer load, as a [verdict.Problems],
// or nil if they do. That happens to one from [Stored], or after a change of the operator's.
// It includes users' overrides, each of which denies only its user.
func (s *Set) Unreadable(tenant string) error {
	state := s.answering(tenant).tenant
	if state == nil || state.name != tenant {
		return nil
	}
	problems := slices.Clone(state.problems)
	for _, user := range slices.Sorted(maps.Keys(state.userProblems)) {
		problems = append(problems, state.userProblems[user]...)
	}
	if len(problems) == 0 {
		return nil
	}
	return problems
}

// answering returns the set whose engines answer a tenant's subjects.
func (s *Set) answering(tenant string) *Set {
	s = s.orEmpty()
	if u := s.uploads.Get(tenant); u != nil {
		return u.setUnder(s.operator, tenant)
	}
	return s
}

// withUploads returns the operator's set with tenants' own documents.
func (s *Set) withUploads(uploads stable.Map[string, *upload]) *Set {
	if uploads.IsEmpty() {
		return s
	}
	with := *s
	with.uploads, with.hasUploads = uploads, true
	return &with
}

// tenantsWithOwn lists, sorted, the tenants that have documents of their own.
func (s *Set) tenantsWithOwn() []string {
	return slices.Sorted(maps.Keys(maps.Collect(s.uploads.All())))
}

// tenantState is what a set for one tenant has beyond its engines.
type tenantState struct {
	name     string
	operator *operatorDocuments
	upload   *upload // nil if the tenant has nothing of its own
	// deployment is the tenant's own, or nil.
	deployment *Entry

	// problems denies the whole tenant, and userProblems one user each.
	problems     verdict.Problems
	userProblems map[string]verdict.Problems
	// unreadCount is how many of the first problems are of stored sources that no longer load.
	// Compiling found the rest.
	unreadCount int

	// until is nil except in a set from [Set.answeringUntil].
	until context.Context
}

// answeringUntil returns a copy of a set for one tenant that denies everyone once a context has
// ended. Whatever is checking, testing or comparing the copy then soon comes to its end.
func (s *Set) answeringUntil(ctx context.Context) *Set {
	limited := *s
	limited.tenant = new(*s.tenant)
	limited.tenant.until = ctx
	return &limited
}

var (
	notThisTenant = refusal(verdict.NoPolicy, "no policy applies to the subject", "this set is for another tenant")

	outsideOperatorsScopes = refusal(verdict.NoPolicy, "none of the operator's policies applies to the subject",
		"check it against their scopes, which a tenant's own policies cannot widen")

	tenantUnreadable = refusal(verdict.PolicyUnreadable, "the tenant's policies no longer load",
		"review them to see why, and then mend them or roll them back")
	userUnreadable = refusal(verdict.PolicyUnreadable, "the user's overrides no longer load", "save them again, or remove them")

	reviewEnded = refusal(verdict.PolicyUnreadable, "the review has ended", "review the draft again")
)

func refusal(code verdict.Code, message, advice string) *decision.Reason {
	return decision.Origin{
		Code:    code,
		Explain: func(decision.Facts) string { return message },
		Advise:  func(decision.Facts) string { return advice },
	}.At(verdict.Place{})
}

// refusal returns the answer to all of a subject's questions, or nil if its policies decide.
func (t *tenantState) refusal(subject *Subject) *decision.Reason {
	switch {
	case subject.Tenant != t.name:
		return notThisTenant
	case t.until != nil && t.until.Err() != nil:
		return reviewEnded
	case t.problems != nil:
		return tenantUnreadable
	case t.userProblems[subject.User] != nil:
		return userUnreadable
	}
	return nil
}

// problemsOf returns what keeps some added documents from compiling. What was wrong before
// with others is left out, so that it does not hold up each user's overrides.
func (t *tenantState) problemsOf(added []opened) (problems verdict.Problems) {
	if slices.ContainsFunc(added, func(o opened) bool { return !o.isOverride() }) {
		problems = t.problems[t.unreadCount:]
	}
	for _, o := range added {
		if !o.isOverride() {
			continue
		}
		for _, problem := range t.userProblems[o.scope.User[0]] {
			if problem.At.File == o.at.File {
				problems = append(slices.Clip(problems), problem)
			}
		}
	}
	return problems
}

// whole returns a set of all the operator's documents, and of this tenant's own.
func (t *tenantState) whole() *Set {
	return t.operator.set.withUploads(stable.Map[string, *upload]{}.With(map[string]*upload{t.name: t.upload}))
}

// withDeployments puts in a list of the set's documents the deployments as the tenant may see them.
func (t *tenantState) withDeployments(entries []*Entry) []*Entry {
	deployments := []*Entry{t.operator.byTenant().deployment().entryFor(t.name), t.deployment}
	deployments = slices.DeleteFunc(deployments, func(e *Entry) bool { return e == nil })
	return append(deployments, slices.DeleteFunc(entries, func(e *Entry) bool { return e.kind == KindDeployment })...)
}

func problemsIn(err error) verdict.Problems {
	problems, _ := errors.AsType[verdict.Problems](err)
	return problems
}

// nameBesideOperators returns the name under which a tenant's policy stays in force when the
// operator has since given its name to another. Quotas and marks go by name, so the two must differ.
func nameBesideOperators(name string, isTaken func(string) bool) string {
	for isTaken(name) {
		name += " (tenant's)"
	}
	return name
}

func init() {
	viewaccess.Tenants = viewaccess.TenantFuncs[Set, Live]{
		Operators: func(s *Set) *Set { return s.orEmpty().operators() },
		TenantOf: func(s *Set) (string, bool) {
			if s.orEmpty().tenant == nil {
				return "", false
			}
			return s.tenant.name, true
		},
		Unreadable: func(s *Set) verdict.Problems {
			if s.orEmpty().tenant == nil {
				return nil
			}
			return s.tenant.problems
		},
		Accepts:        (*Set).accepts,
		AnsweringUntil: (*Set).answeringUntil,
		Differing:      differingTenants,
		UpdateApart:    (*Live).updateApart,
	}
}

// operators returns the set without the tenants' own documents.
func (s *Set) operators() *Set {
	if s.hasUploads {
		return s.operator.set
	}
	return s
}

func differingTenants(a, b *Set) (tenants []string, operators bool) {
	a, b = a.orEmpty(), b.orEmpty()
	differing := a.uploads.ChangesSince(&b.uploads)
	operators = a.operators() != b.operators()
	if operators {
		canCompare := a.operator != nil && b.operator != nil
		for tenant, u := range a.uploads.All() {
			if !canCompare || a.operator.basisFor(tenant) != b.operator.basisFor(tenant) {
				differing[tenant] = u
			}
		}
	}
	return slices.Sorted(maps.Keys(differing)), operators
}
