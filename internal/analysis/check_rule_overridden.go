package analysis

import (
	"slices"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/internal/engine/codeengine"
	"github.com/bylaw/bylaw/internal/engine/routingengine"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// RuleOverridden is the code of [checkRuleOverridden].
const RuleOverridden verdict.Code = "rule_overridden"

// checkRuleOverridden warns of a rule or setting that another policy is stricter than in all its scope.
func checkRuleOverridden(c *checker, d *document) {
	if d.kind == policy.KindAgent {
		return
	}
	for i := range d.tools().listed {
		if l := &d.tools().listed[i]; l.Effect != verdict.Deny && l.Kind != "" && !c.full() {
			c.checkToolOverridden(d, l)
		}
	}
	if d.isPolicy() {
		c.checkSettingsOverridden(d)
		c.checkFilesOverridden(d)
	}
	for _, list := range d.modelLists() {
		for _, item := range list.Items {
			if list.ByID && !item.Prefix && !item.Excludes {
				c.checkModelOverridden(d, list, item)
			}
		}
	}
}

func (c *checker) checkToolOverridden(d *document, l *toolengine.Listed) {
	var by *verdict.Decision
	overridden := c.inWholeScope(func(v *subjectView) bool {
		by = v.overridingDecision(d, l)
		return by != nil
	})
	switch {
	case !overridden:
	case by.Code() == verdict.SkillCannotAsk:
		c.warn(SkillsHidden, d, l.String(), l.At, "%s is allowed here, but another policy's ask reaches it (%s); a skill cannot pause, so allow it there too",
			text.Quote(l.Name), describeRule(*by))
	default:
		c.warn(RuleOverridden, d, l.String(), l.At, "the %s for %s never counts, since another policy always %s (%s); remove it, or have that changed",
			l.Effect, text.Quote(l.Name), [...]string{verdict.Deny: "denies it", verdict.Ask: "asks"}[by.Effect], describeRule(*by))
	}
}

// overridingDecision returns a decision of another policy, if those are stricter for all of a rule's tools.
func (v *subjectView) overridingDecision(d *document, l *toolengine.Listed) (by *verdict.Decision) {
	budget := v.newBudget()
	counts := v.anyTool(l.Pattern, func(tool toolengine.Pattern) bool {
		answer := v.views[0].Bind(tool.String())
		switch {
		case !budget.spend() || answer.Effect >= l.Effect || !byPolicy(answer):
			return true
		case decidedBy(answer, d):
			// One of the policy's own, more specific rules decides this tool.
		case answer.Effect == verdict.Ask && (!d.isPolicy() || d.tools().mayDeny(tool)):
			return true // The allow still lifts a deny to that ask.
		case by == nil:
			by = new(answer)
		}
		return false
	})
	if counts || by == nil || v.tenantMatters(l.Pattern) || l.Effect == verdict.Ask && v.holdsByAlias(l.Pattern) {
		return nil
	}
	// A server that is yet to be added may be under a catalog entry with a looser rule.
	isLooser := func(slug string) bool { return v.views[0].Bind(catalogEntry(slug).String()).Effect > by.Effect }
	if (l.Group == toolengine.AnyGroup || l.Kind == toolengine.CatalogKind) && slices.ContainsFunc(v.namedSlugs(l.Pattern), isLooser) {
		return nil
	}
	return by
}

// mayDeny reports whether a deny with no condition could match a tool.
func (r *toolRules) mayDeny(tool toolengine.Pattern) bool {
	enclosing := []toolengine.Pattern{{}, {Kind: tool.Kind, Group: toolengine.AnyGroup, Tool: tool.Tool}}
	for length := range min(len(tool.Tool), r.longestPrefix) + 1 {
		for _, group := range []string{tool.Group, toolengine.AnyGroup} {
			enclosing = append(enclosing, toolengine.Pattern{Kind: tool.Kind, Group: group, Tool: tool.Tool[:length], Prefix: true})
		}
	}
	denies := func(p toolengine.Pattern) bool { return r.plain(p) != nil && r.plain(p).Effect == verdict.Deny }
	return slices.ContainsFunc(enclosing, denies) ||
		tool.Kind == "mcp" && slices.ContainsFunc(r.slugs, func(slug string) bool { return denies(catalogEntry(slug)) })
}

func (c *checker) checkSettingsOverridden(d *document) {
	check := func(section, key string, ask func(policy.View) (by verdict.Decision, stricter bool)) {
		var by verdict.Decision
		overridden := c.inWholeScope(func(v *subjectView) (stricter bool) {
			by, stricter = ask(v.views[0])
			return stricter && by.Policy() != d.name
		})
		if overridden {
			c.warn(RuleOverridden, d, key, d.at.Key(section).Key(key), "%s never counts, since another policy is always stricter (%s); remove it, or have that changed", key, describeRule(by))
		}
	}
	if d.setsCodeEnabled(true) {
		check("code", "enabled", func(v policy.View) (verdict.Decision, bool) {
			_, by := v.DecideCode(code.Limits{})
			return by, !by.Allowed()
		})
	}
	for _, kind := range codeengine.LimitKinds {
		if limit := kind.Of(d.codeRules()); limit != code.Unlimited && limit <= kind.Of(c.version.deployment.codeRules()) {
			check("code", string(kind), func(v policy.View) (verdict.Decision, bool) {
				asked := code.Limits{Seconds: 1, MemoryMB: 1}
				*kind.In(&asked) = limit
				granted, by := v.DecideCode(asked)
				return by, *kind.In(&granted) < limit
			})
		}
	}
	if d.policy.Run != nil {
		check("run", "level", func(v policy.View) (verdict.Decision, bool) {
			start, by := v.DecideStart(1)
			return by, codeengine.Rank(start.Level) > d.levelRank()
		})
	}
}

func (c *checker) checkModelOverridden(d *document, list routingengine.ModelList, item routingengine.ListedItem) {
	var by verdict.Decision
	overridden := c.inWholeScope(func(v *subjectView) bool {
		by = v.views[0].DecideModel(item.Name, list.Data...)
		exists := contains(c.names().models[""], item.Name) || contains(c.names().models[v.subject.Tenant], item.Name)
		return exists && !by.Allowed() && by.Policy() != d.name
	})
	if overridden {
		c.warn(RuleOverridden, d, list.Setting+item.Name, item.At, "the model %s is never permitted, since another policy excludes it (%s); remove it, or have that changed",
			text.Quote(item.Name), describeRule(by))
	}
}

// checkFilesOverridden warns of an allow under files that an ask or a deny of its own policy wholly covers.
func (c *checker) checkFilesOverridden(d *document) {
	files := d.files()
	// An allow also admits redirections, which the tools section would otherwise deny.
	liftsDeny := d.tools().strictest == verdict.Deny && d.tools().redirectingRule() != nil
	for _, rules := range byPattern(files.rules, func(rule *fileRule) bool { return rule.Effect == verdict.Allow }) {
		allow := rules[0]
		overrides := func(by *fileRule) bool {
			// An ask for reading is no exception to the default for writing, so the allow still counts there.
			stillCounts := liftsDeny || by.Access != allow.Access && files.defaults[allow.Access].Effect == verdict.Deny
			return by.restricts(allow.Access) && (by.Effect == verdict.Deny || !stillCounts)
		}
		var by *fileRule
		counts := slices.ContainsFunc(rules, func(rule *fileRule) bool {
			by = files.covering(&rule.pathSet, overrides)
			return by == nil
		})
		if !counts {
			c.warn(RuleOverridden, d, allow.Setting+allow.Pattern, allow.At, "the allow for %s never counts, since %s under %s covers it, and the stricter wins; "+
				"remove it, or add except: %s to that entry", text.Quote(allow.Pattern), text.Quote(by.Pattern), by.Setting, flowList([]string{allow.Pattern}))
		}
	}
}
