package sessionengine

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"sync"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/read/args"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Plan is what the selected sections need to know to decide one call, and will note if it
// is let through. Making it is pure. It is not safe for concurrent use.
type Plan struct {
	// These are copies, so that the caller's stay on its stack.
	subject   verdict.Subject
	selection engine.Selection
	call      toolengine.Call
	hasStore  bool
	// lacking has the keys that the subject has no value for.
	lacking per

	// byTools is the answer without the session sections.
	byTools decision.Decision
	id      ID
	isSkill bool

	update Update
	// undecidable lists the rules that need a key which the subject lacks.
	undecidable []objection
	quotas      []plannedQuota
	rules       []plannedRule
	// marks numbers the records to set, and openCall the call's own, or is -1.
	marks    []int
	openCall int
	// onSuccess is what reporting the call successful will do.
	onSuccess openCall
	// enforced is set if a policy that is not a trial needs the store.
	enforced bool

	// These belong to the step in progress.
	admit      func(context.Context, Outcome) (bool, error)
	admitError error
	outcome    Outcome

	// The rest is memory that one call leaves for the next.
	reading     toolengine.Reading
	matches     []toolengine.Match
	lastSharers string
}

// objection is a rule that holds against a call.
type objection struct {
	reason  *decision.Reason
	monitor bool
}

type plannedQuota struct {
	*quota
	match   toolengine.Match
	monitor bool
	record  int
	size    amount
	// unknown says why the call has no amount.
	unknown error
	call    digest // with per: call

	// These are what the step in progress has read of the record.
	live    count
	used    amount
	hasRoom bool
}

type plannedRule struct {
	*rule
	match   toolengine.Match
	monitor bool
	// words is those of the arguments that could lift the rule, and trusted numbers the
	// records to look for them in.
	words   []wanted
	trusted [2]int
	// setInLine lists the marks that an earlier command of the same line sets.
	setInLine []*mark
}

var plans = sync.Pool{New: func() any {
	p := new(Plan)
	p.update.Apply = p.apply
	return p
}}

// Release lets a later plan reuse this one's memory.
func (p *Plan) Release() {
	clear(p.update.Records)
	clear(p.rules)
	p.call = toolengine.Call{}
	p.update.Records = p.update.Records[:0]
	p.undecidable = p.undecidable[:0]
	p.quotas = p.quotas[:0]
	p.rules = p.rules[:0]
	p.marks = p.marks[:0]
	p.onSuccess = openCall{}
	p.outcome = Outcome{}
	p.enforced, p.admit, p.admitError = false, nil, nil
	plans.Put(p)
}

// Plan decides a call by the tool rules, and matches it against the sections. A nil subject
// stands for having no store. With an id, the call can be reported by [Done].
func (s *Selected) Plan(subject *verdict.Subject, call *toolengine.Call, callID string) *Plan {
	p := plans.Get().(*Plan)
	p.openCall = -1
	p.byTools = s.Tools.Read(&s.Selection, call, &p.reading).WithRevision(s.Revision)
	defer p.reading.Release()
	if p.byTools.Effect == verdict.Deny {
		return p
	}
	p.selection = s.Selection
	p.call = *call
	p.id, p.hasStore, p.isSkill = ID{}, subject != nil, p.reading.IsSkill()
	if p.hasStore {
		p.subject = *subject
		p.id, p.lacking = ID{subject.Tenant, subject.Session}, lackingKeys(subject)
	}
	notesCall := callID != "" && p.id.Session != ""
	for policy, monitor := range s.policies {
		in := planner{p, policy, monitor}
		in.addMatches(notesCall)
	}
	// Any id of the host's is noted, so that a report of one call is not taken for another's.
	if notesCall && (!IsOwnCallID(callID) || p.onSuccess.matters()) {
		p.openCall = p.record(p.id.Session, openCallRecord, callID)
	}
	if p.onSuccess.Trusts != nil {
		p.onSuccess.noteArguments(p.id, call)
	}
	return p
}

// ByTools returns the answer of the tool rules alone.
func (p *Plan) ByTools() verdict.Decision { return verdict.Decision(p.byTools) }

// record returns the number of one of the tenant's records, which it adds if need be.
func (p *Plan) record(session, name, part string) int {
	for i := range p.update.Records {
		if r := &p.update.Records[i]; r.Name == name && r.Part == part && r.Session == session {
			return i
		}
	}
	p.update.Records = append(p.update.Records, Record{})
	added := &p.update.Records[len(p.update.Records)-1]
	added.Tenant, added.Session, added.Name, added.Part = p.id.Tenant, session, name, part
	return len(p.update.Records) - 1
}

func (p *Plan) sessionRecord(name string) int { return p.record(p.id.Session, name, "") }

// planner adds one policy's part to a plan.
type planner struct {
	*Plan
	policy  *policy
	monitor bool
}

func (p *planner) addMatches(notesCall bool) {
	before, firstRule := len(p.update.Records), len(p.rules)
	p.matches = p.reading.Match(p.policy.matcher, &p.selection, &p.call, p.matches)
	for i := range p.matches {
		match := &p.matches[i]
		switch u := &p.policy.uses[match.Rule]; {
		case u.quota != nil:
			p.addQuota(u.quota, match)
		case u.rule != nil:
			p.addRule(u.rule, match)
		case p.id.Session == "":
		case u.onStart != nil:
			p.marks = append(p.marks, p.sessionRecord(u.onStart.started))
			noteMarkInLine(p.rules[firstRule:], u.onStart, *match)
		case !notesCall:
		case u.onSuccess != nil:
			p.onSuccess.Marks = appendNew(p.onSuccess.Marks, u.onSuccess.succeeded)
		case u.trusted:
			p.onSuccess.Trusts = appendNew(p.onSuccess.Trusts, p.policy.words)
		}
	}
	needsStore := notesCall || len(p.update.Records) > before
	p.enforced = p.enforced || needsStore && !p.monitor
}

// noteMarkInLine tells the rules that match a later command of a line of a mark that an earlier
// one sets. Otherwise joining two calls into one line would get round an "after". It relies
// on a policy's rules being matched before its marks.
func noteMarkInLine(rules []plannedRule, m *mark, match toolengine.Match) {
	for i := range rules {
		if r := &rules[i]; match.Precedes(r.match) {
			r.setInLine = append(r.setInLine, m)
		}
	}
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// lacksKey notes a rule as undecidable if there is no store, or the subject lacks one of some keys.
func (p *planner) lacksKey(keys per, r *refusals) bool {
	if !p.hasStore {
		p.undecidable = append(p.undecidable, objection{r.needsState, p.monitor})
		return true
	}
	lacking := keys & p.lacking
	if lacking != 0 {
		word := perWords[bits.TrailingZeros8(uint8(lacking))]
		p.undecidable = append(p.undecidable, objection{r.needsState.WithRemark("", "the subject has no "+word), p.monitor})
	}
	return lacking != 0
}

func lackingKeys(s *verdict.Subject) per {
	ifEmpty := func(value string, key per) per {
		if value == "" {
			return key
		}
		return 0
	}
	return ifEmpty(s.Session, perSession) | ifEmpty(s.User, perUser) | ifEmpty(s.Agent, perAgent) |
		ifEmpty(s.Project, perProject) | ifEmpty(s.Tenant, perTenant)
}

var (
	errNegative = errors.New("it is negative")
	errEndless  = errors.New("the line does not say how often its command runs; write each run out")
)

func (p *planner) addQuota(q *quota, match *toolengine.Match) {
	if p.lacksKey(q.per, &q.refusals) {
		return
	}
	p.quotas = append(p.quotas, plannedQuota{})
	planned := &p.quotas[len(p.quotas)-1]
	planned.quota, planned.monitor, planned.size = q, p.monitor, oneCall
	planned.match = *match
	if q.sum != nil {
		planned.size, planned.unknown = p.amount(q)
	}
	if match.Times > 1 {
		planned.size = planned.size.times(match.Times)
	}
	if match.Endless && planned.unknown == nil {
		planned.unknown = errEndless
	}
	owner, part := ID{Tenant: p.id.Tenant}, ""
	if q.per&perSession != 0 {
		owner.Session = p.id.Session
	}
	if q.per&^(perSession|perTenant) != 0 {
		if q.per&perCall != 0 {
			planned.call = digestOf(owner, fold.Lower(p.call.Name), args.Canonical(argumentsOf(&p.call)))
		}
		part = p.sharers(q.per, planned.call)
	}
	planned.record = p.record(owner.Session, q.record, part)
}

func (p *planner) amount(q *quota) (amount, error) {
	number, err := q.sum.Eval(p.reading.Input(&p.selection, &p.call))
	switch {
	case err != nil:
		return amount{}, err
	case number < 0 || math.IsNaN(number):
		return amount{}, errNegative
	}
	return amountOf(number), nil
}

// sharers says whose a count is, within its session or tenant, as in `user=3:ada`. The
// lengths keep one value from passing for two.
func (p *planner) sharers(keys per, call digest) string {
	part := make([]byte, 0, 128)
	add := func(key per, word, value string) {
		if keys&key != 0 {
			part = strconv.AppendInt(append(append(part, word...), '='), int64(len(value)), 10)
			part = append(append(part, ':'), value...)
		}
	}
	add(perUser, "user", p.subject.User)
	add(perAgent, "agent", p.subject.Agent)
	add(perProject, "project", p.subject.Project)
	if keys&perCall != 0 {
		add(perCall, "call", strconv.Itoa(int(binary.LittleEndian.Uint16(call[:])%callGroups)))
	} else if keys&perTool != 0 {
		add(perTool, "tool", fold.Lower(p.call.Name))
	}
	// One caller's calls mostly follow each other, and then this allocates nothing.
	if string(part) != p.lastSharers {
		p.lastSharers = string(part)
	}
	return p.lastSharers
}

// argumentsOf returns a call's arguments as JSON. All that have none that can be written
// count as the same call.
func argumentsOf(call *toolengine.Call) []byte {
	if call.Args == nil && len(call.JSON) <= args.MaxSize {
		return call.JSON
	}
	if call.Args != nil {
		if written, err := args.Marshal(call.Args); err == nil {
			return written
		}
	}
	return []byte(unreadableArguments)
}

const unreadableArguments = "unreadable"

func (p *planner) addRule(r *rule, match *toolengine.Match) {
	if p.lacksKey(perSession, &r.refusals) {
		return
	}
	p.rules = append(p.rules, plannedRule{})
	planned := &p.rules[len(p.rules)-1]
	planned.rule, planned.monitor = r, p.monitor
	planned.match = *match
	for _, m := range r.after {
		p.sessionRecord(m.started)
	}
	for _, m := range r.before {
		p.sessionRecord(m.succeeded)
	}
	if r.unlessTrusted != nil {
		planned.words = p.wordsOf(r.unlessTrusted)
	}
	if planned.words != nil {
		planned.trusted = [2]int{p.sessionRecord(userWordsRecord), p.sessionRecord(p.policy.words)}
	}
}

// wordsOf returns the words of some arguments, or nil unless all can be read.
func (p *planner) wordsOf(names []string) []wanted {
	object, err := p.reading.Input(&p.selection, &p.call).Args.Object()
	words := newWordList(p.id, maxCallWords)
	for i := 0; i < len(names) && err == nil; i++ {
		err = words.addMember(object, names[i])
	}
	if err != nil || words.incomplete {
		return nil
	}
	return words.wanted()
}
