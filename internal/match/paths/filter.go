package paths

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bylaw/bylaw/internal/match/maybe"
	"github.com/bylaw/bylaw/internal/match/touch"
)

// filter is a [touch.Filter] with its globs read. Where programs read a glob in different
// ways, it leaves out only what all of them do.
type filter struct {
	// include is nil where any name is included.
	include, exclude, excludeDirs []segment
	skipsHidden, skipsIgnored     bool
}

// maxFilterGlobs bounds each list of a filter. Past it the filter leaves out less, which is stricter.
const maxFilterGlobs = 256

// filterOf compiles a filter once for all the folders of its command.
func (c *Call) filterOf(f *touch.Filter) filter {
	if f != c.lastFilter {
		c.lastFilter, c.lastCompiled = f, c.compileFilter(f)
	}
	return c.lastCompiled
}

func (c *Call) compileFilter(f *touch.Filter) filter {
	compiled := filter{exclude: exactGlobs(f.Exclude), excludeDirs: exactGlobs(f.ExcludeDirs)}
	if f.SkipsIgnored && c.ignoresWritten == maybe.Unknown {
		c.ignoresWritten = maybe.Of(c.writesIgnoreFile())
	}
	// An ignore file can bring back hidden files too.
	if !f.SkipsIgnored || c.ignoresWritten == maybe.No {
		compiled.skipsHidden, compiled.skipsIgnored = f.SkipsHidden, f.SkipsIgnored
	}
	for _, written := range f.Include {
		choices := braceChoices(written)
		if choices == nil || len(compiled.include)+len(choices) > maxFilterGlobs {
			compiled.include = nil
			break
		}
		for _, choice := range choices {
			s, _ := fromShell(path.Base(choice))
			compiled.include = append(compiled.include, s)
		}
	}
	return compiled
}

func (c *Call) writesIgnoreFile() bool {
	for i := range c.files {
		f := &c.files[i]
		if f.Access&touch.Write == 0 || f.Guessed {
			continue
		}
		name := f.Path[strings.LastIndexAny(f.Path, `/\`)+1:]
		if slices.ContainsFunc(ignoreFiles[:], func(known string) bool { return strings.EqualFold(known, name) }) {
			return true
		}
	}
	return false
}

// exactGlobs leaves out the globs that are for more than a name, or that could be misread.
func exactGlobs(written []string) (globs []segment) {
	for _, text := range written[:min(len(written), maxFilterGlobs)] {
		if s, exact := fromShell(text); exact && !strings.ContainsAny(text, "{/") {
			globs = append(globs, s)
		}
	}
	return globs
}

// braceChoices returns a glob as it stands and with its braces expanded, since only some
// programs expand them. It returns nil where they cannot be.
func braceChoices(glob string) []string {
	if !strings.Contains(glob, "{") {
		return []string{glob}
	}
	if !doublestar.ValidatePattern(glob) || strings.Count(glob, "{") > 8 {
		return nil
	}
	choices := expand(glob, []string{glob})
	if len(choices) > MaxChoices {
		return nil
	}
	return choices
}

func matchesAny(globs []segment, name string) bool {
	for i := range globs {
		if globs[i].match(name) {
			return true
		}
	}
	return false
}

// takesFile reports whether a file's name passes the globs.
func (f *filter) takesFile(name string) bool {
	if matchesAny(f.exclude, name) {
		return false
	}
	return f.include == nil || matchesAny(f.include, name)
}
