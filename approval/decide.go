package approval

import (
	"context"
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Result is a broker's decision on a call. Run the tool only if it is Allowed. A
// store that fails gives a deny, with the code approval_unavailable.
type Result struct {
	// Answer.Approval is the id of the request, where there is one.
	policy.Answer
	// Fault is the store's or the context's error behind a deny, or the notifier's
	// behind an ask, whose request is stored all the same.
	Fault error
}

func result(d verdict.Decision, id string) Result {
	return Result{Answer: policy.Answer{Decision: d, Approval: id}}
}

func refuse(d verdict.Decision, id string, code verdict.Code, why string) Result {
	return result(d.As(verdict.Origin{Code: code, Explain: func(f verdict.Facts) string { return f.Target + " is denied: " + why }}), id)
}

func fail(d verdict.Decision, id string, err error) Result {
	if errors.Is(err, ErrUnknown) {
		return refuse(d, "", verdict.ApprovalUnknown, "there is no such approval")
	}
	r := refuse(d, id, verdict.ApprovalUnavailable, text.Line(err.Error()))
	r.Fault = err
	return r
}

func mismatch(d verdict.Decision) Result {
	return refuse(d, "", verdict.ApprovalMismatch, "the approval is for another call")
}

// standing gives the answer for a request that is not being redeemed.
func standing(d verdict.Decision, r *Request) Result {
	switch r.State {
	case Pending, Approved:
		if d.Effect != verdict.Ask {
			d = d.As(verdict.Origin{Effect: verdict.Ask, Code: verdict.ApprovalRequired, Explain: func(verdict.Facts) string { return r.Asks[0].Message }})
		}
		return result(d, r.ID)
	case Redeemed:
		return refuse(d, r.ID, verdict.ApprovalUsed, "its approval has been used")
	case Expired:
		return refuse(d, r.ID, verdict.ApprovalExpired, "its approval has expired")
	case Denied:
		return refuse(d, r.ID, verdict.ApprovalDenied, text.Line(r.Answers[len(r.Answers)-1].By.Name)+" refused it")
	}
	return refuse(d, r.ID, verdict.ApprovalDenied, "its request was cancelled")
}

var idForm = regexp.MustCompile(`^ap_[a-z2-7]{16}$`)

// sortable is base 32 in the order that databases sort text.
var sortable = base32.NewEncoding("234567abcdefghijklmnopqrstuvwxyz")

// newID begins with the time, so that a large index grows only at its end.
func newID(now time.Time) string {
	var id [10]byte
	binary.BigEndian.PutUint32(id[:], uint32(now.Unix()))
	rand.Read(id[4:])
	return "ap_" + sortable.EncodeToString(id[:])
}

// IsID reports whether s has the form of a request's id.
func IsID(s string) bool { return idForm.MatchString(s) }

// Open decides a call, and stores a request if the answer is ask. Asking again
// with the same subject and ID gives the same request.
func (b *Broker) Open(ctx context.Context, call Call) Result {
	view := b.policies.For(call.Subject)
	d := view.DecideTool(call.Call)
	if d.Effect != verdict.Ask {
		return result(d, "")
	}
	if err := call.freeze(); err != nil {
		return refuse(d, "", verdict.InvalidRequest, err.Error())
	}
	d, asks := view.Asks(call.Call)
	if d.Effect != verdict.Ask {
		return result(d, "")
	}
	now := b.now()
	r := &Request{
		ID: newID(now), Version: 1, State: Pending, Subject: call.Subject, Tool: call.Name,
		Args: string(call.JSON), Context: string(call.ContextJSON), Cwd: call.Cwd, Root: call.Root, Home: call.Home,
		CallID: call.ID, Digest: call.digest(), Key: call.key(), Asks: asksOf(asks), OpenedAt: now,
	}
	r.EndsAt = deadline(r.Asks, r.OpenedAt)
	existing, err := fromStore(ctx, func(ctx context.Context) (*Request, error) { return b.store.Create(ctx, r) })
	switch {
	case err != nil:
		return fail(d, "", err)
	case existing != nil && existing.Digest != r.Digest:
		return mismatch(d)
	case existing != nil:
		r = existing
		r.expire(b.now())
	}
	return b.announce(ctx, d, r)
}

// announce notifies of a request until that has once succeeded.
func (b *Broker) announce(ctx context.Context, d verdict.Decision, r *Request) Result {
	answer := standing(d, r)
	if r.NotifiedAt.IsZero() {
		answer.Fault = b.Notify(ctx, r)
	}
	return answer
}

// Redeem decides a call again and, if its request is approved, uses that up. The
// use is stored before an allow is returned, so the tool runs at most once. A
// request that is pending, or must meet stricter terms, gives its ask again.
func (b *Broker) Redeem(ctx context.Context, id string, call Call) Result {
	view := b.policies.For(call.Subject)
	if d := view.DecideTool(call.Call); d.Code() == verdict.InvalidRequest {
		return result(d, "")
	} else if err := call.freeze(); err != nil {
		return refuse(d, "", verdict.InvalidRequest, err.Error())
	}
	d, decisions := view.Asks(call.Call)
	digest, asks := call.digest(), asksOf(decisions)
	var redeemed bool
	r, err := b.change(ctx, id, func(r *Request) error {
		if redeemed = false; r.Digest != digest || d.Effect == verdict.Deny || !r.Live() {
			return errUnchanged
		}
		err := b.redeem(r, asks)
		redeemed = r.State == Redeemed
		return err
	})
	switch {
	case err != nil:
		return fail(d, id, err)
	case r.Digest != digest:
		return mismatch(d)
	case d.Effect == verdict.Deny:
		return result(d, "")
	case !redeemed:
		return b.announce(ctx, d, r)
	}
	approvers := text.Line(strings.Join(r.Approvers(), ", "))
	return result(d.As(verdict.Origin{Effect: verdict.Allow, Explain: func(f verdict.Facts) string {
		return f.Target + " was approved by " + approvers
	}}), id)
}

// redeem moves a live request on under today's terms, of which there are none
// if the call no longer asks.
func (b *Broker) redeem(r *Request, asks []Ask) error {
	now := b.now()
	if asks != nil && !sameTerms(r.Asks, asks) {
		switch met := r.meets(asks); {
		case met:
			r.State = Approved
		case r.State == Approved:
			r.State, r.Round, r.EndsAt = Pending, r.Round+1, deadline(asks, now)
			r.NotifiedAt, r.Asks = time.Time{}, asks
			return nil
		default:
			r.NotifiedAt = time.Time{}
		}
		r.Asks, r.EndsAt = asks, earlier(r.EndsAt, deadline(asks, r.OpenedAt))
		if r.expire(now); r.State != Approved {
			return nil
		}
	}
	if r.State == Pending {
		return errUnchanged
	}
	r.State, r.EndsAt, r.RedeemedAt = Redeemed, now, now
	return nil
}

// Authorize decides a call and, on an ask, waits for the answer and redeems it.
// If the context ends first the result is a deny, and the request stays pending:
// a call with an ID takes it up again.
func (b *Broker) Authorize(ctx context.Context, call Call) Result {
	answer := b.Open(ctx, call)
	for answer.Effect == verdict.Ask {
		if _, err := b.Wait(ctx, answer.Approval); err != nil {
			return fail(answer.Decision, answer.Approval, errors.Join(err, answer.Fault))
		}
		answer = b.Redeem(ctx, answer.Approval, call)
	}
	return answer
}

// Decide is [Broker.Open] for a request about a tool, or [Broker.Redeem] where it
// has an approval's id. It reports false for any other request.
func (b *Broker) Decide(ctx context.Context, r policy.Request) (_ Result, aboutTool bool) {
	toolCall, ok := r.Call()
	if !ok {
		return Result{}, false
	}
	call := Call{r.Subject, toolCall, r.CallID}
	if r.Approval != "" {
		return b.Redeem(ctx, r.Approval, call), true
	}
	return b.Open(ctx, call), true
}
