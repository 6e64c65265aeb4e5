// Package texttest checks the messages that users' text ends up in.
package texttest

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// Plain fails a test unless each message is one line of UTF-8 that cannot steer a terminal.
func Plain(tb testing.TB, messages ...string) {
	tb.Helper()
	steers := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) }
	for _, message := range messages {
		if !utf8.ValidString(message) || strings.ContainsFunc(message, steers) {
			tb.Fatalf("the message %+q is not plain text", message)
		}
	}
}
