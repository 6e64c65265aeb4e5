package hook

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/bylaw/bylaw/internal/match/toolnames"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
)

// aliases returns the other names by which a policy may forbid a call of one of the agent's own
// tools. Without them, a deny of builtin:webfetch or of skill:deploy would load and never hold.
func (h *Hook) aliases(e *event, r policy.Request) (aliases []string) {
	name, isBuiltin := strings.CutPrefix(r.Tool, "builtin:")
	if !isBuiltin {
		return nil
	}
	for _, other := range toolnames.Aliases(strings.ToLower(e.Tool)) {
		aliases = append(aliases, "builtin:"+other)
	}
	switch {
	case slices.Contains(toolnames.SkillLoaders, name):
		for _, skill := range textArguments(e, "skill", "name") {
			aliases = append(aliases, "skill:"+strings.TrimPrefix(skill, "/"))
		}
	case slices.Contains(toolnames.ResourceReaders, name):
		for _, server := range h.resourceServers(e, r.Subject) {
			aliases = append(aliases, "mcp:"+server+"/"+toolnames.ReadResource)
		}
	}
	return aliases
}

// resourceServers returns the servers that a call may read a resource of.
func (h *Hook) resourceServers(e *event, subject policy.Subject) []string {
	isNoServer := func(name string) bool {
		return text.Flaw(name) != "" || name != strings.TrimSpace(name) || strings.Contains(name, "*")
	}
	written := slices.DeleteFunc(h.writtenMCPNames(subject).servers(), isNoServer)
	if h.Agent == Gemini {
		// Gemini CLI finds the server by the URI, so it may be any that the policies name, or another.
		return append(written, "unknown")
	}
	var servers []string
	for _, given := range textArguments(e, "server") {
		servers = append(servers, given)
		// A policy may spell a server as the agent does in the names of its tools.
		for _, name := range written {
			if !strings.EqualFold(name, given) && strings.EqualFold(asIdentifier(name, "-"), asIdentifier(given, "-")) {
				servers = append(servers, name)
			}
		}
	}
	return servers
}

// textArguments returns those of some arguments that are text.
func textArguments(e *event, names ...string) (values []string) {
	var input map[string]any
	if json.Unmarshal(e.Input, &input, lenient) != nil {
		return nil
	}
	for _, name := range names {
		if value, isText := input[name].(string); isText {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}
