package egressengine

import (
	"cmp"
	"strings"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/match/hosts"
	"github.com/bylaw/bylaw/internal/match/touch"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// This file checks the hosts that a tool call names. They pass every step but the address
// profile's mode, which is left to the guard, since the tool may run on another machine.

// Applies reports whether some policy of a bank's mask has an egress section.
func (x *Index) Applies(bank int, mask uint64) bool { return x.banks[bank].present&mask != 0 }

// Section returns the rule that stands for a policy's whole egress section, which it must have.
func (x *Index) Section(bank, policy int) *decision.Reason { return x.banks[bank].sections[policy] }

// HasBans reports whether the deployment bans any URL.
func (x *Index) HasBans() bool { return x.bans != nil }

// DeniesBlocks reports whether the deployment denies any block of addresses to a kind of run.
func (x *Index) DeniesBlocks(run engine.Run) bool {
	return x.network != nil && x.network.profiles[run].anyDeniedBlock != nil
}

// Named is a host that a call names, parsed.
type Named struct {
	request
	// doubt says why the host could be any. It is empty where the host is known.
	doubt string
	// malformed refuses a host that parsers disagree on.
	malformed *decision.Reason
	// repository is as in touch.Host.
	repository string
}

// anyHost is a name that no list has, which stands for a host that is in doubt.
const anyHost = "unlisted.invalid"

// ParseNamed reads a host of a call.
func ParseNamed(host *touch.Host) (n Named) {
	var flaw hosts.Flaw
	switch {
	case host.Computed:
		n.doubt = "the shell works out " + text.Quote(host.Word) + " when it runs"
	case strings.Contains(host.Target, "://"):
		n.afterHost, flaw = n.ParseURL(host.Target, nil)
		n.isURL = !host.PartialPath
	default:
		flaw = n.ParseHost(host.Target, nil)
	}
	// The word stays out of these messages, since a URL may hold a secret.
	if flaw != hosts.OK && host.Guessed {
		n.doubt = "a word that looks like a URL " + flaw.String()
	} else if flaw != hosts.OK {
		n.malformed = badURL.WithWording("names a host or a URL that "+flaw.String(), "")
	}
	if n.doubt != "" {
		n.request = request{}
		n.ParseHost(anyHost, nil)
		return n
	}
	n.repository = host.Repository
	return n
}

// CheckPolicies adds what the policies of a bank's mask say of a host. An ask, for a host
// that is in doubt, gets the terms of its policy.
func (x *Index) CheckPolicies(bank int, mask uint64, n *Named, terms []*verdict.Terms, refusals *engine.Refusals) {
	b := x.banks[bank]
	mask &= b.present
	if mask == 0 {
		return
	}
	if n.malformed != nil {
		refusals.Add(n.malformed, false, func() *decision.Reason { return n.malformed })
		return
	}
	if reason, effect := b.answer(&n.Target, nil, mask); reason != nil && effect == verdict.Deny {
		n.refuse(reason, 0, refusals)
	} else if n.doubt != "" {
		for policy := range engine.Bits(mask) {
			n.ask(b.sections[policy].AsAsk(terms[policy]), refusals)
		}
	}
}

// CheckCapability adds what the subject's capability says of a host.
func (x *Index) CheckCapability(selection *engine.Selection, n *Named, refusals *engine.Refusals) {
	if documents := selection.Documents; documents != nil && documents.Capability != "" && x.capabilities != nil {
		if reason := x.capabilities.answer(&n.Target, nil, documents); reason != nil && reason.Effect() == verdict.Deny {
			n.refuse(reason, 0, refusals)
		}
	}
}

// CheckAddress refuses an address that nothing can open for a kind of run. A host that is in
// doubt asks only where the run has denied blocks.
func (x *Index) CheckAddress(run engine.Run, n *Named, refusals *engine.Refusals) {
	if x.network == nil {
		return
	}
	if reason, block := x.network.neverReachable(&n.Target, run); reason != nil {
		n.refuse(reason, block, refusals)
	} else if n.doubt != "" && x.DeniesBlocks(run) {
		n.ask(x.network.profiles[run].anyDeniedBlock.AsAsk(nil), refusals)
	}
}

// CheckBans adds what the bans say of a host, and reports whether it is denied.
func (x *Index) CheckBans(n *Named, refusals *engine.Refusals) (denied bool) {
	if n.malformed != nil {
		refusals.Add(n.malformed, false, func() *decision.Reason { return n.malformed })
		return true
	}
	if x.bans == nil {
		return false
	}
	ban := x.findBan(n)
	switch {
	case ban == nil && n.doubt != "":
		n.ask(mayBeBanned, refusals)
	case ban == nil:
	case !n.isURL && n.repository == "" && x.bans.find(&request{Target: n.Target, isURL: true, afterHost: "/"}, nil) == nil:
		// Only a path of the host is banned, and the call does not show its own.
		ask := ban.AsAsk(nil)
		refusals.Add(ask, true, func() *decision.Reason {
			return ask.WithWording("may reach a banned path of "+text.Quote(n.Name)+", so it needs approval", "").
				WithRemark(verdict.InDoubt, "the call does not show the path; "+engine.SpellItOut)
		})
	default:
		n.refuse(ban, 0, refusals)
		return true
	}
	return false
}

// findBan returns the ban that a host, or the repository on it, falls under, or nil.
func (x *Index) findBan(n *Named) (ban *decision.Reason) {
	if n.isURL || n.repository == "" {
		ban = x.bans.find(&n.request, nil)
	}
	if n.repository == "" {
		return ban
	}
	return ban.Or(x.bans.find(&request{Target: n.Target, isURL: true, afterHost: n.repository}, nil))
}

// neverReachable returns the refusal of an address that nothing can open for a kind of run, or nil.
func (n *network) neverReachable(target *hosts.Target, run engine.Run) (_ *decision.Reason, block uint8) {
	var unresolved hosts.Resolved
	if unresolved.Count(target) == 0 {
		return nil, 0
	}
	if _, special := classify(unresolved.Address(target, 0)); specialBlocks[special].class == never {
		return neverReachable, special
	}
	p := &n.profiles[run]
	if hits := n.Find(target, nil); hits.Deny&p.denyLists != 0 {
		return n.denial(hits, p, target, nil), 0
	}
	return nil, 0
}

// CheckUnreadable adds what the policies of a bank's mask say of a call whose hosts cannot be told.
func (x *Index) CheckUnreadable(bank int, mask uint64, why error, refusals *engine.Refusals) {
	b := x.banks[bank]
	for policy := range engine.Bits(mask & b.present) {
		addUnreadable(cmp.Or(b.unlisted[policy], b.sections[policy]), why, refusals)
	}
}

// CheckUnreadableByDeployment is [Index.CheckUnreadable] for the bans and the denied blocks.
func (x *Index) CheckUnreadableByDeployment(run engine.Run, why error, refusals *engine.Refusals) {
	if x.bans != nil {
		addUnreadable(anyBan, why, refusals)
	}
	if x.DeniesBlocks(run) {
		addUnreadable(x.network.profiles[run].anyDeniedBlock, why, refusals)
	}
}

func addUnreadable(rule *decision.Reason, why error, refusals *engine.Refusals) {
	refusals.Add(rule, true, func() *decision.Reason {
		return rule.WithWording("reaches hosts that cannot be told, so it is denied", "").WithRemark(verdict.Unreadable, "the rule cannot be evaluated: "+why.Error())
	})
}

var (
	anyBan      = bannedURL.At(verdict.Place{})
	mayBeBanned = anyBan.AsAsk(nil)
)

// sectionReason is the rule that a call meets when its host is in doubt or cannot be read.
func sectionReason(rules *Rules) *decision.Reason {
	origin := decision.Origin{Code: verdict.EgressHostDenied, Setting: "egress"}
	if len(rules.DeniedHosts) == 0 {
		return origin.At(rules.At)
	}
	origin.Setting = deniedHost.Setting
	return origin.At(rules.At.Key("denied_hosts"))
}

func (n *Named) refuse(rule *decision.Reason, block uint8, refusals *engine.Refusals) {
	refusals.Add(rule, n.doubt != "", func() *decision.Reason {
		if n.doubt != "" {
			return n.withDoubt(rule.WithWording("may reach a host that is not listed, so it is denied", ""))
		}
		message, advice := rule.Words(decision.Facts{Target: n.Name, Detail: uint32(n.Port) | uint32(block)<<16})
		return rule.WithWording("is denied, since "+message, advice)
	})
}

func (n *Named) ask(rule *decision.Reason, refusals *engine.Refusals) {
	refusals.Add(rule, true, func() *decision.Reason {
		return n.withDoubt(rule.WithWording("may reach a denied host, so it needs approval", ""))
	})
}

func (n *Named) withDoubt(reason *decision.Reason) *decision.Reason {
	return reason.WithRemark(verdict.ComputedWord, n.doubt+"; "+engine.SpellItOut)
}
