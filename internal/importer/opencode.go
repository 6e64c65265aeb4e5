package importer

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/match/toolnames"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// opencodeOutside is the permission to leave the project. It stands among the rules as if
// it were a tool, until readOpencode takes it out.
const opencodeOutside = "external_directory"

// opencodeTools has the tools that each permission is about.
var opencodeTools = map[string][]string{
	"bash": {bashTool}, "read": {readTool}, "edit": {editTool, writeTool, patchTool}, "list": {listTool},
	"glob": {globTool}, "grep": {grepTool}, "webfetch": {fetchTool}, "websearch": {"builtin:websearch"},
	"task": {"builtin:task"}, "skill": {"builtin:skill"}, "lsp": {"builtin:lsp"}, "question": {"builtin:question"},
	"todowrite": {"builtin:todowrite"}, opencodeOutside: {opencodeOutside},
}

// opencodeArguments has the argument that a permission's patterns are about, where that is plain text.
var opencodeArguments = map[string]string{
	"glob": "pattern", "grep": "pattern", "webfetch": "url", "websearch": "query", "task": "subagent_type", "skill": "name",
}

// opencodeRules gathers rules in the order of the file, where the last that matches decides.
type opencodeRules struct{ *original }

func readOpencode(files []File) (*original, error) {
	if len(files) > 1 {
		return nil, errors.New("import one file of opencode at a time, since the order of its rules decides")
	}
	settings, err := parseJSON(files[0])
	if err != nil {
		return nil, err
	}
	r := opencodeRules{&original{name: "opencode", title: "opencode", fallback: verdict.Allow, leaving: lists{}}}
	r.addRule("", opencodeOutside, "*", verdict.Ask)
	r.addRule("", "read", "*.env", verdict.Ask)
	r.addRule("", "read", "*.env.*", verdict.Ask)
	r.addRule("", "read", "*.env.example", verdict.Allow)
	if err := r.readSettings(settings); err != nil {
		return nil, err
	}
	slices.Reverse(r.rules)
	r.takeOutside()
	return r.original, nil
}

func (r opencodeRules) readSettings(settings *value) error {
	if list := settings.get("permissions"); list != nil {
		return list.errorf(`is the form of opencode 2, which cannot be imported; only "permission" can`)
	}
	if settings.get("permission") == nil && settings.get("tools") == nil && settings.get("agent") == nil && settings.get("mode") == nil {
		return fmt.Errorf(`%s has no "permission", so it holds no rules of opencode`, settings.file.Name)
	}
	agents, err := settings.get("agent").members()
	if err != nil {
		return err
	}
	// This is the older name for agents, and overrides them.
	modes, err := settings.get("mode").members()
	if err != nil {
		return err
	}
	usual := "build"
	if name := settings.get("default_agent"); name != nil {
		usual, err = name.text()
	}
	for _, agent := range slices.Concat(agents, modes) {
		if agent.key != usual && (agent.get("permission") != nil || agent.get("tools") != nil) {
			r.note(agent.path, "left out, since only the default agent's rules are imported; keep it in the settings")
		}
	}
	return errors.Join(err, r.readSection(settings), r.readSection(settings.get("agent").get(usual)), r.readSection(settings.get("mode").get(usual)))
}

// readSection reads the older switches under tools, and then permission, which overrides them.
func (r opencodeRules) readSection(section *value) error {
	switches, err := section.get("tools").members()
	if err != nil {
		return err
	}
	for _, tool := range switches {
		if err := r.checkRoom(tool, tool.key); err != nil {
			return err
		}
		permission := tool.key
		if slices.Contains([]string{"write", "patch", "multiedit"}, permission) {
			permission = "edit"
		}
		switch tool.kind() {
		case 't':
			r.addRule(tool.path, permission, "*", verdict.Allow)
		case 'f':
			r.addRule(tool.path, permission, "*", verdict.Deny)
		default:
			return tool.errorf("must be true or false")
		}
	}
	all := section.get("permission")
	if all.kind() == '"' {
		return r.readRule(all, "*", "*")
	}
	permissions, err := all.members()
	for _, permission := range permissions {
		if err := r.readPermission(permission); err != nil {
			return err
		}
	}
	return err
}

func (r opencodeRules) readPermission(permission *value) error {
	if permission.kind() != '{' {
		return r.readRule(permission, permission.key, "*")
	}
	patterns, err := permission.members()
	for _, pattern := range patterns {
		if err := r.readRule(pattern, permission.key, pattern.key); err != nil {
			return err
		}
	}
	return err
}

func (r opencodeRules) readRule(action *value, permission, pattern string) error {
	word, err := action.text()
	if err != nil {
		return err
	}
	effect, known := effectNames[word]
	if !known {
		return action.errorf("is %s, which is none of allow, ask and deny", text.Quote(word))
	}
	if err := r.checkRoom(action, permission); err != nil {
		return err
	}
	r.addRule(word+" "+action.path, permission, pattern, effect)
	return nil
}

// checkRoom comes before each rule, since one name gives a rule for each of its underscores.
func (r opencodeRules) checkRoom(at *value, permission string) error {
	if len(permission) > text.MaxName {
		return at.errorf("has a name that is longer than the limit of %d bytes", text.MaxName)
	}
	if len(r.rules) > maxRules {
		return errTooManyRules
	}
	return nil
}

func (r opencodeRules) addRule(written, permission, pattern string, effect verdict.Effect) {
	switch names, known := opencodeTools[permission]; {
	case hasVariable(permission):
		r.add(written, effect, inexpressible(unknownVariable), everyTool)
	case permission == "doom_loop":
		r.note(written, "left out, since it is about repeating a call; keep it in the settings")
	case known:
		r.add(written, effect, opencodeCondition(permission, pattern), names...)
	case isCommonName(permission):
		if effect != verdict.Allow {
			r.add(written, effect, inexpressible("opencode has no permission of that name"), "builtin:"+permission)
			return
		}
		r.note(written, "left out, since opencode has no permission of that name")
	case permission == "*" && pattern == "*":
		r.add(written, effect, always, everyTool, opencodeOutside)
	default:
		r.addOthers(written, permission, pattern, effect)
	}
}

// addOthers is for a wildcard, a tool of the user's own, or one of a server, named server_tool.
func (r opencodeRules) addOthers(written, permission, pattern string, effect verdict.Effect) {
	fits := regexp.MustCompile(strings.ReplaceAll(wildcardExpression(permission), `\?`, "."))
	for _, known := range slices.Sorted(maps.Keys(opencodeTools)) {
		if fits.MatchString(known) {
			r.addRule(written, known, pattern, effect)
		}
	}
	c := opencodeCondition(permission, pattern)
	fixed := strings.TrimSuffix(permission, "*")
	if strings.ContainsAny(fixed, "*?") || fixed == "" {
		r.add(written, effect, inexpressible("a name takes a star only at its end"), "mcp")
		if effect != verdict.Allow && c.always {
			// The user's own tools count as built in.
			named := tools.Rule{When: "tool.name.matches(" + celString("(?i)"+fits.String()) + ")"}
			r.add(written, effect, condition{wide: []tools.Rule{named}}, "builtin")
		}
		return
	}
	r.add(written, effect, c, "builtin:"+permission)
	if effect != verdict.Allow && fixed != permission {
		r.exceptAliases(written, "builtin:"+permission)
	}
	// Any underscore may be the one that ends the server's name.
	for i, letter := range permission {
		if letter == '_' {
			r.add(written, effect, c, mcpName(permission[:i], permission[i+1:]))
		}
	}
	if fixed != permission && !strings.HasSuffix(fixed, "_") {
		r.add(written, effect, inexpressible("a server's name takes no star"), "mcp")
	}
}

// exceptAliases keeps a wildcard from holding for opencode's own tools by their aliases. Those
// tools have rules under their own names, which a later rule may override.
func (r opencodeRules) exceptAliases(written, wildcard string) {
	for _, known := range slices.Sorted(maps.Keys(opencodeTools)) {
		for _, alias := range toolnames.Aliases(known) {
			// An allow would reach a tool of the user's own that has this very name.
			isOnlyAnAlias := toolnames.InRules(alias) != alias
			if isOnlyAnAlias && covers(wildcard, "builtin:"+alias) {
				r.add(written, verdict.Allow, always, "builtin:"+alias)
			}
		}
	}
}

const unknownVariable = "opencode fills in its {env:...} or {file:...} when it starts"

func hasVariable(s string) bool { return strings.Contains(s, "{env:") || strings.Contains(s, "{file:") }

func opencodeCondition(permission, pattern string) condition {
	if strings.Trim(pattern, "*") == "" {
		return always
	}
	access := map[string]string{"read": "read", opencodeOutside: "read", "edit": "write"}[permission]
	if rest, inHome := strings.CutPrefix(pattern, "{env:HOME}/"); inHome && access != "" {
		pattern = "~/" + rest
	}
	if hasVariable(pattern) {
		c := inexpressible(unknownVariable)
		c.access = access
		return c
	}
	var c condition
	// A question mark is any one character, so a star in its place is wider.
	starred := strings.ReplaceAll(pattern, "?", "*")
	switch argument := opencodeArguments[permission]; {
	case permission == "bash":
		c = wildcardCommand(starred)
		// Here a final " *" is optional whatever comes before it.
		if head, more := strings.CutSuffix(starred, " *"); more {
			c.wide = wideCommand(head)
		}
	case access != "":
		c = wildcardPath(access, starred)
	case argument != "":
		c = exactly(tools.Rule{When: argumentMatches(argument, wildcardExpression(starred))})
	default:
		return inexpressible("bylaw does not know what its pattern is about")
	}
	if starred != pattern {
		c.narrow, c.loss = nil, "it has a question mark"
	}
	if c.always {
		return inexpressible("it is made of wildcards alone")
	}
	return c
}

// takeOutside turns the rules about leaving the project into those about files.
func (r opencodeRules) takeOutside() {
	var kept []rule
	decided := false
	for _, each := range r.rules {
		switch {
		case each.tool != opencodeOutside:
			kept = append(kept, each)
		case decided:
		case each.always:
			r.outside, decided = each.effect, true
		case each.effect == verdict.Allow && each.narrow != nil:
			r.openFolder(each.written, each.narrow[0].Path[0], true)
		default:
			// No rule about a tool overrides this one.
			each.tool, each.narrow = readTool, nil
			kept = slices.Insert(kept, 0, each)
			if limit, usable := r.loadable(each); usable && each.effect != verdict.Allow {
				r.limitWorkdir(each.effect, limit.wide[0].Path, nil)
			}
		}
	}
	r.rules = kept
	if r.outside != verdict.Allow {
		r.limitWorkdir(r.outside, []string{everyFile}, append([]string{wholeProject}, r.readable...))
	}
	r.limitCd()
}

// limitWorkdir is for a command that runs in some folders, which no rule under files is about.
func (r opencodeRules) limitWorkdir(effect verdict.Effect, folders, except []string) {
	call := tools.Rule{Path: folders, Except: except, Arg: []string{"workdir"}, When: "has(args.workdir)"}
	r.leaving.add(effect, rule{tool: bashTool, reason: "It is outside the project."}, call, "opencode limits the folder that a command runs in.")
}

// opencodeCd is the commands that opencode takes to change to the folder that they name.
var opencodeCd = []string{"cd", "chdir", "pushd"}

// limitCd takes the strictest limit on a folder, since no rule can tell where a cd leads.
func (r opencodeRules) limitCd() {
	for _, effect := range []verdict.Effect{verdict.Deny, verdict.Ask} {
		if r.leaving[effect] != nil {
			leaves := commandStart + `(` + strings.Join(opencodeCd, "|") + `)(` + mayLeaveProject + `)`
			call := tools.Rule{Command: opencodeCd, When: lineMatches(leaves)}
			bash := rule{tool: bashTool, reason: "It may leave the project; give the folder as workdir."}
			r.leaving.add(effect, bash, call, "opencode limits the folder that a cd leads to.")
			return
		}
	}
}
