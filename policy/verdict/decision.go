package verdict

import (
	"log/slog"
	"strings"
)

// Decision is the answer to one request. It holds no argument values, and
// formats no text until a method asks for it. The zero value denies.
type Decision struct {
	Effect Effect

	// With a fifth field or word, the compiler would keep decisions in memory and
	// not in registers, which costs as much as making them.
	detail uint32
	reason *Reason
	target string
}

var undecided = Origin{Code: NoPolicy, Explain: func(Facts) string { return "no policy has decided this request" }}

func (d Decision) origin() *Origin {
	if d.reason == nil {
		return &undecided
	}
	return d.reason.origin
}

// Allowed reports whether the request may go ahead now. An ask may not.
func (d Decision) Allowed() bool { return d.Effect == Allow }

// Err returns nil for an allow, and otherwise an [*Error].
func (d Decision) Err() error {
	if d.Allowed() {
		return nil
	}
	return &Error{Decision: d}
}

// Code says why the request was not allowed. An allow has none.
func (d Decision) Code() Code {
	if d.Allowed() {
		return ""
	}
	return d.origin().Code
}

// Target is the tool, host or model that was decided. It is never a whole URL.
func (d Decision) Target() string { return d.target }

// Policy is the name of the document that decided, if one did.
func (d Decision) Policy() string { return d.origin().Policy }

// SetBy is the layer that decided a tool, or empty where no rule did.
func (d Decision) SetBy() Author { return d.origin().Author }

// Rule is the deciding tool rule as written, or the deciding setting's key,
// such as "egress.allowed_hosts".
func (d Decision) Rule() string {
	if setting := d.origin().Setting; setting != "" || d.reason == nil {
		return setting
	}
	return d.reason.entry
}

// Source is where the deciding rule was written. It is the zero Position where
// no line of a file decided.
func (d Decision) Source() Position {
	if d.reason == nil || d.reason.line == 0 {
		return Position{}
	}
	return Position{File: d.reason.origin.File, Line: int(d.reason.line), Column: int(d.reason.column)}
}

// Message explains the decision in one line, ending in the rule's own reason
// where its author gave one.
func (d Decision) Message() string {
	if d.reason == nil {
		return undecided.Explain(Facts{})
	}
	message := d.reason.origin.Explain(Facts{Target: d.target, Detail: d.detail, Entry: d.reason.entry})
	if extra := d.reason.extra; extra != nil {
		if extra.remark != "" {
			message += " (" + extra.remark + ")"
		}
		if extra.note != "" {
			message += ": " + extra.note
		}
	}
	return message
}

// String gives the effect, the message, and the policy, rule and line.
func (d Decision) String() string {
	var about []string
	if name := d.Policy(); name != "" {
		about = append(about, "policy "+name)
	}
	if rule := d.Rule(); rule != "" {
		about = append(about, "rule "+rule)
	}
	if source := d.Source().String(); source != "" {
		about = append(about, source)
	}
	line := d.Effect.String() + ": " + d.Message()
	if about != nil {
		line += " (" + strings.Join(about, ", ") + ")"
	}
	return line
}

// LogValue makes a decision log as a group of its fields.
func (d Decision) LogValue() slog.Value {
	attrs := []slog.Attr{slog.String("effect", d.Effect.String())}
	for _, field := range [...][2]string{
		{"target", d.target}, {"code", string(d.Code())}, {"policy", d.Policy()},
		{"rule", d.Rule()}, {"source", d.Source().String()},
	} {
		if field[1] != "" {
			attrs = append(attrs, slog.String(field[0], field[1]))
		}
	}
	var monitors []string
	for _, trial := range d.Monitored() {
		monitors = append(monitors, trial.Policy())
	}
	if monitors != nil {
		attrs = append(attrs, slog.Any("monitored", monitors))
	}
	return slog.GroupValue(attrs...)
}

// Error is a decision that did not allow, as an error.
type Error struct {
	Decision Decision
}

func (e *Error) Error() string { return e.Decision.String() }
