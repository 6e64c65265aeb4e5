package sessionengine

import (
	"strings"
	"time"

	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// settingPrefix begins the rule of each decision that a session section makes.
const settingPrefix = "session."

const quotaPrefix = settingPrefix + "quotas."

// IsSessionRule reports whether a decision's rule is one of a session section.
func IsSessionRule(rule string) bool { return strings.HasPrefix(rule, settingPrefix) }

// refusals is the answers that a quota or a rule can give.
type refusals struct {
	// holds is the answer by the records, and needsState the one without them.
	holds, needsState *decision.Reason
}

// description is how a quota or a rule shows in decisions.
type description struct {
	effect   verdict.Effect
	denyCode verdict.Code
	// setting also tells an approval which rule it was given for.
	setting string
	// why goes on from "is denied" or "needs approval", and what names the rule.
	why, what string
}

func describeQuota(name string, effect verdict.Effect) description {
	what := "the quota " + text.Quote(name)
	return description{effect, verdict.QuotaExceeded, quotaPrefix + name, ", since it would exceed " + what, what}
}

func describeRule(effect verdict.Effect, after, before, unlessTrusted []string) description {
	var setting, why string
	if after != nil {
		setting += " after " + strings.Join(after, ", ")
	}
	if before != nil {
		setting += " before " + strings.Join(before, ", ")
	}
	if setting != "" {
		why = " at this point of the session"
	}
	if unlessTrusted != nil {
		names := strings.Join(unlessTrusted, ", ")
		setting += " unless_trusted " + names
		why += " without trusted text in " + names
	}
	return description{effect, verdict.SessionForbidden, settingPrefix + effect.String() + setting, why, "a session rule"}
}

func (d description) refusals(from *toolengine.Rule, terms *verdict.Terms, at verdict.Place) refusals {
	verb, code := " is denied", d.denyCode
	if d.effect == verdict.Ask {
		verb, code = " needs approval", verdict.ApprovalRequired
	}
	reason := func(code verdict.Code, why string) *decision.Reason {
		origin := &decision.Origin{
			Effect: d.effect, Code: code, Author: verdict.ByPolicy, Policy: at.Document, File: at.File, Setting: d.setting, When: from.When, Terms: terms,
			Explain: func(f decision.Facts) string { return f.Target + verb + why },
		}
		return new(origin.Reason(strings.Join(from.Tools, ", "), at.Position, text.Line(from.Reason)))
	}
	return refusals{reason(code, d.why), reason(verdict.SessionNeeded, ", since "+d.what+" needs to know of earlier calls")}
}

var skillCannotAsk = decision.Origin{
	Code: verdict.SkillCannotAsk, Author: verdict.ByPolicy,
	Explain: func(f decision.Facts) string { return f.Target + " would need approval, but a skill cannot pause" },
}

// The answers to a done or a trust.
var (
	ReportTaken = decision.Origin{
		Effect: verdict.Allow, Explain: func(decision.Facts) string { return "the report has been taken" },
	}.At(verdict.Place{})
	ReportNeedsState = decision.Origin{
		Code: verdict.SessionNeeded, Explain: func(decision.Facts) string { return "done and trust need an enforcer, which keeps the session's state" },
	}.At(verdict.Place{})
)

// Unavailable is the deny for a store's error. That may name a database's host and user, so
// it is left out of what a model is told.
func Unavailable(err error) *decision.Reason {
	return decision.Origin{
		Code:    verdict.SessionUnavailable,
		Explain: func(f decision.Facts) string { return f.Target + " is denied: the session's state is not available" },
		Advise:  func(decision.Facts) string { return text.Line(err.Error()) },
	}.At(verdict.Place{})
}

// shortTime writes a time in whole seconds, rounded up, such as "1h30m".
func shortTime(d time.Duration) string {
	written := (d + time.Second - 1).Truncate(time.Second).String()
	if strings.HasSuffix(written, "m0s") {
		written = strings.TrimSuffix(written, "0s")
	}
	if strings.HasSuffix(written, "h0m") {
		written = strings.TrimSuffix(written, "0m")
	}
	return written
}

// describeCall words the first call that some rules name.
func describeCall(rules []toolengine.Rule) string {
	if len(rules) == 0 || len(rules[0].Tools) == 0 {
		return "a call"
	}
	first := &rules[0]
	call := "a call of " + text.Line(first.Tools[0])
	switch {
	case len(first.Command) > 0:
		// A model that is told less joins the command to this call, or pipes it into tail, and is refused again.
		call += " with the command " + text.Quote(first.Command[0]) + `, made before this one and with no "|", ";", "> file" or variable,`
	case len(first.Path) > 0:
		call += " with the path " + text.Quote(first.Path[0])
	case len(first.Host) > 0:
		call += " with the host " + text.Quote(first.Host[0])
	}
	return call
}
