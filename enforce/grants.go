package enforce

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/session"
)

// ApproveFor returns the reply that approves a call, and grants later ones for a length of
// up to [Question.LongestGrant].
func ApproveFor(length approval.Length) Reply {
	if length <= approval.Once {
		return Approve
	}
	return Reply(-length)
}

// Approves reports whether a reply is an approval, and for how long.
func (r Reply) Approves() (approval.Length, bool) {
	return approval.Length(max(0, -r)), r == Approve || r < 0
}

// Grants is [approval.Broker.Grants]. Without a broker, it lists those that dialogs have given.
func (e *Enforcer) Grants(ctx context.Context, f approval.GrantFilter) ([]*approval.Request, error) {
	return e.brokerOfGrants().Grants(ctx, f)
}

// Revoke is [approval.Broker.Revoke], also for the grants that are kept without a broker.
func (e *Enforcer) Revoke(ctx context.Context, id string) (*approval.Request, error) {
	return e.brokerOfGrants().Revoke(ctx, id)
}

func (e *Enforcer) brokerOfGrants() *approval.Broker {
	if e.broker != nil {
		return e.broker
	}
	broker := approval.New(nil, &e.own.Memory, approval.Options{Now: e.state.Now})
	return brokers.ForEnforcer(broker, new(policy.Set), e.state)
}

// ownGrants holds the requests that have a grant, for an enforcer with no broker.
type ownGrants struct {
	approval.Memory
	// used is set once there has been one.
	used atomic.Bool
}

// sharedGrants holds the *ownGrants of each [session.Memory] for as long as that lives, since a
// host may make an enforcer anew for each request.
var sharedGrants sync.Map

func ownGrantsFor(given session.Store) *ownGrants {
	memory, ok := given.(*session.Memory)
	if !ok || memory == nil {
		return new(ownGrants)
	}
	key := weak.Make(memory)
	own, known := sharedGrants.LoadOrStore(key, new(ownGrants))
	if !known {
		runtime.AddCleanup(memory, func(key weak.Pointer[session.Memory]) { sharedGrants.Delete(key) }, key)
	}
	return own.(*ownGrants)
}

// dialogBroker returns a broker for one call. Nobody else could answer, so its request need not
// outlive it, unless that is given a grant.
func (e *Enforcer) dialogBroker() *approval.Broker {
	store := &dialogStore{Store: new(approval.Memory), own: e.own}
	return brokers.WithoutWebhook(approval.New(nil, store, approval.Options{Now: e.state.Now}))
}

// dialogStore keeps one call's requests, and shares the enforcer's grants.
type dialogStore struct {
	approval.Store
	own *ownGrants
}

func (s *dialogStore) Get(ctx context.Context, id string) (*approval.Request, error) {
	if r, err := s.own.Get(ctx, id); err == nil {
		return r, nil
	}
	return s.Store.Get(ctx, id)
}

func (s *dialogStore) Update(ctx context.Context, r *approval.Request) (bool, error) {
	updated, err := s.Store.Update(ctx, r)
	if err != nil || r.Grant == nil {
		return updated, err
	}
	if _, err := s.own.Get(ctx, r.ID); err == nil {
		return s.own.Update(ctx, r)
	}
	if !updated {
		return false, nil
	}
	// Its key is unique only among this call's requests.
	kept := *r
	kept.Key = ""
	_, err = s.own.Create(ctx, &kept)
	s.own.used.Store(true)
	return true, err
}

func (s *dialogStore) Granted(ctx context.Context, f approval.GrantFilter, at time.Time) ([]*approval.Request, error) {
	return s.own.Granted(ctx, f, at)
}
