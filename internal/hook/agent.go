package hook

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bylaw/bylaw/internal/match/toolnames"
	"github.com/bylaw/bylaw/internal/text"
)

// Agent is one coding agent's side of the hook.
type Agent struct {
	// Name is its command, and the subject's agent. Title is its name in a sentence.
	Name, Title string
	// Before, After and Prompt name its events: a call is about to run, a call has ended, and
	// the user has written something.
	Before, Prompt string
	After          []string
	// Folder holds its settings in a project, and UserFolder returns the user's.
	Folder     string
	UserFolder func(home string) string

	// settings are the files in either folder that could turn the hook off.
	settings []string
	// startVariable is the environment variable with the folder that it was started in.
	// Without one, it runs its hooks there.
	startVariable string
	// folderArgument is the shell's argument for a folder to run in, if the event's cwd leaves that out.
	folderArgument string
	// searchArguments are those of its search tool that say where to look.
	searchArguments []string
	// mcpName returns the server and the tool of an MCP call, and no server for any other.
	mcpName func(*event) (server, tool string, _ error)
	// outcome says that a call succeeded only if the event shows it.
	outcome func(*event) (output string, succeeded bool)
	answer  func(what effect, reason string) []byte
}

// Agents lists the agents that have a hook.
var Agents = []*Agent{Claude, Codex, Gemini, Opencode}

// Named returns the agent with a name.
func Named(name string) (*Agent, error) {
	for _, agent := range Agents {
		if agent.Name == name {
			return agent, nil
		}
	}
	return nil, fmt.Errorf("there is no hook for %s; name claude, codex, gemini or opencode", text.Quote(name))
}

// StartFolder returns the folder that the agent was started in. An event's cwd will not do,
// since the model can change it.
func (a *Agent) StartFolder() (string, error) {
	if folder := os.Getenv(a.startVariable); filepath.IsAbs(folder) {
		return filepath.Clean(folder), nil
	}
	return os.Getwd()
}

// Variable returns what an environment variable stands for in the command of the agent's hook.
func (a *Agent) Variable(name string) string {
	if name == a.startVariable {
		// Only the agent sets this one, and a relative path begins at the same folder.
		return "."
	}
	return os.Getenv(name)
}

// ProtectedSettings lists the files through which the agent could turn a hook off. Those are its
// own, and those of each other agent that has any, since it could start that one in its place.
func (a *Agent) ProtectedSettings(start, root, home string) (paths []string) {
	// An agent may read them from where it was started up to the root, or to the top of the repository.
	top := root
	if repository, _ := FindProject(start, ".git"); len(repository) < len(root) {
		top = repository
	}
	folders := append(foldersBelow(top, start), top)
	for _, each := range Agents {
		settings := each.settingsIn(folders, home)
		if each == a || slices.ContainsFunc(settings, Exists) {
			paths = append(paths, settings...)
		}
	}
	return paths
}

// Exists reports whether a path has an entry, which may be a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (a *Agent) settingsIn(folders []string, home string) (paths []string) {
	for _, name := range a.settings {
		paths = append(paths, filepath.Join(a.UserFolder(home), name))
	}
	for _, folder := range folders {
		for _, name := range a.settings {
			paths = append(paths, filepath.Join(folder, a.Folder, name))
		}
		if a == Opencode {
			paths = append(paths, filepath.Join(folder, "opencode.json"), filepath.Join(folder, "opencode.jsonc"))
		}
	}
	return paths
}

// NearerPolicyFolders lists the folders that, once made, would be found in place of the root's policies.
func NearerPolicyFolders(start, root string) (paths []string) {
	for _, folder := range foldersBelow(root, start) {
		paths = append(paths, filepath.Join(folder, PolicyFolder))
	}
	return paths
}

// foldersBelow returns start and the folders above it, up to but without top, which is at or above start.
func foldersBelow(top, start string) (folders []string) {
	for folder := start; len(folder) > len(top); folder = filepath.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}

// IsKnownAs reports whether a name is one that people give the agent, such as "claude-code" or "Codex CLI".
func (a *Agent) IsKnownAs(name string) bool {
	joined := strings.ToLower(strings.NewReplacer("-", "", "_", "", " ", "").Replace(name))
	return slices.Contains([]string{a.Name, a.Name + "code", a.Name + "cli"}, joined)
}

// PolicyFolder is the name of the folder that holds a project's policies.
const PolicyFolder = ".bylaw"

// FindProject returns the nearest folder, at or above start, that holds an entry with a name.
func FindProject(start, name string) (_ string, found bool) {
	for folder := start; ; folder = filepath.Dir(folder) {
		// An entry that cannot be read counts, so that policies further up never stand in for it.
		if _, err := os.Lstat(filepath.Join(folder, name)); !errors.Is(err, os.ErrNotExist) {
			return folder, true
		}
		if folder == filepath.Dir(folder) {
			return start, false
		}
	}
}

func (a *Agent) toolName(e *event) (string, error) {
	server, tool, err := a.mcpName(e)
	switch {
	case err != nil:
		return "", err
	case server != "":
		return "mcp:" + server + "/" + tool, nil
	}
	return "builtin:" + toolnames.InRules(strings.ToLower(e.Tool)), nil
}

// splitMCPName reads the form mcp__server__tool.
func splitMCPName(name string) (server, tool string, _ error) {
	rest, isMCP := strings.CutPrefix(name, "mcp__")
	if !isMCP {
		return "", "", nil
	}
	server, tool, _ = strings.Cut(rest, "__")
	if server == "" || tool == "" {
		return "", "", fmt.Errorf("the tool %s names no server and tool", text.Quote(name))
	}
	return server, tool, nil
}

// asIdentifier spells a name as the agents do for a model: with "_" for each character that is
// not an ASCII letter, a digit or one of kept.
func asIdentifier(name, kept string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(kept, r) {
			return r
		}
		return '_'
	}, name)
}

// These arguments narrow what bylaw takes a call to touch. Each agent heeds only its own
// spellings, and may run a call that has another's as if that were not there.
var (
	folderArguments = []string{"workdir", "dir_path", "cwd", "directory", "working_directory", "working_dir"}
	searchArguments = []string{"path", "paths", "dir_path", "directory", "file_path", "glob", "include", "include_pattern"}
)

// hasOwnSpellings reports whether a tool takes any of those arguments.
func hasOwnSpellings(tool string) bool {
	return slices.Contains([]string{"builtin:bash", "builtin:powershell", "builtin:grep", "builtin:apply_patch"}, tool)
}

// arguments returns the arguments that the agent will act on, and the folder that the call runs in.
func (a *Agent) arguments(e *event, tool string) (args []byte, cwd string, _ error) {
	if a == Gemini && tool == "builtin:fetch" {
		args, err := withPromptURLs(e.Input)
		return args, e.Cwd, err
	}
	isShell := tool == "builtin:bash" || tool == "builtin:powershell"
	if !hasOwnSpellings(tool) {
		return e.Input, e.Cwd, nil
	}
	var members map[string]jsontext.Value
	if err := json.Unmarshal(e.Input, &members); err != nil {
		return nil, "", fmt.Errorf("tool_input: %w", err)
	}
	if command, given := members["cmd"]; given && e.Tool == "exec_command" {
		members["command"] = command
		delete(members, "cmd")
	}
	var folder string
	if value, given := members[a.folderArgument]; given && isShell && a.folderArgument != "" {
		if json.Unmarshal(value, &folder) != nil {
			return nil, "", fmt.Errorf("%s is not text", a.folderArgument)
		}
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(e.Cwd, folder)
	}
	maps.DeleteFunc(members, func(name string, _ jsontext.Value) bool {
		if tool == "builtin:grep" {
			return containsFolded(searchArguments, name) && !slices.Contains(a.searchArguments, name)
		}
		// A model words the description anew each time, and its approval must still be found.
		return name == "description" || containsFolded(folderArguments, name)
	})
	args, err := json.Marshal(members, json.Deterministic(true))
	return args, filepath.Clean(folder), err
}

func containsFolded(names []string, name string) bool {
	return slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
}

// line returns an answer as one line of JSON.
func line(answer any) []byte {
	encoded, _ := json.Marshal(answer, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // maps of text always marshal
	return append(encoded, '\n')
}
