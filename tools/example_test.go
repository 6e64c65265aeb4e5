package tools_test

import (
	"fmt"
	"log"

	"github.com/bylaw/bylaw/tools"
)

func Example() {
	index, err := tools.Compile(tools.Deployment{}, &tools.Rules{
		Allow: tools.Named("mcp:github/get_*"),
		Deny:  tools.Named("mcp:github"),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(index.Decide(tools.Call{Name: "mcp:github/push_files"}))
	fmt.Println(index.Bind("mcp:github"))
	// Output:
	// deny: mcp:github/push_files is denied (rule mcp:github)
	// allow: mcp:github is allowed (rule mcp:github/get_*)
}
