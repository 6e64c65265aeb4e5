// Package tenant keeps each tenant's own policies in a store, with every version, and keeps
// the [policy.Live] of each replica up to date with them.
//
// [Open] a [Registry] on the Live that holds the operator's documents, and go on deciding
// through that Live. A tenant's admin replaces its bundle of files as a whole:
// [Registry.Review] says what a draft would do, and [Registry.Activate] puts it in force.
// A user's overrides are stored one at a time, by [Registry.PutOverride].
//
// A Registry does not know who calls it. The host must check that the caller may act for the
// tenant, or the user, that it names.
package tenant

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
)

// Options are the settings of [Open]. The zero value is good.
type Options struct {
	// Only, if set, is the one tenant that is read, for a process that serves no other. The
	// Live then lacks the others' policies, so it must not be asked about them.
	Only string
	// OnError is told when the store can no longer be read, once for each such time. The last
	// good policies stay in force. Left out, errors go to [slog.Default].
	OnError func(error)
}

// Registry is one replica's access to the stored policies. It is safe for concurrent use.
type Registry struct {
	live    *policy.Live
	store   Store
	options Options

	reviews    reviewTurns
	reviewTime time.Duration

	// reading has a place for the one goroutine that may read the store's changes.
	reading turn
	stop    context.CancelFunc
	stopped chan struct{}

	// mu guards the rest. It is never held while anything is compiled, or the store is asked.
	mu   sync.Mutex
	held map[string]*heldTenant
	// applying has the changes that are on their way into the Live.
	applying map[*application]bool
	cursor   Cursor
	// mustReload is set when the cursor no longer says what is held.
	mustReload bool
	readErr    error
}

// Open puts what a store holds in a Live, and then follows the store until the context ends
// or the Registry is closed. It fails if the store cannot be read. A tenant's files are not
// compiled until someone asks about that tenant.
func Open(ctx context.Context, live *policy.Live, store Store, options Options) (*Registry, error) {
	if options.OnError == nil {
		options.OnError = func(err error) { slog.Error("the tenants' last good policies stay in force", "error", err) }
	}
	r := &Registry{
		live: live, store: store, options: options, reviewTime: MaxReviewTime,
		reading: newTurn(1), stopped: make(chan struct{}),
		held: map[string]*heldTenant{}, applying: map[*application]bool{}, mustReload: true,
	}
	r.reviews.init()
	if err := r.Sync(ctx); err != nil {
		return nil, err
	}
	ctx, r.stop = context.WithCancel(ctx)
	go r.follow(ctx)
	return r, nil
}

// Close stops following the store, which stays open. The Live keeps the policies that it has.
func (r *Registry) Close() error {
	r.stop()
	<-r.stopped
	return r.waitForApplications(context.Background())
}

// Err returns why the store could not be read when that was last tried, or else nil.
func (r *Registry) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.readErr
}

// Bundle is one version of a tenant's files.
type Bundle struct {
	Version
	Files []File `json:"files"`
}

// Latest stands for a tenant's current version, whichever that is.
const Latest = -1

// Bundle returns a version of a tenant's files, or the [Latest].
func (r *Registry) Bundle(ctx context.Context, tenant string, version int) (Bundle, error) {
	if err := r.checkTenant(tenant); err != nil {
		return Bundle{}, err
	}
	if version == Latest {
		newest, err := r.Log(ctx, tenant, Page{Limit: 1})
		if err != nil {
			return Bundle{}, err
		}
		if len(newest) == 0 {
			return Bundle{}, fmt.Errorf("%w: the tenant %s has no bundle yet", ErrNoVersion, text.Quote(tenant))
		}
		version = newest[0].Number
	}
	record, err := r.store.Bundle(ctx, tenant, version)
	if err != nil {
		return Bundle{}, fmt.Errorf("cannot read version %d of the tenant %s: %w", version, text.Quote(tenant), err)
	}
	files, err := decodeFiles(record.Data)
	if err != nil {
		return Bundle{}, fmt.Errorf("cannot read version %d of the tenant %s: %w", version, text.Quote(tenant), err)
	}
	return Bundle{record.Version, files}, nil
}

// Page is a part of a tenant's log. The zero value is the newest [MaxLogPage] versions.
type Page struct {
	// Before, if set, is the last number of the page before.
	Before int
	Limit  int
}

// Log lists a tenant's versions, the newest first. The last page is the one that has version 1.
func (r *Registry) Log(ctx context.Context, tenant string, page Page) ([]Version, error) {
	if err := r.checkTenant(tenant); err != nil {
		return nil, err
	}
	if page.Before < 0 || page.Limit < 0 {
		return nil, fmt.Errorf("%w: a page has no negative number", ErrInvalid)
	}
	if page.Before == 0 {
		page.Before = math.MaxInt
	}
	if page.Limit == 0 || page.Limit > MaxLogPage {
		page.Limit = MaxLogPage
	}
	return r.store.Versions(ctx, tenant, page.Before, page.Limit)
}

func (r *Registry) checkTenant(tenant string) error {
	if err := checkName("tenant", tenant); err != nil {
		return err
	}
	if r.options.Only != "" && tenant != r.options.Only {
		return fmt.Errorf("%w: this registry was opened for another tenant than %s", ErrInvalid, text.Quote(tenant))
	}
	return nil
}

// checkListed refuses a tenant that the deployment does not list.
func checkListed(set *policy.Set, tenant string) error {
	if !pipeline.Tenants.Accepts(set, tenant) {
		return fmt.Errorf("%w: the deployment's tenants do not list %s", ErrUnknownTenant, text.Quote(tenant))
	}
	return nil
}

// checkAuthor returns the name to store. Spaces around it are only a slip.
func checkAuthor(by string) (string, error) {
	by = strings.TrimSpace(by)
	return by, checkText("author", by)
}
