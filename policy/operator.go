package policy

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bylaw/bylaw/internal/engine/stable"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// operatorDocuments is one version of all the documents that are no tenant's own.
type operatorDocuments struct {
	// set holds them, and answers for the tenants that have none of their own.
	set *Set
	// version counts the changes that led here.
	version int

	// sorted is nil until some tenant's set has needed it.
	sorted  atomic.Pointer[sortedDocuments]
	sorting sync.Mutex
}

// sortedDocuments is the operator's documents by whom they bear on, so that a tenant's set
// costs nothing for those that are scoped to other tenants, and cannot show them.
type sortedDocuments struct {
	// common holds those that name no tenant. It is the same set until one of them changes.
	common   *Set
	problems verdict.Problems
	byTenant stable.Map[string, *[]*Entry]
	// deployment is made when first needed.
	deployment func() *sortedDeployment
}

// with returns the operator's documents after a change.
func (o *operatorDocuments) with(added []opened, gone []identity, recompilePolicies bool) (*operatorDocuments, verdict.Problems) {
	result := o.set.edit(added, gone, recompilePolicies)
	if result.problems != nil {
		return nil, result.problems
	}
	next := &operatorDocuments{set: result.set, version: o.version + 1}
	next.set.operator = next
	// Sorting only the change now spares the next decision from sorting all.
	if sorted := o.sorted.Load(); sorted != nil && o.set != empty {
		next.sorted.Store(sorted.with(next.set, added, result.dropped))
	}
	return next, nil
}

// versionsKept is how many changes of the operator's a tenant may be idle for, and keep its set.
const versionsKept = 32

// releaseOldVersions now and then drops the sets of idle tenants. Each would otherwise keep
// in memory the version of the operator's documents that it was last asked under.
func (o *operatorDocuments) releaseOldVersions(uploads *stable.Map[string, *upload]) {
	if o == nil || o.version%versionsKept != 0 {
		return
	}
	for _, u := range uploads.All() {
		for i := range u.compiled {
			if c := u.compiled[i].Load(); c != nil && c.operator.version < o.version-versionsKept {
				u.compiled[i].CompareAndSwap(c, nil)
			}
		}
	}
}

func (o *operatorDocuments) byTenant() *sortedDocuments {
	if sorted := o.sorted.Load(); sorted != nil {
		return sorted
	}
	o.sorting.Lock()
	defer o.sorting.Unlock()
	if o.sorted.Load() == nil {
		var all []opened
		for e := range o.set.compiledEntries() {
			all = append(all, opened{Entry: e})
		}
		o.sorted.Store((&sortedDocuments{common: empty}).with(o.set, all, nil))
	}
	return o.sorted.Load()
}

// with sorts a change that led to a whole set. Its added documents need not have been opened.
func (s *sortedDocuments) with(whole *Set, added []opened, dropped []*Entry) *sortedDocuments {
	lists := map[string]*[]*Entry{}
	listOf := func(tenant string) *[]*Entry {
		if lists[tenant] == nil {
			lists[tenant] = new(slices.Clone(s.scopedTo(tenant)))
		}
		return lists[tenant]
	}
	var gone []identity
	for _, e := range dropped {
		if e.scope.Tenant == nil && e.kind != KindTest {
			gone = append(gone, e.identity())
		}
		for _, tenant := range e.scope.Tenant {
			list := listOf(tenant)
			*list = slices.DeleteFunc(*list, func(other *Entry) bool { return other == e })
		}
	}
	var common []opened
	for _, o := range added {
		// The operator's tests may ask about any tenant, so no tenant's set has them.
		if o.kind == KindTest {
			continue
		}
		if o.scope.Tenant == nil {
			common = append(common, o)
		}
		for _, tenant := range o.scope.Tenant {
			list := listOf(tenant)
			*list = append(*list, o.Entry)
		}
	}
	next := *s
	next.byTenant = s.byTenant.With(lists)
	if len(common)+len(gone) > 0 || next.deployment == nil {
		next.compileCommon(whole, common, gone)
		next.deployment = sync.OnceValue(func() *sortedDeployment { return sortDeployment(next.common) })
	}
	return &next
}

func (s *sortedDocuments) compileCommon(whole *Set, added []opened, gone []identity) {
	if s.byTenant.IsEmpty() {
		s.common = whole
		return
	}
	for i, o := range added {
		if o.document == nil {
			added[i] = o.opened()
		}
	}
	if result := s.common.edit(added, gone, false); result.problems == nil {
		s.common = result.set
	} else {
		s.problems = result.problems
	}
}

// scopedTo returns the documents whose scope lists a tenant.
func (s *sortedDocuments) scopedTo(tenant string) []*Entry {
	if list := s.byTenant.Get(tenant); list != nil {
		return *list
	}
	return nil
}

// identityFor returns the identity that a document has in the set of one of its tenants.
func (e *Entry) identityFor(tenant string) identity {
	id := e.identity()
	id.tenant = tenant
	return id
}

// checkNamesFree reports each of a tenant's new documents that has the name of one which the
// operator wrote for that tenant, or of a common agent. Preferences may, since they are meant
// to be overridden.
func (o *operatorDocuments) checkNamesFree(tenant string, added []opened, problems *verdict.Problems) {
	if !slices.ContainsFunc(added, func(own opened) bool { return own.kind != KindPreferences }) {
		return
	}
	taken := map[identity]bool{}
	for _, e := range o.byTenant().scopedTo(tenant) {
		taken[e.identityFor(tenant)] = true
	}
	for _, own := range added {
		switch {
		case own.kind != KindPreferences && taken[own.identity()]:
			reportNameTaken(own, problems)
		case o.byTenant().hasCommonAgentLike(own.Entry):
			problems.Add(own.at.Key("name"), "the operator has an agent named %s; give this one another name, or write preferences for that one",
				text.Quote(own.name))
		}
	}
}

// hasCommonAgentLike reports whether a document is an agent with the name of a common one. A
// tenant's own must not take that one's place, or it could certify it and widen its network.
func (s *sortedDocuments) hasCommonAgentLike(e *Entry) bool {
	if e.kind != KindAgent {
		return false
	}
	common, _ := (&finder{Set: s.common}).find(identity{kind: KindAgent, name: e.name})
	return common != nil
}

// sortedDeployment is the operator's deployment, with what it keeps for one tenant set apart.
type sortedDeployment struct {
	// entry is nil if there is no deployment.
	entry  *Entry
	common Deployment
	// owned has the servers and models of each tenant that has any.
	owned map[string]*Deployment
	// tenants is nil unless the deployment lists them.
	tenants map[string]struct{}
}

func sortDeployment(set *Set) *sortedDeployment {
	s := &sortedDeployment{owned: map[string]*Deployment{}, tenants: set.tenants}
	s.entry, _ = (&finder{Set: set}).find(identity{kind: KindDeployment})
	if s.entry == nil {
		return s
	}
	whole := s.entry.opened().document.(Deployment)
	s.common = whole
	s.common.Tenants, s.common.Servers, s.common.Models = nil, map[string]tools.Server{}, nil
	partOf := func(tenant string) *Deployment {
		tenant = strings.TrimSpace(tenant)
		if tenant == "" {
			return &s.common
		}
		if s.owned[tenant] == nil {
			s.owned[tenant] = &Deployment{Servers: map[string]tools.Server{}}
		}
		return s.owned[tenant]
	}
	for id, server := range whole.Servers {
		partOf(server.Tenant).Servers[id] = server
	}
	for _, model := range whole.Models {
		part := partOf(model.Tenant)
		part.Models = append(part.Models, model)
	}
	return s
}

// entryFor returns the deployment without the names of other tenants, or of what they own.
func (s *sortedDeployment) entryFor(tenant string) *Entry {
	if s.tenants == nil && len(s.owned) == 0 {
		return s.entry
	}
	d := s.common
	if _, listed := s.tenants[tenant]; listed {
		d.Tenants = []string{tenant}
	}
	if owned := s.owned[tenant]; owned != nil {
		d.Servers = maps.Clone(d.Servers)
		maps.Copy(d.Servers, owned.Servers)
		d.Models = slices.Concat(d.Models, owned.Models)
	}
	if len(d.Servers) == 0 {
		d.Servers = nil
	}
	e := &Entry{header: s.entry.header, at: s.entry.at, digest: finishedDigest(d)}
	e.json, _ = marshal(d) // A deployment that has loaded always marshals.
	return e
}
