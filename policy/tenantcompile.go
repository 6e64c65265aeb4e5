package policy

import (
	"slices"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/policy/verdict"
)

// compiledUpload is a tenant's set under one version of the operator's documents.
type compiledUpload struct {
	operator *operatorDocuments
	basis    basis
	set      *Set
}

// basis is equal for versions of the operator's documents that are the same to one tenant.
type basis struct {
	common    *Set
	scoped    *[]*Entry
	enforcing bool
}

func (o *operatorDocuments) basisFor(tenant string) basis {
	sorted := o.byTenant()
	return basis{sorted.common, sorted.byTenant.Get(tenant), o.set.enforcing}
}

// setUnder returns the tenant's set. It compiles one only if the operator has changed
// something that bears on the tenant, or if the upload is stored and was never asked about.
func (u *upload) setUnder(operator *operatorDocuments, tenant string) *Set {
	for i := range u.compiled {
		if c := u.compiled[i].Load(); c != nil && c.operator == operator {
			return c.set
		}
	}
	u.compiling.Lock()
	defer u.compiling.Unlock()
	set := u.compiledFor(operator, tenant)
	if set == nil {
		set = compileTenant(operator, tenant, u, nil)
	}
	u.keep(operator, tenant, set)
	return set
}

// compiledFor returns nil unless the upload has been compiled under operator's documents that
// are the same to the tenant as these.
func (u *upload) compiledFor(operator *operatorDocuments, tenant string) *Set {
	if u == nil {
		return nil
	}
	for i := range u.compiled {
		if c := u.compiled[i].Load(); c != nil && c.basis == operator.basisFor(tenant) {
			set := new(*c.set)
			set.tenant = new(*set.tenant)
			set.tenant.operator = operator
			return set
		}
	}
	return nil
}

func (u *upload) keep(operator *operatorDocuments, tenant string, set *Set) {
	if latest := u.compiled[0].Load(); latest == nil || latest.operator != operator {
		u.compiled[1].Store(latest)
		u.compiled[0].Store(&compiledUpload{operator, operator.basisFor(tenant), set})
	}
}

// compileFrom compiles a new upload. If it differs from the one before only in some
// overrides, it compiles only those, since a tenant may have thousands.
func (u *upload) compileFrom(before *upload, operator *operatorDocuments, tenant string, added []opened) *Set {
	var set *Set
	if earlier := before.compiledFor(operator, tenant); earlier != nil {
		set = earlier.withOverridesOf(u)
	}
	if set == nil {
		set = compileTenant(operator, tenant, u, added)
	}
	u.keep(operator, tenant, set)
	return set
}

// withOverridesOf returns a tenant's set for a later upload, or nil if it takes more than
// adding and dropping overrides.
func (s *Set) withOverridesOf(u *upload) *Set {
	old, next := s.tenant.upload.documents(), u.documents()
	hasProblems := s.tenant.problems != nil || s.tenant.userProblems != nil || next.unread != nil
	if hasProblems || !slices.Equal(old.entries, next.entries) {
		return nil
	}
	var added []opened
	var gone []identity
	for id, e := range next.overrides.ChangesSince(&old.overrides) {
		if e != nil {
			added = append(added, e.opened())
			continue
		}
		// Other preferences of the same scope would count again.
		isHidden := func(other *Entry) bool { return other.identity() == id }
		if next.find(id) != nil || slices.ContainsFunc(s.tenant.operator.byTenant().scopedTo(s.tenant.name), isHidden) {
			return nil
		}
		gone = append(gone, id)
	}
	result := s.edit(added, gone, false)
	if result.problems != nil {
		return nil
	}
	result.set.tenant = new(*s.tenant)
	result.set.tenant.upload = u
	return result.set
}

// compileTenant returns the set of one tenant, which shares the engines of the operator's
// common documents. The upload may be nil. Its documents that are open already are passed beside it.
func compileTenant(operator *operatorDocuments, tenant string, u *upload, open []opened) *Set {
	sorted := operator.byTenant()
	state := &tenantState{name: tenant, operator: operator, upload: u}
	c := tenantCompiler{state: state, open: map[*Entry]opened{}}
	for _, o := range open {
		c.open[o.Entry] = o
	}
	documents := u.documents()
	for _, source := range documents.unread {
		c.deny(source.user(), source.problems)
	}
	state.unreadCount = len(state.problems)
	c.deny("", sorted.problems)
	limits, overrides := c.choose(sorted.scopedTo(tenant), documents)
	set := c.compile(c.start(sorted.common), limits, overrides)
	set.tenant = state
	// A subject outside all policies is refused wherever the operator has any in force.
	set.enforcing = set.enforcing || operator.set.enforcing
	return set
}

type tenantCompiler struct {
	state *tenantState
	open  map[*Entry]opened
}

// deny has a user denied for some problems, or with "" the whole tenant.
func (c *tenantCompiler) deny(user string, problems verdict.Problems) {
	if user == "" {
		c.state.problems = append(c.state.problems, problems...)
		return
	}
	if c.state.userProblems == nil {
		c.state.userProblems = map[string]verdict.Problems{}
	}
	c.state.userProblems[user] = append(c.state.userProblems[user], problems...)
}

func (c *tenantCompiler) opened(e *Entry) opened {
	if o, isOpen := c.open[e]; isOpen {
		return o
	}
	return e.opened()
}

// choose returns the documents to compile: the operator's for the tenant, and the tenant's own.
// Where two have one identity, the tenant's preferences count, both policies do, and otherwise the operator's.
func (c *tenantCompiler) choose(operators []*Entry, own *ownDocuments) (limits, overrides []opened) {
	chosen := map[identity]*Entry{}
	var order []identity
	choose := func(e *Entry) {
		if chosen[e.identity()] == nil {
			order = append(order, e.identity())
		}
		chosen[e.identity()] = e
	}
	for _, e := range operators {
		if len(e.scope.Tenant) > 1 {
			e = new(*e)
			e.scope.Tenant = []string{c.state.name}
		}
		choose(e)
	}
	for _, e := range own.all() {
		switch {
		case e.kind == KindDeployment:
			c.state.deployment = e
		case c.state.operator.byTenant().hasCommonAgentLike(e):
			// The operator's agent came later, and is the one that counts.
		case chosen[e.identity()] == nil, e.kind == KindPreferences:
			choose(e)
		case e.kind == KindPolicy:
			renamed := new(*e)
			renamed.name = nameBesideOperators(e.name, func(name string) bool {
				id := identity{kind: KindPolicy, name: name, owner: owner{tenant: c.state.name}}
				return chosen[id] != nil || own.find(id) != nil
			})
			choose(renamed)
		}
	}
	for _, id := range order {
		if e := chosen[id]; e.isTenantsOwn() && e.isOverride() {
			overrides = append(overrides, c.opened(e))
		} else {
			limits = append(limits, c.opened(e))
		}
	}
	return limits, overrides
}

// start returns a copy of the common set that knows the tenant's own deployment.
func (c *tenantCompiler) start(common *Set) *Set {
	s := new(*common)
	s.operator, s.documents[testList] = nil, documentList{}
	for i := range s.documents {
		// The first further bank must not have the common documents compiled again.
		s.documents[i].staleBytes = -bankBytes
	}
	var own engineInputs
	if e := c.state.deployment; e != nil {
		o := c.opened(e)
		own.addDeployment(o.document.(Deployment), o.at)
		s.sum += e.revisionShare()
	}
	tools, err := s.tools.WithOwnServers(c.state.name, own.forTools)
	problems := problemsIn(err)
	routing := s.routing
	if own.forRouting.Models != nil {
		routing, err = routing.WithOwnModels(c.state.name, own.forRouting)
		problems = append(problems, problemsIn(err)...)
	}
	own.forStart.Denies = s.tools.Denies
	gate, err := s.gate.With(engine.Numbers{Policies: s.documents[policyList].entries.End(), Agents: s.documents[agentList].entries.End()}, own.forStart)
	problems = append(problems, problemsIn(err)...)
	if problems == nil {
		s.tools, s.routing, s.gate = tools, routing, gate
	}
	c.deny("", problems)
	return s
}

// compile adds the documents to a set. If they have problems, it notes whom those deny.
func (c *tenantCompiler) compile(start *Set, limits, overrides []opened) *Set {
	all := start.edit(slices.Concat(limits, overrides), nil, false)
	if all.problems == nil {
		return all.set
	}
	withLimits := start.edit(limits, nil, false)
	if withLimits.problems != nil {
		c.deny("", withLimits.problems)
		return start
	}
	overrides = slices.DeleteFunc(overrides, func(o opened) bool {
		problems := withLimits.set.edit([]opened{o}, nil, false).problems
		if problems != nil {
			c.deny(o.scope.User[0], problems)
		}
		return problems != nil
	})
	all = withLimits.set.edit(overrides, nil, false)
	if all.problems != nil {
		c.deny("", all.problems)
		return start
	}
	return all.set
}
