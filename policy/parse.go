package policy

import (
	"cmp"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/read/location"
	"github.com/bylaw/bylaw/internal/read/yamldoc"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// ownKeys lists the keys that give away a document whose kind was left out.
var ownKeys = map[Kind][]string{
	KindDeployment: {"tenants", "catalog", "servers", "programs", "connectors", "banned_urls", "models", "data_categories", "webhook"},
	KindAgent:      {"certified", "bindings", "capabilities"},
	KindPins:       {"server"},
	KindTest:       {"cases", "steps"},
}

// sessionKeys says where each key belongs that only a session section has.
var sessionKeys = map[string]string{
	"quotas": "", "marks": "", "trusted": "",
	"after": "in an ask or a deny ", "before": "in an ask or a deny ", "unless_trusted": "in an ask or a deny ",
	"max": "in one of the quotas ", "per": "in one of the quotas ", "window": "in one of the quotas ",
}

func advise(in reflect.Type, key string) string {
	isBesideToolRules := in == reflect.TypeFor[Policy]() || in == reflect.TypeFor[tools.Rules]() || in == reflect.TypeFor[tools.Rule]()
	if where, isOfSessions := sessionKeys[key]; isOfSessions && isBesideToolRules {
		return "is unknown here; it belongs " + where + `under "session", at the top of a policy`
	}
	for kind, keys := range ownKeys {
		if in == reflect.TypeFor[Policy]() && slices.Contains(keys, key) {
			return `is unknown in a policy; it belongs in a document with "kind: ` + string(kind) + `"`
		}
	}
	return ""
}

var kindWords = []string{string(KindPolicy), string(KindAgent), string(KindPreferences), string(KindDeployment), string(KindPins), string(KindTest)}

// parse turns a file into the structs that a Go program would have built.
func (l *loader) parse(file string, data []byte) {
	decoder := yamldoc.Decoder{File: file, Problems: &l.unread, Advise: advise}
	stem := strings.TrimSuffix(filepath.Base(file), path.Ext(file))
	nodes, aliased := yamldoc.ParseCountingAliases(file, data, &l.unread)
	if !l.countItems(verdict.Place{Position: verdict.Position{File: file, Line: 1, Column: 1}}, func() int { return aliased }) {
		return
	}
	for _, node := range nodes {
		at := location.InFile(file, node)
		if version := node.Text("version"); version != "" && version != "1" && version != "1.0" {
			l.unread.Add(at.Key("version"), "version %s is not one that this bylaw reads; write version: 1, or upgrade bylaw", text.Quote(version))
			continue
		}
		written := cmp.Or(node.Text("kind"), string(KindPolicy))
		kind, before := Kind(strings.ToLower(written)), len(l.unread)
		if !slices.Contains(kindWords, string(kind)) {
			l.unread.Add(at.Key("kind"), "unknown kind %s%s", text.Quote(written), text.Suggest(written, kindWords))
			continue
		}
		l.tree = yamldoc.Freeze(node)
		decode(node, header{kind: kind, name: stem}, false, &decoder).check(l, at, len(l.unread) == before)
	}
}

// decode reads a document of a header's kind. If it was checked before, the header
// holds its name and scope; otherwise only the name that it may leave out.
func decode(node *yamldoc.Node, as header, checked bool, decoder *yamldoc.Decoder) Document {
	fill := func(into any, name *string, scope *Scope) {
		decoder.Decode(node, into, "kind", "version", "$schema")
		if checked {
			*name, *scope = as.name, as.scope
		}
	}
	switch as.kind {
	case KindPolicy:
		p := Policy{Name: as.name}
		fill(&p, &p.Name, &p.Scope)
		return canonicalInPlace(p)
	case KindAgent:
		a := Agent{Name: as.name}
		fill(&a, &a.Name, &a.Scope)
		return canonicalInPlace(a)
	case KindPreferences:
		var p Preferences
		fill(&p, &p.Name, &p.Scope)
		return canonicalInPlace(p)
	case KindDeployment:
		var d Deployment
		fill(&d, &d.Name, new(Scope))
		return canonicalInPlace(d)
	case KindPins:
		var p Pins
		fill(&p, new(string), &p.Scope)
		return canonicalInPlace(p)
	}
	var t Test
	fill(&t, &t.Name, new(Scope))
	return t
}

func (l *loader) noteFile(file string) {
	if l.fileOrder == nil {
		l.fileOrder = map[string]int{}
	}
	if l.fileOrder[file] == 0 {
		l.fileOrder[file] = len(l.fileOrder) + 1
	}
}

// report returns all the problems in file order, each once.
func (l *loader) report() verdict.Problems {
	all := l.unread
	unreadAt := make(map[verdict.Position]bool, len(all))
	for _, p := range all {
		unreadAt[p.At.Position] = true
	}
	for _, p := range l.problems {
		// What could not be read was left zero, which is no further mistake.
		if !unreadAt[p.At.Position] {
			all = append(all, p)
		}
	}
	l.sort(all)
	// An alias repeats its anchor's mistakes.
	seen := map[string]bool{}
	full := all.Full()
	all = slices.DeleteFunc(all, func(p verdict.Problem) bool {
		line := p.Error()
		repeated := seen[line]
		seen[line] = true
		return repeated
	})
	if full {
		all = append(all, verdict.Problem{Message: "there are too many errors to list them all"})
	}
	return all
}

func (l *loader) sort(problems verdict.Problems) {
	slices.SortStableFunc(problems, func(a, b verdict.Problem) int {
		return cmp.Or(l.fileOrder[a.At.File]-l.fileOrder[b.At.File], a.At.Line-b.At.Line, a.At.Column-b.At.Column)
	})
}
