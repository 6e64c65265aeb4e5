package main

import (
	"log"

	"github.com/bylaw/bylaw/policy"
)

func Example() {
	set, err := policy.Load("../policies")
	if err != nil {
		log.Fatal(err)
	}
	run(set)
	// Output:
	// model: claude-ireland
	// tools offered: [mcp:github/issue_read mcp:stripe/create_refund]
	// run: mcp:github/issue_read
	// ask a person: mcp:stripe/create_refund is not listed, so it needs approval
	// refuse: mcp:github/delete_file is denied, by line 18 of company
	// deny: api.stripe.com:443 has an address in 169.254.0.0/16 (link-local and cloud metadata), which nothing can open
	// sandbox: 30 seconds, 256 MB
}
