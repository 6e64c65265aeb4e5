package audit_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/audit"
	"github.com/bylaw/bylaw/tools"
)

func Example() {
	set, err := policy.New(policy.Bytes("company.yaml", []byte("tools: {deny: [mcp:*/delete_*, mcp:slack]}")))
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	decisions := audit.New(&file, audit.Options{}) // or audit.Open("decisions.jsonl", audit.Options{})
	view := policy.Observe(set, decisions.Record).For(policy.Subject{Agent: "coder"})
	view.DecideTool(tools.Call{Name: "mcp:github/delete_file"})
	view.DecideURL("https://api.github.com/user?token=secret")
	if err := decisions.Close(); err != nil {
		log.Fatal(err)
	}

	usage := audit.NewUsage(set)
	if err := usage.Read("decisions.jsonl", &file, nil); err != nil {
		log.Fatal(err)
	}
	summary := usage.Summary()
	fmt.Println(summary.Total.Calls, "calls,", summary.Total.Denied, "denied")
	fmt.Println("reached", summary.Hosts.Rows[0].Name)
	fmt.Println("never decided:", summary.Unused[0].Key, "at", summary.Unused[0].Source)
	// Output:
	// 2 calls, 1 denied
	// reached api.github.com
	// never decided: mcp:slack at company.yaml:1:32
}
