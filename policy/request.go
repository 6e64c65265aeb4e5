package policy

import (
	"encoding/json"
	"net/netip"
	"strings"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/files"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// Request is any question as plain data, as the JSON stream and decision tables
// hold it. It has exactly one of Tool, Bind, URL, Host, Code, Model and Start, or else
// it tells the enforcer of a session with Done or Trust.
type Request struct {
	Subject Subject `json:"subject,omitzero"`

	Tool string `json:"tool,omitzero" bylaw:"free"`
	// These may come with Tool.
	Args    json.RawMessage `json:"args,omitzero"`
	Context json.RawMessage `json:"context,omitzero"`
	Cwd     string          `json:"cwd,omitzero" bylaw:"free"`
	Root    string          `json:"root,omitzero" bylaw:"free"`
	Home    string          `json:"home,omitzero" bylaw:"free"`
	// FollowLinks says that the tool runs on this machine, so that bylaw may look at the disk.
	FollowLinks bool `json:"follow_links,omitzero"`
	// Protected is bylaw's own files, which a call on this machine must leave alone. Only Go can set it.
	Protected *files.Protected `json:"-"`
	// Aliases are other names of the tool, as in [tools.Call]. Only Go can set them.
	Aliases []string `json:"-"`
	CallID  string   `json:"call_id,omitzero" bylaw:"free"`
	// Approval is the id of an approval to redeem, which takes a broker.
	Approval string `json:"approval,omitzero" bylaw:"free"`

	Bind string `json:"bind,omitzero" bylaw:"free"`

	URL  string `json:"url,omitzero" bylaw:"free"`
	Host string `json:"host,omitzero" bylaw:"free"`
	// Addresses may come with URL or Host.
	Addresses []string `json:"addresses,omitzero" bylaw:"free"`

	Code *code.Limits `json:"code,omitzero"`

	Model string `json:"model,omitzero" bylaw:"free"`
	// Data may come with Model.
	Data []string `json:"data,omitzero"`

	Start *Attempt `json:"start,omitzero"`

	// Done reports how a call ended. It must come from the host, never from the agent.
	Done *Done `json:"done,omitzero"`
	// Trust adds the user's own words to the session's trusted text. It too must come from the host.
	Trust string `json:"trust,omitzero" bylaw:"free"`
}

// Done is how a call ended that was let through.
type Done struct {
	// CallID is the id that the call was decided under.
	CallID string `json:"call_id" bylaw:"free"`
	// OK says that the call succeeded.
	OK bool `json:"ok,omitzero"`
	// Result is the tool's output, as text or JSON. Only that of a trusted tool is read.
	Result string `json:"result,omitzero" bylaw:"free"`
}

// Attempt asks to start an agent.
type Attempt struct {
	// Attempt is 1 when left out.
	Attempt int `json:"attempt,omitzero"`
}

// Question is what a request asks about: its key in JSON.
type Question string

// The questions.
const (
	AboutTool  Question = "tool"
	AboutBind  Question = "bind"
	AboutURL   Question = "url"
	AboutHost  Question = "host"
	AboutCode  Question = "code"
	AboutModel Question = "model"
	AboutStart Question = "start"
)

var questionKeys = []string{"tool", "bind", "url", "host", "code", "model", "start", "done", "trust"}

var needsOneQuestion = "a request needs exactly one of " + strings.Join(questionKeys, ", ") + ", with a value"

// flaw says why the keys of a request do not go together.
func (r *Request) flaw() string {
	questions := 0
	for _, asked := range [...]bool{r.Tool != "", r.Bind != "", r.URL != "", r.Host != "", r.Code != nil, r.Model != "", r.Start != nil, r.Done != nil, r.Trust != ""} {
		if asked {
			questions++
		}
	}
	switch {
	case questions != 1:
		return needsOneQuestion
	case r.Tool == "" && (r.Args != nil || r.Context != nil || r.Cwd != "" || r.Root != "" || r.Home != "" || r.FollowLinks || r.CallID != "" || r.Approval != ""):
		return "args, context, cwd, root, home, follow_links, call_id and approval go only with tool"
	case r.Done != nil && r.Done.CallID == "":
		return "done needs the call_id that the call was decided under"
	case len(r.Addresses) > 0 && r.URL == "" && r.Host == "":
		return "addresses go only with url or host"
	case len(r.Data) > 0 && r.Model == "":
		return "data goes only with model"
	}
	return ""
}

// question returns the request's first question, and the text that it asks about.
func (r *Request) question() (Question, string) {
	switch {
	case r.Tool != "":
		return AboutTool, r.Tool
	case r.Bind != "":
		return AboutBind, r.Bind
	case r.URL != "":
		return AboutURL, r.URL
	case r.Host != "":
		return AboutHost, r.Host
	case r.Model != "":
		return AboutModel, r.Model
	case r.Start != nil:
		return AboutStart, ""
	case r.Code != nil:
		return AboutCode, ""
	}
	return "", ""
}

// Call returns the tool call of a request that is about one, and well formed.
func (r *Request) Call() (_ tools.Call, ok bool) {
	call := tools.Call{Name: r.Tool, JSON: r.Args, ContextJSON: r.Context, Cwd: r.Cwd, Root: r.Root, Home: r.Home, FollowLinks: r.FollowLinks, Protected: r.Protected, Aliases: r.Aliases}
	return call, r.Tool != "" && r.flaw() == ""
}

// isReport reports whether a request is a well-formed done or trust. Those are no
// decisions, so they have no revision and are not logged.
func (r *Request) isReport() bool { return (r.Done != nil || r.Trust != "") && r.flaw() == "" }

// Decide answers a request for its own subject.
func (s *Set) Decide(r Request) Answer { return s.For(r.Subject).decide(&r) }

// Decide answers a request by the view of its own subject.
func Decide(policies Viewer, r Request) Answer { return policies.For(r.Subject).decide(&r) }

func (v View) decide(r *Request) Answer {
	began, now := v.startTime(), v.current()
	a := View{now}.answer(r)
	if r.isReport() {
		return a
	}
	a.Decision = now.stamp(decision.Decision(a.Decision))
	if v.hasObserver() {
		e := eventOf(*r)
		e.Answer = a
		v.report(began, e)
	}
	return a
}

func (v View) answer(r *Request) Answer {
	if flaw := r.flaw(); flaw != "" {
		return Invalid(flaw)
	}
	addresses := make([]netip.Addr, 0, 4)
	for _, written := range r.Addresses {
		addr, err := netip.ParseAddr(written)
		if err != nil {
			return Invalid(text.Quote(written) + " in addresses is not a plain IPv4 or IPv6 address")
		}
		addresses = append(addresses, addr)
	}
	var a Answer
	switch {
	case r.Approval != "":
		return Invalid("an approval can be redeemed only with a store")
	case r.Tool != "":
		call, _ := r.Call()
		a.Decision = v.DecideTool(call)
	case r.Done != nil || r.Trust != "":
		a.Decision = v.current().answerReport()
	case r.Bind != "":
		a.Decision = v.Bind(r.Bind)
	case r.URL != "":
		a.Decision = v.DecideURL(r.URL, addresses...)
	case r.Host != "":
		a.Decision = v.DecideHost(r.Host, addresses...)
	case r.Model != "":
		a.Decision = v.DecideModel(r.Model, r.Data...)
	case r.Start != nil:
		a.Start = new(code.Start)
		*a.Start, a.Decision = v.DecideStart(r.Start.Attempt)
	default:
		a = codeAnswer(v.DecideCode(*r.Code))
	}
	return a
}

func codeAnswer(limits code.Limits, d verdict.Decision) Answer {
	if d.Allowed() {
		return Answer{Decision: d, Limits: new(limits)}
	}
	return Answer{Decision: d}
}
