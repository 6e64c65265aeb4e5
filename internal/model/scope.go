package model

import (
	"slices"

	"github.com/bylaw/bylaw/policy"
)

func (s Set) servesTenant(tenant string) bool {
	return admits(s.Deployment.Tenants, tenant)
}

// needsNoPolicy reports whether a subject's agent or preferences are enough.
func (s Set) needsNoPolicy(subject policy.Subject) bool {
	enforcing := slices.ContainsFunc(s.Policies, func(p policy.Policy) bool { return p.Mode != policy.Monitor })
	return !enforcing && (s.agentOf(subject).Name != "" || len(s.preferencesOf(subject)) > 0)
}

func (s Set) applying(subject policy.Subject) (enforced, trials []policy.Policy) {
	for _, p := range s.Policies {
		switch {
		case !applies(p, subject):
		case p.Mode == policy.Monitor:
			trials = append(trials, p)
		default:
			enforced = append(enforced, p)
		}
	}
	return enforced, trials
}

func applies(p policy.Policy, subject policy.Subject) bool {
	agents := []string{subject.Agent}
	if p.Inherit == nil || *p.Inherit {
		agents = append(agents, subject.Via...)
	}
	return admits(p.Scope.Tenant, subject.Tenant) &&
		admits(p.Scope.Project, subject.Project) &&
		admits(p.Scope.Agent, agents...) &&
		admits(p.Scope.User, subject.User) &&
		admits(p.Scope.Group, subject.Groups...)
}

// admits reports whether a list is unset or holds one of the values.
func admits(list []string, values ...string) bool {
	return len(list) == 0 || slices.ContainsFunc(values, func(v string) bool { return slices.Contains(list, v) })
}

// existsFor reports whether a tenant can see a server or model that may name an owner.
func existsFor(owner, tenant string) bool {
	return owner == "" || owner == tenant
}
