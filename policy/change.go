package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// ErrNoDocument is wrapped by the error of removing a document that a set lacks.
var ErrNoDocument = errors.New("the set has no such document")

// With returns a set that also has the documents of some sources, and shares the
// rest with this one. Each replaces the document of its kind, name and tenants;
// preferences replace those of their scope, pins those of their server and tenant, and
// a deployment the deployment.
//
// A policy or an agent replaces only one of the same author: the operator, or the scope of
// [Within]. A tenant's file replaces all that came from its file of that name. The error
// is a [verdict.Problems], or wraps [ErrNoDocument].
func (s *Set) With(sources ...Source) (*Set, error) {
	s = s.orEmpty()
	if s.tenant != nil {
		whole, err := s.tenant.whole().With(sources...)
		if err != nil {
			return nil, err
		}
		return whole.OfTenant(s.tenant.name), nil
	}
	var l loader
	l.addAll(sources)
	l.checkInputs()
	return l.change(s)
}

// Without returns the set without some documents, of which only the names and scopes are
// read. It acts for the operator, and so may remove anyone's: for a tenant, use [Removal].
func (s *Set) Without(documents ...Document) (*Set, error) { return s.With(Removal(documents...)) }

// Find returns a copy of the set's document that has the kind, name and scope of another:
//
//	overrides, found := policy.Find(set, policy.Preferences{Scope: scope})
//
// If there is none, it returns that other.
func Find[D Document](s *Set, like D) (_ D, found bool) {
	f := finder{Set: s.orEmpty()}
	if e := f.findAnyones(new(loader).identityOf(like)); e != nil {
		if own, ok := e.opened().document.(D); ok {
			return own, true
		}
	}
	return like, false
}

// findAnyones looks among the operator's documents and the tenant's own. If both have one, it
// returns the operator's limits, but the tenant's preferences, since those are the ones that count.
func (f *finder) findAnyones(id identity) *Entry {
	operators, _ := f.find(id)
	if operators != nil && id.kind != KindPreferences {
		return operators
	}
	if own := f.uploads.Get(id.tenant).documents().find(id); own != nil {
		return own
	}
	return operators
}

// identityOf returns the identity that a document would get from the source being read.
func (l *loader) identityOf(d Document) identity {
	e := Entry{header: d.header()}
	e.name = strings.TrimSpace(e.name)
	e.scope = l.confine(new(loader).checkScope(e.scope, verdict.Place{}), verdict.Place{})
	if e.kind == KindTest {
		e.digest = finishedDigest(d)
	}
	return e.identity()
}

// removal is a document to remove, and who asks for that.
type removal struct {
	identity
	confinements confinements
}

func (l *loader) checkRemoval(d Document) {
	before := len(l.problems)
	l.admitKind(d.header().kind, verdict.Place{})
	id := l.identityOf(d)
	// One that is outside its scope is not even looked for, since that would tell whether it exists.
	if len(l.problems) == before {
		l.removed = append(l.removed, removal{id, l.confinements})
	}
}

// permits reports whether the removal's author may remove a document.
func (r removal) permits(e *Entry) bool {
	if e == nil {
		return false
	}
	isUploadedPreferences := e.kind == KindPreferences && e.confinements != nil
	return r.confinements == nil || isUploadedPreferences || r.confinements.sameAuthor(e.confinements)
}

func (r removal) notFound() error {
	return fmt.Errorf("%w: %s %s", ErrNoDocument, r.kind, text.Quote(r.name))
}

// plan is a change, sorted into the operator's part and each tenant's.
type plan struct {
	added   []opened
	gone    []identity
	tenants map[string]*tenantChange
}

func (p *plan) of(tenant string) *tenantChange {
	if p.tenants[tenant] == nil {
		p.tenants[tenant] = new(tenantChange)
	}
	return p.tenants[tenant]
}

// plan sorts what the loader has read by whose it is.
func (l *loader) plan(base *Set) (*plan, error) {
	p := &plan{tenants: map[string]*tenantChange{}}
	for _, in := range l.inputs {
		// A watcher knows which documents have gone, and gives only those that changed.
		if tenant := in.confinements.tenant(); tenant != "" && !l.rereads {
			p.of(tenant).addInput(in, l.isDeferred(in))
		}
	}
	for _, o := range l.added {
		if tenant := o.confinements.tenant(); tenant != "" {
			change := p.of(tenant)
			change.added = append(change.added, o)
			continue
		}
		p.added = append(p.added, o)
		if o.kind == KindPreferences && !l.rereads {
			// The tenant's would hide these, and the change would be lost.
			p.removeTenants(base, removal{identity: o.identity()})
		}
	}
	f := finder{Set: base}
	for _, r := range l.removed {
		if !p.remove(&f, r, l.rereads) && !l.rereads {
			return nil, r.notFound()
		}
	}
	return p, nil
}

// remove reports whether there was a document that the removal's author may remove. With
// ownOnly, the operator too removes only what it wrote itself.
func (p *plan) remove(f *finder, r removal, ownOnly bool) bool {
	if r.confinements.tenant() != "" {
		return p.removeTenants(f.Set, r)
	}
	e, _ := f.find(r.identity)
	if r.confinements == nil && !ownOnly && f.findAnyones(r.identity) != e {
		return p.removeTenants(f.Set, r)
	}
	if r.permits(e) {
		p.gone = append(p.gone, r.identity)
	}
	return r.permits(e)
}

func (p *plan) removeTenants(base *Set, r removal) bool {
	removes := base.uploads.Get(r.tenant).documents().canRemove(r)
	if removes {
		change := p.of(r.tenant)
		change.removed = append(change.removed, r)
	}
	return removes
}

// change returns a set with the loader's documents, and without those that it removes.
func (l *loader) change(base *Set) (*Set, error) {
	p, err := l.plan(base)
	if err != nil {
		return nil, err
	}
	operator := base.operator
	var problems verdict.Problems
	if len(p.added)+len(p.gone) > 0 {
		operator, problems = operator.with(p.added, p.gone, l.rereads)
		l.problems = append(l.problems, problems...)
		operator.releaseOldVersions(&base.uploads)
	}
	uploads := map[string]*upload{}
	// Tenants' documents are compiled on top of the operator's, so those must be sound.
	if problems == nil {
		for _, tenant := range slices.Sorted(maps.Keys(p.tenants)) {
			uploads[tenant] = base.uploads.Get(tenant).with(p.tenants[tenant], operator, tenant, &l.problems)
		}
	}
	if problems := l.report(); len(problems) > 0 {
		return nil, problems
	}
	next := operator.set.withUploads(base.uploads.With(uploads))
	if !next.hasDocuments() && len(p.tenants) == 0 {
		at := verdict.Place{Position: verdict.Position{File: strings.Join(l.paths, ", ")}}
		l.problems.Add(at, "there is no document to load; a folder needs files that end in .yaml, .yml or .json")
		return nil, l.problems
	}
	return next, nil
}

func (s *Set) hasDocuments() bool {
	return s.hasUploads || slices.ContainsFunc(s.documents[:], func(list documentList) bool { return list.count > 0 })
}
