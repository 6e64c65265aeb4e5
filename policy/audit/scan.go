package audit

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// scanner walks one line of JSON. It cuts out plain strings itself, which are
// nearly all of a log, and leaves every other value to jsontext.
type scanner struct {
	line    []byte
	at      int
	failed  bool
	escapes bool // somewhere in the line

	unquoted []byte
	input    bytes.Buffer
	decoder  jsontext.Decoder
}

func (s *scanner) reset(line []byte) {
	s.line, s.at, s.failed, s.unquoted = line, 0, false, s.unquoted[:0]
	s.escapes = bytes.IndexByte(line, '\\') >= 0
}

func (s *scanner) fail() { s.failed, s.at = true, len(s.line) }

// take steps over a character, if it comes next.
func (s *scanner) take(c byte) bool {
	for ; s.at < len(s.line); s.at++ {
		next := s.line[s.at]
		if next == c {
			s.at++
			return true
		}
		if next != ' ' && next != '\t' {
			break
		}
	}
	return false
}

// first enters an object or a list, and reports whether it holds anything.
func (s *scanner) first(opening, closing byte) bool {
	if s.take(opening) {
		return !s.take(closing)
	}
	if string(s.value()) != "null" {
		s.fail()
	}
	return false
}

// next reports whether another member or item follows.
func (s *scanner) next(closing byte) bool {
	if s.take(',') {
		return true
	}
	if !s.take(closing) {
		s.fail()
	}
	return false
}

func (s *scanner) key() []byte {
	key := s.text()
	if key == nil || !s.take(':') {
		s.fail()
	}
	return key
}

// text returns a string's content, or nil for null. It is good until the next line.
func (s *scanner) text() []byte {
	if s.take('"') {
		rest := s.line[s.at:]
		if end := bytes.IndexByte(rest, '"'); end >= 0 && (!s.escapes || bytes.IndexByte(rest[:end], '\\') < 0) {
			s.at += end + 1
			return rest[:end]
		}
		s.at--
	}
	value, start := s.value(), len(s.unquoted)
	if value.Kind() == '"' {
		s.unquoted, _ = jsontext.AppendUnquote(s.unquoted, value) // what is not UTF-8 becomes U+FFFD
		return s.unquoted[start:]
	}
	if value.Kind() != 'n' {
		s.fail()
	}
	return nil
}

func (s *scanner) skip() {
	if s.take('"') {
		s.at--
		s.text()
	} else {
		s.value()
	}
}

// whole returns a whole number, or 0 for any other value.
func (s *scanner) whole() int {
	if rest := s.line[s.at:]; len(rest) > 1 && rest[0]-'0' <= 9 && rest[1] == ',' {
		s.at++
		return int(rest[0] - '0')
	}
	// Tools that pass a log on may write 1 as 1.0 or as "1".
	n, _ := strconv.Atoi(strings.TrimSuffix(strings.Trim(string(s.value()), `"`), ".0"))
	return n
}

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (s *scanner) value() jsontext.Value {
	s.input = *bytes.NewBuffer(s.line[s.at:])
	s.decoder.Reset(&s.input, lenient...)
	value, err := s.decoder.ReadValue()
	if s.at += int(s.decoder.InputOffset()); err != nil {
		s.fail()
	}
	return value
}
