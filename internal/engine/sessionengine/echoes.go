package sessionengine

import (
	"encoding/hex"
	"html"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/bylaw/bylaw/internal/text"
)

// addEchoes adds all that a tool might make of its arguments when it repeats them.
func (l *wordList) addEchoes(arguments string) {
	l.addText(arguments)
	for piece := range textsIn(arguments, 0) {
		l.addParts(piece)
		if decoded := decodeEscapes(piece); decoded != piece {
			l.addProse(decoded)
			l.addParts(decoded)
		}
	}
	for _, word := range slices.Collect(maps.Keys(l.seen)) {
		l.add(stemOf(word))
	}
}

// addParts adds what a tool may pick out of a query: an address, or the value in url=... and site:....
func (l *wordList) addParts(query string) {
	outsideAddress := func(r rune) bool { return isSign(r) && !strings.ContainsRune("@._+-", r) }
	for part := range strings.FieldsFuncSeq(query, outsideAddress) {
		l.add(trimPunctuation(part))
	}
	for field := range fields(query) {
		if at := strings.IndexAny(field, "=:"); at >= 0 {
			l.add(trimPunctuation(field[at+1:]))
		}
	}
}

func isSign(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// isEcho reports whether a word of a result, in lower case, repeats one of the call's arguments.
func (l *wordList) isEcho(word string, own digest) bool {
	if len(l.echoes) == 0 {
		return false
	}
	stem := stemOf(word)
	return l.echoes.has(own) || stem != word && l.echoes.has(digestOf(l.id, stem))
}

// stemOf takes off what a tool may add to a word or drop from it: the signs around it, as in
// #general, invisible characters, and the commas and final zeros of an amount.
func stemOf(word string) string {
	visible := func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}
	stem := strings.TrimFunc(strings.Map(visible, word), isSign)
	if strings.ContainsAny(stem, ".,") && amountPattern().MatchString(stem) {
		return plainAmount(stem)
	}
	return stem
}

// decodeEscapes undoes the escapes of URLs and of HTML, as a tool may before it echoes a text.
// Unlike url.PathUnescape, it goes on past a percent sign that begins none.
func decodeEscapes(text string) string {
	if strings.Contains(text, "%") {
		text = percentEscapes().ReplaceAllStringFunc(text, func(escapes string) string {
			decoded, _ := hex.DecodeString(strings.ReplaceAll(escapes, "%", "")) // the pattern admits only hex digits
			return strings.ToValidUTF8(string(decoded), " ")
		})
	}
	return html.UnescapeString(text)
}

var percentEscapes = text.Regexp(`(%[[:xdigit:]]{2})+`)
