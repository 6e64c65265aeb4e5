package enforce_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/session"
)

const grantsForSession = "name: p\ntools: {default: ask, approval: {grant: session}}\n"

var granter = approval.Person{Name: "ada"}

// granting is an enforcer whose policy can be replaced, and the broker that answers its asks.
type granting struct {
	*testing.T
	broker   *approval.Broker
	sessions session.Store
	enforcer *enforce.Enforcer
}

func newGranting(t *testing.T, yaml string, store approval.Store, sessions session.Store) *granting {
	g := &granting{T: t, broker: approval.New(nil, store, approval.Options{}), sessions: sessions}
	g.use(yaml)
	return g
}

func (g *granting) use(yaml string) {
	g.enforcer = enforce.New(setOf(g.T, yaml), enforce.Options{Broker: g.broker, Sessions: g.sessions})
}

func (g *granting) send(id string) enforce.Result {
	return g.enforcer.Decide(g.Context(), sessionCall("send", `{}`, id))
}

func (g *granting) grant(asked enforce.Result) string {
	g.Helper()
	_, err := g.broker.ApproveFor(g.Context(), asked.Approval, granter, approval.ForSession)
	require.NoError(g, err)
	return asked.Approval
}

func (g *granting) count() int {
	granted, err := g.enforcer.Grants(g.Context(), approval.GrantFilter{Session: &session.ID{Session: "s1"}})
	require.NoError(g, err)
	return len(granted)
}

func TestAGrantEnds(t *testing.T) {
	for name, end := range map[string]func(g *granting, id string) error{
		"revoked":   func(g *granting, id string) error { _, err := g.broker.Revoke(g.Context(), id); return err },
		"cancelled": func(g *granting, id string) error { _, err := g.broker.Cancel(g.Context(), id); return err },
		"session ended": func(g *granting, _ string) error {
			_, err := g.enforcer.Sessions().End(g.Context(), session.ID{Session: "s1"})
			return err
		},
		"session purged": func(g *granting, _ string) error {
			_, err := g.enforcer.Sessions().Purge(g.Context(), time.Now().Add(time.Hour))
			return err
		},
		"terms changed and changed back": func(g *granting, _ string) error {
			g.use(strings.Replace(grantsForSession, "session", "session, expires: 1h", 1))
			require.Equal(g, verdict.Ask, g.send("").Effect)
			g.use(grantsForSession)
			return nil
		},
	} {
		for where, sessions := range map[string]session.Store{"with the requests": nil, "elsewhere": new(session.Memory)} {
			t.Run(name+"/"+where, func(t *testing.T) {
				g := newGranting(t, grantsForSession, new(approval.Memory), sessions)
				id := g.grant(g.send(""))
				g.use("# A moved line is the same rule.\n" + grantsForSession)
				require.Equal(t, []string{id}, g.send("").Grants)
				require.Equal(t, 1, g.count())
				require.NoError(t, end(g, id))
				require.Equal(t, verdict.Ask, g.send("").Effect)
				require.Zero(t, g.count())
			})
		}
	}
}

func TestAPurgeKeepsARequestWhileItsGrantStands(t *testing.T) {
	g := newGranting(t, grantsForSession, new(approval.Memory), nil)
	g.grant(g.send("1"))
	require.True(t, g.send("1").Allowed())
	time.Sleep(time.Millisecond)
	purged, err := g.broker.Purge(t.Context(), 0)
	require.NoError(t, err)
	require.Zero(t, purged)
	require.True(t, g.send("2").Allowed())
}

func TestAGrantCoversPendingCallsButNoRefusedOne(t *testing.T) {
	g := newGranting(t, grantsForSession, new(approval.Memory), nil)
	first, waiting, refused := g.send("1"), g.send("2"), g.send("3")
	_, err := g.broker.Deny(t.Context(), refused.Approval, granter)
	require.NoError(t, err)
	id := g.grant(first)
	require.Equal(t, []string{id}, g.send("2").Grants)
	record, err := g.broker.Get(t.Context(), waiting.Approval)
	require.NoError(t, err)
	require.Equal(t, approval.Redeemed, record.State)
	require.Equal(t, verdict.ApprovalDenied, g.send("3").Code())
}

func TestTheShortestAnswerIsGranted(t *testing.T) {
	const two = "tools: {default: ask, approval: {grant: session, approvers: [bob, eve], count: 2}}"
	for _, shortest := range []approval.Length{approval.Once, approval.Length(time.Minute), approval.ForSession} {
		g := newGranting(t, two, new(approval.Memory), nil)
		id := g.send("").Approval
		_, err := g.broker.ApproveFor(t.Context(), id, approval.Person{Name: "bob"}, shortest)
		require.NoError(t, err)
		require.Equal(t, verdict.Ask, g.send("").Effect)
		r, err := g.broker.ApproveFor(t.Context(), id, approval.Person{Name: "eve"}, approval.ForSession)
		require.NoError(t, err)
		require.Equal(t, shortest != approval.Once, g.send("").Allowed())
		if shortest != approval.Once {
			require.Equal(t, shortest, r.Grant.For)
		}
	}
}

func TestAGrantThatIsNotPermittedSaysWhyAndAnswersNothing(t *testing.T) {
	type plainStore struct{ approval.Store }
	for _, c := range []struct {
		yaml, session, why string
		store              approval.Store
	}{
		{"tools: {default: ask}", "s1", `the rule "tools.default" permits no grant`, new(approval.Memory)},
		{grantsForSession + "---\nname: q\ntools: {ask: function:send}", "s1", `the rule "function:send" permits no grant`, new(approval.Memory)},
		{grantsForSession + "---\nname: q\ntools: {ask: function:send, approval: {grant: 1h}}", "s1", "1h at most", new(approval.Memory)},
		{"session: {ask: {tool: function:send, unless_trusted: to, approval: {grant: session}}}", "s1", "no grant lifts an ask of a session section", new(approval.Memory)},
		{grantsForSession, "", "its subject has none", new(approval.Memory)},
		{"tools: {ask: {tool: function:send, when: args.n > 1}, approval: {grant: session}}", "s1", "does not show all", new(approval.Memory)},
		{grantsForSession, "s1", "keeps no grants", plainStore{new(approval.Memory)}},
	} {
		g := newGranting(t, c.yaml, c.store, nil)
		id := g.enforcer.Decide(t.Context(), policy.Request{Subject: policy.Subject{User: "ada", Session: c.session}, Tool: "function:send"}).Approval
		_, err := g.broker.ApproveFor(t.Context(), id, granter, approval.ForSession)
		require.ErrorIs(t, err, approval.ErrGrantNotPermitted)
		require.ErrorContains(t, err, c.why)
		_, err = g.broker.Approve(t.Context(), id, granter)
		require.NoError(t, err)
	}
}

// failingGrants fails to find grants once it is told to.
type failingGrants struct {
	approval.Memory
	fails bool
}

func (s *failingGrants) Granted(ctx context.Context, f approval.GrantFilter, at time.Time) ([]*approval.Request, error) {
	if s.fails {
		return nil, errors.New("down")
	}
	return s.Memory.Granted(ctx, f, at)
}

func TestOnlyTermsThatPermitAGrantLookForOne(t *testing.T) {
	store := new(failingGrants)
	g := newGranting(t, grantsForSession, store, nil)
	g.grant(g.send(""))
	store.fails = true
	require.Equal(t, verdict.ApprovalUnavailable, g.send("").Code())
	g.use("tools: {default: ask}")
	require.Equal(t, verdict.Ask, g.send("").Effect)
}

func TestParallelGrantedCallsPassNoQuota(t *testing.T) {
	g := newGranting(t, grantsForSession+"session: {quotas: [{name: q, tool: function:send, max: 5}]}", new(approval.Memory), nil)
	g.grant(g.send(""))
	var allowed atomic.Int32
	var calls sync.WaitGroup
	for range 40 {
		calls.Go(func() {
			if g.send("").Allowed() {
				allowed.Add(1)
			}
		})
	}
	calls.Wait()
	require.EqualValues(t, 5, allowed.Load())
}

func TestAGrantForAFolderDoesNotFollowALinkOutOfIt(t *testing.T) {
	folder := t.TempDir()
	if err := os.Symlink(filepath.Join(t.TempDir(), "secret"), filepath.Join(folder, "link")); err != nil {
		t.Skip("links cannot be made here")
	}
	g := newGranting(t, "tools: {approval: {grant: session}}\nfiles: {write: {default: ask}}", new(approval.Memory), nil)
	write := func(name string) enforce.Result {
		args := []byte(`{"path":"` + name + `"}`)
		return g.enforcer.Decide(t.Context(), policy.Request{Subject: inSession, Tool: "builtin:write", Args: args, Cwd: folder, FollowLinks: true})
	}
	g.grant(write("a"))
	require.True(t, write("b").Allowed())
	require.Equal(t, verdict.Ask, write("link").Effect)
}

func TestADialogGrantsWithoutABroker(t *testing.T) {
	set, sessions := setOf(t, grantsForSession), new(session.Memory)
	e := enforce.New(set, enforce.Options{Sessions: sessions})
	dialog := enforce.Dialog{User: granter, Show: func(_ context.Context, q *enforce.Question) enforce.Reply { return enforce.ApproveFor(q.LongestGrant) }}
	request := sessionCall("send", `{}`, "")
	for range 2 {
		require.Equal(t, verdict.Ask, e.Decide(t.Context(), request).Effect)
		require.True(t, e.Confirm(t.Context(), request, dialog).Allowed())
		require.True(t, e.Confirm(t.Context(), request, enforce.Dialog{}).Allowed())
		later := enforce.New(set, enforce.Options{Sessions: sessions}).Decide(t.Context(), request)
		require.Len(t, later.Grants, 1)
		_, err := e.Revoke(t.Context(), later.Grants[0])
		require.NoError(t, err)
	}
}

func TestRepliesAndPromptsGrant(t *testing.T) {
	const refused, unclear = -1, -2
	for reply, want := range map[string]approval.Length{
		"yes": approval.Once, "yes, just once": approval.Once, "Yes, for this session.": approval.ForSession, "ok for the session": approval.ForSession,
		"yes for 30m": approval.Length(30 * time.Minute), "approve for 2 hours": approval.Length(2 * time.Hour), "yes for 1h30m": approval.Length(90 * time.Minute),
		"no, not for this session": refused, "yes, but not for this session": unclear, "for this session": unclear, "yes for 0m": unclear,
		"yes for 1h for this session": unclear, "yes for this session?": unclear, "yes for 3 months": unclear,
	} {
		g := newGranting(t, grantsForSession, new(approval.Memory), nil)
		g.send("")
		r, err := g.broker.Reply(t.Context(), approval.Reply{By: granter, Text: reply})
		switch {
		case errors.Is(err, approval.ErrUnclear):
			require.EqualValues(t, want, unclear, reply)
		case r.State == approval.Denied:
			require.EqualValues(t, want, refused, reply)
		default:
			require.Equal(t, want, r.Answers[0].For, reply)
		}
	}
	g := newGranting(t, "tools: {default: ask, approval: {grant: 1h}}", new(approval.Memory), nil)
	var out bytes.Buffer
	terminal := approval.Terminal{In: strings.NewReader("yes for 2h\ng\n"), Out: &out, By: granter}
	r, err := terminal.Ask(t.Context(), g.broker, g.send("").Approval)
	require.NoError(t, err)
	require.Contains(t, out.String(), "1h at most")
	require.Equal(t, approval.Length(time.Hour), r.Grant.For)
}

func TestAWrongGrantIsALoadErrorAtItsPlace(t *testing.T) {
	for _, written := range []string{"always", "10", "-1h", "0s", "true"} {
		_, err := policy.New(policy.Bytes("p.yaml", []byte("tools:\n  approval:\n    grant: "+written)))
		require.ErrorContains(t, err, "p.yaml:3:", written)
	}
}
