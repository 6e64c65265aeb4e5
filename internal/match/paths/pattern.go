package paths

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/text"
)

// MaxChoices is the most patterns that one pattern's braces may stand for.
const MaxChoices = 256

// Pattern is a compiled glob.
type Pattern struct {
	// choices has one for each way through the braces.
	choices []choice
	wide    bool
	// classes is set when the pattern has a "[", and foreign when it is not ASCII.
	classes, foreign bool
}

type anchor uint8

const (
	atRoot anchor = iota
	atHome
	atDisk
	// atVolume is the top of the disk too, for a pattern that names a drive or a share.
	atVolume
)

type choice struct {
	anchor anchor
	// up is how many folders above its anchor the choice begins.
	up int
	// namesFile is set for a wide choice whose last name reads as a file's, such as "secrets.yaml".
	namesFile bool
	// globs is relative to there. There is one for each spelling.
	globs [len(spellings)]glob
}

const asWritten, caseless, canonical, asWindows = 0, 1, 2, 3

// spellings are the ways in which a disk may compare names. One that ignores case may also
// take an accent apart, or a ligature, for the same.
var spellings = [...]func(string) string{
	asWritten: func(s string) string { return s },
	caseless:  lower,
	canonical: func(s string) string { return strings.ReplaceAll(lower(text.Canonical(s)), "ß", "ss") },
	asWindows: lowerAsWindows,
}

func lower(s string) string { return fold.Lower(fold.Unicode(s)) }

// Compile reads a pattern. A wide one, for an ask or a deny, ignores case, covers
// all below a match, and matches anywhere if it has no folder or begins with "**/".
// One that begins with a drive or a share, as in C:\keys or \\server\share, may have either separator.
// The complaint ends a sentence that begins with the pattern.
func Compile(s string, wide bool) (p Pattern, complaint string) {
	if flaw := text.Flaw(s); flaw != "" {
		return p, flaw
	}
	onVolume := isWindows(s)
	if onVolume {
		var ok bool
		if s, ok = windowsPattern(s); !ok {
			return p, "names neither a drive nor a server and its share"
		}
	}
	switch {
	case !doublestar.ValidatePattern(s):
		return p, "is not a valid glob; check its brackets and braces"
	case strings.Count(s, "{") > 4 || strings.Count(s, "**") > 4:
		return p, `has more than four "{" or "**"; split it into several patterns`
	case s[0] == '~' && s != "~" && s[1] != '/', s[0] == '$':
		return p, `can begin at "/", at "~/" or in the project, and takes no user or variable; begin it with "./" if that is a file's name`
	case s[0] == '!':
		return p, `begins with "!", but there is no negation; use except, or begin it with "./" if that is a file's name`
	case s[0] == '{' && strings.ContainsAny(s[:strings.IndexByte(s, '}')], "/~"):
		return p, bracedStart
	case escapesLetter(s):
		return p, `has a backslash; separate folders with "/"`
	}
	expanded := expand(s, nil)
	if len(expanded) > MaxChoices {
		return p, fmt.Sprintf("has braces that stand for more than the limit of %d patterns; split it into several", MaxChoices)
	}
	p = Pattern{wide: wide, classes: strings.Contains(s, "["), foreign: !fold.Graphic(s, 0)}
	for _, one := range expanded {
		if s[0] == '{' && (one == "" || one[0] == '/' || one[0] == '~') {
			return Pattern{}, bracedStart
		}
		c := compileChoice(one, wide, p.foreign)
		if onVolume {
			c.anchor = atVolume
		}
		p.choices = append(p.choices, c)
		// Two slashes are one on Unix, and begin a share on Windows.
		if strings.HasPrefix(one, "//") {
			if share, ok := windowsPattern(one); ok {
				c = compileChoice(share, wide, p.foreign)
				c.anchor = atVolume
				p.choices = append(p.choices, c)
			}
		}
	}
	return p, ""
}

const bracedStart = "begins with braces that hold folders, which could begin at different places; list each pattern apart"

func compileChoice(s string, wide, foreign bool) (c choice) {
	folder, isFolder := strings.CutSuffix(s, "/")
	switch {
	case s[0] == '/':
		c.anchor, s = atDisk, strings.TrimLeft(path.Clean(s), "/")
	case s[0] == '~':
		c.anchor, s = atHome, strings.TrimLeft(s[1:], "/")
	case wide && folder != "." && folder != ".." && (!strings.Contains(folder, "/") || strings.HasPrefix(s, "**/")):
		c.anchor, s = atDisk, "**/"+strings.TrimPrefix(s, "**/")
	}
	segments := split(path.Clean(s))
	for ; len(segments) > 0 && (segments[0] == ".." || segments[0] == "."); segments = segments[1:] {
		c.up += len(segments[0]) - 1
	}
	c.namesFile = wide && !isFolder && len(segments) > 0 && isFileName(segments[len(segments)-1])
	if wide || isFolder {
		segments = append(segments, anySegments)
	}
	for way, spell := range spellings {
		switch {
		case way > caseless && !foreign:
			c.globs[way] = c.globs[caseless]
		case way == caseless && lower(s) == s:
			c.globs[way] = c.globs[asWritten]
		default:
			c.globs[way] = newGlob(segments, spell)
		}
	}
	return c
}

// isFileName reports whether a name in a pattern is one that a reader takes for a file's. Most
// names that begin with a dot are folders', as ".aws" is, and so are those like "conf.d".
// ".env*" is not only a file's, since it matches the folder ".envs".
func isFileName(name string) bool {
	if name == ".env" || strings.HasPrefix(name, ".env.") {
		return true
	}
	return slices.Contains(fileExtensions, path.Ext(lower(name)))
}

var fileExtensions = []string{
	".env", ".pem", ".key", ".crt", ".p12", ".pfx", ".jks", ".keystore", ".kdbx", ".gpg", ".secret", ".tfvars", ".tfstate",
	".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml", ".txt", ".csv", ".sql", ".log", ".db", ".sqlite",
}

func escapesLetter(s string) bool {
	for i := 0; i+1 < len(s); i++ {
		if s[i] == '\\' && !strings.ContainsRune(`*?[]{},`, rune(s[i+1])) {
			return true
		}
	}
	return false
}
