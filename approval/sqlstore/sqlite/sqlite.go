// Package sqlite opens a file as a store of approvals, sessions and tenants' policies, with a
// pure-Go driver. Processes on one machine can share the file.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/bylaw/bylaw/approval/sqlstore"
)

// Open opens a database file, or creates one that only its owner can read.
func Open(ctx context.Context, path string) (*sqlstore.Store, error) {
	store, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the approval database %q: %w", path, err)
	}
	return store, nil
}

func open(ctx context.Context, path string) (*sqlstore.Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	// SQLite waits only briefly for another writer. The store does the rest of the waiting.
	address := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path),
		RawQuery: "_pragma=busy_timeout(50)&_pragma=synchronous(FULL)&_txlock=immediate"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	// SQLite has one writer, and waiting here is fairer than polling its lock.
	db.SetMaxOpenConns(1)
	store, err := sqlstore.NewOwner(ctx, db)
	if err != nil {
		return nil, err
	}
	if err := enableWAL(ctx, db); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

// Closing a file drops every lock that the process holds on it, so no connection
// may be opened while one is being created.
var creating sync.Mutex

// createPrivate makes a new or empty file private. SQLite gives its logs the same mode.
func createPrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		return file.Close()
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a file")
	case info.Size() == 0:
		return os.Chmod(path, 0o600)
	}
	return nil
}

// enableWAL turns on the write-ahead log, only once the version is known to be ours.
// SQLite does not wait for its lock here, so this does.
func enableWAL(ctx context.Context, db *sql.DB) (err error) {
	for attempt := range 40 {
		time.Sleep(time.Duration(attempt) * 5 * time.Millisecond)
		if _, err = db.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}
