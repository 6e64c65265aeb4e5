package review

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bylaw/bylaw/internal/analysis"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Diff compares two sets by meaning. For each rule and direction in which an effect,
// a limit or a level changes, it gives a request that shows it. If it gives nothing,
// no request gets another effect, limit or level.
//
// Wider changes come first, then those to review, then the narrower; each by scope.
func Diff(old, draft *policy.Set) []Change {
	found := analysis.Diff(old, draft)
	changes := slices.Grow([]Change(nil), len(found))
	for _, c := range found {
		changes = append(changes, Change{Direction(c.Direction), c.Request, c.Before, c.After, c.Rule, c.At, c.Scope, c.Note, c.Forbidden, c.Session})
	}
	return changes
}

// Direction is which way a change goes.
type Direction string

// The directions.
const (
	// Wider is a looser effect, a higher limit or a lower level.
	Wider    Direction = "wider"
	Narrower Direction = "narrower"
	// NeedsReview is a change that cannot be proved either way. Its request is only an
	// example of what it bears on.
	NeedsReview Direction = "review"
)

// Change is one thing that a draft does.
type Change struct {
	Direction Direction
	// Request shows it, and Before and After are the two sets' answers, with their lines.
	// They leave out what session sections would add and, unless the change is to a
	// suspension, that the subject is suspended.
	Request       policy.Request
	Before, After policy.Answer

	// Rule is the rule or setting that was added, changed or removed; At is its place,
	// and Scope that of its document.
	Rule  string
	At    verdict.Place
	Scope policy.Scope
	// Note says what there is to review, or what a suspension has to do with the change.
	Note string
	// Forbidden is set where the rule is a binding of the subject's agent, which the
	// draft would deny.
	Forbidden bool
	// Session is set for a change to a session section, which no one request shows. Note
	// then says what changed, Request is a call that it bears on, and Before and After are unset.
	Session bool
}

// MarshalJSON gives the change as the object that "bylaw diff --json" prints.
func (c Change) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Direction Direction      `json:"direction"`
		Request   policy.Request `json:"request"`
		Aliases   []string       `json:"aliases"`
		Before    policy.Answer  `json:"before"`
		After     policy.Answer  `json:"after"`
		Scope     policy.Scope   `json:"scope"`
		Rule      string         `json:"rule"`
		Source    string         `json:"source"`
		Note      string         `json:"note"`
		Forbidden bool           `json:"forbidden"`
		Session   bool           `json:"session"`
	}{c.Direction, c.Request, c.Request.Aliases, c.Before, c.After, c.Scope, c.Rule, c.At.String(), c.Note, c.Forbidden, c.Session},
		json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))
}

// Audience words the change's scope, as in "tenant acme, project web".
func (c Change) Audience() string {
	return text.Visible(cmp.Or(analysis.DescribeScope(c.Scope), "everyone"))
}

// Example words the change's request, with whatever its subject has beyond the scope.
func (c Change) Example() string {
	subject := c.Request.Subject
	for _, part := range []struct {
		own   *string
		scope []string
	}{{&subject.Tenant, c.Scope.Tenant}, {&subject.Project, c.Scope.Project}, {&subject.Agent, c.Scope.Agent}, {&subject.User, c.Scope.User}} {
		if len(part.scope) == 1 {
			*part.own = ""
		}
	}
	if len(c.Scope.Group) == 1 && len(subject.Groups) == 1 {
		subject.Groups = nil
	}
	if who := analysis.DescribeSubject(subject); who != "" {
		return text.Visible(analysis.DescribeQuestion(c.Request) + " (" + who + ")")
	}
	return text.Visible(analysis.DescribeQuestion(c.Request))
}
