package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"

	"github.com/bylaw/bylaw/internal/hook"
	"github.com/bylaw/bylaw/internal/text"
)

// orBlock ends each hook's command. An agent runs the tool after any status but 2, which a
// program that is missing or killed would give. Codex also needs a reason. The form is one that
// every login shell reads, fish included.
const orBlock = ` || sh -c 'echo "The bylaw hook failed, so this is blocked. The user can run: bylaw doctor" >&2; exit 2'`

// Program returns how a hook names this program. A project's settings are shared, so they
// get the bare name if the PATH leads here.
func (s Scope) Program() (string, error) {
	if runtime.GOOS == "windows" {
		return "", errors.New("the hooks are written for a POSIX shell; on Windows, run the agent and bylaw in WSL")
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(self, string(filepath.Separator)+"go-build") {
		return "", errors.New(`a hook cannot name the temporary program of "go run"; run "go install ./examples/bylaw" first`)
	}
	onPath, _ := exec.LookPath("bylaw") // empty if there is none
	switch {
	case !IsSameFile(onPath, self):
		return self, nil
	case s.ForUser:
		// A package manager's link outlasts the version that it leads to.
		return onPath, nil
	}
	return "bylaw", nil
}

// IsSameFile reports whether two paths lead to one file that exists.
func IsSameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

func commandLine(command []string) (string, error) {
	words := make([]string, len(command))
	for i, word := range command {
		var err error
		if words[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			return "", fmt.Errorf("a shell cannot be given %s: %w", text.Quote(word), err)
		}
	}
	return strings.Join(words, " ") + orBlock, nil
}

// commandOf returns the words of a line that runs bylaw's hook for an agent, or nil for any other line.
func commandOf(agent *hook.Agent, line string) []string {
	line, installed := strings.CutSuffix(line, orBlock)
	words, err := shell.Fields(line, agent.Variable)
	if err != nil || len(words) < 3 || words[1] != "hook" || words[2] != agent.Name {
		return nil
	}
	if !installed && filepath.Base(words[0]) != "bylaw" {
		return nil
	}
	return words
}
