package analysis

import (
	"slices"

	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/match/toolnames"
	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// This file makes the calls to which the hooks of coding agents give an alias. A rule holds for
// those where it names the alias, even if a default denies any tool of that very name.

// aliasedCall is a tool with one of its aliases.
type aliasedCall struct{ tool, alias toolengine.Pattern }

// usualArguments has, for the tools that touch something, an argument that few rules refuse.
var usualArguments = map[string][2]string{
	"bash": {"command", "pwd"}, "powershell": {"command", "pwd"},
	"read": {"path", "example"}, "write": {"path", "example"}, "edit": {"path", "example"},
	"grep": {"path", "example.txt"}, "ls": {"path", "example"},
	"fetch":       {"url", "https://example.com/"},
	"apply_patch": {"patch", addingPatch},
}

func (c aliasedCall) request(subject policy.Subject) policy.Request {
	r := policy.Request{Subject: subject, Tool: c.tool.String()}
	if arg, hasOne := usualArguments[c.tool.Tool]; hasOne {
		r = sampleCall{c.tool, arg[0], arg[1]}.request(subject, exampleFolders)
	}
	r.Aliases = []string{c.alias.String()}
	return r
}

// anyAliasedCall tests the calls that have an alias which a pattern names.
func (v *subjectView) anyAliasedCall(p toolengine.Pattern, test func(aliasedCall) bool) bool {
	anyWithAliasUnder := func(tools []string, aliases toolengine.Pattern) bool {
		// A tool that is denied by its own name shows nothing of an alias.
		tools = slices.DeleteFunc(slices.Clone(tools), v.alwaysDeniesBuiltIn)
		return len(tools) > 0 && v.anyTool(aliases, func(alias toolengine.Pattern) bool {
			return slices.ContainsFunc(tools, func(tool string) bool { return test(aliasedCall{builtInTool(tool), alias}) })
		})
	}
	resourcesOf := func(server string) toolengine.Pattern {
		return toolengine.Pattern{Kind: "mcp", Group: server, Tool: toolnames.ReadResource}
	}
	switch p.Kind {
	case "skill":
		return anyWithAliasUnder(toolnames.SkillLoaders, p)
	case "mcp":
		return covers(p, resourcesOf(p.Group)) && anyWithAliasUnder(toolnames.ResourceReaders, resourcesOf(p.Group))
	case toolengine.CatalogKind:
		servers := toolSampler{subjectView: v}
		return servers.anyCatalogServer(func(s *toolengine.ListedServer) bool {
			return contains(s.Slugs, p.Tool) && anyWithAliasUnder(toolnames.ResourceReaders, resourcesOf(s.ID))
		})
	case "builtin":
		// A rule for the whole kind is about a call's own name.
		return p.Tool != "" && slices.ContainsFunc(toolnames.WithAliases(), func(name string) bool {
			return slices.ContainsFunc(toolnames.Aliases(name), func(alias string) bool {
				return covers(p, builtInTool(alias)) && anyWithAliasUnder([]string{toolnames.InRules(name)}, builtInTool(alias))
			})
		})
	}
	return false
}

// mayRefuseByAlias reports whether a version has a rule that could refuse a call for its alias.
func (v *subjectView) mayRefuseByAlias(version int, call aliasedCall) bool {
	engines, _ := pipeline.Engines(v.views[version])
	return engines.Tools.MayRefuseAs(&engines.Selection, call.tool.String(), []string{call.alias.String()})
}

// isDecidedByAlias reports whether a decision is that of a rule with no condition which names the alias.
func (c aliasedCall) isDecidedByAlias(d verdict.Decision) bool {
	by, _ := toolengine.ParsePattern(d.Entry())
	match, when := d.Condition()
	return match == "" && when == "" && covers(by, c.alias) && !covers(by, toolengine.Pattern{Kind: c.tool.Kind, Prefix: true})
}

// deniesAlias reports whether a version denies every call that has an alias.
func (v *subjectView) deniesAlias(version int, call aliasedCall) bool {
	d := v.views[version].Bind(call.alias.String())
	return d.Effect == verdict.Deny && call.isDecidedByAlias(d)
}

// holdsByAlias reports whether a pattern names an alias of a call that is not always denied.
func (v *subjectView) holdsByAlias(p toolengine.Pattern) bool {
	return v.anyAliasedCall(p, func(call aliasedCall) bool {
		return !v.deniesAlias(0, call)
	})
}

// alwaysDeniesBuiltIn reports whether each version's policies deny every call of a tool.
func (v *subjectView) alwaysDeniesBuiltIn(tool string) bool {
	for number := range v.versions {
		if d := v.views[number].Bind(builtInTool(tool).String()); d.Effect != verdict.Deny || !byPolicy(d) {
			return false
		}
	}
	return true
}
