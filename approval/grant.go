package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Length is how long an approval stands: [Once], [ForSession], or a time such as
// Length(30*time.Minute). A longer one is greater. Its String gives "once", "session" or "30m".
type Length = verdict.GrantLength

// The lengths that are not a time.
const (
	Once       = decision.Once
	ForSession = decision.ForSession
)

// ParseLength reads "once", "session", or a time such as "30m", "12h" or "7d".
func ParseLength(s string) (Length, error) {
	length, ok := engine.ParseGrantLength(s)
	if !ok {
		return Once, fmt.Errorf("%s is not %s", text.Quote(s), engine.GrantLengthForms)
	}
	return length, nil
}

// The errors of grants.
var (
	ErrGrantNotPermitted = errors.New("the request cannot be approved for that long")
	ErrNoGrant           = errors.New("there is no such grant")
)

// Offer is the grant that a request's terms permit.
type Offer struct {
	// Longest is the most that it may be approved for. Any shorter length will do too.
	Longest Length `json:"longest"`
	// InSession is set where even a grant for a time holds only in the request's session.
	InSession bool `json:"in_session,omitzero"`
	// Parts is what the grant would cover.
	Parts []Part `json:"parts"`
	// SessionToken is set where the session is kept apart from the requests, and so out of the
	// approver's reach. It is as in a [Grant].
	SessionToken string `json:"session_token,omitempty"`
}

// Part is something that a grant covers, where one rule asks about it.
type Part struct {
	// What names a command, or the use of a folder. It is empty for any call of the tool.
	What string `json:"what,omitempty"`
	// Rule and Terms are digests of the rule and of its terms.
	Rule  string `json:"rule"`
	Terms string `json:"terms"`
}

// Grant is a standing approval. It is part of the request that it was given for, and has its ID.
type Grant struct {
	For     Length    `json:"for"`
	By      []string  `json:"by"`
	Parts   []Part    `json:"parts"`
	GivenAt time.Time `json:"given_at"`
	// EndsAt is when it ended, or will. It is zero for one that lasts as long as its session.
	EndsAt time.Time `json:"ends_at,omitzero"`
	// Ended says why it was ended early: "revoked", "cancelled", "terms changed" or "session ended".
	Ended string `json:"ended,omitempty"`
	// Key is equal for the grants of one subject and tool, and of one session if Session is set.
	Key string `json:"key"`
	// Session is the one session that it holds in, if there is one. It holds only while that
	// session has SessionToken, which ending a session deletes.
	Session      string `json:"session,omitempty"`
	SessionToken string `json:"session_token,omitempty"`
	// SessionElsewhere is set where the session is not kept in the store of the requests.
	SessionElsewhere bool `json:"session_elsewhere,omitzero"`
}

// StandsAt reports whether a grant, which may be nil, has neither run out nor been ended.
// It does not know whether the session has.
func (g *Grant) StandsAt(at time.Time) bool {
	return g != nil && g.Ended == "" && (g.EndsAt.IsZero() || g.EndsAt.After(at))
}

// Covers says in one line which calls the grant covers.
func (g *Grant) Covers() string { return describeParts(g.Parts) }

// Covers says in one line which calls the grant would cover.
func (o *Offer) Covers() string { return describeParts(o.Parts) }

func (o *Offer) describeLongest() string {
	switch {
	case o.Longest == ForSession:
		return describeLength(ForSession)
	case o.InSession:
		return "for up to " + o.Longest.String() + " within this session"
	}
	return "for up to " + o.Longest.String()
}

func describeLength(length Length) string {
	if length == ForSession {
		return "for this session"
	}
	return "for " + length.String()
}

func describeParts(parts []Part) string {
	var names []string
	for _, part := range parts {
		if part.What != "" && !slices.Contains(names, part.What) {
			names = append(names, part.What)
		}
	}
	if names == nil {
		return "any arguments for which only the same rules ask"
	}
	const most = 2000
	line := strings.Join(names, "; ")
	if len(line) > most {
		line = fmt.Sprintf("%s [cut short: %d more bytes]", strings.ToValidUTF8(line[:most], ""), len(line)-most)
	}
	return text.Visible(line)
}

// LongestGrant returns the most that the request may be approved for. It is [Once] where the
// terms permit no grant, where the call is in doubt, and where the store keeps no grants.
func (r *Request) LongestGrant() Length {
	if r.Offer == nil {
		return Once
	}
	return r.Offer.Longest
}

// ApproveFor is [Broker.Approve] for a length. Once the terms are met, the shortest of the
// approvers' lengths is granted. More than [Request.LongestGrant] gives [ErrGrantNotPermitted],
// and leaves the request unanswered.
func (b *Broker) ApproveFor(ctx context.Context, id string, by Person, length Length) (*Request, error) {
	if length < Once {
		return nil, fmt.Errorf("%w: the time is negative", ErrGrantNotPermitted)
	}
	return b.answer(ctx, id, Answer{By: by, Approved: true, For: length})
}

// checkGrantable says why a request cannot be approved for a length.
func (b *Broker) checkGrantable(r *Request, length Length) error {
	var why string
	_, keepsGrants := b.store.(GrantKeeper)
	unwilling := slices.IndexFunc(r.Asks, func(a Ask) bool { return a.Grant == Once || sessionengine.IsSessionRule(a.Rule) })
	switch {
	case length == Once:
		return nil
	case !keepsGrants:
		why = "this approval store keeps no grants"
	case length <= r.LongestGrant():
		return nil
	case r.Offer != nil:
		why = "its terms permit a grant of " + r.Offer.Longest.String() + " at most"
	case unwilling >= 0 && sessionengine.IsSessionRule(r.Asks[unwilling].Rule):
		why = "no grant lifts an ask of a session section, whatever its terms say; approve this one call"
	case unwilling >= 0:
		why = "the rule " + text.Quote(r.Asks[unwilling].Rule) + " permits no grant"
	case r.Subject.Session == "" && slices.ContainsFunc(r.Asks, func(a Ask) bool { return a.Grant == ForSession }):
		why = "its terms permit a grant only within a session, and its subject has none"
	default:
		why = "no grant can cover this call, since it does not show all that it would do"
	}
	return fmt.Errorf("%w: %s", ErrGrantNotPermitted, why)
}

// giveGrant gives a request that has just been approved the grant that all its approvers agree to.
func (b *Broker) giveGrant(ctx context.Context, r *Request, now time.Time) (err error) {
	length := r.LongestGrant()
	for _, a := range r.Answers {
		if a.Round == r.Round {
			length = min(length, a.For)
		}
	}
	if length == Once {
		return nil
	}
	grant := &Grant{For: length, By: r.Approvers(), Parts: slices.Clone(r.Offer.Parts), GivenAt: now}
	if length != ForSession {
		grant.EndsAt = now.Add(time.Duration(length)).Truncate(time.Microsecond)
	}
	if r.Offer.InSession {
		grant.Session, grant.SessionToken, grant.SessionElsewhere = r.Subject.Session, r.Offer.SessionToken, r.Offer.SessionToken != ""
	}
	if r.Offer.InSession && !grant.SessionElsewhere {
		grant.SessionToken, err = b.sessionToken(ctx, b.sessions, &r.Subject, sessionengine.MakeToken)
	}
	grant.Key = grantKey(&r.Subject, r.Tool, grant.Session)
	r.Grant = grant
	return err
}

func grantKey(subject *verdict.Subject, tool, session string) string {
	call := boundCall{Call: Call{Subject: *subject}}
	return call.subjectIn(subject.Groups).add(fold.Lower(tool), session).hex()
}
