// Package guard enforces routing decisions on the requests that a model's client sends.
//
// A [Guard] is an [http.RoundTripper]. It reads every model that an OpenAI, Anthropic,
// Gemini or Bedrock request names, and sends the request only if all of them may be used.
// A request that it cannot read is refused too.
//
// A refusal is a response with status 403, not an error, because the providers' SDKs try
// again after any error of a transport. [Refusal] returns the decision behind one.
package guard

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Options are a guard's settings.
type Options struct {
	// Subject is who every request comes from. Left out, each request's context
	// must have one from [WithSubject].
	Subject *policy.Subject
	// Data lists the categories of data that every request carries. [WithData] adds more.
	Data []string

	// Transport sends the requests that pass. Left out, it is [http.DefaultTransport].
	Transport http.RoundTripper

	// OnDecision, if set, is told the outcome of each request that names a model or is refused.
	OnDecision func(policy.Subject, verdict.Decision)
}

// Guard is an [http.RoundTripper]. It is safe for concurrent use.
type Guard struct {
	policies policy.Viewer
	options  Options
}

// New returns a guard:
//
//	client := &http.Client{Transport: guard.New(set, guard.Options{Subject: &subject})}
func New(policies policy.Viewer, options Options) *Guard {
	if options.Subject != nil {
		options.Subject = new(*options.Subject)
	}
	if options.Transport == nil {
		options.Transport = http.DefaultTransport
	}
	options.Data = slices.Clone(options.Data)
	return &Guard{policies: policies, options: options}
}

// WithSubject says who the requests made with a context come from. The egress guard reads it too.
func WithSubject(ctx context.Context, subject policy.Subject) context.Context {
	return pipeline.WithSubject(ctx, subject)
}

type dataKey struct{}

// WithData adds to the categories of data that the requests made with a context carry.
func WithData(ctx context.Context, categories ...string) context.Context {
	return context.WithValue(ctx, dataKey{}, slices.Concat(dataOf(ctx), categories))
}

func dataOf(ctx context.Context) []string {
	categories, _ := ctx.Value(dataKey{}).([]string)
	return categories
}

// RoundTrip sends a request if it uses only models that the subject may use. One that uses
// no model is sent unless its subject is denied everything, as by a suspension. Otherwise
// RoundTrip sends nothing, and answers with status 403.
func (g *Guard) RoundTrip(r *http.Request) (*http.Response, error) {
	models, toSend, err := readRequest(r)
	flaw, isUnreadable := errors.AsType[unreadableError](err)
	if err != nil && !isUnreadable {
		return nil, err
	}
	if isUnreadable || len(models) > 0 {
		d := g.decide(r.Context(), models, flaw)
		if !d.Allowed() {
			return refuse(r, d), nil
		}
	} else if d, refused := g.decideWithoutModel(toSend); refused {
		closeBody(toSend)
		return refuse(r, d), nil
	}
	response, err := g.options.Transport.RoundTrip(toSend)
	// The transport may be the egress guard, whose refusals should not be tried again either.
	if refusal, ok := errors.AsType[*verdict.Error](err); ok {
		return refuse(r, refusal.Decision), nil
	}
	return response, err
}

// decide judges a request by its models or by the flaw that hides them, and reports the outcome.
func (g *Guard) decide(ctx context.Context, models []string, flaw unreadableError) verdict.Decision {
	subject := pipeline.SubjectOf(ctx, g.options.Subject)
	if subject == nil {
		return pipeline.NoSubject()
	}
	span := pipeline.Begin(ctx, g.policies, subject)
	var event policy.Event
	if flaw != "" {
		event.Answer = policy.Invalid(flaw.Error())
	} else {
		event.Question = policy.AboutModel
		event.Data = g.options.Data
		if more := dataOf(ctx); more != nil {
			event.Data = slices.Concat(event.Data, more)
		}
		event.Asked, event.Decision = decideAll(span.View(subject), models, event.Data)
		event.OtherModels = otherThan(event.Asked, models)
	}
	g.report(&span, subject, event)
	return event.Decision
}

// decideWithoutModel judges a request that no rule is about, such as an upload, and reports a refusal.
func (g *Guard) decideWithoutModel(r *http.Request) (_ verdict.Decision, refused bool) {
	subject := pipeline.SubjectOf(r.Context(), g.options.Subject)
	if subject == nil {
		// A host may list models on nobody's behalf, but data must come from someone who can be suspended.
		return pipeline.NoSubject(), hasBody(r)
	}
	span := pipeline.Begin(r.Context(), g.policies, subject)
	d, refused := pipeline.Sets.SubjectRefusal(span.View(subject))
	if refused {
		g.report(&span, subject, policy.Event{Question: policy.AboutModel, Answer: policy.Answer{Decision: d}})
	}
	return d, refused
}

func (g *Guard) report(span *pipeline.Span, subject *policy.Subject, event policy.Event) {
	span.Report(event)
	if g.options.OnDecision != nil {
		g.options.OnDecision(*subject, event.Decision)
	}
}

// decideAll returns the decision that stands for a request: the first refusal, or else
// the first allow that a monitor policy would refuse, or else the first.
func decideAll(view policy.View, models, data []string) (asked string, outcome verdict.Decision) {
	for i, model := range models {
		d := view.DecideModel(model, data...)
		if !d.Allowed() {
			return model, d
		}
		if i == 0 || d.Monitored() != nil && outcome.Monitored() == nil {
			asked, outcome = model, d
		}
	}
	return asked, outcome
}

// otherThan returns each of the other models once. A batch may name one many times.
func otherThan(asked string, models []string) []string {
	others := slices.DeleteFunc(models, func(model string) bool { return model == asked })
	if len(others) == 0 {
		return nil
	}
	slices.Sort(others)
	return slices.Compact(others)
}

// CloseIdleConnections closes the connections of the transport that no request is using.
func (g *Guard) CloseIdleConnections() {
	(&http.Client{Transport: g.options.Transport}).CloseIdleConnections()
}
