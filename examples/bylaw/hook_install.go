package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bylaw/bylaw/internal/hook"
	"github.com/bylaw/bylaw/internal/hook/install"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
)

const forUserHelp = "change the user's settings, which hold in every project"

type installer struct {
	out                   *printer
	forUser, logArguments bool
	paths                 []string
	logPath               string
}

func hookInstallCommand(out *printer) *cobra.Command {
	i := installer{out: out}
	cmd := &cobra.Command{
		Use:   "install [AGENT...]",
		Short: "Make coding agents obey a policy",
		Long: `Add bylaw's hook to the settings of claude, codex, gemini and opencode, or of those that are named.
Where there is no policy yet, write one for coding.`,
		RunE: i.install,
	}
	flags := cmd.Flags()
	flags.BoolVar(&i.forUser, "user", false, forUserHelp)
	flags.StringArrayVarP(&i.paths, "policies", "p", nil, "use this policy file or folder; may be repeated")
	flags.StringVar(&i.logPath, "log", "", "have the hook append each decision to this file")
	flags.BoolVar(&i.logArguments, "log-arguments", false, "keep each call's arguments in the log; they may hold secrets")
	return cmd
}

func hookUninstallCommand(out *printer) *cobra.Command {
	i := installer{out: out}
	cmd := &cobra.Command{Use: "uninstall [AGENT...]", Short: "Take bylaw's hook out of the agents' settings", RunE: i.uninstall}
	cmd.Flags().BoolVar(&i.forUser, "user", false, forUserHelp)
	return cmd
}

// currentScope takes the project to be the top of the Git repository, or else the working folder.
func currentScope(forUser bool) (install.Scope, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return install.Scope{}, err
	}
	here, err := os.Getwd()
	if err != nil {
		return install.Scope{}, err
	}
	// The agents note their trust in a folder under its real path.
	if here, err = filepath.EvalSymlinks(here); err != nil {
		return install.Scope{}, err
	}
	scope := install.Scope{Home: home, ForUser: forUser}
	scope.Project, _ = hook.FindProject(here, ".git")
	if scope.IsHome() {
		// A repository of the user's dotfiles is not the project of all that lies below it.
		scope.Project = here
	}
	return scope, nil
}

func (i *installer) scope() (install.Scope, error) {
	scope, err := currentScope(i.forUser)
	if err == nil && !i.forUser && scope.IsHome() {
		err = errors.New("this is your home folder; run this in a project, or give --user for all projects")
	}
	return scope, err
}

func namedAgents(names []string, otherwise []*hook.Agent) (agents []*hook.Agent, _ error) {
	for _, name := range names {
		agent, err := hook.Named(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(agents, agent) {
			agents = append(agents, agent)
		}
	}
	if agents == nil {
		return otherwise, nil
	}
	return agents, nil
}

func (i *installer) install(_ *cobra.Command, names []string) error {
	scope, err := i.scope()
	if err != nil {
		return err
	}
	agents, err := namedAgents(names, scope.Found())
	if err != nil {
		return err
	}
	if agents == nil {
		return errors.New("found none of claude, codex, gemini and opencode; name those to install the hook for")
	}
	program, err := scope.Program()
	if err != nil {
		return err
	}
	flags, err := i.hookFlags(scope)
	if err != nil {
		return err
	}
	changes, err := i.policyChanges(scope)
	if err != nil {
		return err
	}
	for _, agent := range agents {
		kept, err := i.earlierFlags(scope, agent)
		if err != nil {
			return err
		}
		change, err := scope.Add(agent, slices.Concat([]string{program, "hook", agent.Name}, flags, kept))
		if err != nil {
			return fmt.Errorf("%w\nNothing has been changed.", err) //nolint:staticcheck // it is printed as two lines
		}
		changes = append(changes, change)
	}
	for _, change := range changes {
		if err := change.Apply(); err != nil {
			return err
		}
		verb := "kept "
		if change.IsNeeded() {
			verb = "wrote"
		}
		i.out.printf("%s %s\n", verb, shownPath(scope, change.Path))
	}
	i.out.printf("\n")
	for _, agent := range agents {
		if _, todo := scope.Inspect(agent); todo != nil {
			i.out.printf("For %s: %s.\n", agent.Title, text.Line(todo.Error()))
		}
	}
	i.out.printf("Restart any agent that is running. \"bylaw doctor\" shows whether each hook is in force.\n")
	return nil
}

// earlierFlags returns the flags of an agent's present hook that this run does not replace. Without
// them the hook would lose its log or its subject. It refuses to put the usual policies in place of
// those that the hook was given.
func (i *installer) earlierFlags(scope install.Scope, agent *hook.Agent) (kept []string, _ error) {
	command, _ := scope.Inspect(agent) // installing mends or reports what is wrong with the hook
	if command == nil {
		return nil, nil
	}
	earlier, flags, err := parseHookCommand(command)
	if err != nil {
		return nil, fmt.Errorf(`the hook of %s cannot be read: %w; first run "bylaw hook uninstall"`, agent.Title, err)
	}
	for _, path := range earlier.paths {
		if i.paths == nil && path != scope.Policies() {
			return nil, fmt.Errorf(`the hook of %s uses the policies in %s; give -p again, or first run "bylaw hook uninstall"`, agent.Title, text.Quote(path))
		}
	}
	flags.Visit(func(flag *pflag.Flag) {
		isReplaced := flag.Name == "policies" || i.logPath != "" && strings.HasPrefix(flag.Name, "log")
		if !isReplaced {
			kept = append(kept, wordsOf(flag)...)
		}
	})
	return kept, nil
}

// wordsOf spells a flag that was given.
func wordsOf(flag *pflag.Flag) (words []string) {
	values := []string{flag.Value.String()}
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		values = list.GetSlice()
	}
	for _, value := range values {
		switch {
		case flag.NoOptDefVal == "":
			words = append(words, "--"+flag.Name, value)
		case value == flag.NoOptDefVal:
			words = append(words, "--"+flag.Name)
		}
	}
	return words
}

// hookFlags returns what follows the agent's name in the hook's command.
func (i *installer) hookFlags(scope install.Scope) (flags []string, _ error) {
	paths := i.paths
	if paths == nil && i.forUser {
		paths = []string{scope.Policies()}
	}
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		flags = append(flags, "-p", absolute)
	}
	if i.logPath == "" {
		if i.logArguments {
			return nil, errors.New("--log-arguments needs --log FILE")
		}
		return flags, nil
	}
	log, err := filepath.Abs(i.logPath)
	if err != nil {
		return nil, err
	}
	if err := checkLog(log); err != nil {
		return nil, err
	}
	flags = append(flags, "--log", log)
	if i.logArguments {
		flags = append(flags, "--log-arguments")
	}
	return flags, nil
}

func checkLog(path string) error {
	if err := install.CheckWritable(path); err != nil {
		return fmt.Errorf("the log cannot be written: %w", err)
	}
	return nil
}

// policyChanges refuses policies that do not load, since they would block every call.
func (i *installer) policyChanges(scope install.Scope) ([]install.Change, error) {
	paths := i.paths
	if paths == nil {
		changes, err := scope.Starter()
		if err != nil || changes != nil {
			return changes, err
		}
		paths = []string{scope.Policies()}
	}
	_, err := policy.Load(paths...)
	return nil, err
}

func (i *installer) uninstall(_ *cobra.Command, names []string) error {
	scope, err := i.scope()
	if err != nil {
		return err
	}
	agents, err := namedAgents(names, hook.Agents)
	if err != nil {
		return err
	}
	var changes []install.Change
	for _, agent := range agents {
		change, err := scope.Remove(agent)
		if err != nil {
			return err
		}
		if change.IsNeeded() {
			changes = append(changes, change)
		}
	}
	for _, change := range changes {
		if err := change.Apply(); err != nil {
			return err
		}
		i.out.printf("removed the hook from %s\n", shownPath(scope, change.Path))
	}
	if changes == nil {
		i.out.printf("There is no hook of bylaw's to remove.\n")
	}
	i.showUsersHooks(scope, agents)
	return nil
}

// showUsersHooks names the hooks that still govern a project once its own are gone.
func (i *installer) showUsersHooks(scope install.Scope, agents []*hook.Agent) {
	scope.ForUser = true
	for _, agent := range agents {
		if command, _ := scope.Inspect(agent); command != nil {
			i.out.printf("%s still has one for all projects; to remove that, give --user.\n", shownPath(scope, scope.File(agent)))
		}
	}
}

// shownPath shortens a path in the project or the user's home.
func shownPath(scope install.Scope, path string) string {
	const separator = string(filepath.Separator)
	if rest, found := strings.CutPrefix(path, scope.Project+separator); found && !scope.ForUser {
		path = rest
	} else if rest, found := strings.CutPrefix(path, scope.Home+separator); found {
		path = filepath.Join("~", rest)
	}
	return text.Visible(path)
}
