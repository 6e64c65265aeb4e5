// Package importer turns the permission rules of coding agents into a policy that is never
// looser than they are.
//
// Each agent has a reader, which gives its rules in one form and in their order of
// precedence (rules.go). A rule's condition comes in a narrow form for allowing and a wide
// one for asking and denying (commands.go, spelling.go, paths.go). arrange.go restates the order in
// bylaw's terms, builtin.go adds what the agent does with no rule, trial.go has the real
// loader and engine try each rule, and write.go prints the result.
package importer

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bylaw/bylaw/internal/read/yamldoc"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
)

// The limits on one import.
const (
	MaxSize  = 4 << 20
	maxRules = 10_000
)

var errTooManyRules = fmt.Errorf("there are more than the limit of %d rules", maxRules)

// Agents lists the agents whose rules can be read.
var Agents = []string{"claude", "codex", "gemini", "opencode"}

var readers = map[string]func([]File) (*original, error){
	"claude": readClaude, "codex": readCodex, "gemini": readGemini, "opencode": readOpencode,
}

// File is one of an agent's files.
type File struct {
	Name string
	Data []byte
	// UserFolder is set for the user's own settings of Claude Code. A path in them that has
	// one slash begins there, and not at the project.
	UserFolder string
}

// Result is an imported policy.
type Result struct {
	YAML []byte
	// Notes has a line for each rule or setting that did not carry over as it was.
	Notes []string
}

// Import reads the files of one agent, which it tells from the files if agent is empty.
func Import(agent string, files ...File) (*Result, error) {
	files, err := decode(files)
	if err != nil {
		return nil, err
	}
	filled := slices.DeleteFunc(slices.Clone(files), isEmpty)
	if len(filled) == 0 && len(files) > 0 {
		return nil, fmt.Errorf("%s is empty", files[0].Name)
	}
	if agent == "" {
		agent, err = recognizeAll(filled)
		if err != nil {
			return nil, err
		}
	}
	read, known := readers[agent]
	if !known {
		return nil, fmt.Errorf("unknown agent %s%s", text.Quote(agent), text.Suggest(agent, Agents))
	}
	from, err := read(filled)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if isEmpty(file) {
			from.note(file.Name, hasNoRules)
		}
	}
	if len(from.rules) > maxRules {
		return nil, errTooManyRules
	}
	written := write(from, arrange(from), files)
	if _, err := policy.New(policy.Bytes("imported.yaml", written)); err != nil {
		return nil, fmt.Errorf("the rules give a policy that does not load: %s", err.Error())
	}
	return &Result{YAML: written, Notes: from.notes.items}, nil
}

func decode(files []File) (decoded []File, _ error) {
	for _, file := range files {
		if len(file.Data) > MaxSize {
			return nil, fmt.Errorf("%s is larger than the limit of %d MiB", file.Name, MaxSize>>20)
		}
		data, err := yamldoc.Text(file.Data)
		// Starlark would take a NUL for the file's end, and lose the rules after it.
		if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
			return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8, without NUL bytes", file.Name)
		}
		file.Data = data
		decoded = append(decoded, file)
	}
	return decoded, nil
}

func isEmpty(file File) bool { return len(bytes.TrimSpace(file.Data)) == 0 }

const hasNoRules = "left out, since it has no rules"

// noRulesError is for a file that is well formed, but has none of an agent's rules.
type noRulesError struct{ error }

// readEach passes over a file with no rules, such as settings that have only hooks, if another has some.
func (o *original) readEach(files []File, read func(File) error) error {
	var passedOver []error
	for _, file := range files {
		err := read(file)
		if _, hasNone := errors.AsType[noRulesError](err); hasNone {
			o.note(file.Name, hasNoRules)
			passedOver = append(passedOver, err)
		} else if err != nil {
			return err
		}
	}
	if len(passedOver) == len(files) {
		return errors.Join(passedOver...)
	}
	return nil
}

func recognizeAll(files []File) (agent string, _ error) {
	for _, file := range files {
		own, err := recognize(file)
		if err != nil {
			return "", err
		}
		if agent != "" && own != agent {
			return "", errors.New("the files are of different agents; import each agent's by themselves")
		}
		agent = own
	}
	return agent, nil
}

// recognize tells a file's agent by its name or, for JSON, its keys.
func recognize(file File) (agent string, _ error) {
	name := strings.ToLower(filepath.Base(file.Name))
	switch extension := filepath.Ext(name); {
	case extension == ".rules":
		return "codex", nil
	case extension == ".toml":
		return "gemini", nil
	case strings.HasPrefix(name, "opencode."):
		return "opencode", nil
	case extension == ".json" || extension == ".jsonc":
		settings, err := parseJSON(file)
		if err != nil {
			return "", err
		}
		if settings.get("permission") != nil {
			return "opencode", nil
		}
		return "claude", nil
	}
	return "", fmt.Errorf("cannot tell whose rules %s holds; give --from with one of %s", file.Name, strings.Join(Agents, ", "))
}
