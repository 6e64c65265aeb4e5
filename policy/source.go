package policy

import (
	"io/fs"
	"slices"

	"github.com/bylaw/bylaw/policy/verdict"
)

// Source is where documents come from: [Files], [FS], [Bytes], [Within], or a
// document built in Go, such as a [Policy].
type Source interface {
	addTo(*loader)
}

type sourceFunc func(*loader)

func (f sourceFunc) addTo(l *loader) { f(l) }

// Load returns the set of the documents in some files and folders. It is short
// for New(Files(paths...)).
func Load(paths ...string) (*Set, error) { return New(Files(paths...)) }

// New checks and compiles the documents of some sources, whose order never
// matters. The error is a [verdict.Problems] that lists everything wrong.
func New(sources ...Source) (*Set, error) {
	var l loader
	l.addAll(sources)
	return l.finish()
}

// Files reads files and folders. A folder is read with all below it, for names
// that end in .yaml, .yml or .json and do not begin with a dot. Links are followed.
func Files(paths ...string) Source {
	return sourceFunc(func(l *loader) { l.walk(disk{}, paths) })
}

// FS is [Files] for a file system, such as an embed.FS. With no paths it reads
// the whole of it.
func FS(fsys fs.FS, paths ...string) Source {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	return sourceFunc(func(l *loader) { l.walk(virtual{fsys}, paths) })
}

// Bytes reads one file's content: JSON if the name ends in .json, and otherwise YAML.
func Bytes(name string, data []byte) Source {
	return sourceFunc(func(l *loader) { l.parse(name, data) })
}

// Within confines sources that someone else wrote to a scope and to some kinds
// of document. A document that leaves out a key of the scope gets it; one that
// names another value, or is of another kind, is a load error.
func Within(scope Scope, kinds []Kind, sources ...Source) Source {
	return sourceFunc(func(l *loader) {
		outer := l.fences
		l.fences = append(slices.Clip(outer), fence{l.checkScope(scope, verdict.Place{}.Key("Within")), kinds})
		l.addAll(sources)
		l.fences = outer
	})
}

func (p Policy) addTo(l *loader)      { l.addPolicy(p, verdict.Place{}, true) }
func (a Agent) addTo(l *loader)       { l.addAgent(a, verdict.Place{}) }
func (p Preferences) addTo(l *loader) { l.addPreferences(p, verdict.Place{}, true) }
func (d Deployment) addTo(l *loader)  { l.addDeployment(d, verdict.Place{}) }
func (t Test) addTo(l *loader)        { l.addTest(t, verdict.Place{}) }
