// Host shows what an agent runtime asks bylaw in the course of one run.
//
//	go run ./examples/host
package main

import (
	"fmt"
	"log"
	"net/netip"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

func main() {
	set, err := policy.Load("examples/policies")
	if err != nil {
		log.Fatal(err)
	}
	run(set)
}

func run(set *policy.Set) {
	view := set.For(policy.Subject{Tenant: "acme", Project: "support", Agent: "helpdesk", User: "ada"})

	for _, model := range []string{"claude-london", "claude-ireland"} {
		if view.DecideModel(model).Allowed() {
			fmt.Println("model:", model)
			break
		}
	}

	offered := view.FilterTools([]string{"mcp:github/issue_read", "mcp:github/delete_file", "mcp:stripe/create_refund"})
	fmt.Println("tools offered:", offered)

	// A model can call a tool that it was not offered, so each call is decided.
	for _, name := range append(offered, "mcp:github/delete_file") {
		switch d := view.DecideTool(tools.Call{Name: name, JSON: []byte(`{}`)}); d.Effect {
		case verdict.Allow:
			fmt.Println("run:", name)
		case verdict.Ask:
			fmt.Println("ask a person:", d.Message())
		default:
			fmt.Printf("refuse: %s, by line %d of %s\n", d.Message(), d.Source().Line, d.Policy())
		}
	}

	// Pass the addresses that the name resolved to, and dial only those.
	rebound := netip.MustParseAddr("169.254.169.254")
	fmt.Println(view.DecideURL("https://api.stripe.com/v1/refunds", rebound).Err())

	if limits, d := view.DecideCode(code.Limits{Seconds: 120}); d.Allowed() {
		fmt.Printf("sandbox: %d seconds, %d MB\n", limits.Seconds, limits.MemoryMB)
	}
}
