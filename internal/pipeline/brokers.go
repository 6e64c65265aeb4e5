package pipeline

import "github.com/bylaw/bylaw/policy"

// BrokerFuncs lists the functions that package approval lends to the enforcer and the server.
// Each returns a broker that shares all else with the one that it is given. The parameter
// stands for that package's Broker, since it imports this package.
type BrokerFuncs[Broker any] struct {
	// ForEnforcer returns one that decides by some policies, and decides session rules by
	// their state. Any other broker answers those as a view would.
	ForEnforcer func(*Broker, policy.Viewer, State) *Broker
	// ForServer returns one for callers on other machines. To it, another tenant's request is
	// one that does not exist. A request whose links were followed is one for another call,
	// since deciding that again would read the server's disk.
	ForServer func(*Broker) *Broker
	// WithoutWebhook returns one for a store that no approver can reach. A post would give away
	// a call's arguments, with an id that leads to no request.
	WithoutWebhook func(*Broker) *Broker
}

// Brokers holds the BrokerFuncs of package approval, which sets it when it is initialized.
var Brokers any
