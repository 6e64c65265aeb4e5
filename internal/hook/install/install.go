// Package install puts bylaw's hook in the settings of coding agents, takes it out again, and
// tells whether it is in force.
package install

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bylaw/bylaw/internal/hook"
)

// Scope is whose settings are meant: one project's, or the user's for all projects.
type Scope struct {
	Project, Home string
	ForUser       bool
}

// IsHome reports whether the project is the user's home, whose settings are the user's own.
func (s Scope) IsHome() bool { return IsSameFile(s.Project, s.Home) }

// File returns the file that holds an agent's hook.
func (s Scope) File(agent *hook.Agent) string {
	folder := filepath.Join(s.Project, agent.Folder)
	if s.ForUser {
		folder = agent.UserFolder(s.Home)
	}
	switch agent {
	case hook.Codex:
		return filepath.Join(folder, "hooks.json")
	case hook.Opencode:
		return filepath.Join(folder, "plugins", "bylaw.js")
	}
	return filepath.Join(folder, "settings.json")
}

// Policies returns the folder of policies that is used unless another is named.
func (s Scope) Policies() string {
	if s.ForUser {
		return filepath.Join(s.Home, ".config", "bylaw", "policies")
	}
	return filepath.Join(s.Project, hook.PolicyFolder)
}

// Found returns the agents that are on the PATH, or have settings for the user or the project.
func (s Scope) Found() (found []*hook.Agent) {
	for _, agent := range hook.Agents {
		_, err := exec.LookPath(agent.Name)
		if err == nil || hook.Exists(agent.UserFolder(s.Home)) || hook.Exists(filepath.Join(s.Project, agent.Folder)) {
			found = append(found, agent)
		}
	}
	return found
}

// Add returns the change that makes an agent run a command as its hook, in place of any earlier
// hook of bylaw's.
func (s Scope) Add(agent *hook.Agent, command []string) (Change, error) {
	return plan(s.File(agent), func(old []byte) ([]byte, error) {
		if agent == hook.Opencode {
			return withPlugin(old, command)
		}
		return withHook(agent, old, command)
	})
}

// Remove returns the change that takes bylaw's hook out of an agent's settings.
func (s Scope) Remove(agent *hook.Agent) (Change, error) {
	return plan(s.File(agent), func(old []byte) ([]byte, error) {
		if agent != hook.Opencode {
			return withoutHook(agent, old)
		}
		if pluginCommand(old) == nil {
			return old, nil
		}
		return nil, nil
	})
}

var (
	//go:embed starter/policy.yaml
	starterPolicy []byte
	//go:embed starter/tests.yaml
	starterTests []byte
)

// Starter returns the changes that write a first policy and its tests, or none where the folder
// of policies holds anything.
func (s Scope) Starter() ([]Change, error) {
	entries, err := os.ReadDir(s.Policies())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the folder of policies: %w", err)
	}
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			return nil, nil
		}
	}
	policy := starterPolicy
	if s.ForUser {
		// Policies with one name would share the counts of their quotas.
		policy = bytes.Replace(policy, []byte("name: coding"), []byte("name: personal"), 1)
	}
	return []Change{
		{Path: filepath.Join(s.Policies(), "policy.yaml"), content: policy},
		{Path: filepath.Join(s.Policies(), "tests.yaml"), content: starterTests},
	}, nil
}
