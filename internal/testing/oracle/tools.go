package oracle

import (
	"maps"
	"slices"

	"github.com/bylaw/bylaw/files"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

var (
	policyCodes     = map[verdict.Effect]verdict.Code{verdict.Deny: verdict.ToolForbidden, verdict.Ask: verdict.ApprovalRequired}
	preferenceCodes = map[verdict.Effect]verdict.Code{verdict.Deny: verdict.ToolBlocked, verdict.Ask: verdict.ApprovalRequired}
)

// A rulebook is the tool rules as one subject sees them. A binding stands for
// too many calls to read them anew for each.
type rulebook struct {
	policies map[sections][]toolRule
	// layers is all that can give a preference, in order. The agent's declared tools are one.
	layers         [][]toolRule
	declared       []toolRule
	all            []toolRule
	foreignServers []string
}

// sections is all of a policy that its tool rules depend on.
type sections struct {
	tools *tools.Rules
	files *files.Rules
}

func sectionsOf(p policy.Policy) sections {
	return sections{p.Tools, p.Files}
}

func (s Set) rulebook(subject policy.Subject, servers catalog) rulebook {
	book := rulebook{policies: map[sections][]toolRule{}, declared: declaredRules(s.agentOf(subject))}
	book.foreignServers = s.foreignServers(subject.Tenant)
	for _, p := range s.Policies {
		if _, read := book.policies[sectionsOf(p)]; read {
			continue
		}
		rules := readToolRules(p.Tools, servers)
		for i := range rules {
			rules[i].files = p.Files
		}
		book.policies[sectionsOf(p)] = rules
	}
	for _, p := range s.preferencesOf(subject) {
		book.layers = append(book.layers, readToolRules(p.Tools, servers))
	}
	builtIn := readToolRules(builtInDefaults, nil)
	for i := range builtIn {
		builtIn[i].written = Any
	}
	book.layers = append(book.layers, book.declared, builtIn)
	book.all = slices.Concat(slices.AppendSeq(slices.Clone(book.layers), maps.Values(book.policies))...)
	return book
}

func (s Set) toolActions(r policy.Request) ([]action, bool) {
	call, ok := readRequested(r.Tool)
	servers := s.catalog()
	u, book := s.useOf(r, servers), s.rulebook(r.Subject, servers)
	byToolRules := book.call(u.tool, u.readings)
	return []action{func(policies []policy.Policy) Answer {
		touched := u.touches(book.naming(u.tool, policies))
		opinions := s.hostOpinions(r.Subject, touched, policies)
		for _, p := range policies {
			opinions = append(opinions, touched.fileOpinions(p)...)
		}
		for _, alias := range r.Aliases {
			opinions = append(opinions, book.aliasOpinions(u, servers.place(readToolSet(alias)), policies)...)
		}
		for _, one := range u.fileCalls() {
			opinions = append(opinions, book.aliasOpinions(one, one.tool, policies)...)
		}
		return neverAskingForASkill(call, byToolRules(policies).tightened(opinions))
	}}, ok && call.exact
}

// naming lists the rules that name a call, in some policies and in the subject's preferences.
func (book rulebook) naming(call toolSet, policies []policy.Policy) []toolRule {
	rules := slices.Concat(book.layersNaming(call)...)
	for _, p := range withoutRepeats(policies) {
		rules = append(rules, naming(book.policies[sectionsOf(p)], call)...)
	}
	return rules
}

// withoutRepeats keeps one of the policies that share all that they say of calls, as a crowd does.
func withoutRepeats(policies []policy.Policy) (kept []policy.Policy) {
	for _, p := range policies {
		same := func(other policy.Policy) bool { return sectionsOf(other) == sectionsOf(p) && other.Egress == p.Egress }
		if !slices.ContainsFunc(kept, same) {
			kept = append(kept, p)
		}
	}
	return kept
}

// call decides every reading of a call, and takes the strictest.
func (book rulebook) call(call toolSet, readings func([]toolRule) []reading) action {
	if call.kind == "mcp" && slices.Contains(book.foreignServers, call.group) {
		return otherTenant("servers")
	}
	preferences := book.preferences(call, readings)
	// Many policies share a section, and each is asked more than once.
	said := map[sections][]toolRule{}
	for section, rules := range book.policies {
		rules = naming(rules, call)
		for _, read := range readings(rules) {
			deciding, floors := consult(rules, read)
			said[section] = slices.Concat(said[section], deciding, floors)
		}
	}

	return func(policies []policy.Policy) Answer {
		opinions := slices.Clone(preferences)
		for _, p := range policies {
			for _, rule := range said[sectionsOf(p)] {
				o := opinion{Ground{policyCodes[rule.effect], p.Name, rule.written}, rule.effect, byRule}
				if rule.isDefault() {
					o.standing = byDefault
				}
				opinions = append(opinions, o)
			}
		}
		return neverAskingForASkill(call, strictest(opinions, Ground{}))
	}
}

func neverAskingForASkill(call toolSet, answer Answer) Answer {
	if call.kind == "skill" && answer.Effect == verdict.Ask {
		answer.Effect = verdict.Deny
		for i := range answer.Grounds {
			answer.Grounds[i].Code = verdict.SkillCannotAsk
		}
	}
	return answer
}

func (book rulebook) preferences(call toolSet, readings func([]toolRule) []reading) (opinions []opinion) {
	if call.kind == "capability" && len(naming(book.declared, call)) == 0 {
		return []opinion{{Ground{verdict.ToolUndeclared, Any, Any}, verdict.Deny, byPreference}}
	}
	layers := book.layersNaming(call)
	for _, read := range readings(slices.Concat(layers...)) {
		for _, rule := range preference(layers, read) {
			opinions = append(opinions, opinion{Ground{preferenceCodes[rule.effect], Any, rule.written}, rule.effect, byPreference})
		}
	}
	return opinions
}

func (book rulebook) layersNaming(call toolSet) (layers [][]toolRule) {
	for _, layer := range book.layers {
		layers = append(layers, naming(layer, call))
	}
	return layers
}
