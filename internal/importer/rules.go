package importer

import (
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// The tools that several agents have, and the name that stands for all tools.
const (
	everyTool = "*"
	bashTool  = "builtin:bash"
	readTool  = "builtin:read"
	editTool  = "builtin:edit"
	writeTool = "builtin:write"
	grepTool  = "builtin:grep"
	globTool  = "builtin:glob"
	listTool  = "builtin:ls"
	patchTool = "builtin:apply_patch"
	fetchTool = "builtin:fetch"
)

// isCommonName reports whether an agent's tool has the name under which policies know another.
// An allow for it must not reach that other.
func isCommonName(name string) bool {
	common := []string{bashTool, readTool, editTool, writeTool, grepTool, listTool, patchTool, fetchTool}
	return slices.Contains(common, "builtin:"+strings.ToLower(name))
}

// original is what an agent's files say, together with what the agent does by itself.
type original struct {
	// name is the policy's, and title is the agent's in a sentence.
	name, title string
	// rules are in order of precedence: the first that matches a call decides it.
	rules []rule
	// fallback is the effect for a call that no rule matches.
	fallback verdict.Effect

	// outside is the least effect for a file that neither readable nor writable matches.
	outside            verdict.Effect
	readable, writable []string
	// unlisted has, by access, the effect for every file, where a rule names the tools that read or write.
	unlisted map[string]verdict.Effect
	// protected lists the paths that no allow lets the agent write without asking.
	protected   []string
	deniedHosts []string

	// leaving has the asks and denies of commands that go to a folder outside the project.
	leaving lists
	// questioned lists the calls that the agent asks about, though a rule allows all of their tool.
	questioned []entry
	// matchesWords is set if the agent matches the words of a command, and not its text.
	matchesWords bool
	// endsAtQuote is set if a double quote ends a command's prefix for the agent, as a space does.
	endsAtQuote bool
	// wrappers lists those that the agent looks through to find an allowed command.
	wrappers []string
	// unallowed lists the lines in which no allow of a command counts.
	unallowed []entry

	notes orderedSet
}

// rule is one of the original's rules, for one tool or pattern of tools.
type rule struct {
	// written is how a note names the rule. It is empty for one that is built into the agent.
	written string
	effect  verdict.Effect
	tool    string
	reason  string
	condition
}

// condition is the calls of its tool that a rule matches. Its rules name no tool.
type condition struct {
	// always is set where it is every call, and then nothing else is.
	always bool
	// Each of narrow holds only for such calls, and for each such call one of wide holds.
	narrow, wide []tools.Rule
	// access is "read" or "write" where wide has paths, which go under files.
	access string
	// loss says why narrow is empty, and why wide holds for every call if it does.
	loss string
}

var always = condition{always: true}

// inexpressible is a condition that bylaw cannot state.
func inexpressible(why string) condition { return condition{wide: []tools.Rule{{}}, loss: why} }

// exactly is a condition that bylaw can state as it is.
func exactly(r tools.Rule) condition {
	return condition{narrow: []tools.Rule{r}, wide: []tools.Rule{r}}
}

// add appends a rule for each tool, below those so far.
func (o *original) add(written string, effect verdict.Effect, c condition, names ...string) {
	for _, name := range names {
		o.rules = append(o.rules, rule{written: written, effect: effect, tool: name, condition: c})
	}
}

// note records what became of a rule or setting, unless it is built into the agent.
func (o *original) note(written, outcome string) {
	if written != "" {
		o.notes.add(text.Line(written + ": " + outcome))
	}
}

// covers reports whether one name or pattern of tools has all the tools of another.
func covers(outer, inner string) bool {
	if outer == inner {
		return true
	}
	if tool, anyServer := strings.CutPrefix(outer, "mcp:*/"); anyServer && strings.HasPrefix(inner, "mcp:") {
		_, own, named := strings.Cut(inner, "/")
		return named && covers(tool, own)
	}
	prefix, starred := strings.CutSuffix(outer, "*")
	if len(inner) < len(prefix) || !strings.EqualFold(inner[:len(prefix)], prefix) {
		return false
	}
	rest := inner[len(prefix):]
	return starred || rest == "" || rest[0] == '/' || rest[0] == ':' && !strings.Contains(outer, ":")
}

// mcpName names a server's tool, where either may be "*".
func mcpName(server, tool string) string {
	switch {
	case tool != "*":
		return "mcp:" + server + "/" + tool
	case server != "*":
		return "mcp:" + server
	}
	return "mcp"
}

// orderedSet keeps texts in the order in which they first came.
type orderedSet struct {
	items []string
	has   map[string]bool
}

func (s *orderedSet) add(items ...string) {
	if s.has == nil {
		s.has = map[string]bool{}
	}
	for _, item := range items {
		if !s.has[item] {
			s.has[item] = true
			s.items = append(s.items, item)
		}
	}
}
