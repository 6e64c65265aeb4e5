// Package approval holds a call that needs a person until one answers.
//
// An ask is stored as a [Request], bound to the very call that was decided. It
// survives restarts, is answered by those whom the policies name, and is redeemed
// once.
//
// Give a [Broker] to the enforcer of package enforce, which opens, awaits and redeems
// requests, and answer them with [Broker.Approve] and [Broker.Deny]. A broker also decides
// by itself, with [Broker.Authorize], or [Broker.Open] and [Broker.Redeem], but it then
// knows no session's state.
package approval

import (
	"slices"
	"strings"
	"time"

	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/policy/verdict"
)

// State is where a request stands.
type State string

// The states. All but Pending and Approved are final.
const (
	Pending   State = "pending"
	Approved  State = "approved"
	Denied    State = "denied"
	Cancelled State = "cancelled"
	Expired   State = "expired"
	Redeemed  State = "redeemed"
)

// Request is the record of one ask. Its JSON is what stores keep.
type Request struct {
	ID string `json:"id"`
	// Version counts the changes to the record, from 1.
	Version int   `json:"version"`
	State   State `json:"state"`

	Subject verdict.Subject `json:"subject"`
	Tool    string          `json:"tool"`
	// Args and Context are text, since they may not be valid JSON.
	Args    string `json:"args,omitempty"`
	Context string `json:"context,omitempty"`
	Cwd     string `json:"cwd,omitempty"`
	Root    string `json:"root,omitempty"`
	Home    string `json:"home,omitempty"`
	// Digest binds the request to the subject, the tool with its aliases, and the five fields above.
	Digest string `json:"digest"`
	CallID string `json:"call_id,omitempty"`
	// FollowLinks says that the call was decided by where its paths lead on the disk. It
	// is then decided that way again, whether or not the redeeming call says so.
	FollowLinks bool `json:"follow_links,omitzero"`
	// Key is equal for requests of one call and CallID, whatever the user's groups,
	// and empty without a CallID. A request of [Broker.Attempt] has one of its own.
	// It never changes.
	Key string `json:"key,omitempty"`

	// Asks lists the rules that ask. The terms of each must be met.
	Asks    []Ask    `json:"asks"`
	Answers []Answer `json:"answers,omitempty"`
	// Round counts how often stricter terms have had to be met anew.
	Round int `json:"round,omitzero"`

	// Offer is set where the request may be approved for more than its own call, and Grant
	// once it has been.
	Offer *Offer `json:"offer,omitzero"`
	Grant *Grant `json:"grant,omitzero"`
	// CoveredBy holds the ids of the grants that let the call through while it was pending.
	CoveredBy []string `json:"covered_by,omitempty"`

	OpenedAt   time.Time `json:"opened_at"`
	NotifiedAt time.Time `json:"notified_at,omitzero"`
	// EndsAt is when the request ended, or will if nothing happens. It is zero for
	// one that stays pending.
	EndsAt     time.Time `json:"ends_at,omitzero"`
	RedeemedAt time.Time `json:"redeemed_at,omitzero"`
	// ToldAt is when [Broker.Attempt] told the caller of a refusal.
	ToldAt time.Time `json:"told_at,omitzero"`
}

// Ask is one rule that asks, with its terms.
type Ask struct {
	SetBy   verdict.Author `json:"set_by"`
	Policy  string         `json:"policy,omitempty"`
	Rule    string         `json:"rule"`
	Source  string         `json:"source,omitempty"`
	Message string         `json:"message"`
	verdict.Terms
}

// Person is someone who answers. The host vouches for every field.
type Person struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
	// Tenant must be the request's. A person without one answers only requests
	// without one.
	Tenant string `json:"tenant,omitempty"`
}

// Answer is one person's approval or refusal.
type Answer struct {
	By       Person    `json:"by"`
	Approved bool      `json:"approved"`
	At       time.Time `json:"at"`
	// For is how long the person approved it for.
	For Length `json:"for,omitzero"`
	// Reason is what the person said with a refusal.
	Reason string `json:"reason,omitempty"`
	// Round is the request's when this was given. Only the latest counts.
	Round int `json:"round,omitzero"`
}

// Live reports whether the request can still be redeemed, now or once approved.
func (r *Request) Live() bool { return r.State == Pending || r.State == Approved }

// expire sets the state of a request whose time has run out. That is never stored, since
// it follows from EndsAt.
func (r *Request) expire(now time.Time) {
	if r.Live() && !r.EndsAt.IsZero() && !now.Before(r.EndsAt) {
		r.State = Expired
	}
}

// VisibleTo reports whether the request is of a person's tenant. Treat any other as
// one that does not exist.
func (r *Request) VisibleTo(p Person) bool { return r.Subject.Tenant == p.Tenant }

// MayAnswer reports whether the request is of a person's tenant, and some rule's
// terms entitle them to answer.
func (r *Request) MayAnswer(p Person) bool {
	return r.VisibleTo(p) && slices.ContainsFunc(r.Asks, func(a Ask) bool { return a.entitles(p, r.Subject.User) })
}

// names reports whether a person is the user or an approver whom some rule waits
// for, as opposed to anyone at all.
func (r *Request) names(p Person) bool {
	return slices.ContainsFunc(r.Asks, func(a Ask) bool {
		forAnyone := a.Approvers == nil && r.Subject.User == ""
		return !forAnyone && a.entitles(p, r.Subject.User)
	})
}

func (a *Ask) entitles(p Person, requester string) bool {
	switch {
	case strings.TrimSpace(p.Name) == "":
		return false
	case a.Approvers == nil:
		return requester == "" || p.Name == requester
	case !a.Self && sameName(p.Name, requester):
		return false
	}
	return slices.ContainsFunc(a.Approvers, func(approver string) bool {
		if group, isGroup := strings.CutPrefix(approver, verdict.GroupPrefix); isGroup {
			return slices.Contains(p.Groups, group)
		}
		return approver == p.Name
	})
}

// sameName ignores case and spaces. That is safe, since a match only ever keeps a person's
// approval from counting.
func sameName(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

func (r *Request) answeredBy(p Person) bool {
	return slices.ContainsFunc(r.Answers, func(a Answer) bool { return a.Round == r.Round && sameName(a.By.Name, p.Name) })
}

// missing returns how many more approvals an ask's terms need.
func (r *Request) missing(ask *Ask) int {
	missing := max(1, ask.Count)
	for _, a := range r.Answers {
		if a.Round == r.Round && a.Approved && ask.entitles(a.By, r.Subject.User) {
			missing--
		}
	}
	return max(0, missing)
}

func (r *Request) meets(asks []Ask) bool {
	return !slices.ContainsFunc(asks, func(a Ask) bool { return r.missing(&a) > 0 })
}

// Approvers returns the names of those whose approval counts.
func (r *Request) Approvers() (names []string) {
	for _, a := range r.Answers {
		if a.Round == r.Round && a.Approved {
			names = append(names, a.By.Name)
		}
	}
	return names
}

// deadline returns when the shortest of some terms runs out, or the zero time.
func deadline(asks []Ask, from time.Time) (at time.Time) {
	for _, a := range asks {
		if a.Expires > 0 {
			at = earlier(at, from.Add(a.Expires))
		}
	}
	return at
}

// earlier returns the earlier of two times, where the zero time means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// isOutdatedBy reports whether a live request must be put under some asks, of which there
// are none if its call no longer asks.
func (r *Request) isOutdatedBy(asks []Ask) bool {
	return r.Live() && asks != nil && (!sameTerms(r.Asks, asks) || addsSessionAsk(r.Asks, asks))
}

// addsSessionAsk reports whether a rule of a session section asks now that did not before.
func addsSessionAsk(before, now []Ask) bool {
	return slices.ContainsFunc(now, func(ask Ask) bool {
		same := func(other Ask) bool { return other.Policy == ask.Policy && other.Rule == ask.Rule }
		return sessionengine.IsSessionRule(ask.Rule) && !slices.ContainsFunc(before, same)
	})
}

func sameTerms(a, b []Ask) bool {
	return slices.EqualFunc(a, b, func(a, b Ask) bool {
		return a.SetBy == b.SetBy && slices.Equal(a.Approvers, b.Approvers) && a.Count == b.Count && a.Self == b.Self && a.Expires == b.Expires &&
			a.Grant == b.Grant
	})
}

// asksOf records the rules that ask. A preference with no terms of its own gives
// way to a policy's.
func asksOf(decisions []verdict.Decision) (asks []Ask) {
	policyAsks := slices.ContainsFunc(decisions, func(d verdict.Decision) bool { return d.SetBy() == verdict.ByPolicy })
	for _, d := range decisions {
		ask := Ask{d.SetBy(), d.Policy(), d.Rule(), d.Source().String(), d.Message(), d.Terms()}
		ask.Approvers = slices.Clone(ask.Approvers)
		if ask.SetBy == verdict.ByPolicy || !policyAsks || ask.Approvers != nil {
			asks = append(asks, ask)
		}
	}
	return asks
}
