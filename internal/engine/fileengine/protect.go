package fileengine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/match/maybe"
	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/internal/match/shell"
	"github.com/bylaw/bylaw/internal/match/touch"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Own is bylaw's own files. Each may be relative to this process's folder, or left out.
type Own struct {
	// Policies lists the files and folders that the policies are loaded from.
	Policies []string
	// Stores lists SQLite databases, and Logs decision logs.
	Stores, Logs []string
	// Secrets lists files of tokens or keys, which may be neither read nor written.
	Secrets []string
	// Settings lists other files and folders that could turn bylaw off. They may be read.
	Settings []string
}

// Protected keeps the calls on this machine from changing bylaw's own files, from reading its
// store, and from running bylaw to answer or change anything. It is safe for concurrent use.
type Protected struct {
	unwritable, unreadable protectedFiles
}

type protectedFiles struct {
	index   *paths.Index
	entries []paths.Entry
	// names holds the last part of each path, folders that of each folder which is protected
	// whole, and parents every folder on the way. They serve a call with no cwd.
	names, folders, parents []string
}

var (
	noSuffix = []string{""}
	// SQLite keeps recent changes in files beside the database.
	sqliteSuffixes = []string{"", "-wal", "-shm", "-journal"}
)

// Protect looks up where bylaw's own files are.
func Protect(own Own) (*Protected, error) {
	p := &Protected{}
	var errs []error
	for _, source := range own.Policies {
		errs = append(errs, p.addPolicies(source))
	}
	for _, store := range own.Stores {
		errs = append(errs, protect(store, sqliteSuffixes, &p.unwritable, &p.unreadable))
	}
	for _, secret := range own.Secrets {
		errs = append(errs, protect(secret, noSuffix, &p.unwritable, &p.unreadable))
	}
	for _, file := range slices.Concat(own.Logs, own.Settings) {
		errs = append(errs, protect(file, noSuffix, &p.unwritable))
	}
	p.unwritable.index = paths.NewIndex(p.unwritable.entries)
	p.unreadable.index = paths.NewIndex(p.unreadable.entries)
	return p, errors.Join(errs...)
}

func (p *Protected) addPolicies(source string) error {
	source, err := filepath.Abs(source)
	if err != nil {
		return err
	}
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		return protect(source, noSuffix, &p.unwritable)
	}
	// A folder that holds the working one is the project itself, of which only documents are loaded.
	below := ""
	if here, err := os.Getwd(); err == nil && isWithin(here, source) {
		below = "/**/*.{yaml,yml,json}"
	} else {
		p.unwritable.folders = append(p.unwritable.folders, filepath.Base(source))
	}
	errs := []error{protect(source, []string{below}, &p.unwritable)}
	// The loader follows links, so what they lead to is policy too.
	errs = append(errs, fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && entry.Name()[0] == '.':
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0 || isDocument(name):
			return protect(filepath.Join(source, name), noSuffix, &p.unwritable)
		}
		return nil
	}))
	return errors.Join(errs...)
}

func isDocument(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

func isWithin(file, folder string) bool {
	rest, err := filepath.Rel(folder, file)
	return err == nil && filepath.IsLocal(rest)
}

// asPattern puts a wildcard in the place of what a pattern would not take as itself.
func asPattern(r rune) rune {
	if strings.ContainsRune(`*[]{}\`, r) || unicode.Is(unicode.C, r) {
		return '?'
	}
	return r
}

// protect adds a file to some lists, by its own name and by where its links lead, with each of some suffixes.
func protect(file string, suffixes []string, lists ...*protectedFiles) error {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	for _, name := range slices.Compact([]string{absolute, withoutLinks(absolute)}) {
		name = filepath.ToSlash(name)
		for _, suffix := range suffixes {
			entry, _, complaint := paths.CompileEntry(strings.Map(asPattern, name)+suffix, nil, true)
			if complaint != "" {
				return fmt.Errorf("cannot protect %s: its path %s", text.Quote(file), complaint)
			}
			for _, list := range lists {
				list.add(entry, name, suffix)
			}
		}
	}
	return nil
}

func (f *protectedFiles) add(entry paths.Entry, name, suffix string) {
	f.entries = append(f.entries, entry)
	f.parents = append(f.parents, strings.Split(name, "/")...)
	if !strings.Contains(suffix, "/") {
		f.names = append(f.names, path.Base(name)+suffix)
	}
}

// withoutLinks follows the links of a path whose last parts may not exist yet.
func withoutLinks(file string) string {
	// One look at a missing file spares a look at each folder above it.
	if _, err := os.Stat(file); err == nil {
		if actual, err := filepath.EvalSymlinks(file); err == nil {
			return actual
		}
	}
	if folder := filepath.Dir(file); folder != file {
		return filepath.Join(withoutLinks(folder), filepath.Base(file))
	}
	return file
}

var (
	ownFile       = decision.Origin{Code: verdict.FileDenied, Setting: "self_protection"}.At(verdict.Place{})
	mayBeOwnFile  = ownFile.AsAsk(nil)
	ownCommand    = decision.Origin{Code: verdict.ToolForbidden, Setting: "self_protection"}.At(verdict.Place{})
	mayRunCommand = ownCommand.AsAsk(nil)
)

// CheckFiles adds the refusals of the files that are bylaw's own. Only a write asks when it is in
// doubt, since nearly every search could read a store that lies in the project.
func (p *Protected) CheckFiles(t *Touched, refusals *engine.Refusals) {
	for i := range t.Files {
		c := check{t, i, refusals}
		if c.file().Access&touch.Write != 0 {
			c.againstOwn(&p.unwritable, "write", true)
		}
		if c.file().Access&touch.Read != 0 {
			c.againstOwn(&p.unreadable, "read", false)
		}
	}
}

func (c check) againstOwn(own *protectedFiles, verb string, doubtAsks bool) {
	answer := c.touched.Catch(c.number, own.index)
	truth := answer.Truth
	if truth == maybe.Unknown && c.touched.folders.Cwd == "" && !c.file().Computed && !path.IsAbs(c.file().Path) {
		truth = own.byName(c.file())
	}
	switch {
	case truth == maybe.Yes:
		c.refusals.Add(ownFile, false, func() *decision.Reason {
			return c.withWayOut(ownFile.WithWording(c.does(verb, answer)+", which is one of bylaw's own files, so it is denied", c.advice()), answer)
		})
	case truth == maybe.Unknown && doubtAsks:
		c.refusals.Add(mayBeOwnFile, true, func() *decision.Reason {
			return withDoubt(mayBeOwnFile.WithWording("may write one of bylaw's own files through "+c.name(answer)+", so it needs approval", ""), answer.Why)
		})
	}
}

// byName judges a relative path that could begin at any folder by the names in it.
func (f *protectedFiles) byName(file *touch.File) maybe.Truth {
	name := strings.ReplaceAll(strings.TrimSpace(file.Path), `\`, "/")
	// SQLite opens a relative file: URL, with options after its "?".
	if rest, isURL := strings.CutPrefix(name, "file:"); isURL {
		name, _, _ = strings.Cut(rest, "?")
	}
	parts := strings.Split(path.Join(file.Dir, name), "/")
	in := func(names []string) func(string) bool {
		return func(part string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, part) })
		}
	}
	last := parts[len(parts)-1]
	switch {
	case in(f.names)(last), isDocument(last) && slices.ContainsFunc(parts, in(f.folders)):
		return maybe.Yes
	case file.Glob || file.Below != nil && (last == "." || last == ".." || in(f.parents)(last)):
		return maybe.Unknown
	}
	return maybe.No
}

var renamedCommand = text.Regexp(`^bylaw[\w.-]+$`)

// ownCommands are the uses of bylaw that answer a request, or change policies or state.
var ownCommands = sync.OnceValue(func() (rules []*shell.Rule) {
	names := []string{"bylaw"}
	// A download may have kept a name such as bylaw-linux-amd64.
	if own := filepath.Base(os.Args[0]); renamedCommand().MatchString(own) {
		names = append(names, own)
	}
	for _, use := range []string{
		"approvals", "sessions", "init", "import", "pin", "hook", "tenant", "mcp", "proxy", "serve", "decide --store", "decide --log",
	} {
		for _, name := range names {
			rule, _ := shell.Compile(name + " " + use) // each is plain words
			rules = append(rules, rule)
		}
	}
	return rules
})

// CheckCommand adds the refusal of a command that runs bylaw to answer or change something.
func (p *Protected) CheckCommand(command *shell.Command, refusals *engine.Refusals) {
	truth := maybe.No
	for _, rule := range ownCommands() {
		truth = max(truth, rule.Catches(command))
	}
	switch truth {
	case maybe.Yes:
		refusals.Add(ownCommand, false, func() *decision.Reason {
			return ownCommand.WithWording("runs bylaw to answer or change something, which only a person may do, so it is denied", "")
		})
	case maybe.Unknown:
		refusals.Add(mayRunCommand, true, func() *decision.Reason {
			return mayRunCommand.WithWording("may run bylaw to answer or change something, so it needs approval", "").WithRemark(verdict.ComputedWord, command.Doubt())
		})
	}
}

// CheckUnreadable adds the ask for a call whose files cannot be told.
func (p *Protected) CheckUnreadable(why error, refusals *engine.Refusals) {
	refusals.Add(mayBeOwnFile, true, func() *decision.Reason { return unreadable(mayBeOwnFile, why) })
}
