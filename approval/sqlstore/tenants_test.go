package sqlstore_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval/sqlstore"
	"github.com/bylaw/bylaw/internal/testing/long"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/tenant"
	"github.com/bylaw/bylaw/tenant/tenanttest"
)

func TestTheSuiteOfTenants(t *testing.T) {
	for name, empty := range everyDatabase {
		t.Run(name, func(t *testing.T) {
			tenanttest.Run(t, func(t *testing.T) tenant.Store { return mustOpen(t, empty(t)).Tenants() })
		})
	}
}

type replica struct {
	*tenant.Registry
	live *policy.Live
}

func openReplica(store *sqlstore.Store) (replica, error) {
	set, err := policy.New(policy.Bytes("base.yaml", []byte("tools: {deny: [mcp:shell]}")))
	if err != nil {
		return replica{}, err
	}
	live := policy.NewLive(set)
	registry, err := tenant.Open(context.Background(), live, store.Tenants(), tenant.Options{OnError: func(error) {}})
	return replica{registry, live}, err
}

func mustOpenReplica(t *testing.T, address string) replica {
	r, err := openReplica(mustOpen(t, address))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

// markedDraft has two files, each of which denies one tool by a policy that bears the mark.
func markedDraft(mark string) tenant.Draft {
	draft := tenant.Draft{By: mark, Base: tenant.Latest}
	for _, half := range []string{"a", "b"} {
		draft.Files = append(draft.Files, tenant.File{Name: half + ".yaml", Content: fmt.Sprintf("{name: %s%s, tools: {deny: [function:%[1]s]}}", half, mark)})
	}
	return draft
}

// mark returns that of the draft in force. It fails if the two halves differ.
func (r replica) mark() (string, error) {
	set, subject := r.live.Set(), policy.Subject{Tenant: "acme"}
	a := strings.TrimPrefix(set.Decide(policy.Request{Subject: subject, Tool: "function:a"}).Policy(), "a")
	b := strings.TrimPrefix(set.Decide(policy.Request{Subject: subject, Tool: "function:b"}).Policy(), "b")
	if a != b {
		return "", fmt.Errorf("half of %q and half of %q are in force", a, b)
	}
	return a, nil
}

func (r replica) requireMark(t *testing.T, want string) {
	t.Helper()
	require.NoError(t, r.Sync(t.Context()))
	mark, err := r.mark()
	require.NoError(t, err)
	require.Equal(t, want, mark)
}

func (r replica) put(t *testing.T, mark string) {
	t.Helper()
	_, err := r.Activate(t.Context(), "acme", markedDraft(mark))
	require.NoError(t, err)
}

func TestAnActivationWhoseCommitHasNoReplyCountsOnce(t *testing.T) {
	var dropper replyDropper
	address := dropper.listen(t, newSchema(t))
	r := mustOpenReplica(t, address)
	dropper.dropNext("COMMIT\x00")
	r.put(t, "first")
	require.Nil(t, dropper.toDrop.Load(), "no reply was dropped")
	dropper.dropNext("COMMIT\x00")
	override := tenant.File{Name: "a.yaml", Content: "{kind: preferences, tools: {ask: [function:mail]}}"}
	require.NoError(t, r.PutOverride(t.Context(), tenant.Key{Tenant: "acme", User: "ada", Agent: "helper"}, override, "ada"))
	require.Nil(t, dropper.toDrop.Load(), "no reply was dropped")

	changes, _, err := mustOpen(t, address).Tenants().Changes(t.Context(), tenant.Cursor{})
	require.NoError(t, err)
	require.Len(t, changes, 2)
}

func TestAWriterThatFallsSilentHoldsUpOthersOnlyForAWhile(t *testing.T) {
	long.Only(t, "the server waits five seconds for the writer")
	address := newSchema(t)
	other := mustOpenReplica(t, address)
	outcome := make(chan error, 1)
	var dropper replyDropper
	dropper.silence.Store(new(func() {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		_, err := other.Activate(ctx, "globex", markedDraft("other"))
		outcome <- err
	}))
	r := mustOpenReplica(t, dropper.listen(t, address))
	// That is the reply to a write's last statement, when it holds the counter.
	dropper.dropNext("DELETE 0\x00")
	r.put(t, "silent")
	require.Len(t, outcome, 1, "no reply was held back")
	require.NoError(t, <-outcome)
	other.requireMark(t, "silent")
}

func TestAReplicaFollowsARestoredDatabase(t *testing.T) {
	var backUp, restore string
	for _, table := range []string{"bylaw_tenants", "bylaw_tenant_versions", "bylaw_tenant_changes", "bylaw_tenant_counter"} {
		backUp += fmt.Sprintf("CREATE TABLE saved_%s AS SELECT * FROM %[1]s;", table)
		restore += fmt.Sprintf("DELETE FROM %s; INSERT INTO %[1]s SELECT * FROM saved_%[1]s;", table)
	}
	for name, empty := range map[string]func(*testing.T) string{"SQLite": newFile, "PostgreSQL": newSchema} {
		t.Run(name, func(t *testing.T) {
			address := empty(t)
			r := mustOpenReplica(t, address)
			// From here it reads only when told to, and so misses the restore itself.
			require.NoError(t, r.Close())
			r.put(t, "kept")
			execute(t, address, backUp)
			r.put(t, "lost")
			execute(t, address, restore)
			r.requireMark(t, "kept")

			r.put(t, "lost")
			execute(t, address, restore)
			mustOpenReplica(t, address).put(t, "samenumber")
			r.requireMark(t, "samenumber")
		})
	}
}

func TestOldChangesAreDroppedAndAReplicaStillCatchesUp(t *testing.T) {
	address := newFile(t)
	behind, writer := mustOpenReplica(t, address), mustOpenReplica(t, address)
	require.NoError(t, errors.Join(behind.Close(), writer.Close()))
	writer.put(t, "missed")
	execute(t, address, fmt.Sprint("UPDATE bylaw_tenant_counter SET last_change = last_change + ", tenant.KeptChanges))
	_, err := writer.Activate(t.Context(), "globex", markedDraft("later"))
	require.NoError(t, err)
	_, _, err = mustOpen(t, address).Tenants().Changes(t.Context(), tenant.Cursor{})
	require.ErrorIs(t, err, tenant.ErrCursorLost)
	behind.requireMark(t, "missed")
}

// activator activates drafts and prints each outcome, while it checks its own decisions. Once
// its input has a line it stops, and for each further line prints the mark in force.
func activator(store *sqlstore.Store, number int) {
	r, err := openReplica(store)
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for {
			if _, err := r.mark(); err != nil {
				log.Fatal(err)
			}
			time.Sleep(100 * time.Microsecond)
		}
	}()
	lines, stop := bufio.NewScanner(os.Stdin), make(chan struct{})
	go func() {
		lines.Scan()
		close(stop)
	}()
	for count := 0; ; count++ {
		select {
		case <-stop:
			fmt.Println("stopped", 0)
			for lines.Scan() {
				mark, _ := r.mark()
				fmt.Println(mark, 0)
			}
			return
		case <-time.After(rand.N(2 * time.Millisecond)):
		}
		mark := fmt.Sprintf("p%dn%d", number, count)
		report, err := r.Activate(context.Background(), "acme", markedDraft(mark))
		if _, isConflict := errors.AsType[*tenant.ConflictError](err); isConflict {
			fmt.Println(mark, 0)
		} else if err == nil {
			fmt.Println(mark, report.Activated.Number)
		}
	}
}

// outcomes holds the version that each mark was acknowledged as, or 0 for a conflict.
type outcomes map[string]int

func (o outcomes) read(p process) (mark string, err error) {
	var version int
	_, err = fmt.Fscanln(p.out, &mark, &version)
	if err == nil {
		o[mark] = version
	}
	return mark, err
}

func (o outcomes) awaitActivation(t *testing.T, p process) {
	for {
		mark, err := o.read(p)
		require.NoError(t, err, "the process stopped")
		if o[mark] > 0 {
			return
		}
	}
}

func (o outcomes) kill(t *testing.T, p process) {
	require.NoError(t, p.Process.Kill())
	for err := error(nil); err == nil; {
		_, err = o.read(p)
	}
	require.Error(t, p.Wait())
	require.NotEqual(t, 1, p.ProcessState.ExitCode(), "the process failed by itself")
}

// raceActivators has two processes activate at once, and kills and replaces one of them in each
// round. If there is a way to restart the database, it does that twice too.
func raceActivators(t *testing.T, address string, rounds int, restart func()) {
	acknowledged := outcomes{}
	running := []process{startProcess(t, "activator", address, 0), startProcess(t, "activator", address, 1)}
	for round := range rounds {
		acknowledged.awaitActivation(t, running[0])
		acknowledged.awaitActivation(t, running[1])
		if restart != nil && round == rounds/2 {
			restart()
		}
		time.Sleep(rand.N(5 * time.Millisecond))
		acknowledged.kill(t, running[round%2])
		running[round%2] = startProcess(t, "activator", address, 2+round)
	}
	if restart != nil {
		acknowledged.awaitActivation(t, running[(rounds-1)%2])
		restart()
	}
	for _, p := range running {
		_, err := fmt.Fprintln(p.in, "stop")
		require.NoError(t, err)
		for mark := ""; mark != "stopped"; {
			mark, err = acknowledged.read(p)
			require.NoError(t, err)
		}
	}

	fresh := mustOpenReplica(t, address)
	stored := outcomes{}
	var newest tenant.Version
	for before := 0; before != 1; {
		page, err := fresh.Log(t.Context(), "acme", tenant.Page{Before: before})
		require.NoError(t, err)
		if before == 0 {
			newest = page[0]
		}
		for _, version := range page {
			stored[version.By], before = version.Number, version.Number
		}
	}
	require.Len(t, stored, newest.Number, "a draft was stored twice, or a number left out")
	for mark, version := range acknowledged {
		require.Equal(t, version, stored[mark], "what %s was told is not what is stored", mark)
	}
	fresh.requireMark(t, newest.By)
	for _, p := range running {
		require.Eventually(t, func() bool {
			_, _ = fmt.Fprintln(p.in, "mark")
			mark, _ := outcomes{}.read(p)
			return mark == newest.By
		}, 20*time.Second, 10*time.Millisecond)
		require.NoError(t, errors.Join(p.in.Close(), p.Wait()))
	}
	t.Log(newest.Number, "versions, of", len(acknowledged)-1, "outcomes")
}

func TestReplicasThatAreKilledEndOnOneVersion(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) { raceActivators(t, address, long.Choose(4, 40), nil) })
}

func TestReplicasEndOnOneVersionAfterARestart(t *testing.T) {
	raceActivators(t, newSchema(t), 10, restarter(t))
}

func TestADatabaseOfVersion1TakesTenants(t *testing.T) {
	dump, err := os.ReadFile("../../testdata/approvals-v1.sql")
	require.NoError(t, err)
	eachDatabase(t, func(t *testing.T, address string) {
		execute(t, address, string(dump))
		mustOpenReplica(t, address).put(t, "first")
		mustOpenReplica(t, address).requireMark(t, "first")
		_, err = mustOpen(t, address).Get(t.Context(), "ap_versiononeaaaaaa")
		require.NoError(t, err)
	})
}
