// Package toolnames has the names that coding agents' own tools go by in rules. The hooks give
// calls these names, and check and diff know them from here. None has the kind "builtin:" before it.
package toolnames

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// common gives one name to the tools that do the same in each agent.
var common = map[string]string{
	"run_shell_command": "bash", "shell": "bash", "shell_command": "bash", "exec_command": "bash", "monitor": "bash",
	"read_file": "read", "view_image": "read",
	"write_file": "write",
	"replace":    "edit", "multiedit": "edit", "notebookedit": "edit",
	"grep_search": "grep", "search_file_content": "grep",
	"list_directory": "ls", "list": "ls",
	"webfetch": "fetch", "web_fetch": "fetch",
	"patch": "apply_patch",
}

// familiar has, by a tool's name in rules, another that people write for it in any agent.
var familiar = map[string]string{
	"bash":              "shell",
	"powershell":        "shell",
	"fetch":             "webfetch",
	"google_web_search": "websearch",
	"activate_skill":    "skill",
	"agent":             "task",
	"task":              "agent",
	"invoke_agent":      "agent",
	"spawn_agent":       "agent",
}

// The tools that load a skill, and those that read an MCP resource. What their arguments name is an alias too.
var (
	SkillLoaders    = []string{"skill", "activate_skill"}
	ResourceReaders = []string{"read_mcp_resource", "readmcpresourcetool", "readmcpresourcedirtool"}
)

// ReadResource is the tool of an MCP server that reading one of its resources counts as.
const ReadResource = "resources/read"

// InRules returns the name in rules of what an agent calls a tool, in lower case.
func InRules(agentsName string) string { return cmp.Or(common[agentsName], agentsName) }

// Aliases returns the other names of what an agent calls a tool, in lower case.
func Aliases(agentsName string) []string {
	name := InRules(agentsName)
	aliases := slices.Compact([]string{agentsName, familiar[name]})
	return slices.DeleteFunc(aliases, func(alias string) bool { return alias == "" || alias == name })
}

// WithAliases returns, in order, the agents' names for which [Aliases] gives any.
var WithAliases = sync.OnceValue(func() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(familiar)), maps.Keys(common))))
})
