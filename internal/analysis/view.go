package analysis

import (
	"slices"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// subjectView is what the versions hold for one subject.
type subjectView struct {
	*analyzer
	subject policy.Subject
	sets    [2]*policy.Set
	views   [2]policy.View
	// admitted is unset for a version that answers the subject only with no_policy.
	admitted [2]bool

	// These are made when first needed.
	allDocuments []*document
	ifAdmitted   *subjectView
	namedPorts   []uint16
	permitted    []toolengine.Pattern
	standIns     map[standInKey][]destination
}

func (a *analyzer) view(subject policy.Subject) *subjectView {
	return a.viewIn(subject, func(v *version) *policy.Set { return v.set })
}

func (a *analyzer) viewIn(subject policy.Subject, setOf func(*version) *policy.Set) *subjectView {
	v := &subjectView{analyzer: a, subject: subject}
	for i, version := range a.versions {
		v.sets[i] = setOf(version)
		v.views[i] = v.sets[i].For(subject)
		_, d := v.views[i].DecideCode(code.Limits{})
		v.admitted[i] = d.Code() != verdict.NoPolicy
	}
	return v
}

// viewWithAgent returns the view of a subject when it runs an agent.
func (a *analyzer) viewWithAgent(subject policy.Subject, agent *document) *subjectView {
	subject.Agent = agent.name
	if agent.scope.Tenant != nil {
		subject.Tenant = agent.scope.Tenant[0]
	}
	return a.view(subject)
}

func (a *analyzer) documentsOf(view policy.View) (all []*document) {
	for _, entry := range view.Entries() {
		// The policy that newAdmittingAll adds is not among the documents.
		if d := a.documents[entry.Digest()]; d != nil {
			all = append(all, d)
		}
	}
	return all
}

// applying returns the documents that apply in any version, and the deployments.
func (v *subjectView) applying() []*document {
	if v.allDocuments == nil {
		seen := set[*document]{}
		for i, version := range v.versions {
			for _, d := range append(v.documentsOf(v.views[i]), version.deployment) {
				if seen.add(d) {
					v.allDocuments = append(v.allDocuments, d)
				}
			}
		}
	}
	return v.allDocuments
}

// writtenFor returns the documents of a version that are written for the subject, even
// if the deployment refuses it for having no tenant.
func (v *subjectView) writtenFor(number int) []*document {
	version := v.versions[number]
	if version.tenants == nil || v.subject.Tenant != "" {
		return v.documentsOf(v.views[number])
	}
	subject := v.subject
	subject.Tenant = version.tenants[0]
	return slices.DeleteFunc(v.documentsOf(version.set.For(subject)), func(d *document) bool { return d.scope.Tenant != nil })
}

// hasUnlistedTenant reports whether every version refuses the subject's tenant, and so any larger subject too.
func (v *subjectView) hasUnlistedTenant() bool {
	accepts := func(version *version) bool { return version.acceptsTenant(v.subject.Tenant) }
	return v.subject.Tenant != "" && !slices.ContainsFunc(v.versions, accepts)
}

// FewAdmissions is how many ways to admit a subject are cheaper to visit one by one than
// to settle by [subjectView.assumeAdmitted]. Tests lower it.
var FewAdmissions = 32

// assumeAdmitted returns the view as if the subject were admitted, or nil if there are only
// a few ways in which it could be. There may be a way for each tenant, but each only
// restricts the subject, so what this view refuses they all refuse. Its answers are those
// of no real set, and must not be reported.
func (v *subjectView) assumeAdmitted() *subjectView {
	tenants, documents := v.expansionScopes(withPolicy)
	ways := len(tenants)
	for _, list := range documents {
		ways += len(list)
	}
	failed := func(version *version) bool { return version.admittingAll() == nil }
	if v.ifAdmitted == nil && ways > FewAdmissions && !slices.ContainsFunc(v.versions, failed) {
		v.ifAdmitted = v.viewIn(v.subject, func(version *version) *policy.Set { return version.admittingAll() })
	}
	return v.ifAdmitted
}

// newAdmittingAll returns a version's set without its list of tenants, and with a policy for
// everyone that restricts nothing. If that fails it returns nil, which only costs time.
func newAdmittingAll(v *version) *policy.Set {
	if _, isOfTenant := pipeline.Tenants.TenantOf(v.set); isOfTenant {
		return nil
	}
	name := unusedWord(func(name string) bool {
		_, taken := policy.Find(v.set, policy.Policy{Name: name})
		return taken
	})
	sources := []policy.Source{policy.Policy{Name: name, Tools: &tools.Rules{}}}
	if v.tenants != nil {
		deployment := *v.deployment.deployment
		deployment.Tenants = nil
		sources = append(sources, deployment)
	}
	set, err := v.set.With(sources...)
	if err != nil {
		return nil
	}
	return rulesOnly(set)
}

// rulesOnly returns a set that ignores session sections and suspensions, as a version's does.
func rulesOnly(set *policy.Set) *policy.Set {
	return pipeline.Sets.WithoutSuspensions(pipeline.SetWithoutSessionRules(set))
}

// setOf returns the view's set for a version.
func (v *subjectView) setOf(of *version) *policy.Set { return v.sets[slices.Index(v.versions, of)] }
