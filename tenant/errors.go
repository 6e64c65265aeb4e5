package tenant

import (
	"errors"
	"fmt"

	"github.com/bylaw/bylaw/internal/text"
)

// The errors of a [Registry] wrap one of these, or are a [*ConflictError]. Any other comes from
// the store or the context, and its text is not for a tenant to read.
var (
	// ErrRefused is for a draft that its review refuses, and an override that does not load.
	ErrRefused = errors.New("refused")
	// ErrUnknownTenant is for a tenant that the deployment's tenants do not list.
	ErrUnknownTenant = errors.New("unknown tenant")
	// ErrInvalid is for a name or a number that cannot be used.
	ErrInvalid = errors.New("invalid request")
	// ErrLimit is for too large an upload, or too many overrides.
	ErrLimit = errors.New("past a limit")
	// ErrReviewTimeout is for a review that did not end within [MaxReviewTime].
	ErrReviewTimeout = errors.New("the review did not end in time")
	// ErrNoVersion is for a version that the tenant never had.
	ErrNoVersion = errors.New("no such version")
	// ErrNoOverride is for the removal of an override that is not stored.
	ErrNoOverride = errors.New("no such override")
)

// ConflictError says that someone else got there first, and nothing was changed.
type ConflictError struct {
	Tenant string
	// Base is the version that the change was based on, and Current the one in force. Each
	// is 0 for none.
	Base, Current int
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the tenant %s is at version %d, and this change is based on version %d; review it against the current one",
		text.Quote(e.Tenant), e.Current, e.Base)
}
