// Package gateway stands between an MCP client and any MCP server, and puts policies
// on the tool calls and tool lists between them.
//
// It relays JSON-RPC messages as they were written, and so is bound to no protocol
// version: the client and the server agree on one between themselves.
package gateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/bylaw/bylaw/internal/mcpgate"
	"github.com/bylaw/bylaw/policy"
)

// Config says what a gateway guards, and for whom.
type Config struct {
	mcpgate.Config
	Subject policy.Subject
	// Command starts the server, whose standard error goes to Stderr.
	Command []string
	Stderr  io.Writer
	// URL, in place of a command, is the server's streamable HTTP endpoint. Each
	// request to it has Header.
	URL    *url.URL
	Header http.Header
	Log    *slog.Logger
}

// Gateway guards one server for one subject.
type Gateway struct {
	config Config
	gate   *mcpgate.Gate[[]byte]
	// unfiltered is set only for taking an inventory.
	unfiltered bool
	hinted     sync.Once
}

// New returns a gateway, which starts nothing until it serves.
func New(config Config) (*Gateway, error) {
	gate, err := mcpgate.New[[]byte](config.Config)
	if err != nil {
		return nil, err
	}
	return &Gateway{config: config, gate: gate}, nil
}

func (g *Gateway) view() policy.View { return g.config.Policies.For(g.config.Subject) }

const (
	// drainTime is how long calls may take to finish once their client has no more to say.
	drainTime = 5 * time.Second
	// lingerTime is how long a gateway whose server is gone stays to say so.
	lingerTime = time.Second
)

// ServeStdio serves one client until its input or the context ends. Its error says
// how the server failed.
func (g *Gateway) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var writing sync.Mutex
	write := func(message []byte) {
		if message == nil {
			return
		}
		writing.Lock()
		defer writing.Unlock()
		if _, err := out.Write(append(message[:len(message):len(message)], '\n')); err != nil {
			hangUp()
		}
	}
	r := g.connect(write)
	silent := make(chan struct{})
	go func() {
		defer close(silent)
		eachLine(in, func(line []byte) { r.receive(ctx, line, outlet{write, write}) })
	}()
	select {
	case <-ctx.Done():
	case <-silent:
		r.drain(ctx)
	case <-r.life.Done():
		// A client's first request may still be on its way.
		await(ctx, silent, lingerTime)
	}
	return r.close(ctx)
}

// await reports whether a channel closed before the context ended or some time passed.
func await(ctx context.Context, done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-ctx.Done():
	case <-time.After(limit):
	}
	return false
}

var errStopped = errors.New("the gateway has stopped")
