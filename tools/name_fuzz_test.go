package tools_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/text/texttest"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

var wellFormed = regexp.MustCompile(`^((mcp|swagger|capability):[^/]+/.+|app:[^:]+:[^.]+\..+|(builtin|function|skill|data_table):.+)$`)

func lowerASCII(s string) string {
	out := []byte(s)
	for i, c := range out {
		if 'A' <= c && c <= 'Z' {
			out[i] += 'a' - 'A'
		}
	}
	return string(out)
}

// parts splits a name or a pattern into its kind, group and tool, as the manual does.
func parts(s string) (kind, group, tool string) {
	kind, tool, _ = strings.Cut(lowerASCII(s), ":")
	kind = strings.TrimSpace(kind)
	if separator := map[string]string{"mcp": "/", "swagger": "/", "capability": "/", "app": ":"}[kind]; separator != "" {
		group, tool, _ = strings.Cut(tool, separator)
	}
	return kind, strings.TrimSpace(group), strings.TrimSpace(tool)
}

func covers(pattern, name string) bool {
	fits := func(pattern, part string) bool {
		stem, open := strings.CutSuffix(pattern, "*")
		return pattern == "" || pattern == part || open && strings.HasPrefix(part, stem)
	}
	ruleKind, ruleGroup, ruleTool := parts(pattern)
	kind, group, tool := parts(name)
	return fits(ruleKind, kind) && fits(ruleGroup, group) && fits(ruleTool, tool)
}

// A rule denies just the names that it covers, and only a well-formed name is allowed.
func FuzzRulesCoverTheirNames(f *testing.F) {
	for _, pattern := range []string{
		"*", "mcp", "mcp:*", "MCP: github / get_* ", "mcp:*/get_me", "mcp:github", "app:crm:Deal.*", "app:*:deal.create", "skill:é*",
		"data_table:up*", "mcp:git*/x", "mcp__github__get_me", "mcp:a/b mcp:c/d", "mcp_catalog:docs", "function:\x1b[2J", "mcp:a:b",
	} {
		for _, name := range []string{"mcp:GitHub/get_me", "app:crm:deal.create", "skill:écrire", "data_table:update", "mcp:github/ x", "mcp:a/\u202eb", "mcp:a/*"} {
			f.Add(pattern, name)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		index, err := tools.Compile(tools.Deployment{}, &tools.Rules{Deny: tools.Named(pattern)})
		if problems, refused := errors.AsType[verdict.Problems](err); refused {
			for _, problem := range problems {
				texttest.Plain(t, problem.Error())
			}
			return
		}
		require.NoError(t, err)
		d, bound := index.Decide(tools.Call{Name: name}), index.Bind(name)
		texttest.Plain(t, d.String(), bound.String())
		require.Equal(t, d.Code(), index.Decide(tools.Call{Name: lowerASCII(name)}).Code())
		if d.Code() == verdict.InvalidRequest {
			require.Equal(t, verdict.Deny, d.Effect)
			return
		}
		texttest.Plain(t, name)
		require.Regexp(t, wellFormed, lowerASCII(name))
		require.NotContains(t, name, "*")
		require.Equal(t, covers(pattern, name), d.Code() == verdict.ToolForbidden)
		require.Equal(t, d.Effect, bound.Effect)
	})
}
