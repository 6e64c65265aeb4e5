package sqlstore_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/internal/testing/long"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/session"
)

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

func newTwoProcesses(t *testing.T, address, rules string) *twoProcesses {
	set, err := policy.New(policy.Bytes("p.yaml", []byte(rules)))
	require.NoError(t, err)
	p := &twoProcesses{set: set}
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

func (p *twoProcesses) enforcers() (writer, other *enforce.Enforcer) {
	return enforce.New(p.set, enforce.Options{Broker: p.writer}), enforce.New(p.set, enforce.Options{Broker: p.other})
}

// These are what the server says of a write.
const inserted, updated, committed = "INSERT 0 1\x00", "UPDATE 1\x00", "COMMIT\x00"

func TestAWriteWhoseReplyIsLostIsFoundUnderLaterOnes(t *testing.T) {
	t.Run("PostgreSQL", func(t *testing.T) { testLaterWrites(t, newSchema) })
	t.Run("pgbouncer", func(t *testing.T) { testLaterWrites(t, newPooledDatabase) })
}

func testLaterWrites(t *testing.T, empty func(*testing.T) string) {
	const granting = "tools: {default: ask, approval: {grant: 1h}}"
	const anHour = approval.Length(time.Hour)
	ctx, call := t.Context(), callNamed("")
	call.Subject = policy.Subject{User: "ada", Session: "s1"}

	t.Run("a request that is approved meanwhile", func(t *testing.T) {
		p := newTwoProcesses(t, empty(t), "tools: {default: ask}")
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
		p := newTwoProcesses(t, empty(t), "tools: {default: ask}")
		id := p.other.Open(ctx, call).Approval
		p.loseNext(t, updated, func() error { return p.other.Redeem(ctx, id, call).Err() })
		_, err := p.writer.Approve(ctx, id, ada)
		require.NoError(t, err)
	})
	t.Run("an approval that a second one follows", func(t *testing.T) {
		p := newTwoProcesses(t, empty(t), "tools: {default: ask, approval: {approvers: [bob, eve], count: 2}}")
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
		p := newTwoProcesses(t, empty(t), "tools: {default: ask}")
		id := p.other.Attempt(ctx, call).Approval
		p.loseNext(t, updated, func() error {
			assert.Equal(t, verdict.ApprovalDenied, p.other.Attempt(ctx, call).Code())
			return nil
		})
		_, err := p.writer.Deny(ctx, id, ada)
		require.NoError(t, err)
	})
	t.Run("a redemption whose grant is revoked meanwhile", func(t *testing.T) {
		p := newTwoProcesses(t, empty(t), granting)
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
		p := newTwoProcesses(t, empty(t), rules)
		writer, other := p.enforcers()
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

func TestARedemptionWhoseReplyIsLostOutlastsALongOutage(t *testing.T) {
	long.Only(t, "the server is away for longer than a read is tried")
	const outage = 12 * time.Second
	for name, c := range map[string]struct {
		rules, reply string
		isSilent     bool
	}{
		"alone":         {rules: "tools: {default: ask}", reply: updated},
		"in silence":    {rules: "tools: {default: ask}", reply: updated, isSilent: true},
		"under a quota": {rules: "tools: {default: ask}\nsession: {quotas: [{name: q, tool: function:refund*, max: 1}]}", reply: committed},
	} {
		t.Run(name, func(t *testing.T) {
			p := newTwoProcesses(t, newSchema(t), c.rules)
			writer, other := p.enforcers()
			refund := approvedRefund(t, other, p.other)
			p.loseNext(t, c.reply, func() error {
				p.dropper.awayUntil.Store(new(time.Now().Add(outage)))
				if c.isSilent {
					time.Sleep(outage)
				}
				return nil
			})
			require.NoError(t, writer.Decide(t.Context(), refund).Err())
		})
	}
}

func TestAStepThatFallsSilentHoldsUpOthersOnlyForAWhile(t *testing.T) {
	long.Only(t, "the server waits five seconds for the step")
	p := newTwoProcesses(t, newSchema(t), "session: {quotas: [{name: q, tool: function:refund, max: 2}]}")
	writer, other := p.enforcers()
	refund := callIn("ada", "s1", "refund")
	// A store's first step takes locks.
	p.loseNext(t, inserted, func() error { return other.Decide(t.Context(), refund).Err() })
	require.NoError(t, writer.Decide(t.Context(), refund).Err())
	require.Equal(t, 2, used(t, other.Sessions(), "s1"))
}

func TestAReportWhoseReplyIsLostIsTakenOnce(t *testing.T) {
	const rules = "session: {marks: {tested: function:test}, deny: {tool: function:deploy, before: tested}}"
	ctx := t.Context()
	call := func(tool string) policy.Request {
		r := callIn("ada", "s1", tool)
		r.CallID = "call_0"
		return r
	}
	report := func(e *enforce.Enforcer, ok bool) error {
		return e.Decide(ctx, policy.Request{Subject: call("").Subject, Done: &policy.Done{CallID: "call_0", OK: ok}}).Err()
	}

	t.Run("it is not taken for that of the next call under its id", func(t *testing.T) {
		p := newTwoProcesses(t, newSchema(t), rules)
		writer, other := p.enforcers()
		require.NoError(t, writer.Decide(ctx, call("read")).Err())
		p.loseNext(t, inserted, func() error { return other.Decide(ctx, call("test")).Err() })
		require.NoError(t, report(writer, true))
		require.NoError(t, report(other, false))
		require.Equal(t, verdict.Deny, other.Decide(ctx, call("deploy")).Effect)
	})
	t.Run("it is tried again if it never arrived", func(t *testing.T) {
		p := newTwoProcesses(t, newSchema(t), rules)
		writer, other := p.enforcers()
		require.NoError(t, writer.Decide(ctx, call("test")).Err())
		p.dropper.dropNextSent("commit")
		require.NoError(t, report(writer, true))
		require.Nil(t, p.dropper.sentToDrop.Load(), "no statement was dropped")
		require.NoError(t, other.Decide(ctx, call("deploy")).Err())
	})
}

func TestAnEndWhoseCommitIsLostEndsTheSessionOnce(t *testing.T) {
	const rules = "session: {marks: {untrusted: function:fetch}, deny: {tool: function:mail, after: untrusted}}"
	ctx := t.Context()
	p := newTwoProcesses(t, newSchema(t), rules)
	_, other := p.enforcers()
	fetch := func() error { return other.Decide(ctx, callIn("ada", "s1", "fetch")).Err() }
	endAndMail := func() verdict.Effect {
		known, err := p.writer.Sessions().End(ctx, session.ID{Session: "s1"})
		require.NoError(t, err)
		require.True(t, known)
		return other.Decide(ctx, callIn("ada", "s1", "mail")).Effect
	}
	require.NoError(t, fetch())
	p.loseNext(t, committed, fetch)
	require.Equal(t, verdict.Deny, endAndMail(), "the mark was set after the end")
	p.dropper.dropNextSent("commit")
	require.Equal(t, verdict.Allow, endAndMail())
	require.Nil(t, p.dropper.sentToDrop.Load(), "no statement was dropped")
}
