package sqlstore

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"time"
)

const (
	// retryFor outlasts a restart of the server.
	retryFor = 10 * time.Second
	// retryPoolerFor is longer, since pgbouncer turns clients away for 15 seconds once it
	// has failed to reach the server. It is still less than a broker waits.
	retryPoolerFor = 20 * time.Second

	firstBackoff = 4 * time.Millisecond
	maxBackoff   = 400 * time.Millisecond
)

// retry repeats a step while its error is transient, and returns its last error.
func retry(ctx context.Context, transient func(error) bool, step func() error) error {
	began := time.Now()
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := step()
		if err == nil || !transient(err) || time.Since(began) > patienceFor(err) {
			return err
		}
		// The wait is random, so that statements that collided do not collide again.
		select {
		case <-time.After(backoff/2 + rand.N(backoff/2)):
		case <-ctx.Done():
			return errors.Join(err, context.Cause(ctx))
		}
	}
}

func patienceFor(err error) time.Duration {
	if strings.HasPrefix(sqlState(err), connectionClass) {
		return retryPoolerFor
	}
	return retryFor
}

// PostgreSQL's error codes.
const (
	connectionClass      = "08"
	idleInTransaction    = "25P03"
	unknownStatement     = "26000"
	serializationFailure = "40001"
	deadlockDetected     = "40P01"
	undefinedTable       = "42P01"
	duplicateStatement   = "42P05"
	tooManyConnections   = "53300"
	adminShutdown        = "57P01"
	crashShutdown        = "57P02"
	cannotConnectNow     = "57P03"
	idleSessionTimeout   = "57P05"
)

// sqlState returns the code of a PostgreSQL error, or nothing for any other.
func sqlState(err error) string {
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) {
		return coded.SQLState()
	}
	return ""
}

// isTransient reports whether the server is busy, restarting or out of reach.
func isTransient(err error) bool {
	switch state := sqlState(err); state {
	case serializationFailure, deadlockDetected, tooManyConnections, adminShutdown, crashShutdown, cannotConnectNow, idleSessionTimeout, idleInTransaction:
		return true
	case unknownStatement, duplicateStatement:
		// The next try names no statement.
		return true
	case "":
		_, isNetwork := errors.AsType[*net.OpError](err)
		// pgx may say only this of a commit whose connection was cut. Its value cannot be named
		// here without linking pgx.
		isClosed := strings.HasSuffix(err.Error(), "conn closed")
		isLockedSQLite := strings.Contains(err.Error(), "database is locked")
		return isNetwork || isClosed || isLockedSQLite || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	default:
		return strings.HasPrefix(state, connectionClass)
	}
}

// isTransientAtOpen does not wait for a server that has never answered, or a pooler that
// turns the client away: the address is more likely wrong.
func isTransientAtOpen(err error) bool {
	state := sqlState(err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	if state == "" && isNetwork && network.Op == "dial" || strings.HasPrefix(state, connectionClass) {
		return false
	}
	return isTransient(err)
}
