package oracle

import (
	"maps"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// A use is a call, with all that conditions can read of it.
type use struct {
	policy.Request
	tool          toolSet
	args, context object
	description   description
}

func (s Set) useOf(r policy.Request, servers catalog) use {
	call := servers.place(readToolSet(r.Tool))
	return use{r, call, readObject(r.Args), readObject(r.Context), s.describe(call, servers)}
}

// A value is one command, path or host of a call. It is nil where it cannot be read.
type value interface {
	// allowedBy matches as an allow does, and deniedBy as far as an ask or a deny reaches.
	allowedBy(entry string, rule toolRule) truth
	deniedBy(entry string) truth
}

// An input is what a rule reads. The zero value is nothing.
type input struct {
	kind string
	// args is a sorted list, joined so that inputs compare.
	args string
}

func (u use) inputOf(rule tools.Rule) input {
	reading := func(kind string, args ...string) input {
		if rule.Arg != nil {
			args = rule.Arg
		}
		return input{kind, strings.Join(distinct(args), " ")}
	}
	switch {
	case isAboutCommands(rule) && len(u.description.Shell) > 0:
		return reading("command", u.description.Shell...)
	case isAboutCommands(rule):
		return reading("command", "command")
	case rule.Path != nil:
		return reading("path", "path", "paths", "file_path", "filePath", "notebook_path", "dir_path", "source", "destination")
	case rule.Host != nil:
		return reading("host", "url")
	default:
		return input{}
	}
}

func isAboutCommands(rule tools.Rule) bool {
	return rule.Command != nil || rule.ReadOnly
}

var valueReaders = map[string]func(use, any) []value{"command": readCommands, "path": readPaths, "host": readURL}

// unreadable stands for the values of an argument that cannot be read.
var unreadable = []value{nil}

// values cannot read a call that has none of an input's arguments.
func (u use) values(in input) []value {
	if values := u.givenValues(in); len(values) > 0 {
		return values
	}
	return unreadable
}

func (u use) givenValues(in input) (values []value) {
	for arg := range strings.FieldsSeq(in.args) {
		switch written, present := u.args.get(arg); {
		case present == unevaluable:
			values = append(values, unreadable...)
		case written != nil: // Null is how many callers leave out an optional argument.
			values = append(values, valueReaders[in.kind](u, written)...)
		}
	}
	return values
}

// A reading says what the condition of each conditional rule comes to.
type reading func(toolRule) truth

// readings has one for each way to take a value from every input of some rules.
func (u use) readings(rules []toolRule) (readings []reading) {
	choices := []map[input]value{{}}
	for _, rule := range rules {
		in := u.inputOf(rule.condition)
		if _, chosen := choices[0][in]; chosen || in.kind == "" {
			continue
		}
		var longer []map[input]value
		for _, v := range u.values(in) {
			for _, choice := range choices {
				choice = maps.Clone(choice)
				choice[in] = v
				longer = append(longer, choice)
			}
		}
		choices = longer
	}
	for _, choice := range choices {
		readings = append(readings, func(rule toolRule) truth {
			when, matched := whens[rule.condition.When](u), rule.matches(choice[u.inputOf(rule.condition)])
			if when == unevaluable && matched != fails {
				// Spelling out a word that is in doubt would not mend this.
				return unevaluable
			}
			return min(when, matched)
		})
	}
	return readings
}

func (r toolRule) matches(v value) truth {
	c := r.condition
	places := slices.Concat(c.Path, c.Host)
	switch {
	case !isAboutCommands(c) && len(places) == 0:
		return holds
	case v == nil:
		return unevaluable
	case !isAboutCommands(c):
		return r.lists(v, places, c.Except)
	case len(places) > 0:
		if named := r.lists(v, c.Command, nil); named != holds {
			return named
		}
		touched := r.listsTouched(v.(command).touches())
		if touched == doubtful {
			return touchDoubtful
		}
		return touched
	case c.ReadOnly:
		line := v.(command)
		return min(truthOf(line.changesNothing() && line.isAdmitted(r)), anyOf(c.Except, v.deniedBy).not())
	default:
		return r.lists(v, c.Command, c.Except)
	}
}

// lists reports whether a value is among some entries, and not among their exceptions.
func (r toolRule) lists(v value, entries, except []string) truth {
	// An exception works against its rule, so it matches as the opposite effect does.
	listed, excepted := v.deniedBy, func(entry string) truth { return v.allowedBy(entry, r) }
	if r.effect == verdict.Allow {
		listed, excepted = excepted, listed
	}
	return min(anyOf(entries, listed), anyOf(except, excepted).not())
}

// listsTouched is the half of a joined rule that is about a command's paths or hosts.
func (r toolRule) listsTouched(t touches) truth {
	c := r.condition
	var found []truth
	for _, f := range t.files {
		if c.Path != nil {
			found = append(found, r.lists(f.file, c.Path, c.Except))
		}
	}
	for _, to := range t.hosts {
		if c.Host != nil {
			found = append(found, r.lists(to, c.Host, c.Except))
		}
	}
	switch {
	case len(found) == 0:
		return fails
	case r.effect == verdict.Allow:
		return slices.Min(found)
	default:
		return slices.Max(found)
	}
}

func readURL(_ use, written any) []value {
	text, _ := written.(string)
	to, ok := readNamedHost(text)
	if !ok {
		return unreadable
	}
	return []value{to}
}

func (to destination) allowedBy(entry string, _ toolRule) truth {
	if to.computed {
		return doubtful
	}
	return truthOf(entryAllows(entry, to))
}

func (to destination) deniedBy(entry string) truth {
	if to.computed {
		return doubtful
	}
	return truthOf(entryDenies(entry, to))
}
