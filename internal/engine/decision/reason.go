package decision

import (
	"strings"
	"sync/atomic"

	"github.com/bylaw/bylaw/internal/read/location"
)

// Standing orders answers of the same effect: a decision names the lowest.
type Standing uint8

// The standings, first to last.
const (
	// Written is a rule that names the request.
	Written Standing = iota
	// Default is what a policy says of everything that it does not name.
	Default
	// Preferred is a preference, or an agent's own default.
	Preferred
	// Implied is an answer that no line gives by itself.
	Implied
)

// Author is the layer that set a tool's effect.
type Author string

// Origin is what the rules of one list or setting have in common.
type Origin struct {
	Effect   Effect
	Standing Standing
	Code     Code
	Author   Author
	Policy   string
	File     string
	// Setting is the key that decisions give as their rule. Where it is empty,
	// they give the entry's own text.
	Setting string
	// Match and When are a conditional tool rule's: what it looks for, and its expression.
	Match, When string
	// Terms, for an ask, are who must approve it.
	Terms *Terms
	// Explain words a decision. It runs only when someone asks for the message.
	Explain func(Facts) string
	// Advise, if set, goes on from Explain to tell an admin what to change. A model is not told.
	Advise func(Facts) string

	cache *cache
}

// cache keeps what an origin's decisions have needed so far.
type cache struct {
	recent atomic.Pointer[pairs]
	json   atomic.Pointer[originJSON]
}

// Facts is what an [Origin] words a decision from.
type Facts struct {
	Target string // the tool, host or model that was asked about
	Detail uint32 // whatever else the deciding package noted, in 24 bits
	Entry  string // the rule as written
}

// Reason is one rule, compiled. Decisions point at it, so that making one
// copies no text.
type Reason struct {
	origin       *Origin
	entry        string
	extra        *extra // nil for most
	line, column int32
}

type extra struct {
	// note is the rule's own reason, and remark says what could not be evaluated.
	note, remark string
	cause        Cause
	// wording, if set, follows the target in the message, in place of the origin's own words.
	wording string
	// advice, if set, stands in place of the origin's own.
	advice string
	// A trial makes this the reason before, with a monitor policy's noted on it.
	before, trial *Reason
}

// edited returns a copy of the reason, with extras of its own to change.
func (r *Reason) edited() *Reason {
	copied := &struct {
		Reason
		own extra
	}{Reason: *r}
	if r.extra != nil {
		copied.own = *r.extra
	}
	copied.extra = &copied.own
	return &copied.Reason
}

// Reason returns the rule that was written as entry at a position in the
// origin's file. The note is its author's own explanation, or empty.
func (o *Origin) Reason(entry string, at location.Position, note string) Reason {
	if o.cache == nil {
		o.cache = new(cache)
	}
	r := Reason{origin: o, entry: entry, line: int32(at.Line), column: int32(at.Column)}
	if note != "" {
		r.extra = &extra{note: note}
	}
	return r
}

// At returns the only reason of an origin, written at a place.
func (o Origin) At(at location.Place) *Reason {
	o.Policy, o.File = at.Document, at.File
	return new(o.Reason("", at.Position, ""))
}

// Malformed returns a reason that refuses a request which cannot be read.
func Malformed(explain func(Facts) string) *Reason {
	return Origin{Code: InvalidRequest, Explain: explain}.At(location.Place{})
}

// Decide returns the decision that the reason gives for a target.
func (r *Reason) Decide(target string, noted uint32) Decision {
	return r.DecideWithEffect(r.origin.Effect, target, noted)
}

// DecideWithEffect is [Reason.Decide] for a caller that has the reason's effect already. In a
// large table, reading the reason would be one more miss of the processor's cache.
func (r *Reason) DecideWithEffect(effect Effect, target string, noted uint32) Decision {
	return Decision{Effect: effect, detail: detail{uint8(noted), uint8(noted >> 8), uint8(noted >> 16)}, about: about{r, target}}
}

// Effect returns the effect of the reason's decisions.
func (r *Reason) Effect() Effect { return r.origin.Effect }

// WithRemark returns the reason with a remark on what could not be evaluated, and why.
func (r *Reason) WithRemark(cause Cause, remark string) *Reason {
	remarked := r.edited()
	remarked.extra.cause, remarked.extra.remark = cause, remark
	return remarked
}

// WithLeadingRemark returns the reason with a remark in front of any that it has.
func (r *Reason) WithLeadingRemark(remark string) *Reason {
	remarked := r.edited()
	remarked.extra.remark = strings.TrimSuffix(remark+"; "+remarked.extra.remark, "; ")
	return remarked
}

// WithWording returns the reason with other words after the target in its message, and
// other advice for admins, which may be empty.
func (r *Reason) WithWording(wording, advice string) *Reason {
	worded := r.edited()
	worded.extra.wording, worded.extra.advice = wording, advice
	return worded
}

// WithAdvice returns a reason that has a wording, with further advice for admins.
func (r *Reason) WithAdvice(advice string) *Reason {
	advised := r.edited()
	advised.extra.advice = strings.TrimPrefix(advised.extra.advice+"; "+advice, "; ")
	return advised
}

// Words returns what the reason's origin says of some facts, and what it advises.
func (r *Reason) Words(facts Facts) (message, advice string) {
	facts.Entry = r.entry
	if r.extra != nil && r.extra.wording != "" {
		return facts.Target + " " + r.extra.wording, r.extra.advice
	}
	if r.origin.Advise != nil {
		advice = r.origin.Advise(facts)
	}
	return r.origin.Explain(facts), advice
}

// AsAsk returns a deny as the ask that it gives for a call which it may or may not cover.
func (r *Reason) AsAsk(terms *Terms) *Reason {
	origin := *r.origin
	origin.Effect, origin.Code, origin.Terms, origin.cache = Ask, ApprovalRequired, terms, new(cache)
	ask := *r
	ask.origin = &origin
	return &ask
}

// Cause says why the rule could not be evaluated, if it could not.
func (r *Reason) Cause() Cause {
	if r.extra == nil {
		return ""
	}
	return r.extra.cause
}

// HasMatch reports whether the rule looks for a command, a path or a host, which its message names.
func (r *Reason) HasMatch() bool { return r.origin.Match != "" }

// Terms returns the terms of an ask, or nil.
func (r *Reason) Terms() *Terms { return r.origin.Terms }

// As returns a reason that points at the same rule, and answers by another origin.
func (r *Reason) As(o Origin) *Reason {
	o.Policy, o.File, o.Setting = r.origin.Policy, r.origin.File, r.origin.Setting
	return new(o.Reason(r.entry, location.Position{Line: int(r.line), Column: int(r.column)}, ""))
}

// Entry returns the rule as written.
func (r *Reason) Entry() string { return r.entry }

// Or returns whichever of two reasons a decision names: the stricter, then the
// lower standing, then the first policy by name. Either may be nil.
func (r *Reason) Or(other *Reason) *Reason {
	if r == nil || other != nil && other.precedes(r) {
		return other
	}
	return r
}

func (r *Reason) precedes(other *Reason) bool {
	a, b := r.origin, other.origin
	switch {
	case a.Effect != b.Effect:
		return a.Effect < b.Effect
	case a.Standing != b.Standing:
		return a.Standing < b.Standing
	}
	return a.Policy < b.Policy
}
