package policy

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/pinengine"
	"github.com/bylaw/bylaw/internal/read/location"
	"github.com/bylaw/bylaw/internal/read/yamldoc"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Document is a [Policy], an [Agent], [Preferences], a [Deployment], [Pins] or a [Test].
// Its JSON, and its [YAML], load as the same document.
type Document interface {
	Source
	json.Marshaler
	// header returns its kind, name and scope, by which a set tells it from others.
	header() header
	writeJSON(io.Writer) error
	// check gives it to a loader. It is clean unless part of it could not be read.
	check(l *loader, at verdict.Place, clean bool)
}

type header struct {
	kind  Kind
	name  string
	scope Scope
}

func (p Policy) header() header      { return header{KindPolicy, p.Name, p.Scope} }
func (a Agent) header() header       { return header{KindAgent, a.Name, a.Scope} }
func (p Preferences) header() header { return header{KindPreferences, p.Name, p.Scope} }
func (d Deployment) header() header  { return header{kind: KindDeployment, name: d.Name} }
func (t Test) header() header        { return header{kind: KindTest, name: t.Name} }

// identity is equal for two documents of which one replaces the other.
type identity struct {
	kind Kind
	name string // of a preference's agent
	owner
}

func (l *header) identity() identity {
	id := identity{kind: l.kind, name: l.name, owner: owner{tenant: strings.Join(l.scope.Tenant, "\n")}}
	switch l.kind {
	case KindDeployment:
		id.name = ""
	case KindPreferences:
		id.name, id.user = strings.Join(l.scope.Agent, "\n"), strings.Join(l.scope.User, "\n")
	}
	return id
}

// Entry is one document of a set, packed. Sets that share a document share its Entry.
type Entry struct {
	header
	at           verdict.Position
	confinements confinements
	// digest may have to wait, for a document that has just been read.
	digest func() digest
	// A policy's.
	monitor, inherit, hasRules bool
	// suspension is the answer of a policy that is suspended.
	suspension *decision.Reason
	// pins is set for a document of that kind.
	pins *pinengine.Server

	// A file's document is kept as its tree, and one from Go as JSON.
	tree yamldoc.Frozen
	json []byte
	// A decision table is kept as it is run.
	table *table
}

// Kind returns the document's kind.
func (e *Entry) Kind() Kind { return e.kind }

// Name returns the document's name, which a file may have given it.
func (e *Entry) Name() string { return e.name }

// Scope returns the document's scope, with what [Within] added, each list sorted.
func (e *Entry) Scope() Scope {
	scope := e.scope
	for _, values := range scope.lists() {
		*values = slices.Clone(*values)
	}
	return scope
}

// Digest is equal for documents that say the same, wherever they were written.
func (e *Entry) Digest() [sha256.Size]byte { return e.digest() }

// Open unpacks the document, and gives the place where it was written.
func (e *Entry) Open() (Document, verdict.Place) {
	var node *yamldoc.Node
	var at verdict.Place
	switch {
	case e.table != nil:
		test := e.table.Test
		test.Cases, test.Steps = slices.Clone(test.Cases), slices.Clone(test.Steps)
		return test, verdict.Place{Position: e.at, Document: e.name}
	case e.json != nil:
		node, _ = yamldoc.FromJSON(e.json) // it was marshalled here
	default:
		node = e.tree.Thaw()
		at = location.InFile(e.at.File, node)
	}
	at.Document = e.name
	return decode(node, header{e.kind, e.name, e.Scope()}, true, &yamldoc.Decoder{Problems: new(verdict.Problems), Advise: advise}), at
}

func (e *Entry) identity() identity {
	id := e.header.identity()
	if e.kind == KindTest && e.name == "" {
		sum := e.digest()
		id.user = string(sum[:])
	}
	return id
}

// size stands for the work of compiling the document.
func (e *Entry) size() int { return e.tree.Size() + len(e.json) }

// revisionShare is the document's part in a revision, which is their sum.
func (e *Entry) revisionShare() decision.Revision {
	if e.kind == KindTest {
		return 0
	}
	sum := e.digest()
	return decision.Revision(binary.BigEndian.Uint32(sum[:]))
}

// mayReplace keeps one author from replacing a limit that another set for the same scope.
func (e *Entry) mayReplace(old *Entry) bool {
	return e.kind == KindPreferences || e.kind == KindDeployment || e.confinements.sameAuthor(old.confinements)
}

// isTenantsOwn reports whether the document came confined to one tenant.
func (e *Entry) isTenantsOwn() bool { return e.confinements.tenant() != "" }

// opened is an entry with its document, ready to compile.
type opened struct {
	*Entry
	document Document
	at       verdict.Place
}

func (e *Entry) opened() opened {
	document, at := e.Open()
	return opened{e, document, at}
}

// Entries yields the set's documents: the deployment, then the policies, the agents,
// the preferences, the pins and the tests. Each tenant's own follow the operator's.
func (s *Set) Entries() iter.Seq[*Entry] {
	s = s.orEmpty()
	return func(yield func(*Entry) bool) {
		entries := slices.Collect(s.compiledEntries())
		if s.tenant != nil {
			entries = s.tenant.withDeployments(entries)
		}
		for _, e := range entries {
			if !yield(e) {
				return
			}
		}
		for _, tenant := range s.tenantsWithOwn() {
			for _, e := range s.uploads.Get(tenant).documents().all() {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// compiledEntries yields the documents that the set's own engines hold.
func (s *Set) compiledEntries() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, list := range s.documents {
			for _, e := range list.entries.All() {
				if e != nil && !yield(e) {
					return
				}
			}
		}
	}
}

// Entries lists the documents that apply to the view's subject: its policies, monitors
// too, its agent, and its preferences in the order that they count in.
func (v View) Entries() (entries []*Entry) {
	now := v.current()
	add := func(list, number int) { entries = append(entries, *now.set.documents[list].entries.At(number)) }
	for number := range now.selection.Policies() {
		add(policyList, number)
	}
	if documents := now.selection.Documents; documents != nil {
		if documents.HasAgent() {
			add(agentList, documents.Agent)
		}
		for _, number := range documents.Preferences {
			add(preferenceList, number)
		}
	}
	return entries
}
