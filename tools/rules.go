// Package tools decides tool calls by name.
//
// Within one policy the most specific rule decides; across policies the
// strictest answer wins. Most hosts reach it through package policy, but it
// works alone: [Compile] some [Rules] and call [Index.Decide].
package tools

import (
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Rules is what one policy says of tools.
type Rules struct {
	// Default is the effect for tools that no rule names. Unset, it is allow.
	Default *verdict.Effect `json:"default,omitempty"`
	Allow   []Rule          `json:"allow,omitempty"`
	Ask     []Rule          `json:"ask,omitempty"`
	Deny    []Rule          `json:"deny,omitempty"`

	// At optionally names the policy and says where this was written.
	At verdict.Place `json:"-"`
}

// Rule names tools, such as "mcp:github", "mcp:github/get_*" or "mcp:*/delete_file".
type Rule struct {
	Tools []string `json:"tool" bylaw:"short,free"`
	// Reason ends the message of each decision that the rule makes.
	Reason string `json:"reason,omitempty" bylaw:"free"`
}

// Named returns a list of one rule that names the tools.
func Named(tools ...string) []Rule { return []Rule{{Tools: tools}} }

// entry is one name of one rule, checked.
type entry struct {
	pattern
	policy int // within its bank
	effect verdict.Effect
	// written is the name as its author spelt it; empty for the default.
	written string
	note    string
	at      verdict.Place
}

// reader checks the rules of one bank and collects their entries.
type reader struct {
	servers  *servers
	problems *verdict.Problems
	entries  []entry
	// needCover lists the entries that are pointless without a stricter rule.
	needCover []int
}

func (r *reader) read(policy int, rules *Rules) {
	first, problemsBefore := len(r.entries), len(*r.problems)
	if rules.Default != nil {
		if *rules.Default > verdict.Allow {
			r.problems.Add(rules.At.Key("default"), "default must be allow, ask or deny")
		}
		r.entries = append(r.entries, entry{policy: policy, effect: min(*rules.Default, verdict.Allow), at: rules.At.Key("default")})
	}
	r.readList(policy, verdict.Ask, rules.Ask, rules.At)
	r.readList(policy, verdict.Deny, rules.Deny, rules.At)
	// A stricter rule that did not parse may be the one meant to cover an allow.
	sound := len(*r.problems) == problemsBefore
	firstAllow := len(r.entries)
	r.readList(policy, verdict.Allow, rules.Allow, rules.At)

	if !sound || slices.ContainsFunc(r.entries[first:], func(e entry) bool { return e.everything() }) {
		return
	}
	if rules.Allow != nil && len(rules.Allow) == 0 {
		r.problems.Add(rules.At.Key("allow"), "an empty allow list restricts nothing; %s", askForDefault)
	}
	for i := firstAllow; i < len(r.entries); i++ {
		r.needCover = append(r.needCover, i)
	}
}

const askForDefault = `add "default: deny" or "default: ask" for the tools not listed, or "default: allow" if that is meant`

func (r *reader) readList(policy int, effect verdict.Effect, list []Rule, section verdict.Place) {
	listAt := section.Key(effect.String())
	r.entries = slices.Grow(r.entries, len(list))
	for i, rule := range list {
		namesAt := listAt.Index(i)
		if at := namesAt.Key("tool"); at.Written() || at.Line == 0 {
			namesAt = at
		}
		if len(rule.Tools) == 0 {
			r.problems.Add(namesAt, `a rule needs "tool", with one name or a list of them`)
		}
		note := text.Line(rule.Reason)
		for j, written := range rule.Tools {
			e := entry{policy: policy, effect: effect, written: strings.TrimSpace(written), note: note, at: namesAt.Index(j)}
			if complaint := r.parse(&e); complaint != "" {
				r.problems.Add(e.at, "the tool name %s %s", text.Quote(e.written), complaint)
				continue
			}
			r.entries = append(r.entries, e)
		}
	}
}

func (r *reader) parse(e *entry) (complaint string) {
	if complaint := runTogether(e.written, e.at.RunOn()); complaint != "" {
		return complaint
	}
	switch e.pattern, complaint = parsePattern(e.written); {
	case complaint != "":
		return complaint
	case e.kind == skill && e.effect == verdict.Ask:
		return "is under ask, but a skill cannot pause for approval; list it under allow or deny"
	case e.kind == catalog:
		return r.servers.checkSlug(e.tool())
	}
	return ""
}
