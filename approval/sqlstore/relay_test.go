package sqlstore_test

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// replyDropper relays to a server, and cuts the connection in place of passing on the
// news that a row was written.
type replyDropper struct {
	// toDrop is what the server says of the write, until that has been dropped.
	toDrop atomic.Pointer[string]
	// sentToDrop is part of a statement that is not to reach the server, until that has been dropped.
	sentToDrop atomic.Pointer[string]
	// server is where new connections lead.
	server atomic.Pointer[string]
	// replies counts the times that the server was ready for more, and sent the client's bytes.
	replies, sent atomic.Int64
	// silence, if set, is called before the connection is cut, while neither side hears anything.
	silence atomic.Pointer[func()]
	// awayUntil, if set, is when new connections cease to be cut at once.
	awayUntil atomic.Pointer[time.Time]
}

func (d *replyDropper) dropNext(reply string) { d.toDrop.Store(&reply) }

func (d *replyDropper) dropNextSent(statement string) { d.sentToDrop.Store(&statement) }

// listen returns the address that leads to the server through the relay.
func (d *replyDropper) listen(t *testing.T, address string) string {
	relayed, err := url.Parse(address)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	d.server.Store(new(relayed.Host))
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go d.relay(client, *d.server.Load())
		}
	}()
	relayed.Host = listener.Addr().String()
	return relayed.String()
}

// Write counts what the client sends. Its error keeps that from the server.
func (d *replyDropper) Write(sent []byte) (int, error) {
	if part := d.sentToDrop.Load(); part != nil && bytes.Contains(sent, []byte(*part)) && d.sentToDrop.CompareAndSwap(part, nil) {
		return 0, io.ErrClosedPipe
	}
	d.sent.Add(int64(len(sent)))
	return len(sent), nil
}

func (d *replyDropper) relay(client net.Conn, address string) {
	defer client.Close() //nolint:errcheck // the test sees what follows
	if until := d.awayUntil.Load(); until != nil && time.Now().Before(*until) {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, io.TeeReader(client, d))
		_ = server.Close()
	}()
	buffer := make([]byte, 1<<16)
	for {
		n, err := server.Read(buffer)
		reply := d.toDrop.Load()
		wrote := reply != nil && bytes.Contains(buffer[:n], []byte(*reply))
		if err != nil {
			return
		}
		if wrote && d.toDrop.CompareAndSwap(reply, nil) {
			if silence := d.silence.Load(); silence != nil {
				(*silence)()
			}
			return
		}
		d.replies.Add(int64(bytes.Count(buffer[:n], []byte("Z\x00\x00\x00\x05"))))
		_, _ = client.Write(buffer[:n])
	}
}
