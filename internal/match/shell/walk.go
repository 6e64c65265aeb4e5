package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/bylaw/bylaw/internal/match/programs"
	"github.com/bylaw/bylaw/internal/match/shell/word"
)

// walker collects the commands of a line, and what else it does. It keeps its memory from
// one line to the next.
type walker struct {
	progress
	reader   programs.Reader
	expander expander
	visit    func(syntax.Node) bool
}

// progress is where a walker is in one line.
type progress struct {
	*Line
	err error
	// budget is how many more bytes of scripts and wrapped words may be read.
	budget int
	depth  int
	// places is the next command's [Runs.Place].
	places int32
	source source
	words  []word.Word

	// states lists how the shell may stand. After a command, it is for its success, and
	// failed for its failure.
	states, failed []state
	// lastDirs holds the folders of the states dirsFor.
	dirsFor  []state
	lastDirs []string
	// changes lists the variables that have been assigned, and moves counts changes of folder.
	changes []string
	moves   int
	// wanders is set once a function or a trap may change the folder at any time.
	wanders bool
	set     settings
	// env lists the variables that a command gets here, and everSet all that any does.
	env, everSet *names

	// mixesDescriptors is set once an output may be a file that was opened for reading.
	mixesDescriptors bool

	// The rest is what is around the command.
	redirects redirects
	runner    *runner
	// withinText is set inside a statement whose input is a here-document or a here-string.
	withinText bool
	// included is as in programs.Run.
	included bool
	// deferred is set within a trap, and defers once there has been one.
	deferred, defers bool
	powerShell       bool
}

// fail keeps the first error that is not nil.
func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *walker) spend(bytes int) bool {
	w.budget -= bytes
	if w.budget < 0 {
		w.fail(errTooMuch)
	}
	return w.err == nil
}

func (w *walker) script(script string, dialect syntax.LangVariant) {
	if !w.spend(len(script)) {
		return
	}
	file, err := parse(script, dialect)
	if err != nil {
		w.err = err
		return
	}
	if dialect == syntax.LangBash {
		w.trees = append(w.trees, tree{script, file})
	}
	outer := w.source
	w.source = newSource(script, dialect)
	w.list(file.Stmts)
	if w.source.marks != nil {
		w.fail(w.source.doubt())
	}
	w.source = outer
}

// descend goes a level deeper, and reports whether to go on. The caller comes back up.
func (w *walker) descend() bool {
	w.depth++
	if w.depth > maxDepth {
		w.fail(errTooDeep)
	}
	return w.err == nil
}

// walk finds the commands inside a word, a test or arithmetic.
func (w *walker) walk(node syntax.Node) {
	if w.visit == nil {
		w.visit = w.enter
	}
	syntax.Walk(node, w.visit)
}

// enter is called before each node's children, and with nil after them.
func (w *walker) enter(node syntax.Node) bool {
	if node == nil {
		w.depth--
		return true
	}
	if !w.descend() {
		return false
	}
	w.check(node)
	switch node := node.(type) {
	case *syntax.CmdSubst:
		w.substitution(node, node.Stmts)
	case *syntax.ProcSubst:
		w.substitution(node, node.Stmts)
	case *syntax.Stmt:
		w.statement(node, input{})
		w.settle()
	case *syntax.ParamExp:
		if node.Exp != nil && node.Param != nil && (node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull) {
			w.assigned(node.Param.Value, false)
		}
		return true
	default:
		return true
	}
	w.depth--
	return false
}

// check notes what a node may hide, or may be to a shell that it is not to the parser.
func (w *walker) check(node syntax.Node) {
	w.fail(w.source.misread(node))
	if w.source.marks != nil {
		w.source.note(node)
	}
	w.opaque = w.opaque || hidesCode(node)
}

func (w *walker) substitution(node syntax.Node, stmts []*syntax.Stmt) {
	w.source.heredocs.substitution(node, stmts)
	outer := w.fork()
	w.nested(stmts)
	w.join(outer)
}

// parent is what a subshell cannot change.
type parent struct {
	states         []state
	env            *names
	changes, moves int
}

// fork begins a subshell, and join ends it.
func (w *walker) fork() parent { return parent{w.states, w.env, len(w.changes), w.moves} }

func (w *walker) join(p parent) {
	w.states, w.failed, w.env, w.changes, w.moves = p.states, p.states, p.env, w.changes[:p.changes], p.moves
}

// list walks statements, and leaves the states of the last.
func (w *walker) list(stmts []*syntax.Stmt) {
	w.failed = w.states
	for _, stmt := range stmts {
		w.settle()
		w.statement(stmt, input{})
	}
}

// nested is list for the statements inside another.
func (w *walker) nested(stmts []*syntax.Stmt) {
	if w.descend() {
		w.list(stmts)
	}
	w.depth--
}

// reachable gives states to what follows an exit, whose commands are decided all the same.
func (w *walker) reachable() {
	if len(w.states) == 0 {
		w.states = anywhere(start)
	}
	w.failed = w.states
}

func (w *walker) statement(stmt *syntax.Stmt, in input) {
	if w.err != nil {
		return
	}
	w.reachable()
	before, outer, first := w.fork(), w.redirects, len(w.Commands)
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if isCall {
		// A command's substitutions do not get its redirections.
		w.substitutions(call)
	}
	opens := len(stmt.Redirs) > 0 && w.open(stmt, &in)
	withinText := w.withinText
	w.withinText = withinText || in.text != nil || in.pipedText != nil
	if isCall {
		w.call(call, in)
	} else if stmt.Cmd != nil {
		w.compound(stmt.Cmd)
	}
	if opens && !needsAllow(w.Commands[first:]) {
		// A redirection with no command still empties or reads its file.
		w.add(nil)
	}
	w.redirects, w.withinText = outer, withinText
	if len(stmt.Redirs) > 0 {
		end := len(w.Commands)
		w.walkRedirects(stmt.Redirs, before.states)
		w.startAfterRest(first, end)
	}
	if stmt.Negated {
		w.states, w.failed = w.failed, w.states
	}
	if stmt.Background || stmt.Coprocess || stmt.Disown {
		w.join(before)
	}
}

// chain walks a list or a pipe, whose tree is as deep as it is long, in a loop.
func (w *walker) chain(last *syntax.BinaryCmd) {
	links := append(make([]*syntax.BinaryCmd, 0, 8), last)
	first := last.X
	for {
		link, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || len(first.Redirs) > 0 || first.Negated {
			break
		}
		links, first = append(links, link), link.X
	}
	before := w.fork()
	w.statement(first, input{})
	previous := first
	for _, link := range slices.Backward(links) {
		succeeded, failed := w.states, w.failed
		switch link.Op {
		case syntax.AndStmt:
			w.statement(link.Y, input{})
			w.failed = union(failed, w.failed)
		case syntax.OrStmt:
			w.states = failed
			w.statement(link.Y, input{})
			w.states = union(succeeded, w.states)
		default:
			w.pipeInto(link.Y, before, w.printedText(previous))
		}
		previous = link.Y
	}
}

// pipeInto walks a later part of a pipe. Each part is a subshell, but in some shells the last is not.
func (w *walker) pipeInto(stmt *syntax.Stmt, before parent, text *syntax.Redirect) {
	if clause, ok := stmt.Cmd.(*syntax.TimeClause); ok {
		w.fail(timed(clause, true))
	}
	w.join(before)
	w.statement(stmt, input{piped: true, pipedText: text})
	w.failed = union(before.states, w.failed)
	w.settle()
}

// substitutions walks the commands inside a command's words.
func (w *walker) substitutions(call *syntax.CallExpr) {
	for _, arg := range call.Args {
		if w.source.marks != nil || !isInert(arg) {
			w.walk(arg)
		}
	}
}

func (w *walker) call(call *syntax.CallExpr, in input) {
	if len(call.Args) == 0 {
		for _, a := range call.Assigns {
			w.walk(a)
			if a.Name != nil {
				w.assign(a, false)
			}
		}
		return
	}
	states, env := w.states, w.env
	// The words are expanded before the assignments are made.
	words, varies := w.expandAll(call.Args, &states[0])
	secret := w.expander.secret
	others := w.otherForms(call.Args, varies)
	for _, a := range call.Assigns {
		w.walk(a)
		// In "IFS= read", the variable only tells the builtin where to split.
		if a.Name != nil && (a.Name.Value != "IFS" || call.Args[0].Lit() != "read") {
			w.assigned(a.Name.Value, true)
		}
	}
	given, first := w.env, len(w.Commands)
	if others == nil {
		w.command(words, w.dirs(), in)
	} else {
		w.commandPerState(append([][]word.Word{words}, others...), states, call.Assigns, in)
	}
	for i := first; secret && i < len(w.Commands); i++ {
		w.Commands[i].readOnly = false
	}
	// With no words left, the assignments are the shell's own.
	if w.env == given && others == nil && len(words) > 0 && !isSpecialBuiltin(words[0].Text) {
		w.env = env
	}
}

// otherForms returns a command's words in each state but the first, if they vary.
func (w *walker) otherForms(args []*syntax.Word, varies bool) (forms [][]word.Word) {
	for i := 1; varies && i < len(w.states); i++ {
		words, _ := w.expandAll(args, &w.states[i])
		if !w.spend(costOf(words)) {
			return nil
		}
		forms = append(forms, words)
	}
	return forms
}

// commandPerState adds a command once for each form that its words take.
func (w *walker) commandPerState(forms [][]word.Word, states []state, assigns []*syntax.Assign, in input) {
	var succeeded, failed []state
	done := make([]bool, len(forms))
	readings := w.beginAlternatives()
	defer readings.finish(w)
	for i := 0; i < len(forms) && w.err == nil; i++ {
		if done[i] {
			continue
		}
		w.states = nil
		for j := i; j < len(forms); j++ {
			if slices.Equal(forms[i], forms[j]) {
				w.states, done[j] = append(w.states, states[j]), true
			}
		}
		w.failed = w.states
		for _, a := range assigns {
			if a.Name != nil {
				w.forget(a.Name.Value)
			}
		}
		readings.next(w)
		w.command(forms[i], w.dirs(), in)
		succeeded, failed = union(succeeded, w.states), union(failed, w.failed)
	}
	w.states, w.failed = succeeded, failed
}

// costOf returns what words add to the work, since every rule reads them.
func costOf(words []word.Word) (cost int) {
	for i := range words {
		cost += 4 + len(words[i].Text)/8
	}
	return cost
}
