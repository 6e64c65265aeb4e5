package sqlstore_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/session"
)

func mustConnect(t *testing.T, address string) *sql.DB {
	db, err := connect(address)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func queryNumber(t *testing.T, db *sql.DB, query string) (number int) {
	require.NoError(t, db.QueryRowContext(t.Context(), query).Scan(&number))
	return number
}

// pureStep changes the values of some keys, and returns those that it found.
func pureStep(ctx context.Context, store session.Store, keys []session.Key, change func(i int, r *session.Record)) (found []string, _ error) {
	u := &session.Update{Now: time.Now, Pure: true}
	for _, key := range keys {
		u.Records = append(u.Records, session.Record{Key: key})
	}
	u.Apply = func(context.Context, time.Time) (bool, error) {
		found = nil
		for i := range u.Records {
			found = append(found, string(u.Records[i].Value))
			if change != nil {
				change(i, &u.Records[i])
			}
		}
		return change != nil, nil
	}
	err := store.Update(ctx, u)
	return found, err
}

func addPlus(_ int, r *session.Record) { r.Value, r.Changed = append(r.Value, '+'), true }

// Two stores take turns at random, so that each often has cached what is no longer so.
func TestStoresThatShareADatabaseActAsOneMemory(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
		stores, model := []session.Store{mustOpen(t, address).Sessions(), mustOpen(t, address).Sessions()}, new(session.Memory)
		own, shared := session.ID{Session: "s"}, session.ID{}
		all := []session.Key{{ID: own, Name: "a"}, {ID: own, Name: "b"}, {ID: shared, Name: "a"}}
		store, expires := stores[0], time.Now().Add(time.Hour)
		for number := range 300 {
			if random.IntN(5) == 0 {
				store = stores[random.IntN(2)]
			}
			keys := all[random.IntN(len(all)):]
			keys = keys[:1+random.IntN(len(keys))]
			kinds, more := random.Perm(20), make([]byte, 0, 700)
			for range random.IntN(80) {
				more = binary.LittleEndian.AppendUint64(more, random.Uint64())
			}
			// Values mostly slide, as a count in a window does.
			change := func(i int, r *session.Record) {
				switch kind := kinds[i]; {
				case kind == 0:
					r.Value = nil
				case kind == 1:
					r.Value = append(bytes.ToUpper(more), r.Value...)
				case kind < 5:
					return
				default:
					r.Value = append(r.Value[min(len(r.Value), kind*8):max(min(len(r.Value), kind*8), len(r.Value)-8)], more...)
				}
				r.Changed, r.Expires = true, expires
			}
			switch random.IntN(50) {
			case 0:
				_, err := store.End(ctx, own)
				require.NoError(t, err)
				_, _ = model.End(ctx, own)
			case 1, 2:
				_, err := store.Purge(ctx, time.Now().Add(-time.Hour))
				require.NoError(t, err)
			case 3, 4, 5, 6, 7, 8:
				change = nil
			}
			got, err := pureStep(ctx, store, keys, change)
			require.NoError(t, err)
			want, _ := pureStep(ctx, model, keys, change)
			require.Equal(t, want, got, "step %d", number)
			read, err := store.Read(ctx, keys[0].ID)
			require.NoError(t, err)
			kept, _ := model.Read(ctx, keys[0].ID)
			require.ElementsMatch(t, kept, read, "step %d", number)
		}
		db := mustConnect(t, address)
		require.NotZero(t, queryNumber(t, db, `SELECT COUNT(*) FROM bylaw_session_records WHERE record_key LIKE '%+'`), "no value was long")
		_, err := store.Purge(ctx, expires.Add(time.Hour))
		require.NoError(t, err)
		require.Zero(t, queryNumber(t, db, `SELECT COUNT(*) FROM bylaw_session_records WHERE value IS NOT NULL`))
	})
}

func TestNoAnswerComesFromTheCacheAlone(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) {
		one, other := newEnforcer(enforce.Options{Sessions: mustOpen(t, address).Sessions()}), newEnforcer(enforce.Options{Sessions: mustOpen(t, address).Sessions()})
		code := func(e *enforce.Enforcer, tool string) verdict.Code {
			return e.Decide(t.Context(), callIn("ada", "s1", tool)).Code()
		}
		for range refundsInSession {
			require.Empty(t, code(one, "refund"))
		}
		require.Equal(t, verdict.QuotaExceeded, code(one, "refund"))
		require.Empty(t, code(one, "mail"))
		require.Empty(t, code(other, "fetch"))
		require.Equal(t, verdict.SessionForbidden, code(one, "mail"))
		_, err := other.Sessions().End(t.Context(), session.ID{Session: "s1"})
		require.NoError(t, err)
		require.Empty(t, code(one, "refund"))
		require.Empty(t, code(one, "mail"))
	})
}

// After many right guesses, a statement in PostgreSQL tests its rows only as it writes them.
func TestATrustedCacheIsStillChecked(t *testing.T) {
	own := session.ID{Session: "s"}
	written, onlyRead, absent := session.Key{ID: own, Name: "a"}, session.Key{ID: own, Name: "b"}, session.Key{ID: own, Name: "c"}
	keys := []session.Key{written, onlyRead, absent}
	setFirst := func(i int, r *session.Record) {
		if i == 0 {
			r.Value, r.Changed = []byte("set"), true
		}
	}
	address := newSchema(t)
	store, other := mustOpen(t, address).Sessions(), mustOpen(t, address).Sessions()
	_, err := pureStep(t.Context(), store, keys[:2], addPlus)
	require.NoError(t, err)
	for _, round := range []struct {
		// With no key, the other process ends the session.
		changed []session.Key
		want    []string
	}{
		{[]session.Key{written}, []string{"set+", "+", ""}},
		{[]session.Key{onlyRead}, []string{"set", "++", ""}},
		{[]session.Key{absent}, []string{"set", "++", "+"}},
		{nil, []string{"", "", ""}},
	} {
		for range 1010 {
			_, err := pureStep(t.Context(), store, keys, setFirst)
			require.NoError(t, err)
		}
		if round.changed == nil {
			_, err = other.End(t.Context(), own)
		} else {
			_, err = pureStep(t.Context(), other, round.changed, addPlus)
		}
		require.NoError(t, err)
		found, err := pureStep(t.Context(), store, keys, setFirst)
		require.NoError(t, err)
		require.Equal(t, round.want, found)
	}
}

// An approval in another store cannot be rolled back, so it must not be redeemed on a guess.
func TestAStaleCacheLosesNoApproval(t *testing.T) {
	address := newFile(t)
	broker := newBroker(new(approval.Memory))
	one := newEnforcer(enforce.Options{Broker: broker, Sessions: mustOpen(t, address).Sessions()})
	refund := approvedRefund(t, one, broker)
	other := newEnforcer(enforce.Options{Sessions: mustOpen(t, address).Sessions()})
	require.NoError(t, other.Decide(t.Context(), callIn("ada", "s1", "refund")).Err())
	require.NoError(t, one.Decide(t.Context(), refund).Err())
	require.Equal(t, 2, used(t, one.Sessions(), "s1"))
}

// The other transaction commits after the step's statement has taken its snapshot.
func TestARowThatChangesDuringTheStatementIsNoticed(t *testing.T) {
	for change, want := range map[string][]string{
		`UPDATE bylaw_session_records SET last_write = 'other', value = 'x' WHERE name = '"b"'`: {"+", "x"},
		`DELETE FROM bylaw_session_records WHERE name = '"b"'`:                                  {"+", ""},
	} {
		address := newSchema(t)
		store, db := mustOpen(t, address).Sessions(), mustConnect(t, address)
		keys := []session.Key{{ID: session.ID{Session: "s"}, Name: "a"}, {ID: session.ID{Session: "s"}, Name: "b"}}
		_, err := pureStep(t.Context(), store, keys, addPlus)
		require.NoError(t, err)
		tx, err := db.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		_, err = tx.ExecContext(t.Context(), change)
		require.NoError(t, err)

		var found []string
		ended := make(chan error)
		go func() {
			var err error
			found, err = pureStep(t.Context(), store, keys, addPlus)
			ended <- err
		}()
		for queryNumber(t, db, `SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%AS proposed%'`) == 0 {
			time.Sleep(time.Millisecond)
		}
		require.NoError(t, tx.Commit())
		require.NoError(t, <-ended)
		require.Equal(t, want, found)
		found, err = pureStep(t.Context(), mustOpen(t, address).Sessions(), keys, nil)
		require.NoError(t, err)
		require.Equal(t, []string{want[0] + "+", want[1] + "+"}, found)
	}
}

func TestAStepThatWaitedForSQLiteIsTimedAnew(t *testing.T) {
	address := newFile(t)
	store, db := mustOpen(t, address).Sessions(), mustConnect(t, address)
	keys := []session.Key{{ID: session.ID{Session: "s"}, Name: "a"}}
	_, err := pureStep(t.Context(), store, keys, addPlus)
	require.NoError(t, err)
	tx, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = tx.ExecContext(t.Context(), `UPDATE bylaw_schema SET version = version`)
	require.NoError(t, err)
	const wait = time.Second
	freed := time.Now().Add(wait)
	time.AfterFunc(wait, func() { _ = tx.Rollback() })
	var appliedAt time.Time
	_, err = pureStep(t.Context(), store, keys, func(int, *session.Record) { appliedAt = time.Now() })
	require.NoError(t, err)
	require.False(t, appliedAt.Before(freed))
}

func TestAUsualCallIsOneShortStatement(t *testing.T) {
	var relay replyDropper
	enforcer := newEnforcer(enforce.Options{Sessions: mustOpen(t, relay.listen(t, newSchema(t))).Sessions()})
	refund := callIn("ada", "s1", "refund")
	refund.Args = []byte(`{"amount": 0.001}`)
	const calls = 300
	var replies, sent int64
	// Each session has room for a few calls, and they all add to their user's window.
	for i := range 2 * calls {
		if i == calls {
			replies, sent = relay.replies.Load(), relay.sent.Load()
		}
		refund.Subject.Session, refund.CallID = strings.Repeat("s", 1+i/refundsInSession), strings.Repeat("c", 1+i%refundsInSession)
		require.NoError(t, enforcer.Decide(t.Context(), refund).Err())
	}
	// A statement that is new to a connection takes one more reply, to prepare it.
	require.Less(t, relay.replies.Load()-replies, int64(calls*1.2))
	require.Less(t, (relay.sent.Load()-sent)/calls, int64(2000), "the window's value is over 7,000 bytes")
}

func TestAPoolerThatTakesTheServersAddressIsNoticed(t *testing.T) {
	pooled := newPooledDatabase(t)
	pooler, err := url.Parse(pooled)
	require.NoError(t, err)
	direct, err := url.Parse(newSchema(t))
	require.NoError(t, err)
	direct.Path, direct.RawQuery = pooler.Path, pooler.RawQuery
	var relay replyDropper
	address := relay.listen(t, direct.String())
	enforcer := newEnforcer(enforce.Options{Sessions: mustOpen(t, address).Sessions()})
	relay.server.Store(&pooler.Host)
	relay.dropNext("COMMIT\x00")
	// The pooler opens a server connection for each of several clients, and then uses them in turn.
	runInParallel(t, pooled, 3, 12)
	for range refundsInSession {
		require.NoError(t, enforcer.Decide(t.Context(), callIn("ada", "s1", "refund")).Err())
	}
	require.Equal(t, refundsInSession, used(t, enforcer.Sessions(), "s1"))
}
