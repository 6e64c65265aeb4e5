package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"time"
)

// maxConnections is how many connections a store takes from a pool that has no bound.
const maxConnections = 8

// database is a pool, with what it takes to use one safely.
type database struct {
	executor
	db *sql.DB
	// inUse has a place for each statement that may run at once.
	inUse chan struct{}
	// postgres is false for SQLite, which alone has prepared.
	postgres bool
	prepared *preparedPool
	cache    *rowCache
	// rightGuesses counts the steps since the last one that needed locks after all.
	rightGuesses atomic.Int64
}

// openDatabase connects, and brings the schema up to date.
func openDatabase(ctx context.Context, db *sql.DB) (*database, error) {
	d := &database{executor: executor{db, new(driverOptions)}, db: db, cache: newRowCache()}
	d.inUse = make(chan struct{}, cmp.Or(db.Stats().MaxOpenConnections, maxConnections))
	err := retry(ctx, isTransientAtOpen, func() error {
		conn, err := db.Conn(ctx)
		if err != nil {
			return err
		}
		if err := cmp.Or(d.identify(ctx, conn), conn.Close()); err != nil {
			return err
		}
		return d.migrate(ctx)
	})
	if err == nil && !d.postgres {
		d.prepared = newPreparedPool(db)
		d.on = d.prepared
	}
	return d, err
}

// do runs some statements, and runs them again while they fail for a passing reason.
// They may have taken effect although they failed.
func (d *database) do(ctx context.Context, statements func() error) error {
	return retry(ctx, isTransient, func() error {
		select {
		case d.inUse <- struct{}{}:
			defer func() { <-d.inUse }()
			err := statements()
			d.options.noteFailure(err)
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

// deleteInBatches repeats a statement until it deletes nothing, and returns how many rows went.
func (d *database) deleteInBatches(ctx context.Context, statement string, args ...any) (count int, _ error) {
	for {
		var rows int64
		err := d.do(ctx, func() (err error) {
			rows, err = d.exec(ctx, statement, args...)
			return err
		})
		count += int(rows)
		if err != nil || rows == 0 {
			return count, err
		}
	}
}

const (
	usualIdleLimit = 5 * time.Second
	// longIdleLimit is for a step that may wait for another store, as long as a broker lets it.
	longIdleLimit = 30 * time.Second
)

// limitIdleTime returns an expression that has PostgreSQL end the transaction if its client
// falls silent. Otherwise a process that lost its network would hold its locks for hours.
func (d *database) limitIdleTime(limit time.Duration) string {
	if !d.postgres {
		return `''`
	}
	return fmt.Sprintf(`set_config('idle_in_transaction_session_timeout', '%d', true)`, limit.Milliseconds())
}

// inTransaction runs some statements and commits them. It reports whether it got as far as the
// commit, after which an error leaves open whether they took effect.
func (d *database) inTransaction(ctx context.Context, statements func(tx executor) (commit bool, _ error)) (reachedCommit bool, _ error) {
	begun, err := d.db.BeginTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer begun.Rollback() //nolint:errcheck // it fails after a commit
	if commit, err := statements(executor{begun, d.options}); !commit || err != nil {
		return false, err
	}
	return true, begun.Commit()
}

// inLimitedTransaction is [database.inTransaction] with the usual limit on idle time.
func (d *database) inLimitedTransaction(ctx context.Context, statements func(tx executor) (commit bool, _ error)) (reachedCommit bool, _ error) {
	return d.inTransaction(ctx, func(tx executor) (bool, error) {
		if err := tx.execAll(ctx, `SELECT `+d.limitIdleTime(usualIdleLimit)); err != nil {
			return false, err
		}
		return statements(tx)
	})
}

// executor runs statements on a pool or in a transaction.
type executor struct {
	on interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
	options *driverOptions
}

// exec returns how many rows a statement changed.
func (s executor) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	result, err := s.on.ExecContext(ctx, statement, s.options.before(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s executor) execAll(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.on.ExecContext(ctx, statement, s.options.before(nil)...); err != nil {
			return err
		}
	}
	return nil
}

// scan reads the one column of a query's one row.
func (s executor) scan(ctx context.Context, query string, args []any, into any) error {
	return s.on.QueryRowContext(ctx, query, s.options.before(args)...).Scan(into)
}

func (s executor) each(ctx context.Context, query string, args []any, visit func(*sql.Rows) error) error {
	rows, err := s.on.QueryContext(ctx, query, s.options.before(args)...)
	if err != nil {
		return err
	}
	defer rows.Close() //nolint:errcheck // rows.Err has the error
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
