// Package paths matches file paths against glob patterns, with no I/O.
package paths

import (
	"errors"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bylaw/bylaw/internal/maybe"
	"github.com/bylaw/bylaw/internal/text"
)

// MaxSize is the most bytes in a path, as on Linux.
const MaxSize = 4096

// Folders are where relative paths and patterns begin. One that is not absolute
// counts as missing.
type Folders struct {
	Cwd, Root, Home string
}

// Clean returns the folders cleaned, with Root set to Cwd if it was left out.
func (f Folders) Clean() Folders {
	clean := func(folder string) string {
		if path.IsAbs(folder) && len(folder) <= MaxSize {
			return path.Clean(folder)
		}
		return ""
	}
	if f.Root == "" {
		f.Root = f.Cwd
	}
	return Folders{clean(f.Cwd), clean(f.Root), clean(f.Home)}
}

// Resolve makes a value absolute and clean. It refuses one that some tools would
// take for another file than the one that it names here.
func (f Folders) Resolve(value string) (string, error) {
	base, missing := f.Cwd, "a path is relative, and the request has no absolute cwd"
	switch {
	case value == "" || len(value) > MaxSize:
		return "", errors.New("a path is empty or too long")
	case strings.ContainsAny(value, "\x00\\") || strings.TrimSpace(value) != value:
		return "", errors.New("a path has a backslash, a NUL, or a space at one end")
	case path.IsAbs(value):
		return path.Clean(value), nil
	case hasScheme(value):
		return "", errors.New("a path begins like a URL or a drive")
	case value == "~" || strings.HasPrefix(value, "~/"):
		base, value, missing = f.Home, value[1:], "a path begins with ~, and the request has no absolute home"
	case value[0] == '~':
		return "", errors.New("a path begins with another user's home")
	}
	if base == "" {
		return "", errors.New(missing)
	}
	return path.Join(base, value), nil
}

func hasScheme(value string) bool {
	scheme, rest, found := strings.Cut(value, ":")
	return found && !strings.Contains(scheme, "/") && (len(scheme) == 1 || strings.HasPrefix(rest, "/") || strings.EqualFold(scheme, "file"))
}

type anchor uint8

const (
	atRoot anchor = iota
	atHome
	atDisk
)

// Pattern is a compiled glob.
type Pattern struct {
	anchor anchor
	// up is how many folders above its anchor the pattern begins.
	up int
	// glob is relative to there, and empty for that folder itself.
	glob string
	// folded is the glob in lower case, for a wide pattern.
	folded string
	wide   bool
}

// Compile reads a pattern. A wide one, for an ask or a deny, ignores case, covers
// all below a match, and matches anywhere if it has no folder or begins with "**/".
// The complaint ends a sentence that begins with the pattern.
func Compile(s string, wide bool) (p Pattern, complaint string) {
	switch {
	case text.Flaw(s) != "":
		return p, text.Flaw(s)
	case !doublestar.ValidatePattern(s):
		return p, "is not a valid glob; check its brackets and braces"
	case strings.Count(s, "{") > 4 || strings.Count(s, "**") > 4:
		return p, `has more than four "{" or "**"; split it into several patterns`
	case s[0] == '~' && s != "~" && s[1] != '/', s[0] == '$':
		return p, `can begin at "/", at "~/" or in the project, and takes no user or variable; begin it with "./" if that is a file's name`
	case s[0] == '!':
		return p, `begins with "!", but there is no negation; use except, or begin it with "./" if that is a file's name`
	case s[0] == '{' && strings.ContainsAny(s[:strings.IndexByte(s, '}')], "/~"):
		return p, "begins with braces that hold folders, which could begin at different places; list each pattern apart"
	case escapesLetter(s):
		return p, `has a backslash; separate folders with "/"`
	}
	p.wide = wide
	folder, isFolder := strings.CutSuffix(s, "/")
	switch {
	case s[0] == '/':
		p.anchor, s = atDisk, strings.TrimLeft(path.Clean(s), "/")
	case s[0] == '~':
		p.anchor, s = atHome, strings.TrimLeft(s[1:], "/")
	case wide && folder != "." && folder != ".." && (!strings.Contains(folder, "/") || strings.HasPrefix(s, "**/")):
		p.anchor, s = atDisk, "**/"+strings.TrimPrefix(s, "**/")
	}
	segments := strings.Split(path.Clean(s), "/")
	for ; len(segments) > 0 && (segments[0] == ".." || segments[0] == "."); segments = segments[1:] {
		p.up += len(segments[0]) - 1
	}
	if wide || isFolder {
		// A final "**" also matches what comes before it.
		if len(segments) == 0 || segments[len(segments)-1] != "**" {
			segments = append(segments, "**")
		}
	}
	if p.glob = strings.Join(segments, "/"); wide {
		p.folded = strings.ToLower(p.glob)
	}
	return p, ""
}

func escapesLetter(s string) bool {
	for i := 0; i+1 < len(s); i++ {
		if s[i] == '\\' && !strings.ContainsRune(`*?[]{},`, rune(s[i+1])) {
			return true
		}
	}
	return false
}

// Match matches a resolved path. It is unknown without the folder that the
// pattern begins at.
func (p *Pattern) Match(file string, f Folders) maybe.Truth {
	base := p.base(f)
	if base == "" {
		return maybe.Unknown
	}
	// Lower case narrows a class such as [!a-z], so the pattern as written counts too.
	return maybe.Of(p.wide && matchBelow(strings.ToLower(base), p.folded, strings.ToLower(file)) ||
		(!p.wide || strings.Contains(p.glob, "[")) && matchBelow(base, p.glob, file))
}

// matchBelow cuts the folder off, and does not join it to the glob, since its name
// may hold a "[".
func matchBelow(folder, glob, file string) bool {
	rest, below := strings.CutPrefix(file, strings.TrimSuffix(folder, "/"))
	switch {
	case !below || rest != "" && rest[0] != '/':
		return false
	case len(rest) <= 1:
		return glob == "" || glob == "**"
	}
	parent, allBelow := strings.CutSuffix(glob, "/**")
	return doublestar.MatchUnvalidated(glob, rest[1:]) || allBelow && doublestar.MatchUnvalidated(parent, rest[1:])
}
