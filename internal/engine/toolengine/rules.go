package toolengine

import (
	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/fileengine"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Rules is what one policy says of tools.
type Rules struct {
	// Default is the effect for tools that no rule names. Unset, it is allow.
	Default *verdict.Effect `json:"default,omitzero"`
	// Allow lists what runs. It needs Default, or a stricter rule to be an exception to.
	Allow []Rule `json:"allow,omitzero"`
	// Ask lists what waits for a person.
	Ask []Rule `json:"ask,omitzero"`
	// Deny lists what never runs.
	Deny []Rule `json:"deny,omitzero"`
	// Approval sets the terms of all this section's asks.
	Approval *Approval `json:"approval,omitzero"`

	// At optionally names the policy and says where this was written.
	At verdict.Place `json:"-"`
}

// Rule names tools, such as "mcp:github", "mcp:github/get_*" or "mcp:*/delete_file".
type Rule struct {
	// Tools holds names such as "mcp:github", "mcp:github/get_*" or "builtin:bash".
	Tools []string `json:"tool" bylaw:"short,free,tool"`

	// When is a condition in CEL, over args, context, subject and tool.
	When string `json:"when,omitzero"`
	// Command holds shell commands. Beside it, Path or Host is about what the command touches.
	Command []string `json:"command,omitzero" bylaw:"free,command"`
	// ReadOnly allows the commands that are known to change nothing, and to run no code of the project.
	ReadOnly bool `json:"read_only,omitzero"`
	// Path holds glob patterns, such as "src/**".
	Path []string `json:"path,omitzero" bylaw:"free"`
	// Host holds entries such as "example.com" or "*.example.com".
	Host []string `json:"host,omitzero" bylaw:"free,host"`
	// Except lists the paths or hosts that the rule leaves out or, if it has neither, the commands.
	Except []string `json:"except,omitzero" bylaw:"free"`
	// Arg names the arguments to read in place of the usual ones.
	Arg []string `json:"arg,omitzero"`
	// Env lists the variables that an allowed command may be given.
	Env []string `json:"env,omitzero"`
	// Exact allows a command only with no further words.
	Exact bool `json:"exact,omitzero"`

	// Approval sets the terms of an ask.
	Approval *Approval `json:"approval,omitzero"`
	// Reason ends the message of each decision that the rule makes.
	Reason string `json:"reason,omitzero" bylaw:"free"`
}

// Approval sets the terms of an ask.
type Approval = engine.Approval

// Named returns a list of one rule that names the tools.
func Named(tools ...string) []Rule { return []Rule{{Tools: tools}} }

// Call is one use of a tool.
type Call struct {
	// Name is the tool's full name, such as "mcp:github/create_issue".
	Name string
	// JSON or Args holds the arguments. A call with both is invalid.
	JSON []byte
	Args map[string]any
	// Context or ContextJSON holds the host's own attributes, for conditions.
	Context     map[string]any
	ContextJSON []byte
	// Path rules need these, as absolute paths. Root is the project's folder. Without
	// it, a relative allow begins at Cwd, and a relative ask or deny matches anywhere.
	Cwd, Root, Home string
	// FollowLinks says that the tool runs on this machine. Rules then also decide the file that
	// each path leads to, and look into folders. It is the one thing that makes a decision read the disk.
	FollowLinks bool
	// Protected, if set, is bylaw's own files, which the call must leave alone.
	Protected *fileengine.Protected
	// Aliases are other full names of the tool. An ask, a deny, a quota or a mark that names one
	// holds for the call too. An allow does not.
	Aliases []string
}
