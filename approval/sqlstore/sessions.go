package sqlstore

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/bylaw/bylaw/session"
)

// Sessions returns the store of sessions in the same database. Each of its steps is one
// transaction, which an approval that is redeemed in the step is part of.
func (s *Store) Sessions() session.Store { return sessions{s.db} }

type sessions struct{ db *database }

func digestOf(a, b string) string {
	quoted := strconv.AppendQuoteToASCII(make([]byte, 0, 256), a)
	sum := sha256.Sum256(strconv.AppendQuoteToASCII(quoted, b))
	return hex.EncodeToString(sum[:16])
}

func sessionKey(id session.ID) string { return digestOf(id.Tenant, id.Session) }

// noSession is the column of the records that a tenant's sessions share.
const noSession = `'""'`

// Update implements [session.Store].
func (s sessions) Update(ctx context.Context, u *session.Update) error {
	st := newStep(s.db, u)
	return s.db.do(ctx, func() error { return st.try(ctx) })
}

// Read implements [session.Store].
func (s sessions) Read(ctx context.Context, id session.ID) (records []session.Record, _ error) {
	const query = `SELECT own.name, own.part, own.last_write, own.value, base.value
		FROM (SELECT * FROM bylaw_session_records WHERE session_key = $1 AND LENGTH(value) > 0 AND NOT ` + isBase + `) AS own
		LEFT JOIN bylaw_session_records AS base ON base.session_key = $1 AND base.record_key = own.record_key || '` + editMark + `'`
	err := s.db.do(ctx, func() error {
		records = nil
		return s.db.each(ctx, query, []any{sessionKey(id)}, func(rows *sql.Rows) error {
			r := session.Record{Key: session.Key{ID: id}}
			var lastWrite string
			var base []byte
			err := rows.Scan(quoted{&r.Name}, quoted{&r.Part}, &lastWrite, &r.Value, &base)
			if err == nil && holdsEdit(lastWrite) {
				r.Value, err = applyEdit(base, r.Value)
			}
			records = append(records, r)
			return err
		})
	})
	return records, err
}

// quoted scans what [column] wrote.
type quoted struct{ into *string }

func (q quoted) Scan(value any) (err error) {
	var stored sql.NullString
	if err := stored.Scan(value); err != nil {
		return err
	}
	*q.into, err = strconv.Unquote(stored.String)
	return err
}

// List implements [session.Store].
func (s sessions) List(ctx context.Context, f session.Filter) (list []session.Summary, _ error) {
	var q query
	q.text.WriteString(`SELECT tenant, session_name, MAX(used_at) FROM bylaw_session_records WHERE session_name <> ` + noSession)
	if f.Tenant != "" {
		q.add(` AND tenant = ?`, column(f.Tenant))
	}
	q.text.WriteString(` GROUP BY tenant, session_name ORDER BY 3 DESC, 1, 2`)
	if f.Limit > 0 {
		q.add(` LIMIT ?`, f.Limit)
	}
	err := s.db.do(ctx, func() error {
		list = nil
		return s.db.each(ctx, q.text.String(), q.args, func(rows *sql.Rows) error {
			var found session.Summary
			var usedAt int64
			err := rows.Scan(quoted{&found.Tenant}, quoted{&found.Session}, &usedAt)
			found.UsedAt = time.UnixMicro(usedAt).UTC()
			list = append(list, found)
			return err
		})
	})
	return list, err
}

// End implements [session.Store].
func (s sessions) End(ctx context.Context, id session.ID) (known bool, _ error) {
	if id.Session == "" {
		return false, session.ErrNoSession
	}
	// inDoubt has the last_write of the rows that a try with an unanswered commit deleted.
	var inDoubt map[string]bool
	err := s.db.do(ctx, func() error {
		var deleted map[string]bool
		reachedCommit, err := s.db.inLimitedTransaction(ctx, func(tx executor) (commit bool, err error) {
			deleted, err = deleteSession(ctx, tx, id)
			// If none of those rows is left, the session has ended, and these are from its next use.
			return inDoubt == nil || shareAWrite(inDoubt, deleted), err
		})
		if reachedCommit {
			known = len(deleted) > 0
		}
		if reachedCommit && mayHaveTakenEffect(err) {
			inDoubt = deleted
		}
		return err
	})
	return known && err == nil, err
}

// deleteSession returns the last_write of each row that it has deleted.
func deleteSession(ctx context.Context, tx executor, id session.ID) (map[string]bool, error) {
	const statement = `DELETE FROM bylaw_session_records WHERE session_key = $1 RETURNING last_write`
	writes := map[string]bool{}
	err := tx.each(ctx, statement, []any{sessionKey(id)}, func(rows *sql.Rows) error {
		var write string
		err := rows.Scan(&write)
		writes[write] = true
		return err
	})
	return writes, err
}

// shareAWrite leaves out the rows that were never written, since those are all alike.
func shareAWrite(a, b map[string]bool) bool {
	for write := range a {
		if write != "" && b[write] {
			return true
		}
	}
	return false
}

// Purge implements [session.Store]. It deletes in batches, so that it never holds up a
// call for long.
func (s sessions) Purge(ctx context.Context, before time.Time) (count int, _ error) {
	for after := ""; ; {
		keys, err := s.idleSessions(ctx, before, after)
		if err != nil {
			return count, err
		}
		if len(keys) == 0 {
			break
		}
		ended, err := s.endIdle(ctx, keys, before)
		count += ended
		if err != nil {
			return count, err
		}
		after = keys[len(keys)-1]
	}
	const expired = `DELETE FROM bylaw_session_records WHERE expires_at < $1 AND (session_key, record_key) IN (
		SELECT session_key, record_key FROM bylaw_session_records WHERE session_name = ` + noSession + ` AND expires_at < $1 LIMIT 5000)`
	if _, err := s.db.deleteInBatches(ctx, expired, before.UnixMicro()); err != nil {
		return count, err
	}
	_, err := s.db.deleteInBatches(ctx, unusedBases)
	return count, err
}

// unusedBases deletes bases that no edit needs. Its last_write spares one that is written meanwhile.
const unusedBases = `DELETE FROM bylaw_session_records WHERE (session_key, record_key, last_write) IN (
	SELECT session_key, record_key, last_write FROM bylaw_session_records AS base WHERE ` + isBase + ` AND NOT EXISTS (
		SELECT 1 FROM bylaw_session_records AS own WHERE own.session_key = base.session_key
		AND own.record_key = RTRIM(base.record_key, '` + editMark + `') AND own.last_write LIKE '%` + editMark + `')
	LIMIT 5000)`

func (s sessions) idleSessions(ctx context.Context, before time.Time, after string) (keys []string, _ error) {
	const query = `SELECT session_key FROM bylaw_session_records WHERE session_key > $2 AND session_name <> ` + noSession + `
		GROUP BY session_key HAVING MAX(used_at) < $1 ORDER BY session_key LIMIT 200`
	err := s.db.do(ctx, func() error {
		keys = nil
		return s.db.each(ctx, query, []any{before.UnixMicro(), after}, func(rows *sql.Rows) error {
			keys = append(keys, "")
			return rows.Scan(&keys[len(keys)-1])
		})
	})
	return keys, err
}

// endIdle spares a session that has been used since it was found. It leaves the bases, since a
// step may be writing an edit of one.
func (s sessions) endIdle(ctx context.Context, keys []string, before time.Time) (int, error) {
	var q query
	q.add(`DELETE FROM bylaw_session_records WHERE used_at < ? AND NOT `+isBase+` AND session_key IN (SELECT session_key FROM bylaw_session_records`, before.UnixMicro())
	q.add(` WHERE session_key IN (?`, keys[0])
	for _, key := range keys[1:] {
		q.add(`, ?`, key)
	}
	q.text.WriteString(`) GROUP BY session_key HAVING MAX(used_at) < $1) RETURNING session_key`)
	ended := map[string]bool{}
	err := s.db.do(ctx, func() error {
		return s.db.each(ctx, q.text.String(), q.args, func(rows *sql.Rows) error {
			var key string
			err := rows.Scan(&key)
			ended[key] = true
			return err
		})
	})
	return len(ended), err
}
