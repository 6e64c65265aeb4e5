package approval

import (
	"context"
	"errors"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Releaser is what [Broker.Attempt] needs of a [Store].
type Releaser interface {
	// Release is Update for a request whose Key has been emptied. In the same step
	// it frees the former Key for a new request.
	Release(ctx context.Context, r *Request) (bool, error)
}

// Release implements [Releaser].
func (m *Memory) Release(_ context.Context, r *Request) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.byID[r.ID]
	if old == nil || old.Version != r.Version-1 {
		return false, nil
	}
	delete(m.byKey, old.Key)
	m.byID[r.ID] = r.clone()
	return true, nil
}

// Digest returns the [Request.Digest] that a request for the call would have. It is
// empty if the call's arguments cannot be stored.
func (c Call) Digest() string {
	if c.freeze() != nil {
		return ""
	}
	return c.digest()
}

// Attempt decides a call from a caller that has no id to give, and can only make
// the same call again. Every attempt finds the same request while that is pending,
// and the first one after its approval redeems it. A refusal is told once. After
// either, the same call asks anew. The call's ID is not used.
func (b *Broker) Attempt(ctx context.Context, call Call) Result {
	view := b.policies.For(call.Subject)
	return report(view, &call, b.attempt(ctx, view.Quiet(), call))
}

func (b *Broker) attempt(ctx context.Context, view policy.View, call Call) Result {
	d := view.DecideTool(call.Call)
	if d.Effect != verdict.Ask {
		return result(d, "")
	}
	call.ID = "attempt " + call.Digest()
	id, err := b.answering(ctx, call.key())
	switch {
	case err != nil:
		return fail(d, "", err)
	case id == "":
		return b.open(ctx, view, call)
	}
	return b.redeem(ctx, view, id, call)
}

// answering returns the request that answers an attempt, if one does. It frees the
// key of one that has ended.
func (b *Broker) answering(ctx context.Context, key string) (id string, _ error) {
	store, ok := b.store.(Releaser)
	if !ok {
		return "", errors.New("the approval store has no Release method")
	}
	for {
		found, err := b.List(ctx, Filter{Key: key})
		if err != nil || len(found) == 0 {
			return "", err
		}
		r := found[0]
		if r.Live() {
			return r.ID, nil
		}
		r.Key, r.Version = "", r.Version+1
		switch released, err := fromStore(ctx, func(ctx context.Context) (bool, error) { return store.Release(ctx, r) }); {
		case err != nil:
			return "", err
		case !released:
			continue
		case r.State == Denied && b.now().Sub(r.EndsAt) < b.options.Lapse:
			return r.ID, nil
		}
		return "", nil
	}
}
