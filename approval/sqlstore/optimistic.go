package sqlstore

import (
	"context"
	"slices"
	"time"
)

// mostOptimisticRows keeps the one statement small enough to be worth preparing.
const mostOptimisticRows = 32

// guessesToTrustCache is how often in a row the cache must have been right, before a statement
// saves the time of looking first. So that saving costs the server's log one error in as
// many calls at most, and none where each session stays with one process.
const guessesToTrustCache = 1000

// maySkipLocks reports whether the cache is likely to be right about the step's rows. Only
// a pure step may be applied to values that turn out to be wrong.
func (st *step) maySkipLocks() bool {
	if !st.update.Pure || st.mayHaveCommitted || len(st.rows) == 0 || len(st.rows) > mostOptimisticRows {
		return false
	}
	return !slices.ContainsFunc(st.rows, func(r row) bool { return r.stored.contended })
}

// tryWithoutLocks applies the step to the cached rows, taking any other to be absent. One
// statement then checks that against the database, and stores the changes. It reports false
// if that has done nothing, and the step must be taken with locks.
func (st *step) tryWithoutLocks(ctx context.Context) (done bool, _ error) {
	now := st.update.Now()
	keep, err := st.apply(ctx, now)
	if err != nil {
		return false, nil //nolint:nilerr // the stored values may give no error
	}
	statement := newUpsert(st.db.postgres, len(st.rows))
	if !keep {
		statement.write(`SELECT `)
		statement.writeUnchanged(st.rows)
		err := st.db.scan(ctx, statement.text.String(), statement.args, &done)
		return done, err
	}
	if slices.ContainsFunc(st.rows, func(r row) bool { return r.isDeleted() }) {
		return st.deleteWithoutLocks(ctx, now)
	}
	writes := make([]rowWrite, 0, len(st.rows))
	for i := range st.rows {
		if r := &st.rows[i]; st.mustWrite(r) {
			writes = r.appendWrites(writes, st.writeID)
		} else {
			r.next = r.stored
		}
	}
	if st.db.postgres {
		looksFirst := st.db.rightGuesses.Load() < guessesToTrustCache
		statement.ifUnchangedInPostgres(writes, st.rows, now, looksFirst)
	} else {
		statement.ifUnchangedInSQLite(writes, st.rows, now)
	}
	return st.commitIfUnchanged(ctx, statement.text.String(), statement.args...)
}

// mustWrite is also true of a row that has not changed, if that is how it is locked or how
// its session's use is noted.
func (st *step) mustWrite(r *row) bool {
	return r.Changed || st.db.postgres || !slices.ContainsFunc(st.rows, func(other row) bool { return other.Changed && other.key.session == r.key.session })
}

// deleteWithoutLocks serves a step whose only record is deleted, as when a call is reported.
func (st *step) deleteWithoutLocks(ctx context.Context, now time.Time) (done bool, _ error) {
	if len(st.rows) > 1 {
		return false, nil
	}
	r := &st.rows[0]
	r.next = storedRow{}
	statement, args := st.deletion(r, now)
	return st.commitIfUnchanged(ctx, statement, args...)
}

func (st *step) commitIfUnchanged(ctx context.Context, statement string, args ...any) (done bool, _ error) {
	written, err := st.db.exec(ctx, statement, args...)
	switch {
	case lostRace(err):
		return false, nil
	case err != nil:
		return false, st.noteFailedCommit(err)
	case written == 0:
		return false, nil
	}
	st.noteCommit()
	return true, nil
}
