// Resume is an agent that needs an approval, can be stopped while it waits, and
// takes the same request up again when it is next started.
//
//	go run ./examples/resume approvals.db
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/approval/sqlstore/sqlite"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/tools"
)

const rules = `
tools:
  ask:
    - tool: mcp:stripe/create_refund
      approval: {approvers: [group:finance]}
`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name a file to keep the approvals in")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1], os.Stdout)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, file string, out io.Writer) error {
	set, err := policy.New(policy.Bytes("company.yaml", []byte(rules)))
	if err != nil {
		return err
	}
	store, err := sqlite.Open(ctx, file)
	if err != nil {
		return err
	}
	defer store.Close() //nolint:errcheck // every write is durable already
	broker := approval.New(set, store, approval.Options{Notifier: printer{out, file}})

	// The ID is all that the agent must remember to resume.
	result := broker.Authorize(ctx, approval.Call{
		Subject: policy.Subject{Agent: "helpdesk", User: "ada"},
		Call:    tools.Call{Name: "mcp:stripe/create_refund", JSON: []byte(`{"payment_intent": "pi_123", "amount": 900}`)},
		ID:      "ticket-42-refund",
	})
	if !result.Allowed() {
		return result.Err()
	}
	_, err = fmt.Fprintln(out, "Refunding:", result.Message())
	return err
}

// printer stands where a host would send a chat message.
type printer struct {
	out  io.Writer
	file string
}

func (p printer) Notify(_ context.Context, r *approval.Request) error {
	_, err := fmt.Fprintf(p.out, "%sWaiting; stop me with Ctrl-C if you like. To approve:\n"+
		"  go run ./examples/bylaw approvals approve --store %s --by bob --group finance %s\n", r.Describe(0), p.file, r.ID)
	return err
}
