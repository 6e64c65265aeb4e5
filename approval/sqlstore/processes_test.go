package sqlstore_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/internal/testing/long"
	"github.com/bylaw/bylaw/policy/verdict"
)

// The test binary is also the processes that race and are killed.
func TestMain(m *testing.M) {
	role := map[string]func(*approval.Broker, int){"racer": racer, "worker": worker, "spender": spend}[os.Getenv("ROLE")]
	isActivator := os.Getenv("ROLE") == "activator"
	if role == nil && !isActivator {
		m.Run()
		return
	}
	store, err := openStore(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	number, _ := strconv.Atoi(os.Args[2])
	if isActivator {
		activator(store, number)
		return
	}
	role(newBroker(store), number)
}

type process struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startProcess(t *testing.T, role, address string, number int) process {
	p := process{Cmd: exec.CommandContext(t.Context(), os.Args[0], address, strconv.Itoa(number))}
	p.Env, p.Stderr = append(os.Environ(), "ROLE="+role), os.Stderr
	out, err := p.StdoutPipe()
	require.NoError(t, err)
	p.in, err = p.StdinPipe()
	require.NoError(t, err)
	p.out = bufio.NewReader(out)
	require.NoError(t, p.Start())
	return p
}

const processes, racersEach = 4, 16

// racer has each of its goroutines open, answer and redeem the call that a line names.
func racer(broker *approval.Broker, number int) {
	ctx := context.Background()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		call, mixed := callNamed(lines.Text()), strings.HasSuffix(lines.Text(), "mixed")
		var group sync.WaitGroup
		for i := range racersEach {
			group.Go(func() {
				client, id := number*racersEach+i, broker.Open(ctx, call).Approval
				op, answer := "approve", broker.Approve
				if mixed && i%2 == 0 {
					op, answer = "deny", broker.Deny
				}
				began := time.Now().UnixNano()
				_, err := answer(ctx, id, approval.Person{Name: strconv.Itoa(client)})
				if err != nil && !errors.Is(err, approval.ErrEnded) {
					log.Fatal(err)
				}
				between := time.Now().UnixNano()
				code := broker.Redeem(ctx, id, call).Code()
				fmt.Printf("%s %d %s %v %d %d\n%[1]s %[2]d redeem code:%[7]s %[6]d %[8]d\n", id, client, op, err == nil, began, between, code, time.Now().UnixNano())
			})
		}
		group.Wait()
	}
}

// oneRequest is what a request may do, one step at a time.
var oneRequest = porcupine.Model{
	Init: func() any { return "pending" },
	Step: func(state, op, outcome any) (bool, any) {
		switch fmt.Sprint(state, " ", op) {
		case "pending approve", "pending deny":
			return outcome == "true", op
		case "approve redeem":
			return outcome == "code:", "used"
		case "used redeem":
			return outcome == "code:approval_used", state
		case "deny redeem":
			return outcome == "code:approval_denied", state
		}
		return op != "redeem" && outcome == "false", state
	},
}

func TestProcessesRaceToAnswerAndRedeem(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) {
		var racers []process
		for number := range processes {
			racers = append(racers, startProcess(t, "racer", address, number))
		}
		for round := range 30 {
			name := fmt.Sprint(round, []string{"-approved", "-approved", "-mixed"}[round%3])
			for _, p := range racers {
				_, err := fmt.Fprintln(p.in, name)
				require.NoError(t, err)
			}
			var history []porcupine.Operation
			ids, counts := map[string]bool{}, map[string]int{}
			for i := range processes * racersEach * 2 {
				var id, op, outcome string
				var o porcupine.Operation
				_, err := fmt.Fscanln(racers[i%processes].out, &id, &o.ClientId, &op, &outcome, &o.Call, &o.Return)
				require.NoError(t, err)
				o.Input, o.Output, ids[id] = op, outcome, true
				history = append(history, o)
				counts[op+" "+outcome]++
			}
			require.Len(t, ids, 1)
			require.Equal(t, 1, counts["approve true"]+counts["deny true"])
			require.Equal(t, counts["approve true"], counts["redeem code:"])
			require.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(oneRequest, history, time.Minute))
		}
		for _, p := range racers {
			require.NoError(t, errors.Join(p.in.Close(), p.Wait()))
		}
	})
}

// worker takes calls through their steps from a number on, and prints each step
// that was acknowledged. It goes on through faults until it is killed.
func worker(broker *approval.Broker, from int) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	for number := from; ctx.Err() == nil; {
		call := callNamed(strconv.Itoa(number))
		opened := broker.Open(ctx, call)
		if opened.Fault != nil {
			time.Sleep(10 * time.Millisecond)
			continue
		}
		fmt.Println(number, approval.Pending, opened.Approval)
		if _, err := broker.Approve(ctx, opened.Approval, ada); err == nil {
			fmt.Println(number, approval.Approved, opened.Approval)
		}
		redeemed := broker.Redeem(ctx, opened.Approval, call)
		if redeemed.Allowed() {
			fmt.Println(number, approval.Redeemed, opened.Approval)
		}
		if redeemed.Allowed() || redeemed.Code() == verdict.ApprovalUsed {
			number++
		}
	}
}

// ledger holds what workers have acknowledged.
type ledger struct {
	ids   map[int]string
	steps map[string]map[approval.State]int
	last  int
}

func newLedger() *ledger { return &ledger{map[int]string{}, map[string]map[approval.State]int{}, 0} }

// read notes some of a worker's lines, or with -1 all the rest.
func (l *ledger) read(t *testing.T, p process, count int) {
	for ; count != 0; count-- {
		var state approval.State
		var number int
		var id string
		if _, err := fmt.Fscanln(p.out, &number, &state, &id); err != nil {
			require.Negative(t, count, "the worker stopped: %v", err)
			return
		}
		if l.ids[number] == "" {
			l.ids[number], l.steps[id] = id, map[approval.State]int{}
		}
		require.Equal(t, l.ids[number], id, "a request was lost, and opened again")
		l.steps[id][state]++
		l.last = max(l.last, number)
	}
}

func (l *ledger) kill(t *testing.T, p process) {
	require.NoError(t, p.Process.Kill())
	l.read(t, p, -1)
	require.Error(t, p.Wait())
}

func (l *ledger) check(t *testing.T, address string) {
	broker := newBroker(mustOpen(t, address))
	for id, steps := range l.steps {
		r, err := broker.Get(t.Context(), id)
		require.NoError(t, err)
		require.LessOrEqual(t, steps[approval.Approved], min(1, len(r.Answers)), "an answer was lost")
		require.LessOrEqual(t, steps[approval.Redeemed], 1, "it was redeemed twice")
		require.True(t, steps[approval.Redeemed] == 0 || r.State == approval.Redeemed, "a redeem was lost")
	}
	t.Logf("%d requests", len(l.ids))
}

func TestKillingAProcessLosesNothing(t *testing.T) {
	rounds := long.Choose(10, 200)
	eachDatabase(t, func(t *testing.T, address string) {
		l, random := newLedger(), rand.New(rand.NewPCG(1, 1))
		for range rounds {
			// Each worker replays the last calls of the one before.
			p := startProcess(t, "worker", address, max(0, l.last-2))
			l.read(t, p, 4+random.IntN(4))
			time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
			l.kill(t, p)
		}
		require.Greater(t, l.last, rounds/10)
		l.check(t, address)
	})
}

func TestRestartingPostgreSQLLosesNothing(t *testing.T) {
	address, restart := newSchema(t), restarter(t)
	l, p := newLedger(), startProcess(t, "worker", address, 0)
	for range 3 {
		l.read(t, p, 100)
		restart()
		// The worker goes on by itself, past what the server held when it came back.
		store, err := openStore(address)
		require.NoError(t, err)
		held, err := store.List(t.Context(), approval.Filter{})
		require.NoError(t, errors.Join(err, store.Close()))
		for l.last < len(held)+10 {
			l.read(t, p, 1)
		}
	}
	l.kill(t, p)
	l.check(t, address)
}
