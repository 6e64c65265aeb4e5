package sqlstore_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/approval/approvaltest"
	"github.com/bylaw/bylaw/approval/sqlstore"
	"github.com/bylaw/bylaw/approval/sqlstore/sqlite"
	"github.com/bylaw/bylaw/enforce"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// eachDatabase runs a test on an empty database of each kind.
func eachDatabase(t *testing.T, test func(t *testing.T, address string)) {
	t.Run("SQLite", func(t *testing.T) { test(t, newFile(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, newSchema(t)) })
	t.Run("pgbouncer", func(t *testing.T) { test(t, newPooledDatabase(t)) })
}

func newFile(t *testing.T) string { return filepath.Join(t.TempDir(), "approvals.db") }

func newSchema(t *testing.T) string {
	server := os.Getenv("BYLAW_POSTGRES")
	if server == "" {
		t.Skip("there is no PostgreSQL to test on: set BYLAW_POSTGRES to its URL, as .ci/run does")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	execute(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { execute(t, server, "DROP SCHEMA "+schema+" CASCADE") })
	address, err := url.Parse(server)
	require.NoError(t, err)
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

// newPooledDatabase makes a whole database, since pgbouncer passes on no search_path.
func newPooledDatabase(t *testing.T) string {
	pooler, server := os.Getenv("BYLAW_PGBOUNCER"), os.Getenv("BYLAW_POSTGRES")
	if pooler == "" || server == "" {
		t.Skip("there is no pgbouncer to test on: set BYLAW_PGBOUNCER and BYLAW_POSTGRES to their URLs, as .ci/run does")
	}
	name := "test_" + strings.ToLower(rand.Text())
	execute(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { execute(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address, err := url.Parse(pooler)
	require.NoError(t, err)
	address.Path = name
	return address.String()
}

func connect(address string) (*sql.DB, error) {
	if strings.HasPrefix(address, "postgres") {
		return sql.Open("pgx", address)
	}
	return sql.Open("sqlite", address)
}

func execute(t *testing.T, address, statements string) {
	db, err := connect(address)
	require.NoError(t, err)
	_, err = db.ExecContext(context.Background(), statements)
	require.NoError(t, err)
	require.NoError(t, db.Close())
}

func openStore(address string) (*sqlstore.Store, error) {
	if !strings.HasPrefix(address, "postgres") {
		return sqlite.Open(context.Background(), address)
	}
	db, err := connect(address)
	if err != nil {
		return nil, err
	}
	return sqlstore.NewOwner(context.Background(), db)
}

func mustOpen(t *testing.T, address string) *sqlstore.Store {
	store, err := openStore(address)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

func newBroker(store approval.Store) *approval.Broker {
	set, err := policy.New(policy.Policy{Name: "p", Tools: &tools.Rules{Default: new(verdict.Ask)}})
	if err != nil {
		panic(err)
	}
	return approval.New(set, store, approval.Options{})
}

func callNamed(id string) approval.Call {
	return approval.Call{Call: tools.Call{Name: "mcp:stripe/create_refund", JSON: []byte(`{"amount": 20}`)}, ID: id}
}

var ada = approval.Person{Name: "ada"}

func TestTheSuite(t *testing.T) {
	for name, empty := range everyDatabase {
		t.Run(name, func(t *testing.T) {
			approvaltest.Run(t, func(t *testing.T) approval.Store { return mustOpen(t, empty(t)) })
		})
	}
}

func TestAFileIsPrivateWhateverItsName(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "a b?mode=ro#%41.db")
	require.Equal(t, verdict.Ask, newBroker(mustOpen(t, path)).Open(t.Context(), callNamed("")).Effect)
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, files, 3, "the database and its two logs")
	for _, file := range files {
		info, err := file.Info()
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), info.Mode())
		require.Contains(t, file.Name(), filepath.Base(path))
	}
}

func TestWhatIsNotOursIsRefusedUntouched(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) {
		execute(t, address, "CREATE TABLE bylaw_schema (version INTEGER); INSERT INTO bylaw_schema VALUES (1000)")
		before, _ := os.ReadFile(address)
		_, err := openStore(address)
		require.ErrorIs(t, err, sqlstore.ErrNewer)
		after, _ := os.ReadFile(address)
		require.Equal(t, before, after)
		execute(t, address, "CREATE TABLE bylaw_approvals (id TEXT)")
	})
	path, notes := newFile(t), strings.Repeat("someone's notes\n", 100)
	require.NoError(t, os.WriteFile(path, []byte(notes), 0o600))
	_, err := openStore(path)
	require.ErrorContains(t, err, "not a database")
	after, _ := os.ReadFile(path)
	require.Equal(t, notes, string(after))
}

// The dump is what version 1 wrote, and must never change.
func TestADatabaseOfVersion1Opens(t *testing.T) {
	dump, err := os.ReadFile("../../testdata/approvals-v1.sql")
	require.NoError(t, err)
	eachDatabase(t, func(t *testing.T, address string) {
		execute(t, address, string(dump))
		var migrating sync.WaitGroup
		for range 8 {
			migrating.Go(func() {
				if store, err := openStore(address); assert.NoError(t, err) {
					assert.NoError(t, store.Close())
				}
			})
		}
		migrating.Wait()
		store := mustOpen(t, address)
		broker, call := newBroker(store), callNamed("call-1")
		call.Subject = policy.Subject{Tenant: "acme", User: "ada", Groups: []string{"support"}}
		call.JSON, call.Cwd = []byte(`{"to": ["a", true, null], "amount": 20.5}`), "/app"
		id := broker.Open(t.Context(), call).Approval
		require.Equal(t, "ap_versiononeaaaaaa", id)
		pending, err := store.CountPending(t.Context(), call.Subject, time.Now())
		require.NoError(t, err)
		require.Equal(t, 1, pending)

		another := call
		another.JSON = []byte(`{"amount": 1}`)
		opened := broker.Open(t.Context(), another)
		require.Equal(t, verdict.Ask, opened.Effect)
		_, err = broker.Cancel(t.Context(), opened.Approval)
		require.NoError(t, err)

		_, err = broker.Reply(t.Context(), approval.Reply{By: approval.Person{Name: "ada", Tenant: "acme"}, Text: "yes"})
		require.NoError(t, err)
		require.True(t, broker.Redeem(t.Context(), id, call).Allowed())

		require.NoError(t, newEnforcer(enforce.Options{Broker: broker}).Decide(t.Context(), callIn("ada", "s1", "refund")).Err())
		require.Equal(t, 1, used(t, store.Sessions(), "s1"))
	})
}

func TestAMigrationThatFailsChangesNothing(t *testing.T) {
	dump, err := os.ReadFile("../../testdata/approvals-v1.sql")
	require.NoError(t, err)
	eachDatabase(t, func(t *testing.T, address string) {
		execute(t, address, string(dump)+"CREATE TABLE bylaw_approvals_requester (id TEXT)")
		_, err := openStore(address)
		require.ErrorContains(t, err, "from version 1")
		execute(t, address, "DROP TABLE bylaw_approvals_requester")
		_, err = mustOpen(t, address).Get(t.Context(), "ap_versiononeaaaaaa")
		require.NoError(t, err)
	})
}

func TestAVersionThatCannotBeReadIsNotTakenForNone(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) {
		execute(t, address, "CREATE TABLE bylaw_schema (release INTEGER)")
		_, err := openStore(address)
		require.ErrorContains(t, err, "cannot read the schema's version")
		require.ErrorContains(t, err, "column")
		execute(t, address, "ALTER TABLE bylaw_schema ADD COLUMN version INTEGER")
		_, err = openStore(address)
		require.ErrorContains(t, err, "holds no version")
	})
}

func TestOnlyAStoreThatOwnsItsPoolClosesIt(t *testing.T) {
	db, err := connect(newFile(t))
	require.NoError(t, err)
	borrower, err := sqlstore.New(t.Context(), db)
	require.NoError(t, err)
	require.NoError(t, borrower.Close())
	owner, err := sqlstore.NewOwner(t.Context(), db)
	require.NoError(t, err)
	require.NoError(t, owner.Close())
	require.ErrorContains(t, db.PingContext(t.Context()), "closed")
}

// impatient returns a context that ends well before a store gives up on a lock.
func impatient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestAWaitForAnotherWriterLastsAsLongAsItsContext(t *testing.T) {
	path := newFile(t)
	broker := newBroker(mustOpen(t, path))
	other, err := mustConnect(t, path).BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = other.ExecContext(t.Context(), `UPDATE bylaw_schema SET version = version`)
	require.NoError(t, err)

	require.ErrorIs(t, broker.Open(impatient(t), callNamed("")).Fault, context.DeadlineExceeded)

	time.AfterFunc(300*time.Millisecond, func() { _ = other.Rollback() })
	require.Equal(t, verdict.Ask, broker.Open(t.Context(), callNamed("")).Effect)
	stored, err := broker.List(t.Context(), approval.Filter{})
	require.NoError(t, err)
	require.Len(t, stored, 1)
}

func TestAStoreInTroubleDenies(t *testing.T) {
	for trouble, statement := range map[string]string{"locked": "BEGIN EXCLUSIVE", "full": "PRAGMA max_page_count = 1", "closed": ""} {
		t.Run(trouble, func(t *testing.T) {
			path := newFile(t)
			db, err := connect(path)
			require.NoError(t, err)
			db.SetMaxOpenConns(1)
			store, err := sqlstore.New(t.Context(), db)
			require.NoError(t, err)
			broker, call := newBroker(store), callNamed("")
			id := broker.Open(t.Context(), call).Approval
			_, err = broker.Approve(t.Context(), id, ada)
			require.NoError(t, err)

			switch trouble {
			case "locked":
				db, err = connect(path)
				require.NoError(t, err)
				_, err = db.ExecContext(t.Context(), statement)
			case "full":
				_, err = db.ExecContext(t.Context(), statement)
			default:
				err = db.Close()
			}
			require.NoError(t, err)
			large := callNamed("")
			large.JSON = []byte(`"` + strings.Repeat("x", 1<<16) + `"`)
			results := []approval.Result{broker.Open(impatient(t), large)}
			if trouble != "full" {
				results = append(results, broker.Redeem(impatient(t), id, call))
			}
			for _, r := range results {
				require.Equal(t, verdict.ApprovalUnavailable, r.Code())
				require.ErrorContains(t, r.Err(), trouble)
			}
			require.NoError(t, db.Close())
			require.NoError(t, store.Close())
			require.True(t, newBroker(mustOpen(t, path)).Redeem(t.Context(), id, call).Allowed())
		})
	}
}

// everyDatabase has, for each way to reach a database, a function that makes an empty one.
var everyDatabase = map[string]func(*testing.T) string{"SQLite": newFile, "PostgreSQL": newSchema, "pgbouncer": newPooledDatabase}
