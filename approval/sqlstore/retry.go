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
	// retryUnansweredFor is longer than a broker waits, since giving up may lose an approval.
	retryUnansweredFor = 30 * time.Second

	firstBackoff = 4 * time.Millisecond
	maxBackoff   = 400 * time.Millisecond
)

// retry repeats a step while its error is transient, and returns its last error.
func retry(ctx context.Context, transient func(error) bool, step func() error) error {
	var previous error
	var firstFailure time.Time
	var patience time.Duration
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := step()
		switch {
		case err == nil:
			return nil
		case !transient(err) && previous != nil && ctx.Err() != nil:
			// A try that is cut short does not say what kept the earlier ones from succeeding.
			return errors.Join(previous, err)
		case !transient(err):
			return err
		case previous == nil:
			firstFailure = time.Now()
		}
		previous = err
		patience = max(patience, patienceFor(err))
		if time.Since(firstFailure) > patience {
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
	if _, isUnanswered := errors.AsType[unansweredWriteError](err); isUnanswered {
		return retryUnansweredFor
	}
	if strings.HasPrefix(sqlState(err), connectionClass) {
		return retryPoolerFor
	}
	return retryFor
}

// unansweredWriteError is the error of a request's write that may have gone through.
type unansweredWriteError struct{ error }

func (e unansweredWriteError) Unwrap() error { return e.error }

// mayHaveTakenEffect reports whether a statement failed without the database saying that it
// was undone.
func mayHaveTakenEffect(err error) bool {
	switch state := sqlState(err); state {
	case adminShutdown, crashShutdown:
		return true
	case "":
		return err != nil && !isLockedSQLite(err) && !isFailedDial(err)
	default:
		return strings.HasPrefix(state, connectionClass)
	}
}

func isLockedSQLite(err error) bool { return strings.Contains(err.Error(), "database is locked") }

func isFailedDial(err error) bool {
	network, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && network.Op == "dial"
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
		return isNetwork || isClosed || isLockedSQLite(err) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	default:
		return strings.HasPrefix(state, connectionClass)
	}
}

// isTransientAtOpen does not wait for a server that has never answered, or a pooler that
// turns the client away: the address is more likely wrong.
func isTransientAtOpen(err error) bool {
	state := sqlState(err)
	if state == "" && isFailedDial(err) || strings.HasPrefix(state, connectionClass) {
		return false
	}
	return isTransient(err)
}
