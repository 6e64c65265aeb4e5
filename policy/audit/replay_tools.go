package audit

import (
	"strings"
	"time"

	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

func (p *Replay) answerTool(c *replayedCall, view policy.View, request *loggedRequest) {
	engines, hasSessionRules := pipeline.Engines(view)
	if request.hasArguments {
		c.answerCall(pipeline.WithoutSessionRules(view), &engines, request)
	} else {
		c.answerName(view, &engines, request.target, request.call.Aliases)
	}
	if isPinned(view, request) {
		if c.gap == "" {
			c.probably(c.loosest)
		}
		c.mayBe(verdict.Deny, GapPins)
	}
	// The hook keeps its own files from a call whatever the policies say.
	if string(c.rule) == "self_protection" && c.before <= c.loosest.Effect {
		c.loosest.Effect, c.strictest = c.before, min(c.strictest, c.before)
	}
	if hasSessionRules && c.loosest.Effect != verdict.Deny {
		p.applySessionRules(c, &engines, request)
	}
}

// answerName answers a call whose arguments are not known.
func (c *replayedCall) answerName(view policy.View, engines *sessionengine.Selected, tool string, aliases []string) {
	c.answerWith(view.Bind(tool))
	if c.loosest.Effect == verdict.Deny {
		return
	}
	switch needs := engines.Tools.Needs(&engines.Selection, tool); {
	case needs.Conditions || engines.Tools.MayRefuseAs(&engines.Selection, tool, aliases):
		c.mayBe(verdict.Deny, GapArguments)
	case needs.Touches:
		c.mayBe(verdict.Deny, GapTouches)
		c.probably(c.loosest)
	}
}

func (c *replayedCall) answerCall(view policy.View, engines *sessionengine.Selected, request *loggedRequest) {
	d := view.DecideTool(request.call)
	c.answerWith(d)
	if !request.followedLinks || !engines.Tools.NeedsLinks(&engines.Selection, &request.call) {
		return
	}
	// A path that a rule names stays named wherever it leads, but the disk may settle a doubt.
	match, _ := d.Condition()
	isNamed := d.Cause() == "" && (match != "" || strings.HasPrefix(d.Rule(), "files.") && d.Entry() != "")
	if !isNamed {
		c.loosest = view.Bind(request.target)
	}
	if d.Cause() == "" {
		c.probably(d)
	}
	c.strictest, c.gap = verdict.Deny, GapLinks
}

// isPinned reports whether the guard of a tool's server would compare the tool with a pin.
func isPinned(view policy.View, request *loggedRequest) bool {
	kind, rest, _ := strings.Cut(request.target, ":")
	server, _, _ := strings.Cut(rest, "/")
	return fold.Equal(kind, "mcp") && pipeline.Pins(pipeline.Fixed{View: view}, &request.subject, server).Any()
}

// maxDisorder is how far the times of one log may go back. Writers read the clock before
// they take their turn.
const maxDisorder = time.Second

func (p *Replay) applySessionRules(c *replayedCall, engines *sessionengine.Selected, request *loggedRequest) {
	behind := p.latest.Sub(c.time)
	p.outOfOrder = p.outOfOrder || behind > maxDisorder || behind > 0 && p.isNewLog
	p.isNewLog = false
	if behind < 0 {
		p.latest = c.time
	}
	logged := sessionengine.Logged{
		Subject: &request.subject, Call: &request.call, Time: p.latest, ByTools: c.loosest,
		Lacks: toolengine.RuleNeeds{Arguments: !request.hasArguments, Links: request.followedLinks || !request.hasArguments},
	}
	p.history.Replay(engines, &logged, func(bounds sessionengine.Bounds) sessionengine.Passage {
		c.loosest, c.strictest = bounds.Loosest, min(c.strictest, bounds.Loosest.Effect)
		c.readsState = bounds.ReadsState
		if c.loosest.Effect < c.likely.Effect {
			c.likely = c.loosest
		}
		c.mayBe(bounds.Strictest, GapSession)
		if c.is(verdict.SessionNeeded) && c.readsState {
			// The call was decided where there is no state, and might be again.
			c.mayBe(verdict.Deny, GapSession)
		}
		return c.passage()
	})
}

// passage says whether the call would have been let through under the draft, at this line.
func (c *replayedCall) passage() sessionengine.Passage {
	isApproved := c.before == verdict.Ask && c.effect == verdict.Allow
	switch {
	case c.loosest.Effect == verdict.Deny:
		return sessionengine.Stopped
	case c.strictest == verdict.Allow, c.strictest == verdict.Ask && isApproved:
		return sessionengine.LetThrough
	case c.loosest.Effect == verdict.Ask && c.hasRequest() && !isApproved:
		// If it was approved, a later line says so.
		return sessionengine.Stopped
	}
	return sessionengine.MaybeLetThrough
}
