package audit

import (
	"maps"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/routing"
	"github.com/bylaw/bylaw/tools"
)

func newInventory(set *policy.Set) *inventory {
	if set == nil {
		return nil
	}
	x := &inventory{undecided: map[string][]*written{}, conditions: map[Rule]string{}}
	for entry := range set.Entries() {
		if entry.Kind() == policy.KindPolicy {
			document, at := entry.Open()
			lister{x, new(document.(policy.Policy))}.list(at)
		}
	}
	return x
}

// lister adds one policy's rules to an inventory, named as its decisions name them.
type lister struct {
	*inventory
	policy *policy.Policy
}

func (l lister) rule(effect verdict.Effect, rule Rule, at verdict.Place) {
	// A monitor policy is logged only where it is stricter, so its allows never show.
	if l.policy.Mode != policy.Monitor || effect != verdict.Allow {
		rule.Policy, rule.Source = l.policy.Name, at.Position.String()
		l.add(effect, rule, l.policy.Scope.Tenant)
	}
}

// setting adds a key of the policy if it is set. Its effect is the strictest that it gives.
func (l lister) setting(set bool, effect verdict.Effect, at verdict.Place, path ...string) {
	if set {
		l.rule(effect, Rule{Key: strings.Join(path, ".")}, at.Key(path[len(path)-1]))
	}
}

func (l lister) list(at verdict.Place) {
	if t := l.policy.Tools; t != nil {
		at := at.Key("tools")
		if t.Default != nil {
			l.setting(true, *t.Default, at, "tools", "default")
		}
		l.tools(verdict.Allow, t.Allow, at.Key("allow"))
		l.tools(verdict.Ask, t.Ask, at.Key("ask"))
		l.tools(verdict.Deny, t.Deny, at.Key("deny"))
	}
	if e := l.policy.Egress; e != nil {
		l.hosts(verdict.Allow, "allowed_hosts", e.AllowedHosts, at.Key("egress"))
		l.hosts(verdict.Deny, "denied_hosts", e.DeniedHosts, at.Key("egress"))
	}
	if c := l.policy.Code; c != nil {
		at := at.Key("code")
		l.setting(c.Enabled != nil && *c.Enabled, verdict.Allow, at, "code", "enabled")
		l.setting(c.Enabled != nil && !*c.Enabled, verdict.Deny, at, "code", "enabled")
		l.setting(c.MaxSeconds != nil, verdict.Allow, at, "code", "max_seconds")
		l.setting(c.MemoryMB != nil, verdict.Allow, at, "code", "memory_mb")
	}
	if r := l.policy.Routing; r != nil {
		at := at.Key("routing")
		l.models(routing.Lists{ProviderTypes: r.ProviderTypes, Regions: r.Regions, Configurations: r.Configurations}, "routing", at)
		for _, category := range slices.Sorted(maps.Keys(r.ByData)) {
			l.models(r.ByData[category], "routing.by_data."+strings.TrimSpace(category), at.Key("by_data").Key(category))
		}
	}
	l.setting(l.policy.Run != nil && l.policy.Run.Level != "", verdict.Deny, at.Key("run"), "run", "level")
}

func (l lister) hosts(effect verdict.Effect, key string, entries []string, section verdict.Place) {
	at := section.Key(key)
	for i, entry := range entries {
		l.rule(effect, Rule{Key: "egress." + key, Entry: strings.TrimSpace(entry)}, at.Index(i))
	}
}

func (l lister) models(lists routing.Lists, prefix string, at verdict.Place) {
	l.setting(lists.ProviderTypes != nil, verdict.Deny, at, prefix, "provider_types")
	l.setting(lists.Regions != nil, verdict.Deny, at, prefix, "regions")
	l.setting(lists.Configurations != nil, verdict.Deny, at, prefix, "configurations")
}

func (l lister) tools(effect verdict.Effect, rules []tools.Rule, list verdict.Place) {
	for i := range rules {
		namesAt := list.Index(i)
		if names := namesAt.Key("tool"); names.Written() {
			namesAt = names
		} else if len(rules) == 1 && len(rules[0].Tools) > 1 {
			namesAt = list // a list of nothing but names is one rule
		}
		matches, when := matchesOf(&rules[i]), rules[i].When
		for j, name := range rules[i].Tools {
			for _, match := range matches {
				rule := Rule{Key: strings.TrimSpace(name), Condition: digest(effect, match, when), ConditionText: conditionText(match, when)}
				l.rule(effect, rule, namesAt.Index(j))
			}
		}
	}
}

// matchesOf words what a rule looks for as its decisions do, with one item for each
// command or path, since each decides by itself.
func matchesOf(rule *tools.Rule) (matches []string) {
	for _, command := range rule.Command {
		matches = append(matches, "command "+text.Quote(strings.TrimSpace(command)))
	}
	for _, path := range rule.Path {
		matches = append(matches, "path "+text.Quote(strings.TrimSpace(path)))
	}
	switch {
	case rule.Host != nil:
		return []string{"host " + strings.Join(rule.Host, ", ")}
	case matches == nil:
		return []string{""}
	}
	return matches
}
