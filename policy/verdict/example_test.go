package verdict_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

func ExampleDecision() {
	set, err := policy.New(policy.Bytes("company.yaml", []byte("tools: {deny: [mcp:*/delete_*]}")))
	if err != nil {
		log.Fatal(err)
	}
	d := set.For(verdict.Subject{User: "ada"}).DecideTool(tools.Call{Name: "mcp:github/delete_file"})
	fmt.Println(d.Effect, d.Code())
	fmt.Println(d.Policy(), d.Rule(), d.Source())

	// The decision can be had back from an error that wraps it.
	err = fmt.Errorf("step 3: %w", d.Err())
	if refusal, ok := errors.AsType[*verdict.Error](err); ok {
		fmt.Println(refusal.Decision.Message())
	}
	// Output:
	// deny policy_tool_forbidden
	// company mcp:*/delete_* company.yaml:1:16
	// mcp:github/delete_file is denied
}

func ExampleProblems() {
	_, err := policy.New(policy.Bytes("company.yaml", []byte("tools: {deny: [mpc:github]}\ncode: {max_seconds: 0}")))
	problems, _ := errors.AsType[verdict.Problems](err)
	for _, problem := range problems {
		fmt.Println(problem.At)
	}
	// Output:
	// company.yaml:1:16
	// company.yaml:2:21
}
