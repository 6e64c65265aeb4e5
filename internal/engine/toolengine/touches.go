package toolengine

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/egressengine"
	"github.com/bylaw/bylaw/internal/engine/fileengine"
	"github.com/bylaw/bylaw/internal/match/toolargs"
	"github.com/bylaw/bylaw/internal/match/touch"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// A call's answer is the strictest of its tool's rules, the files sections for each file that it
// touches, and egress for each host that it names. This file asks the last two.

// WithTouchRules returns the index with the rules for the files and hosts that calls touch.
// Both must be compiled from the same policies.
func (x *Index) WithTouchRules(files *fileengine.Index, egress *egressengine.Index) *Index {
	with := *x
	with.files, with.egress = files, egress
	return &with
}

// mayTouch rules out, cheaply, a call that has nothing but a name. Only a tool with a description
// could then touch anything, or lack an argument that it needs.
func (x *Index) mayTouch(call *Call) bool {
	if call == nil || x.files == nil {
		return false
	}
	return call.hasArguments() || isAboutManyFiles(call) || x.files.Any() && (firstLetter(call.Name) == 'b' || x.descriptions.patterns != nil)
}

func (c *Call) hasArguments() bool { return c.JSON != nil || c.Args != nil }

// touchCheck says which rules a call's files and hosts are checked by.
type touchCheck struct {
	files, hosts bool
	// deniedBlocks is set where the run has some. They need only the address step of egress.
	deniedBlocks bool
	// layers is the policies, as if enforced.
	layers []engine.Layer
	// selection is set where the deployment's rules count too. They do not for a trial.
	selection *engine.Selection
	protected *fileengine.Protected
}

func (x *Index) newTouchCheck(layers []engine.Layer, call *Call) touchCheck {
	c := touchCheck{layers: layers}
	for _, layer := range layers {
		c.files = c.files || x.files.Applies(layer.Bank, layer.Enforced)
		c.hosts = c.hosts || x.egress.Applies(layer.Bank, layer.Enforced)
	}
	// A call with no arguments names no host.
	c.hosts = c.hosts && call.hasArguments()
	return c
}

// enforcedTouchCheck is by the enforced policies, the deployment and bylaw's own files.
func (x *Index) enforcedTouchCheck(selection *engine.Selection, call *Call) touchCheck {
	c := x.newTouchCheck(selection.Layers(), call)
	c.hosts = c.hosts || x.egress.HasBans() && call.hasArguments()
	c.deniedBlocks = x.egress.DeniesBlocks(selection.Run) && call.hasArguments()
	c.selection, c.protected = selection, call.Protected
	return c
}

func (c *touchCheck) hasRules() bool { return c.files || c.readsHosts() || c.protected != nil }

func (c *touchCheck) readsHosts() bool { return c.hosts || c.deniedBlocks }

// checkTouches adds the refusals of the enforced policies, the deployment and bylaw's own files.
func (x *Index) checkTouches(q *query, selection *engine.Selection, call *Call, to engine.Refusals) engine.Refusals {
	c := x.enforcedTouchCheck(selection, call)
	if !c.hasRules() {
		return to
	}
	e := x.evaluatorFor(q, selection, call)
	x.findShellRules(e, q, selection)
	e.refusals = to
	x.runTouchCheck(&c, e, &e.refusals)
	return e.refusals
}

// tryTouches returns the refusal that a monitor policy would give, or nil.
func (x *Index) tryTouches(bank int, mask uint64, q *query, selection *engine.Selection, call *Call) *decision.Reason {
	own := x.newTouchCheck([]engine.Layer{{Bank: bank, Enforced: mask}}, call)
	others := x.enforcedTouchCheck(selection, call)
	mayMakeShell := x.tables[bank].conditional&mask != 0 && others.hasRules()
	if !own.hasRules() && !mayMakeShell {
		return nil
	}
	e := x.evaluatorFor(q, selection, call)
	x.findShellRules(e, q, selection)
	enforcedRules := len(e.shellRules)
	x.addShellRules(e, q, selection.Tenant, bank, mask)
	var refusals engine.Refusals
	x.runTouchCheck(&own, e, &refusals)
	if refusals.Strictest != nil && refusals.Strictest.Decide(q.text, 0).Code() == verdict.InvalidRequest {
		// The refusal of a malformed host names no policy.
		return causedBy(x.egress.Section(bank, bits.TrailingZeros64(mask)), refusals.Strictest, q.text)
	}

	// The policy would also put the call before rules that are not its own. Its egress section
	// brings in the capability step, and its command rule shows a script to everyone's rules.
	var cause *decision.Reason
	switch {
	case len(e.shellRules) > enforcedRules:
		cause = e.shellRules[enforcedRules].reason
	case own.hosts && !others.hosts:
		cause = x.egress.Section(bank, bits.TrailingZeros64(mask))
	default:
		return refusals.Strictest
	}
	others.hosts = others.hosts || own.hosts
	var brought engine.Refusals
	x.runTouchCheck(&others, e, &brought)
	if brought.Strictest == nil || refusals.Strictest != nil && refusals.Strictest.Effect() <= brought.Strictest.Effect() {
		return refusals.Strictest
	}
	return causedBy(cause, brought.Strictest, q.text)
}

// causedBy returns a refusal under the name of the monitor policy whose rule would bring it about.
func causedBy(rule, refusal *decision.Reason, tool string) *decision.Reason {
	d := refusal.Decide(tool, 0)
	explain := func(decision.Facts) string { return d.Message(true) }
	return rule.As(decision.Origin{Effect: d.Effect, Code: d.Code(), Terms: refusal.Terms(), Explain: explain})
}

// runTouchCheck checks what the arguments name, and then each script. The scripts are those that
// the tool's description gives, and those that e.shellRules read.
func (x *Index) runTouchCheck(c *touchCheck, e *evaluator, refusals *engine.Refusals) {
	e.readDescribed()
	if e.describedErr != nil {
		mayTouchFiles := slices.ContainsFunc(e.tools, (*toolargs.Tool).MayTouchFiles)
		mayReach := slices.ContainsFunc(e.tools, (*toolargs.Tool).MayReach)
		x.checkUnreadable(c, e.describedErr, mayTouchFiles, mayReach, refusals)
	}
	before := refusals.Strictest
	if len(e.described.Files) > 0 && (c.files || c.protected != nil) {
		x.checkFiles(c, e.describedFiles(), refusals)
	}
	x.checkHosts(c, e.described.Hosts, refusals)
	if refusals.Strictest != before && e.described.Guessed != "" {
		refusals.Strictest = refusals.Strictest.WithAdvice("bylaw guessed this from the name of the argument " + text.Quote(e.described.Guessed) +
			"; if it is wrong, describe the tool under tools in the deployment")
	}

	for i := range e.described.Scripts {
		x.checkScript(c, e, e.parse(&e.described.Scripts[i]), refusals)
	}
	isShell := slices.ContainsFunc(e.tools, (*toolargs.Tool).IsShell)
	for _, rule := range e.shellRules {
		// On a described shell, a rule that names no argument reads the scripts that were just checked.
		if isShell && rule.input.usual {
			continue
		}
		for name := range strings.SplitSeq(strings.TrimSuffix(rule.input.args, "\x00"), "\x00") {
			s, err := e.scriptIn(name)
			if err != nil {
				x.checkUnreadable(c, err, true, true, refusals)
			} else if s != nil {
				x.checkScript(c, e, s, refusals)
			}
		}
	}
}

// scriptIn returns the script in an argument, or nil where the call leaves that out.
func (e *evaluator) scriptIn(name string) (s *script, err error) {
	object, err := e.in.Args.Object()
	if err != nil {
		return nil, err
	}
	arg, err := object.Get(name)
	if err == nil && arg.Kind() != 0 && arg.Kind() != 'n' {
		s, err = e.parseArgument(name, arg)
	}
	if err != nil {
		return nil, fmt.Errorf("the argument %s %w", text.Quote(name), err)
	}
	return s, nil
}

func (x *Index) checkScript(c *touchCheck, e *evaluator, s *script, refusals *engine.Refusals) {
	if s.err != nil {
		x.checkUnreadable(c, s.err, true, true, refusals)
		return
	}
	if c.files || c.protected != nil {
		x.checkFiles(c, s.files(e.followLinks), refusals)
	}
	for i := range s.line.Commands {
		command := &s.line.Commands[i]
		x.checkHosts(c, command.Hosts, refusals)
		if c.protected != nil {
			c.protected.CheckCommand(command, refusals)
		}
	}
}

func (e *evaluator) describedFiles() *fileengine.Touched {
	if e.touched.Files == nil {
		e.touched.Files = e.described.Files
		e.touched.Begin(e.folders, e.followLinks)
	}
	return &e.touched
}

func (x *Index) checkFiles(c *touchCheck, files *fileengine.Touched, refusals *engine.Refusals) {
	for _, layer := range c.layers {
		x.files.Check(layer.Bank, layer.Enforced, files, refusals)
	}
	if c.protected != nil {
		c.protected.CheckFiles(files, refusals)
	}
}

func (x *Index) checkHosts(c *touchCheck, hosts []touch.Host, refusals *engine.Refusals) {
	for i := 0; c.readsHosts() && i < len(hosts); i++ {
		named := egressengine.ParseNamed(&hosts[i])
		// A ban is the first step of egress, and so gives the code whatever a policy says.
		if c.selection != nil && x.egress.CheckBans(&named, refusals) || hosts[i].Implied {
			continue
		}
		for _, layer := range c.layers {
			x.egress.CheckPolicies(layer.Bank, layer.Enforced, &named, x.tables[layer.Bank].terms, refusals)
		}
		if c.selection != nil && (refusals.Strictest == nil || refusals.Strictest.Effect() != verdict.Deny) {
			if c.hosts {
				x.egress.CheckCapability(c.selection, &named, refusals)
			}
			x.egress.CheckAddress(c.selection.Run, &named, refusals)
		}
	}
}

func (x *Index) checkUnreadable(c *touchCheck, why error, mayTouchFiles, mayReach bool, refusals *engine.Refusals) {
	for _, layer := range c.layers {
		if mayTouchFiles {
			x.files.CheckUnreadable(layer.Bank, layer.Enforced, why, refusals)
		}
		if mayReach && c.hosts {
			x.egress.CheckUnreadable(layer.Bank, layer.Enforced, why, refusals)
		}
	}
	if mayReach && c.readsHosts() && c.selection != nil {
		x.egress.CheckUnreadableByDeployment(c.selection.Run, why, refusals)
	}
	if mayTouchFiles && c.protected != nil {
		c.protected.CheckUnreadable(why, refusals)
	}
}

// unlessSkill turns an ask for a skill, which cannot pause, into a deny.
func unlessSkill(q *query, reason *decision.Reason) *decision.Reason {
	if reason == nil || reason.Effect() != verdict.Ask || !q.wellFormed() || q.kind != skill {
		return reason
	}
	return reason.As(decision.Origin{Code: verdict.SkillCannotAsk, Explain: says("would need approval, but a skill cannot pause")})
}
