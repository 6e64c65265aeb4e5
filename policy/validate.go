package policy

import (
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/read/yamldoc"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/internal/webhook"
	"github.com/bylaw/bylaw/policy/verdict"
)

// loader gathers documents, from files and from Go alike, and checks them.
type loader struct {
	// unread is what kept a file or value from being read; problems is what is
	// wrong with what was read.
	unread, problems verdict.Problems
	fileOrder        map[string]int
	paths            []string
	inputs           []input
	// rereads is set where the files will be read again.
	rereads bool

	// confinements and tree are those of the document being read.
	confinements confinements
	tree         yamldoc.Frozen
	// storedNumber is that of the source of [Stored] being gathered, and storedCount the last one given.
	storedNumber, storedCount int

	added   []opened
	removed []removal
	names   map[documentID]verdict.Place
	// taken holds the number in added of the deployment, and of each scope's preferences.
	taken map[identity]int
	// items holds how far each tenant's upload has expanded.
	items map[uploadKey]int
}

type documentID struct {
	kind         Kind
	tenant, name string
}

// admit checks a document's name, and reports whether its source may
// hold its kind.
func (l *loader) admit(kind Kind, name *string, at *verdict.Place) bool {
	*name = strings.TrimSpace(*name)
	if flaw := text.Flaw(*name); flaw == "" {
		at.Document = *name
	} else if *name != "" || kind == KindPolicy || kind == KindAgent {
		l.problems.Add(at.Key("name"), "the %s's name %s; give it another", kind, flaw)
	}
	return l.admitKind(kind, *at)
}

func (l *loader) admitKind(kind Kind, at verdict.Place) bool {
	for _, c := range l.confinements {
		if !slices.Contains(c.kinds, kind) {
			l.problems.Add(at.Key("kind"), "a document of kind %s is not allowed in this source, which may hold only %v", kind, c.kinds)
			return false
		}
	}
	return true
}

// claim takes a name for a document, for each of its tenants.
func (l *loader) claim(kind Kind, tenants []string, at verdict.Place) {
	if l.names == nil {
		l.names = map[documentID]verdict.Place{}
	}
	for _, tenant := range orCommon(tenants) {
		id := documentID{kind, tenant, at.Document}
		if first, taken := l.names[id]; taken && id.name != "" {
			l.problems.Add(at.Key("name"), "another %s is named %s (%s); give each its own name", kind, text.Quote(id.name), first)
			return
		}
		l.names[id] = at
	}
}

// orCommon gives a document that has no tenant the empty one.
func orCommon(tenants []string) []string {
	if len(tenants) == 0 {
		return []string{""}
	}
	return tenants
}

var modeWords = []string{string(Enforce), string(Monitor)}

// keep takes a checked document.
func (l *loader) keep(d Document, at verdict.Place) *Entry {
	e := &Entry{header: d.header(), at: at.Position, confinements: l.confinements, tree: l.tree, digest: startDigest(d, l.tree.Size())}
	if !at.Written() {
		// Only a test's arguments can fail to marshal, and tests are kept as they are.
		e.json, _ = marshal(d)
	}
	l.added = append(l.added, opened{e, d, at})
	return e
}

// findSameIdentity returns the place of an earlier document with the identity of the next one kept.
func (l *loader) findSameIdentity(d Document) (verdict.Place, bool) {
	return l.findIdentity(new(d.header()).identity())
}

func (l *loader) findIdentity(id identity) (verdict.Place, bool) {
	if first, taken := l.taken[id]; taken {
		return l.added[first].at, true
	}
	if l.taken == nil {
		l.taken = map[identity]int{}
	}
	l.taken[id] = len(l.added)
	return verdict.Place{}, false
}

func (p Policy) check(l *loader, at verdict.Place, clean bool) {
	if !l.admit(KindPolicy, &p.Name, &at) || !l.countItems(at, p.items) {
		return
	}
	p.Scope = l.confine(l.checkScope(p.Scope, at.Key("scope")), at.Key("scope"))
	l.claim(KindPolicy, p.Scope.Tenant, at)
	if p.Mode != "" && !slices.Contains(modeWords, string(p.Mode)) {
		l.problems.Add(at.Key("mode"), "unknown mode %s%s", text.Quote(string(p.Mode)), text.Suggest(string(p.Mode), modeWords))
	}
	hasRules := p.Tools != nil || p.Files != nil || p.Session != nil || p.Egress != nil || p.Code != nil || p.Routing != nil || p.Run != nil
	if clean && !hasRules && p.Suspended == "" && !at.Key("suspended").Written() {
		l.problems.Add(at, "the policy has no rule section; give it tools, files, session, egress, code, routing or run")
	}
	e := l.keep(p, at)
	e.monitor, e.inherit = p.Mode == Monitor, p.Inherit == nil || *p.Inherit
	e.hasRules, e.suspension = hasRules, l.checkSuspension(p, at)
}

func (d Deployment) check(l *loader, at verdict.Place, _ bool) {
	if !l.admit(KindDeployment, &d.Name, &at) {
		return
	}
	if slices.ContainsFunc(l.confinements, func(c confinement) bool { return !c.scope.everyone() }) {
		l.checkOwnDeployment(d, at)
	} else if first, taken := l.findSameIdentity(d); taken {
		l.problems.Add(at.Key("kind"), "a set has at most one deployment, and has one already (%s); join the two", first)
	} else {
		l.checkValues("tenants", d.Tenants, at)
		if err := webhook.Check(d.Webhook); err != nil {
			l.problems.Add(at.Key("webhook"), "%v", err)
		}
		l.keep(d, at)
	}
}

// checkScope returns a scope with its values trimmed and sorted.
func (l *loader) checkScope(s Scope, at verdict.Place) Scope {
	if at.Written() && s.everyone() {
		l.problems.Add(at, "scope is empty; give it a key, or remove it to apply to everyone")
	}
	for i, values := range s.lists() {
		*values = l.checkValues(scopeKeys[i], *values, at)
	}
	return s
}

func (l *loader) checkValues(key string, values []string, owner verdict.Place) []string {
	if values == nil {
		return nil
	}
	at := owner.Key(key)
	if len(values) == 0 {
		l.problems.Add(at, "%s is empty, and would match nobody; give it a value or remove it", key)
	}
	checked := make([]string, len(values))
	for i, value := range values {
		checked[i] = strings.TrimSpace(value)
		if flaw := text.Flaw(checked[i]); flaw != "" {
			l.problems.Add(at.Index(i), "a value of %s %s", key, flaw)
		} else if strings.Contains(value, "*") {
			l.problems.Add(at.Index(i), "%s matches exactly, so %s is no wildcard; list the values, or remove the key to match all", key, text.Quote(value))
		}
	}
	slices.Sort(checked)
	return slices.Compact(checked)
}
