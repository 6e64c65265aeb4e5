package model

import (
	"slices"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

var toolCodes = map[verdict.Effect]verdict.Code{
	verdict.Deny: verdict.ToolForbidden,
	verdict.Ask:  verdict.ApprovalRequired,
}

// A toolRule is one name under one effect. A default is the rule that names every tool.
type toolRule struct {
	names   toolSet
	effect  verdict.Effect
	written string
}

func (r toolRule) isDefault() bool {
	return r.names.kind == ""
}

func readToolRules(section *tools.Rules, servers catalog) []toolRule {
	if section == nil {
		return nil
	}
	var rules []toolRule
	if section.Default != nil {
		rules = append(rules, toolRule{effect: *section.Default, written: "tools.default"})
	}
	read := func(effect verdict.Effect, list []tools.Rule) {
		for _, rule := range list {
			for _, name := range rule.Tools {
				rules = append(rules, toolRule{servers.place(readToolSet(name)), effect, name})
			}
		}
	}
	read(verdict.Allow, section.Allow)
	read(verdict.Ask, section.Ask)
	read(verdict.Deny, section.Deny)
	return rules
}

// A rulebook is the tool rules of each policy as one tenant sees them. A binding
// stands for too many calls to read them anew for each.
type rulebook map[*tools.Rules][]toolRule

func (s Set) rulebook(servers catalog) rulebook {
	book := rulebook{}
	for _, p := range s.Policies {
		book[p.Tools] = readToolRules(p.Tools, servers)
	}
	return book
}

func (s Set) toolActions(r policy.Request) ([]action, bool) {
	call, ok := readRequested(r.Tool)
	servers := s.catalogOf(r.Subject.Tenant)
	return []action{s.rulebook(servers).call(servers.place(call))}, ok && call.exact
}

func (book rulebook) call(call toolSet) action {
	return func(policies []policy.Policy) Answer {
		var opinions []opinion
		for _, p := range policies {
			for _, rule := range mostSpecific(book[p.Tools], call) {
				ground := Ground{toolCodes[rule.effect], p.Name, rule.written}
				opinions = append(opinions, opinion{ground, rule.effect, rule.isDefault()})
			}
		}
		answer := strictest(opinions, Ground{})
		if call.kind == "skill" && answer.Effect == verdict.Ask {
			answer.Effect = verdict.Deny
			for i := range answer.Grounds {
				answer.Grounds[i].Code = verdict.SkillCannotAsk
			}
		}
		return answer
	}
}

// mostSpecific returns the rules that match a call and have no more specific match.
func mostSpecific(rules []toolRule, call toolSet) (deciding []toolRule) {
	for _, rule := range rules {
		beats := func(other toolRule) bool {
			return other.names.contains(call) && rule.names.contains(other.names) && !other.names.contains(rule.names)
		}
		if rule.names.contains(call) && !slices.ContainsFunc(rules, beats) {
			deciding = append(deciding, rule)
		}
	}
	return deciding
}
