package analysis

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// phrases is a list such as "tenant acme, user ann".
type phrases []string

// add adds a label with its value, unless that is empty.
func (p phrases) add(label, value string) phrases {
	if value == "" {
		return p
	}
	return append(p, label+" "+value)
}

func (p phrases) addAll(label string, values []string) phrases {
	return p.add(label, strings.Join(values, " and "))
}

// addAny adds some choices, and cuts a long list short.
func (p phrases) addAny(label string, values []string) phrases {
	const most = 8
	if len(values) > most {
		return p.add(label, fmt.Sprintf("%s or %d more", strings.Join(values[:most], ", "), len(values)-most))
	}
	return p.add(label, strings.Join(values, " or "))
}

func (p phrases) String() string { return strings.Join(p, ", ") }

// DescribeScope puts a scope in words, as in "tenant acme, project web or api".
func DescribeScope(s policy.Scope) string {
	return phrases{}.addAny("tenant", s.Tenant).addAny("project", s.Project).addAny("agent", s.Agent).
		addAny("user", s.User).addAny("group", s.Group).String()
}

// DescribeSubject puts a subject in words, as in "tenant acme, agent coder".
func DescribeSubject(s policy.Subject) string {
	return phrases{}.add("tenant", s.Tenant).add("project", s.Project).add("agent", s.Agent).addAll("via", s.Via).
		add("user", s.User).addAll("group", s.Groups).add("capability", s.Capability).add("run", s.Run).String()
}

// DescribeQuestion puts one of a diff's requests in words, without its subject.
func DescribeQuestion(r policy.Request) string {
	p := phrases{}.add("tool", r.Tool).addAll("as", r.Aliases).add("bind", r.Bind).add("url", r.URL).add("host", r.Host).add("model", r.Model)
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
	p = p.add("with", string(r.Args)).add("in the context", string(r.Context))
	return strings.Join(p.addAll("at", r.Addresses).addAll("with data", r.Data), " ")
}

// describeRule names the rule behind a decision.
func describeRule(d verdict.Decision) string {
	p := phrases{}.add("policy", d.Policy()).add("rule", text.Visible(d.Rule()))
	if source := d.Source().String(); source != "" {
		p = append(p, source)
	}
	return cmp.Or(p.String(), string(d.Code()))
}

// describeTerms says who must approve an ask. The terms may be nil.
func describeTerms(t *verdict.Terms) string {
	who := "the user"
	if t == nil {
		return who
	}
	if t.Approvers != nil {
		who = fmt.Sprintf("%d of %s", max(1, t.Count), strings.Join(t.Approvers, ", "))
	}
	if t.Approvers != nil && t.Self {
		who += " (the user too)"
	}
	if t.Expires > 0 {
		who += " within " + t.Expires.String()
	}
	if t.Grant > 0 {
		who += " (grant: " + t.Grant.String() + ")"
	}
	return who
}
