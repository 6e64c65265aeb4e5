// Package shell splits a Bash line into its simple commands, and matches those
// against rules. It is the only package that imports the Bash parser.
//
// An allow must be sure of what runs, and an ask or a deny only suspect it. Errors
// never quote the line.
package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// The limits on a line. The scripts inside it count towards its size.
const (
	MaxSize  = 256 << 10
	maxDepth = 200 // of the syntax tree, with scripts; lists and pipes do not count
)

var (
	errTooLarge  = fmt.Errorf("the command is longer than the limit of %d KiB", MaxSize>>10)
	errTooDeep   = errors.New("the command is nested too deeply")
	errNoCommand = errors.New("the line has no command")
	// Bash takes a carriage return for a letter, and the parser for a space.
	errControl = errors.New("the command has a NUL or a carriage return")
)

// Line is a parsed line.
type Line struct {
	Commands []Command
	// sets lists the variables that the line may set.
	sets []string
	// opaque is set when the line may set or run more than shows: it defines a
	// function, or has Bash evaluate a value as code.
	opaque bool
}

// Command is one simple command.
type Command struct {
	words []word
	// wrapped lists what the command runs in turn, such as the rest of a sudo.
	wrapped [][]word
	// redirected is set when it, or a block around it, reads or writes a file.
	redirected bool
	// Incidental is set for a shell that stands for its script, and for a plain
	// declaration. Neither needs to be allowed, though a rule can deny it.
	Incidental bool
	isShell    bool
}

// Parse reads a Bash line.
func Parse(line string) (*Line, error) {
	w := walker{Line: &Line{Commands: make([]Command, 0, 4)}, budget: new(4 * MaxSize)}
	if len(line) > MaxSize {
		return nil, errTooLarge
	}
	w.script(line, syntax.LangBash)
	return w.finish()
}

// FromWords reads a command that is run without a shell.
func FromWords(texts []string) (*Line, error) {
	w := walker{Line: &Line{}, budget: new(4 * MaxSize)}
	words, size := make([]word, len(texts)), 0
	for i, text := range texts {
		if strings.Contains(text, hole) {
			return nil, errControl
		}
		words[i], size = word{text: text}, size+len(text)+1
	}
	if size > MaxSize {
		return nil, errTooLarge
	}
	if len(words) > 0 {
		w.command(words)
	}
	return w.finish()
}

func (w *walker) finish() (*Line, error) {
	if w.err != nil {
		return nil, w.err
	}
	if !slices.ContainsFunc(w.Commands, func(c Command) bool { return !c.Incidental && c.words != nil }) {
		// With nothing else to decide by, a declaration counts in full.
		for i := range w.Commands {
			w.Commands[i].Incidental = w.Commands[i].isShell
		}
		if !slices.ContainsFunc(w.Commands, func(c Command) bool { return !c.Incidental && c.words != nil }) {
			return nil, errNoCommand
		}
	}
	return w.Line, nil
}

type parser struct {
	*syntax.Parser
	input strings.Reader
}

var parsers = sync.Pool{New: func() any { return &parser{Parser: syntax.NewParser()} }}

func parse(script string, dialect syntax.LangVariant) (*syntax.File, error) {
	if strings.IndexByte(script, 0) >= 0 || strings.IndexByte(script, '\r') >= 0 {
		return nil, errControl
	}
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	syntax.Variant(dialect)(p.Parser)
	p.input.Reset(script)
	file, err := p.Parse(&p.input, "")
	if at, ok := errors.AsType[syntax.ParseError](err); ok {
		return nil, fmt.Errorf("the command does not parse as Bash, at %s", at.Pos)
	}
	if err != nil {
		return nil, errors.New("the command does not parse as Bash")
	}
	return file, nil
}
