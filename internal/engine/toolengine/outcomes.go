package toolengine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/match/maybe"
	"github.com/bylaw/bylaw/policy/verdict"
)

// readInput says where the values of an input lie in the evaluator's.
type readInput struct {
	input
	from, to int
}

type evaluated struct {
	truth maybe.Truth
	err   error
}

// outcome is the conditional rules that bear on one command, path or host.
type outcome struct {
	// held has a bit for each of the evaluator's patterns at which a rule holds. Any after
	// the 64th only ever give floors.
	held uint64
	// floors has, for each document, its strictest ask or deny that holds or may hold. The
	// document gives nothing looser than that.
	floors [maxDocuments]*decision.Reason
	// command is the first command that has this outcome, for the message.
	command *value
}

// findOutcomes puts the distinct outcomes of an input's values in e.inputOutcomes.
func (e *evaluator) findOutcomes(in input) {
	e.inputOutcomes = e.inputOutcomes[:0]
	values := e.valuesOf(in)
	for i := range values {
		v := &values[i]
		var o outcome
		if v.command != nil {
			if e.only != nil && v.command != e.only {
				continue
			}
			o.command = v
		}
		for number := range e.patterns {
			for _, rules := range e.patterns[number].inputs {
				if e.readAlike(rules.input, in) {
					e.tryRules(rules, number, v, &o)
				}
			}
		}
		if !v.incidental() || o.floors != (outcome{}).floors {
			e.inputOutcomes = addOutcome(e.inputOutcomes, &o)
		}
	}
	// No rule for this input holds for a command that is not among its values.
	if e.only != nil && len(e.inputOutcomes) == 0 {
		e.inputOutcomes = append(e.inputOutcomes, outcome{})
	}
}

// readAlike reports whether two inputs are the same for this call. A rule that names the argument
// of the tool's script reads the same commands as one that names none.
func (e *evaluator) readAlike(a, b input) bool {
	if a.kind != commandInput || b.kind != commandInput || a.usual == b.usual {
		return a == b
	}
	namesOneEach := strings.Count(a.args, "\x00") == 1 && strings.Count(b.args, "\x00") == 1
	sameCommand := func(v, other value) bool { return v.command != nil && v.command == other.command }
	return namesOneEach && slices.EqualFunc(e.valuesOf(a), e.valuesOf(b), sameCommand)
}

var noValue [1]value

func (e *evaluator) valuesOf(in input) []value {
	if in.kind == noInput {
		return noValue[:]
	}
	for _, r := range e.read {
		if r.input == in {
			return e.values[r.from:r.to]
		}
	}
	e.prepare()
	from := len(e.values)
	if object, err := e.in.Args.Object(); err != nil {
		e.values = append(e.values, value{err: err})
	} else {
		e.readValues(in, object)
	}
	if e.followLinks && in.kind == pathInput {
		e.addLinked(e.values[from:])
	}
	e.read = append(e.read, readInput{in, from, len(e.values)})
	return e.values[from:]
}

// addLinked adds, as further values, the other files that some paths lead to.
func (e *evaluator) addLinked(written []value) {
	var err error
	if e.disk, err = e.folders.OnDisk(); err != nil {
		e.values = append(e.values, value{err: err})
		return
	}
	for _, v := range written {
		if v.err != nil {
			continue
		}
		targets, err := e.disk.Targets(v.written)
		if err != nil {
			e.values = append(e.values, value{err: err})
			continue
		}
		for _, target := range targets {
			if file := e.disk.Respell(target); file != v.path {
				e.values = append(e.values, value{path: file})
			}
			// Under a root or a home that is a link, each file has a second name.
			if e.disk.Actual != e.folders {
				e.values = append(e.values, value{path: target, actual: true})
			}
		}
	}
}

// tryRules tries the rules that could hold for a value.
func (e *evaluator) tryRules(rules *rulesForInput, pattern int, v *value, o *outcome) {
	if v.command == nil {
		for i := range rules.list {
			e.tryRule(&rules.list[i], pattern, v, o)
		}
		return
	}
	for _, i := range e.candidatesFor(rules, v) {
		e.tryRule(&rules.list[i], pattern, v, o)
	}
}

// candidatesFor returns the numbers of the rules that could hold for a command.
func (e *evaluator) candidatesFor(rules *rulesForInput, v *value) []int {
	e.candidates = rules.commands.Candidates(v.command, e.candidates[:0])
	e.candidates = append(e.candidates, rules.anyCommand...)
	return e.candidates
}

// tryRule notes in an outcome whether a rule holds for a value.
func (e *evaluator) tryRule(rule *conditionalRule, pattern int, v *value, o *outcome) {
	p := &e.patterns[pattern]
	d := &e.documents[p.document]
	reasons := d.table.reasons
	alreadyAllowed := hasBit(o.held, pattern) && reasons[p.held].Effect() == verdict.Allow
	reason := &reasons[rule.reason]
	if alreadyAllowed && !rule.restricts() || !e.counts(reason) {
		return
	}
	switch truth, why := e.holds(rule, d, v); {
	case truth == maybe.No:
		return
	case truth == maybe.Unknown:
		unevaluated := unevaluatedRule{reason, why, v}
		if len(e.unevaluated) < maxUnevaluated {
			e.unevaluated = append(e.unevaluated, unevaluated)
		}
		if rule.restricts() {
			reason = e.refusalInDoubt(rule, d, &unevaluated)
		}
	case !rule.onlyTightens:
		o.held |= 1 << pattern
		if p.held == 0 || reason.Effect() > reasons[p.held].Effect() {
			p.held = rule.reason
		}
	}
	if rule.restricts() {
		o.floors[p.document] = o.floors[p.document].Or(reason)
	}
	if e.listsAsks {
		e.noteAsk(reason)
	}
}

// maxUnevaluated bounds what is kept for a message, which names only one rule.
const maxUnevaluated = 64

// holds says whether all of a rule's condition holds for a value. The error says why that is unknown.
func (e *evaluator) holds(rule *conditionalRule, d *document, v *value) (truth maybe.Truth, why error) {
	switch {
	case rule.input.kind == noInput:
		truth = maybe.Yes
	case v.err != nil:
		truth, why = maybe.Unknown, v.err
	case v.command != nil:
		truth, why = e.matchCommand(rule, d, v)
	default:
		truth, why = e.matchPathOrHost(rule, v)
	}
	if rule.when == nil || truth == maybe.No {
		return truth, why
	}
	// A when that fails counts for more than a word that is in doubt.
	if when := e.evaluate(rule); when.truth == maybe.No || when.truth == maybe.Unknown && v.err == nil {
		return when.truth, when.err
	}
	return truth, why
}

// restricts reports whether the rule is an ask or a deny, which suspicion is enough for.
func (c *condition) restricts() bool { return c.effect != verdict.Allow }

func (e *evaluator) evaluate(rule *conditionalRule) evaluated {
	// Only a rule that reads values is tried more than once.
	if rule.input.kind != noInput {
		if known, ok := e.whens[rule.when]; ok {
			return known
		}
	}
	holds, err := rule.when.Eval(&e.in)
	result := evaluated{maybe.Of(holds), err}
	if err != nil {
		result.truth = maybe.Unknown
	}
	if rule.input.kind != noInput {
		e.whens[rule.when] = result
	}
	return result
}

// maxOutcomes bounds the work on a call whose values all differ in their rules.
const maxOutcomes = 64

func addOutcome(list []outcome, o *outcome) []outcome {
	switch {
	case slices.ContainsFunc(list, func(known outcome) bool { return known.held == o.held && known.floors == o.floors }):
	case len(list) < maxOutcomes:
		return append(list, *o)
	default:
		// Taking the worse of each part can only make the answer stricter.
		last := &list[len(list)-1]
		last.held &= o.held
		last.addFloors(o)
	}
	return list
}

func (o *outcome) addFloors(other *outcome) {
	for i, floor := range other.floors {
		o.floors[i] = o.floors[i].Or(floor)
	}
}

// combineOutcomes pairs each outcome so far with each of the latest input.
func (e *evaluator) combineOutcomes() {
	if len(e.outcomes) == 1 && e.outcomes[0] == (outcome{}) {
		e.outcomes, e.inputOutcomes = e.inputOutcomes, e.outcomes
		return
	}
	e.combined = e.combined[:0]
	for i := range e.outcomes {
		for k := range e.inputOutcomes {
			both := e.outcomes[i]
			both.held |= e.inputOutcomes[k].held
			both.addFloors(&e.inputOutcomes[k])
			both.command = cmp.Or(both.command, e.inputOutcomes[k].command)
			e.combined = addOutcome(e.combined, &both)
		}
	}
	e.outcomes, e.combined = e.combined, e.outcomes
}
