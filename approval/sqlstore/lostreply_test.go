package sqlstore_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// replyDropper relays to a server, and cuts the connection in place of passing on the
// news that a row was written.
type replyDropper struct {
	// toDrop is what the server says of the write, until that has been dropped.
	toDrop atomic.Pointer[string]
	// server is where new connections lead.
	server atomic.Pointer[string]
	// replies counts the times that the server was ready for more, and sent the client's bytes.
	replies, sent atomic.Int64
	// silence, if set, is called before the connection is cut, while neither side hears anything.
	silence atomic.Pointer[func()]
}

func (d *replyDropper) dropNext(reply string) { d.toDrop.Store(&reply) }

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

// Write counts what the client sends.
func (d *replyDropper) Write(sent []byte) (int, error) {
	d.sent.Add(int64(len(sent)))
	return len(sent), nil
}

func (d *replyDropper) relay(client net.Conn, address string) {
	defer client.Close() //nolint:errcheck // the test sees what follows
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

func TestAWriteWhoseReplyIsLostCountsOnce(t *testing.T) {
	var dropper replyDropper
	broker, call := newBroker(mustOpen(t, dropper.listen(t, newSchema(t)))), callNamed("")
	var id string
	for i, step := range []func(){
		func() { id = broker.Open(t.Context(), call).Approval },
		func() {
			_, err := broker.Approve(t.Context(), id, ada)
			require.NoError(t, err)
		},
		func() { require.NoError(t, broker.Redeem(t.Context(), id, call).Err()) },
	} {
		dropper.dropNext([]string{"INSERT 0 1\x00", "UPDATE 1\x00", "UPDATE 1\x00"}[i])
		step()
		require.Nil(t, dropper.toDrop.Load(), "no reply was dropped")
	}
	require.Equal(t, verdict.ApprovalUsed, broker.Redeem(t.Context(), id, call).Code())
	all, err := broker.List(t.Context(), approval.Filter{})
	require.NoError(t, err)
	require.Len(t, all, 1)
}

// twoProcesses share a database. The writer's replies can be lost, and the other's are not.
type twoProcesses struct {
	dropper       replyDropper
	set           *policy.Set
	writer, other *approval.Broker
}

func newTwoProcesses(t *testing.T, rules string) *twoProcesses {
	set, err := policy.New(policy.Bytes("p.yaml", []byte(rules)))
	require.NoError(t, err)
	address, p := newSchema(t), &twoProcesses{set: set}
	p.writer = approval.New(set, mustOpen(t, p.dropper.listen(t, address)), approval.Options{})
	p.other = approval.New(set, mustOpen(t, address), approval.Options{})
	return p
}

// loseNext drops a reply, and has the other process act before the writer can try again.
func (p *twoProcesses) loseNext(t *testing.T, reply string, meanwhile func() error) {
	var hasActed atomic.Bool
	p.dropper.silence.Store(new(func() {
		assert.NoError(t, meanwhile())
		hasActed.Store(true)
	}))
	p.dropper.dropNext(reply)
	t.Cleanup(func() { assert.True(t, hasActed.Load(), "no reply was dropped") })
}

func TestAWriteWhoseReplyIsLostIsFoundUnderLaterOnes(t *testing.T) {
	const inserted, updated, committed = "INSERT 0 1\x00", "UPDATE 1\x00", "COMMIT\x00"
	const granting = "tools: {default: ask, approval: {grant: 1h}}"
	const anHour = approval.Length(time.Hour)
	ctx, call := t.Context(), callNamed("")
	call.Subject = policy.Subject{User: "ada", Session: "s1"}

	t.Run("a request that is approved meanwhile", func(t *testing.T) {
		p := newTwoProcesses(t, "tools: {default: ask}")
		p.loseNext(t, inserted, func() error {
			pending, err := p.other.List(ctx, approval.Filter{})
			if err == nil {
				_, err = p.other.Approve(ctx, pending[0].ID, ada)
			}
			return err
		})
		require.NoError(t, p.writer.Authorize(ctx, call).Err())
	})
	t.Run("an approval that is redeemed meanwhile", func(t *testing.T) {
		p := newTwoProcesses(t, "tools: {default: ask}")
		id := p.other.Open(ctx, call).Approval
		p.loseNext(t, updated, func() error { return p.other.Redeem(ctx, id, call).Err() })
		_, err := p.writer.Approve(ctx, id, ada)
		require.NoError(t, err)
	})
	t.Run("an approval that a second one follows", func(t *testing.T) {
		p := newTwoProcesses(t, "tools: {default: ask, approval: {approvers: [bob, eve], count: 2}}")
		id := p.other.Open(ctx, call).Approval
		p.loseNext(t, updated, func() error {
			_, err := p.other.Approve(ctx, id, approval.Person{Name: "eve"})
			return err
		})
		_, err := p.writer.Approve(ctx, id, approval.Person{Name: "bob"})
		require.NoError(t, err)
		require.Equal(t, []string{"bob", "eve"}, p.other.Redeem(ctx, id, call).Approvers)
	})
	t.Run("a refusal that the caller is told of meanwhile", func(t *testing.T) {
		p := newTwoProcesses(t, "tools: {default: ask}")
		id := p.other.Attempt(ctx, call).Approval
		p.loseNext(t, updated, func() error {
			assert.Equal(t, verdict.ApprovalDenied, p.other.Attempt(ctx, call).Code())
			return nil
		})
		_, err := p.writer.Deny(ctx, id, ada)
		require.NoError(t, err)
	})
	t.Run("a redemption whose grant is revoked meanwhile", func(t *testing.T) {
		p := newTwoProcesses(t, granting)
		id := p.other.Open(ctx, call).Approval
		_, err := p.other.ApproveFor(ctx, id, ada, anHour)
		require.NoError(t, err)
		p.loseNext(t, updated, func() error {
			_, err := p.other.Revoke(ctx, id)
			return err
		})
		require.NoError(t, p.writer.Redeem(ctx, id, call).Err())
	})
	t.Run("a redemption whose grant is used and revoked meanwhile, under a quota", func(t *testing.T) {
		rules := granting + "\nsession: {quotas: [{name: refunds, tool: function:refund, max: 5}]}"
		p := newTwoProcesses(t, rules)
		writer, other := enforce.New(p.set, enforce.Options{Broker: p.writer}), enforce.New(p.set, enforce.Options{Broker: p.other})
		refund := callIn("ada", "s1", "refund")
		refund.Approval = other.Decide(ctx, refund).Approval
		_, err := p.other.ApproveFor(ctx, refund.Approval, ada, anHour)
		require.NoError(t, err)
		p.loseNext(t, committed, func() error {
			covered := other.Decide(ctx, callIn("ada", "s1", "refund"))
			_, err := p.other.Revoke(ctx, refund.Approval)
			return errors.Join(covered.Err(), err)
		})
		require.NoError(t, writer.Decide(ctx, refund).Err())
		require.Equal(t, 2, used(t, other.Sessions(), "s1"))
	})
}
