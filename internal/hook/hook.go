// Package hook answers the events of coding agents with the enforcer. It is the work behind
// "bylaw hook AGENT". Each agent's own events, tools and answers are in the file of its name.
package hook

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/files"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Deadline is how long a hook may take. It is well within the time that an agent is told to
// wait, since an agent that gives up on its hook runs the tool.
const Deadline = 30 * time.Second

// Hook is what one event is answered with.
type Hook struct {
	Agent    *Agent
	Policies policy.Viewer
	// Sources are the paths of the policies. An agent may run a project's hook and the user's
	// for one call, and these keep each from using up the other's approval.
	Sources []string
	// Subject gets its agent and its session from the event.
	Subject    policy.Subject
	Root, Home string
	Protected  *files.Protected
	// ApproveFlags goes before the id in the command that approves a request, and ends with a space.
	ApproveFlags string
	// Stored opens the store, and returns an enforcer on it. Most events need none.
	Stored func() (*enforce.Enforcer, error)

	// written holds the MCP tools that the policies name, once the event has needed them.
	written mcpNames
}

// effect is what an agent is told to do with a call.
type effect uint8

const (
	block effect = iota
	// askUser has the agent show its own prompt.
	askUser
	// abstain leaves the call to the agent's own rules.
	abstain
	// allow also spares the agent's own prompt.
	allow
)

// Answer reads one event, and returns what to print. On an error the caller must block the call.
func (h *Hook) Answer(ctx context.Context, input io.Reader) ([]byte, error) {
	h.written = nil
	e, err := h.Agent.readEvent(input)
	if err != nil {
		return nil, fmt.Errorf("cannot read the event of %s: %w", h.Agent.Title, err)
	}
	subject := h.Subject
	subject.Agent, subject.Session = h.Agent.Name, e.SessionID
	span := pipeline.Begin(ctx, h.Policies, &subject)
	sessionRules, hasSessionRules := span.SessionRules(&subject)
	if hasSessionRules && subject.Project == "" && sessionRules.CountsByProject() {
		subject.Project = sessionengine.FolderProject(h.Root)
	}

	if e.Name != h.Agent.Before {
		if !hasSessionRules {
			return nil, nil
		}
		return nil, h.report(ctx, e, subject)
	}
	if h.Agent == Gemini {
		if why := geminiRewrites(e); why != "" {
			return h.Agent.answer(block, "bylaw: "+why), nil
		}
	}
	r, err := h.request(e, subject)
	if err != nil {
		return nil, fmt.Errorf("cannot read the event of %s: %w", h.Agent.Title, err)
	}
	what, reason, err := h.decide(ctx, e, r, hasSessionRules)
	if err != nil {
		return nil, err
	}
	return h.Agent.answer(what, reason), nil
}

func (h *Hook) request(e *event, subject policy.Subject) (policy.Request, error) {
	r := policy.Request{Subject: subject, Root: h.Root, Home: h.Home, FollowLinks: true, Protected: h.Protected}
	var err error
	if h.Agent == Opencode && e.MCPServers == nil && strings.Contains(e.Tool, "_") {
		// An event that lists no servers is not from bylaw's plugin, so the policies' own stand in.
		e.MCPServers = h.writtenMCPNames(subject).servers()
	}
	if r.Tool, err = h.Agent.toolName(e); err != nil {
		return r, err
	}
	if r.Args, r.Cwd, err = h.Agent.arguments(e, r.Tool); err != nil {
		return r, err
	}
	if r.Context, err = json.Marshal(map[string][]string{"policies": h.Sources}); err != nil {
		return r, err
	}
	r.Tool, r.Aliases = h.restoreMCPName(e, r), h.aliases(e, r)
	return h.strictestReading(e, r), nil
}

func (h *Hook) decide(ctx context.Context, e *event, r policy.Request, hasSessionRules bool) (_ effect, reason string, _ error) {
	// A call that the agent's own prompt lets through is not counted, so session rules rule that out.
	if !hasSessionRules {
		storeless := enforce.New(h.Policies, enforce.Options{})
		if result, settled := storeless.DecideNow(ctx, r); settled {
			return h.effectOf(e, r, result), h.explain(result), nil
		}
		if h.Agent == Claude && claudeCanPrompt(e) && h.userAloneMayApprove(ctx, r) {
			result := storeless.Decide(ctx, r)
			if result.Effect == verdict.Ask {
				return askUser, h.explain(result), nil
			}
			return h.effectOf(e, r, result), h.explain(result), nil
		}
	}
	enforcer, err := h.Stored()
	if err != nil {
		return block, "", err
	}
	r.CallID = e.callID(h.Sources)
	result := enforcer.Attempt(ctx, r)
	return h.effectOf(e, r, result), h.explain(result), nil
}

// userAloneMayApprove tries the user's yes on an enforcer that stores and reports nothing.
func (h *Hook) userAloneMayApprove(ctx context.Context, r policy.Request) bool {
	trial := enforce.New(pipeline.Unobserved{Policies: h.Policies}, enforce.Options{})
	return trial.Confirm(ctx, r, enforce.Dialog{
		User: approval.Person{Name: r.Subject.User, Groups: r.Subject.Groups, Tenant: r.Subject.Tenant},
		Show: func(context.Context, *enforce.Question) enforce.Reply { return enforce.Approve },
	}).Allowed()
}

func (h *Hook) effectOf(e *event, r policy.Request, result enforce.Result) effect {
	switch {
	case !result.Allowed():
		return block
	case e.needsAgentsOwnCheck():
		return abstain
	case result.Approval != "", h.isWhollyByRules(r, result):
		return allow
	}
	return abstain
}

// isWhollyByRules reports whether listed allows and granted asks cover all of a call that is
// allowed. What only a default allows is left to the agent's own rules.
func (h *Hook) isWhollyByRules(r policy.Request, result enforce.Result) bool {
	if len(result.Grants) == 0 && !toolengine.IsByListedRule(decision.Decision(result.Decision)) {
		return false
	}
	engines, _ := pipeline.Engines(h.Policies.For(r.Subject))
	call, _ := r.Call()
	return engines.Tools.CoversWhole(&engines.Selection, &call)
}

// explain words a result for the model, which tells the user.
func (h *Hook) explain(result enforce.Result) string {
	reason := "bylaw: " + result.ModelMessage()
	if result.Effect == verdict.Ask && result.Approval != "" {
		reason += ". It has not run. A person can approve it in a terminal of their own with: bylaw approvals approve " +
			h.ApproveFlags + result.Approval + ". Tell the user, and once it is approved make exactly the same call again."
	}
	return reason
}

// report tells the session of the user's words, or of how a call ended.
func (h *Hook) report(ctx context.Context, e *event, subject policy.Subject) error {
	r := policy.Request{Subject: subject}
	if e.Name == h.Agent.Prompt {
		r.Trust = e.usersWords()
	} else {
		output, succeeded := h.Agent.outcome(e)
		r.Done = &policy.Done{CallID: e.callID(h.Sources), OK: succeeded, Result: output}
	}
	if r.Trust == "" && r.Done == nil {
		return nil
	}
	enforcer, err := h.Stored()
	if err != nil {
		return err
	}
	return enforcer.Decide(ctx, r).Err()
}

// Within runs work, and turns a panic or the end of its time into an error. The work may
// still be running then, so the process must exit.
func Within(ctx context.Context, limit time.Duration, work func(context.Context) ([]byte, error)) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no decision was reached within %s", limit))
	defer cancel()
	type outcome struct {
		answer []byte
		err    error
	}
	ended := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				ended <- outcome{err: fmt.Errorf("internal error: %v", cause)}
			}
		}()
		answer, err := work(ctx)
		ended <- outcome{answer, err}
	}()
	select {
	case o := <-ended:
		return o.answer, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
