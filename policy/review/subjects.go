package review

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// join yields the smallest subjects that have all of a subject, and are in a scope.
func join(s policy.Subject, scope policy.Scope, inherited bool) iter.Seq[policy.Subject] {
	return func(yield func(policy.Subject) bool) { joinRest(s, scope, inherited, yield) }
}

func joinRest(s policy.Subject, scope policy.Scope, inherited bool, yield func(policy.Subject) bool) bool {
	each := func(values []string, add func(larger *policy.Subject, value string)) bool {
		return !slices.ContainsFunc(values, func(value string) bool {
			larger := s
			add(&larger, value)
			return !joinRest(larger, scope, inherited, yield)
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

// smallest yields the smallest subjects in the document's scope.
func (d *document) smallest() iter.Seq[policy.Subject] {
	return join(policy.Subject{}, d.scope, d.inherited())
}

// size grows with each part that a subject gains.
func size(s policy.Subject) int {
	return len(s.Tenant) + len(s.Project) + len(s.Agent) + len(s.User) + len(s.Groups) + len(s.Via)
}

// lead is a way in which a larger subject may get a looser answer. Further policies
// alone never give one.
type lead uint8

const (
	// served is a listed tenant or a policy, which lifts no_policy.
	served lead = 1 << iota
	// anAgent declares capabilities, and is certified.
	anAgent
	aPreference
	// agentsTenant has its own documents for the subject's agent.
	agentsTenant
	// owningTenant has its own servers or models.
	owningTenant
	// aLevel is a higher one, which an agent may be certified for.
	aLevel
	leadsEnd
)

// directory finds the documents that a subject could come under.
type directory struct {
	// policies is keyed by tenant, and the others by agent. All are under everyone too.
	policies, agents, preferences map[string][]*scoped
	tenantsOf                     map[string][]string // by agent
	owners, listed                []string
}

// everyone is no tenant's or agent's name.
const everyone = "*"

type scoped struct {
	*policy.Entry
	scope policy.Scope
}

func (w *world) newDirectory() *directory {
	d := &directory{policies: map[string][]*scoped{}, agents: map[string][]*scoped{}, preferences: map[string][]*scoped{}, tenantsOf: map[string][]string{}}
	for i, s := range w.sides {
		for _, e := range s.entries {
			if i == 0 || !w.sides[0].has[e.Digest()] {
				d.add(&scoped{e, scopeOf(e)})
			}
		}
		d.owners, d.listed = slices.AppendSeq(slices.AppendSeq(d.owners, maps.Keys(s.covered)), maps.Keys(s.models)), append(d.listed, s.tenants...)
	}
	for agent, tenants := range d.tenantsOf {
		d.tenantsOf[agent] = sorted(tenants, itself)
	}
	d.owners, d.listed = slices.DeleteFunc(sorted(d.owners, itself), func(tenant string) bool { return tenant == "" }), sorted(d.listed, itself)
	return d
}

func (d *directory) add(e *scoped) {
	index, keys := d.preferences, e.scope.Agent
	switch e.Kind() {
	case policy.KindDeployment:
		return
	case policy.KindAgent:
		index = d.agents
	case policy.KindPolicy:
		if index, keys = d.policies, e.scope.Tenant; keys == nil {
			keys = []string{""}
		}
	}
	for _, key := range append(slices.Clip(keys), everyone) {
		index[key] = append(index[key], e)
	}
	if e.Kind() != policy.KindPolicy {
		d.tenantsOf[keys[0]] = append(d.tenantsOf[keys[0]], e.scope.Tenant...)
	}
}

// larger yields the subjects that one lead makes of a scene's.
func (s *scene) larger(l lead) iter.Seq[policy.Subject] {
	return func(yield func(policy.Subject) bool) {
		tenants, documents := s.follow(l)
		grown := func(larger policy.Subject) bool { return size(larger) == size(s.subject) || yield(larger) }
		if tenants != nil && !joinRest(s.subject, policy.Scope{Tenant: tenants}, false, grown) {
			return
		}
		for _, list := range documents {
			for _, e := range list {
				isPolicy := e.Kind() == policy.KindPolicy
				if (l != aLevel || s.open(e.Entry).level() > s.lowestLevel()) && !joinRest(s.subject, e.scope, isPolicy && s.open(e.Entry).inherited(), grown) {
					return
				}
			}
		}
	}
}

func (s *scene) follow(l lead) (tenants []string, documents [][]*scoped) {
	d, agent := s.others(), cmp.Or(s.subject.Agent, everyone)
	policies := [][]*scoped{d.policies[everyone]}
	if s.subject.Tenant != "" {
		policies = [][]*scoped{d.policies[s.subject.Tenant], d.policies[""]}
	}
	switch l {
	case anAgent:
		return nil, [][]*scoped{d.agents[agent]}
	case aPreference:
		return nil, [][]*scoped{d.preferences[agent]}
	case agentsTenant:
		return d.tenantsOf[agent], nil
	case owningTenant:
		return d.owners, nil
	case aLevel:
		return nil, policies
	}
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

// scene is what the sets hold for one subject.
type scene struct {
	*world
	subject policy.Subject
	views   [2]policy.View
	// refuses is set for a side that has no policy for the subject.
	refuses [2]bool

	// These are made when first needed.
	applying      []*document
	knownPorts    []uint16
	knownCarriers map[carrierKey][]destination
}

func (w *world) scene(subject policy.Subject) *scene {
	s := &scene{world: w, subject: subject}
	for i, own := range w.sides {
		s.views[i] = own.set.For(subject)
		_, d := s.views[i].DecideCode(code.Limits{})
		s.refuses[i] = d.Code() == verdict.NoPolicy
	}
	return s
}

// all returns the documents that apply on any side, and the deployments.
func (s *scene) all() []*document {
	if s.applying == nil {
		for i, own := range s.sides {
			for _, e := range s.views[i].Entries() {
				s.applying = append(s.applying, s.open(e))
			}
			s.applying = append(s.applying, own.deployment)
		}
		seen := make(map[*document]bool, len(s.applying))
		s.applying = slices.DeleteFunc(s.applying, func(d *document) bool {
			repeated := seen[d]
			seen[d] = true
			return repeated
		})
	}
	return s.applying
}

func (s *scene) lowestLevel() int {
	lowest := len(levels)
	for i := range s.sides {
		start, _ := s.views[i].DecideStart(1)
		lowest = min(lowest, rank(start.Level))
	}
	return lowest
}

// allowance is what one search has spent.
type allowance struct {
	asked int
	// dry is set once it was refused a question, and so may have missed something.
	dry bool
}

// may reports whether a search may ask another question. Each has some of its own, so
// that one hard search cannot starve the easy ones.
func (w *world) may(a *allowance) bool {
	if a.asked++; a.asked > 256 {
		w.spare--
		a.dry = w.spare < 0
	}
	return !a.dry
}
