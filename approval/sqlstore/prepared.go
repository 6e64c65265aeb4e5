package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// identify finds out which database a connection leads to, and whether a pooler is between.
func (d *database) identify(ctx context.Context, conn *sql.Conn) error {
	var toldProcess int64
	err := conn.Raw(func(driverConn any) error {
		d.options.unnamed, toldProcess = inspectPgx(driverConn)
		return nil
	})
	if err != nil {
		return err
	}
	var process int64
	err = conn.QueryRowContext(ctx, `SELECT pg_backend_pid()`, d.options.unnamed...).Scan(&process)
	if err != nil && strings.Contains(err.Error(), "no such function") {
		return nil
	}
	d.postgres = true
	// A pooler tells its client a process id of its own making, so that requests to cancel come to it.
	d.options.direct.Store(err == nil && process == toldProcess)
	return err
}

// inspectPgx returns pgx.QueryExecModeExec, and the id that the connection was told its
// server's process has. For another driver it returns nothing. It uses reflection so that
// users of SQLite do not link pgx.
func inspectPgx(driverConn any) (unnamed []any, process int64) {
	wrapper := reflect.ValueOf(driverConn)
	if wrapper.Kind() != reflect.Pointer || wrapper.Type().Elem().PkgPath() != "github.com/jackc/pgx/v5/stdlib" {
		return nil, 0
	}
	conn := wrapper.MethodByName("Conn").Call(nil)[0]
	config := conn.MethodByName("Config").Call(nil)[0]
	const queryExecModeExec = 4
	mode := reflect.ValueOf(queryExecModeExec).Convert(config.Elem().FieldByName("DefaultQueryExecMode").Type())
	id := conn.MethodByName("PgConn").Call(nil)[0].MethodByName("PID").Call(nil)[0]
	return []any{mode.Interface()}, int64(id.Uint())
}

// driverOptions keeps pgx from preparing statements by name, unless it talks to the server
// itself. A named statement stays on one server connection, and a pooler in transaction mode
// gives out a different one each time.
type driverOptions struct {
	// unnamed is the leading argument that does so. It is empty for other drivers.
	unnamed []any
	direct  atomic.Bool
}

// before returns a statement's arguments, after any for the driver.
func (o *driverOptions) before(args []any) []any {
	if o.unnamed == nil || o.direct.Load() {
		return args
	}
	return slices.Concat(o.unnamed, args)
}

// noteFailure notices a pooler that has taken the server's address since the store was opened.
func (o *driverOptions) noteFailure(err error) {
	if state := sqlState(err); state == unknownStatement || state == duplicateStatement {
		o.direct.Store(false)
	}
}

const (
	// mostPrepared bounds the statements that a [preparedPool] keeps.
	mostPrepared = 512
	// A statement with a long list of ids is one of many lengths, and is not kept.
	mostPreparedArguments = 128
)

// preparedPool runs statements on SQLite, and compiles each only once. Compiling takes
// longer than running.
type preparedPool struct {
	db *sql.DB
	// waitsBriefly is set if no statement waits long, for a connection or for another writer.
	waitsBriefly bool

	mu sync.Mutex
	// statements is nil once the store is closed.
	statements map[string]*sql.Stmt
}

func newPreparedPool(db *sql.DB) *preparedPool {
	return &preparedPool{db: db, statements: map[string]*sql.Stmt{}}
}

// noteSoleUser tells a pool, which may be nil, that only the store takes its connections.
func (p *preparedPool) noteSoleUser(ctx context.Context) {
	if p == nil {
		return
	}
	var milliseconds int64
	err := p.db.QueryRowContext(ctx, `PRAGMA busy_timeout`).Scan(&milliseconds)
	p.waitsBriefly = err == nil && milliseconds <= longestWait.Milliseconds()
}

// statement returns nil for one that is to be run as it is. That also reports any error.
func (p *preparedPool) statement(ctx context.Context, text string, args []any) *sql.Stmt {
	p.mu.Lock()
	known, hasRoom := p.statements[text], p.statements != nil && len(p.statements) < mostPrepared
	p.mu.Unlock()
	if known != nil || !hasRoom || len(args) > mostPreparedArguments {
		return known
	}
	// This may wait for a connection, so the lock is not held.
	prepared, err := p.db.PrepareContext(ctx, text)
	if err != nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.statements == nil || p.statements[text] != nil {
		_ = prepared.Close() // nothing has used it
		return p.statements[text]
	}
	p.statements[text] = prepared
	return prepared
}

func (p *preparedPool) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	// To watch a context, the driver starts a goroutine, which adds a tenth to a write.
	if p.waitsBriefly && ctx.Err() == nil {
		ctx = context.WithoutCancel(ctx)
	}
	if prepared := p.statement(ctx, text, args); prepared != nil {
		return prepared.ExecContext(ctx, args...)
	}
	return p.db.ExecContext(ctx, text, args...)
}

func (p *preparedPool) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	if prepared := p.statement(ctx, text, args); prepared != nil {
		return prepared.QueryContext(ctx, args...)
	}
	return p.db.QueryContext(ctx, text, args...)
}

func (p *preparedPool) QueryRowContext(ctx context.Context, text string, args ...any) *sql.Row {
	if prepared := p.statement(ctx, text, args); prepared != nil {
		return prepared.QueryRowContext(ctx, args...)
	}
	return p.db.QueryRowContext(ctx, text, args...)
}

// close frees the statements of a pool, which may be nil, and leaves its connections open.
func (p *preparedPool) close() (err error) {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, prepared := range p.statements {
		err = errors.Join(err, prepared.Close())
	}
	p.statements = nil
	return err
}
