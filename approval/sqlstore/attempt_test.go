package sqlstore_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/tools"
)

func TestRacingAttemptsShareOneRequestAndOneRun(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) {
		brokers := []*approval.Broker{newBroker(mustOpen(t, address)), newBroker(mustOpen(t, address))}
		call := approval.Call{Call: tools.Call{Name: "mcp:files/write"}}
		var runs atomic.Int32
		for round := range int32(5) {
			id := brokers[0].Attempt(t.Context(), call).Approval
			_, err := brokers[1].Approve(t.Context(), id, approval.Person{Name: "ada"})
			require.NoError(t, err)
			var racers sync.WaitGroup
			for i := range 8 {
				racers.Go(func() {
					result := brokers[i%2].Attempt(t.Context(), call)
					if assert.NoError(t, result.Fault); result.Allowed() {
						runs.Add(1)
					}
				})
			}
			racers.Wait()
			require.Equal(t, round+1, runs.Load())
		}
		brokers[0].Attempt(t.Context(), call)
		all, err := brokers[0].List(t.Context(), approval.Filter{})
		require.NoError(t, err)
		require.Len(t, all, 6)
	})
}
