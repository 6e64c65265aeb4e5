package verdict

import "strings"

// Subject is who a request comes from. Every field is optional, and all but
// Run compare exactly.
type Subject struct {
	Tenant  string   `json:"tenant,omitempty" bylaw:"free"`
	Project string   `json:"project,omitempty" bylaw:"free"`
	Agent   string   `json:"agent,omitempty" bylaw:"free"`
	User    string   `json:"user,omitempty" bylaw:"free"`
	Groups  []string `json:"groups,omitempty" bylaw:"free"`
	// Via lists the agents that delegated to this one.
	Via []string `json:"via,omitempty" bylaw:"free"`
	// Capability is the agent's capability that makes the request.
	Capability string `json:"capability,omitempty" bylaw:"free"`
	// Run is "workflow", "cycle", "chat" or empty.
	Run string `json:"run,omitempty" bylaw:"free"`
}

// Run is the kind of run that a request belongs to.
type Run uint8

// The kinds of run.
const (
	NoRun Run = iota
	Workflow
	Cycle
	Chat
)

// ParseRun reads a subject's Run in any letter case.
func ParseRun(word string) (run Run, ok bool) {
	switch {
	case word == "":
		return NoRun, true
	case strings.EqualFold(word, "chat"):
		return Chat, true
	case strings.EqualFold(word, "cycle"):
		return Cycle, true
	case strings.EqualFold(word, "workflow"):
		return Workflow, true
	}
	return NoRun, false
}
