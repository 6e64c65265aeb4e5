package toolengine

import (
	"cmp"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/match/cond"
	"github.com/bylaw/bylaw/internal/match/maybe"
	"github.com/bylaw/bylaw/internal/match/shell"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Matcher says which of some rules match a call. Unlike a policy's, its rules do not
// override each other. It is immutable and safe for concurrent use.
type Matcher struct {
	// In these tables each rule has the bit that a policy has in an [Index].
	tables []*table
	rules  []matcherRule
	// owner is the rules' policy, whose files section may admit a redirection.
	owner *document
}

type matcherRule struct {
	condition *condition // nil for a rule that only names tools
	mode      MatchMode
}

// MatchMode is what it takes for a rule to match.
type MatchMode uint8

const (
	// Suspected matches as an ask or a deny does: if any part of the call may fit.
	Suspected MatchMode = iota
	// Covered matches as an allow does: if all of the call surely fits.
	Covered
	// Proven is Covered, except that of a line one command must fit, and the line's
	// success must prove that command's.
	Proven
)

// MatcherCompiler makes one [Matcher] after another.
type MatcherCompiler struct {
	Problems verdict.Problems
	compiler compiler
	next     *Matcher
}

// NewMatcherCompiler returns a compiler that knows an index's servers or, if the index is
// nil, those of a deployment.
func NewMatcherCompiler(x *Index, d Deployment) *MatcherCompiler {
	c := &MatcherCompiler{next: new(Matcher)}
	c.compiler.conditions = &conditions{problems: &c.Problems, whens: map[string]compiledWhen{}}
	if x != nil {
		c.compiler.servers = x.servers
	} else {
		// Compiling the index has reported the deployment's problems.
		c.compiler.servers = compileServers(d, new(verdict.Problems))
	}
	return c
}

// RuleList is some rules, and where they were written.
type RuleList struct {
	Rules []Rule
	At    verdict.Place
	// Terms are those that the list's asks inherit.
	Terms *verdict.Terms
}

// Add checks one rule of a list, and gives it the matcher's next number, from 0. The
// effect is the rule's own, or deny if it has none. For an ask, it returns the terms.
func (c *MatcherCompiler) Add(from RuleList, rule int, effect verdict.Effect, mode MatchMode) *verdict.Terms {
	if mode != Suspected {
		effect = verdict.Allow
	}
	r := c.compiler.newReader()
	l := &list{effect: effect, rules: from.Rules, at: from.At, terms: from.Terms}
	r.readRule(l, rule)

	m := c.next
	bit := len(m.rules) % engine.BankSize
	if bit == 0 {
		m.tables = append(m.tables, &table{defaults: node{depth: defaultDepth}})
	}
	added := matcherRule{mode: mode}
	for _, e := range r.entries {
		added.condition = e.condition
		m.tables[len(m.tables)-1].addEntry(&entry{pattern: e.pattern, list: &list{policy: bit}})
	}
	m.rules = append(m.rules, added)
	if effect != verdict.Ask {
		return nil
	}
	return cmp.Or(l.ownTerms[int32(rule)], l.terms)
}

// Finish returns the matcher of the rules added since the last one, which belong to the
// policy of a number within a bank.
func (c *MatcherCompiler) Finish(bank, number int) *Matcher {
	m := c.next
	m.owner = &document{table: &table{bank: bank}, number: number}
	c.next = new(Matcher)
	for _, t := range m.tables {
		t.skillDefaults = t.defaults
		t.link()
	}
	return m
}

// ReadsSubject reports whether a condition so far needs [engine.AgentDocuments.Subject].
func (c *MatcherCompiler) ReadsSubject() bool { return c.compiler.conditions.readsSubject }

// SectionTerms returns the terms of a section's asks. [Compile] reports their problems.
func SectionTerms(rules *Rules) *verdict.Terms {
	if rules == nil {
		return nil
	}
	return engine.CompileTerms(rules.Approval, nil, verdict.Place{}, new(verdict.Problems))
}

// Reading is one call while it is decided and then matched, so that its arguments are
// read once. End it with Release.
type Reading struct {
	index *Index
	query query
}

// Read is [Index.Decide], and keeps what it has read of the call. Unless the answer is a
// deny, the call is well formed and can be matched.
func (x *Index) Read(selection *engine.Selection, call *Call, into *Reading) decision.Decision {
	*into = Reading{x, newQuery(call.Name)}
	if call.hasTwoForms() {
		return twoArguments.Decide(call.Name, 0)
	}
	var reason *decision.Reason
	for _, layer := range selection.Layers() {
		own, _ := x.askPolicies(layer.Bank, layer.Enforced, &into.query, selection, call)
		reason = reason.Or(own)
	}
	return x.finish(reason, &into.query, selection, call)
}

// Release ends a reading.
func (r *Reading) Release() { r.query.release() }

// IsSkill reports whether the call is of a skill, which cannot pause for approval.
func (r *Reading) IsSkill() bool { return r.query.wellFormed() && r.query.kind == skill }

// Input returns the call as expressions see it.
func (r *Reading) Input(selection *engine.Selection, call *Call) *cond.Input {
	return &r.evaluator(selection, call).in
}

func (r *Reading) evaluator(selection *engine.Selection, call *Call) *evaluator {
	return r.index.evaluatorFor(&r.query, selection, call)
}

// Match is a rule that matches a call.
type Match struct {
	Rule int
	// Doubt, if set, says why the rule could not be evaluated, and so is taken to match.
	Doubt error
	// For a rule with a command, First and Last number the first and the last of a line's
	// commands that may fit, from 1 and in the order that they start. In a loop, Last is past
	// the loop's end. Otherwise they are 0.
	First, Last int
	// Times is how many runs of commands or how many files fit, where a call has several. It is
	// otherwise 0. Endless is set if one may also run any number of times, which then counts as one.
	Times   int
	Endless bool
}

// Precedes reports whether a command that may fit this rule starts before one that may fit another.
func (m Match) Precedes(other Match) bool { return m.First > 0 && m.First < other.Last }

// Cause is Doubt for programs.
func (m Match) Cause() verdict.Cause { return causeOf(m.Doubt) }

// Match returns the rules of a matcher that match the call, in their order. It reuses a slice's memory.
func (r *Reading) Match(m *Matcher, selection *engine.Selection, call *Call, memory []Match) []Match {
	found := r.matchOwn(m, selection, call, memory[:0])
	if isAboutManyFiles(call) {
		found = r.matchFileCalls(m, selection, call, found)
	}
	if call.hasAliases() {
		found = r.matchAliases(m, selection, call, found)
	}
	return found
}

func (r *Reading) matchOwn(m *Matcher, selection *engine.Selection, call *Call, found []Match) []Match {
	for bank, t := range m.tables {
		d := r.index.document(t, 0, &r.query, selection.Tenant)
		for bit := range engine.Bits(d.named()) {
			number := bank*engine.BankSize + bit
			rule := m.rules[number]
			// The match is filled in where it stays, since copying one that was just written is slow.
			found = append(found, Match{})
			match := &found[len(found)-1]
			match.Rule = number
			matches := true
			switch {
			case rule.condition == nil:
			case rule.mode == Suspected:
				matches = r.evaluator(selection, call).suspects(rule.condition, m.owner, match)
			case rule.mode == Proven && rule.condition.input.kind == commandInput:
				matches = r.evaluator(selection, call).proves(rule.condition, m.owner)
			default:
				matches = r.evaluator(selection, call).covers(rule.condition, m.owner)
			}
			if !matches {
				found = found[:len(found)-1]
			}
		}
	}
	return found
}

// named returns the bits of a matcher's rules that name the tool.
func (d *document) named() (rules uint64) {
	for n := range d.all {
		rules |= n.all
	}
	for _, n := range d.entries {
		rules |= n.all
	}
	return rules
}

// holdsForAnyTarget is [evaluator.holds] for a whole condition.
func (e *evaluator) holdsForAnyTarget(c *condition, owner *document, v *value) (truth maybe.Truth, why error) {
	if c.targets == nil {
		return e.holds(&conditionalRule{condition: c}, owner, v)
	}
	truth = maybe.No
	for i := 0; i < len(c.targets) && truth != maybe.Yes; i++ {
		if own, ownWhy := e.holds(&conditionalRule{condition: c, target: &c.targets[i]}, owner, v); own > truth {
			truth, why = own, ownWhy
		}
	}
	return truth, why
}

func (e *evaluator) suspects(c *condition, owner *document, match *Match) (suspected bool) {
	values := e.valuesOf(c.input)
	var runs runCount
	sure := false
	for i := range values {
		v := &values[i]
		truth, why := e.holdsForAnyTarget(c, owner, v)
		switch {
		case truth == maybe.No:
			continue
		case truth == maybe.Yes && v.command == nil:
			match.Doubt = nil
			return true
		case truth == maybe.Yes:
			sure, match.Doubt = true, nil
		case !sure:
			match.Doubt = why
		}
		suspected = true
		if v.command != nil {
			lineStart := i - v.number
			match.First = cmp.Or(match.First, i+1)
			match.Last = max(match.Last, i+1, lineStart+min(int(v.command.Runs.After), len(values))+1)
			runs.add(v, match)
		} else if v.script != nil {
			// A script that does not parse may run any commands, in any order and number.
			match.First, match.Last, match.Endless = cmp.Or(match.First, i+1), max(match.Last, i+2), true
		}
	}
	return suspected
}

// runCount adds up how often the commands that fit a rule may run.
type runCount struct {
	// first is the first command, and the only one of most lines.
	first *value
	// counted holds what each place has added, once there is a second command.
	counted map[commandPlace]int
}

type commandPlace struct {
	script *script
	place  int32
}

func (c *runCount) add(v *value, match *Match) {
	match.Endless = match.Endless || v.command.Runs.Times == shell.AnyNumber
	if c.first == nil {
		c.first, match.Times = v, v.knownRuns()
		return
	}
	if c.counted == nil {
		c.counted = map[commandPlace]int{c.first.place(): c.first.knownRuns()}
	}
	if more := v.knownRuns() - c.counted[v.place()]; more > 0 {
		c.counted[v.place()] += more
		match.Times += more
	}
}

func (v *value) place() commandPlace { return commandPlace{v.script, v.command.Runs.Place} }

func (v *value) knownRuns() int {
	if v.command.Runs.Times == shell.AnyNumber {
		return 1
	}
	return int(v.command.Runs.Times)
}

func (e *evaluator) covers(c *condition, owner *document) bool {
	values := e.valuesOf(c.input)
	for i := range values {
		if values[i].incidental() {
			continue
		}
		if truth, _ := e.holdsForAnyTarget(c, owner, &values[i]); truth != maybe.Yes {
			return false
		}
	}
	return true
}

func (e *evaluator) proves(c *condition, owner *document) bool {
	values := e.valuesOf(c.input)
	for i := range values {
		v := &values[i]
		if truth, _ := e.holdsForAnyTarget(c, owner, v); truth == maybe.Yes && v.script.successes().Has(v.command) {
			return true
		}
	}
	return false
}

// successes is worked out only for a line that has the very command looked for.
func (s *script) successes() shell.Successes {
	if s.proven == nil {
		s.proven = new(s.line.Successes())
	}
	return *s.proven
}
