package policy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Test is a decision table. It has no effect on decisions.
type Test struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty" bylaw:"free"`
	// Subject stands in for the cases that give none.
	Subject Subject `json:"subject,omitzero"`
	Cases   []Case  `json:"cases"`
}

// Case is a request and the answer that it should get.
type Case struct {
	Name string `json:"name,omitempty" bylaw:"free"`
	Request
	Expect Expect `json:"expect"`
}

// Expect holds the fields of an answer that must be equal. A nil one is not compared.
type Expect struct {
	Effect *verdict.Effect `json:"effect,omitempty" bylaw:"short"`
	Code   *string         `json:"code,omitempty" bylaw:"free"`
	Policy *string         `json:"policy,omitempty" bylaw:"free"`
	Rule   *string         `json:"rule,omitempty" bylaw:"free"`
	// Source may leave out the folders before the file's name.
	Source  *string `json:"source,omitempty" bylaw:"free"`
	Message *string `json:"message,omitempty" bylaw:"free"`
	// Monitored is compared as a set of policy names.
	Monitored []string `json:"monitored,omitzero"`
	// Limits is compared whole: one that is left out must be unlimited.
	Limits *ExpectLimits `json:"limits,omitempty"`
	Level  *string       `json:"level,omitempty" bylaw:"free"`
	Next   *string       `json:"next,omitempty" bylaw:"free"`
	// Unenforced is compared as a set.
	Unenforced []string `json:"unenforced,omitzero" bylaw:"free"`
}

// ExpectLimits is the limits that a [Case] expects.
type ExpectLimits struct {
	Seconds  int `json:"seconds,omitempty"`
	MemoryMB int `json:"memory_mb,omitempty"`
	// Network is not compared.
	Network bool `json:"network,omitempty"`
}

// tableRow is a checked case.
type tableRow struct {
	Case
	at verdict.Position
}

func (l *loader) addTest(t Test, at verdict.Place) {
	if !l.admit(KindTest, &t.Name, &at) {
		return
	}
	var tenants []string
	if len(l.fences) > 0 {
		tenants = l.confine(Scope{}, at).Tenant
	}
	l.claim(KindTest, tenants, at)
	for i, c := range t.Cases {
		caseAt := at.Key("cases").Index(i)
		if !caseAt.Key("subject").Written() && reflect.ValueOf(c.Subject).IsZero() {
			c.Subject = t.Subject
		}
		l.confineSubject(&c.Subject, caseAt)
		if reflect.ValueOf(c.Expect).IsZero() {
			l.problems.Add(caseAt, `a case needs "expect": an effect, or the fields that must be equal`)
		}
		// A malformed request is denied, so a slip would pass any case that expects a deny.
		meant := c.Expect.Code != nil && *c.Expect.Code == string(verdict.InvalidRequest)
		if flaw := c.flaw(); flaw != "" && !meant {
			l.problems.Add(caseAt, "%s; to test that, expect the code %s", flaw, verdict.InvalidRequest)
		}
		l.cases = append(l.cases, tableRow{c, caseAt.Position})
	}
}

// confineSubject keeps a case from asking about someone outside its source's scope.
func (l *loader) confineSubject(s *Subject, at verdict.Place) {
	if len(l.fences) == 0 {
		return
	}
	var asked Scope
	values := []*string{&s.Tenant, &s.Project, &s.Agent, &s.User}
	for i, value := range values {
		if *value != "" {
			*asked.lists()[i] = []string{*value}
		}
	}
	asked = l.confine(asked, at.Key("subject"))
	for i, value := range values {
		if list := *asked.lists()[i]; len(list) > 0 {
			*value = list[0]
		}
	}
}

// Result is how one [Case] went.
type Result struct {
	// Name is the case's own, or else what it asks about.
	Name   string
	At     verdict.Position
	Answer Answer
	// Failures has a line for each field that was not as expected.
	Failures []string
}

// RunTests runs the cases of the set's decision tables.
func (s *Set) RunTests() []Result {
	var results []Result
	for _, c := range s.orEmpty().cases {
		answer := s.Decide(c.Request)
		name := cmp.Or(c.Name, c.Tool, c.Bind, c.URL, c.Host, c.Model, map[bool]string{true: "start", false: "code"}[c.Start != nil])
		results = append(results, Result{text.Line(name), c.at, answer, c.Expect.compare(answer)})
	}
	return results
}

func (e *Expect) compare(a Answer) (failures []string) {
	differ := func(field string, want *string, got string) {
		if want != nil && *want != got {
			failures = append(failures, fmt.Sprintf("%s: expected %s, got %s", field, cmp.Or(text.Visible(*want), "none"), cmp.Or(got, "none")))
		}
	}
	if e.Effect != nil {
		differ("effect", new(e.Effect.String()), a.Effect.String())
	}
	differ("code", e.Code, string(a.Code()))
	differ("policy", e.Policy, a.Policy())
	differ("rule", e.Rule, a.Rule())
	if source := filepath.ToSlash(a.Source().String()); e.Source != nil && !strings.HasSuffix(source, "/"+*e.Source) {
		differ("source", e.Source, source)
	}
	differ("message", e.Message, a.Message())
	if e.Monitored != nil {
		var got []string
		for _, trial := range a.Monitored() {
			got = append(got, trial.Policy())
		}
		differ("monitored", new(asSet(e.Monitored)), asSet(got))
	}
	if e.Limits != nil {
		var got []byte
		if a.Limits != nil {
			got = appendLimits(nil, *a.Limits)
		}
		differ("limits", new(string(appendLimits(nil, code.Limits{Seconds: e.Limits.Seconds, MemoryMB: e.Limits.MemoryMB}))), string(got))
	}
	start := cmp.Or(a.Start, &code.Start{})
	if e.Level != nil {
		differ("level", new(strings.ToLower(*e.Level)), string(start.Level))
	}
	differ("next", e.Next, string(start.Next))
	if e.Unenforced != nil {
		differ("unenforced", new(asSet(e.Unenforced)), asSet(start.Unenforced))
	}
	return failures
}

func asSet(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
