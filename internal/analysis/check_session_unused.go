package analysis

import (
	"slices"

	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// The codes of [checkSessionUnused].
const (
	MarkNeverSet     verdict.Code = "mark_never_set"
	MarkNeverRead    verdict.Code = "mark_never_read"
	TrustedNeverRead verdict.Code = "trusted_never_read"
)

// checkSessionUnused warns of the marks and trusted tools that can make no difference.
func checkSessionUnused(c *checker, d *document) {
	section := d.session()
	for i := range section.Marks {
		m := &section.Marks[i]
		if !m.ReadByAfter && !m.ReadByBefore {
			c.warn(MarkNeverRead, d, m.Name, m.At, "no rule reads the mark %s; name it in the after or before of a session rule, or remove it", text.Quote(m.Name))
		} else if why := c.whyNeverSet(section, m); why != "" {
			c.warn(MarkNeverSet, d, m.Name, m.At, "no call can set the mark %s, since %s", text.Quote(m.Name), why)
		}
	}
	if section.Trusted != nil && !section.ReadsTrustedText() {
		c.warn(TrustedNeverRead, d, "trusted", d.at.Key("session").Key("trusted"),
			"no rule of this policy has unless_trusted, so trusted does nothing; add that to a session rule, or remove trusted")
	}
}

// whyNeverSet returns "" for a mark that some call may set.
func (c *checker) whyNeverSet(section *sessionengine.Listing, m *sessionengine.ListedMark) string {
	if m.Tools == nil {
		return "it lists no tool; list the calls that set it"
	}
	var deniedUntilSet []callSet
	for _, r := range section.Rules {
		if m.ReadByBefore && r.Effect == verdict.Deny && contains(r.Before, m.Name) && r.After == nil && r.UnlessTrusted == nil {
			deniedUntilSet = append(deniedUntilSet, c.version.callSets(r.Tools)...)
		}
	}
	if len(notIncluded(c.version.callSets(m.Tools), deniedUntilSet)) == 0 {
		return "its own calls are denied before it; leave them out of that deny"
	}
	denied := c.inWholeScope(func(v *subjectView) bool {
		return !slices.ContainsFunc(m.Tools, func(l toolengine.Listed) bool {
			return !v.policiesDenyAll(l.Pattern) || m.ReadByAfter && v.holdsByAlias(l.Pattern)
		})
	})
	if denied {
		return "policies deny all of its tools; permit one, or list another"
	}
	return ""
}

// policiesDenyAll reports whether a pattern has tools, and a policy denies every call of each.
func (v *subjectView) policiesDenyAll(p toolengine.Pattern) bool {
	hasTools := false
	permitsSome := v.anyTool(p, func(tool toolengine.Pattern) bool {
		hasTools = true
		d := v.views[0].Bind(tool.String())
		return d.Code() != verdict.ToolForbidden || !byPolicy(d)
	})
	return hasTools && !permitsSome
}
