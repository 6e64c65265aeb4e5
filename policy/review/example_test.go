package review_test

import (
	"fmt"
	"log"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/review"
)

func ExampleActivate() {
	set, err := policy.New(policy.Bytes("company.yaml", []byte("tools: {default: ask, deny: [mcp:*/delete_*]}")))
	if err != nil {
		log.Fatal(err)
	}
	live := policy.NewLive(set)

	edited := policy.Bytes("company.yaml", []byte("tools: {default: ask, allow: [mcp:github/delete_file], deny: [mcp:*/delete_*]}"))
	report, err := review.Activate(live, func(current *policy.Set) (*policy.Set, error) { return current.With(edited) })
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range report.Changes {
		fmt.Printf("%s for %s: %s, from %s to %s (%s)\n", c.Direction, c.Audience(), c.Example(), c.Before.Effect, c.After.Effect, c.At)
	}
	// Output: wider for everyone: tool mcp:github/delete_file, from deny to allow (company.yaml:1:31)
}
