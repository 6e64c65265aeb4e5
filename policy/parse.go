package policy

import (
	"cmp"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/internal/yamldoc"
	"github.com/bylaw/bylaw/policy/verdict"
)

// ownKeys lists the keys that give away a document whose kind was left out.
var ownKeys = map[Kind][]string{
	KindDeployment: {"tenants", "catalog", "servers", "connectors", "banned_urls", "models"},
	KindAgent:      {"certified", "bindings", "capabilities"},
	KindTest:       {"cases"},
}

func advise(in reflect.Type, key string) string {
	for kind, keys := range ownKeys {
		if in == reflect.TypeFor[Policy]() && slices.Contains(keys, key) {
			return `is unknown in a policy; it belongs in a document with "kind: ` + string(kind) + `"`
		}
	}
	return ""
}

var kindWords = []string{string(KindPolicy), string(KindAgent), string(KindPreferences), string(KindDeployment), string(KindTest)}

// parse turns a file into the structs that a Go program would have built.
func (l *loader) parse(file string, data []byte) {
	l.noteFile(file)
	decoder := yamldoc.Decoder{File: file, Problems: &l.unread, Advise: advise}
	stem := strings.TrimSuffix(filepath.Base(file), path.Ext(file))
	for _, node := range yamldoc.Parse(file, data, &l.unread) {
		at := verdict.InFile(file, node)
		if version := node.Text("version"); version != "" && version != "1" && version != "1.0" {
			l.unread.Add(at.Key("version"), "version %s is not one that this bylaw reads; write version: 1, or upgrade bylaw", text.Quote(version))
			continue
		}
		decode := func(into any) (clean bool) {
			before := len(l.unread)
			decoder.Decode(node, into, "kind", "version")
			return len(l.unread) == before
		}
		switch kind := cmp.Or(node.Text("kind"), string(KindPolicy)); Kind(strings.ToLower(kind)) {
		case KindPolicy:
			p := Policy{Name: stem}
			clean := decode(&p)
			l.addPolicy(p, at, clean)
		case KindDeployment:
			var d Deployment
			decode(&d)
			l.addDeployment(d, at)
		case KindTest:
			var t Test
			if decode(&t) {
				l.addTest(t, at)
			}
		case KindAgent:
			a := Agent{Name: stem}
			decode(&a)
			l.addAgent(a, at)
		case KindPreferences:
			var p Preferences
			clean := decode(&p)
			l.addPreferences(p, at, clean)
		default:
			l.unread.Add(at.Key("kind"), "unknown kind %s%s", text.Quote(kind), text.Suggest(kind, kindWords))
		}
	}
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
