package guard_test

import (
	"fmt"
	"log"
	"net/http"

	"github.com/bylaw/bylaw/egress/guard"
	"github.com/bylaw/bylaw/policy"
)

func Example() {
	set, err := policy.New(policy.Bytes("company.yaml", []byte("egress: {allowed_hosts: [api.github.com]}")))
	if err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Transport: guard.New(set, guard.Options{Subject: &policy.Subject{Agent: "coder"}})}

	_, err = client.Get("http://localhost/") //nolint:bodyclose // it is refused
	if d, refused := guard.Refusal(err); refused {
		fmt.Println(d.Code(), d.Source())
	}
	// Output: egress_host_denied company.yaml:1:10
}
