// Package netpol writes an address profile as a Kubernetes NetworkPolicy, which
// holds for traffic that ignores the proxy too.
package netpol

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bylaw/bylaw/egress"
	"github.com/bylaw/bylaw/internal/text"
)

// Options say which pods the NetworkPolicy is for, and what else they need.
type Options struct {
	// Name is "bylaw-" and the profile's name when left out.
	Name, Namespace string
	// Pods selects by label. Left out, it is every pod of the namespace.
	Pods map[string]string
	// DNS is kube-dns in kube-system when left out.
	DNS *Service
	// Services lists the platform's own pods that may be reached, such as the proxy.
	Services []Service
}

// Service is some pods of the cluster.
type Service struct {
	Namespace string
	Pods      map[string]string
	// Ports are TCP ports. Left out, all are open.
	Ports []uint16
}

// Generate returns a NetworkPolicy in YAML. Its first comments, which are also
// returned, say wherever it differs from the profile.
func Generate(profile egress.AddressProfile, o Options) (manifest []byte, notes []string, err error) {
	o.Name = cmp.Or(o.Name, "bylaw-"+profile.Name())
	dns := *cmp.Or(o.DNS, &Service{Namespace: "kube-system", Pods: map[string]string{"k8s-app": "kube-dns"}})
	if dns.Ports == nil {
		dns.Ports = []uint16{53}
	}
	if err := o.check(dns); err != nil {
		return nil, nil, err
	}
	outline := profile.Outline()
	notes = describe(profile, outline, o)

	var w writer
	w.line(0, "# The %s address profile, which is %s.", profile.Name(), profile.Mode())
	for _, note := range notes {
		w.line(0, "# %s", note)
	}
	w.line(0, "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata:\n  name: %q", o.Name)
	if o.Namespace != "" {
		w.line(1, "namespace: %q", o.Namespace)
	}
	w.line(0, "spec:\n  podSelector: %s\n  policyTypes: [Egress]\n  egress:", selector(o.Pods))
	w.service(dns, "UDP", "TCP")
	for _, service := range o.Services {
		w.service(service, "TCP")
	}
	passes := func(addr netip.Addr, port uint16) bool {
		return !outline.Guessed.Contains(addr) && profile.Passes(addr, port)
	}
	w.blocks(cover(outline.Blocks, func(addr netip.Addr) bool { return passes(addr, 0) }), nil)
	for _, port := range outline.Ports {
		w.blocks(cover(outline.Blocks, func(addr netip.Addr) bool { return passes(addr, port) && !passes(addr, 0) }), []uint16{port})
	}
	return w.out, notes, nil
}

func describe(profile egress.AddressProfile, outline egress.Outline, o Options) []string {
	notes := []string{
		"Wider: the cluster's DNS is open, and a query can carry data out.",
		"Wider: the policies' host lists, capabilities and bans on names are not expressed; the proxy holds those.",
		"Wider: Kubernetes does not filter a pod's own loopback, and may not filter its node or a pod on the host's network.",
	}
	for _, s := range o.Services {
		notes = append(notes, fmt.Sprintf("Wider: the pods %s in %s are open.", selector(s.Pods), s.Namespace))
	}
	for _, name := range outline.Names {
		notes = append(notes, "Narrower: "+name+" is opened by name, which cannot be expressed; open its addresses as a cidr.")
	}
	for _, entry := range outline.PortDenies {
		notes = append(notes, "Narrower: "+entry+" is denied on every port that is not opened by itself.")
	}
	if outline.Ports != nil {
		notes = append(notes, "Narrower: a port is opened for TCP only.")
	}
	if slices.ContainsFunc(append(outline.Ports, 0), func(port uint16) bool {
		return cover(outline.Blocks, func(addr netip.Addr) bool { return outline.Guessed.Contains(addr) && profile.Passes(addr, port) }) != nil
	}) {
		notes = append(notes, "Narrower: "+outline.Guessed.String()+" is closed, since the addresses that it embeds cannot be expressed.")
	}
	return notes
}

// ipBlock is a block less some inside it.
type ipBlock struct {
	cidr   netip.Prefix
	except []netip.Prefix
}

// cover returns the addresses that pass, by trying one from each region that some
// sorted, nested blocks mark off.
func cover(blocks []netip.Prefix, passes func(netip.Addr) bool) (covered []*ipBlock) {
	// visit takes the block at the head of the list, and returns what follows it.
	var visit func(list []netip.Prefix, open *ipBlock) []netip.Prefix
	visit = func(list []netip.Prefix, open *ipBlock) []netip.Prefix {
		block, rest := list[0], list[1:]
		if sample := outside(block, rest); block.Contains(sample) {
			switch passed := passes(sample); {
			case passed && open == nil:
				open = &ipBlock{cidr: block}
				covered = append(covered, open)
			case !passed && open != nil:
				open.except, open = append(open.except, block), nil
			}
		}
		for len(rest) > 0 && block.Contains(rest[0].Addr()) {
			rest = visit(rest, open)
		}
		return rest
	}
	for len(blocks) > 0 {
		blocks = visit(blocks, nil)
	}
	return covered
}

// outside returns the first address from a block's start that none of the blocks after it holds.
func outside(block netip.Prefix, after []netip.Prefix) netip.Addr {
	addr := block.Addr()
	for _, inner := range after {
		if addr.Less(inner.Addr()) {
			break
		}
		if inner.Contains(addr) {
			last := inner.Addr().AsSlice()
			for bit := inner.Bits(); bit < 8*len(last); bit++ {
				last[bit/8] |= 0x80 >> (bit % 8)
			}
			addr, _ = netip.AddrFromSlice(last)
			addr = addr.Next()
		}
	}
	return addr
}

type writer struct{ out []byte }

func (w *writer) line(depth int, format string, args ...any) {
	w.out = append(fmt.Appendf(append(w.out, strings.Repeat("  ", depth)...), format, args...), '\n')
}

func (w *writer) service(s Service, protocols ...string) {
	w.line(2, "- to:")
	w.line(4, "- namespaceSelector: %s", selector(map[string]string{"kubernetes.io/metadata.name": s.Namespace}))
	w.line(5, "podSelector: %s", selector(s.Pods))
	w.ports(s.Ports, protocols...)
}

// blocks writes nothing for no blocks, since a rule with no peer opens everything.
func (w *writer) blocks(blocks []*ipBlock, ports []uint16) {
	for i, block := range blocks {
		if i == 0 {
			w.line(2, "- to:")
		}
		w.line(4, "- ipBlock:")
		w.line(6, "cidr: %q", block.cidr)
		for j, except := range block.except {
			if j == 0 {
				w.line(6, "except:")
			}
			w.line(7, "- %q", except)
		}
	}
	if blocks != nil {
		w.ports(ports, "TCP")
	}
}

func (w *writer) ports(ports []uint16, protocols ...string) {
	for i, port := range ports {
		if i == 0 {
			w.line(3, "ports:")
		}
		for _, protocol := range protocols {
			w.line(4, "- {protocol: %s, port: %d}", protocol, port)
		}
	}
}

func selector(labels map[string]string) string {
	if len(labels) == 0 {
		return "{}"
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, strconv.Quote(key)+": "+strconv.Quote(labels[key]))
	}
	return "{matchLabels: {" + strings.Join(pairs, ", ") + "}}"
}

var (
	objectName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	labelPair  = regexp.MustCompile(`^([a-z0-9][-a-z0-9.]{0,252}/)?[[:alnum:]]([-\w.]{0,61}[[:alnum:]])?=([[:alnum:]]([-\w.]{0,61}[[:alnum:]])?)?$`)
)

func (o *Options) check(dns Service) error {
	own := Service{Namespace: cmp.Or(o.Namespace, "default"), Pods: o.Pods}
	for _, s := range slices.Concat([]Service{{Namespace: o.Name}, own, dns}, o.Services) {
		if !objectName.MatchString(s.Namespace) {
			return fmt.Errorf("%s is not a Kubernetes name; use up to 63 lower-case letters, digits and dashes", text.Quote(s.Namespace))
		}
		for key, value := range s.Pods {
			if !labelPair.MatchString(key + "=" + value) {
				return fmt.Errorf("%s is not a Kubernetes label", text.Quote(key+"="+value))
			}
		}
		if slices.Contains(s.Ports, 0) {
			return fmt.Errorf("a port of the pods in %s is 0", s.Namespace)
		}
	}
	return nil
}
