package egressengine

import (
	"cmp"
	"math/bits"
	"net/netip"
	"slices"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/match/hosts"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Network says which addresses each kind of run may reach. Link-local,
// multicast, unspecified and cloud metadata addresses are never reachable.
type Network struct {
	// DeniedCIDRs are refused whatever else is written.
	DeniedCIDRs []string `json:"denied_cidrs,omitzero" bylaw:"free,host"`
	// Allow holds for every profile.
	Allow []Opening `json:"allow,omitzero"`

	// Workflow is closed unless set. Cycle, which also serves chat, and Default
	// are public.
	Workflow Profile `json:"workflow,omitzero"`
	Cycle    Profile `json:"cycle,omitzero"`
	Default  Profile `json:"default,omitzero"`
}

// Profile is the addresses that one kind of run may reach.
type Profile struct {
	// Mode passes nothing (closed), global addresses (public) or all but loopback (open).
	Mode  Mode      `json:"mode,omitzero" bylaw:"word"`
	Allow []Opening `json:"allow,omitzero"`
	// DeniedCIDRs are refused to this kind of run, whatever else is written.
	DeniedCIDRs []string `json:"denied_cidrs,omitzero" bylaw:"free,host"`
}

// Mode says what a profile passes apart from its openings.
type Mode string

// The modes.
const (
	Closed Mode = "closed" // nothing
	Public Mode = "public" // globally reachable addresses
	Open   Mode = "open"   // all but loopback
)

// Opening passes a CIDR block, or a host entry whatever it resolves to.
type Opening struct {
	CIDR string `json:"cidr,omitzero" bylaw:"host"`
	Host string `json:"host,omitzero" bylaw:"host"`
	// Ports, if set, are the only ones that pass.
	Ports []int `json:"ports,omitzero"`
}

// network is a compiled [Network]. Its table has one deny list and two allow lists
// (hosts, then blocks) in common, and as many for each profile.
type network struct {
	lists
	items    []hosts.Item
	profiles [engine.Chat + 1]profile // by run
}

type profile struct {
	key                   string
	mode                  Mode
	hostLists, blockLists uint64
	denyLists             uint64
	opensBlocks           bool
	// ignoresNames is set when the profile has no say on a name whose address is unknown.
	ignoresNames bool
	refusal      *decision.Reason
	// anyDeniedBlock is the rule that a call meets when its host is in doubt or cannot be read.
	// It is nil where the profile's runs have no denied block.
	anyDeniedBlock *decision.Reason
}

func compileNetwork(from Network, at verdict.Place, problems *verdict.Problems) *network {
	n := &network{}
	b := listBuilder{problems: problems}
	deniedToAll := b.addDeniedBlocks(from.DeniedCIDRs, 0, DeniedCIDRsList, at)
	b.addOpenings(from.Allow, 0, "network.allow", at.Key("allow"))
	for i, p := range []struct {
		key   string
		from  Profile
		unset Mode
		run   engine.Run
	}{
		{"workflow", from.Workflow, Closed, engine.Workflow},
		{"cycle", from.Cycle, Public, engine.Cycle},
		{"default", from.Default, Public, engine.NoRun},
	} {
		list := 2 * (i + 1)
		profileAt := at.Key(p.key)
		b.addOpenings(p.from.Allow, list, "network."+p.key+".allow", profileAt.Key("allow"))
		deniedToRun := b.addDeniedBlocks(p.from.DeniedCIDRs, list, "network."+p.key+".denied_cidrs", profileAt)
		modeAt := profileAt.Key("mode")
		mode := Mode(modes[engine.ParseWord("mode", string(cmp.Or(p.from.Mode, p.unset)), modes, modeAt, problems)])
		if !modeAt.Written() {
			modeAt = verdict.Place{}
		}
		hostLists := uint64(1 | 1<<list)
		n.profiles[p.run] = profile{
			key: p.key, mode: mode, hostLists: hostLists, blockLists: hostLists << 1, refusal: outsideProfile(p.key, mode).At(modeAt),
			denyLists:      1 | 1<<list,
			anyDeniedBlock: cmp.Or(deniedToAll, deniedToRun),
			opensBlocks:    slices.ContainsFunc(slices.Concat(from.Allow, p.from.Allow), func(o Opening) bool { return o.CIDR != "" }),
		}
	}
	n.profiles[engine.Chat] = n.profiles[engine.Cycle]
	n.lists = b.build()
	n.items = b.items
	for run := range n.profiles {
		n.profiles[run].ignoresNames = n.Slots == 0 && n.profiles[run].mode != Closed
	}
	return n
}

var modes = []string{string(Closed), string(Public), string(Open)}

// addDeniedBlocks returns the rule that stands for the whole list, or nil if that is empty.
func (b *listBuilder) addDeniedBlocks(blocks []string, list int, setting string, section verdict.Place) *decision.Reason {
	if len(blocks) == 0 {
		return nil
	}
	origin := deniedBlock
	origin.Setting = setting
	b.addAll("denied_cidrs", blocks, list, origin, section)
	for i, written := range blocks {
		if entries, complaint := hosts.ParseEntry(written); complaint == "" && !entries[0].Block.IsValid() {
			b.problems.Add(section.Key("denied_cidrs").Index(i), "%s in denied_cidrs is not an address or block; ban a name in banned_urls", text.Quote(written))
		}
	}
	// Where a policy refuses the call too, a decision names the policy.
	origin.Standing = decision.Implied
	return origin.At(section.Key("denied_cidrs"))
}

func (b *listBuilder) addOpenings(openings []Opening, hostList int, setting string, listAt verdict.Place) {
	origin := opened
	origin.Setting = setting
	origin.Policy, origin.File = listAt.Document, listAt.File
	for i, opening := range openings {
		at := listAt.Index(i)
		if (opening.CIDR == "") == (opening.Host == "") {
			b.problems.Add(at, `an entry of allow needs either "cidr" or "host"`)
			continue
		}
		key, written, list := "host", opening.Host, hostList
		if opening.CIDR != "" {
			key, written, list = "cidr", opening.CIDR, hostList+1
		}
		entries := b.parse(key, written, at.Key(key))
		if entries != nil && key == "cidr" && !entries[0].Block.IsValid() {
			b.problems.Add(at.Key(key), `%s is not an address or block; put a name under "host"`, text.Quote(written))
		}
		b.add(b.onPorts(entries, opening.Ports, at.Key("ports")), list, &origin, written, at.Key(key))
	}
}

// onPorts repeats entries for each of some ports.
func (b *listBuilder) onPorts(entries []hosts.Entry, ports []int, at verdict.Place) []hosts.Entry {
	switch {
	case ports == nil:
		return entries
	case len(ports) == 0:
		b.problems.Add(at, "ports is empty; list some, or remove it to pass every port")
	case slices.ContainsFunc(entries, func(e hosts.Entry) bool { return e.Port != 0 }):
		b.problems.Add(at, "the entry has both a port of its own and ports; keep one")
	}
	var repeated []hosts.Entry
	for i, port := range ports {
		if port < 1 || port > 65535 {
			b.problems.Add(at.Index(i), "ports must be from 1 to 65535, not %d", port)
		}
		for _, entry := range entries {
			entry.Port = uint16(port)
			repeated = append(repeated, entry)
		}
	}
	return repeated
}

// appliesTo reports whether the profile of a run could refuse or open a target.
func (n *network) appliesTo(target *hosts.Target, resolved hosts.Resolved, run engine.Run) bool {
	return n != nil && (!n.profiles[run].ignoresNames || resolved.Count(target) > 0)
}

// answer returns the refusal of a target's addresses, with the number of the
// special block at fault; or else the opening that passed it, if one did.
func (n *network) answer(target *hosts.Target, resolved hosts.Resolved, run engine.Run) (reason *decision.Reason, block uint8) {
	p := &n.profiles[run]
	var hits hosts.Hits
	if n.Slots > 0 {
		hits = n.Find(target, resolved)
	}
	if lists := hits.Allow & p.hostLists; lists != 0 {
		reason = &n.reasons[hits.Allowing(bits.TrailingZeros64(lists), target.Port)]
	}
	if resolved.Count(target) == 0 {
		if reason == nil && p.mode == Closed {
			return p.refusal, 0
		}
		return reason, 0
	}
	openedByName := reason != nil
	refused := false
	for i := range resolved.Count(target) {
		judged, special := classify(resolved.Address(target, i))
		if specialBlocks[special].class == never {
			return neverReachable, special
		}
		if openedByName || refused {
			continue
		}
		if opening := n.opening(judged, target.Port, p); opening != nil {
			reason = reason.Or(opening)
		} else if !p.mode.passes(specialBlocks[special].class) {
			refused = true
			block = special
		}
	}
	switch {
	case hits.Deny&p.denyLists != 0:
		return n.denial(hits, p, target, resolved), 0
	case refused:
		return p.refusal, block
	}
	return reason, 0
}

// denial returns the entry of denied_cidrs, in common or in a profile, that a target has hit.
func (n *network) denial(hits hosts.Hits, p *profile, target *hosts.Target, resolved hosts.Resolved) *decision.Reason {
	list := bits.TrailingZeros64(hits.Deny & p.denyLists)
	return &n.reasons[n.Denying(hits, list, target, resolved, nil)]
}

func (n *network) opening(addr netip.Addr, port uint16, p *profile) *decision.Reason {
	hits := n.FindAddress(addr, port)
	if lists := hits.Allow & p.blockLists; lists != 0 {
		return &n.reasons[hits.Allowing(bits.TrailingZeros64(lists), port)]
	}
	return nil
}

func (m Mode) passes(class addressClass) bool {
	return m == Public && class == global || m == Open && class <= private
}
