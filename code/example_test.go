package code_test

import (
	"fmt"
	"log"

	"github.com/bylaw/bylaw/code"
)

func Example() {
	index, err := code.Compile(code.Ceilings{MemoryMB: new(512)}, &code.Rules{MaxSeconds: new(30)})
	if err != nil {
		log.Fatal(err)
	}
	limits, d := index.Decide(code.Limits{Seconds: 120})
	fmt.Println(d.Effect, limits.Seconds, limits.MemoryMB)
	// Output: allow 30 512
}

func ExampleIndex_CheckPublish() {
	index, err := code.Compile(code.Ceilings{}, &code.Rules{Enabled: new(false)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(index.CheckPublish(code.Node{Name: "parse"}, code.Node{Name: "total"}))
	// Output:
	// the code node "parse" would not run: deny: running code is switched off (rule code.enabled)
	// the code node "total" would not run: deny: running code is switched off (rule code.enabled)
}
