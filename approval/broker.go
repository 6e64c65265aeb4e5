package approval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/session"
)

// Notifier tells people of a new request, such as by sending [Request.Message].
type Notifier interface {
	Notify(context.Context, *Request) error
}

// Options are a broker's settings. The zero value is good.
type Options struct {
	// Notifier, if set, is told once a request is stored.
	Notifier Notifier
	// Lapse is how long an approval waits to be redeemed where its terms set no
	// expiry. Unset, it is a day.
	Lapse time.Duration
	// MaxPending is the most requests that may be pending for one tenant, project,
	// agent and user. A further ask is denied. Unset, it is 500.
	MaxPending int
	// Now stands in for [time.Now].
	Now func() time.Time
}

// Broker opens, answers and redeems requests. It is safe for concurrent use, and
// any number of brokers may share a store.
type Broker struct {
	policies policy.Viewer
	store    Store
	options  Options
	watcher  *watcher
	opening  *subjectLocks
	// sessions is what [Broker.Sessions] returns, and state what calls are decided by.
	sessions session.Store
	state    pipeline.State
	// remote is set in the broker of a server, whose callers are on other machines.
	remote bool
	// skipsWebhook is set where no approver could reach the store.
	skipsWebhook bool
}

// New returns a broker. One that only answers needs no policies, and with none
// denies every call.
func New(policies policy.Viewer, store Store, options Options) *Broker {
	if policies == nil {
		policies = new(policy.Set)
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.Lapse = cmp.Or(options.Lapse, 24*time.Hour)
	options.MaxPending = cmp.Or(options.MaxPending, 500)
	b := &Broker{policies: policies, store: store, options: options, watcher: &watcher{store: store}, opening: new(subjectLocks)}
	b.sessions = new(session.Memory)
	if shared, ok := store.(SessionKeeper); ok {
		b.sessions = shared.Sessions()
	}
	return b
}

// Sessions returns where an enforcer with this broker keeps sessions by default: in the
// broker's store if that is a [SessionKeeper], and otherwise in the broker's memory.
func (b *Broker) Sessions() session.Store { return b.sessions }

func init() {
	pipeline.Brokers = pipeline.BrokerFuncs[Broker]{
		ForEnforcer:    (*Broker).forEnforcer,
		ForServer:      (*Broker).forServer,
		WithoutWebhook: (*Broker).withoutWebhook,
	}
}

func (b *Broker) forEnforcer(policies policy.Viewer, state pipeline.State) *Broker {
	other := *b
	other.policies, other.state = policies, state
	return &other
}

func (b *Broker) forServer() *Broker {
	other := *b
	other.remote = true
	return &other
}

func (b *Broker) withoutWebhook() *Broker {
	other := *b
	other.skipsWebhook = true
	return &other
}

// now returns the time in microseconds, which is the precision that every store keeps.
func (b *Broker) now() time.Time { return b.options.Now().UTC().Truncate(time.Microsecond) }

// fromStore runs an operation of the store with a timeout, and labels its error.
func fromStore[T any](ctx context.Context, do func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, pipeline.StoreTimeout)
	defer cancel()
	value, err := do(ctx)
	if err != nil && !errors.Is(err, ErrUnknown) {
		err = fmt.Errorf("the approval store failed: %w", err)
	}
	return value, err
}

// Get returns a request, or [ErrUnknown].
func (b *Broker) Get(ctx context.Context, id string) (*Request, error) {
	if !IsID(id) {
		return nil, ErrUnknown
	}
	r, err := fromStore(ctx, func(ctx context.Context) (*Request, error) { return b.store.Get(ctx, id) })
	if err != nil {
		return nil, err
	}
	r.expire(b.now())
	return r, nil
}

// Purge deletes the requests that ended longer ago than an age, and returns how many. It
// keeps those whose grants stand.
func (b *Broker) Purge(ctx context.Context, age time.Duration) (int, error) {
	if err := b.endGrantsOfEndedSessions(ctx); err != nil {
		return 0, err
	}
	return b.store.Purge(ctx, b.now().Add(-max(0, age)))
}

// errUnchanged is how a change says that there is nothing to write.
var errUnchanged = errors.New("unchanged")

// change applies a change to a request as one atomic step: where another got in
// first, it runs again on the new record.
func (b *Broker) change(ctx context.Context, id string, change func(r *Request) error) (*Request, error) {
	for {
		r, err := b.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if err := change(r); errors.Is(err, errUnchanged) {
			return r, nil
		} else if err != nil {
			return nil, err
		}
		done, err := b.update(ctx, r)
		if err != nil {
			return nil, err
		}
		if done {
			b.watcher.wake(id)
			return r, nil
		}
	}
}

// update stores a changed request as its next version, unless another change got in first.
func (b *Broker) update(ctx context.Context, r *Request) (done bool, _ error) {
	r.Version++
	return fromStore(ctx, func(ctx context.Context) (bool, error) { return b.store.Update(ctx, r) })
}

// Cancel ends a request that has not been redeemed, as when its run has stopped. Its
// grant ends with it.
func (b *Broker) Cancel(ctx context.Context, id string) (*Request, error) {
	return b.change(ctx, id, func(r *Request) error {
		if !r.Live() {
			return fmt.Errorf("%w: it is %s", ErrEnded, r.State)
		}
		r.State, r.EndsAt = Cancelled, b.now()
		r.Grant.end(r.EndsAt, "cancelled")
		return nil
	})
}

// CancelPending cancels the pending requests that match, and returns how many. One
// that is answered meanwhile is left as it is.
func (b *Broker) CancelPending(ctx context.Context, f Filter) (count int, _ error) {
	f.PendingAt = b.now()
	for listed, err := range b.All(ctx, f) {
		if err != nil {
			return count, err
		}
		_, err = b.change(ctx, listed.ID, func(r *Request) error {
			if r.State != Pending {
				return ErrEnded
			}
			r.State, r.EndsAt = Cancelled, b.now()
			return nil
		})
		if err == nil {
			count++
		} else if !errors.Is(err, ErrEnded) && !errors.Is(err, ErrUnknown) {
			return count, err
		}
	}
	return count, nil
}
