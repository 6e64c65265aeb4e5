package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/approval/sqlstore/sqlite"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/tools"
)

// A call that is asked about again after a restart finds its request.
func ExampleOpen() {
	set, err := policy.New(policy.Bytes("company.yaml", []byte("tools: {default: ask}")))
	if err != nil {
		log.Fatal(err)
	}
	folder, err := os.MkdirTemp("", "approvals")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary

	ask := func(ctx context.Context) approval.Result {
		store, err := sqlite.Open(ctx, filepath.Join(folder, "approvals.db"))
		if err != nil {
			log.Fatal(err)
		}
		defer store.Close() //nolint:errcheck // each write is already on disk
		call := approval.Call{Call: tools.Call{Name: "mcp:stripe/create_refund"}, ID: "call-1"}
		return approval.New(set, store, approval.Options{}).Open(ctx, call)
	}
	before, after := ask(context.Background()), ask(context.Background())
	fmt.Println(after.Effect, after.Approval == before.Approval)
	// Output: ask true
}
