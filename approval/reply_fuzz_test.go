package approval_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/internal/text/texttest"
)

// A reply approves only by a yes-word, and never beside a refusal. It means the same however it is encoded.
func FuzzReplies(f *testing.F) {
	for _, seed := range []string{
		"yes", "Yes, please go ahead.", "👍🏽", "no", "don’t", "não", "cancel it", "sounds good", "yes?", "-1", "ok ap_123", "\x1b[2J\xff", "不同意", "아니요", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		h := newHost(t, asksAll)
		outcome := func(text string, anyReply bool) approval.State {
			id := h.open(refund(""))
			_, replyErr := h.Reply(t.Context(), approval.Reply{ID: id, By: ada, Text: text, AnyReply: anyReply})
			r, err := h.Get(t.Context(), id)
			require.NoError(t, err)
			require.Equal(t, replyErr != nil, r.State == approval.Pending)
			if replyErr != nil {
				texttest.Plain(t, replyErr.Error())
				require.Less(t, len(replyErr.Error()), 1000)
			}
			return r.State
		}
		strict, loose := outcome(text, false), outcome(text, true)
		if strict != approval.Pending {
			require.Equal(t, strict, loose)
		}
		if strict == approval.Approved {
			seen := strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool { return unicode.Is(unicode.Cf, r) }), "")
			require.Regexp(t, `y|ok|sure|approve|allow|confirm|proceed|ahead|lgtm|👍|✅|👌|✔`, seen)
		}
		for _, refused := range []string{"no. " + text, text + " no", text + "\ndo not", text + " ?"} {
			require.NotEqual(t, approval.Approved, outcome(refused, true), "%q", refused)
		}
		// Phones and input methods write accents apart, letters at full width, and soft hyphens.
		for _, same := range []string{norm.NFD.String(text), widen(text), strings.ReplaceAll(text, "n", "n\u00ad")} {
			require.Equal(t, loose, outcome(same, true), "%+q", same)
		}
	})
}

func widen(text string) string {
	return strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && unicode.IsLetter(r) {
			return width.LookupRune(r).Wide()
		}
		return r
	}, text)
}
