package sqlstore_test

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy/verdict"
)

// restarter returns a function that crashes PostgreSQL and brings it back.
func restarter(t *testing.T) func() {
	command := os.Getenv("BYLAW_POSTGRES_RESTART")
	if command == "" {
		t.Skip("set BYLAW_POSTGRES_RESTART to a command that crashes and restarts the server, as .ci/run does")
	}
	return func() {
		output, err := exec.CommandContext(t.Context(), "sh", "-c", command).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
}

// runInParallel takes calls of different users from ask to allow, over some stores.
func runInParallel(t *testing.T, address string, stores, calls int) {
	var brokers []*approval.Broker
	for range stores {
		brokers = append(brokers, newBroker(mustOpen(t, address)))
	}
	var group sync.WaitGroup
	for i := range calls {
		group.Go(func() {
			broker, call := brokers[i%stores], callNamed("1")
			call.Subject.User = strconv.Itoa(i)
			asked := broker.Open(t.Context(), call)
			assert.Equal(t, verdict.Ask, asked.Effect, asked.Message())
			_, err := broker.Approve(t.Context(), asked.Approval, approval.Person{Name: call.Subject.User})
			assert.NoError(t, err)
			assert.NoError(t, broker.Redeem(t.Context(), asked.Approval, call).Err())
		})
	}
	group.Wait()
}

func TestMoreParallelAsksThanTheServerHasConnections(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) { runInParallel(t, address, 1, 300) })
	t.Run("many pools", func(t *testing.T) { runInParallel(t, newSchema(t), 20, 300) })
}

func TestSerializationFailuresAreTriedAgain(t *testing.T) {
	address := newSchema(t) + "&default_transaction_isolation=serializable"
	runInParallel(t, address, 2, 100)

	broker, call := newBroker(mustOpen(t, address)), callNamed("")
	for range 5 {
		id := broker.Open(t.Context(), call).Approval
		_, err := broker.Approve(t.Context(), id, ada)
		require.NoError(t, err)
		var runs atomic.Int32
		var racers sync.WaitGroup
		for range 16 {
			racers.Go(func() {
				result := broker.Redeem(t.Context(), id, call)
				assert.NoError(t, result.Fault)
				if result.Allowed() {
					runs.Add(1)
				}
			})
		}
		racers.Wait()
		require.EqualValues(t, 1, runs.Load())
	}
}

func TestARestartDeniesNoWaitingCall(t *testing.T) {
	for name, empty := range map[string]func(*testing.T) string{"PostgreSQL": newSchema, "pgbouncer": newPooledDatabase} {
		t.Run(name, func(t *testing.T) {
			if name == "pgbouncer" && testing.Short() {
				t.Skip("pgbouncer takes 15 seconds to try the server again")
			}
			address, restart := empty(t), restarter(t)
			waiting, answering := newBroker(mustOpen(t, address)), newBroker(mustOpen(t, address))
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			var calls sync.WaitGroup
			defer cancel()
			defer calls.Wait()
			// Calls are opened, answered and redeemed before, during and after the restart.
			for i := range 300 {
				calls.Go(func() {
					time.Sleep(time.Duration(i) * 10 * time.Millisecond)
					call := callNamed(strconv.Itoa(i))
					calls.Go(func() { assert.NoError(t, waiting.Authorize(ctx, call).Err()) })
					time.Sleep(500 * time.Millisecond)
					_, err := answering.Approve(ctx, answering.Open(ctx, call).Approval, ada)
					assert.NoError(t, err)
				})
			}
			time.Sleep(time.Second)
			restart()
		})
	}
}
