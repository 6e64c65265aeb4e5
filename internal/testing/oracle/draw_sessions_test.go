package oracle

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/session"
	"github.com/bylaw/bylaw/tools"
)

// sessionDice draws evenly, from one seed of rapid's. A count shows only in a long run of
// like calls, which rapid's own lists are too short and too slow for.
type sessionDice struct{ *rand.Rand }

func newSessionDice(t *rapid.T) sessionDice {
	// rapid favours small numbers, so two of them keep the seeds apart.
	return sessionDice{rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))}
}

func roll[T any](d sessionDice, values ...T) T { return values[d.IntN(len(values))] }

func rollList[T any](d sessionDice, least, most int, draw func() T) (list []T) {
	for range least + d.IntN(most-least+1) {
		list = append(list, draw())
	}
	return list
}

func (d sessionDice) toolRule() tools.Rule {
	if d.IntN(12) == 0 {
		names := rollList(d, 1, 2, func() string { return roll(d, "mcp:a/x", "mcp:a/y", "mcp:a", "mcp", "*") })
		return tools.Rule{Tools: distinct(names), When: `tool.name == "y"`}
	}
	names := rollList(d, 1, 2, func() string {
		return roll(d, "mcp:a/x", "mcp:a/y", "mcp:b/x", "function:f", "mcp:a/x", "mcp:a", "mcp:*/x", "*", "builtin:edit", roll(d, "builtin:write", "builtin"))
	})
	return tools.Rule{Tools: distinct(names), When: roll(d, "", "", "", "args.amount > 0.1", "args.amount > 1")}
}

func (d sessionDice) quota(name string) session.Quota {
	q := session.Quota{
		Name: name, Rule: d.toolRule(), Max: new(roll(d, 0.0, 1, 2, 2, 3, 5, 8)),
		Window: roll(d, "", "", "1m", "2m", "1h"), Then: roll(d, nil, nil, new(verdict.Deny), new(verdict.Ask), new(verdict.Ask)),
		Per: distinct(rollList(d, 0, 2, func() string { return roll(d, "session", "user", "agent", "project", "tenant", "tool", "call") })),
	}
	if d.IntN(8) == 0 {
		q.Tools, q.Command = []string{roll(d, "builtin:bash", "builtin:shell")}, []string{"git push"}
		q.When = roll(d, "", "", "args.amount > 1")
	}
	if d.IntN(3) == 0 {
		q.Sum, q.Max = "args.amount", new(roll(d, 0, 0.3, 0.6, 2.3, 5))
	}
	return q
}

func (d sessionDice) rule() (r session.Rule) {
	marks := func() []string { return roll(d, nil, nil, nil, []string{"m"}, []string{"n"}, []string{"m", "n"}) }
	for r.After == nil && r.Before == nil && r.UnlessTrusted == nil {
		r = session.Rule{Rule: d.toolRule(), After: marks(), Before: marks(), UnlessTrusted: roll(d, nil, []string{"to"})}
	}
	return r
}

func (d sessionDice) section() *session.Rules {
	s := &session.Rules{
		Marks:   map[string][]tools.Rule{"m": rollList(d, 1, 2, d.toolRule), "n": rollList(d, 1, 1, d.toolRule)},
		Trusted: rollList(d, 0, 2, d.toolRule), Ask: rollList(d, 0, 2, d.rule), Deny: rollList(d, 0, 1, d.rule),
	}
	for i := range d.IntN(3) {
		s.Quotas = append(s.Quotas, d.quota(fmt.Sprint("q", i)))
	}
	return s
}

func (d sessionDice) scope() policy.Scope {
	return roll(d, policy.Scope{}, policy.Scope{}, policy.Scope{}, policy.Scope{Tenant: []string{"acme"}}, policy.Scope{Agent: []string{"lead"}})
}

// set has a first policy with tool rules, which admits everyone, and others with session sections.
func (d sessionDice) set() Set {
	rules := roll(d, &tools.Rules{}, &tools.Rules{}, &tools.Rules{Ask: tools.Named("mcp:a/y")}, &tools.Rules{Deny: tools.Named("mcp:b")})
	s := Set{Policies: []policy.Policy{{Name: "base", Tools: rules}}}
	for i := range roll(d, 1, 1, 2, 3) {
		s = s.with(policy.Policy{Name: fmt.Sprint("p", i), Scope: d.scope(), Mode: roll(d, "", "", "", "", policy.Monitor), Session: d.section()})
	}
	return s
}

// withSections returns the set with a function's edits, which it makes to copies of the session sections.
func (s Set) withSections(edit func(*policy.Policy)) Set {
	s.Policies = slices.Clone(s.Policies)
	for i := range s.Policies {
		if p := &s.Policies[i]; p.Session != nil {
			from := p.Session
			p.Session = &session.Rules{
				Quotas: slices.Clone(from.Quotas), Marks: maps.Clone(from.Marks), Trusted: slices.Clone(from.Trusted),
				Ask: slices.Clone(from.Ask), Deny: slices.Clone(from.Deny),
			}
			edit(p)
		}
	}
	return s
}

// draft changes one thing in one policy, so that no other change can answer for it in a diff.
func (d sessionDice) draft(s Set) Set {
	name := roll(d, s.Policies[1:]...).Name
	return s.withSections(func(p *policy.Policy) {
		if p.Name != name {
			return
		}
		in := p.Session
		edits := []func(){
			func() { p.Scope = d.scope() },
			func() { p.Mode = roll(d, policy.Enforce, policy.Monitor) },
			func() { in.Marks[roll(d, "m", "n")] = rollList(d, 1, 2, d.toolRule) },
			func() { in.Marks["m"] = append(slices.Clone(in.Marks["m"]), d.toolRule()) },
			func() { in.Trusted = rollList(d, 0, 2, d.toolRule) },
			func() { in.Ask, in.Deny = append(in.Ask, in.Deny...), nil },
		}
		if in.Quotas != nil {
			q, other := &in.Quotas[0], d.quota("")
			edits = append(edits,
				func() { in.Quotas = in.Quotas[1:] }, func() { q.Max = new(roll(d, 0.0, 1, 4, 9)) }, func() { q.Sum, q.Max = other.Sum, other.Max },
				func() { q.Per = other.Per }, func() { q.Window = other.Window }, func() { q.Then = other.Then }, func() { q.Rule = other.Rule },
			)
		}
		if in.Ask != nil {
			r, marks := &in.Ask[0], roll(d, []string{"m"}, []string{"n"}, []string{"m", "n"})
			edits = append(edits,
				func() { in.Ask = in.Ask[1:] }, func() { r.Rule = d.toolRule() },
				func() { r.After = marks }, func() { r.Before = marks }, func() { r.UnlessTrusted = []string{"to"} },
			)
		}
		roll(d, edits...)()
	})
}

// sessionStep is a call with what becomes of it, or some words of the user's.
type sessionStep struct {
	policy.Request
	Wait           time.Duration
	Approve, Fails bool
	Result         string
	// For is how long an approval stands, if the terms permit that.
	For approval.Length
}

func (d sessionDice) subject() policy.Subject {
	s := policy.Subject{Tenant: "acme", Project: "web", Agent: "lead", User: "ada", Session: "s1"}
	if d.IntN(3) == 0 {
		field := roll(d, &s.Tenant, &s.Project, &s.Agent, &s.Agent, &s.User, &s.Session)
		*field = roll(d, "other", "other", "other", "")
	}
	return s
}

func (d sessionDice) line() string {
	return strings.Join(rollList(d, 1, 2, func() string {
		return roll(d, "ls", "git push", "git push", "git push; git push", "for i in a b; do git push; done", "while ls; do git push; done")
	}), " && ")
}

func (d sessionDice) patch() string {
	patch := "*** Begin Patch\n"
	for file := range 1 + d.IntN(3) {
		patch += fmt.Sprintf("*** %s File: f%d\n", roll(d, "Update", "Add"), file)
	}
	return patch + "*** End Patch"
}

// aliases gives most calls none. Only a shell has the name of one, since a rule for that reads a command.
func (d sessionDice) aliases(tool string) []string {
	if tool == "builtin:bash" && d.IntN(2) == 0 {
		return []string{"builtin:shell"}
	}
	return rollList(d, 0, roll(d, 0, 0, 1, 2), func() string { return roll(d, "mcp:a/x", "mcp:A/Y", "function:f", "builtin:write") })
}

func (d sessionDice) steps() []sessionStep {
	words := func() string { return roll(d, "", "ann@a.test", "bob@a.test", "Ann@a.test bob@a.test", "a.test") }
	return rollList(d, 40, 40, func() sessionStep {
		if d.IntN(30) == 0 {
			return sessionStep{Request: policy.Request{Subject: d.subject(), Trust: "write to " + words()}}
		}
		args := sessionArguments{Amount: roll[json.Number](d, "0.1", "0.1", "0.2", "0.2", "2", "2", "0", "-1", ""), To: words()}
		tool := roll(d, "mcp:a/x", "mcp:a/x", "mcp:A/X", "mcp:a/y", "mcp:b/x", "function:f", "builtin:bash", "builtin:apply_patch")
		switch tool {
		case "builtin:bash":
			args.Command = d.line()
		case "builtin:apply_patch":
			args.Patch = d.patch()
		}
		return sessionStep{
			Request: policy.Request{Subject: d.subject(), Tool: tool, Aliases: d.aliases(tool), Args: []byte(show(args))},
			Wait:    roll(d, 0, 0, 0, 0, 30*time.Second, time.Minute), Approve: d.IntN(3) == 0, Fails: d.IntN(3) == 0, Result: words(),
		}
	})
}
