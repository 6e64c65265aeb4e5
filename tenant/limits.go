package tenant

import "time"

// The limits on what a tenant may store. Sizes are in bytes.
const (
	// MaxBundleSize is for the content of all of a bundle's files.
	MaxBundleSize   = 4 << 20
	MaxOverrideSize = 32 << 10
	// MaxNameLength is for a tenant, a user, an agent, an author and a file.
	MaxNameLength = 256
	// MaxLogPage is the most versions that [Registry.Log] returns at once.
	MaxLogPage = 1000
)

// MaxReviewTime is how long a review may take, with its wait for a turn.
const MaxReviewTime = 30 * time.Second

const (
	maxFiles              = 1000
	maxOverridesPerUser   = 200
	maxOverridesPerTenant = 20_000
)
