package analysis

import (
	"slices"

	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/match/toolnames"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// AliasNeverAllows is the code of [checkAliasNeverAllows].
const AliasNeverAllows verdict.Code = "alias_never_allows"

// checkAliasNeverAllows warns of a name such as "builtin:webfetch" where a hook's call matches
// only by its own name: in an allow, in a mark that only "before" reads, and under "trusted".
func checkAliasNeverAllows(c *checker, d *document) {
	listed := d.tools().listed
	allows := slices.DeleteFunc(slices.Clone(listed), func(l toolengine.Listed) bool {
		// An allow may be an exception to a rule for the same alias.
		return l.Effect != verdict.Allow || isOnlyAnAlias(l.Pattern) && slices.ContainsFunc(listed, func(other toolengine.Listed) bool {
			return other.Effect != verdict.Allow && other.Tool != "" && covers(other.Pattern, l.Pattern)
		})
	})
	c.warnOfAliases(d, "an allow", allows)
	c.warnOfAliases(d, "trusted", d.session().Trusted)
	for _, m := range d.session().Marks {
		if m.ReadByBefore {
			c.warnOfAliases(d, "a mark for before", m.Tools)
		}
	}
}

func isOnlyAnAlias(p toolengine.Pattern) bool {
	return p.Kind == "builtin" && p.Single() && toolnames.InRules(p.Tool) != p.Tool
}

func (c *checker) warnOfAliases(d *document, what string, names []toolengine.Listed) {
	for _, l := range names {
		if c.full() || !isOnlyAnAlias(l.Pattern) {
			continue
		}
		own := builtInTool(toolnames.InRules(l.Tool))
		_, described := c.described().byPattern[l.Pattern]
		if !described && !slices.ContainsFunc(names, func(other toolengine.Listed) bool { return other.Pattern == own }) {
			c.warn(AliasNeverAllows, d, what+l.String(), l.At, "in a coding agent's hook, %s is only an alias, for which %s does not hold; write %s, "+
				"or describe the tool under tools in the deployment if your host has one of that name", text.Quote(l.Name), what, own)
		}
	}
}
