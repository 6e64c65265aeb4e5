// Package sqlstore keeps approvals, sessions and tenants' policies in SQLite or PostgreSQL, over
// a *sql.DB. It links no driver: open an SQLite file with package sqlite below this one,
// and PostgreSQL with a driver of your own, such as pgx's.
package sqlstore

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Store is an [approval.Store]. Each write is one statement, and so is atomic in
// either database. A statement that fails because the database is busy, restarting or
// out of reach is tried again for ten seconds, or twenty behind a pooler.
type Store struct {
	db       *database
	ownsPool bool
}

// New returns the store in a database, whose tables it creates or migrates. A
// database from a newer version is refused untouched, with [ErrNewer]. The pool stays
// the caller's. If it has no bound, the store uses eight connections at most.
func New(ctx context.Context, db *sql.DB) (*Store, error) {
	opened, err := openDatabase(ctx, db)
	if err != nil {
		return nil, err
	}
	return &Store{db: opened}, nil
}

// NewOwner is [New] for a pool that nothing else uses. The store closes the pool when
// it is closed itself, or cannot be opened.
func NewOwner(ctx context.Context, db *sql.DB) (*Store, error) {
	s, err := New(ctx, db)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.ownsPool = true
	s.db.prepared.noteSoleUser(ctx)
	return s, nil
}

// Close closes the pool if the store owns it. One that was given to [New] stays open.
func (s *Store) Close() error {
	err := s.db.prepared.close()
	if !s.ownsPool {
		return err
	}
	return errors.Join(err, s.db.db.Close())
}

var recordFormat = json.JoinOptions(json.FormatNilSliceAsNull(true), jsonv1.FormatDurationAsNano(true), jsontext.AllowInvalidUTF8(true))

func decode(record []byte) (*approval.Request, error) {
	r := new(approval.Request)
	if err := json.Unmarshal(record, r, recordFormat); err != nil {
		// The cause is not wrapped, or a record that is cut off would pass for a lost connection.
		return nil, errors.New("a stored request is damaged: " + err.Error())
	}
	return r, nil
}

// column makes any text storable, since PostgreSQL refuses a NUL and invalid UTF-8.
func column(s string) string { return strconv.QuoteToASCII(s) }

// requester names whose pending requests count together. It is a digest, since an
// index has no room for long names.
func requester(s verdict.Subject) string {
	sum := sha256.Sum256([]byte(column(s.Tenant) + column(s.Project) + column(s.Agent) + column(s.User)))
	return fmt.Sprintf("%x", sum[:16])
}

// write runs a statement whose first ten parameters are the id and what an update
// changes, and reports whether it wrote the row. Running it twice writes nothing more.
func (s *Store) write(ctx context.Context, statement string, r *approval.Request, more ...any) (written bool, _ error) {
	record, err := json.Marshal(r, recordFormat)
	if err != nil {
		return false, err
	}
	ends := sql.NullInt64{Int64: r.EndsAt.UnixMicro(), Valid: !r.EndsAt.IsZero()}
	writeID := rand.Text()
	args := slices.Concat([]any{r.ID, r.Version, string(r.State), ends, string(record), requester(r.Subject), writeID}, grantColumns(r), more)
	if step := s.db.stepIn(ctx); step != nil {
		return step.writeApproval(ctx, statement, args, r.ID, writeID)
	}
	tries := 0
	err = s.db.do(ctx, func() error {
		tries++
		rows, err := s.db.exec(ctx, statement, args...)
		if mayHaveTakenEffect(err) {
			return unansweredWriteError{err}
		}
		written = rows == 1
		if err == nil && !written && tries > 1 {
			// An earlier try may have gone through, with only its reply lost.
			written, err = s.db.hasWritten(ctx, r.ID, writeID)
		}
		return err
	})
	return written, err
}

// recentWrites is what an update sets last_write to: its own id, and then those of about 70
// earlier writes. A writer that lost its reply finds its id there even if others wrote since.
const recentWrites = `SUBSTR($7 || COALESCE(' ' || last_write, ''), 1, 1900)`

// hasWritten reports whether a write of a request has gone through.
func (s executor) hasWritten(ctx context.Context, id, writeID string) (written bool, _ error) {
	const query = `SELECT COUNT(*) > 0 FROM bylaw_approvals WHERE id = $1 AND last_write LIKE $2`
	err := s.scan(ctx, query, []any{id, "%" + writeID + "%"}, &written)
	return written, err
}

func (s *Store) readOne(ctx context.Context, query string, arg any) (*approval.Request, error) {
	var record []byte
	err := s.db.do(ctx, func() error { return s.db.scan(ctx, query, []any{arg}, &record) })
	if errors.Is(err, sql.ErrNoRows) {
		return nil, approval.ErrUnknown
	} else if err != nil {
		return nil, err
	}
	return decode(record)
}

// Create implements [approval.Store].
func (s *Store) Create(ctx context.Context, r *approval.Request) (*approval.Request, error) {
	const insert = `INSERT INTO bylaw_approvals (id, version, state, ends_at, record, requester, last_write,
		grant_key, grant_session, grant_ends_at, call_key, tenant, user_name, opened_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) ON CONFLICT DO NOTHING`
	key := sql.NullString{String: r.Key, Valid: r.Key != ""}
	// The request that is in the way may be purged before it is read.
	for range 3 {
		created, err := s.write(ctx, insert, r, key, column(r.Subject.Tenant), column(r.Subject.User), r.OpenedAt.UnixMicro())
		if err != nil || created {
			return nil, err
		}
		existing, err := s.readOne(ctx, `SELECT record FROM bylaw_approvals WHERE call_key = $1`, key)
		if !errors.Is(err, approval.ErrUnknown) {
			return existing, err
		}
	}
	return nil, fmt.Errorf("a request with the id %q is stored already", r.ID)
}

// Get implements [approval.Store].
func (s *Store) Get(ctx context.Context, id string) (*approval.Request, error) {
	return s.readOne(ctx, `SELECT record FROM bylaw_approvals WHERE id = $1`, id)
}

// Update implements [approval.Store].
func (s *Store) Update(ctx context.Context, r *approval.Request) (bool, error) {
	return s.write(ctx, `UPDATE bylaw_approvals SET version = $2, state = $3, ends_at = $4, record = $5, requester = $6,
		last_write = `+recentWrites+`, grant_key = $8, grant_session = $9, grant_ends_at = $10 WHERE id = $1 AND version = $2 - 1`, r)
}

// CountPending implements [approval.PendingCounter].
func (s *Store) CountPending(ctx context.Context, subject verdict.Subject, at time.Time) (count int, _ error) {
	const query = `SELECT COUNT(*) FROM bylaw_approvals WHERE requester = $1 AND state = 'pending' AND (ends_at IS NULL OR ends_at > $2)`
	err := s.db.do(ctx, func() error { return s.db.scan(ctx, query, []any{requester(subject), at.UnixMicro()}, &count) })
	return count, err
}

// query builds a statement with numbered parameters.
type query struct {
	text strings.Builder
	args []any
}

// add appends a clause in which each "?" stands for arg.
func (q *query) add(clause string, arg any) {
	q.text.WriteString(strings.ReplaceAll(clause, "?", q.parameter(arg)))
}

// Versions implements [approval.Store].
func (s *Store) Versions(ctx context.Context, ids []string) (map[string]int, error) {
	versions := make(map[string]int, len(ids))
	note := func(rows *sql.Rows) error {
		var id string
		var version int
		err := rows.Scan(&id, &version)
		versions[id] = version
		return err
	}
	for batch := range slices.Chunk(ids, 200) {
		var q query
		q.add(`SELECT id, version FROM bylaw_approvals WHERE id IN (?`, batch[0])
		for _, id := range batch[1:] {
			q.add(`, ?`, id)
		}
		q.text.WriteString(`)`)
		if err := s.db.do(ctx, func() error { return s.db.each(ctx, q.text.String(), q.args, note) }); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// List implements [approval.Store]. It ignores the filter's Agent and AnswerableBy.
func (s *Store) List(ctx context.Context, f approval.Filter) ([]*approval.Request, error) {
	return s.readAll(ctx, listQuery(f))
}

func (s *Store) readAll(ctx context.Context, q *query) (list []*approval.Request, _ error) {
	err := s.db.do(ctx, func() error {
		list = nil
		return s.db.each(ctx, q.text.String(), q.args, func(rows *sql.Rows) error {
			var record []byte
			if err := rows.Scan(&record); err != nil {
				return err
			}
			r, err := decode(record)
			list = append(list, r)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return list, nil
}

func listQuery(f approval.Filter) *query {
	q := new(query)
	q.text.WriteString(`SELECT record FROM bylaw_approvals WHERE TRUE`)
	if !f.PendingAt.IsZero() {
		q.add(` AND state = 'pending' AND (ends_at IS NULL OR ends_at > ?)`, f.PendingAt.UnixMicro())
	}
	if f.Tenant != "" {
		q.add(` AND tenant = ?`, column(f.Tenant))
	}
	if f.VisibleTo != nil {
		q.add(` AND tenant = ?`, column(f.VisibleTo.Tenant))
	}
	if f.Key != "" {
		q.add(` AND call_key = ?`, f.Key)
	}
	if f.KeyPrefix != "" {
		// Unlike LIKE, a range is served by the index in both databases.
		q.add(` AND call_key >= ?`, f.KeyPrefix)
		q.add(` AND call_key < ?`, f.KeyPrefix+"z")
	}
	if f.User != "" {
		q.add(` AND user_name = ?`, column(f.User))
	}
	if f.After != nil {
		q.add(` AND opened_at <= ? AND (opened_at < ?`, f.After.OpenedAt.UnixMicro())
		q.add(` OR id > ?)`, f.After.ID)
	}
	if f.Key != "" || f.KeyPrefix != "" {
		// The sum keeps a planner from walking the index of times in search of a key.
		q.text.WriteString(` ORDER BY opened_at + 0 DESC, id`)
	} else {
		q.text.WriteString(` ORDER BY opened_at DESC, id`)
	}
	if f.Limit > 0 {
		q.add(` LIMIT ?`, f.Limit)
	}
	return q
}

// Purge implements [approval.Store]. It deletes in batches, so that it never holds
// up an answer for long.
func (s *Store) Purge(ctx context.Context, before time.Time) (count int, _ error) {
	const ended = `ends_at < $1 AND (grant_ends_at IS NULL OR grant_ends_at <= $1)`
	const batch = `DELETE FROM bylaw_approvals WHERE ` + ended + ` AND id IN (SELECT id FROM bylaw_approvals WHERE ` + ended + ` LIMIT 5000)`
	return s.db.deleteInBatches(ctx, batch, before.UnixMicro())
}
