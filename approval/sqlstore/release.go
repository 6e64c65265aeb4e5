package sqlstore

import (
	"context"

	"github.com/bylaw/bylaw/approval"
)

// Release implements [approval.Releaser].
func (s *Store) Release(ctx context.Context, r *approval.Request) (bool, error) {
	release, err := s.db.PrepareContext(ctx,
		`UPDATE bylaw_approvals SET version = $2, state = $3, ends_at = $4, record = $5, call_key = NULL WHERE id = $1 AND version = $2 - 1`)
	if err != nil {
		return false, err
	}
	defer release.Close() //nolint:errcheck // the write's own error counts
	return write(ctx, release, r)
}
