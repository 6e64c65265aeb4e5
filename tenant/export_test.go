package tenant

import (
	"context"
	"time"
)

// SetReviewTime replaces MaxReviewTime.
func (r *Registry) SetReviewTime(limit time.Duration) { r.reviewTime = limit }

// HoldAnalysis takes the turns that the analysis of a tenant's large upload does.
func (r *Registry) HoldAnalysis(tenant string) (release func()) {
	releaseOwn, _ := r.reviews.take(context.Background(), tenant, analysing)
	for range cap(r.reviews.large) {
		_ = r.reviews.large.take(context.Background())
	}
	return func() {
		for range cap(r.reviews.large) {
			r.reviews.large.release()
		}
		releaseOwn()
	}
}

// HoldChanges stands in for an earlier change of a held tenant that is slow to compile.
func (r *Registry) HoldChanges(tenant string) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	slow := &application{done: make(chan struct{})}
	r.held[tenant].applying = slow
	return func() { close(slow.done) }
}
