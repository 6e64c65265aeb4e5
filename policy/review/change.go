package review

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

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
	Request       policy.Request
	Before, After policy.Answer

	// Rule is the rule or setting that was added, changed or removed; At is its place,
	// and Scope that of its document.
	Rule  string
	At    verdict.Place
	Scope policy.Scope
	// Note says what there is to review.
	Note string
	// Forbidden is set where the rule is a binding of the subject's agent, which the
	// draft would deny.
	Forbidden bool
}

// MarshalJSON gives the change as the object that "bylaw diff --json" prints.
func (c Change) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Direction Direction      `json:"direction"`
		Request   policy.Request `json:"request"`
		Before    policy.Answer  `json:"before"`
		After     policy.Answer  `json:"after"`
		Scope     policy.Scope   `json:"scope"`
		Rule      string         `json:"rule"`
		Source    string         `json:"source"`
		Note      string         `json:"note"`
		Forbidden bool           `json:"forbidden"`
	}{c.Direction, c.Request, c.Before, c.After, c.Scope, c.Rule, c.At.String(), c.Note, c.Forbidden},
		json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))
}

// Audience words the change's scope, as in "tenant acme, project web".
func (c Change) Audience() string { return text.Visible(cmp.Or(describeScope(c.Scope), "everyone")) }

func describeScope(s policy.Scope) string {
	return phrases{}.list("tenant", s.Tenant).list("project", s.Project).list("agent", s.Agent).list("user", s.User).list("group", s.Group).String()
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
	if who := describeSubject(subject); who != "" {
		return text.Visible(describeQuestion(c.Request) + " (" + who + ")")
	}
	return text.Visible(describeQuestion(c.Request))
}

type phrases []string

func (p phrases) one(key, value string) phrases {
	if value == "" {
		return p
	}
	return append(p, key+" "+value)
}

// list cuts a long list short.
func (p phrases) list(key string, values []string) phrases {
	const most = 8
	if len(values) > most {
		return p.one(key, fmt.Sprintf("%s or %d more", strings.Join(values[:most], ", "), len(values)-most))
	}
	return p.one(key, strings.Join(values, " or "))
}

func (p phrases) String() string { return strings.Join(p, ", ") }

func describeSubject(s policy.Subject) string {
	return phrases{}.one("tenant", s.Tenant).one("project", s.Project).one("agent", s.Agent).one("via", strings.Join(s.Via, " and ")).
		one("user", s.User).one("group", strings.Join(s.Groups, " and ")).one("capability", s.Capability).one("run", s.Run).String()
}

func describeQuestion(r policy.Request) string {
	p := phrases{}.one("tool", r.Tool).one("bind", r.Bind).one("url", r.URL).one("host", r.Host).one("model", r.Model)
	switch {
	case r.Start != nil:
		p = append(p, "start")
	case r.Code != nil && r.Code.Seconds > 0:
		p = append(p, "code for 1 second")
	case r.Code != nil && r.Code.MemoryMB > 0:
		p = append(p, "code in 1 MB")
	case r.Code != nil:
		p = append(p, "code")
	}
	return strings.Join(p.one("with", string(r.Args)).one("at", strings.Join(r.Addresses, " and ")).one("with data", strings.Join(r.Data, " and ")), " ")
}
