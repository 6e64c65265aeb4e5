package oracle

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/session"
	"github.com/bylaw/bylaw/tools"
)

// The model of session sections keeps no counts and no marks. It keeps all that has happened,
// and reads it again for each call. It knows calls with the arguments "amount" and "to", the
// conditions "args.amount > N" and "tool.name == NAME", the sum "args.amount", and words that spaces
// divide. It knows aliases, patches that update and add files, and in a quota the command
// "git push", in lines whose parts are joined by " && " and may be loops.

// History is all that has happened under one set.
type History struct {
	Set
	Now time.Time
	// Calls lists those that were let through.
	Calls []PastCall
	// Said lists the users' own words.
	Said []policy.Request
	// Grants lists all that were given.
	Grants []Grant
}

// PastCall is a call that was let through.
type PastCall struct {
	policy.Request
	At        time.Time
	Succeeded bool
	Result    string
}

// Decide answers a tool call, as if there were no grants, and notes nothing. Only enforced policies may have tool rules.
func (h *History) Decide(r policy.Request) Answer {
	answer := h.Set.Decide(r)
	if answer.Effect == verdict.Deny {
		return answer
	}
	enforced, trials := h.applying(r.Subject)
	for _, p := range enforced {
		answer = answer.tightened(h.objections(p, r))
	}
	for _, p := range trials {
		if slices.ContainsFunc(h.objections(p, r), func(o opinion) bool { return o.effect < answer.Effect }) {
			answer.Monitored = append(answer.Monitored, p.Name)
		}
	}
	answer.Monitored = distinct(answer.Monitored)
	return answer
}

func (h *History) objections(p policy.Policy, r policy.Request) (all []opinion) {
	if p.Session == nil {
		return nil
	}
	object := func(effect verdict.Effect, code verdict.Code) {
		if effect == verdict.Ask && code != verdict.SessionNeeded {
			code = verdict.ApprovalRequired
		}
		all = append(all, opinion{Ground: Ground{code, p.Name, Any}, effect: effect})
	}
	for _, q := range p.Session.Quotas {
		effect := verdict.Deny
		if q.Then != nil {
			effect = *q.Then
		}
		switch {
		case !mayMatch(q.Rule, r):
		case slices.Contains(sharers(q, r), ""):
			object(effect, verdict.SessionNeeded)
		case !h.hasRoom(p, q, r):
			object(effect, verdict.QuotaExceeded)
		}
	}
	for effect, rules := range [...][]session.Rule{verdict.Deny: p.Session.Deny, verdict.Ask: p.Session.Ask} {
		for _, rule := range rules {
			switch {
			case !mayMatch(rule.Rule, r):
			case r.Subject.Session == "":
				object(verdict.Effect(effect), verdict.SessionNeeded)
			case h.holdsNow(p, rule, r):
				object(verdict.Effect(effect), verdict.SessionForbidden)
			}
		}
	}
	return all
}

// sharers returns the call's value for each key of a quota's per.
func sharers(q session.Quota, r policy.Request) (values []string) {
	s := r.Subject
	byKey := map[string]string{
		"session": s.Session, "user": s.User, "agent": s.Agent, "project": s.Project, "tenant": s.Tenant,
		"tool": lower(r.Tool), "call": lower(r.Tool) + " " + string(r.Args),
	}
	if q.Per == nil {
		return []string{s.Session}
	}
	for _, key := range q.Per {
		values = append(values, byKey[key])
	}
	return values
}

func (h *History) hasRoom(p policy.Policy, q session.Quota, r policy.Request) bool {
	total := sizeOf(q, r)
	if total == nil || *q.Max == 0 || q.Command != nil && strings.Contains(sessionArgumentsOf(r).Command, "while") {
		return false
	}
	window, _ := time.ParseDuration(q.Window)
	for _, past := range h.callsUnder(p, r.Subject.Tenant) {
		inWindow := q.Window == "" || h.Now.Sub(past.At) < window
		size := sizeOf(q, past.Request)
		if inWindow && size != nil && mayMatch(q.Rule, past.Request) && slices.Equal(sharers(q, past.Request), sharers(q, r)) {
			total.Add(total, size)
		}
	}
	most, _ := new(big.Rat).SetString(strconv.FormatFloat(*q.Max, 'f', -1, 64))
	return total.Cmp(most) <= 0
}

// sizeOf returns nil for an amount that is missing or negative.
func sizeOf(q session.Quota, r policy.Request) *big.Rat {
	times := big.NewRat(int64(timesMatched(q.Rule, r)), 1)
	if q.Sum == "" {
		return times
	}
	size, isNumber := new(big.Rat).SetString(sessionArgumentsOf(r).Amount.String())
	if !isNumber || size.Sign() < 0 {
		return nil
	}
	return size.Mul(size, times)
}

// callsUnder returns a tenant's calls that a policy applied to.
func (h *History) callsUnder(p policy.Policy, tenant string) []PastCall {
	return slices.DeleteFunc(slices.Clone(h.Calls), func(c PastCall) bool { return c.Subject.Tenant != tenant || !applies(p, c.Subject) })
}

func (h *History) holdsNow(p policy.Policy, rule session.Rule, r policy.Request) bool {
	earlier := slices.DeleteFunc(h.callsUnder(p, r.Subject.Tenant), func(c PastCall) bool { return c.Subject.Session != r.Subject.Session })
	notBegun := func(mark string) bool {
		return !slices.ContainsFunc(earlier, func(c PastCall) bool {
			return slices.ContainsFunc(p.Session.Marks[mark], func(m tools.Rule) bool { return mayMatch(m, c.Request) })
		})
	}
	notDone := func(mark string) bool {
		return !slices.ContainsFunc(earlier, func(c PastCall) bool { return c.succeededUnder(p.Session.Marks[mark], true) })
	}
	if slices.ContainsFunc(rule.After, notBegun) || rule.Before != nil && !slices.ContainsFunc(rule.Before, notDone) {
		return false
	}
	words := wordsIn(sessionArgumentsOf(r).To)
	if !slices.Contains(rule.UnlessTrusted, "to") || len(words) == 0 {
		return true
	}
	trusted := h.trustedWords(p, r.Subject, earlier)
	return slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(trusted, word) })
}

func (h *History) trustedWords(p policy.Policy, s policy.Subject, earlier []PastCall) (words []string) {
	for _, said := range h.Said {
		enforced, trials := h.applying(said.Subject)
		isKept := slices.ContainsFunc(slices.Concat(enforced, trials), func(p policy.Policy) bool { return p.Session != nil })
		if isKept && said.Subject.Tenant == s.Tenant && said.Subject.Session == s.Session {
			words = append(words, wordsIn(said.Trust)...)
		}
	}
	for _, c := range earlier {
		if c.succeededUnder(p.Session.Trusted, false) {
			echoed := wordsIn(sessionArgumentsOf(c.Request).To)
			words = append(words, slices.DeleteFunc(wordsIn(c.Result), func(word string) bool { return slices.Contains(echoed, word) })...)
		}
	}
	return words
}

func wordsIn(text string) []string { return strings.Fields(lower(text)) }

func (c PastCall) succeededUnder(rules []tools.Rule, oneFileWillDo bool) bool {
	// A success counts as an allow would, and so only under the call's own name.
	c.Aliases = nil
	return c.Succeeded && slices.ContainsFunc(rules, func(rule tools.Rule) bool {
		if !namesCall(rule, c.Tool) {
			// The call that a patch stands for has only the file's path as an argument.
			return oneFileWillDo && rule.When == "" && mayMatch(rule, c.Request)
		}
		inDoubt := strings.HasPrefix(rule.When, "args.") && sessionArgumentsOf(c.Request).Amount == ""
		return mayMatch(rule, c.Request) && !inDoubt
	})
}

// mayMatch is also true where the rule's condition cannot be evaluated.
func mayMatch(rule tools.Rule, r policy.Request) bool { return timesMatched(rule, r) > 0 }

func namesCall(rule tools.Rule, tool string) bool {
	return slices.ContainsFunc(rule.Tools, func(name string) bool { return readToolSet(name).contains(readToolSet(tool)) })
}

// timesMatched counts a call under whichever of its names gives the most, and never under two.
func timesMatched(rule tools.Rule, r policy.Request) int {
	times := timesMatchedByName(rule, r)
	// A rule for the tool's whole kind is about the call's own name alone.
	kind := toolSet{kind: readToolSet(r.Tool).kind}
	rule.Tools = slices.DeleteFunc(slices.Clone(rule.Tools), func(name string) bool { return readToolSet(name).contains(kind) })
	for _, r.Tool = range r.Aliases {
		if namesCall(rule, r.Tool) {
			times = max(times, timesMatchedByName(rule, r))
		}
	}
	return times
}

// timesMatchedByName counts a patch's files, or a line's runs. A loop of no known length counts as one.
func timesMatchedByName(rule tools.Rule, r policy.Request) (times int) {
	args := sessionArgumentsOf(r)
	if !namesCall(rule, r.Tool) {
		files, _ := readPatch(args.Patch)
		for _, f := range files {
			if namesCall(rule, f.tool) {
				times++
			}
		}
		return times
	}
	if !whenMayHold(rule, r) {
		return 0
	}
	if rule.Command == nil {
		return 1
	}
	for part := range strings.SplitSeq(args.Command, " && ") {
		rounds := 1
		if words, isLoop := strings.CutPrefix(part, "for i in "); isLoop {
			words, _, _ = strings.Cut(words, ";")
			rounds = len(strings.Fields(words))
		}
		times += rounds * strings.Count(part, "git push")
	}
	return times
}

func whenMayHold(rule tools.Rule, r policy.Request) bool {
	if name, isAboutName := strings.CutPrefix(rule.When, "tool.name == "); isAboutName {
		return name == strconv.Quote(readToolSet(r.Tool).tool)
	}
	amount, err := sessionArgumentsOf(r).Amount.Float64()
	if rule.When == "" || err != nil {
		return true
	}
	least, err := strconv.ParseFloat(strings.TrimPrefix(rule.When, "args.amount > "), 64)
	if err != nil {
		panic("the model does not know the condition " + rule.When)
	}
	return amount > least
}

type sessionArguments struct {
	Amount  json.Number `json:"amount,omitempty"`
	To      string      `json:"to,omitempty"`
	Command string      `json:"command,omitempty"`
	Patch   string      `json:"patch,omitempty"`
}

func sessionArgumentsOf(r policy.Request) (args sessionArguments) {
	if err := json.Unmarshal(r.Args, &args); err != nil {
		panic(err)
	}
	return args
}
