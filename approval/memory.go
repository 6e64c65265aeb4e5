package approval

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// Memory is a [Store] that a restart empties, for tests. The zero value is ready.
type Memory struct {
	mu    sync.Mutex
	byID  map[string]*Request
	byKey map[string]string
}

func (r *Request) clone() *Request {
	c := *r
	c.Subject.Groups, c.Subject.Via = slices.Clone(r.Subject.Groups), slices.Clone(r.Subject.Via)
	c.Asks, c.Answers = slices.Clone(r.Asks), slices.Clone(r.Answers)
	for i := range c.Asks {
		c.Asks[i].Approvers = slices.Clone(c.Asks[i].Approvers)
	}
	for i := range c.Answers {
		c.Answers[i].By.Groups = slices.Clone(c.Answers[i].By.Groups)
	}
	return &c
}

// Create implements [Store].
func (m *Memory) Create(_ context.Context, r *Request) (*Request, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if id, taken := m.byKey[r.Key]; taken {
		return m.byID[id].clone(), nil
	}
	if m.byID == nil {
		m.byID, m.byKey = map[string]*Request{}, map[string]string{}
	}
	if m.byID[r.ID] = r.clone(); r.Key != "" {
		m.byKey[r.Key] = r.ID
	}
	return nil, nil
}

// Get implements [Store].
func (m *Memory) Get(_ context.Context, id string) (*Request, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.byID[id]; r != nil {
		return r.clone(), nil
	}
	return nil, ErrUnknown
}

// Update implements [Store].
func (m *Memory) Update(_ context.Context, r *Request) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if old := m.byID[r.ID]; old == nil || old.Version != r.Version-1 {
		return false, nil
	}
	m.byID[r.ID] = r.clone()
	return true, nil
}

// Versions implements [Store].
func (m *Memory) Versions(_ context.Context, ids []string) (map[string]int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	versions := map[string]int{}
	for _, id := range ids {
		if r := m.byID[id]; r != nil {
			versions[id] = r.Version
		}
	}
	return versions, nil
}

// List implements [Store].
func (m *Memory) List(_ context.Context, f Filter) (list []*Request, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	candidates := m.byID
	if f.Key != "" {
		candidates = map[string]*Request{"": m.byID[m.byKey[f.Key]]}
	}
	for _, r := range candidates {
		if r != nil && f.Matches(r) {
			list = append(list, r)
		}
	}
	slices.SortFunc(list, func(a, b *Request) int { return cmp.Or(b.OpenedAt.Compare(a.OpenedAt), strings.Compare(a.ID, b.ID)) })
	if f.Limit > 0 {
		list = list[:min(f.Limit, len(list))]
	}
	for i, r := range list {
		list[i] = r.clone()
	}
	return list, nil
}

// Purge implements [Store].
func (m *Memory) Purge(_ context.Context, before time.Time) (count int, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, r := range m.byID {
		if !r.EndsAt.IsZero() && r.EndsAt.Before(before) {
			delete(m.byID, id)
			delete(m.byKey, r.Key)
			count++
		}
	}
	return count, nil
}
