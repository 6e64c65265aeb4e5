package review

import (
	"cmp"
	"iter"
	"slices"

	"github.com/bylaw/bylaw/policy"
)

// join yields the smallest subjects that have all of a subject, and are in a scope.
func join(s policy.Subject, scope policy.Scope, inherited bool, yield func(policy.Subject) bool) bool {
	each := func(values []string, add func(larger *policy.Subject, value string)) bool {
		return !slices.ContainsFunc(values, func(value string) bool {
			larger := s
			add(&larger, value)
			return !join(larger, scope, inherited, yield)
		})
	}
	lacks := func(values []string, own ...string) bool {
		return values != nil && !slices.ContainsFunc(own, func(value string) bool { return holds(values, value) })
	}
	switch {
	case lacks(scope.Tenant, s.Tenant):
		return s.Tenant != "" || each(scope.Tenant, func(s *policy.Subject, value string) { s.Tenant = value })
	case lacks(scope.Project, s.Project):
		return s.Project != "" || each(scope.Project, func(s *policy.Subject, value string) { s.Project = value })
	case lacks(scope.User, s.User):
		return s.User != "" || each(scope.User, func(s *policy.Subject, value string) { s.User = value })
	case lacks(scope.Group, s.Groups...):
		return each(scope.Group, func(s *policy.Subject, value string) { s.Groups = append(slices.Clip(s.Groups), value) })
	case lacks(scope.Agent, s.Agent) && (!inherited || lacks(scope.Agent, s.Via...)):
		// What an agent delegates to escapes its preferences, and policies that are not inherited.
		return (s.Agent != "" || each(scope.Agent, func(s *policy.Subject, value string) { s.Agent = value })) &&
			(!inherited || each(scope.Agent, func(s *policy.Subject, value string) { s.Via = append(slices.Clip(s.Via), value) }))
	}
	return yield(s)
}

// smallest yields the smallest subjects in a document's scope.
func (w *world) smallest(d *document) iter.Seq[policy.Subject] {
	return func(yield func(policy.Subject) bool) {
		join(policy.Subject{}, w.thinned(d.scope), d.inherited(), yield)
	}
}

// size grows with each part that a subject gains.
func size(s policy.Subject) int {
	return len(s.Tenant) + len(s.Project) + len(s.Agent) + len(s.User) + len(s.Groups) + len(s.Via)
}

// lead is a way in which a larger subject may get a looser answer. Further policies
// alone never give one.
type lead uint16

const (
	// served is a listed tenant or a policy, which lifts no_policy.
	served lead = 1 << iota
	// anAgent may be certified, and aCapability is one that declares some.
	anAgent
	aCapability
	aPreference
	// agentsTenant has its own documents for the subject's agent.
	agentsTenant
	// owningTenant has its own servers or models.
	owningTenant
	// These are policies with a higher level, which an agent may be certified for.
	toGuarded
	toStrict
	leadsEnd
)

// toLevel is the lead to each level, by its rank.
var toLevel = [...]lead{0, toGuarded, toStrict}

// larger yields the subjects that one lead makes of a scene's.
func (s *scene) larger(l lead) iter.Seq[policy.Subject] {
	return func(yield func(policy.Subject) bool) {
		tenants, documents := s.follow(l)
		grown := func(larger policy.Subject) bool { return size(larger) == size(s.subject) || yield(larger) }
		if tenants != nil && !join(s.subject, s.thinned(policy.Scope{Tenant: tenants}), false, grown) {
			return
		}
		for _, list := range documents {
			for _, e := range list {
				inherited := e.scope.Agent != nil && e.Kind() == policy.KindPolicy && s.open(e.Entry).inherited()
				if !join(s.subject, s.thinned(e.scope), inherited, grown) {
					return
				}
			}
		}
	}
}

func (s *scene) follow(l lead) (tenants []string, documents [][]*scoped) {
	d, agent := s.others(), cmp.Or(s.subject.Agent, everyone)
	switch l {
	case anAgent:
		return nil, [][]*scoped{d.agents[agent]}
	case aCapability:
		return nil, [][]*scoped{d.capable[agent]}
	case aPreference:
		return nil, [][]*scoped{d.preferences[agent]}
	case agentsTenant:
		return d.tenantsOf[agent], nil
	case owningTenant:
		return d.owners, nil
	case toGuarded, toStrict:
		if level := slices.Index(toLevel[:], l); level > s.lowestLevel() {
			return nil, s.ownOf(s.levelled()[level])
		}
		return nil, nil
	}
	policies := s.ownOf(d.policies)
	if s.subject.Tenant == "" && !slices.ContainsFunc(s.sides, func(own *side) bool { return own.tenants == nil }) {
		return d.listed, nil
	}
	if s.subject.Tenant == "" {
		tenants = d.listed
	}
	if slices.ContainsFunc(s.sides, func(own *side) bool { return !s.enforces(own) }) {
		policies = append(policies, d.agents[agent], d.preferences[agent])
	}
	return tenants, policies
}

// ownOf returns the policies that the scene's tenant, or any if it has none, may come under.
func (s *scene) ownOf(byTenant map[string][]*scoped) [][]*scoped {
	if s.subject.Tenant == "" {
		return [][]*scoped{byTenant[everyone]}
	}
	return [][]*scoped{byTenant[s.subject.Tenant], byTenant[""]}
}

// enforces reports whether a side has a policy that is no trial.
func (w *world) enforces(s *side) bool {
	if s.enforcing == nil {
		s.enforcing = new(false)
		for d := range w.each(s, policy.KindPolicy) {
			if *s.enforcing = !d.monitors(); *s.enforcing {
				break
			}
		}
	}
	return *s.enforcing
}
