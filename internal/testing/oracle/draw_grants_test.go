package oracle

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/session"
	"github.com/bylaw/bylaw/tools"
)

func (d sessionDice) terms() *tools.Approval {
	return &tools.Approval{Grant: roll(d, "session", "session", "session", "1h", "1h", "2m", "once", ""), Expires: roll(d, "", "", "12h")}
}

// askingRules takes each rule at most once, since a second with other terms would be the same rule to a grant.
func (d sessionDice) askingRules() *tools.Rules {
	bash := []string{"builtin:bash"}
	section := &tools.Rules{Approval: d.terms()}
	for _, rule := range []tools.Rule{
		{Tools: []string{"mcp:a"}}, {Tools: []string{"mcp:a/x", "function:f"}}, {Tools: []string{"mcp:*/x"}},
		{Tools: []string{"mcp:a"}, When: "args.amount > 500"}, {Tools: bash}, {Tools: bash, Command: []string{"git push"}},
	} {
		if d.IntN(2) == 0 {
			rule.Approval = roll(d, nil, d.terms())
			section.Ask = append(section.Ask, rule)
		}
	}
	if d.IntN(3) == 0 {
		section.Allow = []tools.Rule{{Tools: bash, Command: []string{"git status"}}}
		section.Ask = append(slices.DeleteFunc(section.Ask, func(r tools.Rule) bool { return r.Tools[0] == bash[0] && r.Command == nil }), tools.Rule{Tools: bash})
	}
	if d.IntN(3) == 0 {
		section.Deny = []tools.Rule{{Tools: bash, Command: []string{"git push --force"}}, {Tools: []string{"function:f"}, When: "args.amount > 500"}}
	}
	return section
}

// grantingSet has its session sections beside tool rules, whose terms their asks then take.
func (d sessionDice) grantingSet() (s Set) {
	for _, name := range roll(d, []string{"p"}, []string{"p", "q"}) {
		p := policy.Policy{Name: name, Tools: d.askingRules()}
		if d.IntN(3) == 0 {
			p.Session = d.section()
			// The model counts only the runs of "git push" in a line that it can read.
			p.Session.Quotas = slices.DeleteFunc(p.Session.Quotas, func(q session.Quota) bool { return q.Command != nil })
		}
		s = s.with(p)
	}
	return s
}

// amended has other terms, other rules or another order in one policy.
func (d sessionDice) amended(s Set) Set {
	s.Policies = slices.Clone(s.Policies)
	p := &s.Policies[d.IntN(len(s.Policies))]
	rules := *p.Tools
	rules.Ask = slices.Clone(rules.Ask)
	roll(d, func() { rules.Approval = d.terms() }, func() { rules = *d.askingRules() }, func() { slices.Reverse(rules.Ask) })()
	p.Tools = &rules
	return s
}

// grantStep is mostly like an earlier one, since only such a call could be covered.
func (d sessionDice) grantStep(earlier []sessionStep) sessionStep {
	r := policy.Request{Subject: d.subject(), Tool: roll(d, "mcp:a/x", "mcp:A/X", "mcp:a/y", "function:f", "builtin:bash", "builtin:bash")}
	if earlier != nil && d.IntN(2) == 0 {
		r.Tool = roll(d, earlier...).Tool
	}
	if s := &r.Subject; d.IntN(8) == 0 {
		roll(d, func() { s.Via = []string{"boss"} }, func() { s.Groups = []string{"ops"} }, func() { s.Capability = "git" }, func() { s.Run = "chat" })()
	}
	args := sessionArguments{Amount: roll[json.Number](d, "0.1", "0.2", "2", "600", "600", "")}
	if r.Tool == "builtin:bash" {
		args.Command = strings.Join(rollList(d, 1, 2, func() string {
			return roll(d, "git push", "git push", "git push origin", "git push --force", "git reset", "git reset", "git status", `git "$X"`)
		}), " && ")
	} else if d.IntN(6) == 0 {
		r.Aliases = []string{roll(d, "mcp:a/x", "mcp:a/y", "function:f")}
	}
	r.Args = []byte(show(args))
	return sessionStep{
		Request: r, Wait: roll(d, 0, 0, 0, 0, 0, 0, 0, 0, 30*time.Second, time.Minute, time.Minute, 20*time.Minute), Approve: d.IntN(2) == 0,
		For: roll(d, approval.Once, approval.Length(time.Minute), approval.Length(time.Hour), approval.ForSession, approval.ForSession),
	}
}
