package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine/egressengine"
	"github.com/bylaw/bylaw/internal/match/hosts"
	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// This file covers what egress does to tool calls, where no connection shows it.

// computedHost is a call that could reach any host.
var computedHost = shellCall(`curl "$url"`)

// neverReachableURL has a multicast address, which no profile can open.
const neverReachableURL = "https://224.0.0.1/"

// diffEgressSection looks into a section that only the stricter policy has. Whatever it lists,
// it has the hosts of tool calls checked, and refuses one that is in doubt.
func diffEgressSection(p *pair) {
	if p.stricter.policy.Egress == nil || p.looser.policy.Egress != nil {
		return
	}
	terms, review := describeTerms(p.stricter.sectionTerms()), reviewOnce()
	p.add(p.stricter, "egress", p.stricter.at.Key("egress"), func(s *search, v *subjectView) expansion {
		checksHosts := func(d *document) bool { return d.policy.Egress != nil && describeTerms(d.sectionTerms()) == terms }
		hasBans := len(s.versions[s.loose].deployment.deployment.BannedURLs) > 0
		if v.anyEnforced(s.loose, checksHosts) || hasBans && terms == describeTerms(nil) {
			return noExpansion
		}
		calls := append([]sampleCall{computedHost}, v.urlCalls(neverReachableURL)...)
		showsSection := func(v *subjectView) bool {
			return s.foundIfCallIsStricter(v, calls, paths.Folders{}, func(d verdict.Decision) bool { return isByEgress(d, p.stricter) })
		}
		// Denied blocks refuse those calls too, but leave out the capability step.
		withCapability := v.subject
		withCapability.Capability = cmp.Or(withCapability.Capability, "example")
		if !showsSection(v) && !showsSection(v.viewIn(withCapability, v.setOf)) {
			review(s, computedHost.request(v.subject, paths.Folders{}), "an egress section has the hosts that tool calls name checked, and refuses one that is in doubt")
		}
		return noExpansion
	})
}

func isByEgress(d verdict.Decision, in *document) bool {
	isOwnRule := slices.Contains([]string{"egress", egressengine.AllowedHostsList, "egress.denied_hosts"}, d.Rule())
	return isOwnRule && d.Policy() == in.name || d.Code() == verdict.EgressAddressDenied || d.Code() == verdict.EgressCapabilityDenied
}

// tryToolCalls looks for a call that names a host which the loose version's address profile
// refuses. No connection shows a rule for such a host, but a profile's mode does not hold for calls.
func (h hostSearch) tryToolCalls(s *search, v *subjectView) {
	// Of a profile's lines, only its denied blocks hold for calls.
	if h.Profile != "" && !h.Deny || h.List == "network.allow" && h.Capability == "" {
		return
	}
	// A denied block holds for calls with or without an egress section.
	isDeniedBlock := h.List == egressengine.DeniedCIDRsList
	if !isDeniedBlock {
		v = v.withEgress(s.strict)
	}
	if v == nil {
		return
	}
	run := strings.TrimPrefix(h.Profile, "default")
	if h.Capability != "" || run != "" {
		subject := v.subject
		subject.Capability = cmp.Or(h.Capability, subject.Capability)
		subject.Run = run
		v = v.viewIn(subject, v.setOf)
	}
	probe := hostProbe{subjectView: v, version: s.loose, budget: s.budget, role: h.Role}
	explains := func(strict verdict.Decision) bool {
		return h.explains(strict, verdict.Decision{}, run, isDeniedBlock)
	}
	tryDestination := func(to destination) bool {
		if !s.budget.spend() {
			return true
		}
		request, loose := probe.ask(to, run, nil)
		if loose.Code() != verdict.EgressAddressDenied || !explains(v.sets[s.strict].Decide(request).Decision) {
			return false
		}
		calls := v.urlCalls(to.url(h.Path + "/"))
		if s.foundIfCallIsStricter(v, calls, paths.Folders{}, explains) {
			return true
		}
		// The tools section may refuse the samples, and still permit another call.
		call := calls[0].request(v.subject, paths.Folders{})
		if v.sets[s.loose].Decide(call).Code() == verdict.ToolForbidden && !egressengine.IsNeverReachable(to.host) && v.permitsAnyTool(s.loose) {
			h.review(s, call, "no connection shows this host rule, but it also holds for the hosts that tool calls name")
		}
		return false
	}
	found := slices.ContainsFunc(h.entries, func(e hosts.Entry) bool { return v.anyDestination(e, tryDestination) })
	if !found && isDeniedBlock {
		// A run's only block has the hosts of calls checked, even if nothing can open its addresses.
		byAddressStep := func(d verdict.Decision) bool { return d.Code() == verdict.EgressAddressDenied }
		s.foundIfCallIsStricter(v, v.urlCalls(neverReachableURL), paths.Folders{}, byAddressStep)
	}
}

// permitsAnyTool reports whether each of a version's policies has some tool that it does not deny.
func (v *subjectView) permitsAnyTool(version int) bool {
	return !v.anyEnforced(version, func(d *document) bool { return d.tools().deniesAll() })
}

// withEgress returns the view if a version checks the hosts of its calls, or else that of a larger
// subject for which it does, or nil.
func (v *subjectView) withEgress(version int) (found *subjectView) {
	hasEgress := func(d *document) bool { return d.policy.Egress != nil }
	if len(v.versions[version].deployment.deployment.BannedURLs) > 0 || v.anyEnforced(version, hasEgress) {
		return v
	}
	_ = slices.ContainsFunc(v.versions[version].withEgress, func(d *document) bool {
		return v.anySubject(v.subject, &d.scope, d.isInherited(), func(larger policy.Subject) bool {
			found = v.viewIn(larger, v.setOf)
			return true
		})
	})
	return found
}
