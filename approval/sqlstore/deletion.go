package sqlstore

import "time"

// A session's last use is the latest among its rows, so deleting one could set it back, and
// have a busy session purged. A deleted row therefore leaves its time in an empty one, which
// each session has at most once. Its key sorts after every digest, and so is locked last.
const (
	useKey       = `'used'`
	unchangedRow = `session_key = $1 AND record_key = $2 AND last_write = $3`

	deleteInSQLite = `UPDATE OR REPLACE bylaw_session_records
		SET record_key = ` + useKey + `, name = '""', part = '""', used_at = $4, expires_at = NULL, last_write = '', value = NULL
		WHERE ` + unchangedRow

	deleteInPostgres = `WITH deleted AS (DELETE FROM bylaw_session_records WHERE ` + unchangedRow + ` RETURNING session_key, tenant, session_name)
		INSERT INTO bylaw_session_records (session_key, record_key, tenant, session_name, name, part, used_at, last_write)
		SELECT session_key, ` + useKey + `, tenant, session_name, '""', '""', $4::bigint, '' FROM deleted
		ON CONFLICT (session_key, record_key) DO UPDATE SET used_at = excluded.used_at`
)

// deletion returns the statement that deletes a record, if its row is as this store knows it.
func (st *step) deletion(r *row, now time.Time) (statement string, args []any) {
	statement = deleteInSQLite
	if st.db.postgres {
		statement = deleteInPostgres
	}
	return statement, []any{r.key.session, r.key.record, r.stored.lastWrite, now.UnixMicro()}
}
