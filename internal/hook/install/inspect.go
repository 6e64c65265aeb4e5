package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/go-json-experiment/json"

	"github.com/bylaw/bylaw/internal/hook"
)

// placed is one of bylaw's handlers, with its place in an agent's settings.
type placed struct {
	handler
	event        string
	group, index int
	// isPartial is set if it gets only some calls, or the agent does not wait for it.
	isPartial bool
}

// Inspect returns the command of an agent's hook, which is nil if there is none, and what keeps
// it from being in force. It runs nothing, since a project's settings may be a stranger's.
func (s Scope) Inspect(agent *hook.Agent) (command []string, _ error) {
	content, err := readSettings(s.File(agent))
	if err != nil {
		return nil, err
	}
	if agent == hook.Opencode {
		command = pluginCommand(content)
		if command == nil {
			return nil, nil
		}
		if current, _ := withPlugin(content, command); !bytes.Equal(current, content) {
			return command, errors.New(`the plugin has been changed, or is of another release; run "bylaw hook install" again`)
		}
		return command, checkProgram(command[0])
	}
	d, err := parseDocument(content)
	if err != nil {
		return nil, err
	}
	handlers, err := findHandlers(agent, d)
	if err != nil || handlers == nil {
		return nil, err
	}
	command = commandOf(agent, handlers[0].Command)
	handlers = slices.DeleteFunc(handlers, func(p placed) bool { return p.isPartial })
	return command, errors.Join(checkReadable(agent, d), checkEvents(agent, handlers), checkProgram(command[0]), s.checkEnabled(agent, handlers))
}

func findHandlers(agent *hook.Agent, d *document) (found []placed, _ error) {
	for _, event := range agent.Events() {
		list := d.root.Find("/hooks/" + event)
		if list == nil {
			continue
		}
		var groups []group
		if err := decode(*list, &groups); err != nil {
			return nil, fmt.Errorf(`its "hooks.%s" is malformed: %w`, event, err)
		}
		for i, g := range groups {
			for j, h := range g.Hooks {
				if commandOf(agent, h.Command) != nil {
					found = append(found, placed{h, event, i, j, g.Matcher != "" || h.Async})
				}
			}
		}
	}
	return found, nil
}

func checkEvents(agent *hook.Agent, handlers []placed) error {
	for _, event := range agent.Events() {
		i := slices.IndexFunc(handlers, func(p placed) bool { return p.event == event })
		if i < 0 {
			return fmt.Errorf(`there is no hook for every %s; run "bylaw hook install" again`, event)
		}
		h := handlers[i]
		if !strings.HasSuffix(h.Command, orBlock) || h.Timeout < handlerFor(agent, event, "").Timeout {
			return fmt.Errorf(`a call would run if the hook for %s failed or were slow; run "bylaw hook install" again`, event)
		}
	}
	return nil
}

func checkProgram(program string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf(`%s cannot be run, so every call is blocked; put it on the PATH, or run "bylaw hook install" again`, program)
	}
	return nil
}

func (s Scope) checkEnabled(agent *hook.Agent, handlers []placed) error {
	switch agent {
	case hook.Claude:
		return s.checkClaude()
	case hook.Codex:
		return s.checkCodex(handlers)
	}
	return s.checkGemini()
}

// readOver lays the settings of each file over those before it. A file that is missing or
// malformed sets nothing, as in the agents.
func readOver(settings any, paths ...string) {
	for _, path := range paths {
		content, _ := readSettings(path)
		if d, err := parseDocument(content); err == nil {
			_ = decode(d.root, settings)
		}
	}
}

func (s Scope) checkClaude() error {
	var settings struct {
		Disabled bool `json:"disableAllHooks"`
	}
	user, project := hook.Claude.UserFolder(s.Home), filepath.Join(s.Project, hook.Claude.Folder)
	readOver(&settings, filepath.Join(user, "settings.json"), filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json"))
	if settings.Disabled {
		return errors.New("disableAllHooks is set in the settings of Claude Code; remove it")
	}
	return nil
}

func (s Scope) checkCodex(handlers []placed) error {
	var settings struct {
		Features struct{ Hooks *bool }
		Projects map[string]struct {
			Trust string `toml:"trust_level"`
		}
		Hooks struct {
			State map[string]struct {
				Hash    string `toml:"trusted_hash"`
				Enabled *bool
			}
		}
	}
	config := filepath.Join(hook.Codex.UserFolder(s.Home), "config.toml")
	if _, err := toml.DecodeFile(config, &settings); err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s: %w", config, err)
	}
	isTrusted := settings.Projects[s.Project].Trust == "trusted"
	if isTrusted {
		// A project may turn hooks off, but may not trust them.
		var project struct{ Features struct{ Hooks *bool } }
		_, _ = toml.DecodeFile(filepath.Join(s.Project, hook.Codex.Folder, "config.toml"), &project)
		if project.Features.Hooks != nil {
			settings.Features = project.Features
		}
	}
	if isFalse(settings.Features.Hooks) {
		return errors.New("features.hooks is false in a config.toml of Codex; remove it")
	}
	if !s.ForUser && !isTrusted {
		return errors.New("start codex here, trust the project, and then trust bylaw's hooks under /hooks; until then it skips them")
	}
	for _, h := range handlers {
		key, hash := codexTrust(s.File(hook.Codex), h)
		if state := settings.Hooks.State[key]; state.Hash != hash || isFalse(state.Enabled) {
			return fmt.Errorf("start codex, and trust and enable bylaw's hooks under /hooks; until then it skips the one for %s", h.event)
		}
	}
	return nil
}

func isFalse(setting *bool) bool { return setting != nil && !*setting }

// codexTrust returns the key under which Codex notes that it trusts a handler, and the digest
// that it keeps there.
func codexTrust(file string, h placed) (key, hash string) {
	event := map[string]string{"PreToolUse": "pre_tool_use", "PostToolUse": "post_tool_use", "UserPromptSubmit": "user_prompt_submit"}[h.event]
	identity, _ := json.Marshal(map[string]any{ // text and numbers always marshal
		"event_name": event,
		"hooks":      []map[string]any{{"type": h.Type, "command": h.Command, "timeout": h.Timeout, "async": false}},
	}, json.Deterministic(true))
	return fmt.Sprintf("%s:%s:%d:%d", file, event, h.group, h.index), fmt.Sprintf("sha256:%x", sha256.Sum256(identity))
}

func (s Scope) checkGemini() error {
	var settings struct {
		Hooks struct {
			Enabled  *bool    `json:"enabled"`
			Disabled []string `json:"disabled"`
		} `json:"hooksConfig"`
		Security struct {
			FolderTrust struct {
				Enabled *bool `json:"enabled"`
			} `json:"folderTrust"`
		} `json:"security"`
	}
	user := hook.Gemini.UserFolder(s.Home)
	readOver(&settings, filepath.Join(user, "settings.json"))
	// Only the user can turn the trust of folders off, and the lists of both files count.
	trustsAll := isFalse(settings.Security.FolderTrust.Enabled) || os.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true"
	disabledByUser := slices.Contains(settings.Hooks.Disabled, "bylaw")
	readOver(&settings, filepath.Join(s.Project, hook.Gemini.Folder, "settings.json"))
	if isFalse(settings.Hooks.Enabled) || disabledByUser || slices.Contains(settings.Hooks.Disabled, "bylaw") {
		return errors.New("hooksConfig in the settings of Gemini CLI turns the hook off; enable it under /hooks")
	}
	var folders map[string]string
	readOver(&folders, filepath.Join(user, "trustedFolders.json"))
	if !trustsAll && !geminiTrusts(folders, s.Project) {
		return errors.New("start gemini here, and trust the folder; until then it skips the hook")
	}
	return nil
}

// geminiTrusts goes by the longest path whose entry covers a project.
func geminiTrusts(folders map[string]string, project string) (trusted bool) {
	longest := -1
	for path, level := range folders {
		folder := path
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(path)
		}
		rest, err := filepath.Rel(folder, project)
		if err == nil && filepath.IsLocal(rest) && len(path) > longest {
			longest, trusted = len(path), level != "DO_NOT_TRUST"
		}
	}
	return trusted
}
