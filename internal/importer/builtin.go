package importer

import (
	"slices"
	"strings"

	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// holdAllowsToTheirText takes from the allowed commands the lines that only bylaw sees them in.
func (a *arranged) holdAllowsToTheirText() {
	effect := a.unconditionalEffect(bashTool)
	var allowed []string
	for _, e := range a.main[verdict.Allow] {
		allowed = append(allowed, e.Command...)
	}
	if effect == verdict.Allow || allowed == nil {
		return
	}
	var runners tools.Rule
	for _, program := range slices.Concat(wrappers, shells) {
		if slices.Contains(a.from.wrappers, program) || slices.Contains(allowed, program) {
			continue
		}
		for _, command := range allowed {
			if strings.HasPrefix(command, program+" ") {
				runners.Except = append(runners.Except, command)
			}
		}
		if slices.Contains(shells, program) {
			program += " *"
		}
		runners.Command = append(runners.Command, program)
	}
	bash := rule{tool: bashTool, reason: a.from.title + " would not take this for an allowed command."}
	a.main.add(effect, bash, runners, "bylaw finds an allowed command behind these programs, and "+a.from.title+" does not.")
	for _, line := range append(a.from.unallowed, respeltProgram) {
		// A rule about a command that nothing allows would only be noise.
		isAllowed := func(command string) bool { return strings.HasPrefix(command, line.Command[0]) }
		if line.Command == nil || slices.ContainsFunc(allowed, isAllowed) {
			a.main.add(effect, bash, line.Rule, line.comment)
		}
	}
}

// limitOddWordEnds makes the asks and denies of commands hold where only the agent sees a word end.
func (a *arranged) limitOddWordEnds() {
	if a.from.matchesWords {
		return
	}
	for _, effect := range []verdict.Effect{verdict.Ask, verdict.Deny} {
		var starts orderedSet
		for _, r := range a.from.rules {
			if r.effect == effect && r.tool == bashTool {
				starts.add(fixedStarts(r.wide)...)
			}
		}
		// A condition has a limit on its size.
		const commandsPerRule = 20
		for some := range slices.Chunk(starts.items, commandsPerRule) {
			when := tools.Rule{When: a.from.besideOddWordEnd(some)}
			a.apart.add(effect, rule{tool: bashTool}, when, a.from.title+" ends a word at more characters than a shell does.")
		}
	}
}

// questionAllowedTools adds the agent's own prompts to the tools that a rule allows whole.
// widened has the asks and denies that now hold for every call of their tools.
func (a *arranged) questionAllowedTools(widened []rule) {
	for _, call := range a.from.questioned {
		for _, tool := range call.Tools {
			isLimited := slices.ContainsFunc(widened, func(r rule) bool { return covers(r.tool, tool) })
			if a.unconditionalEffect(tool) == verdict.Allow && !isLimited {
				a.apart.add(verdict.Ask, rule{tool: tool}, call.Rule, call.comment)
			}
		}
	}
}

// limitLeaving adds the limits on where a command runs, unless every command gets as much already.
func (a *arranged) limitLeaving(widened []rule) {
	least := rank(a.unconditionalEffect(bashTool))
	for effect, entries := range a.main {
		if slices.ContainsFunc(entries, func(e entry) bool { return slices.Contains(e.Tools, bashTool) }) {
			least = min(least, rank(effect))
		}
	}
	for _, r := range widened {
		if covers(r.tool, bashTool) {
			least = max(least, rank(r.effect))
		}
	}
	for _, effect := range effects[least+1:] {
		a.apart[effect] = append(a.apart[effect], a.from.leaving[effect]...)
	}
}

// limitFiles adds what the agent asks about by itself.
func (a *arranged) limitFiles() {
	add := func(access string, effect verdict.Effect, r tools.Rule) {
		a.files[access][effect] = append(a.files[access][effect], entry{Rule: r, comment: a.from.title + " does this with no rule."})
	}
	outside := func(open []string) tools.Rule {
		return tools.Rule{Path: []string{everyFile}, Except: append([]string{wholeProject}, open...), Reason: "It is outside the project."}
	}
	if a.from.outside != verdict.Allow {
		add("read", a.from.outside, outside(a.from.readable))
		if !slices.Equal(a.from.readable, a.from.writable) {
			add("write", a.from.outside, outside(a.from.writable))
		}
	}
	if a.from.protected != nil {
		effect := effects[max(rank(verdict.Ask), rank(a.from.fallback))]
		add("write", effect, tools.Rule{Path: a.from.protected, Reason: "It can change what other programs run."})
	}
}

// openFolder lets the agent read, and perhaps write, a pattern outside the project.
func (o *original) openFolder(written, pattern string, writable bool) {
	if isInProject(pattern) {
		return
	}
	if complaint := complaintAbout(readTool, tools.Rule{Path: []string{pattern}}); complaint != "" {
		o.note(written, "left out, since "+complaint)
		return
	}
	o.readable = append(o.readable, pattern)
	if writable {
		o.writable = append(o.writable, pattern)
	}
}
