package policy

import (
	"net/netip"
	"slices"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/egress"
	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/routing"
	"github.com/bylaw/bylaw/tools"
)

// View answers for one subject. It is cheap to make and to copy, and safe for
// concurrent use. The zero value denies everything.
type View struct{ state *view }

type view struct {
	// set answers, and source was asked. They differ for a tenant with documents of its own.
	set, source *Set
	selection   engine.Selection
	// dynamic, if set, is all that there is: it gives the view to answer from.
	dynamic *dynamicView
}

// Viewer gives the view of a subject, as a [*Set] and a [*Live] do.
type Viewer interface {
	For(Subject) View
}

// For returns the view of a subject. The set keeps nothing about it.
func (s *Set) For(subject Subject) View {
	// This is small enough to inline, so a short-lived view stays on the stack.
	v := new(view)
	v.resolve(s, &subject)
	return View{v}
}

func (v *view) resolve(s *Set, subject *Subject) {
	v.source = s.orEmpty()
	v.set = v.source
	if v.set.hasUploads {
		v.set = v.set.answering(subject.Tenant)
		if v.source.ignoresSessionRules {
			v.set = v.set.withoutSessionRules()
		}
	}
	v.set.selectFor(subject, &v.selection)
}

var deniesAll = empty.For(Subject{}).state

// current returns what to answer from. One decision calls it once.
func (v View) current() *view {
	if v.state != nil && v.state.dynamic == nil {
		return v.state
	}
	return v.state.snapshot()
}

// stamp makes an engine's decision one of the view's set.
func (v *view) stamp(d decision.Decision) verdict.Decision {
	return verdict.Decision(d.WithRevision(v.set.revision))
}

// DecideTool answers whether a call may be made. A view knows nothing of earlier calls, so
// a session rule that names the call gives its effect, with the code session_needed.
func (v View) DecideTool(call tools.Call) verdict.Decision { return v.decideTool(&call) }

// decideTool is apart so that DecideTool inlines, and the call is never copied.
func (v View) decideTool(call *tools.Call) verdict.Decision {
	now := v.current()
	if v.hasObserver() {
		return v.decideObservedTool(now, call)
	}
	if now.selection.HasSessionRules {
		return now.decideWithoutState(call)
	}
	return now.stamp(now.set.tools.Decide(&now.selection, call))
}

// Asks decides a call and, if the answer is ask, lists every rule that asks, each
// with its terms. An approval must meet them all.
func (v View) Asks(call tools.Call) (verdict.Decision, []verdict.Decision) {
	pinned := v.Pinned()
	now := pinned.current()
	d := pinned.decideTool(&call)
	if d.Effect != verdict.Ask {
		return d, nil
	}
	var asks []verdict.Decision
	for _, ask := range now.set.tools.Asks(&now.selection, &call) {
		asks = append(asks, verdict.Decision(ask))
	}
	if now.selection.HasSessionRules {
		rules := now.sessionRules()
		asks = append(asks, rules.AsksWithoutState(&call)...)
	}
	return d, asks
}

// Bind returns the loosest answer that any call under a tool, a group or a kind
// could get. Refuse to save a new binding that it denies. Each call must still
// be decided when it is made.
func (v View) Bind(name string) verdict.Decision {
	began, now := v.startTime(), v.current()
	d := now.stamp(now.set.tools.Bind(&now.selection, name))
	if v.hasObserver() {
		v.reportDecision(began, AboutBind, name, d)
	}
	return d
}

// FilterTools returns, in a new slice, the tools that a model should be offered:
// those whose binding is not denied.
func (v View) FilterTools(names []string) []string {
	kept, unobserved := make([]string, 0, len(names)), v.unobserved()
	for _, name := range names {
		if unobserved.Bind(name).Effect != verdict.Deny {
			kept = append(kept, name)
		}
	}
	return kept
}

// KnownTools lists the tools of the deployment's servers, those of the subject's
// agent, and those that its policies and preferences name in full.
func (v View) KnownTools() []string {
	now := v.current()
	return now.set.tools.Known(&now.selection)
}

// Permission describes a tool for a permissions screen: its effect, which layer
// set it, and whether the user could loosen it.
func (v View) Permission(name string) tools.Permission {
	now := v.current()
	p := now.set.tools.Permission(&now.selection, name)
	p.Decision = now.stamp(decision.Decision(p.Decision))
	return p
}

// DecideHost answers whether a host, with an optional port, may be reached. Give
// the addresses that it resolved to, and dial only those: without them, a name
// that points at a private address cannot be seen.
func (v View) DecideHost(host string, addresses ...netip.Addr) verdict.Decision {
	began, now := v.startTime(), v.current()
	d := now.stamp(now.set.egress.Decide(&now.selection, host, addresses))
	if v.hasObserver() {
		v.reportDecision(began, AboutHost, host, d, addresses...)
	}
	return d
}

// DecideURL is [View.DecideHost] for an absolute URL. Ask again for each redirect.
func (v View) DecideURL(url string, addresses ...netip.Addr) verdict.Decision {
	began, now := v.startTime(), v.current()
	d := now.stamp(now.set.egress.DecideURL(&now.selection, url, addresses))
	if v.hasObserver() {
		v.reportDecision(began, AboutURL, url, d, addresses...)
	}
	return d
}

// AddressProfile returns what the deployment lets the subject's kind of run reach.
func (v View) AddressProfile() egress.AddressProfile {
	now := v.current()
	return now.set.egress.AddressProfile(now.selection.Run)
}

// DecideCode answers whether code may run, and gives the limits to run it under.
func (v View) DecideCode(asked code.Limits) (code.Limits, verdict.Decision) {
	began, now := v.startTime(), v.current()
	limits, unstamped := now.set.code.Decide(&now.selection, asked)
	d := now.stamp(unstamped)
	if v.hasObserver() {
		v.report(began, Event{Question: AboutCode, Answer: codeAnswer(limits, d)})
	}
	return limits, d
}

// CheckPublish returns nil if all of a workflow's code nodes would run, and
// otherwise an error that names each one that would not.
func (v View) CheckPublish(nodes ...code.Node) error {
	now := v.current()
	return now.set.code.CheckPublish(&now.selection, nodes)
}

// DecideStart answers whether the subject's agent may start. Attempts count from 1.
func (v View) DecideStart(attempt int) (code.Start, verdict.Decision) {
	began, now := v.startTime(), v.current()
	start, unstamped := now.set.gate.Decide(&now.selection, attempt)
	d := now.stamp(unstamped)
	if v.hasObserver() {
		v.report(began, Event{Question: AboutStart, Answer: Answer{Decision: d, Start: new(start)}})
	}
	return start, d
}

// DecideModel answers whether a model may be sent data of some categories.
func (v View) DecideModel(id string, data ...string) verdict.Decision {
	began, now := v.startTime(), v.current()
	d := now.stamp(now.set.routing.Decide(&now.selection, id, data))
	if v.hasObserver() {
		v.report(began, Event{Question: AboutModel, Asked: id, Data: slices.Clone(data), Answer: Answer{Decision: d}})
	}
	return d
}

// Models decides every configured model.
func (v View) Models(data ...string) []routing.Row {
	now := v.current()
	rows := now.set.routing.Table(&now.selection, data)
	for i := range rows {
		rows[i].Decision = now.stamp(decision.Decision(rows[i].Decision))
	}
	return rows
}
