package sqlstore

import (
	"slices"
	"strconv"
	"sync"
	"time"
)

// upsert builds the statement that writes some rows of sessions. Each parameter costs time
// in the driver and in the database, so what rows have in common is passed once.
type upsert struct {
	query
	postgres bool
	// texts holds the parameters of the keys and the last writes so far.
	texts map[string]string
}

func newUpsert(postgres bool, rows int) *upsert {
	u := &upsert{postgres: postgres, texts: make(map[string]string, 3*rows)}
	u.text.Grow(800 + 200*rows)
	u.args = make([]any, 0, 8*rows)
	return u
}

// parameter adds an argument, and returns its name in the statement.
func (q *query) parameter(arg any) string {
	q.args = append(q.args, arg)
	if names := firstParameters(); len(q.args) < len(names) {
		return names[len(q.args)]
	}
	return "$" + strconv.Itoa(len(q.args))
}

// firstParameters spares a usual statement from making each name anew.
var firstParameters = sync.OnceValue(func() []string {
	names := make([]string, 64)
	for i := range names {
		names[i] = "$" + strconv.Itoa(i)
	}
	return names
})

func (q *query) write(parts ...string) {
	for _, part := range parts {
		q.text.WriteString(part)
	}
}

// shared is [query.parameter] for a text that the statement may have already.
func (u *upsert) shared(text string) string {
	name, found := u.texts[text]
	if !found {
		name = u.parameter(text)
		u.texts[text] = name
	}
	return name
}

// writeTyped writes a column that PostgreSQL would take for text. In SQLite a cast would
// change the value.
func (u *upsert) writeTyped(expression, postgresType string) {
	u.write(`, `, expression)
	if u.postgres {
		u.write(`::`, postgresType)
	}
}

func (u *upsert) writeInsert(writes []rowWrite, now time.Time) {
	u.write(`INSERT INTO bylaw_session_records AS stored
		(session_key, record_key, tenant, session_name, name, part, last_write, used_at, expires_at, value) SELECT * FROM (VALUES `)
	usedAt := u.parameter(now.UnixMicro())
	for i := range writes {
		if i > 0 {
			u.write(`, `)
		}
		u.writeRow(&writes[i], usedAt)
	}
	u.write(`) AS proposed WHERE `)
}

func (u *upsert) writeRow(w *rowWrite, usedAt string) {
	u.write(`(`, u.shared(w.key.session), `, `, u.shared(w.key.record))
	if w.names == nil {
		// A row that exists needs no names, so their place carries its last write to [ifStillUnchanged].
		u.write(`, '', '', `, u.shared(w.previousWrite), `, ''`)
	} else {
		for _, name := range [...]string{w.names.Tenant, w.names.Session, w.names.Name, w.names.Part} {
			u.write(`, `, u.parameter(column(name)))
		}
	}
	u.write(`, `, u.shared(w.lastWrite))
	expiresAt, value := `NULL`, `NULL`
	if !w.expires.IsZero() {
		expiresAt = u.parameter(w.expires.UnixMicro())
	}
	if w.value != nil {
		value = u.parameter(w.value)
	}
	u.writeTyped(usedAt, `bigint`)
	u.writeTyped(expiresAt, `bigint`)
	u.writeTyped(value, `bytea`)
	u.write(`)`)
}

// writeUpdate writes what becomes of a row that exists, up to its new last_write.
func (u *upsert) writeUpdate(writes []rowWrite) {
	u.write(` ON CONFLICT (session_key, record_key) DO UPDATE SET used_at = excluded.used_at, `)
	if slices.ContainsFunc(writes, rowWrite.keepsValue) {
		u.write(`expires_at = CASE WHEN excluded.last_write = stored.last_write THEN stored.expires_at ELSE excluded.expires_at END, `,
			`value = CASE WHEN excluded.last_write = stored.last_write THEN stored.value ELSE excluded.value END, `)
	} else {
		u.write(`expires_at = excluded.expires_at, value = excluded.value, `)
	}
	u.write(`last_write = `)
}

// ofLocked builds the statement for rows that the transaction has locked.
func (u *upsert) ofLocked(writes []rowWrite, now time.Time) {
	u.writeInsert(writes, now)
	u.write(`TRUE`)
	u.writeUpdate(writes)
	u.write(`excluded.last_write`)
}

// writeUnchanged writes the condition that each row is as this store knows it.
func (u *upsert) writeUnchanged(rows []row) {
	for i := range rows {
		if i > 0 {
			u.write(` AND `)
		}
		r := &rows[i]
		u.write(`COALESCE((SELECT last_write FROM bylaw_session_records WHERE session_key = `, u.shared(r.key.session),
			` AND record_key = `, u.shared(r.key.record), `), '') = `, u.shared(r.stored.lastWrite))
	}
}

// longestWait is how long SQLite may wait for another writer, before a step is decided anew.
// A call that was counted long before it ran would leave its window too early.
const longestWait = 50 * time.Millisecond

// ifUnchangedInSQLite builds a statement that makes all of the writes if each row is as this
// store knows it, and otherwise none. SQLite has one writer at a time, so the condition holds
// to the statement's end.
func (u *upsert) ifUnchangedInSQLite(writes []rowWrite, rows []row, now time.Time) {
	u.writeInsert(writes, now)
	u.writeUnchanged(rows)
	const millisecondsSince1970 = `(julianday('now') - 2440587.5) * 86400000`
	u.write(` AND `, millisecondsSince1970, ` < `, u.parameter(time.Now().Add(longestWait).UnixMilli()))
	u.writeUpdate(writes)
	u.write(`excluded.last_write`)
}

// ifStillUnchanged tests a row once PostgreSQL has locked it. One that another has written
// gets a null, which is refused. One that has been deleted is inserted without its names, and
// so divides by zero. A base is covered by its record's row.
const ifStillUnchanged = `CASE WHEN stored.last_write = CASE WHEN excluded.tenant = '' THEN excluded.name ELSE '' END
	OR stored.` + isBase + ` THEN excluded.last_write END RETURNING 1 / LENGTH(tenant)
	/* This fails by design if another process wrote first, and bylaw then tries again with locks. */`

// ifUnchangedInPostgres is [upsert.ifUnchangedInSQLite] for a database that locks the rows one by
// one, so that only an error can undo the earlier writes. Each of the rows must be among the
// writes. The server logs such errors, and looking first avoids all but those of a close race.
func (u *upsert) ifUnchangedInPostgres(writes []rowWrite, rows []row, now time.Time, looksFirst bool) {
	u.writeInsert(writes, now)
	if looksFirst {
		u.writeUnchanged(rows)
	} else {
		u.write(`TRUE`)
	}
	u.writeUpdate(writes)
	u.write(ifStillUnchanged)
}

// lostRace reports whether a statement failed on [ifStillUnchanged].
func lostRace(err error) bool {
	const notNullViolation, divisionByZero = "23502", "22012"
	state := sqlState(err)
	return state == notNullViolation || state == divisionByZero
}
