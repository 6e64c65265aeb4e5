package main

import (
	"errors"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/policy"
)

// asker holds the flags that say which policies to load and who asks.
type asker struct {
	paths   []string
	subject policy.Subject
	asJSON  bool
}

var subjectFlags = []string{"tenant", "project", "agent", "user", "group", "via", "capability", "run", "session"}

// showingForm says what to type where a command has too few or too many operands. Cobra's own
// message only counts them.
func showingForm(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, operands []string) error {
		if check(cmd, operands) == nil {
			return nil
		}
		problem := "there are too many words"
		if len(operands) == 0 {
			problem = "an id is missing"
		}
		return errors.New(problem + "; write: " + cmd.Parent().CommandPath() + " " + cmd.Use)
	}
}

func (a *asker) registerPaths(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&a.paths, "policies", "p", nil, "a policy file or folder; may be repeated")
}

func (a *asker) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		// The keys of a JSON request work as flags too.
		switch name {
		case "groups":
			name = "group"
		case "addresses":
			name = "address"
		}
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	a.registerPaths(cmd)
	flags.StringVar(&a.subject.Tenant, "tenant", "", "the subject's tenant")
	flags.StringVar(&a.subject.Project, "project", "", "the subject's project")
	flags.StringVar(&a.subject.Agent, "agent", "", "the subject's agent")
	flags.StringVar(&a.subject.User, "user", "", "the subject's user")
	flags.StringArrayVar(&a.subject.Groups, "group", nil, "the subject's groups")
	flags.StringArrayVar(&a.subject.Via, "via", nil, "the agents that delegated to the subject's")
	flags.StringVar(&a.subject.Capability, "capability", "", "the capability that asks")
	flags.StringVar(&a.subject.Run, "run", "", "the kind of run: workflow, cycle or chat")
	flags.StringVar(&a.subject.Session, "session", "", "the id of the subject's conversation or run, for session rules")
}

// files is the paths of -p, and any that follow it, as a shell's glob gives them.
func (a *asker) files(more []string) (policy.Source, error) {
	if len(a.paths) == 0 {
		return nil, errors.New("name the policies with -p PATH")
	}
	a.subject.Groups, a.subject.Via = splitNames(a.subject.Groups), splitNames(a.subject.Via)
	return policy.Files(append(a.paths, more...)...), nil
}

func (a *asker) load(more []string) (*policy.Set, error) {
	files, err := a.files(more)
	if err != nil {
		return nil, err
	}
	return policy.New(files)
}

func (a *asker) checkRun() error {
	if _, ok := engine.ParseRun(a.subject.Run); !ok {
		return errors.New("--run must be workflow, cycle or chat")
	}
	return nil
}

// splitNames splits values at commas, apart from directory names such as "CN=a,OU=b".
func splitNames(values []string) (names []string) {
	for _, value := range values {
		if strings.Contains(value, "=") {
			names = append(names, value)
			continue
		}
		for name := range strings.SplitSeq(value, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// parseHTTPURL leaves the value out of its error, since a URL may hold a secret.
func parseHTTPURL(flag, value string) (*url.URL, error) {
	u, err := url.Parse(value)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New(flag + " takes an http:// or https:// URL")
	}
	return u, nil
}

func countGiven(cmd *cobra.Command, names ...string) (count int) {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			count++
		}
	}
	return count
}

func needPaths(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("name a policy file or folder: " + cmd.UseLine())
	}
	return nil
}
