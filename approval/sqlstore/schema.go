package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// ErrNewer refuses a database that a newer version has written.
var ErrNewer = errors.New("the approval database is from a newer version of bylaw; upgrade to open it")

const schemaVersion = 1

// schema keeps each request whole as JSON, beside the columns that are searched.
// Times are microseconds since 1970, and a tenant and a user are quoted as in Go.
var schema = []string{
	`CREATE TABLE bylaw_schema (version INTEGER NOT NULL)`,
	`INSERT INTO bylaw_schema VALUES (1)`,
	`CREATE TABLE bylaw_approvals (
		id TEXT PRIMARY KEY, version INTEGER NOT NULL, state TEXT NOT NULL, call_key TEXT,
		tenant TEXT NOT NULL, user_name TEXT NOT NULL, opened_at BIGINT NOT NULL, ends_at BIGINT, record TEXT NOT NULL)`,
	`CREATE UNIQUE INDEX bylaw_approvals_call ON bylaw_approvals (call_key) WHERE call_key IS NOT NULL`,
	`CREATE INDEX bylaw_approvals_pending ON bylaw_approvals (opened_at) WHERE state = 'pending'`,
}

// migrate brings the database to this version. Where several processes try at
// once, one creates the tables and the others then find them.
func migrate(ctx context.Context, db *sql.DB) error {
	err := db.PingContext(ctx)
	if err != nil {
		return err
	}
	for attempt := range 5 {
		time.Sleep(time.Duration(attempt) * 20 * time.Millisecond)
		var version int
		if db.QueryRowContext(ctx, `SELECT MAX(version) FROM bylaw_schema`).Scan(&version) != nil {
			if err = create(ctx, db); err != nil {
				continue
			}
		}
		if version > schemaVersion {
			return fmt.Errorf("%w (its schema is %d, and this one reads %d)", ErrNewer, version, schemaVersion)
		}
		return nil
	}
	return err
}

func create(ctx context.Context, db *sql.DB) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	for _, statement := range schema {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return tx.Commit()
}
