package guard_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/bylaw/bylaw/egress/guard"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The addresses are only names for loopback servers: the world's dialer never
// connects to them.
const public, otherPublic, private = "93.184.216.34", "93.184.216.35", "10.0.0.5"

// world is a stub resolver and a recording dialer, in front of loopback servers.
type world struct {
	t   *testing.T
	set atomic.Pointer[policy.Set]
	tls *tls.Config

	mu      sync.Mutex
	answers map[string][]string
	servers map[string]string
	lookups []string
	dials   []string
}

func newWorld(t *testing.T, yaml string) *world {
	w := &world{t: t, answers: map[string][]string{}, servers: map[string]string{}}
	w.load(yaml)
	return w
}

func (w *world) load(yaml string) {
	set, err := policy.New(policy.Bytes("p.yaml", []byte(yaml)))
	require.NoError(w.t, err)
	w.set.Store(set)
}

func (w *world) For(s policy.Subject) policy.View { return w.set.Load().For(s) }

func (w *world) answer(name string, addresses ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answers[name] = addresses
}

func (w *world) LookupNetIP(_ context.Context, _, name string) (addresses []netip.Addr, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lookups = append(w.lookups, name)
	for _, address := range w.answers[name] {
		addresses = append(addresses, netip.MustParseAddr(address))
	}
	return addresses, nil
}

func (w *world) dial(ctx context.Context, _, address string) (net.Conn, error) {
	w.mu.Lock()
	w.dials = append(w.dials, address)
	server := w.servers[address]
	w.mu.Unlock()
	switch server {
	case "":
		return nil, errors.New("connection refused")
	case "silent":
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return new(net.Dialer).DialContext(ctx, "tcp", server)
}

func (w *world) seen() (lookups, dials []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.lookups), slices.Clone(w.dials)
}

// serve puts a handler on ports 80 and 443 of an address. Its certificate is for
// example.com and its subdomains.
func (w *world) serve(address string, handler http.Handler) {
	plain, secure := httptest.NewServer(handler), httptest.NewUnstartedServer(handler)
	secure.EnableHTTP2, secure.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	secure.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	secure.StartTLS()
	w.t.Cleanup(plain.Close)
	w.t.Cleanup(secure.Close)
	w.servers[address+":80"], w.servers[address+":443"] = plain.Listener.Addr().String(), secure.Listener.Addr().String()
	w.tls = &tls.Config{RootCAs: x509.NewCertPool()}
	w.tls.RootCAs.AddCert(secure.Certificate())
}

// listen runs a function on each connection to an address.
func (w *world) listen(address string, handle func(net.Conn)) {
	listener := loopback(w.t)
	w.servers[address] = listener.Addr().String()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				handle(conn)
				_ = conn.Close()
			}()
		}
	}()
}

func loopback(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func (w *world) options(subject *policy.Subject) guard.Options {
	return guard.Options{Subject: subject, Resolver: w, Dial: w.dial, TLS: w.tls}
}

func (w *world) client(transport http.RoundTripper) *http.Client {
	client := &http.Client{Transport: transport}
	w.t.Cleanup(client.CloseIdleConnections)
	return client
}

// site says which protocol it was reached by, or redirects.
var site = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	_, _ = io.WriteString(w, r.Proto)
})

func get(ctx context.Context, client *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	return string(body), errors.Join(err, response.Body.Close())
}

func requireRefusal(t *testing.T, err error, want verdict.Code) {
	t.Helper()
	d, refused := guard.Refusal(err)
	require.True(t, refused, "the error is %v", err)
	require.Equal(t, want, d.Code(), d.Message())
}
