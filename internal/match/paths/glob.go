package paths

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// glob is a pattern without braces, split at its slashes. The library is given one segment
// at a time: given more, it lets a class match a slash, and misses some matches of nothing.
type glob []segment

type segment struct {
	text    string
	literal bool
	// star is where the "*" is in a segment that has no other wildcard or escape, or else -1.
	star int16
}

const special = `*?[\`

func newSegment(s string) segment {
	first := strings.IndexAny(s, special)
	if first >= 0 && s[first] == '*' && !strings.ContainsAny(s[first+1:], special) && first <= MaxSize {
		return segment{text: s, star: int16(first)}
	}
	return segment{text: s, literal: first < 0, star: -1}
}

const anySegments = "**"

func newGlob(segments []string, spell func(string) string) glob {
	g := make(glob, len(segments))
	for i, s := range segments {
		g[i] = newSegment(spell(s))
	}
	return g
}

// match matches a clean relative path, which is empty for the folder itself.
func (g glob) match(file string) bool { return g.matchFrom(file, -1) }

// matchAnywhere matches as if the glob began with "**/".
func (g glob) matchAnywhere(file string) bool { return g.matchFrom(file, 0) }

// matchFrom goes back to the segment numbered retry after a miss, or fails if that is negative.
// It is enough to let the latest "**" take one more segment.
func (g glob) matchFrom(file string, retry int) bool {
	retryAt := file
	for i := 0; ; {
		if i < len(g) && g[i].text == anySegments {
			if i++; i == len(g) {
				return true
			}
			retry, retryAt = i, file
			continue
		}
		if file == "" {
			return i == len(g)
		}
		name, rest, _ := strings.Cut(file, "/")
		switch {
		case i < len(g) && g[i].match(name):
			i, file = i+1, rest
		case retry < 0:
			return false
		default:
			_, retryAt, _ = strings.Cut(retryAt, "/")
			i, file = retry, retryAt
		}
	}
}

func (s *segment) match(name string) bool {
	if s.literal {
		return name == s.text
	}
	if s.star >= 0 {
		return len(name) >= len(s.text)-1 && strings.HasPrefix(name, s.text[:s.star]) && strings.HasSuffix(name, s.text[s.star+1:])
	}
	return doublestar.MatchUnvalidated(s.text, name)
}

// next returns where the character, escape or class at i ends.
func next(s string, i int) int {
	switch s[i] {
	case '\\':
		i++
	case '[':
		if i++; strings.HasPrefix(s[i:], "!") || strings.HasPrefix(s[i:], "^") {
			i++
		}
		for first := i; i < len(s) && (i == first || s[i] != ']'); i++ {
			if s[i] == '\\' {
				i++
			}
		}
	}
	return min(i+1, len(s))
}

// expand appends each way through the braces of a valid pattern, and stops past the limit.
func expand(s string, to []string) []string {
	var marks []int // the first brace, its commas and its end
	for i, depth := 0, 0; i < len(s) && (depth > 0 || marks == nil); i = next(s, i) {
		if s[i] == '{' {
			depth++
		}
		if depth == 1 && strings.IndexByte("{,}", s[i]) >= 0 {
			marks = append(marks, i)
		}
		if s[i] == '}' {
			depth--
		}
	}
	if marks == nil {
		return append(to, s)
	}
	for i := 1; i < len(marks) && len(to) <= MaxChoices; i++ {
		to = expand(s[:marks[0]]+s[marks[i-1]+1:marks[i]]+s[marks[len(marks)-1]+1:], to)
	}
	return to
}

// split cuts a pattern at each slash outside a class. Inside a segment, stars in a row are one.
func split(s string) (segments []string) {
	var start int
	var kept []byte
	for i, afterStar := 0, false; ; i = next(s, i) {
		if i < len(s) && s[i] != '/' {
			if s[i] != '*' || !afterStar {
				kept = append(kept, s[i:next(s, i)]...)
			}
			afterStar = s[i] == '*'
			continue
		}
		if s[start:i] == anySegments {
			kept = append(kept, '*')
		}
		if segments = append(segments, string(kept)); i == len(s) {
			return segments
		}
		start, kept, afterStar = i+1, kept[:0], false
	}
}
