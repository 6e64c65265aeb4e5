// Package guard enforces egress decisions on real connections: as an
// [http.RoundTripper], as a dialer, and as a forward [Proxy].
//
// Each asks about the host first, and resolves only a name that passes. It then
// asks about every address, and dials only those. [Refusal] tells a refusal from
// a network failure.
package guard

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Resolver looks names up, as a [*net.Resolver] does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Options are a guard's settings.
type Options struct {
	// Subject is who every request comes from. Left out, each request's context
	// must have one from [WithSubject].
	Subject *policy.Subject

	// Resolver and Dial stand in for the system's. Dial is given only addresses,
	// and the upstream proxy's own name.
	Resolver Resolver
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	// TLS configures the connections of HTTPS requests.
	TLS *tls.Config

	// Upstream is an HTTP or HTTPS proxy that every connection is tunnelled through,
	// to an address that has passed. HTTP_PROXY and the like are never read.
	Upstream *url.URL
	// UpstreamResolves hands names to the upstream proxy unresolved, where they cannot
	// be resolved here. That proxy must then keep them from private addresses.
	UpstreamResolves bool

	// OnDecision, if set, is told the outcome of each request.
	OnDecision func(policy.Subject, verdict.Decision)
}

// Guard is an [http.RoundTripper] and a dialer. It is safe for concurrent use.
type Guard struct {
	policies policy.Viewer
	options  Options
	routes   routes
	// verbatim keeps response bodies from being decompressed, as a proxy must.
	verbatim bool
}

// New returns a guard:
//
//	client := &http.Client{Transport: guard.New(set, guard.Options{Subject: &subject})}
func New(policies policy.Viewer, options Options) *Guard {
	if options.Resolver == nil {
		options.Resolver = net.DefaultResolver
	}
	if options.Dial == nil {
		options.Dial = new(net.Dialer).DialContext
	}
	if options.Subject != nil {
		options.Subject = new(*options.Subject)
	}
	return &Guard{policies: policies, options: options}
}

// WithSubject says who the requests made with a context come from. The guard for models reads it too.
func WithSubject(ctx context.Context, subject policy.Subject) context.Context {
	return pipeline.WithSubject(ctx, subject)
}

// check holds the decisions about one request or connection.
type check struct {
	*Guard
	subject *policy.Subject
	span    pipeline.Span
	view    policy.View
	// question and asked are those of the latest decision, for the observers.
	question  policy.Question
	asked     string
	addresses []netip.Addr
	// provisional keeps an allow from being reported, since another decision follows it.
	provisional bool
}

func (g *Guard) newCheck(ctx context.Context) (check, error) {
	subject := pipeline.SubjectOf(ctx, g.options.Subject)
	if subject == nil {
		return check{}, pipeline.NoSubject().Err()
	}
	span := pipeline.Begin(ctx, g.policies, subject)
	return check{Guard: g, subject: subject, span: span, view: span.View(subject)}, nil
}

func (c *check) decideHost(host string, addresses ...netip.Addr) verdict.Decision {
	c.question, c.asked, c.addresses = policy.AboutHost, host, addresses
	return c.view.DecideHost(host, addresses...)
}

func (c *check) decideURL(url string, addresses ...netip.Addr) verdict.Decision {
	c.question, c.asked, c.addresses = policy.AboutURL, url, addresses
	return c.view.DecideURL(url, addresses...)
}

// question asks about one destination, with the addresses known so far.
type question func(addresses ...netip.Addr) verdict.Decision

// admit returns the addresses that a destination may be dialled at, or none where
// the upstream proxy resolves it.
func (c *check) admit(ctx context.Context, ask question) (name string, addresses []netip.Addr, err error) {
	d := ask()
	name = d.Target()
	literal, _ := netip.ParseAddr(name)
	switch {
	case literal.IsValid():
		addresses = []netip.Addr{literal.Unmap()}
	case isLocalhost(name):
		// DNS has no say in these names. A server may listen on either loopback address,
		// but a policy that opens only the first has opened the name.
		addresses = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
		d = ask(addresses...)
		if !d.Allowed() {
			addresses = addresses[:1]
			d = ask(addresses...)
		}
	case c.options.Upstream != nil && c.options.UpstreamResolves:
	case d.Allowed() || c.addressMayOpen(d):
		if addresses, err = c.resolve(ctx, name); err != nil {
			return "", nil, err
		}
		d = ask(addresses...)
	}
	return name, addresses, c.conclude(d)
}

func isLocalhost(name string) bool {
	last := strings.TrimSuffix(name, ".")
	return strings.EqualFold(last[strings.LastIndexByte(last, '.')+1:], "localhost")
}

// addressMayOpen reports whether a name was refused only because its addresses are not
// known yet, and one of them may lie in a block that the profile opens.
func (c *check) addressMayOpen(d verdict.Decision) bool {
	return d.Code() == verdict.EgressAddressDenied && strings.HasSuffix(d.Rule(), ".mode") && c.view.AddressProfile().OpensBlocks()
}

// conclude reports a final decision, and returns it as an error unless it allows.
func (c *check) conclude(d verdict.Decision) error {
	if c.provisional && d.Allowed() {
		return nil
	}
	c.span.Report(policy.Event{Question: c.question, Asked: c.asked, Addresses: c.addresses, Answer: policy.Answer{Decision: d}})
	if c.options.OnDecision != nil {
		c.options.OnDecision(*c.subject, d)
	}
	return d.Err()
}

func (g *Guard) resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	found, err := g.options.Resolver.LookupNetIP(ctx, "ip", name)
	if err == nil && len(found) == 0 {
		err = &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
	}
	addresses := make([]netip.Addr, len(found))
	for i, addr := range found {
		addresses[i] = addr.Unmap()
	}
	return addresses, err
}

// DialContext dials a TCP or UDP host and port that the subject may reach. Do not
// give it to a pool that subjects share: the Guard itself is the one for HTTP.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	c, err := g.newCheck(ctx)
	if err != nil {
		return nil, err
	}
	conn, _, err := c.dialHost(ctx, network, address)
	return conn, err
}

func (c *check) dialHost(ctx context.Context, network, address string) (net.Conn, []netip.Addr, error) {
	_, port, err := net.SplitHostPort(address)
	if kind := strings.TrimRight(network, "46"); kind != "tcp" && kind != "udp" || err != nil {
		return nil, nil, c.conclude(policy.Invalid("only a host and a port can be dialled, by TCP or UDP").Decision)
	}
	name, addresses, err := c.admit(ctx, func(addresses ...netip.Addr) verdict.Decision { return c.decideHost(address, addresses...) })
	if err != nil {
		return nil, nil, err
	}
	conn, err := c.dial(ctx, network, name, addresses, port)
	return conn, addresses, err
}
