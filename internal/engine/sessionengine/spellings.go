package sessionengine

import (
	"strings"
	"unicode"

	"github.com/bylaw/bylaw/internal/text"
)

// addWritten adds a word of trusted text, and the value that it stands for where prose
// attaches something to one, as in _bob_, bob's, #general and $50.
func (l *wordList) addWritten(word string) {
	l.add(word)
	if len(word) > 2 && word[0] == word[len(word)-1] && (word[0] == '_' || word[0] == '~') {
		word = strings.Trim(word, word[:1])
		l.add(word)
	}
	l.add(withoutPossessive(word))
	if len(word) > 1 && (word[0] == '#' || word[0] == '@') && !strings.ContainsAny(word[1:], "./@") {
		l.add(word[1:])
	}
	l.addAmount(word)
}

func withoutPossessive(word string) string {
	return strings.TrimSuffix(strings.TrimSuffix(word, "'s"), "’s")
}

var amountPattern = text.Regexp(`^(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d{1,2})?$`)

// addAmount adds a sum of money as JSON would write it. Without a currency's sign, 1.10 may
// be a version and 1,250 a fraction, so only a form such as 1,250.50 is taken for one.
func (l *wordList) addAmount(word string) {
	number := strings.TrimFunc(word, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
	isMoney := number != word || strings.Contains(number, ",") && strings.Contains(number, ".")
	if isMoney && amountPattern().MatchString(number) {
		l.add(number)
		l.add(plainAmount(number))
	}
}

func plainAmount(written string) string {
	return withoutFinalZeros(strings.ReplaceAll(written, ",", ""))
}

func withoutFinalZeros(number string) string {
	if !strings.Contains(number, ".") || strings.ContainsAny(number, "eE") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// spellingsOfNumber returns the ways that prose writes a number of JSON. They stop at two
// places, since 7.000 may be seven thousand.
func spellingsOfNumber(number string) []string {
	switch _, places, _ := strings.Cut(number, "."); len(places) {
	case 0:
		return []string{number, number + ".0", number + ".00"}
	case 1:
		return []string{number, number + "0"}
	}
	return []string{number}
}

// addAddressesIn adds the mail addresses that no space sets apart, as in mailto:bob@example.com
// or Chinese text. The user and host in a URL, or in git@example.com:repo, are no address.
func (l *wordList) addAddressesIn(field string) {
	if !strings.Contains(field, "@") || strings.Contains(field, "://") {
		return
	}
	endsAddress := func(r rune) bool {
		return strings.ContainsRune("—…。！？", r) || unicode.In(r, unicode.Ps, unicode.Pe, unicode.Han, unicode.Hiragana, unicode.Katakana)
	}
	for part := range strings.FieldsFuncSeq(field, endsAddress) {
		part = trimPunctuation(part)
		address := withoutPossessive(trimPunctuation(part[strings.LastIndexByte(part, ':')+1:]))
		if local, domain, _ := strings.Cut(address, "@"); local != "" && strings.Contains(domain, ".") {
			l.add(address)
		}
	}
}
