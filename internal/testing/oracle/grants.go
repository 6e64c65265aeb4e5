package oracle

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// The model of grants keeps each one that was given, and reads them all for each call. It knows
// the asks of tools sections that have no default and no rule for a whole kind, the terms "grant"
// and "expires", and lines of commands that " && " joins, each with a subcommand.

// A Grant is a standing approval.
type Grant struct {
	ID string
	// Request is the call that it was given for.
	policy.Request
	Offer
	At  time.Time
	For approval.Length
	// Ended is set once it is revoked, or ended for good by other terms. Unsure is set where the
	// manual leaves that open.
	Ended, Unsure bool
}

// An Offer is the grant that the tool rules permit for a call.
type Offer struct {
	Longest   approval.Length
	InSession bool
	asks      []ask
}

// An ask is one rule's, about a call or about one of its commands.
type ask struct {
	rule    askingRule
	command string
	grant   approval.Length
	expires string
}

// An askingRule stays the same when it is moved.
type askingRule struct{ policy, name, when, commands string }

// offer leaves out the session sections.
func (s Set) offer(r policy.Request) Offer {
	asks, inDoubt := s.asksAbout(r)
	o := Offer{Longest: approval.ForSession, asks: asks}
	for _, a := range asks {
		o.Longest = min(o.Longest, a.grant)
		o.InSession = o.InSession || a.grant == approval.ForSession
	}
	if inDoubt || s.Decide(r).Effect != verdict.Ask || o.InSession && r.Subject.Session == "" {
		o.Longest = approval.Once
	}
	return o
}

func (s Set) asksAbout(r policy.Request) (asks []ask, inDoubt bool) {
	enforced, _ := s.applying(r.Subject)
	args := sessionArgumentsOf(r)
	names := append([]string{r.Tool}, r.Aliases...)
	for _, args.Command = range strings.Split(args.Command, " && ") {
		words := strings.Fields(args.Command)
		words = words[:min(2, len(words))]
		r.Args, _ = json.Marshal(args)
		u := s.useOf(r, nil)
		for _, name := range names {
			u.tool = readToolSet(name)
			for _, p := range enforced {
				rules := naming(readToolRules(p.Tools, nil), u.tool)
				read := u.readings(rules)[0]
				deciding, floors := consult(rules, read)
				for _, rule := range where(slices.Concat(deciding, floors), func(r toolRule) bool { return r.effect == verdict.Ask }) {
					asks = append(asks, askOf(p, rule, strings.Join(words, " ")))
					inDoubt = inDoubt || read(rule) != holds || slices.ContainsFunc(words, isComputed)
				}
			}
		}
	}
	return asks, inDoubt
}

func askOf(p policy.Policy, rule toolRule, command string) ask {
	c := rule.condition
	own, section := cmp.Or(c.Approval, &tools.Approval{}), cmp.Or(p.Tools.Approval, &tools.Approval{})
	grant := cmp.Or(own.Grant, section.Grant)
	longest, _ := time.ParseDuration(grant)
	if grant == "session" {
		longest = time.Duration(approval.ForSession)
	}
	return ask{askingRule{p.Name, rule.written, c.When, strings.Join(c.Command, ",")}, command, approval.Length(longest), cmp.Or(own.Expires, section.Expires)}
}

// Offer returns the grant that a call could be approved for now.
func (h *History) Offer(r policy.Request) Offer {
	o := h.offer(r)
	enforced, _ := h.applying(r.Subject)
	if slices.ContainsFunc(enforced, func(p policy.Policy) bool { return h.objections(p, r) != nil }) {
		o.Longest = approval.Once
	}
	return o
}

// Covered reports whether some grants, between them, let a call through that would otherwise ask.
func (h *History) Covered(r policy.Request, among func(Grant) bool) bool {
	o := h.Offer(r)
	return o.Longest != approval.Once && !slices.ContainsFunc(o.asks, func(a ask) bool {
		return !slices.ContainsFunc(h.Grants, func(g Grant) bool { return among(g) && g.holdsFor(r, h.Now) && slices.Contains(g.asks, a) })
	})
}

func (g Grant) holdsFor(r policy.Request, now time.Time) bool {
	a, b := g.Subject, r.Subject
	sameSubject := a.Tenant == b.Tenant && a.Project == b.Project && a.Agent == b.Agent && a.User == b.User &&
		slices.Equal(a.Via, b.Via) && slices.Equal(a.Groups, b.Groups) && a.Capability == b.Capability && a.Run == b.Run
	inTime := g.For == approval.ForSession || now.Sub(g.At) < time.Duration(g.For)
	return !g.Ended && inTime && sameSubject && lower(g.Tool) == lower(r.Tool) && (!g.InSession || a.Session == b.Session)
}

// MeetTerms ends the grants whose rules ask about a call on other terms, which still permit grants.
func (h *History) MeetTerms(r policy.Request) {
	o := h.offer(r)
	for i := range h.Grants {
		g := &h.Grants[i]
		hasOtherTerms := func(now ask) bool {
			return slices.ContainsFunc(g.asks, func(then ask) bool {
				return then.rule == now.rule && (then.grant != now.grant || then.expires != now.expires)
			})
		}
		if g.holdsFor(r, h.Now) && slices.ContainsFunc(o.asks, hasOtherTerms) {
			g.Ended = o.Longest != approval.Once
			// The manual does not say what a call does for which only some of the rules permit a grant.
			g.Unsure = g.Unsure || slices.ContainsFunc(o.asks, func(a ask) bool { return a.grant != approval.Once })
		}
	}
}

// EndSession gives all that a subject's session has done to a session that nobody has.
func (h *History) EndSession(of policy.Subject) {
	forget := func(s *policy.Subject) {
		if s.Tenant == of.Tenant && s.Session == of.Session {
			s.Session = "(ended)"
		}
	}
	for i := range h.Calls {
		forget(&h.Calls[i].Subject)
	}
	for i := range h.Said {
		forget(&h.Said[i].Subject)
	}
	for i := range h.Grants {
		forget(&h.Grants[i].Subject)
	}
}
