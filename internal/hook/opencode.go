package hook

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/bylaw/bylaw/internal/text"
)

// Opencode is opencode. It runs no commands as hooks, so its events come from bylaw's own
// plugin, install/opencode.js, which takes the same answers as Gemini CLI.
var Opencode = &Agent{
	Name: "opencode", Title: "opencode",
	Before: "tool.execute.before", After: []string{"tool.execute.after"}, Prompt: "chat.message",
	Folder: ".opencode",
	UserFolder: func(home string) string {
		return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")
	},
	// Any plugin could change a call after bylaw's has let it through. That one may be a link.
	settings:        []string{"plugins/bylaw.js", "plugins", "plugin", "opencode.json", "opencode.jsonc"},
	folderArgument:  "workdir",
	searchArguments: []string{"path", "include"},
	mcpName:         opencodeMCPName,
	outcome:         opencodeOutcome,
	answer:          geminiAnswer,
}

// opencodeMCPName reads the form server_tool, by the servers that opencode has.
func opencodeMCPName(e *event) (server, tool string, _ error) {
	if slices.Contains([]string{"apply_patch", "plan_enter", "plan_exit"}, e.Tool) {
		return "", "", nil
	}
	for _, candidate := range e.MCPServers {
		rest, found := strings.CutPrefix(e.Tool, asIdentifier(candidate, "-")+"_")
		if !found {
			continue
		}
		if server != "" {
			return "", "", fmt.Errorf("the tool %s could be of the server %s or %s; rename one of them",
				text.Quote(e.Tool), text.Quote(server), text.Quote(candidate))
		}
		server, tool = candidate, rest
	}
	return server, tool, nil
}

func opencodeOutcome(e *event) (output string, succeeded bool) {
	var response struct {
		Output   string `json:"output"`
		Metadata struct {
			Exit *int `json:"exit"`
		} `json:"metadata"`
	}
	if json.Unmarshal(e.Response, &response, lenient) != nil {
		return "", false
	}
	if e.Tool == "bash" {
		exit := response.Metadata.Exit
		return response.Output, exit != nil && *exit == 0
	}
	return cmp.Or(response.Output, string(e.Response)), !e.isMCPError()
}
