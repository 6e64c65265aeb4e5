package toolengine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/decision"
	"github.com/bylaw/bylaw/internal/engine/fileengine"
	"github.com/bylaw/bylaw/internal/match/shell"
	"github.com/bylaw/bylaw/internal/match/toolargs"
	"github.com/bylaw/bylaw/internal/match/touch"
	"github.com/bylaw/bylaw/policy/verdict"
)

// AskedPart is one part of a call, and a rule that asks about it. A grant covers a call if it
// has each of the call's parts.
type AskedPart struct {
	Ask verdict.Decision
	// What names a command, or the use of a folder. It is empty for the whole call. Stored
	// grants hold this text, so a change in its wording ends them.
	What string
}

// The limits on a call that a grant can cover.
const (
	maxGrantedCommands = 256
	maxAskedParts      = 1000
)

// AskedParts splits a call that needs approval into the parts that rules ask about. A command
// that no rule asks about has none. It returns nil for a call that no grant can cover, since
// something about it is in doubt.
func (x *Index) AskedParts(selection *engine.Selection, call *Call) []AskedPart {
	q := newQuery(call.Name)
	if !q.wellFormed() {
		return nil
	}
	defer q.release()
	s := splitter{index: x, query: &q, selection: selection, call: call, evaluator: x.evaluatorFor(&q, selection, call), seen: map[AskedPart]bool{}}
	all := s.toolAsks()
	if x.mayTouch(call) {
		refusals := engine.Refusals{ListsAsks: true}
		refusals = x.checkTouches(&q, selection, call, refusals)
		all = append(all, refusals.Listed...)
	}
	if slices.ContainsFunc(all, func(ask *decision.Reason) bool { return ask.Cause() != "" }) || !s.split() {
		return nil
	}
	// An ask that belongs to no part would be lifted unseen.
	for _, ask := range countedBeside(all, false) {
		rule := ask.Decide(call.Name, 0)
		if !slices.ContainsFunc(s.parts, func(part AskedPart) bool { return decision.Decision(part.Ask).Origin() == rule.Origin() }) {
			return nil
		}
	}
	return s.parts
}

// splitter collects a call's parts. Its methods report false where the call is in doubt.
type splitter struct {
	index     *Index
	query     *query
	selection *engine.Selection
	call      *Call
	evaluator *evaluator

	parts []AskedPart
	seen  map[AskedPart]bool
	// unevaluated is set if, in the latest toolAsks, a document asked that has a rule which could not
	// be evaluated.
	unevaluated bool
}

// toolAsks returns the asks of the tools sections and the preferences.
func (s *splitter) toolAsks() []*decision.Reason {
	s.evaluator.asks = nil
	s.unevaluated = s.index.listToolAsks(s.query, s.selection, s.call)
	return s.evaluator.asks
}

func (s *splitter) split() bool {
	e := s.evaluator
	if !s.readScripts() {
		return false
	}
	named, known := s.fileAsks(e.describedFiles(), 0, len(e.described.Files))
	if !known {
		return false
	}
	for _, file := range named {
		s.add(file.rule, file.what)
	}
	if len(e.scripts) == 0 {
		for _, ask := range countedBeside(s.toolAsks(), named != nil) {
			s.add(ask, "")
		}
	}
	for _, script := range e.scripts {
		for number := range script.line.Commands {
			if !s.splitCommand(script, number) {
				return false
			}
		}
	}
	return !s.unevaluated && len(s.parts) <= maxAskedParts
}

// readScripts parses each line of the call. A tool that nothing describes is taken for a shell
// if it has a command.
func (s *splitter) readScripts() bool {
	e := s.evaluator
	e.readDescribed()
	if e.describedErr != nil && slices.ContainsFunc(e.tools, (*toolargs.Tool).IsShell) {
		return false
	}
	for i := range e.described.Scripts {
		e.parse(&e.described.Scripts[i])
	}
	if object, err := e.in.Args.Object(); err == nil && e.tools[0].IsGuess() {
		for _, name := range [...]string{"command", "cmd"} {
			arg, err := object.Get(name)
			if err == nil && (arg.Kind() == '"' || arg.Kind() == '[') {
				_, err = e.parseArgument(name, arg)
			}
			if err != nil {
				return false
			}
		}
	}
	return !slices.ContainsFunc(e.scripts, func(one *script) bool { return one.err != nil || len(one.line.Commands) > maxGrantedCommands })
}

func (s *splitter) splitCommand(from *script, number int) bool {
	e, command := s.evaluator, &from.line.Commands[number]
	touched := from.files(e.followLinks)
	first := from.firstFile[number]
	files, known := s.fileAsks(touched, first, first+len(command.Files))
	if !known {
		return false
	}
	e.only = command
	asks := s.toolAsks()
	e.only = nil
	if command.Incidental {
		// A wrapper that is seen through meets only the rules that name it.
		asks = slices.DeleteFunc(asks, func(ask *decision.Reason) bool { return !ask.HasMatch() })
	} else if s.unevaluated {
		return false
	}
	s.unevaluated = false
	if len(asks) == 0 && files == nil {
		return true
	}
	action, known := from.line.Action(number, e.programs)
	if !known {
		return false
	}
	for _, file := range files {
		s.add(file.rule, action+", "+file.what)
	}
	reaches, known := reachOf(command, from)
	for _, ask := range countedBeside(asks, files != nil) {
		s.add(ask, action)
		for _, reach := range reaches {
			s.add(ask, action+", "+reach)
		}
	}
	return known || len(asks) == 0
}

// reachOf names the hosts that a command reaches, and the files that the shell opens for it.
func reachOf(command *shell.Command, from *script) (reaches []string, known bool) {
	for _, host := range command.Hosts {
		// The action of a command with such a host has all its words.
		if host.Computed {
			continue
		}
		name, err := readHost(host.Target)
		if err != nil {
			return nil, false
		}
		reaches = append(reaches, "reaching "+strings.ToLower(name.Name))
	}
	for _, file := range command.Files {
		if !file.Redirect {
			continue
		}
		if file.Computed || file.Glob {
			return nil, false
		}
		folders := from.folders
		if file.Dir != "" {
			folders.Cwd, _ = folders.Resolve(file.Dir) // the file is then named as written
		}
		name, err := folders.Resolve(file.Path)
		if err != nil {
			name = strings.TrimPrefix(file.Dir+"\n"+file.Path, "\n")
		}
		direction := "with its input from "
		if file.Access&touch.Write != 0 {
			direction = "with its output to "
		}
		reaches = append(reaches, direction+strconv.Quote(name))
	}
	return reaches, true
}

// fileAsk is a rule of a files section that asks about the use of a folder.
type fileAsk struct {
	rule *decision.Reason
	what string
}

var accessVerbs = [...]string{touch.Read: "reading", touch.Write: "writing"}

// fileAsks returns the asks about the files with some numbers.
func (s *splitter) fileAsks(touched *fileengine.Touched, from, to int) (asks []fileAsk, known bool) {
	for file := from; file < to && s.index.files != nil; file++ {
		for _, access := range [...]touch.Access{touch.Read, touch.Write} {
			refusals := engine.Refusals{ListsAsks: true}
			for _, layer := range s.selection.Layers() {
				s.index.files.CheckOne(layer.Bank, layer.Enforced, touched, file, access, &refusals)
			}
			if refusals.Listed == nil {
				continue
			}
			folders, known := touched.FoldersOf(file)
			if !known || len(folders) == 0 {
				return nil, false
			}
			for _, folder := range folders {
				where := " in "
				if folder.Below {
					where = " anywhere below "
				}
				for _, rule := range refusals.Listed {
					asks = append(asks, fileAsk{rule, accessVerbs[access] + where + strconv.Quote(folder.Path)})
				}
			}
		}
	}
	return asks, true
}

func (s *splitter) add(ask *decision.Reason, what string) {
	part := AskedPart{verdict.Decision(ask.Decide(s.call.Name, 0)), what}
	if !s.seen[part] {
		s.seen[part] = true
		s.parts = append(s.parts, part)
	}
}

// countedBeside leaves out the preferences that give way to a policy's ask, as an approval does.
func countedBeside(asks []*decision.Reason, filesAsk bool) []*decision.Reason {
	byPolicy := func(ask *decision.Reason) bool { return ask.Decide("", 0).Origin().Author == verdict.ByPolicy }
	if !filesAsk && !slices.ContainsFunc(asks, byPolicy) {
		return asks
	}
	return slices.DeleteFunc(slices.Clone(asks), func(ask *decision.Reason) bool {
		return !byPolicy(ask) && (ask.Terms() == nil || ask.Terms().Approvers == nil)
	})
}
