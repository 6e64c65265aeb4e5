package inbox

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/tools"
)

// desk is a running inbox of ada's, on a clock of its own.
type desk struct {
	t      *testing.T
	broker *approval.Broker
	keys   chan byte

	mu     sync.Mutex
	screen strings.Builder
}

func atDesk(t *testing.T, test func(*desk)) {
	set, err := policy.New(policy.Bytes("p.yaml", []byte("tools: {default: ask, ask: [{tool: builtin:bash, approval: {grant: session}}]}")))
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		d := &desk{t: t, broker: approval.New(set, new(approval.Memory), approval.Options{}), keys: make(chan byte, 9)}
		ended := make(chan error, 1)
		in := Inbox{Broker: d.broker, By: approval.Person{Name: "ada"}, Keys: d.keys, Out: d}
		go func() { ended <- in.Watch(t.Context()) }()
		test(d)
		d.press("q")
		require.NoError(t, <-ended)
	})
}

func (d *desk) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.screen.Write(p)
}

// look waits, and returns what has been shown since it was last called.
func (d *desk) look() string {
	time.Sleep(2 * time.Second)
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.screen.Reset()
	return d.screen.String()
}

func (d *desk) press(keys string) {
	for _, key := range []byte(keys) {
		d.keys <- key
	}
	synctest.Wait()
}

func (d *desk) ask(user, args string) (id string) {
	time.Sleep(time.Millisecond)
	call := approval.Call{Subject: policy.Subject{User: user, Session: "s"}, Call: tools.Call{Name: "builtin:edit", JSON: []byte(args)}}
	return d.broker.Attempt(d.t.Context(), call).Approval
}

func (d *desk) state(id string) approval.State {
	r, err := d.broker.Get(d.t.Context(), id)
	require.NoError(d.t, err)
	return r.State
}

func TestOneKeyAnswersOnlyTheRequestThatIsShown(t *testing.T) {
	atDesk(t, func(d *desk) {
		first, second, third := d.ask("ada", `{"n":1}`), d.ask("ada", `{"n":2}`), d.ask("ada", `{"n":3}`)
		require.Contains(t, d.look(), first)
		d.press("yyy")
		require.Contains(t, d.look(), second)
		require.Equal(t, approval.Approved, d.state(first))
		require.Equal(t, approval.Pending, d.state(second))

		d.press("n")
		require.Contains(t, d.look(), third)
		d.press("l")
		require.Contains(t, d.look(), "Waiting")
		require.Equal(t, approval.Denied, d.state(second))
		require.Equal(t, approval.Pending, d.state(third))
	})
}

func TestAKeyApprovesForTheSessionWhereTheTermsPermit(t *testing.T) {
	atDesk(t, func(d *desk) {
		edit := d.ask("ada", `{}`)
		require.NotContains(t, d.look(), "[s]")
		d.press("s")
		require.Equal(t, approval.Pending, d.state(edit))
		d.press("n")

		build := func() approval.Result {
			call := tools.Call{Name: "builtin:bash", JSON: []byte(`{"command":"make"}`)}
			return d.broker.Attempt(d.t.Context(), approval.Call{Subject: policy.Subject{User: "ada", Session: "s"}, Call: call})
		}
		require.False(t, build().Allowed())
		require.Contains(t, d.look(), "for this [s]ession")
		d.press("s")
		require.True(t, build().Allowed())
		require.True(t, build().Allowed())
	})
}

func TestRequestsOfOthersAndEndedOnesTakeNoKey(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.ask("bob", `{}`)
		own := d.ask("ada", `{}`)
		require.Contains(t, d.look(), "not yours to answer: it needs bob")
		_, err := d.broker.Cancel(d.t.Context(), own)
		require.NoError(t, err)
		require.Contains(t, d.look(), "cancelled meanwhile")
	})
}

func TestWhatIsCutShortMustBeViewedFirst(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.ask("ada", `{"content":"`+strings.Repeat(`a\n`, blockLines)+`the end"}`)
		require.NotContains(t, d.look(), "the end")
		d.press("y")
		require.Equal(t, approval.Pending, d.state(id))
		d.press("v")
		require.Contains(t, d.look(), "the end")
		d.press("y")
		require.Equal(t, approval.Approved, d.state(id))
	})
}

func TestDescribe(t *testing.T) {
	for args, want := range map[string]string{
		`{"file_path":"a.go","old_string":"a\nb","new_string":"a\n\tc","replace_all":true}`: "  \"file_path\": \"a.go\"\n  \"replace_all\": true\n" +
			"  old_string -> new_string:\n  |  a\n  | -b\n  | +\tc\n",
		`{"edits":[{"oldText":"a","newText":"b"}]}`:          "  | -a\n  | +b\n",
		`{"edits":[{"oldText":"a","newText":"b","all":1}]}`:  `"all":1`,
		`{"oldString":"a","newString":"b","newString":"c"}`:  "\"newString\": \"b\"\n  \"newString\": \"c\"\n",
		`{"command":"ls\n\u001b[2J\rAllow it?\u202e","x":1}`: "  command:\n  | ls\n  | \\x1b[2J\\rAllow it?\\u202e\n",
		`not JSON`: "not JSON",
	} {
		shown, whole := describe(&approval.Request{Tool: "builtin:edit", Args: args}, false, false)
		require.True(t, whole)
		require.Contains(t, shown, want)
	}
}

func TestADiffStandsWithTheArguments(t *testing.T) {
	r := &approval.Request{Tool: "builtin:edit", Args: `{"path":"a\u2028Context:","old_string":"a","new_string":"b"}`, Context: `{"run":1}`}
	shown, _ := describe(r, false, false)
	require.Contains(t, shown, "  | +b\nContext:\n  \"run\": 1\n")
}
