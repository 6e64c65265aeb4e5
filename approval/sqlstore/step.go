package sqlstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/bylaw/bylaw/session"
)

// step is one [session.Update], over all the tries that it takes. Most take one statement
// (optimistic.go). The others lock their rows, read them and write them, as this file does.
type step struct {
	db     *database
	update *session.Update
	// rows is in the order of the table's key. All steps lock in that order, and so none
	// waits for one that waits for it.
	rows    []row
	writeID string

	// tx is the present try's.
	tx executor
	// mayHaveCommitted is set once a commit has had no reply.
	mayHaveCommitted bool
	// replacedWrites has the last_write of each existing row that such a commit would have changed.
	replacedWrites map[rowKey]string
	// approvalID and approvalWriteID name the write of an approval that a try has made.
	approvalID, approvalWriteID string
}

func newStep(db *database, u *session.Update) *step {
	st := &step{db: db, update: u, writeID: rand.Text(), rows: make([]row, len(u.Records))}
	var key rowKey
	for i := range u.Records {
		r := &u.Records[i]
		if i == 0 || r.ID != u.Records[i-1].ID {
			key.session = sessionKey(r.ID)
		}
		key.record = digestOf(r.Name, r.Part)
		st.rows[i] = row{Record: r, key: key}
	}
	slices.SortFunc(st.rows, func(a, b row) int { return a.key.compare(b.key) })
	return st
}

// stepKey keys, in a context, the step in progress on a database.
type stepKey struct{ db *database }

func (d *database) stepIn(ctx context.Context) *step {
	st, _ := ctx.Value(stepKey{d}).(*step)
	return st
}

// writeApproval makes an approval's write part of the step's transaction.
func (st *step) writeApproval(ctx context.Context, statement string, args []any, id, writeID string) (written bool, _ error) {
	rows, err := st.tx.exec(ctx, statement, args...)
	if rows == 1 {
		st.approvalID, st.approvalWriteID = id, writeID
	}
	return rows == 1, err
}

// try takes the step in one statement if it can, and otherwise with locks.
func (st *step) try(ctx context.Context) error {
	warm, err := st.db.cache.take(ctx, st.rows)
	if err != nil {
		return err
	}
	done := false
	defer func() { st.db.cache.release(st.rows, done) }()
	if warm && st.maySkipLocks() {
		done, err = st.tryWithoutLocks(ctx)
		if done {
			st.db.rightGuesses.Add(1)
			return err
		}
		st.db.rightGuesses.Store(0)
		if err != nil {
			return err
		}
	}
	err = st.tryWithLocks(ctx)
	done = err == nil
	return err
}

func (st *step) apply(ctx context.Context, now time.Time) (keep bool, _ error) {
	for i := range st.rows {
		r := &st.rows[i]
		r.Value, r.Changed = r.stored.value, false
	}
	return st.update.Apply(ctx, now)
}

func (st *step) noteCommit() {
	for i := range st.rows {
		st.rows[i].stored = st.rows[i].next
	}
}

func (st *step) tryWithLocks(ctx context.Context) error {
	reachedCommit, err := st.db.inTransaction(ctx, func(tx executor) (bool, error) { return st.takeIn(ctx, tx) })
	if !reachedCommit {
		return err
	}
	if err != nil {
		return st.noteFailedCommit(err)
	}
	st.noteCommit()
	return nil
}

// takeIn locks the rows, applies the step and writes its changes, unless it has been taken already.
func (st *step) takeIn(ctx context.Context, tx executor) (commit bool, _ error) {
	st.tx = tx
	if err := st.lock(ctx); err != nil {
		return false, err
	}
	if committed, err := st.hasCommitted(ctx); committed || err != nil {
		return false, err
	}
	if st.update.AtMostOnce && st.mayBeOverwritten() {
		return false, nil
	}
	now := st.update.Now()
	if keep, err := st.apply(context.WithValue(ctx, stepKey{st.db}, st), now); !keep || err != nil {
		return false, err
	}
	return true, st.write(ctx, now)
}

// noteFailedCommit keeps what the next try needs to find out whether this one went through.
func (st *step) noteFailedCommit(err error) error {
	st.mayHaveCommitted = true
	if !mayHaveTakenEffect(err) {
		return err
	}
	st.replacedWrites = map[rowKey]string{}
	for _, r := range st.rows {
		if r.Changed && r.stored.exists() {
			st.replacedWrites[r.key] = r.stored.lastWrite
		}
	}
	if st.approvalID != "" {
		return unansweredWriteError{err}
	}
	return err
}

// mayBeOverwritten reports whether an earlier try may have gone through, with no row left to
// show it. One row that it would have changed, and that is still as it was, rules that out.
func (st *step) mayBeOverwritten() bool {
	isUnchanged := func(r row) bool { return r.stored.exists() && r.stored.lastWrite == st.replacedWrites[r.key] }
	return st.replacedWrites != nil && !slices.ContainsFunc(st.rows, isUnchanged)
}

// hasCommitted reports whether an earlier try has gone through after all.
func (st *step) hasCommitted(ctx context.Context) (committed bool, _ error) {
	if slices.ContainsFunc(st.rows, func(r row) bool { return strings.HasPrefix(r.stored.lastWrite, st.writeID) }) {
		return true, nil
	}
	if !st.mayHaveCommitted || st.approvalID == "" {
		return false, nil
	}
	// Other steps may have written the records since, but an approval is redeemed once.
	return st.tx.hasWritten(ctx, st.approvalID, st.approvalWriteID)
}

// rowsInStatement keeps a statement well within both databases' limits on parameters.
const rowsInStatement = 100

// lock reads the rows. It writes each, since that is the one way to lock it that works in
// both databases, and for a row that is not there yet.
func (st *step) lock(ctx context.Context) error {
	now := st.update.Now().UnixMicro()
	idleLimit := longIdleLimit
	if st.update.Pure {
		idleLimit = usualIdleLimit
	}
	for rows := range slices.Chunk(st.rows, rowsInStatement) {
		var q query
		q.text.WriteString(`INSERT INTO bylaw_session_records (session_key, record_key, tenant, session_name, name, part, used_at, last_write) VALUES `)
		for i, r := range rows {
			q.addRow(i, r.key.session, r.key.record, column(r.Tenant), column(r.Session), column(r.Name), column(r.Part), now, "")
		}
		q.text.WriteString(` ON CONFLICT (session_key, record_key) DO UPDATE SET used_at = excluded.used_at RETURNING session_key, record_key, last_write, value, `)
		// Setting the limit here saves a round trip.
		q.text.WriteString(st.db.limitIdleTime(idleLimit))
		err := st.tx.each(ctx, q.text.String(), q.args, func(result *sql.Rows) error {
			var key rowKey
			var found storedRow
			if err := result.Scan(&key.session, &key.record, &found.lastWrite, &found.value, new(string)); err != nil {
				return err
			}
			i, _ := slices.BinarySearchFunc(rows, key, func(r row, key rowKey) int { return r.key.compare(key) })
			if cached := &rows[i].stored; cached.lastWrite == found.lastWrite {
				found.base = cached.base
			} else {
				found.contended = cached.exists()
			}
			rows[i].stored = found
			return nil
		})
		if err != nil {
			return err
		}
	}
	return st.applyEdits(ctx)
}

// applyEdits puts its value in the place of each edit that has just been read. The lock on
// a record's row also keeps other steps from its base.
func (st *step) applyEdits(ctx context.Context) (err error) {
	for i := range st.rows {
		stored := &st.rows[i].stored
		if !holdsEdit(stored.lastWrite) {
			continue
		}
		if stored.base == nil {
			const query = `SELECT (SELECT value FROM bylaw_session_records WHERE session_key = $1 AND record_key = $2)`
			key := st.rows[i].key.ofBase()
			if err := st.tx.scan(ctx, query, []any{key.session, key.record}, &stored.base); err != nil {
				return err
			}
		}
		stored.value, err = applyEdit(stored.base, stored.value)
		if err != nil {
			return err
		}
	}
	return nil
}

// addRow appends the values of one row, which is a statement's first if its number is 0.
func (q *query) addRow(number int, values ...any) {
	separator := `, (`
	if number == 0 {
		separator = `(`
	}
	for _, value := range values {
		q.add(separator+`?`, value)
		separator = `, `
	}
	q.text.WriteString(`)`)
}

func (st *step) write(ctx context.Context, now time.Time) error {
	var writes []rowWrite
	for i := range st.rows {
		switch r := &st.rows[i]; {
		case !r.Changed:
			r.next = r.stored
		case r.isDeleted():
			r.next = storedRow{}
			statement, args := st.deletion(r, now)
			if _, err := st.tx.exec(ctx, statement, args...); err != nil {
				return err
			}
		default:
			writes = r.appendWrites(writes, st.writeID)
		}
	}
	for some := range slices.Chunk(writes, rowsInStatement) {
		statement := newUpsert(st.db.postgres, len(some))
		statement.ofLocked(some, now)
		if _, err := st.tx.exec(ctx, statement.text.String(), statement.args...); err != nil {
			return err
		}
	}
	return nil
}
