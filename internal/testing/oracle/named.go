package oracle

import (
	"slices"
	"strings"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// unlistedHost is one that only "*" names.
var unlistedHost = destination{host: host{name: "unlisted.invalid"}}

// readNamedHost takes a URL or a bare host.
func readNamedHost(text string) (to destination, ok bool) {
	if strings.Contains(text, "/") {
		return readDestination(policy.Request{URL: text})
	}
	return readDestination(policy.Request{Host: text})
}

// hostOpinions lists the asks and denies for the hosts that a call names.
func (s Set) hostOpinions(subject policy.Subject, t touches, policies []policy.Policy) (opinions []opinion) {
	profile := profileOf(s.Deployment.Network, subject.Run)
	takesAllSteps := len(s.Deployment.BannedURLs) > 0 || slices.ContainsFunc(policies, func(p policy.Policy) bool { return p.Egress != nil })
	if !takesAllSteps && len(profile.denied) == 0 {
		return nil
	}
	say := func(effect verdict.Effect, code verdict.Code) {
		opinions = append(opinions, opinion{Ground: Ground{code, Any, Any}, effect: effect})
	}
	if t.hostsUnreadable {
		// The rules leave the code open.
		for _, code := range []verdict.Code{verdict.InvalidRequest, verdict.EgressHostDenied, verdict.EgressBannedURL, verdict.EgressAddressDenied} {
			say(verdict.Deny, code)
		}
	}
	for _, to := range t.hosts {
		if to.computed {
			say(verdict.Ask, verdict.ApprovalRequired)
			to = unlistedHost
		}
		top := to
		top.path = "/"
		switch {
		case !s.bans(to):
		case to.path == "" && !s.bans(top):
			// Only a path of this host is banned, and the call shows none.
			say(verdict.Ask, verdict.ApprovalRequired)
		default:
			say(verdict.Deny, verdict.EgressBannedURL)
		}
		opinions = append(opinions, hostRefusals(policies, to)...)
		if takesAllSteps && !s.capabilityReaches(subject, to) {
			say(verdict.Deny, verdict.EgressCapabilityDenied)
		}
		if slices.ContainsFunc(to.addresses(), profile.neverOpens) {
			say(verdict.Deny, verdict.EgressAddressDenied)
		}
	}
	return opinions
}
