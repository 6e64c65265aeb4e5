package importer

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// loadable narrows an allow, or widens an ask or a deny, until the loader takes it.
func (o *original) loadable(r rule) (_ rule, usable bool) {
	if r.written == "" {
		return r, true
	}
	if r.tool != everyTool {
		// A name that does not load gives way to its server, and then to its kind.
		for _, separator := range []string{"/", ":"} {
			complaint := complaintAbout(r.tool, tools.Rule{})
			if complaint == "" {
				break
			}
			r.tool, _, _ = strings.Cut(r.tool, separator)
			r.condition = inexpressible(complaint)
		}
	}
	for _, narrow := range r.narrow {
		if strings.ContainsFunc(strings.Join(narrow.Command, " "), func(c rune) bool { return c > unicode.MaxASCII && unicode.IsSpace(c) }) {
			o.note(r.written, "has a space that is not the usual one, and parts no words in a shell; type it again")
		}
		if complaint := complaintAbout(bashTool, narrow); complaint != "" {
			r.narrow, r.loss = nil, complaint
		}
	}
	if r.effect == verdict.Allow {
		if !r.always && r.narrow == nil {
			o.note(r.written, "left out, since "+r.loss)
		}
		return r, r.always || r.narrow != nil
	}
	for _, wide := range r.wide {
		if complaint := complaintAbout(bashTool, wide); complaint != "" {
			r.wide, r.loss = []tools.Rule{{}}, complaint
		}
	}
	// A limit on a path holds for other tools too, so all the calls of its own would not be enough.
	if r.access != "" && slices.ContainsFunc(r.wide, holdsAlways) {
		o.note(r.written, "holds for every file, since "+r.loss)
		r.narrow, r.wide = nil, []tools.Rule{{Path: []string{everyFile}}}
	}
	return r, true
}

// complaintAbout returns what the loader has against a rule, or nothing.
func complaintAbout(tool string, r tools.Rule) string {
	r.Tools = []string{tool}
	_, err := policy.New(policy.Policy{Name: "trial", Tools: &tools.Rules{Default: new(verdict.Ask), Allow: []tools.Rule{r}}})
	if problems, ok := errors.AsType[verdict.Problems](err); ok {
		return problems[0].Message
	}
	return ""
}

// dropOverruled removes the allowed commands and hosts that an ask or a deny covers whole,
// which "bylaw check" would warn of. Each is tried against those rules alone.
func (a *arranged) dropOverruled() {
	var limits []tools.Rule
	for _, e := range slices.Concat(a.main[verdict.Ask], a.main[verdict.Deny]) {
		if e.When == "" && (e.Command != nil || e.Host != nil) {
			limits = append(limits, e.Rule)
		}
	}
	set, err := policy.New(policy.Policy{Name: "trial", Tools: &tools.Rules{Default: new(verdict.Allow), Deny: limits}})
	if err != nil {
		return // Import reports it, when it loads the whole.
	}
	view := set.For(policy.Subject{})
	a.main[verdict.Allow] = slices.DeleteFunc(a.main[verdict.Allow], func(e entry) bool {
		// This stands for a text that no rule names.
		const unnamed = "zqzq"
		call := tools.Call{Name: e.Tools[0]}
		switch {
		case e.Command != nil:
			call.Args = map[string]any{"command": strings.ReplaceAll(e.Command[0], "*", unnamed)}
		case e.Host != nil:
			call.Args = map[string]any{"url": "https://" + strings.ReplaceAll(e.Host[0], "*", unnamed)}
		default:
			return false
		}
		d := view.DecideTool(call)
		overruled := d.Effect == verdict.Deny && d.Code() != verdict.InvalidRequest && d.Cause() == ""
		if overruled {
			a.from.note(e.written, "left out, since an ask or a deny covers it")
		}
		return overruled
	})
}
