package egress_test

import (
	"fmt"
	"log"
	"net/netip"

	"github.com/bylaw/bylaw/egress"
)

func Example() {
	index, err := egress.Compile(egress.Deployment{}, &egress.Rules{AllowedHosts: []string{"*.example.com"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(index.DecideURL("https://docs.example.com/start").Effect)
	fmt.Println(index.Decide("docs.example.com:443", netip.MustParseAddr("10.0.0.5")).Code())
	// Output:
	// allow
	// egress_address_denied
}
