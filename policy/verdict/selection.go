package verdict

import (
	"math/bits"
	"slices"
)

// BankSize is how many policies are compiled into one lookup table. Each has a
// bit there, so one lookup answers for all of them, however many apply.
const BankSize = 64

// Layer is the part of a [Selection] that lies in one bank. Bit i stands for
// policy number Bank*BankSize + i.
type Layer struct {
	Bank     int
	Enforced uint64
	Monitor  uint64
}

// Selection says which of an index's policies apply to a subject, by their
// numbers in the list that the index was compiled from.
type Selection struct {
	Tenant string
	// Refusal, when set, answers every request that is well formed.
	Refusal *Reason
	// Agency is nil where there is nothing more to say of the subject.
	Agency *Agency
	Run    Run

	monitors bool
	// Nearly every subject fits the array, and so allocates nothing more.
	count uint8
	few   [3]Layer
	many  *[]Layer
}

// Agency is what a [Selection] holds beyond policies.
type Agency struct {
	// Agent is the number of the agent's document, or NoAgent.
	Agent int
	// Preferences holds at most MaxPreferences numbers, in the order they count in.
	Preferences []int
	Capability  string
	// Subject is set only where a condition reads it.
	Subject *Subject
}

// Numbers says where an index takes further documents, each at the start of a bank.
// They stand in place of all that it had from there on.
type Numbers struct{ Policies, Agents, Preferences int }

// NoAgent is the [Agency] of a subject with no agent document.
const NoAgent = -1

// MaxPreferences is how many can apply at once: the user's and the admin's, each
// for the tenant and in common.
const MaxPreferences = 4

// FirstAgency selects the first of some agents and preferences, for an index that
// is used alone. It returns nil if there are none.
func FirstAgency(agents, preferences int) *Agency {
	if agents == 0 && preferences == 0 {
		return nil
	}
	return &Agency{Agent: min(agents, 1) - 1, Preferences: []int{0, 1, 2, 3}[:min(preferences, MaxPreferences)]}
}

// HasAgent reports whether the subject has an agent document. The Agency may be nil.
func (a *Agency) HasAgent() bool { return a != nil && a.Agent != NoAgent }

// All selects the first n policies, all enforced.
func All(n int) *Selection {
	s := &Selection{}
	for policy := range n {
		s.Add(policy, false)
	}
	return s
}

// Add selects a policy. Adding it again changes nothing.
func (s *Selection) Add(policy int, monitor bool) {
	layer := s.layer(policy / BankSize)
	if bit := uint64(1) << (policy % BankSize); monitor {
		layer.Monitor, s.monitors = layer.Monitor|bit, true
	} else {
		layer.Enforced |= bit
	}
}

// layer finds or inserts a bank's layer. Layers stay sorted, so that the order
// of a subject's groups cannot change which rule a decision names.
func (s *Selection) layer(bank int) *Layer {
	layers := s.Layers()
	at := len(layers)
	for ; at > 0 && layers[at-1].Bank >= bank; at-- {
		if layers[at-1].Bank == bank {
			return &layers[at-1]
		}
	}
	switch {
	case s.many != nil:
		*s.many = append(*s.many, Layer{})
	case int(s.count) == len(s.few):
		s.many = new(append(append(make([]Layer, 0, 8), layers...), Layer{}))
	default:
		s.count++
	}
	layers = s.Layers()
	for i := len(layers) - 1; i > at; i-- {
		layers[i] = layers[i-1]
	}
	layers[at] = Layer{Bank: bank}
	return &layers[at]
}

// Layers returns the selected policies, bank by bank.
func (s *Selection) Layers() []Layer {
	if s.many != nil {
		return *s.many
	}
	return s.few[:s.count]
}

// Monitors reports whether a selected policy is a trial.
func (s *Selection) Monitors() bool { return s.monitors }

// Enforcing returns the selection with some policies of one bank enforced too.
func (s *Selection) Enforcing(bank int, mask uint64) *Selection {
	with := *s
	if s.many != nil {
		with.many = new(slices.Clone(*s.many))
	}
	with.layer(bank).Enforced |= mask
	return &with
}

// Strictest asks each enforced policy in turn, and returns the answer that a
// decision names, or nil if none has one.
func (s *Selection) Strictest(answer func(policy int) *Reason) (reason *Reason) {
	for _, layer := range s.Layers() {
		for rest := layer.Enforced; rest != 0; rest &= rest - 1 {
			reason = reason.Or(answer(Lowest(layer.Bank, rest)))
		}
	}
	return reason
}

// Lowest returns the number of the first policy in a bank's mask.
func Lowest(bank int, mask uint64) int { return bank*BankSize + bits.TrailingZeros64(mask) }
