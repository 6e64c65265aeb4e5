package verdict

import "github.com/go-json-experiment/json/jsontext"

// MarshalJSON gives the decision as the object that "bylaw decide --json" prints.
func (d Decision) MarshalJSON() ([]byte, error) { return d.AppendJSON(nil), nil }

// AppendJSON appends what [Decision.MarshalJSON] returns.
func (d Decision) AppendJSON(out []byte) []byte {
	out = append(out, `{"effect":"`...)
	out = append(out, d.Effect.String()...)
	out = append(out, '"')
	out = appendMember(out, `,"code":`, string(d.Code()))
	out = appendMember(out, `,"policy":`, d.Policy())
	out = appendMember(out, `,"rule":`, d.Rule())
	out = appendMember(out, `,"source":`, d.Source().String())
	if !d.Allowed() {
		out = appendMember(out, `,"message":`, d.Message())
	}
	if trials := d.Monitored(); trials != nil {
		out = append(out, `,"monitored":[`...)
		for _, trial := range trials {
			out = append(trial.AppendJSON(out), ',')
		}
		out[len(out)-1] = ']'
	}
	if d.revision != 0 {
		out = append(d.revision.appendTo(append(out, `,"revision":"`...)), '"')
	}
	return append(out, '}')
}

func appendMember(out []byte, key, value string) []byte {
	if value == "" {
		return out
	}
	// The only error is invalid UTF-8, which is written as U+FFFD all the same.
	out, _ = jsontext.AppendQuote(append(out, key...), value)
	return out
}
