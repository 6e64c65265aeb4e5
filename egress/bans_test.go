package egress_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/egress"
)

// A client such as Go's sends dot segments as they are, for the server to read.
func TestABanHoldsForEachServersReadingOfAnUncleanedPath(t *testing.T) {
	index, err := egress.Compile(egress.Deployment{BannedURLs: []string{"example.com/evil/repo"}})
	require.NoError(t, err)
	for path, allowed := range map[string]bool{
		"/x/;a/../evil/repo":           false,
		"/x//../evil;a/repo":           false,
		"/x//../evil/repo/%2f..%2f..":  false,
		"/evil;a/repo/x%2f..%2f..%2fy": false,
		"/x/;a/../evil/other":          true,
		"/x;a/evil/repo":               true,
	} {
		require.Equal(t, allowed, index.DecideURL("https://example.com"+path).Allowed(), path)
	}
}
