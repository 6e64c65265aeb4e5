// Package hosts reads hosts, URLs and list entries into one form, and matches
// them. It accepts only what every common parser reads as the same host.
package hosts

import (
	"iter"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"github.com/bylaw/bylaw/internal/fold"
	"github.com/bylaw/bylaw/internal/text"
)

// Target is where a request goes.
type Target struct {
	// Name is the host without port, brackets or final dot, in any ASCII case.
	Name string
	// Port is 0 when it is not known.
	Port uint16
	// Literal is set when the host is an address.
	Literal bool
	// Addr is that address, or the one that the name always stands for.
	Addr netip.Addr
	// Resolved lists what the caller found the name to resolve to.
	Resolved []netip.Addr

	hash uint32
	// Bit i is set when a dot comes before the name's last i bytes.
	dots uint64
}

// Flaw is why a host or URL cannot be read.
type Flaw uint8

// The flaws.
const (
	OK Flaw = iota
	noHost
	badCharacter
	emptyLabel
	tooLong
	badPort
	oddIPv4
	badIPv6
	hasZone
	badIDNA
	noScheme
	badUserinfo
	badURLCharacter
	badResolved
)

// String ends a sentence that begins with the host or URL.
func (f Flaw) String() string {
	return [...]string{
		noHost:          "has no host",
		badCharacter:    "has a character that no host may have",
		emptyLabel:      "has an empty label",
		tooLong:         "is longer than a host may be (253 bytes, 63 a label)",
		badPort:         "has a port that is not a number from 1 to 65535",
		oddIPv4:         "ends in a number but is not four plain decimals; parsers disagree on octal, hex and short IPv4 forms",
		badIPv6:         "is not a valid IPv6 address; with a port, the form is [::1]:443",
		hasZone:         "has an IPv6 zone",
		badIDNA:         "is not a valid international name",
		noScheme:        `does not begin with a scheme and "://"`,
		badUserinfo:     `has a backslash, a second "@" or the like before its host, on which parsers disagree`,
		badURLCharacter: "has a control character or ends in a space",
		badResolved:     "comes with an address that is empty or has a zone",
	}[f]
}

const (
	isDot = 1 << iota
	isColon
	isForeign // not ASCII
	isBad
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch {
		case c == '.':
			table[c] = isDot
		case c == ':':
			table[c] = isColon
		case c >= 0x80:
			table[c] = isForeign
		case 'a' <= c|0x20 && c|0x20 <= 'z', '0' <= c && c <= '9', c == '-', c == '_':
		default:
			table[c] = isBad
		}
	}
	return table
}()

// ParseHost reads a host with an optional port.
func (t *Target) ParseHost(s string) Flaw { return t.parseHost(s, true) }

func (t *Target) parseHost(s string, bareIPv6 bool) Flaw {
	if len(s) > text.MaxName {
		return tooLong
	}
	host, port, hasPort := cutPort(s)
	seen, dots := scan(host)
	if seen&isColon != 0 {
		if s[0] != '[' {
			// Without brackets, the last group is part of the address.
			if !bareIPv6 || strings.Count(s, ":") < 2 {
				return badPort
			}
			return t.parseIPv6(s)
		}
		if host[len(host)-1] != ']' {
			return badIPv6
		}
	}
	if hasPort {
		if t.Port = parsePort(port); t.Port == 0 {
			return badPort
		}
	}
	switch {
	case seen&^isDot == 0:
		return t.parseName(host, dots)
	case seen&isColon != 0:
		return t.parseIPv6(host[1 : len(host)-1])
	case seen&isBad != 0:
		return badCharacter
	}
	return t.parseForeign(host)
}

// cutPort splits off a final colon and the digits after it.
func cutPort(s string) (host, port string, found bool) {
	i := len(s) - 1
	for i >= 0 && s[i]-'0' <= 9 {
		i--
	}
	if i < 0 || s[i] != ':' {
		return s, "", false
	}
	return s[:i], s[i+1:], true
}

// parsePort returns 0 for digits that are not a port.
func parsePort(digits string) uint16 {
	port := 0
	for i := range len(digits) {
		if port = port*10 + int(digits[i]-'0'); port > 65535 {
			return 0
		}
	}
	return uint16(port)
}

// scan returns the classes of a host's bytes, and where its last dots are.
func scan(host string) (seen uint8, dots uint64) {
	for i := range len(host) {
		class := classes[host[i]]
		seen |= class
		dots = dots<<1 | uint64(class&isDot)
	}
	return seen, dots
}

func (t *Target) parseName(host string, dots uint64) Flaw {
	if host == "" {
		return noHost
	}
	if host[0] == '.' || dots&(dots>>1) != 0 {
		return emptyLabel
	}
	name := host
	if dots&1 != 0 {
		name = host[:len(host)-1]
		_, dots = scan(name)
	}
	if len(name) > 63 {
		if flaw := checkLabels(name); flaw != OK {
			return flaw
		}
	}
	if t.Name = name; endsInNumber(name) {
		addr, err := netip.ParseAddr(host)
		if err != nil {
			return oddIPv4
		}
		t.Addr, t.Literal = addr, true
		return OK
	}
	t.hash, t.dots = fold.Hash(name), dots
	t.implyAddress()
	return OK
}

func checkLabels(name string) Flaw {
	for label := range strings.SplitSeq(name, ".") {
		switch {
		case label == "":
			return emptyLabel
		case len(label) > 63 || len(name) > 253:
			return tooLong
		}
	}
	return OK
}

// endsInNumber reports whether browsers and inet_aton would try a name as IPv4.
func endsInNumber(name string) bool {
	if last := name[len(name)-1] | 0x20; last > 'f' && last != 'x' {
		return false
	}
	label, digits := name[strings.LastIndexByte(name, '.')+1:], "0123456789"
	if label[0]-'0' > 9 {
		return false
	}
	if len(label) >= 2 && label[0] == '0' && label[1]|0x20 == 'x' {
		label, digits = label[2:], "0123456789abcdefABCDEF"
	}
	return strings.Trim(label, digits) == ""
}

func (t *Target) parseIPv6(s string) Flaw {
	if strings.Contains(s, "%") {
		return hasZone
	}
	addr, err := netip.ParseAddr(s)
	if err != nil || !addr.Is6() {
		return badIPv6
	}
	t.Name, t.Addr, t.Literal = s, addr.Unmap(), true
	return OK
}

func (t *Target) parseForeign(host string) Flaw {
	// The capital sharp s became "ss" until Unicode 15.1 and "ß" after it, so
	// clients reach different hosts by it.
	ascii, err := idna.Lookup.ToASCII(host)
	if err != nil || strings.ContainsAny(host, "\u1e9e\ufffd") {
		return badIDNA
	}
	seen, dots := scan(ascii)
	if seen&^isDot != 0 {
		return badIDNA
	}
	return t.parseName(ascii, dots)
}

// Resolve notes the addresses that the name resolved to.
func (t *Target) Resolve(addresses []netip.Addr) Flaw {
	for _, addr := range addresses {
		if !addr.IsValid() || addr.Zone() != "" {
			return badResolved
		}
	}
	t.Resolved = addresses
	return OK
}

// HasAddresses reports whether any address of the target is known.
func (t *Target) HasAddresses() bool { return len(t.Resolved) > 0 || t.Addr.IsValid() }

// Addresses yields every known address.
func (t *Target) Addresses() iter.Seq[netip.Addr] {
	return func(yield func(netip.Addr) bool) {
		if t.Addr.IsValid() && !yield(t.Addr) {
			return
		}
		for _, addr := range t.Resolved {
			if !yield(addr.Unmap()) {
				return
			}
		}
	}
}

// Join writes a host in its one form, with the port if it is known.
func Join(name string, port uint16) string {
	name = fold.Lower(name)
	if strings.Contains(name, ":") {
		if addr, err := netip.ParseAddr(name); err == nil {
			name = addr.Unmap().String()
		}
	}
	switch {
	case port == 0:
		return name
	case strings.Contains(name, ":"):
		name = "[" + name + "]"
	}
	return name + ":" + strconv.Itoa(int(port))
}
