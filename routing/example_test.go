package routing_test

import (
	"fmt"
	"log"

	"github.com/bylaw/bylaw/routing"
)

func Example() {
	index, err := routing.Compile(
		routing.Deployment{Models: []routing.Model{{ID: "dublin", Region: "eu-west-1"}, {ID: "london", Region: "eu-west-2"}}},
		&routing.Rules{Regions: []string{"eu"}},
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range index.Table() {
		fmt.Println(row.Decision.Message())
	}
	// Output:
	// dublin is permitted
	// london is excluded: its region is gb (other), and regions permits only eu
}
