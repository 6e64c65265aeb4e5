package guard

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
)

// ProxyOptions are a proxy's settings. A limit that is left out has its default.
type ProxyOptions struct {
	// Options.Subject is the listener's: that of every client.
	Options
	// Authenticate, if set, gives each client's subject by its proxy credential in
	// place of that, and a client without one is refused.
	Authenticate func(user, password string) (_ policy.Subject, ok bool)

	// IdleTimeout closes a connection or tunnel on which no byte has moved: 10 minutes.
	IdleTimeout time.Duration
	// MaxConnections is how many clients are served at once, while more wait: 4,096.
	MaxConnections int
	// Grace is how long those being served have to finish after a stop: 10 seconds.
	Grace time.Duration
	// Log is told, at most once a minute, that the proxy is full. Left out, it is [slog.Default].
	Log *slog.Logger
}

const (
	headerTimeout  = 10 * time.Second
	maxHeaderBytes = 64 << 10
)

// Proxy is a forward proxy for plain HTTP and CONNECT. A refusal is a 403 that
// names the rule. A suspension also ends its subject's open tunnels and requests.
type Proxy struct {
	guard   *Guard
	options ProxyOptions
	forward httputil.ReverseProxy
}

// NewProxy returns a proxy. [Proxy.Serve] runs it with its limits; as a bare
// handler it leaves those on headers and connections to the server.
func NewProxy(policies policy.Viewer, options ProxyOptions) *Proxy {
	options.IdleTimeout = cmp.Or(options.IdleTimeout, 10*time.Minute)
	options.MaxConnections = cmp.Or(options.MaxConnections, 4096)
	options.Grace = cmp.Or(options.Grace, 10*time.Second)
	options.Log = cmp.Or(options.Log, slog.Default())
	if options.Authenticate != nil {
		options.Subject = nil
	}
	p := &Proxy{guard: New(policies, options.Options), options: options}
	p.guard.verbatim = true
	p.forward = httputil.ReverseProxy{
		Transport: p.guard, BufferPool: buffers{}, ErrorHandler: answerError, ErrorLog: discardLog,
		// Without an interval, a slow body of known length would be held back.
		FlushInterval: 50 * time.Millisecond, Rewrite: keepAsSent,
		ModifyResponse: func(r *http.Response) error {
			r.Header.Del(refusalHeader)
			return nil
		},
	}
	return p
}

const refusalHeader = "Bylaw-Refusal"

var unescaped = text.Regexp(`[^\w.~!$&'()*+,;=:@/%\[\]-]`)

// keepAsSent undoes what the library would change in a request.
func keepAsSent(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery, r.Out.Trailer = r.In.URL.RawQuery, r.In.Trailer
	// One character that needs an escape would have it decode the path's others.
	if raw := r.In.URL.RawPath; raw != "" {
		r.Out.URL.RawPath = unescaped().ReplaceAllStringFunc(raw, url.PathEscape)
	}
	if r.Out.URL.Scheme == "ws" {
		r.Out.URL.Scheme = "http"
	}
	// Another upgrade, such as h2c, would carry requests that are never decided.
	if upgrade := r.Out.Header["Upgrade"]; upgrade != nil && !strings.EqualFold(upgrade[0], "websocket") {
		r.Out.Header.Del("Upgrade")
		r.Out.Header.Del("Connection")
	}
}

// discardLog drops the library's notes on clients that hang up.
var discardLog = log.New(io.Discard, "", 0)

const bufferSize = 32 << 10

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

type buffers struct{}

func (buffers) Get() []byte  { return bufferPool.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(b []byte) { bufferPool.Put((*[bufferSize]byte)(b)) }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p.options.Authenticate != nil {
		credential := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
		user, password, ok := credential.BasicAuth()
		var subject policy.Subject
		if ok {
			subject, ok = p.options.Authenticate(user, password)
		}
		if !ok {
			w.Header().Set("Proxy-Authenticate", `Basic realm="bylaw"`)
			http.Error(w, "this proxy needs a valid credential", http.StatusProxyAuthRequired)
			return
		}
		r = r.WithContext(WithSubject(r.Context(), subject))
	}
	switch {
	case r.Method == http.MethodConnect:
		p.connect(w, r)
	case r.URL.IsAbs():
		p.relayRequest(w, r)
	default:
		http.Error(w, "this is a forward proxy; ask it for an absolute URL, or CONNECT", http.StatusBadRequest)
	}
}

func (p *Proxy) relayRequest(w http.ResponseWriter, r *http.Request) {
	w, r, end := surviveHalfClose(w, r)
	defer end()
	conn, served := r.Context().Value(connectionKey{}).(*watchedConn)
	if !served || r.ProtoAtLeast(1, 1) {
		p.forwardRequest(w, r)
		return
	}
	// In HTTP/1.0 a body may end with its connection, so only a reset says that it was cut
	// off. The library then panics, and the second call is not reached.
	conn.resetOnClose(true)
	p.forwardRequest(w, r)
	conn.resetOnClose(false)
}

func (p *Proxy) forwardRequest(w http.ResponseWriter, r *http.Request) {
	if subject := pipeline.SubjectOf(r.Context(), p.guard.options.Subject); subject != nil {
		// An upload, a download or a WebSocket can go on for as long as a tunnel.
		ctx, stop := pipeline.UntilSuspended(r.Context(), p.guard.policies, *subject)
		defer stop()
		r = r.WithContext(ctx)
	}
	w.Header()["Content-Type"] = nil // none is guessed where the server gave none
	if r.ContentLength == 0 {
		p.forward.ServeHTTP(w, r)
		return
	}
	// A server may answer before it has read the whole body. The rest must then be
	// read here, or it would be taken for the client's next request.
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	p.forward.ServeHTTP(w, r)
	_ = control.Flush()
	_ = r.Body.Close()
}

func answerError(w http.ResponseWriter, r *http.Request, err error) {
	if r.ContentLength != 0 {
		w.Header().Set("Connection", "close") // rather than wait for a body that nobody wants
	}
	if d, refused := Refusal(err); refused {
		// Most clients show no body for a refused CONNECT.
		w.Header().Set(refusalHeader, string(d.Code())+"; policy="+strconv.QuoteToASCII(d.Policy())+"; rule="+strconv.QuoteToASCII(d.Rule()))
		http.Error(w, pipeline.TextForModel(d), http.StatusForbidden)
		return
	}
	status := http.StatusBadGateway
	if os.IsTimeout(err) || errors.Is(err, context.DeadlineExceeded) {
		status = http.StatusGatewayTimeout
	}
	// The library's own words would give away the resolver's or the upstream proxy's address.
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		err = errors.New(text.Quote(lookup.Name) + " cannot be resolved")
	} else if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	http.Error(w, text.Line(err.Error()), status)
}

// connectionKey gives a request's *watchedConn.
type connectionKey struct{}

// Serve serves a listener until the context ends, and then lets the clients that
// it has finish, within the grace. It returns once all their connections are closed.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) error {
	watched := watchListener(listener, p.options.MaxConnections, p.options.IdleTimeout, p.options.Log)
	server := &http.Server{
		Handler: p, ReadHeaderTimeout: headerTimeout, MaxHeaderBytes: maxHeaderBytes, ErrorLog: discardLog,
		// Whatever a request is waiting for, it ends with its connection. The server's own
		// context must be kept: without it, the library ends a broken body as if it were whole.
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			client := conn.(*watchedConn)
			ctx, cancel := context.WithCancel(context.WithValue(ctx, connectionKey{}, client))
			context.AfterFunc(client.alive, cancel)
			return ctx
		},
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(watched) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	deadline := time.AfterFunc(p.options.Grace, watched.closeAll)
	defer deadline.Stop()
	// Shutdown waits for requests, and knows nothing of tunnels.
	_ = server.Shutdown(watched.alive)
	if err == nil {
		<-failed //nolint:errcheck // it only says that the server was stopped
	}
	watched.open.Wait()
	watched.closeAll()
	p.guard.CloseIdleConnections()
	return err
}
