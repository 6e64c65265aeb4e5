package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// ErrNewer refuses a database that a newer version has written.
var ErrNewer = errors.New("the approval database is from a newer version of bylaw; upgrade to open it")

// migration takes a database from one version of the schema to the next.
type migration struct {
	// statements must be valid in both SQLite and PostgreSQL.
	statements []string
	// fill, if set, runs after them, for data that SQL cannot compute.
	fill func(context.Context, executor) error
}

// migrations[n] leads to version n+1. A new database runs them all. To change the
// schema, append one: those that have been released must never change.
var migrations = []migration{
	// Each request is kept whole as JSON, beside the columns that are searched. Times
	// are microseconds since 1970, and a tenant and a user are quoted as in Go.
	{statements: []string{
		`CREATE TABLE bylaw_approvals (
			id TEXT PRIMARY KEY, version INTEGER NOT NULL, state TEXT NOT NULL, call_key TEXT,
			tenant TEXT NOT NULL, user_name TEXT NOT NULL, opened_at BIGINT NOT NULL, ends_at BIGINT, record TEXT NOT NULL)`,
		`CREATE UNIQUE INDEX bylaw_approvals_call ON bylaw_approvals (call_key) WHERE call_key IS NOT NULL`,
		`CREATE INDEX bylaw_approvals_pending ON bylaw_approvals (opened_at) WHERE state = 'pending'`,
	}},
	// Pending requests are counted by requester. last_write tells a writer that lost its
	// connection whether its write went through. Lists are paged by opened_at.
	{fill: fillRequesters, statements: []string{
		`ALTER TABLE bylaw_approvals ADD COLUMN requester TEXT`,
		`ALTER TABLE bylaw_approvals ADD COLUMN last_write TEXT`,
		`CREATE INDEX bylaw_approvals_requester ON bylaw_approvals (requester, ends_at) WHERE state = 'pending'`,
		`CREATE INDEX bylaw_approvals_opened ON bylaw_approvals (opened_at)`,
	}},
	// Each record of a session is a row, found by digests of its tenant and session and of
	// its name and part. Those four are also kept, quoted as in Go. What a tenant's sessions
	// share has an empty session. A row with an empty value is there only to be locked.
	{statements: []string{
		`CREATE TABLE bylaw_session_records (
			session_key TEXT NOT NULL, record_key TEXT NOT NULL,
			tenant TEXT NOT NULL, session_name TEXT NOT NULL, name TEXT NOT NULL, part TEXT NOT NULL,
			used_at BIGINT NOT NULL, expires_at BIGINT, last_write TEXT NOT NULL, value BYTEA,
			PRIMARY KEY (session_key, record_key))`,
		// A grant is part of its request's record. These find the ones that have not been ended.
		`ALTER TABLE bylaw_approvals ADD COLUMN grant_key TEXT`,
		`ALTER TABLE bylaw_approvals ADD COLUMN grant_session TEXT`,
		`ALTER TABLE bylaw_approvals ADD COLUMN grant_ends_at BIGINT`,
		`CREATE INDEX bylaw_approvals_grant ON bylaw_approvals (grant_key, grant_ends_at) WHERE grant_key IS NOT NULL`,
	}},
	// Tenants' policies. Names are quoted as in Go, and data is what package tenant wrote.
	{statements: []string{
		// A tenant's row has its current version, or 0, and is locked by each of its writes.
		`CREATE TABLE bylaw_tenants (tenant TEXT PRIMARY KEY, version BIGINT NOT NULL)`,
		`CREATE TABLE bylaw_tenant_versions (
			tenant TEXT NOT NULL, version BIGINT NOT NULL, id TEXT NOT NULL,
			author TEXT NOT NULL, written_at BIGINT NOT NULL, restores BIGINT NOT NULL, data BYTEA,
			PRIMARY KEY (tenant, version))`,
		`CREATE TABLE bylaw_tenant_overrides (
			tenant TEXT NOT NULL, user_name TEXT NOT NULL, agent TEXT NOT NULL, id TEXT NOT NULL,
			author TEXT NOT NULL, written_at BIGINT NOT NULL, data BYTEA,
			PRIMARY KEY (tenant, user_name, agent))`,
		// The latest changes, for replicas to follow. A bundle's data is in its version's row.
		// Change 0 stands for the empty database.
		`CREATE TABLE bylaw_tenant_changes (
			number BIGINT PRIMARY KEY, id TEXT NOT NULL UNIQUE, tenant TEXT NOT NULL, user_name TEXT NOT NULL, agent TEXT NOT NULL,
			version BIGINT NOT NULL, author TEXT NOT NULL, written_at BIGINT NOT NULL, restores BIGINT NOT NULL, data BYTEA)`,
		`INSERT INTO bylaw_tenant_changes VALUES (0, '', '""', '""', '""', 0, '""', 0, 0, NULL)`,
		`CREATE TABLE bylaw_tenant_counter (last_change BIGINT NOT NULL)`,
		`INSERT INTO bylaw_tenant_counter VALUES (0)`,
	}},
}

// fillRequesters leaves out the requests that are not pending, since an update sets
// the column of any that becomes so again.
func fillRequesters(ctx context.Context, tx executor) error {
	requesters := map[string]string{}
	err := tx.each(ctx, `SELECT id, record FROM bylaw_approvals WHERE state = 'pending'`, nil, func(rows *sql.Rows) error {
		var id string
		var record []byte
		if err := rows.Scan(&id, &record); err != nil {
			return err
		}
		// One damaged request must not keep the others from opening.
		if r, damage := decode(record); damage == nil {
			requesters[id] = requester(r.Subject)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for id, name := range requesters {
		if _, err := tx.exec(ctx, `UPDATE bylaw_approvals SET requester = $2 WHERE id = $1`, id, name); err != nil {
			return err
		}
	}
	return nil
}

// migrate brings the database to this version. Where several processes try at once,
// one of them does it, and the others then find it done.
func (d *database) migrate(ctx context.Context) error {
	version, err := d.schemaVersion(ctx)
	for err == nil && version < len(migrations) {
		from := version
		failure := d.migrateFrom(ctx, from)
		version, err = d.schemaVersion(ctx)
		if failure != nil && (err != nil || version == from) {
			return fmt.Errorf("cannot bring the schema from version %d to %d: %w", from, len(migrations), failure)
		}
	}
	if err == nil && version > len(migrations) {
		return fmt.Errorf("%w (its schema is %d, and this one reads %d)", ErrNewer, version, len(migrations))
	}
	return err
}

// schemaVersion returns 0 for a database that has none of our tables.
func (d *database) schemaVersion(ctx context.Context) (int, error) {
	var version sql.NullInt64
	err := d.scan(ctx, `SELECT MAX(version) FROM bylaw_schema`, nil, &version)
	switch {
	case err != nil && (sqlState(err) == undefinedTable || strings.Contains(err.Error(), "no such table")):
		return 0, nil
	case err != nil:
		return 0, fmt.Errorf("cannot read the schema's version: %w", err)
	case version.Int64 < 1:
		return 0, errors.New("the table bylaw_schema holds no version")
	}
	return int(version.Int64), nil
}

// migrateFrom runs every migration after a version, or none if it fails.
func (d *database) migrateFrom(ctx context.Context, version int) error {
	_, err := d.inTransaction(ctx, func(tx executor) (bool, error) { return true, runMigrations(ctx, tx, version) })
	return err
}

func runMigrations(ctx context.Context, tx executor, version int) error {
	if version == 0 {
		if err := tx.execAll(ctx, `CREATE TABLE bylaw_schema (version INTEGER NOT NULL)`, `INSERT INTO bylaw_schema VALUES (0)`); err != nil {
			return err
		}
	}
	// Writing the version first makes any other process wait, and then find no row.
	claimed, err := tx.exec(ctx, `UPDATE bylaw_schema SET version = $1 WHERE version = $2`, len(migrations), version)
	if err != nil {
		return err
	}
	if claimed == 0 {
		return errors.New("its version could not be written")
	}
	for _, m := range migrations[version:] {
		err := tx.execAll(ctx, m.statements...)
		if err == nil && m.fill != nil {
			err = m.fill(ctx, tx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
