package policy_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/tools"
)

func TestCallsWithArgumentsAllocateNothing(t *testing.T) {
	for rules, call := range map[string]tools.Call{
		"tools: {deny: mcp:a/delete}":                                 {Name: "mcp:a/get", JSON: []byte(`{"page": 1}`)},
		"files: {read: {deny: [.env, ~/.ssh]}}":                       {Name: "builtin:read", JSON: []byte(`{"file_path": "src/a.go"}`)},
		"files: {write: {default: ask, allow: [src/**]}}":             {Name: "builtin:edit", JSON: []byte(`{"file_path": "src/a.go"}`)},
		"tools: {deny: builtin:webfetch}":                             {Name: "builtin:bash", Aliases: []string{"builtin:shell"}},
		"tools: {deny: {tool: builtin:read_file, when: has(args.a)}}": {Name: "builtin:read", Aliases: []string{"builtin:read_file"}, JSON: []byte(`{}`)},
	} {
		view := load(t, file(rules)).For(policy.Subject{})
		call.Cwd, call.Root, call.Home = "/app", "/app", "/home/ada"
		require.True(t, view.DecideTool(call).Allowed(), rules)
		allocations.AssertNone(t, func() { view.DecideTool(call) }, rules)
	}
}
