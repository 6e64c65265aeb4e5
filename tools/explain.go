package tools

import (
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// reasonMaker makes the rules of one list share what they have in common.
type reasonMaker struct {
	origins map[originKey]*verdict.Origin
	notes   map[*Rule]string
}

type originKey struct {
	*list
	everything, onSkill bool
}

func (m *reasonMaker) reason(e *entry, onSkill bool) verdict.Reason {
	key := originKey{e.list, e.everything(), onSkill && e.effect == verdict.Ask}
	origin := m.origins[key]
	if origin == nil {
		origin = newOrigin(key)
		m.origins[key] = origin
	}
	return origin.Reason(e.written, verdict.Position{Line: int(e.line), Column: int(e.column)}, m.note(e))
}

func (m *reasonMaker) note(e *entry) string {
	if e.rules == nil || e.rules[e.rule].Reason == "" {
		return ""
	}
	rule := &e.rules[e.rule]
	if m.notes[rule] == "" {
		m.notes[rule] = text.Line(rule.Reason)
	}
	return m.notes[rule]
}

var outcomes = [...]struct {
	code            verdict.Code
	listed, missing func(verdict.Facts) string
}{
	verdict.Deny:  {verdict.ToolForbidden, says("is denied"), says("is not listed, so it is denied")},
	verdict.Ask:   {verdict.ApprovalRequired, says("needs approval"), says("is not listed, so it needs approval")},
	verdict.Allow: {"", says("is allowed"), says("is not listed, so it is allowed")},
}

func newOrigin(key originKey) *verdict.Origin {
	outcome := outcomes[key.effect]
	origin := &verdict.Origin{Effect: key.effect, Code: outcome.code, Policy: key.at.Document, File: key.at.File, Explain: outcome.listed}
	if key.everything {
		origin.Standing, origin.Explain = verdict.Default, outcome.missing
	}
	if key.rules == nil {
		origin.Setting = "tools.default"
	}
	if key.onSkill {
		origin.Effect, origin.Standing, origin.Code = verdict.Deny, verdict.Implied, verdict.SkillCannotAsk
		origin.Explain = says("would need approval, but a skill cannot pause; list it under allow to use it")
	}
	return origin
}

// says words a decision whose target is known to be a well-formed name.
func says(what string) func(verdict.Facts) string {
	return func(f verdict.Facts) string { return f.Target + " " + what }
}

var (
	unrestricted = verdict.Origin{
		Effect: verdict.Allow, Standing: verdict.Implied, Explain: says("is allowed, since no rule restricts it"),
	}.At(verdict.Place{})

	badName = verdict.Malformed(func(f verdict.Facts) string {
		return "the tool name " + text.Quote(f.Target) + " " + flaw(f.Detail).describe(f.Target)
	})
	twoArguments = verdict.Malformed(func(verdict.Facts) string {
		return "the call has both JSON and Args; give one"
	})
)
