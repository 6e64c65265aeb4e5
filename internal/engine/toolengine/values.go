package toolengine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/match/hosts"
	"github.com/bylaw/bylaw/internal/match/shell"
	"github.com/bylaw/bylaw/internal/match/toolargs"
	"github.com/bylaw/bylaw/internal/read/args"
	"github.com/bylaw/bylaw/internal/text"
)

// value is one command, path or host of a call. Each is decided alone.
type value struct {
	// err, if set, says why it cannot be read.
	err error
	// command is the one of that number in a script, or nil if the script does not parse.
	script  *script
	command *shell.Command
	number  int
	host    *hosts.Target
	// The path is what was written, made absolute and clean.
	path, written string
	// actual is set for a path to be matched from where the root and the home lead.
	actual bool
}

// incidental reports whether the value needs no allow, and counts only for an ask or a deny.
func (v *value) incidental() bool { return v.actual || v.command != nil && v.command.Incidental }

// maxValues bounds the paths or hosts in one argument.
const maxValues = 10_000

// readValues appends the values of an input to e.values. There is always at least one.
func (e *evaluator) readValues(in input, from *args.Object) {
	if in.kind != commandInput || !slices.ContainsFunc(e.tools, (*toolargs.Tool).IsShell) {
		e.readNamed(in, from)
		return
	}
	// A shell's description gives its scripts their dialect and their folder.
	e.readDescribed()
	for i := range e.described.Scripts {
		e.parse(&e.described.Scripts[i])
	}
	// A rule that names no argument reads each script. A built-in shell must have "command" too.
	readsNamed := !in.usual || len(e.described.Scripts) == 0 || e.tools[0].IsBuiltIn()
	if readsNamed {
		e.readNamed(in, from)
	}
	if !in.usual {
		return
	}
	for i := range e.described.Scripts {
		if from := &e.described.Scripts[i]; !readsNamed || from.Arg != inputKinds[commandInput].key {
			e.addCommands(e.parse(from))
		}
	}
	if e.describedErr != nil && !errors.Is(e.describedErr, toolargs.ErrMissing) {
		e.values = append(e.values, value{err: e.describedErr})
	}
}

// readNamed appends the values of the arguments that an input names.
func (e *evaluator) readNamed(in input, from *args.Object) {
	first := len(e.values)
	for name := range strings.SplitSeq(strings.TrimSuffix(in.args, "\x00"), "\x00") {
		arg, err := from.Get(name)
		if err == nil && arg.Kind() != 0 && arg.Kind() != 'n' {
			err = e.readArgument(in, name, arg)
		}
		if errors.Is(err, args.ErrAmbiguous) || errors.Is(err, args.ErrType) {
			err = fmt.Errorf("the argument %s %w", text.Quote(name), err)
		}
		if err != nil {
			e.values = append(e.values, value{err: err})
		}
	}
	if len(e.values) == first {
		names := strings.ReplaceAll(strings.TrimSuffix(in.args, "\x00"), "\x00", `" or "`)
		e.values = append(e.values, value{err: errors.New(`the call has no argument "` + names + `"`)})
	}
}

func (e *evaluator) addCommands(s *script) {
	if s.err != nil {
		e.values = append(e.values, value{err: s.err, script: s})
		return
	}
	for i := range s.line.Commands {
		e.values = append(e.values, value{script: s, command: &s.line.Commands[i], number: i})
	}
}

func (e *evaluator) readArgument(in input, name string, arg args.Value) error {
	if in.kind == commandInput {
		s, err := e.parseArgument(name, arg)
		if err == nil {
			e.addCommands(s)
		}
		return err
	}
	if arg.Kind() == '"' {
		e.addPathOrHost(in, e.block.Build(arg.AppendText))
		return nil
	}
	texts, err := arg.Texts()
	if len(texts) > maxValues {
		return fmt.Errorf("an argument has more than the limit of %d values", maxValues)
	}
	for _, s := range texts {
		e.addPathOrHost(in, s)
	}
	return err
}

func (e *evaluator) addPathOrHost(in input, written string) {
	var v value
	if in.kind == pathInput {
		v.written = written
		v.path, v.err = e.folders.ResolveIn(&e.block, written)
	} else {
		v.host, v.err = readHost(written)
	}
	e.values = append(e.values, v)
}

func readHost(s string) (*hosts.Target, error) {
	host := new(hosts.Target)
	if !strings.Contains(s, "/") {
		// Without a scheme, only a bare name is sure to be read as a host.
		if flaw := host.ParseHost(s, nil); flaw != hosts.OK {
			return nil, errors.New("the host " + flaw.String())
		}
	} else if _, flaw := host.ParseURL(s, nil); flaw != hosts.OK {
		return nil, errors.New("the URL " + flaw.String())
	}
	return host, nil
}
