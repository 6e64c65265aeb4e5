package approval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bylaw/bylaw/internal/text"
)

// The errors of a reply that answers nothing. Their text is fit to send back.
var (
	ErrUnclear   = errors.New(`that was not taken as an answer; reply "yes" or "no"`)
	ErrAmbiguous = errors.New(`that could answer several requests; reply "yes" or "no" with one id`)
)

// Reply is a message from a person.
type Reply struct {
	By   Person
	Text string
	// ID is the request that the message replies to, where the channel knows. If
	// not, an id in the text says; or else the person must have just one to answer.
	ID string
	// Tenant and SentAt, if set, narrow down what a reply with no id can be about:
	// that tenant's requests, opened before then.
	Tenant string
	SentAt time.Time
	// AnyReply makes any reply approve that is not a refusal.
	AnyReply bool
}

// MaxReplySize is the most bytes in a reply that can answer.
const MaxReplySize = 64 << 10

var idInText = regexp.MustCompile(`\bap_\w*`)

// Reply reads a message, and answers the request that it is about.
func (b *Broker) Reply(ctx context.Context, reply Reply) (*Request, error) {
	if len(reply.Text) > MaxReplySize {
		return nil, ErrUnclear
	}
	// Canonical would take an acute accent that stands for an apostrophe apart.
	reply.Text = strings.ToLower(text.Canonical(strings.ReplaceAll(reply.Text, "´", "'")))
	id, err := b.about(ctx, &reply)
	if err != nil {
		return nil, err
	}
	approved, understood := readReply(idInText.ReplaceAllString(reply.Text, " "), reply.AnyReply)
	if !understood {
		return nil, ErrUnclear
	}
	return b.answer(ctx, id, reply.By, approved)
}

func (b *Broker) about(ctx context.Context, reply *Reply) (string, error) {
	ids := idInText.FindAllString(reply.Text, -1)
	if reply.ID != "" {
		ids = append(ids, reply.ID)
	}
	if ids == nil {
		pending, err := b.List(ctx, Filter{PendingAt: cmp.Or(reply.SentAt, b.now()), Tenant: reply.Tenant})
		if err != nil {
			return "", err
		}
		// One that the person has answered counts too: a repeated "yes" to it must
		// not fall on another.
		for _, r := range pending {
			if r.MayAnswer(reply.By) && (reply.SentAt.IsZero() || !r.OpenedAt.After(reply.SentAt)) {
				ids = append(ids, r.ID)
			}
		}
	}
	switch slices.Sort(ids); len(slices.Compact(slices.Clone(ids))) {
	case 0:
		return "", fmt.Errorf("%w: nothing is waiting for this person", ErrUnknown)
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%w (%s)", ErrAmbiguous, strings.Join(ids[:min(len(ids), 5)], ", "))
}

type sense uint8

const (
	other sense = iota
	filler
	yes
	no
	// negation and doubt are no answer alone, and keep a reply from approving.
	negation
	doubt
)

var senses = func() map[string]sense {
	senses := map[string]sense{}
	for meaning, words := range map[sense]string{
		filler:   "please pls thanks thank you thx it this that i do go way",
		yes:      "yes y yep yeah yup ok okay sure approve approved allow confirm confirmed proceed ahead lgtm 👍 ✅ 👌 ✔",
		no:       "n nope nah negative nein non nee nej nei não nao nie нет ні hayır いいえ 아니요 아니 لا 👎 ❌ 🚫 ⛔ 🛑 ✖",
		negation: "not dont never cannot cant wont shouldnt mustnt didnt doesnt isnt wouldnt wrong",
		doubt:    "wait hold later unless but why ?",
	} {
		for word := range strings.FieldsSeq(words) {
			senses[word] = meaning
		}
	}
	return senses
}()

var (
	// Any sign but the punctuation of a plain statement is a word, and not a yes.
	token       = regexp.MustCompile(`[\pL\pN]+|[^\s\pM\p{Sk}.,!:;'"()*_-]`)
	contraction = regexp.MustCompile("n['’‘`ʼ]t\\b")
	question    = regexp.MustCompile(`^\s*!|[؟¿~]|\b(do|should|shall|can) (i|we)\b`)
	refusal     = regexp.MustCompile(`^(no+|(reject|refus|declin|deny|denie|cancel|stop|abort|block|veto|disapprov|disallow|forbid|prohibit).*)$|[不拒否别別]`)
	leadingNo   = regexp.MustCompile(`^\s*no\s*[,.!:;-]`)
)

func senseOf(word string) sense {
	if refusal.MatchString(word) {
		return no
	}
	return senses[word]
}

// readReply approves only a reply that has nothing in it but yes-words and
// courtesy, so that "yes, but not that one" stays unanswered.
func readReply(reply string, anyReply bool) (approved, understood bool) {
	reply = contraction.ReplaceAllString(strings.ReplaceAll(reply, "-1", " no "), " not")
	var has [doubt + 1]bool
	has[doubt] = question.MatchString(reply)
	first := filler
	for _, word := range token.FindAllString(reply, -1) {
		meaning := senseOf(word)
		if has[meaning] = true; first == filler {
			first = meaning
		}
	}
	plain := !has[other] && !has[doubt]
	switch {
	case has[no] || has[negation]:
		refuses := plain && first == negation || !has[yes] && (plain || anyReply || leadingNo.MatchString(reply))
		return false, refuses
	case has[yes] && plain:
		return true, true
	}
	// Under AnyReply, only a hesitation and silence are left.
	said := has[yes] || has[other] || has[filler]
	return true, anyReply && said && !has[doubt]
}
