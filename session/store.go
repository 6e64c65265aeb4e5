package session

import (
	"context"
	"errors"
	"time"

	"github.com/bylaw/bylaw/internal/engine/sessionengine"
)

// Store keeps records, and need not know what they mean. It is safe for concurrent use,
// by several processes if they share it, and a step is durable once it has returned.
// Package sessiontest checks all that can be checked of this.
type Store interface {
	// Update takes one atomic step. It keeps other steps from the records, sets each one's
	// Value and clears its Changed, and calls Apply with the time. If Apply says to keep the
	// step, it stores the changed records, deletes those among them that are empty, and notes
	// the time as their session's last use. It may start over, and returns Apply's error.
	Update(ctx context.Context, u *Update) error
	// Read returns the keys and values of the records under an ID.
	Read(ctx context.Context, id ID) ([]Record, error)
	// List returns the sessions that match, the last used first and then by tenant and name.
	List(ctx context.Context, f Filter) ([]Summary, error)
	// End deletes a session's records, and reports whether it knew the session. The counts
	// that sessions share stay. An ID with no Session gives [ErrNoSession].
	End(ctx context.Context, id ID) (bool, error)
	// Purge ends the sessions that were last used before a time, and returns how many. It
	// also deletes the shared records whose Expires is set and before that time.
	Purge(ctx context.Context, before time.Time) (int, error)
}

// ErrNoSession refuses to act on a session that has not been named.
var ErrNoSession = errors.New("no session is named")

// Update is one step on some Records, which have different keys and one tenant. Now is the
// clock. Apply(ctx, now) reads the records, and reports whether to keep the step; only then
// has it changed any, which it may do in place. If Pure is set, Apply does nothing that a later
// call of it does not replace, so a store may call it on values that it confirms afterwards.
// If AtMostOnce is set, a store must not start over where an earlier try may have been stored.
type Update = sessionengine.Update

// Record is a Value under a [Key]. An empty Value stands for no record. Changed says that it
// is to be stored, and Expires, if set, is when it will have ceased to matter.
type Record = sessionengine.Record

// Key is an [ID], a Name and a Part. Its texts may be of any length, and hold any bytes.
type Key = sessionengine.Key

// Filter picks sessions. A field that is left out matches all.
type Filter struct {
	Tenant string
	// Limit is the most to return.
	Limit int
}

// Summary is a session in a list.
type Summary struct {
	ID
	// UsedAt is when something was last recorded, to the microsecond.
	UsedAt time.Time `json:"used_at"`
}
