package schema_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/bylaw/bylaw/schema"
)

func Example() {
	var head struct {
		Dialect string `json:"$schema"`
	}
	if err := json.Unmarshal([]byte(schema.JSON), &head); err != nil {
		log.Fatal(err)
	}
	fmt.Println(head.Dialect)
	// Output: http://json-schema.org/draft-07/schema#
}
