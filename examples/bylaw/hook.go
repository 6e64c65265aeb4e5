package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"

	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/files"
	"github.com/bylaw/bylaw/internal/hook"
	"github.com/bylaw/bylaw/internal/match/cond"
	"github.com/bylaw/bylaw/policy"
)

type hookRunner struct {
	enforcement
	out *printer
}

func hookCommand(out *printer) *cobra.Command {
	h := hookRunner{out: out}
	cmd := &cobra.Command{
		Use:   "hook claude|codex|gemini|opencode [-p PATH...]",
		Short: "Answer one event of a coding agent, or install that as its hook",
		Long: `Read one event of a coding agent from standard input, and answer in that agent's form.
Any failure ends with status 2, which blocks the call.

Without -p, the policies are the nearest folder named .bylaw.`,
		Example: "  bylaw hook install",
		Args:    cobra.ArbitraryArgs,
		RunE:    h.run,
	}
	h.registerForHook(cmd)
	cmd.AddCommand(hookInstallCommand(out), hookUninstallCommand(out))
	return cmd
}

func (h *hookRunner) registerForHook(cmd *cobra.Command) {
	h.register(cmd)
	// The event names the agent and the session, and the process ends after it.
	for _, name := range []string{"agent", "session", "watch"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
}

// parseHookCommand reads an installed command, which begins with the program, "hook" and the agent.
func parseHookCommand(command []string) (*hookRunner, *pflag.FlagSet, error) {
	h, cmd := new(hookRunner), new(cobra.Command)
	h.registerForHook(cmd)
	err := cmd.ParseFlags(command[3:])
	h.paths = append(h.paths, cmd.Flags().Args()...)
	return h, cmd.Flags(), err
}

// run ends with status 2 on any error, as every command does. That is the one status on which
// the agents block.
func (h *hookRunner) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New(`name an agent, as in "bylaw hook claude", or run "bylaw hook install"`)
	}
	if countGiven(cmd, "agent", "session", "watch") > 0 {
		return errors.New("a hook takes no --agent, --session or --watch")
	}
	agent, err := hook.Named(args[0])
	if err != nil {
		return err
	}
	h.paths = append(h.paths, args[1:]...)
	// The process lasts milliseconds, and a collection would take a fifth of them.
	debug.SetGCPercent(400)
	answer, err := hook.Within(cmd.Context(), hook.Deadline, func(ctx context.Context) ([]byte, error) {
		return h.answer(ctx, cmd, agent)
	})
	if err != nil {
		return err
	}
	_, err = h.out.Write(answer)
	return err
}

func (h *hookRunner) answer(ctx context.Context, cmd *cobra.Command, agent *hook.Agent) (_ []byte, err error) {
	start, err := agent.StartFolder()
	if err != nil {
		return nil, err
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	root, err := h.findPolicies(start)
	if err != nil {
		return nil, err
	}
	approveFlags := h.approveFlags()
	if h.store == "" {
		if h.store, err = defaultStore(); err != nil {
			return nil, err
		}
	}
	h.subject = h.subjectOf(agent)
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The disk is looked at while the policies load.
	findOwnFiles := sync.OnceValues(func() (*files.Protected, error) {
		settings := slices.Concat(agent.ProtectedSettings(start, root, home), hook.NearerPolicyFolders(start, root), []string{program})
		return h.ownFiles(files.Own{Settings: settings})
	})
	go findOwnFiles() //nolint:errcheck // the later call gets its error
	saveCache := h.cacheConditions(program)
	defer saveCache()
	h.opensStoreLater = true
	end, err := h.open(cmd, nil)
	if err != nil {
		return nil, err
	}
	defer finish(end, &err)

	protected, err := findOwnFiles()
	if err != nil {
		return nil, err
	}
	answerer := hook.Hook{
		Agent: agent, Policies: h.viewer, Sources: h.paths, Subject: h.subject, Root: root, Home: home, Protected: protected,
		ApproveFlags: approveFlags,
		Stored: func() (*enforce.Enforcer, error) {
			err := h.openStore(ctx)
			return h.enforcer, err
		},
	}
	return answerer.Answer(ctx, cmd.InOrStdin())
}

// subjectOf returns the subject of an agent's calls, without their session.
func (h *hookRunner) subjectOf(agent *hook.Agent) policy.Subject {
	subject := h.subject
	subject.Agent = agent.Name
	if subject.User == "" {
		subject.User = defaultPerson()
	}
	return subject
}

// approveFlags returns what "bylaw approvals approve" needs in order to find this hook's requests.
func (h *hookRunner) approveFlags() (flags string) {
	store := h.store
	if isURL(store) {
		// A model reads this, and a URL may hold a password.
		store = "URL"
	}
	for _, flag := range [][2]string{{"--store", store}, {"--tenant", h.subject.Tenant}} {
		if quoted, err := syntax.Quote(flag[1], syntax.LangBash); err == nil && flag[1] != "" {
			flags += flag[0] + " " + quoted + " "
		}
	}
	return flags
}

// cacheConditions spares the load those conditions that an earlier hook has compiled. Where no
// cache can be kept, the hook is only slower.
func (h *hookRunner) cacheConditions(program string) (save func()) {
	folder, folderErr := os.UserCacheDir()
	built, programErr := os.Stat(program)
	if folderErr != nil || programErr != nil {
		return func() {}
	}
	cache := hook.NewConditionCache(filepath.Join(folder, "bylaw"), built, h.paths)
	cond.UseCache(cache)
	return func() { _ = cache.Save() }
}

// findPolicies makes the paths of the flags begin where the agent was started, since its
// hook may run wherever the model has gone. It returns the project's folder.
func (h *hookRunner) findPolicies(start string) (root string, _ error) {
	fromStart := func(path *string) {
		if *path != "" && !isURL(*path) && !filepath.IsAbs(*path) {
			*path = filepath.Join(start, *path)
		}
	}
	fromStart(&h.store)
	fromStart(&h.logPath)
	for i := range h.paths {
		fromStart(&h.paths[i])
	}
	if len(h.paths) > 0 {
		return start, nil
	}
	root, found := hook.FindProject(start, hook.PolicyFolder)
	if !found {
		return "", fmt.Errorf(`there is no folder %s in %s or above it; run "bylaw hook install" there`, hook.PolicyFolder, start)
	}
	h.paths = []string{filepath.Join(root, hook.PolicyFolder)}
	return root, nil
}
