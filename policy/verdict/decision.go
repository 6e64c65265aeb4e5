package verdict

import (
	"encoding/binary"
	"encoding/hex"
	"log/slog"
	"strings"
)

// Decision is the answer to one request. It holds no argument values, and
// formats no text until a method asks for it. The zero value denies.
type Decision struct {
	Effect Effect

	// With a fifth field or word, the compiler would keep decisions in memory and
	// not in registers, which costs as much as making them.
	detail   detail
	revision Revision
	about    about
}

// detail is 24 bits, in the room between an effect and a revision.
type detail struct{ low, middle, high uint8 }

func (d detail) value() uint32 { return uint32(d.low) | uint32(d.middle)<<8 | uint32(d.high)<<16 }

type about struct {
	reason *Reason
	target string
}

// Revision tells policy sets apart by their documents. Zero is none.
type Revision uint32

// String gives eight hex digits, or nothing for none.
func (r Revision) String() string {
	if r == 0 {
		return ""
	}
	return string(r.appendTo(make([]byte, 0, 8)))
}

func (r Revision) appendTo(out []byte) []byte {
	return hex.AppendEncode(out, binary.BigEndian.AppendUint32(make([]byte, 0, 4), uint32(r)))
}

// Revision is that of the set which decided, or empty where none did.
func (d Decision) Revision() string { return d.revision.String() }

// In returns the decision as one of the set with a revision.
func (d Decision) In(revision Revision) Decision {
	d.revision = revision
	return d
}

var undecided = Origin{made: new(made), Code: NoPolicy, Explain: func(Facts) string { return "no policy has decided this request" }}

func (d Decision) origin() *Origin {
	if d.about.reason == nil {
		return &undecided
	}
	return d.about.reason.origin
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
func (d Decision) Target() string { return d.about.target }

// Policy is the name of the document that decided, if one did.
func (d Decision) Policy() string { return d.origin().Policy }

// SetBy is the layer that decided a tool, or empty where no rule did.
func (d Decision) SetBy() Author { return d.origin().Author }

// Rule is the deciding tool rule as written, or the deciding setting's key,
// such as "egress.allowed_hosts".
func (d Decision) Rule() string {
	if setting := d.origin().Setting; setting != "" || d.about.reason == nil {
		return setting
	}
	return d.about.reason.entry
}

// Entry is the deciding rule as written: a tool rule's name, or the item of a list.
func (d Decision) Entry() string {
	if d.about.reason == nil {
		return ""
	}
	return d.about.reason.entry
}

// Condition gives the parts of a conditional tool rule that decided: the command, path
// or hosts that it looks for, as in `command "git push"`, and its expression.
func (d Decision) Condition() (match, when string) { return d.origin().Match, d.origin().When }

// Source is where the deciding rule was written. It is the zero Position where
// no line of a file decided.
func (d Decision) Source() Position {
	if d.about.reason == nil || d.about.reason.line == 0 {
		return Position{}
	}
	return Position{File: d.about.reason.origin.File, Line: int(d.about.reason.line), Column: int(d.about.reason.column)}
}

// Message explains the decision in one line, ending in the rule's own reason
// where its author gave one.
func (d Decision) Message() string {
	if d.about.reason == nil {
		return undecided.Explain(Facts{})
	}
	message := d.about.reason.origin.Explain(Facts{Target: d.about.target, Detail: d.detail.value(), Entry: d.about.reason.entry})
	if extra := d.about.reason.extra; extra != nil {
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
		{"target", d.about.target}, {"code", string(d.Code())}, {"policy", d.Policy()},
		{"rule", d.Rule()}, {"source", d.Source().String()}, {"revision", d.Revision()},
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
