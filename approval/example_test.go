package approval_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/tools"
)

func Example() {
	set, err := policy.New(policy.Bytes("company.yaml", []byte("tools: {ask: mcp:stripe/create_refund}")))
	if err != nil {
		log.Fatal(err)
	}
	ctx, broker := context.Background(), approval.New(set, new(approval.Memory), approval.Options{})
	call := approval.Call{
		Subject: policy.Subject{User: "ada"},
		Call:    tools.Call{Name: "mcp:stripe/create_refund", JSON: []byte(`{"amount": 20}`)},
	}

	asked := broker.Open(ctx, call)
	request, err := broker.Approve(ctx, asked.Approval, approval.Person{Name: "ada"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(asked.Effect, request.State)
	fmt.Println(broker.Redeem(ctx, request.ID, call).Message())
	fmt.Println(broker.Redeem(ctx, request.ID, call).Code())
	// Output:
	// ask approved
	// mcp:stripe/create_refund was approved by ada
	// approval_used
}
