// Package sqlstore keeps approvals in SQLite or PostgreSQL, over a *sql.DB. It
// links no driver: open an SQLite file with package sqlite below this one, and
// PostgreSQL with a driver of your own, such as pgx's.
package sqlstore

import (
	"context"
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
)

// Store is an [approval.Store]. Each write is one statement, and so is atomic in
// either database.
type Store struct {
	db                  *sql.DB
	insert, get, update *sql.Stmt
}

// New returns the store in a database, and creates its tables if they are not
// there. A database from a newer version is refused untouched, with [ErrNewer].
func New(ctx context.Context, db *sql.DB) (*Store, error) {
	if err := migrate(ctx, db); err != nil {
		return nil, err
	}
	s := &Store{db: db}
	for statement, query := range map[**sql.Stmt]string{
		&s.insert: `INSERT INTO bylaw_approvals (id, version, state, ends_at, record, call_key, tenant, user_name, opened_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (call_key) WHERE call_key IS NOT NULL DO NOTHING`,
		&s.get:    `SELECT record FROM bylaw_approvals WHERE id = $1`,
		&s.update: `UPDATE bylaw_approvals SET version = $2, state = $3, ends_at = $4, record = $5 WHERE id = $1 AND version = $2 - 1`,
	} {
		var err error
		if *statement, err = db.PrepareContext(ctx, query); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

var recordFormat = json.JoinOptions(json.FormatNilSliceAsNull(true), jsonv1.FormatDurationAsNano(true), jsontext.AllowInvalidUTF8(true))

// write runs a statement whose first five parameters are what an update changes.
func write(ctx context.Context, statement *sql.Stmt, r *approval.Request, more ...any) (bool, error) {
	record, err := json.Marshal(r, recordFormat)
	if err != nil {
		return false, err
	}
	ends := sql.NullInt64{Int64: r.EndsAt.UnixMicro(), Valid: !r.EndsAt.IsZero()}
	result, err := statement.ExecContext(ctx, append([]any{r.ID, r.Version, string(r.State), ends, string(record)}, more...)...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows == 1, err
}

func read(row interface{ Scan(...any) error }) (*approval.Request, error) {
	var record []byte
	if err := row.Scan(&record); errors.Is(err, sql.ErrNoRows) {
		return nil, approval.ErrUnknown
	} else if err != nil {
		return nil, err
	}
	r := new(approval.Request)
	if err := json.Unmarshal(record, r, recordFormat); err != nil {
		return nil, fmt.Errorf("a stored request is damaged: %w", err)
	}
	return r, nil
}

// column makes any text storable, since PostgreSQL refuses a NUL and invalid UTF-8.
func column(s string) string { return strconv.QuoteToASCII(s) }

// Create implements [approval.Store].
func (s *Store) Create(ctx context.Context, r *approval.Request) (*approval.Request, error) {
	key := sql.NullString{String: r.Key, Valid: r.Key != ""}
	for {
		created, err := write(ctx, s.insert, r, key, column(r.Subject.Tenant), column(r.Subject.User), r.OpenedAt.UnixMicro())
		if err != nil || created {
			return nil, err
		}
		// The one in the way may be purged before it is read.
		existing, err := read(s.db.QueryRowContext(ctx, `SELECT record FROM bylaw_approvals WHERE call_key = $1`, key))
		if !errors.Is(err, approval.ErrUnknown) {
			return existing, err
		}
	}
}

// Get implements [approval.Store].
func (s *Store) Get(ctx context.Context, id string) (*approval.Request, error) {
	return read(s.get.QueryRowContext(ctx, id))
}

// Update implements [approval.Store].
func (s *Store) Update(ctx context.Context, r *approval.Request) (bool, error) {
	return write(ctx, s.update, r)
}

// query builds a statement with numbered parameters.
type query struct {
	text strings.Builder
	args []any
}

func (q *query) add(clause string, arg any) {
	q.args = append(q.args, arg)
	q.text.WriteString(strings.Replace(clause, "?", "$"+strconv.Itoa(len(q.args)), 1))
}

func (s *Store) each(ctx context.Context, q *query, visit func(*sql.Rows) error) error {
	rows, err := s.db.QueryContext(ctx, q.text.String(), q.args...)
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

// Versions implements [approval.Store].
func (s *Store) Versions(ctx context.Context, ids []string) (map[string]int, error) {
	versions := make(map[string]int, len(ids))
	for batch := range slices.Chunk(ids, 200) {
		var q query
		q.add(`SELECT id, version FROM bylaw_approvals WHERE id IN (?`, batch[0])
		for _, id := range batch[1:] {
			q.add(`, ?`, id)
		}
		q.text.WriteString(`)`)
		if err := s.each(ctx, &q, func(rows *sql.Rows) error {
			var id string
			var version int
			err := rows.Scan(&id, &version)
			versions[id] = version
			return err
		}); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// List implements [approval.Store].
func (s *Store) List(ctx context.Context, f approval.Filter) (list []*approval.Request, err error) {
	var q query
	q.text.WriteString(`SELECT record FROM bylaw_approvals WHERE TRUE`)
	if !f.PendingAt.IsZero() {
		q.add(` AND state = 'pending' AND (ends_at IS NULL OR ends_at > ?)`, f.PendingAt.UnixMicro())
	}
	if f.Tenant != "" {
		q.add(` AND tenant = ?`, column(f.Tenant))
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
	if q.text.WriteString(` ORDER BY opened_at DESC, id`); f.Limit > 0 {
		q.add(` LIMIT ?`, f.Limit)
	}
	err = s.each(ctx, &q, func(rows *sql.Rows) error {
		r, err := read(rows)
		list = append(list, r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return list, nil
}

// Purge implements [approval.Store]. It deletes in batches, so that it never holds
// up an answer for long.
func (s *Store) Purge(ctx context.Context, before time.Time) (count int, err error) {
	for {
		result, err := s.db.ExecContext(ctx, `DELETE FROM bylaw_approvals WHERE ends_at < $1 AND id IN
			(SELECT id FROM bylaw_approvals WHERE ends_at < $1 LIMIT 5000)`, before.UnixMicro())
		if err != nil {
			return count, err
		}
		rows, err := result.RowsAffected()
		if count += int(rows); err != nil || rows == 0 {
			return count, err
		}
	}
}
