package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bylaw/bylaw/internal/hook"
	"github.com/bylaw/bylaw/internal/hook/install"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

func doctorCommand(out *printer) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor [AGENT...]",
		Short: "Show whether each coding agent's hook is in force here",
		Long: `Show whether each coding agent's hook is in force in this project.
The exit status is 1 if an agent that is installed has no hook, or has one that does not work.`,
		RunE: func(_ *cobra.Command, names []string) error { return doctor(out, names) },
	}
}

func doctor(out *printer, names []string) error {
	scope, err := currentScope(false)
	if err != nil {
		return err
	}
	agents, err := namedAgents(names, scope.Found())
	if err != nil {
		return err
	}
	if agents == nil {
		return errors.New("found none of claude, codex, gemini and opencode")
	}
	healthy := true
	for _, agent := range agents {
		healthy = showHooks(out, scope, agent) && healthy
	}
	if !healthy {
		return failed
	}
	return nil
}

// showHooks reports whether an agent has a hook, and each that it has is in force.
func showHooks(out *printer, scope install.Scope, agent *hook.Agent) bool {
	const width = 10
	working, broken := 0, 0
	for _, scope.ForUser = range slices.Compact([]bool{scope.IsHome(), true}) {
		command, err := scope.Inspect(agent)
		if command == nil && err == nil {
			continue
		}
		var policies []string
		if command != nil {
			var loadErr error
			policies, loadErr = policiesOfHook(scope, agent, command)
			err = errors.Join(err, loadErr)
		}
		file := shownPath(scope, scope.File(agent))
		if err == nil {
			working++
			out.printf("%s%s by %s, with %s\n", out.word(agent.Name, width), out.paint(green, "in force"), file, strings.Join(policies, ", "))
			continue
		}
		broken++
		out.printf("%s%s by %s\n", out.word(agent.Name, width), out.paint(red, "not in force"), file)
		for line := range strings.Lines(err.Error()) {
			out.printf("%*s%s\n", width, "", text.Line(line))
		}
	}
	if working+broken == 0 {
		out.printf("%s%s; run \"bylaw hook install\"\n", out.word(agent.Name, width), out.paint(red, "no hook"))
	}
	return working > 0 && broken == 0
}

// policiesOfHook loads the policies as a hook's command would, and returns their paths.
func policiesOfHook(scope install.Scope, agent *hook.Agent, command []string) (shown []string, _ error) {
	h, _, err := parseHookCommand(command)
	if err == nil {
		_, err = h.findPolicies(scope.Project)
	}
	if err == nil && h.store == "" {
		h.store, err = defaultStore()
	}
	if err == nil && h.logPath != "" {
		err = checkLog(h.logPath)
	}
	var set *policy.Set
	if err == nil {
		set, err = h.load(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("every call is blocked until this is mended:\n%w", err)
	}
	for _, path := range h.paths {
		shown = append(shown, shownPath(scope, path))
	}
	return shown, errors.Join(checkScopes(set, agent), checkAdmitted(set, h.subjectOf(agent)), checkStore(h.store))
}

// checkAdmitted finds policies that are all for others. A tenant's own may be in the store, which is not opened.
func checkAdmitted(set *policy.Set, subject policy.Subject) error {
	if subject.Tenant == "" && set.For(subject).DecideTool(tools.Call{Name: "builtin:read"}).Code() == verdict.NoPolicy {
		return fmt.Errorf("no policy applies to %s, so every call is blocked; widen a scope, or add a policy", subject.Agent)
	}
	return nil
}

func checkStore(address string) error {
	own, _ := userStore()
	// The folder of the user's own store is made when it is first needed.
	if isURL(address) || address == own && isMissingStore(address) {
		return nil
	}
	if err := install.CheckWritable(address); err != nil {
		return fmt.Errorf("the store cannot be written, so each call that needs it is blocked: %w", err)
	}
	return nil
}

// checkScopes finds the documents that are meant for an agent, but call it by another name than its hook does.
func checkScopes(set *policy.Set, agent *hook.Agent) (err error) {
	for entry := range set.Entries() {
		names := entry.Scope().Agent
		i := slices.IndexFunc(names, agent.IsKnownAs)
		if i >= 0 && !slices.Contains(names, agent.Name) {
			_, at := entry.Open()
			err = errors.Join(err, fmt.Errorf("%s: this never applies, since it is for the agent %s; write %s",
				at.Key("scope").Key("agent").Position, text.Quote(names[i]), agent.Name))
		}
	}
	return err
}
