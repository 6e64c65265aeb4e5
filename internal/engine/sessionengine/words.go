package sessionengine

import (
	"bytes"
	"crypto/sha256"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bylaw/bylaw/internal/read/args"
)

const digestSize = 16

// digest stands for a word or a call. The store never holds their text.
type digest [digestSize]byte

// digestOf differs from session to session, so that no table of digests serves for all.
func digestOf(id ID, parts ...string) digest {
	joined := make([]byte, 0, 256)
	for _, part := range append([]string{id.Tenant, id.Session}, parts...) {
		joined = append(append(strconv.AppendInt(joined, int64(len(part)), 10), ':'), part...)
	}
	sum := sha256.Sum256(joined)
	return digest(sum[:])
}

// The limits on trusted text. Past each, less is trusted.
const (
	// maxWords is how many different words a session keeps of the user's, and of each policy's tools.
	maxWords = 50_000
	// maxCallWords is how many different words are taken from one call's arguments.
	maxCallWords = 10_000
	// MaxText is how many bytes of one text are read.
	MaxText = 8 << 20
)

// wordSet is digests in order, and the value of a record of words.
type wordSet []byte

func (s wordSet) len() int { return len(s) / digestSize }

func (s wordSet) has(word digest) bool {
	_, found := sort.Find(s.len(), func(i int) int { return bytes.Compare(word[:], s[i*digestSize:][:digestSize]) })
	return found
}

// with returns a new set that has further words, which differ, as far as there is room.
func (s wordSet) with(words []digest) wordSet {
	var added []digest
	for _, word := range words {
		if s.len()+len(added) < maxWords && !s.has(word) {
			added = append(added, word)
		}
	}
	slices.SortFunc(added, func(a, b digest) int { return bytes.Compare(a[:], b[:]) })
	merged := make(wordSet, 0, len(s)+len(added)*digestSize)
	for _, word := range added {
		for len(s) > 0 && bytes.Compare(s[:digestSize], word[:]) < 0 {
			merged, s = append(merged, s[:digestSize]...), s[digestSize:]
		}
		merged = append(merged, word[:]...)
	}
	return append(merged, s...)
}

// wordList collects the digests of different words, in the order that they come in.
type wordList struct {
	id      ID
	limit   int
	seen    map[string]bool
	digests []digest
	// echoes is the words of a call's arguments, which are left out of its result.
	echoes wordSet
	// numbers is kept apart from digests, for the values of arguments.
	numbers []string
	// incomplete is set once a word has been left out.
	incomplete bool
}

func newWordList(id ID, limit int) *wordList {
	return &wordList{id: id, limit: limit, seen: map[string]bool{}}
}

func (l *wordList) add(word string) {
	word = strings.Map(lowerCase, word)
	if word == "" || l.seen[word] {
		return
	}
	own := digestOf(l.id, word)
	if !l.isEcho(word, own) && l.hasRoom() {
		l.seen[word] = true
		l.digests = append(l.digests, own)
	}
}

// hasRoom is asked for one more word, and notes if that is left out.
func (l *wordList) hasRoom() bool {
	isFull := len(l.digests)+len(l.numbers) == l.limit
	l.incomplete = l.incomplete || isFull
	return !isFull
}

// wanted is a word of an argument. One of its spellings must be trusted.
type wanted []digest

// wanted returns nil if there is no word.
func (l *wordList) wanted() (words []wanted) {
	for i := range l.digests {
		words = append(words, l.digests[i:i+1])
	}
	for _, number := range l.numbers {
		var word wanted
		for _, spelling := range spellingsOfNumber(number) {
			word = append(word, digestOf(l.id, spelling))
		}
		words = append(words, word)
	}
	return words
}

// lowerCase leaves alone a sign that only looks like a letter, as the Kelvin sign does.
func lowerCase(r rune) rune {
	if lower := unicode.ToLower(r); unicode.ToUpper(lower) == r {
		return lower
	}
	return r
}

// addText adds the words of prose, or of the strings and numbers of JSON.
func (l *wordList) addText(text string) {
	if len(text) > MaxText {
		// The cut falls between words, since a part of an address is another address.
		text = text[:max(0, strings.LastIndexAny(text[:MaxText], " \t\n\""))]
		l.incomplete = true
	}
	for piece := range textsIn(text, 0) {
		l.addProse(piece)
	}
}

func (l *wordList) addProse(text string) {
	for field := range fields(text) {
		l.addWritten(trimPunctuation(field))
		l.addAddressesIn(field)
		// Markup sets words apart too, as in <a>bob@example.com</a>, [Bob](bob@example.com) and to='bob@example.com'.
		marked := strings.ReplaceAll(strings.ReplaceAll(field, "](", "<"), "='", "<")
		for part := range strings.FieldsFuncSeq(marked, func(r rune) bool { return strings.ContainsRune(`"<>|`, r) }) {
			l.addWritten(trimPunctuation(strings.Trim(trimPunctuation(part), "*")))
		}
	}
}

// addMember adds the words of an argument. A name such as event.guests also reaches into one.
func (l *wordList) addMember(object *args.Object, name string) error {
	value, err := object.Get(name)
	l.addValue(string(value.JSON()))
	outer, inner, hasDot := strings.Cut(name, ".")
	if err != nil || !hasDot {
		return err
	}
	if value, err = object.Get(outer); err != nil {
		return err
	}
	return l.addWithin(value, inner)
}

// addWithin adds a member of an object, or of each in a list. Any other value is added whole,
// since the tool may take it for that member.
func (l *wordList) addWithin(value args.Value, name string) error {
	switch value.Kind() {
	case '{':
		object, err := value.Object()
		if err != nil {
			return err
		}
		return l.addMember(object, name)
	case '[':
		items, err := value.Items()
		for i := 0; i < len(items) && err == nil; i++ {
			err = l.addWithin(items[i], name)
		}
		return err
	}
	l.addValue(string(value.JSON()))
	return nil
}

// addValue adds the words of an argument's value. It splits less than addText does: in
// "bob@example.com"@example.net, two trusted words would make an address that is not.
func (l *wordList) addValue(value string) {
	for text, kind := range scalars(value) {
		switch {
		case kind == numberScalar:
			l.addNumber(strings.ToLower(text))
		case kind == nameScalar && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' }):
			// A name such as "email" is the tool's own. Any other may be data.
		default:
			for field := range fields(text) {
				l.add(trimPunctuation(field))
			}
		}
	}
}

func (l *wordList) addNumber(number string) {
	// No word has a space, so this key is not that of the same digits in a string.
	if key := " " + number; !l.seen[key] && l.hasRoom() {
		l.seen[key] = true
		l.numbers = append(l.numbers, number)
	}
}

// maxJSONInJSON is how often a string that is itself JSON is unpacked.
const maxJSONInJSON = 3

// textsIn yields a text or, if it is JSON, each text in it.
func textsIn(text string, depth int) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := strings.TrimSpace(text)
		mayBeJSON := start != "" && strings.IndexByte(`{["`, start[0]) >= 0 && depth < maxJSONInJSON
		if !mayBeJSON || !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
			yield(text)
			return
		}
		for scalar := range scalars(text) {
			for inner := range textsIn(scalar, depth+1) {
				if !yield(inner) {
					return
				}
			}
		}
	}
}

type scalarKind uint8

const (
	otherScalar scalarKind = iota
	nameScalar
	numberScalar
)

// scalars yields the names, strings, numbers and booleans of valid JSON. The numbers 7.50 and 7.5
// give the same text.
func scalars(json string) iter.Seq2[string, scalarKind] {
	return func(yield func(string, scalarKind) bool) {
		decoder := jsontext.NewDecoder(strings.NewReader(json), jsontext.AllowDuplicateNames(true))
		for {
			token, err := decoder.ReadToken()
			if err != nil {
				return
			}
			within, read := decoder.StackIndex(decoder.StackDepth())
			isScalar := strings.IndexByte(`"0tf`, byte(token.Kind())) >= 0
			if !isScalar {
				continue
			}
			text, kind := token.String(), otherScalar
			if token.Kind() == '0' {
				text, kind = withoutFinalZeros(text), numberScalar
			} else if within == '{' && read%2 == 1 {
				kind = nameScalar
			}
			if !yield(text, kind) {
				return
			}
		}
	}
}

// fields splits at spaces and at what separates the items of a list. A comma between
// digits is part of a number.
func fields(text string) iter.Seq[string] {
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && text[i]-'0' < 10 }
	return func(yield func(string) bool) {
		start := 0
		for i, r := range text {
			separates := unicode.IsSpace(r) || strings.ContainsRune(";，；、：", r) || r == ',' && (!isDigit(i-1) || !isDigit(i+1))
			if !separates {
				continue
			}
			if i > start && !yield(text[start:i]) {
				return
			}
			start = i + len(string(r))
		}
		if start < len(text) {
			yield(text[start:])
		}
	}
}

// trimPunctuation takes off the quotes, brackets and sentence marks around a word. It keeps
// what changes a value's meaning, as in "-5", ".env", "src/.." and "*".
func trimPunctuation(word string) string {
	encloses := func(r rune) bool {
		return strings.ContainsRune("\"'`<>", r) || unicode.In(r, unicode.Ps, unicode.Pe, unicode.Pi, unicode.Pf)
	}
	trimmed := strings.TrimLeftFunc(word, func(r rune) bool { return encloses(r) || r == '¿' || r == '¡' })
	trimmed = strings.TrimRightFunc(trimmed, func(r rune) bool { return encloses(r) || strings.ContainsRune(".:!?…。！？", r) })
	if trimmed == "" {
		return word
	}
	if strings.Contains(word, trimmed+"..") && strings.ContainsAny(trimmed[len(trimmed)-1:], `/\`) {
		return trimmed + ".."
	}
	return trimmed
}
