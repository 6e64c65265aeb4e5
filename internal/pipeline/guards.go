package pipeline

import (
	"context"
	"strings"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// This file holds what the guards for connections and for models share.

type subjectKey struct{}

// WithSubject says who the requests made with a context come from.
func WithSubject(ctx context.Context, subject policy.Subject) context.Context {
	return context.WithValue(ctx, subjectKey{}, &subject)
}

// SubjectOf returns who a request comes from: the guard's own subject if it has one, or else
// what [WithSubject] put in the context, or else nil.
func SubjectOf(ctx context.Context, ofGuard *policy.Subject) *policy.Subject {
	if ofGuard != nil {
		return ofGuard
	}
	subject, _ := ctx.Value(subjectKey{}).(*policy.Subject)
	return subject
}

// NoSubject refuses a request that comes from nobody. An empty subject in its place would
// shed every tenant's policies.
func NoSubject() verdict.Decision {
	return policy.Invalid("the request's context has no subject").Decision
}

// TextForModel names the policy and the rule, but no file, and has no advice for admins.
func TextForModel(d verdict.Decision) string {
	var about []string
	if d.Policy() != "" {
		about = append(about, "policy "+d.Policy())
	}
	if d.Rule() != "" {
		about = append(about, "rule "+d.Rule())
	}
	line := d.Effect.String() + ": " + d.ModelMessage()
	if about == nil {
		return line
	}
	return line + " (" + strings.Join(about, ", ") + ")"
}
