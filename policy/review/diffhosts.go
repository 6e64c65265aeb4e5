package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

func (d *differ) hostGoals(p pair) (goals []*goal) {
	mine, theirs := p.mine.hosts(), p.theirs.hosts()
	var last *goal
	add := func(in *document, rule hostRule) {
		g := p.goal(in, rule.written, rule.at)
		// ".name" is two entries, and one rule.
		twin := last
		if last = g; twin != nil && (twin.rule != g.rule || twin.at != g.at) {
			twin = nil
		}
		g.try = func(s *scene) lead {
			if g.done = twin != nil && twin.done; g.done {
				return 0
			}
			return d.searchHosts(s, g, p, rule)
		}
		goals = append(goals, g)
	}
	for _, rule := range mine.listed {
		if rule.deny && !theirs.has(rule.hostKey) {
			add(p.mine, rule)
		}
	}
	for _, rule := range theirs.listed {
		if !rule.deny && (!p.mine.isPolicy() || p.mine.limitsHosts()) && !mine.has(rule.hostKey) {
			add(p.theirs, rule)
		}
	}
	if p.mine.limitsHosts() && !p.theirs.limitsHosts() {
		add(p.mine, hostRule{written: allowedHosts, at: p.mine.at.Key("egress").Key("allowed_hosts")})
	}
	own, other := p.mine.switches(), p.theirs.switches()
	for _, key := range sorted(slices.AppendSeq(slices.Collect(maps.Keys(own)), maps.Keys(other)), itself) {
		in, setting := p.mine, own[key]
		if setting.value == other[key].value {
			continue
		}
		if setting.value == "" || p.strict == before && other[key].value != "" {
			in, setting = p.theirs, other[key]
		}
		add(in, hostRule{hostKey{capability: setting.capability}, key, setting.at})
	}
	return goals
}

func (d *document) limitsHosts() bool {
	return d.policy.Egress != nil && len(d.policy.Egress.AllowedHosts) > 0
}

// hostSwitch is a setting that bears on every host.
type hostSwitch struct {
	value, capability string
	at                verdict.Place
}

func (d *document) switches() map[string]hostSwitch {
	if d.isPolicy() {
		return nil
	}
	switches := map[string]hostSwitch{}
	for i, c := range d.agent.Capabilities {
		switches["network."+word(c.ID)+".mode"] = hostSwitch{cmp.Or(word(c.Network.Mode), "none"), word(c.ID), d.at.Key("capabilities").Index(i).Key("network").Key("mode")}
	}
	for id, access := range d.preferences.Network {
		if access.Access != nil {
			switches["network."+word(id)+".access"] = hostSwitch{access.Access.String(), word(id), d.at.Key("network").Key(id).Key("access")}
		}
	}
	for _, p := range profiles(d.deployment) {
		if p.Mode != "" {
			switches["network."+p.key+".mode"] = hostSwitch{value: word(string(p.Mode)), at: d.at.Key("network").Key(p.key).Key("mode")}
		}
	}
	return switches
}

func (d *differ) searchHosts(s *scene, g *goal, p pair, rule hostRule) (leads lead) {
	isDeployment := g.in.kind == policy.KindDeployment
	r := reach{scene: s, side: g.loose(), allowance: &g.allowance, hostRule: rule}
	r.everyRoute = rule.deny && rule.Block.IsValid() || isDeployment && (!rule.deny || rule.Name == "" && rule.setting != "banned_urls")
	r.each(func(request policy.Request, looser verdict.Decision) bool {
		stricter := s.sets[g.strict].Decide(request)
		var blamed bool
		switch stricter.Code() {
		case verdict.NoPolicy:
			blamed = true
		case verdict.EgressHostDenied:
			blamed = p.mine.isPolicy() && stricter.Policy() == p.mine.name && (stricter.Rule() == allowedHosts) != rule.deny
		case verdict.EgressCapabilityDenied:
			blamed = rule.capability != ""
		case verdict.EgressBannedURL:
			blamed = rule.setting == "banned_urls"
		case verdict.EgressAddressDenied:
			// A profile's own lines bear only on its runs, and its mode on what nothing opens.
			if rule.setting == "" && strings.HasPrefix(looser.Rule(), "network.") {
				return false
			}
			profile, _, _ := strings.Cut(strings.TrimPrefix(cmp.Or(rule.setting, rule.written), "network."), ".")
			blamed = isDeployment && (stricter.Rule() == "network.denied_cidrs") == rule.deny && rule.setting != "banned_urls" &&
				(rule.deny || profile == "allow" || profile == cmp.Or(request.Subject.Run, "default"))
		}
		if blamed {
			d.found(g, request)
		}
		return blamed
	})
	if _, hidden := r.refusals[verdict.EgressCapabilityDenied]; hidden {
		leads = aPreference
	}
	if rule.capability != "" {
		leads |= agentsTenant
	}
	return leads
}
