package policy

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/egress"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/routing"
	"github.com/bylaw/bylaw/tools"
)

// Set is compiled documents. It is immutable and safe for concurrent use. A nil
// or zero Set denies everything.
type Set struct {
	tools   *tools.Index
	egress  *egress.Index
	code    *code.Index
	gate    *code.Gate
	routing *routing.Index

	scopes scopeTree
	names  []string // of the policies, by number
	agents map[string]*agentIndex
	// enforcing is set when some policy is not a trial.
	enforcing bool
	// tenants is nil unless the deployment lists them.
	tenants       map[string]struct{}
	unknownTenant *verdict.Reason

	cases    []tableRow
	refusals verdict.Problems
}

// Refusals lists what loads, but should keep a change from being saved: limits
// above the deployment's ceilings.
func (s *Set) Refusals() verdict.Problems { return slices.Clone(s.orEmpty().refusals) }

// empty stands in for a nil or zero Set.
var empty = new(loader).compile()

func (s *Set) orEmpty() *Set {
	if s == nil || s.tools == nil {
		return empty
	}
	return s
}

func (l *loader) finish() (*Set, error) {
	if l.documents == 0 && len(l.unread) == 0 {
		at := verdict.Place{Position: verdict.Position{File: strings.Join(l.paths, ", ")}}
		l.problems.Add(at, "there is no document to load; a folder needs files that end in .yaml, .yml or .json")
	}
	set := l.compile()
	if problems := l.report(); len(problems) > 0 {
		return nil, problems
	}
	set.refusals = set.code.AboveCeiling()
	l.sort(set.refusals)
	return set, nil
}

func (l *loader) compile() *Set {
	l.numberPolicies()
	s := &Set{cases: l.cases, agents: l.agentsByName}
	n := len(l.policies)
	toolRules, egressRules := make([]*tools.Rules, n), make([]*egress.Rules, n)
	codeRules, routingRules := make([]*code.Rules, n), make([]*routing.Rules, n)
	runRules := make([]*code.Run, n)
	for number, placed := range l.policies {
		p, at := &placed.value, placed.at
		s.names, s.enforcing = append(s.names, p.Name), s.enforcing || p.Mode != Monitor
		s.scopes.add(member{policy: int32(number), monitor: p.Mode == Monitor}, p.Scope.demands(p.Inherit == nil || *p.Inherit))
		// The sections are copied, so that a caller's own are never written to.
		if p.Tools != nil {
			toolRules[number] = new(*p.Tools)
			toolRules[number].At = at.Key("tools")
		}
		if p.Egress != nil {
			egressRules[number] = new(*p.Egress)
			egressRules[number].At = at.Key("egress")
		}
		if p.Code != nil {
			codeRules[number] = new(*p.Code)
			codeRules[number].At = at.Key("code")
		}
		if p.Run != nil {
			runRules[number] = &code.Run{Level: p.Run.Level, At: at.Key("run")}
		}
		if p.Routing != nil {
			routingRules[number] = new(*p.Routing)
			routingRules[number].At = at.Key("routing")
		}
	}

	deployment := cmp.Or(l.deployment, &placed[Deployment]{})
	d, at := deployment.value, deployment.at
	d.Code.At = at.Key("code")
	forTools := tools.Deployment{Catalog: d.Catalog, Servers: d.Servers, At: at}
	forEgress := egress.Deployment{BannedURLs: d.BannedURLs, Network: d.Network, At: at}
	forStart := code.Platform{Connectors: d.Connectors, At: at.Key("connectors")}
	l.shareAgents(&forTools, &forEgress, &forStart)
	var errs [5]error
	s.tools, errs[0] = tools.Compile(forTools, toolRules...)
	s.egress, errs[1] = egress.Compile(forEgress, egressRules...)
	forStart.Denies = s.tools.Denies
	s.gate, errs[4] = code.CompileGate(forStart, runRules...)
	s.code, errs[2] = code.Compile(d.Code, codeRules...)
	s.routing, errs[3] = routing.Compile(routing.Deployment{Models: d.Models, At: at}, routingRules...)
	for _, err := range errs {
		problems, _ := errors.AsType[verdict.Problems](err)
		l.problems = append(l.problems, problems...)
	}
	s.listTenants(d.Tenants, at.Key("tenants"))
	return s
}

// numberPolicies orders the policies so that those of one subject share few
// banks, and so that each bank is in order of name, which breaks ties.
func (l *loader) numberPolicies() {
	slices.SortFunc(l.policies, func(a, b *placed[Policy]) int {
		for i, values := range a.value.Scope.lists() {
			if order := slices.Compare(*values, *b.value.Scope.lists()[i]); order != 0 {
				return order
			}
		}
		return strings.Compare(a.value.Name, b.value.Name)
	})
	for bank := range slices.Chunk(l.policies, verdict.BankSize) {
		slices.SortStableFunc(bank, func(a, b *placed[Policy]) int { return strings.Compare(a.value.Name, b.value.Name) })
	}
}

func (s *Set) listTenants(tenants []string, at verdict.Place) {
	if tenants == nil {
		return
	}
	s.tenants = make(map[string]struct{}, len(tenants))
	for _, tenant := range tenants {
		s.tenants[tenant] = struct{}{}
	}
	s.unknownTenant = verdict.Origin{Code: verdict.NoPolicy, Setting: "tenants", Explain: func(verdict.Facts) string {
		return "the subject has no tenant that the deployment lists"
	}}.At(at)
}

var noPolicy = verdict.Origin{Code: verdict.NoPolicy, Explain: func(verdict.Facts) string {
	return "no policy applies to the subject; check its tenant, project and agent against the policies' scopes"
}}.At(verdict.Place{})

// selectFor finds the policies that apply to a subject.
func (s *Set) selectFor(subject *Subject, into *verdict.Selection) {
	run, ok := verdict.ParseRun(subject.Run)
	if !ok {
		into.Refusal = malformed("the subject's run is " + text.Quote(subject.Run) + ", not workflow, cycle or chat")
		return
	}
	into.Tenant, into.Run = subject.Tenant, run
	if s.tenants != nil {
		if _, listed := s.tenants[subject.Tenant]; !listed {
			into.Refusal = s.unknownTenant
			return
		}
	}
	into.Agency = s.agencyOf(subject)
	if len(subject.Via)*len(subject.Groups) > 64 {
		// Repeats in one list would each walk the other again.
		once := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
		subject.Via, subject.Groups = once(subject.Via), once(subject.Groups)
	}
	if s.scopes.collect(subject, into); len(into.Layers()) > 0 {
		return
	}
	// Where policies are in force, a subject outside them all is a mistake, whatever its agent.
	if agency := into.Agency; s.enforcing || agency == nil || !agency.HasAgent() && len(agency.Preferences) == 0 {
		into.Refusal = noPolicy
	}
}

func malformed(message string) *verdict.Reason {
	return verdict.Malformed(func(verdict.Facts) string { return message })
}
