package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

var geminiDecisions = map[string]verdict.Effect{"allow": verdict.Allow, "ask_user": verdict.Ask, "deny": verdict.Deny}

// geminiTools has the tools that go by another name in a policy.
var geminiTools = map[string]string{
	"run_shell_command": bashTool, "read_file": readTool, "write_file": writeTool, "replace": editTool,
	"grep_search": grepTool, "search_file_content": grepTool, "list_directory": listTool, "web_fetch": fetchTool,
}

type geminiRule struct {
	ToolName        oneOrMore      `toml:"toolName"`
	MCPName         string         `toml:"mcpName"`
	CommandPrefix   oneOrMore      `toml:"commandPrefix"`
	CommandRegex    string         `toml:"commandRegex"`
	ArgsPattern     string         `toml:"argsPattern"`
	Decision        string         `toml:"decision"`
	Priority        int            `toml:"priority"`
	DenyMessage     string         `toml:"denyMessage"`
	OldDenyMessage  string         `toml:"deny_message"`
	Modes           []string       `toml:"modes"`
	Interactive     *bool          `toml:"interactive"`
	Subagent        string         `toml:"subagent"`
	ToolAnnotations map[string]any `toml:"toolAnnotations"`

	AllowRedirection         bool   `toml:"allowRedirection"`
	OldAllowRedirection      bool   `toml:"allow_redirection"`
	AllowCommandSubstitution bool   `toml:"allowCommandSubstitution"`
	Name                     string `toml:"name"`
	Description              string `toml:"description"`

	written string
}

// oneOrMore is a text or a list of them.
type oneOrMore []string

func (o *oneOrMore) UnmarshalTOML(parsed any) error {
	items, isList := parsed.([]any)
	if !isList {
		items = []any{parsed}
	}
	for _, item := range items {
		s, _ := item.(string)
		if strings.TrimSpace(s) == "" {
			return errors.New("it must be a text that is not empty, or a list of them")
		}
		*o = append(*o, strings.TrimSpace(s))
	}
	if len(items) == 0 {
		return errors.New("the list is empty")
	}
	return nil
}

func readGemini(files []File) (*original, error) {
	o := &original{
		name: "gemini", title: "Gemini CLI", fallback: verdict.Ask, outside: verdict.Ask,
		unallowed: []entry{geminiRedirection(), geminiPermissions()}, endsAtQuote: true, questioned: geminiQuestioned(),
	}
	var rules []geminiRule
	err := o.readEach(files, func(file File) error {
		own, err := readGeminiFile(o, file)
		rules = append(rules, own...)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The highest priority decides. Of two that tie, the stricter is the safe guess.
	slices.SortStableFunc(rules, func(a, b geminiRule) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(rank(geminiDecisions[b.Decision]), rank(geminiDecisions[a.Decision])))
	})
	for _, r := range rules {
		if len(o.rules)+len(r.tools())*max(1, len(r.CommandPrefix)) > maxRules {
			return nil, errTooManyRules
		}
		r.addTo(o)
	}
	o.add("", verdict.Allow, always, readTool, grepTool, globTool, listTool, "builtin:google_web_search")
	return o, nil
}

func geminiRedirection() entry {
	return entry{
		Rule:    tools.Rule{Tools: []string{bashTool}, When: lineMatches(`[<>\x60]|\$\(`)},
		comment: "Gemini CLI allows no redirection or substitution.",
	}
}

func geminiPermissions() entry {
	return entry{
		Rule:    tools.Rule{Tools: []string{bashTool}, When: "has(args.additional_permissions)"},
		comment: "Gemini CLI asks about a command that wants more of its sandbox.",
	}
}

// geminiQuestioned returns what Gemini CLI asks about, though a rule allows all of the tool.
func geminiQuestioned() []entry {
	dangerous := []string{
		"ln -s", "ln --symbolic", "rm -f", "base64 -o*", "base64 --output*", "rg -z", "rg --search-zip", "rg --pre", "rg --hostname-bin",
		"find -exec*", "find -ok*", "find -delete", "find -fls", "find -fprint*", "git branch *", "git -c", "git --config-env*",
		"git --output*", "git --ext-diff", "git --textconv", "git --exec*", "git --paginate",
	}
	buildFiles := []string{
		"{BUILD,WORKSPACE,Makefile,GNUmakefile,CMakeLists.txt,pom.xml,pyproject.toml,yarn.lock,bun.lockb,pnpm-lock.yaml}",
		"package{,-lock}.json", "setup.{py,cfg}", "go.{mod,sum}", "Cargo.{toml,lock}", "{build,settings}.gradle{,.kts}",
		"{Docker,Container}file{,.*}", ".{bazel,blaze}rc", "*.{bzl,bazel,bzlmod,mk,cmake}",
	}
	return []entry{
		geminiRedirection(),
		geminiPermissions(),
		{Rule: tools.Rule{Tools: []string{bashTool}, Command: dangerous}, comment: "Gemini CLI takes these for dangerous."},
		{Rule: tools.Rule{Tools: []string{writeTool, editTool}, Path: buildFiles}, comment: "Gemini CLI asks before it changes a build file."},
	}
}

func readGeminiFile(o *original, file File) ([]geminiRule, error) {
	var parsed struct {
		Rules    []geminiRule `toml:"rule"`
		Checkers []any        `toml:"safety_checker"`
	}
	meta, err := toml.Decode(string(file.Data), &parsed)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", file.Name, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if len(parsed.Rules) == 0 {
		err := fmt.Errorf("%s has no [[rule]], so it is no policy of Gemini CLI; Codex keeps its rules in .rules files", file.Name)
		// Any other key may be a misspelt list of rules.
		if !slices.ContainsFunc(meta.Keys(), func(key toml.Key) bool { return key[0] != "safety_checker" }) {
			err = noRulesError{err}
		}
		return nil, err
	}
	for _, key := range meta.Undecoded() {
		// To pass over a condition would widen an allow.
		if key[0] != "safety_checker" && !slices.Contains(key, "toolAnnotations") {
			return nil, fmt.Errorf("%s: the key %s is not known", file.Name, text.Quote(key.String()))
		}
	}
	if parsed.Checkers != nil {
		o.note("safety_checker in "+file.Name, "left out, since it is no rule; keep it in Gemini CLI's policies")
	}
	for i := range parsed.Rules {
		r := &parsed.Rules[i]
		r.written = fmt.Sprintf("rule %d of %s", i+1, file.Name)
		if _, known := geminiDecisions[r.Decision]; !known {
			return nil, fmt.Errorf("%s has the decision %s, which is none of allow, ask_user and deny", r.written, text.Quote(r.Decision))
		}
		if slices.ContainsFunc(r.ToolName, func(name string) bool { return len(name)+len(r.MCPName) > text.MaxName }) {
			return nil, fmt.Errorf("%s has a name that is longer than the limit of %d bytes", r.written, text.MaxName)
		}
		if r.ToolName == nil && r.MCPName == "" && r.CommandPrefix == nil && r.CommandRegex == "" && r.Decision == "allow" {
			return nil, fmt.Errorf(`%s has no toolName; for every tool, write toolName = "*"`, r.written)
		}
	}
	return parsed.Rules, nil
}

func (r *geminiRule) addTo(o *original) {
	if len(r.Modes) > 0 && !slices.Contains(r.Modes, "default") {
		o.note(r.written, "left out, since it does not hold in the default mode")
		return
	}
	if r.AllowRedirection || r.OldAllowRedirection || r.AllowCommandSubstitution {
		o.note(r.written, "does not allow redirections or substitutions here")
	}
	if r.Decision == "allow" && r.MCPName == "" && slices.ContainsFunc(r.ToolName, isCommonName) {
		o.note(r.written, "left out, since it names a tool that Gemini CLI does not have")
		return
	}
	for _, tool := range r.tools() {
		for _, c := range r.conditions(tool) {
			o.rules = append(o.rules, rule{
				written: r.written, effect: geminiDecisions[r.Decision], tool: tool,
				reason: cmp.Or(r.DenyMessage, r.OldDenyMessage), condition: r.restrict(c),
			})
		}
	}
	r.addSubagents(o)
}

// addSubagents also limits the calls of a subagent, which a rule names as if it were a tool.
func (r *geminiRule) addSubagents(o *original) {
	if r.Decision == "allow" || r.MCPName != "" {
		return
	}
	for _, name := range r.ToolName {
		if geminiTools[name] == "" && name != "*" && name != "invoke_agent" && !strings.HasPrefix(name, "mcp_") {
			named := tools.Rule{When: argumentMatches("agent_name", wildcardExpression(name))}
			o.add(r.written, geminiDecisions[r.Decision], condition{wide: []tools.Rule{named}, loss: "it may name a subagent"}, "builtin:invoke_agent")
		}
	}
}

func (r *geminiRule) tools() (names []string) {
	written := r.ToolName
	if written == nil {
		written = oneOrMore{"*"}
	}
	for _, name := range written {
		if len(names) > maxRules {
			break // The import is refused.
		}
		oldServer, oldTool, isOldForm := strings.Cut(name, "__")
		qualified, isQualified := strings.CutPrefix(name, "mcp_")
		server, tool, _ := strings.Cut(qualified, "_")
		switch {
		case r.MCPName != "":
			names = append(names, mcpName(r.MCPName, strings.TrimPrefix(name, "mcp_"+r.MCPName+"_")))
		case isQualified:
			names = append(names, mcpName(server, cmp.Or(tool, "*")))
			// A later underscore may be the one that ends the server's name.
			for i := len(server) + 1; i < len(qualified)-1 && r.Decision != "allow"; i++ {
				if qualified[i] == '_' && !strings.Contains(qualified[:i], "*") {
					names = append(names, mcpName(qualified[:i], qualified[i+1:]))
				}
			}
		case isOldForm:
			names = append(names, mcpName(oldServer, oldTool))
		case name == "*" && (r.CommandPrefix != nil || r.CommandRegex != ""):
			names = append(names, bashTool)
		case name == "*":
			names = append(names, everyTool)
		default:
			names = append(names, cmp.Or(geminiTools[name], "builtin:"+name))
		}
	}
	return names
}

func (r *geminiRule) conditions(tool string) (conditions []condition) {
	switch {
	case r.CommandPrefix != nil:
		for _, prefix := range r.CommandPrefix {
			conditions = append(conditions, literalPrefix(prefix))
		}
		return conditions
	case r.CommandRegex != "":
		return []condition{geminiExpression(tool, `"command":"`+r.CommandRegex)}
	case r.ArgsPattern != "":
		return []condition{geminiExpression(tool, r.ArgsPattern)}
	}
	return []condition{always}
}

// restrict accounts for what else the rule needs of a call, which a policy does not see.
func (r *geminiRule) restrict(c condition) condition {
	if r.Subagent == "" && r.ToolAnnotations == nil && r.Interactive == nil {
		return c
	}
	const loss = "a policy cannot test subagent, toolAnnotations or interactive"
	if c.always {
		return inexpressible(loss)
	}
	c.narrow, c.loss = nil, loss
	return c
}
