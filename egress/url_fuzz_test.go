package egress_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/egress"
	"github.com/bylaw/bylaw/internal/text/texttest"
)

// dialError is all that the dialer gives: it never resolves a name or connects.
type dialError string

func (e dialError) Error() string { return string(e) }

var recorder = &http.Transport{DialContext: func(_ context.Context, _, address string) (net.Conn, error) { return nil, dialError(address) }}

// dialed returns where net/http would connect for a URL, if anywhere, and the path that it would ask for.
func dialed(t *testing.T, url string) (host string, port int, file string, ok bool) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		return "", 0, "", false
	}
	_, err = recorder.RoundTrip(request) //nolint:bodyclose // there is never a response
	address, ok := errors.AsType[dialError](err)
	if !ok {
		return "", 0, "", false
	}
	host, digits, err := net.SplitHostPort(string(address))
	require.NoError(t, err)
	port, err = strconv.Atoi(digits)
	require.NoError(t, err)
	return oneForm(host), port, strings.ToLower(path.Clean("/" + request.URL.Path)), true
}

func oneForm(host string) string {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String()
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// Whatever is allowed, as a URL or as a bare host, leads net/http only where the lists say.
func FuzzAllowedIsWhatGoDials(f *testing.F) {
	for _, seed := range []string{
		"a.example", "A.Example.:0443/x", "u:p@x.b.example?q", "bücher.example:", "ａ。example", "[::ffff:1.2.3.4]:80", "[2600::1]", "2600::1", "1.2.3.4",
		`a.example\@c.example/`, "a.example#@c.example", "a.example:80@c.example", "0x7f.1", "127。0。0。1", "localhost.", "[::1%25lo]", "a%2eexample",
		"a.example/x/../%53ecret/y", "a.example//secret", "a.example/secrets", "no.b.example", "x\u200d.b.example", "ß.b.example", "xn--a.b.example", "a.example\r\n",
	} {
		f.Add("https://", seed)
		f.Add("HTTP://", seed)
	}
	deployment := egress.Deployment{BannedURLs: []string{"a.example/secret"}}
	denied := &egress.Rules{DeniedHosts: []string{".no.b.example"}}
	byDenyList, err := egress.Compile(deployment, denied)
	require.NoError(f, err)
	byAllowList, err := egress.Compile(deployment, denied,
		&egress.Rules{AllowedHosts: []string{"a.example:443", "*.b.example", "bücher.example", "1.2.3.0/24", "2600::1"}})
	require.NoError(f, err)

	f.Fuzz(func(t *testing.T, scheme, rest string) {
		url := scheme + rest
		d, bare := byDenyList.DecideURL(url), byDenyList.Decide(rest)
		listed := byAllowList.DecideURL(url)
		texttest.Plain(t, d.String(), bare.String(), listed.String(), byAllowList.Decide(rest).String())
		// An IPv6 address without brackets is no URL's host.
		if _, err := netip.ParseAddr(rest); bare.Allowed() && err != nil {
			if host, _, _, ok := dialed(t, "http://"+rest); ok {
				require.Equal(t, host, oneForm(bare.Target()))
			}
		}
		if !d.Allowed() {
			require.False(t, listed.Allowed())
			return
		}
		host, port, file, ok := dialed(t, url)
		if !ok {
			return
		}
		require.Equal(t, host, oneForm(d.Target()))
		require.NotRegexp(t, `(^|\.)(no\.b\.example|localhost)$`, host)
		require.False(t, host == "a.example" && strings.HasPrefix(file+"/", "/secret/"))
		addr, err := netip.ParseAddr(host)
		require.True(t, err != nil || addr.IsGlobalUnicast() && !addr.IsPrivate())
		require.Equal(t, host == "a.example" && port == 443 || strings.HasSuffix(host, ".b.example") || host == "xn--bcher-kva.example" ||
			netip.MustParsePrefix("1.2.3.0/24").Contains(addr) || host == "2600::1", listed.Allowed())
	})
}
