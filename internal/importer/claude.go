package importer

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// claudeProtected is what Claude Code asks before writing, whatever its rules allow.
var claudeProtected = []string{
	".{git,claude,vscode,idea,husky,cargo,devcontainer,yarn,mvn}", "**/.config/git",
	".{gitconfig,gitmodules,profile,envrc,ripgreprc}", ".{mcp,claude,devcontainer}.json", "pyrightconfig.json",
	".bash{rc,_profile,_login,_aliases,_logout}", ".z{shrc,profile,shenv,login,logout}",
	".{npmrc,yarnrc,yarnrc.yml,pnp.cjs,pnp.loader.mjs,pnpmfile.cjs}", "*bunfig.toml", ".bazel{rc,version,iskrc}",
	".pre-commit-config.yaml", "*lefthook.{yml,yaml}", "{gradle,maven}-wrapper.properties",
}

// claudeReadOnly is what Claude Code runs with no rule, in the forms that change nothing.
var claudeReadOnly = []string{
	"cat", "cd", "diff", "du", "echo", "find", "grep", "head", "ls", "pwd", "stat", "tail", "wc", "which",
	"git diff", "git log", "git show", "git status",
}

var (
	// claudeNames has the spellings that count there, where letter case does not count here.
	claudeNames   = []string{"Agent", "Bash", "Edit", "NotebookEdit", "PowerShell", "Read", "Skill", "WebFetch", "WebSearch", "Write"}
	claudeReaders = []string{readTool, grepTool, globTool}
	claudeEditors = []string{editTool, writeTool}
	// claudeHarmless is the other tools that need no permission.
	claudeHarmless = []string{"builtin:agent", "builtin:askuserquestion", "builtin:todowrite", "builtin:toolsearch"}
)

// claudeSettings gathers the permissions of several files. Their lists add up, and the last mode counts.
type claudeSettings struct {
	*original
	mode string
}

func readClaude(files []File) (*original, error) {
	s := claudeSettings{original: &original{
		name: "claude", title: "Claude Code", fallback: verdict.Ask,
		outside: verdict.Ask, protected: claudeProtected, unlisted: map[string]verdict.Effect{},
		// It looks through a few more, but not for the commands that it allows with no rule.
		wrappers: []string{"timeout"},
	}}
	if err := s.readEach(files, s.readFile); err != nil {
		return nil, err
	}
	// A deny comes before an ask, and an ask before an allow, however narrow that is.
	sortStrictestFirst(s.rules)
	s.add("", verdict.Allow, always, slices.Concat(claudeReaders, claudeHarmless)...)
	for _, command := range claudeReadOnly {
		s.add("", verdict.Allow, exactly(tools.Rule{Command: []string{command}, ReadOnly: true}), bashTool)
	}
	s.applyMode()
	deniesReads := slices.ContainsFunc(s.rules, func(r rule) bool { return r.access == "read" && r.effect == verdict.Deny })
	s.unallowed = claudeUnallowed(deniesReads)
	return s.original, nil
}

// claudeUnallowed returns the lines that Claude Code asks about, though it allows each of their commands.
func claudeUnallowed(deniesReads bool) []entry {
	const (
		expansion = `(\x60|\$[\w({])`
		unchecked = unquoted + `(\(|\{(\s|\S*,)|(^|[^&<>|])&([^&>]|$)|(` + openQuote + `)?` + expansion + `)`
		// message is the usual way to give a text of several lines: "$(cat <<'EOF' ... )".
		message = `\x22\$\(cat <<[\x22\x27]\w+[\x22\x27](\n[ \t]*([^\s)].*)?)*\n\s*\)\x22`
		plain   = `[^\x22\x27\x60$({&\\]|&&|>&|\\\n|\x27[^\x27]*\x27|\x22[^\x22\x60$\\]*\x22`
	)
	afterCd := `\bgit\s`
	if deniesReads {
		afterCd += `|[;&\n]\s*(cat|diff|du|find|grep|head|ls|rg|sed|sort|stat|tail|wc)\b`
	}
	return []entry{
		{
			Rule:    tools.Rule{When: lineMatches(`(?s)` + commandStart + `cd(` + mayLeaveProject + `|\s.*(` + afterCd + `))`)},
			comment: "Claude Code allows no cd that may leave the project, or that comes before certain commands.",
		},
		{
			Rule:    tools.Rule{When: lineMatches(unchecked) + " && !" + lineMatches(`^(`+plain+`|`+message+`)*$`)},
			comment: "Nor a group, an expansion or a background job, apart from a message in a here-document.",
		},
		{
			Rule:    tools.Rule{Command: []string{"cp"}, Path: claudeProtected},
			comment: "It takes a copy of a protected file for a change to it.",
		},
	}
}

func (s *claudeSettings) readFile(file File) error {
	settings, err := parseJSON(file)
	if err != nil {
		return err
	}
	if settings.get("permissions") == nil {
		return noRulesError{fmt.Errorf(`%s has no "permissions", so it holds no rules of Claude Code`, file.Name)}
	}
	members, err := settings.get("permissions").members()
	if err != nil {
		return err
	}
	for _, key := range []string{"hooks", "sandbox"} {
		if settings.get(key) != nil {
			s.note(key, "left out, since it is no rule; keep it in the settings")
		}
	}
	for _, member := range members {
		if err := s.readPermission(member); err != nil {
			return err
		}
	}
	return nil
}

func (s *claudeSettings) readPermission(member *value) (err error) {
	var items []string
	switch effect, isList := effectNames[member.key]; {
	case isList:
		items, err = member.texts()
		for _, item := range items {
			s.addRule(effect, strings.TrimSpace(item), member.file.UserFolder)
		}
	case member.key == "defaultMode":
		s.mode, err = member.text()
	case member.key == "additionalDirectories":
		items, err = member.texts()
		for _, folder := range items {
			s.openFolder(member.key+" "+folder, escapeGlob.Replace(strings.TrimSuffix(folder, "/"))+"/**", true)
		}
	case member.key == "blockReadsOutsideWorkingDirectories":
		if member.kind() == 't' {
			s.outside = verdict.Deny
		}
	case member.key == "disableBypassPermissionsMode", member.key == "disableAutoMode":
		s.note(member.path, "left out, since a policy has no modes")
	default:
		// It may be a misspelt list of denies.
		err = member.errorf("is not known; the rules go under allow, ask and deny")
	}
	return err
}

func (s *claudeSettings) applyMode() {
	switch s.mode {
	case "", "default", "manual":
	case "acceptEdits":
		s.add("", verdict.Allow, always, claudeEditors...)
	case "dontAsk":
		s.fallback, s.outside = verdict.Deny, verdict.Deny
		for access := range s.unlisted {
			s.unlisted[access] = verdict.Deny
		}
		for i := range s.rules {
			if s.rules[i].effect == verdict.Ask {
				s.rules[i].effect = verdict.Deny
			}
		}
	default:
		s.note("defaultMode "+s.mode, "left out, so what no rule names asks")
	}
}

var claudeRule = text.Regexp(`(?s)^([\w.*-]+)\s*(?:\((.*)\))?$`)

func (s *claudeSettings) addRule(effect verdict.Effect, item, userFolder string) {
	written := effect.String() + " " + item
	parts := claudeRule().FindStringSubmatch(item)
	if parts == nil {
		s.note(written, "left out, since it is not of the form Tool or Tool(pattern)")
		return
	}
	tool := parts[1]
	if i := slices.IndexFunc(claudeNames, func(name string) bool { return name != tool && strings.EqualFold(name, tool) }); i >= 0 {
		if effect == verdict.Allow {
			s.note(written, "left out, since Claude Code knows the tool only as "+claudeNames[i])
			return
		}
		tool = claudeNames[i]
	}
	specifier := strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(strings.TrimSpace(parts[2]))
	name := cmp.Or(claudeRenamed[tool], "builtin:"+strings.ToLower(tool))
	parameter := claudeParameter().FindStringSubmatch(specifier)
	switch {
	case strings.HasPrefix(tool, "mcp__") || strings.Contains(tool, "*"):
		s.addToolPattern(written, effect, tool, specifier)
	case tool == "Skill":
		s.addSkill(written, effect, specifier)
	case effect == verdict.Allow && tool == "Monitor":
		// Its own name is an alias, by which only an ask or a deny holds.
		s.note(written, "left out, since a policy takes that tool for Bash")
	case effect == verdict.Allow && (tool == "MultiEdit" || strings.EqualFold(tool, "Fetch")):
		s.note(written, "left out, since Claude Code has no tool of that name")
	case tool == "NotebookEdit" && (specifier == "" || specifier == "*"):
		s.add(written, effect, exactly(tools.Rule{When: "has(args.notebook_path) && !has(args.file_path)"}), editTool)
	case specifier == "" || specifier == "*":
		s.add(written, effect, always, claudeTools(name, effect)...)
		s.limitEveryFile(tool, effect)
	case parameter != nil && isClaudeParameter(tool, parameter[1]):
		c := exactly(tools.Rule{When: argumentMatches(parameter[1], wildcardExpression(parameter[2]))})
		c.narrow, c.loss = nil, "only an ask or a deny can name a parameter"
		s.add(written, effect, c, name)
	case tool == "Bash" || tool == "PowerShell":
		if head, isPrefix := strings.CutSuffix(specifier, ":*"); isPrefix {
			specifier = head + " *"
		}
		s.add(written, effect, wildcardCommand(specifier), name)
	case slices.Contains(claudeReaders, name) || slices.Contains(claudeEditors, name):
		s.addPath(written, effect, tool, specifier, userFolder)
	case tool == "WebFetch" && strings.HasPrefix(specifier, "domain:"):
		s.add(written, effect, domainCondition(strings.TrimSpace(strings.TrimPrefix(specifier, "domain:"))), fetchTool)
	case tool == "Agent" || tool == "Task":
		s.add(written, effect, exactly(tools.Rule{When: argumentMatches("subagent_type", wildcardExpression(specifier))}), "builtin:agent")
	default:
		s.add(written, effect, inexpressible("its pattern is of no known form"), name)
	}
}

// limitEveryFile makes a bare Read or Edit hold for the commands too, as one with a path does.
func (s *claudeSettings) limitEveryFile(tool string, effect verdict.Effect) {
	if effect == verdict.Allow {
		return
	}
	// A file that may not be read may not be written either.
	accesses := map[string][]string{"Read": {"read", "write"}, "Edit": {"write"}}
	for _, access := range accesses[tool] {
		earlier, isLimited := s.unlisted[access]
		if !isLimited || rank(effect) > rank(earlier) {
			s.unlisted[access] = effect
		}
	}
}

// claudeTools returns the tools that a bare name stands for.
func claudeTools(name string, effect verdict.Effect) []string {
	switch {
	case name == readTool:
		return claudeReaders
	case name == editTool && effect != verdict.Allow:
		return claudeEditors
	}
	return []string{name}
}

// claudeRenamed has the tools that go by another name in a policy.
var claudeRenamed = map[string]string{
	"WebFetch": fetchTool, "Task": "builtin:agent", "MultiEdit": editTool, "NotebookEdit": editTool,
	"KillShell": "builtin:taskstop", "BashOutputTool": "builtin:taskoutput", "AgentOutputTool": "builtin:taskoutput",
}

var claudeParameter = text.Regexp(`^(\w+)\s*:\s*(.*)$`)

// isClaudeParameter tells "Bash(timeout:5000)" from "Bash(make:*)".
func isClaudeParameter(tool, name string) bool {
	switch tool {
	case "Bash", "PowerShell":
		// "Bash(timeout:*)" is far more often about the program.
		return slices.Contains([]string{"run_in_background", "dangerouslyDisableSandbox", "description"}, name)
	case "Agent", "Task":
		return slices.Contains([]string{"model", "isolation", "subagent_type", "run_in_background"}, name)
	}
	return name != "domain" && len(name) > 1
}

func (s *claudeSettings) addToolPattern(written string, effect verdict.Effect, pattern, specifier string) {
	c := always
	if specifier != "" && specifier != "*" {
		c = inexpressible("Claude Code takes no pattern for such a tool")
	}
	rest, isMCP := strings.CutPrefix(pattern, "mcp__")
	server, tool, named := strings.Cut(rest, "__")
	if effect == verdict.Allow && (!isMCP || strings.Contains(server, "*")) {
		s.note(written, "left out, since Claude Code ignores an allow with a wildcard before the server's name")
		return
	}
	switch {
	case isMCP && named:
		s.add(written, effect, c, mcpName(server, tool))
	case isMCP:
		s.add(written, effect, c, mcpName(server, "*"))
	case pattern == "*":
		s.add(written, effect, c, everyTool)
	case strings.Index(pattern, "*") == len(pattern)-1 && !covers(pattern, "mcp__"):
		s.add(written, effect, c, "builtin:"+strings.ToLower(pattern))
		for _, own := range slices.Sorted(maps.Keys(claudeRenamed)) {
			if covers(pattern, own) {
				s.add(written, effect, c, claudeRenamed[own])
			}
		}
	default:
		s.add(written, effect, inexpressible("a name takes a star only at its end"), everyTool)
	}
}

func (s *claudeSettings) addSkill(written string, effect verdict.Effect, specifier string) {
	name, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(specifier, "skill:"), ":*"), " ")
	switch {
	case name == "" || name == "*":
		s.add(written, effect, always, "builtin:skill")
	case strings.HasSuffix(specifier, ":*"):
		s.add(written, effect, exactly(tools.Rule{When: argumentMatches("skill", wildcardExpression(name+"*"))}), "builtin:skill")
	default:
		c := exactly(tools.Rule{When: argumentMatches("skill", wildcardExpression(name))})
		if strings.Contains(strings.TrimSuffix(specifier, " *"), " ") {
			c.narrow, c.loss = nil, "it names a skill's arguments"
		}
		s.add(written, effect, c, "builtin:skill")
	}
}

func (s *claudeSettings) addPath(written string, effect verdict.Effect, tool, pattern, userFolder string) {
	if strings.HasPrefix(pattern, "!") {
		s.note(written, "left out, so the rules before it hold for these files too; give them an except")
		return
	}
	if tool != "Read" && tool != "Edit" {
		if effect == verdict.Allow {
			s.note(written, "left out, since Claude Code matches paths only for Read and Edit")
			return
		}
		s.note(written, "holds here, though Claude Code matches paths only for Read and Edit")
	}
	anchor := escapeGlob.Replace(cmp.Or(userFolder, "."))
	access, names := "write", []string{editTool, writeTool}
	if slices.Contains(claudeReaders, "builtin:"+strings.ToLower(tool)) {
		access, names = "read", []string{readTool}
	}
	c := gitignorePath(access, pattern, anchor)
	if effect == verdict.Allow {
		s.openFolder(written, c.narrow[0].Path[0], access == "write")
	}
	// The tools that read are allowed already, wherever files lets them.
	if effect != verdict.Allow || access == "write" {
		s.add(written, effect, c, names...)
	}
}

func domainCondition(domain string) condition {
	if !strings.Contains(strings.TrimPrefix(domain, "*."), "*") || domain == "*" {
		return exactly(tools.Rule{Host: []string{domain}})
	}
	expression := "(?i)" + strings.ReplaceAll(regexp.QuoteMeta(domain), `\*`, "[^/]*")
	return condition{wide: []tools.Rule{{When: argumentMatches("url", expression)}}, loss: "a host takes a star only at its start"}
}
