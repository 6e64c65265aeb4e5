package sqlstore

import (
	"context"
	"database/sql"
	"errors"

	"github.com/bylaw/bylaw/tenant"
)

// Write implements [tenant.Store].
func (s tenants) Write(ctx context.Context, record tenant.Record, base int) (tenant.Cursor, error) {
	w := tenantWrite{db: s.db, record: record, base: base}
	err := s.db.do(ctx, func() error { return w.try(ctx) })
	return tenant.Cursor{Number: w.number, ID: record.ID}, err
}

// tenantWrite is one write of a bundle or an override, over all the tries that it takes.
type tenantWrite struct {
	db     *database
	record tenant.Record
	base   int
	// number is that of the change, once it has one.
	number int64
	// mayHaveCommitted is set once a commit has had no reply.
	mayHaveCommitted bool
}

func (w *tenantWrite) try(ctx context.Context) error {
	reachedCommit, err := w.db.inLimitedTransaction(ctx, func(tx executor) (bool, error) { return w.write(ctx, tx) })
	w.mayHaveCommitted = w.mayHaveCommitted || reachedCommit
	return err
}

func (w *tenantWrite) write(ctx context.Context, tx executor) (commit bool, _ error) {
	// This also waits for an earlier try that the server is still committing.
	const lock = `INSERT INTO bylaw_tenants (tenant, version) VALUES ($1, 0)
		ON CONFLICT (tenant) DO UPDATE SET version = bylaw_tenants.version RETURNING version`
	var current int
	if err := tx.scan(ctx, lock, []any{column(w.record.Tenant)}, &current); err != nil {
		return false, err
	}
	if w.mayHaveCommitted {
		err := tx.scan(ctx, `SELECT number FROM bylaw_tenant_changes WHERE id = $1`, []any{w.record.ID}, &w.number)
		if !errors.Is(err, sql.ErrNoRows) {
			return false, err
		}
	}
	if current != w.base {
		return false, &tenant.ConflictError{Tenant: w.record.Tenant, Base: w.base, Current: current}
	}
	if err := w.writeRecord(ctx, tx); err != nil {
		return false, err
	}
	return true, w.appendChange(ctx, tx)
}

func (w *tenantWrite) writeRecord(ctx context.Context, tx executor) (err error) {
	r := w.record
	name, user, agent := column(r.Tenant), column(r.User), column(r.Agent)
	author, writtenAt := column(r.Version.By), r.Version.At.UnixMicro()
	switch {
	case r.IsBundle():
		_, err = tx.exec(ctx, `UPDATE bylaw_tenants SET version = $2 WHERE tenant = $1`, name, r.Version.Number)
		if err != nil {
			return err
		}
		_, err = tx.exec(ctx, `INSERT INTO bylaw_tenant_versions (tenant, version, id, author, written_at, restores, data)
			VALUES ($1, $2, $3, $4, $5, $6, $7)`, name, r.Version.Number, r.ID, author, writtenAt, r.Version.Restores, r.Data)
	case len(r.Data) == 0:
		_, err = tx.exec(ctx, `DELETE FROM bylaw_tenant_overrides WHERE tenant = $1 AND user_name = $2 AND agent = $3`, name, user, agent)
	default:
		_, err = tx.exec(ctx, `INSERT INTO bylaw_tenant_overrides (tenant, user_name, agent, id, author, written_at, data)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (tenant, user_name, agent)
			DO UPDATE SET id = excluded.id, author = excluded.author, written_at = excluded.written_at, data = excluded.data`,
			name, user, agent, r.ID, author, writtenAt, r.Data)
	}
	return err
}

// appendChange takes its number from a row that stays locked until the commit, so that
// changes commit in the order of their numbers and no reader passes one by. A sequence would
// not do that. It comes last, so that other tenants do not wait for a large bundle to be sent.
func (w *tenantWrite) appendChange(ctx context.Context, tx executor) error {
	if err := tx.scan(ctx, `UPDATE bylaw_tenant_counter SET last_change = last_change + 1 RETURNING last_change`, nil, &w.number); err != nil {
		return err
	}
	r := w.record
	if r.IsBundle() {
		r.Data = nil
	}
	_, err := tx.exec(ctx, `INSERT INTO bylaw_tenant_changes (number, id, tenant, user_name, agent, version, author, written_at, restores, data)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`, w.number, r.ID, column(r.Tenant), column(r.User), column(r.Agent),
		r.Version.Number, column(r.Version.By), r.Version.At.UnixMicro(), r.Version.Restores, r.Data)
	if err != nil {
		return err
	}
	_, err = tx.exec(ctx, `DELETE FROM bylaw_tenant_changes WHERE number < $1`, w.number-tenant.KeptChanges)
	return err
}
