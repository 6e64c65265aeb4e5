package toolengine

import (
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/match/cond"
	"github.com/bylaw/bylaw/internal/match/hosts"
	"github.com/bylaw/bylaw/internal/match/paths"
	"github.com/bylaw/bylaw/internal/match/shell"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// condition is what a rule asks of a call beyond its tool's name.
type condition struct {
	effect verdict.Effect
	when   *cond.Condition
	input  input
	// The rule holds for a value that one of its targets matches, and no exception.
	targets, except []target
	strictness      shell.Strictness
	// readOnly and touches are for a command.
	readOnly bool
	touches  *touchCondition
	// hosts words a host rule's list, which is one target.
	hosts string
}

// touchCondition is the paths or the hosts that a rule joins with its commands.
type touchCondition struct {
	key                string
	files              *paths.Index
	hosts, exceptHosts *target
}

// input is what a condition reads from a call.
type input struct {
	kind inputKind
	// args holds the arguments' names, each ended by a NUL, so that inputs compare.
	args string
	// usual is set where the rule names no argument.
	usual bool
}

type inputKind uint8

const (
	noInput inputKind = iota
	commandInput
	pathInput
	hostInput
)

var inputKinds = [...]struct {
	key  string
	args []string
}{
	commandInput: {"command", []string{"command"}},
	pathInput:    {"path", []string{"path", "paths", "file_path", "filePath", "notebook_path", "dir_path", "source", "destination"}},
	hostInput:    {"host", []string{"url"}},
}

// target is one command, one path pattern, or a whole list of hosts.
type target struct {
	written string
	command *shell.Rule
	path    *paths.Pattern
	hosts   *hosts.Table
}

// conditions compiles the conditions of all an index's rules.
type conditions struct {
	problems *verdict.Problems
	// whens compiles equal conditions once.
	whens        map[string]compiledWhen
	readsSubject bool
}

type compiledWhen struct {
	*cond.Condition
	err error
}

// compile returns a rule's condition, or nil if it has none.
func (cs *conditions) compile(rule *Rule, effect verdict.Effect, list verdict.Place, number int) *condition {
	if !Conditional(rule) && rule.Except == nil && rule.Arg == nil && rule.Env == nil && !rule.Exact {
		return nil
	}
	at := list.Index(number)
	c := &condition{effect: effect, strictness: shell.Strictness{Exact: rule.Exact}}
	if rule.When != "" {
		c.when = cs.compileWhen(rule.When, at.Key("when"))
	}
	if rule.Host != nil {
		c.hosts = "host " + strings.Join(rule.Host, ", ")
	}
	if rule.Path != nil && rule.Host != nil {
		cs.problems.Add(at.Key("host"), "a rule has at most one of path and host; write a rule for each")
	}
	except := rule.Except
	switch {
	case rule.Command != nil || rule.ReadOnly:
		c.readOnly = rule.ReadOnly
		c.touches = cs.compileTouches(rule, effect, at)
		if c.touches != nil {
			except = nil
		}
		cs.compileLists(c, commandInput, rule.Command, except, rule.Arg, at)
	case rule.Path != nil:
		cs.compileLists(c, pathInput, rule.Path, except, rule.Arg, at)
	case rule.Host != nil:
		cs.compileLists(c, hostInput, rule.Host, except, rule.Arg, at)
	}
	for i, name := range rule.Env {
		name = strings.TrimSpace(name)
		if !shell.IsVariable(name) {
			cs.problems.Add(at.Key("env").Index(i), "%s in env is not a variable's name; list names only, in full", text.Quote(name))
		}
		c.strictness.Env = append(c.strictness.Env, name)
	}
	cs.checkCompanions(rule, c, at)
	return c
}

// compileLists compiles what a rule looks for in its input, and its exceptions.
//
// When unsure, except gives the safer answer. With "deny: .env*", the exception ".env.example"
// spares only that very file, and with "allow: src/**", the exception "secrets" takes out all
// that is named so, in any letter case.
func (cs *conditions) compileLists(c *condition, kind inputKind, list, except, argNames []string, at verdict.Place) {
	key := inputKinds[kind].key
	c.input = cs.compileInput(kind, argNames, at.Key("arg"))
	if list != nil {
		c.targets = cs.compileTargets(kind, key, list, c.restricts(), at.Key(key))
	}
	if except != nil {
		c.except = cs.compileTargets(kind, "except", except, !c.restricts(), at.Key("except"))
	}
}

// compileTouches compiles the paths or hosts beside a rule's commands, or returns nil if there are none.
func (cs *conditions) compileTouches(rule *Rule, effect verdict.Effect, at verdict.Place) *touchCondition {
	if rule.Host != nil {
		c := condition{effect: effect}
		cs.compileLists(&c, hostInput, rule.Host, rule.Except, nil, at)
		touches := &touchCondition{key: "host", hosts: &c.targets[0]}
		if c.except != nil {
			touches.exceptHosts = &c.except[0]
		}
		return touches
	}
	if rule.Path == nil {
		return nil
	}
	if len(rule.Path) == 0 {
		cs.problems.Add(at.Key("path"), "path is empty, and would match nothing; list something or remove it")
	}
	var entries []paths.Entry
	for i, pattern := range rule.Path {
		if entry, ok := engine.CompilePath(strings.TrimSpace(pattern), rule.Except, effect, at.Key("path").Index(i), at.Key("except"), cs.problems); ok {
			entries = append(entries, entry)
		}
	}
	return &touchCondition{key: "path", files: paths.NewIndex(entries)}
}

// checkCompanions refuses a key that would have no effect.
func (cs *conditions) checkCompanions(rule *Rule, c *condition, at verdict.Place) {
	admits := c.input.kind == commandInput && (c.effect == verdict.Allow || c.except != nil)
	for _, key := range []struct {
		name       string
		given, fit bool
		needs      string
	}{
		{"except", rule.Except != nil, c.input.kind != noInput, "command, path or host"},
		{"arg", rule.Arg != nil, c.input.kind != noInput, "command, path or host"},
		{"read_only", rule.ReadOnly, c.effect == verdict.Allow, "an allow"},
		{"env", rule.Env != nil, admits, "the command of an allow, or with except"},
		{"exact", rule.Exact, admits && rule.Command != nil, "the command of an allow, or with except"},
	} {
		if key.given && !key.fit {
			cs.problems.Add(at.Key(key.name), "%s goes only with %s; remove it", key.name, key.needs)
		}
	}
}

func (cs *conditions) compileWhen(source string, at verdict.Place) *cond.Condition {
	when, known := cs.whens[source]
	if !known {
		when.Condition, when.err = cond.Compile(source)
		cs.whens[source] = when
	}
	if when.err != nil {
		cs.problems.Add(at, "when %v", when.err)
		return nil
	}
	cs.readsSubject = cs.readsSubject || when.ReadsSubject
	return when.Condition
}

func (cs *conditions) compileInput(kind inputKind, names []string, at verdict.Place) input {
	usual := names == nil
	if usual {
		names = inputKinds[kind].args
	}
	if len(names) == 0 {
		cs.problems.Add(at, "arg is empty; name an argument, or remove it")
	}
	names = slices.Clone(names)
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
		if text.Flaw(names[i]) != "" {
			cs.problems.Add(at.Index(i), "a name in arg %s", text.Flaw(names[i]))
		}
	}
	slices.Sort(names)
	return input{kind, strings.Join(slices.Compact(names), "\x00") + "\x00", usual}
}

func (cs *conditions) compileTargets(kind inputKind, key string, list []string, wide bool, at verdict.Place) (targets []target) {
	if len(list) == 0 {
		cs.problems.Add(at, "%s is empty, and would match nothing; list something or remove it", key)
	}
	var items []hosts.Item
	for i, written := range list {
		t := target{written: strings.TrimSpace(written)}
		var complaint string
		switch {
		case engine.MayBeTwoItems(t.written, at.Index(i)), kind == pathInput && engine.MayBeTwoPaths(t.written, at.Index(i)):
			complaint = engine.RunTogether
		case kind == commandInput:
			t.command, complaint = shell.Compile(t.written)
		case kind == pathInput:
			t.path = new(paths.Pattern)
			*t.path, complaint = paths.Compile(t.written, wide)
		default:
			var entries []hosts.Entry
			entries, complaint = hosts.ParseEntry(written)
			for _, entry := range entries {
				items = append(items, hosts.Item{Entry: entry, Deny: wide})
			}
		}
		if complaint != "" {
			cs.problems.Add(at.Index(i), "%s in %s %s", text.Quote(t.written), key, complaint)
		} else if kind != hostInput {
			targets = append(targets, t)
		}
	}
	if kind == hostInput {
		table, _ := hosts.NewTable(items)
		return []target{{hosts: table}}
	}
	return targets
}
