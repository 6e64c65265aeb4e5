package oracle

import (
	"slices"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// aliasOpinions returns the asks and denies of some policies, and of the preferences, that hold
// for a call under one of its aliases, or as the edit or the write of one of its files.
func (book rulebook) aliasOpinions(call use, alias toolSet, policies []policy.Policy) (opinions []opinion) {
	// A default, or a rule for the tool's whole kind, is about the call's own name.
	namesAlias := func(r toolRule) bool { return !r.names.contains(toolSet{kind: call.tool.kind}) }
	refuses := func(r toolRule) bool { return namesAlias(r) && r.effect != verdict.Allow }
	bearing := func(rules []toolRule) []toolRule {
		return where(naming(rules, alias), func(r toolRule) bool { return r.isPlain() || namesAlias(r) })
	}
	if slices.Contains(book.foreignServers, alias.group) {
		// No tenant can tell which catalog entry another's server is from.
		alias.entries = nil
	}
	renamed := call
	renamed.tool = alias

	for _, p := range policies {
		rules := bearing(book.policies[sectionsOf(p)])
		for _, read := range renamed.readings(rules) {
			deciding, floors := consult(rules, read)
			for _, rule := range where(slices.Concat(deciding, floors), refuses) {
				opinions = append(opinions, opinion{Ground{policyCodes[rule.effect], p.Name, rule.written}, rule.effect, byRule})
			}
		}
	}
	var layers [][]toolRule
	for _, layer := range book.layers {
		layers = append(layers, bearing(layer))
	}
	for _, read := range renamed.readings(slices.Concat(layers...)) {
		for _, layer := range layers {
			// A layer's default softens its denies that are in doubt, but hides no lower layer.
			deciding, floors := consult(layer, read)
			for _, rule := range where(slices.Concat(deciding, floors), refuses) {
				opinions = append(opinions, opinion{Ground{preferenceCodes[rule.effect], Any, rule.written}, rule.effect, byPreference})
			}
			if slices.ContainsFunc(deciding, namesAlias) {
				break
			}
		}
	}
	return opinions
}
