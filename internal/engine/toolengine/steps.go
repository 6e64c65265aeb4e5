package toolengine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/match/maybe"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// This file explains a call. Unlike a decision, it goes on past a deny.

// Steps lists all that has a say in a well-formed call.
func (x *Index) Steps(selection *engine.Selection, call *Call) []engine.Step {
	q := newQuery(call.Name)
	if !q.wellFormed() {
		return nil
	}
	defer q.release()
	s := stepper{Index: x, q: &q, selection: selection, call: call, e: x.evaluatorFor(&q, selection, call)}
	s.add(verdict.StageDeployment, engine.NoPolicy, x.servers.refusal(&q, selection.Tenant))
	fileCalls := x.fileCalls(&q, selection, call)
	for policy := range selection.Policies() {
		s.addToolRules(policy)
		bank, number := policy/engine.BankSize, policy%engine.BankSize
		s.add(verdict.StageTools, policy, x.refuseAliases(bank, 1<<number, &q, selection, call))
		s.add(verdict.StageTools, policy, x.refuseFileCalls(bank, 1<<number, fileCalls, selection))
	}
	s.addPreference()
	if x.mayTouch(call) {
		s.addTouches()
	}
	return s.steps
}

// PreferenceFor returns what stands below the policies for a binding of one tool, if anything does.
func (x *Index) PreferenceFor(selection *engine.Selection, tool string) (_ decision.Decision, found bool) {
	q := newQuery(tool)
	defer q.release()
	if !q.wellFormed() {
		return decision.Decision{}, false
	}
	reason := x.preference(&q, selection, nil)
	if reason == nil {
		return decision.Decision{}, false
	}
	return reason.Decide(tool, 0), true
}

type stepper struct {
	*Index
	q         *query
	selection *engine.Selection
	call      *Call
	e         *evaluator
	steps     []engine.Step
}

// add adds a step, unless the reason is nil.
func (s *stepper) add(stage verdict.Stage, policy int, reason *decision.Reason) {
	if reason != nil {
		s.steps = append(s.steps, engine.Step{Stage: stage, Policy: policy, Decision: reason.Decide(s.q.text, 0)})
	}
}

func (s *stepper) addToolRules(policy int) {
	bank, number := policy/engine.BankSize, policy%engine.BankSize
	s.addConditions(policy, s.document(s.tables[bank], number, s.q, s.selection.Tenant))
	reason, _ := s.askPolicies(bank, 1<<number, s.q, s.selection, s.call)
	s.add(verdict.StageTools, policy, reason)
}

func (s *stepper) addPreference() {
	s.eachPreference(s.selection.Documents, s.q.text, func(t *table, number int) bool {
		d := s.document(t, number, s.q, s.selection.Tenant)
		s.addConditions(engine.NoPolicy, d)
		// A plain rule hides all the layers below it.
		return d.strictest() == nil
	})
	s.add(verdict.StagePreference, engine.NoPolicy, s.preference(s.q, s.selection, s.call))
}

// trial is how one written rule fares with the commands, paths or hosts of a call.
type trial struct {
	*condition
	reason *decision.Reason
	// byValue has the best truth that any of the rule's targets gives each value.
	byValue []maybe.Truth
	// why says what is in doubt, and whyNot why an allow that came close does not hold.
	why, whyNot string
}

// addConditions adds each conditional rule of a document that names the tool. It leaves out
// the rules about other programs than the call's, of which there may be hundreds.
func (s *stepper) addConditions(policy int, d document) {
	e := s.e
	e.documents = append(e.documents[:0], d)
	e.findPatterns()
	var trials []*trial
	byCondition := map[*condition]*trial{}
	for _, p := range e.patterns {
		for _, rules := range p.inputs {
			values := e.valuesOf(rules.input)
			for i := range values {
				for _, rule := range e.rulesFor(rules, &values[i]) {
					t := byCondition[rule.condition]
					if t == nil {
						t = &trial{condition: rule.condition, reason: &d.table.reasons[rule.reason], byValue: make([]maybe.Truth, len(values))}
						byCondition[rule.condition] = t
						trials = append(trials, t)
					}
					t.try(e, rule, &values[i], i)
				}
			}
		}
	}
	first := len(s.steps)
	for _, t := range trials {
		outcome, detail := t.describe(e.valuesOf(t.input))
		s.steps = append(s.steps, engine.Step{Stage: verdict.StageCondition, Policy: policy, Decision: t.reason.Decide(s.q.text, 0), Outcome: outcome, Detail: detail})
	}
	slices.SortStableFunc(s.steps[first:], func(a, b engine.Step) int { return a.Decision.Source().Compare(b.Decision.Source()) })
}

// rulesFor returns the rules that could hold for a value.
func (e *evaluator) rulesFor(rules *rulesForInput, v *value) (candidates []*conditionalRule) {
	if v.command == nil {
		for i := range rules.list {
			candidates = append(candidates, &rules.list[i])
		}
		return candidates
	}
	for _, i := range e.candidatesFor(rules, v) {
		candidates = append(candidates, &rules.list[i])
	}
	return candidates
}

func (t *trial) try(e *evaluator, rule *conditionalRule, v *value, number int) {
	if v.incidental() && !rule.restricts() {
		return
	}
	d := &e.documents[0]
	truth, why := e.holds(rule, d, v)
	if truth > slices.Max(t.byValue) {
		t.reason = &d.table.reasons[rule.reason]
	}
	t.byValue[number] = max(t.byValue[number], truth)
	switch {
	case truth == maybe.Unknown && t.why == "":
		t.why = (&unevaluatedRule{why: why, value: v}).describe()
	case truth == maybe.No && v.command != nil && !rule.restricts():
		t.whyNot = cmp.Or(t.whyNot, e.whyNot(rule, d, v))
	}
}

func (t *trial) describe(values []value) (_ verdict.Outcome, detail string) {
	switch slices.Max(t.byValue) {
	case maybe.No:
		return verdict.DoesNotHold, t.whyNot
	case maybe.Unknown:
		return verdict.MayHold, t.why
	}
	var held, missed []string
	for i := range values {
		name := values[i].name()
		switch {
		case name == "":
		case t.byValue[i] == maybe.Yes:
			held = append(held, name)
		case !t.restricts() && !values[i].incidental():
			missed = append(missed, name)
		}
	}
	if held != nil {
		detail = "for " + listFew(held)
	}
	if missed != nil {
		detail += ", but not for " + listFew(missed)
	}
	return verdict.Holds, detail
}

// name returns a value for a message, or nothing for the value of a rule with only a when.
func (v *value) name() string {
	switch {
	case v.command != nil:
		return text.Quote(v.command.Name())
	case v.host != nil:
		return text.Quote(v.host.Name)
	case v.path != "":
		return text.Quote(v.path)
	}
	return ""
}

func listFew(names []string) string {
	const most = 5
	names = slices.Compact(names)
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and more"
	}
	return strings.Join(names, ", ")
}

// addTouches adds what each rule for files and hosts says, in the order that egress has.
func (s *stepper) addTouches() {
	s.findShellRules(s.e, s.q, s.selection)
	whole := s.enforcedTouchCheck(s.selection, s.call)
	for _, reason := range s.refusalsOf(touchCheck{protected: whole.protected}) {
		s.add(verdict.StageProtection, engine.NoPolicy, reason)
	}
	for policy := range s.selection.Policies() {
		s.addTouchesOf(policy)
	}
	for _, reason := range s.refusalsOf(touchCheck{hosts: whole.hosts, deniedBlocks: whole.deniedBlocks, selection: s.selection}) {
		stage := verdict.StageBan
		switch d := reason.Decide("", 0); {
		case d.Code() == verdict.EgressCapabilityDenied:
			stage = verdict.StageCapability
		case d.Code() == verdict.EgressAddressDenied, strings.HasSuffix(d.Rule(), ".denied_cidrs"):
			stage = verdict.StageAddress
		}
		s.add(stage, engine.NoPolicy, reason)
	}
}

func (s *stepper) addTouchesOf(policy int) {
	c := s.newTouchCheck(s.selection.Alone(policy).Layers(), s.call)
	refused := map[verdict.Stage]bool{}
	for _, reason := range s.refusalsOf(c) {
		stage := verdict.StageEgress
		if strings.HasPrefix(reason.Decide("", 0).Rule(), "files") {
			stage = verdict.StageFiles
		}
		refused[stage] = true
		s.add(stage, policy, reason)
	}
	touchesFiles, namesHosts := s.e.touchesAny()
	if c.files && touchesFiles && !refused[verdict.StageFiles] {
		s.steps = append(s.steps, engine.Step{Stage: verdict.StageFiles, Policy: policy, Decision: engine.Passed("no file that the call touches is refused")})
	}
	if c.hosts && namesHosts && !refused[verdict.StageEgress] {
		s.steps = append(s.steps, engine.Step{Stage: verdict.StageEgress, Policy: policy, Decision: engine.Passed("no host that the call names is refused")})
	}
}

// refusalsOf returns every rule that asks or denies in a check, each once.
func (s *stepper) refusalsOf(c touchCheck) (reasons []*decision.Reason) {
	if !c.hasRules() {
		return nil
	}
	refusals := engine.Refusals{ListsAsks: true, ListsDenies: true}
	s.runTouchCheck(&c, s.e, &refusals)
	for _, reason := range refusals.Listed {
		reasons = append(reasons, unlessSkill(s.q, reason))
	}
	return reasons
}

// touchesAny reports what the arguments and the scripts that have been read so far touch.
func (e *evaluator) touchesAny() (files, hosts bool) {
	files, hosts = len(e.described.Files) > 0, len(e.described.Hosts) > 0
	for _, s := range e.scripts {
		if s.err != nil {
			continue
		}
		for i := range s.line.Commands {
			files = files || len(s.line.Commands[i].Files) > 0
			hosts = hosts || len(s.line.Commands[i].Hosts) > 0
		}
	}
	return files, hosts
}
