package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// walker collects the commands of a line, and what else it does.
type walker struct {
	*Line
	err error
	// budget is how many more bytes of scripts and wrapped words may be read.
	budget     *int
	depth      int
	redirected bool
	visit      func(syntax.Node) bool
}

func (w *walker) spend(bytes int) bool {
	if *w.budget -= bytes; *w.budget < 0 && w.err == nil {
		w.err = errTooLarge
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
	for _, stmt := range file.Stmts {
		w.statement(stmt)
	}
}

func (w *walker) descend() bool {
	if w.depth++; w.depth > maxDepth && w.err == nil {
		w.err = errTooDeep
	}
	return w.err == nil
}

func (w *walker) walk(node syntax.Node) {
	if w.visit == nil {
		w.visit = w.enter
	}
	syntax.Walk(node, w.visit)
}

func (w *walker) statement(stmt *syntax.Stmt) {
	outer, first := w.redirected, len(w.Commands)
	toFile := slices.ContainsFunc(stmt.Redirs, isFile)
	w.redirected = outer || toFile
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		w.statement(cmd.X)
		w.statement(cmd.Y)
	case *syntax.CallExpr:
		w.call(cmd)
	default:
		w.walk(cmd)
	}
	if toFile && !slices.ContainsFunc(w.Commands[first:], func(c Command) bool { return !c.Incidental }) {
		// A redirection with no command still empties or reads its file.
		w.Commands = append(w.Commands, Command{redirected: true})
	}
	w.redirected = outer
	for _, r := range stmt.Redirs {
		// "{name}>" stores a descriptor in a variable.
		w.opaque = w.opaque || r.N != nil && strings.HasPrefix(r.N.Value, "{")
		w.walk(r)
	}
}

func isFile(r *syntax.Redirect) bool {
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc {
		return false
	}
	target := readWord(r.Word)
	isDescriptor := (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && descriptor.MatchString(target.text)
	return !isDescriptor && target.text != "/dev/null"
}

var descriptor = regexp.MustCompile(`^(\d+-?|-)$`)

func (w *walker) call(call *syntax.CallExpr) {
	for _, assign := range call.Assigns {
		w.walk(assign)
	}
	if len(call.Args) == 0 {
		return
	}
	words := make([]word, len(call.Args))
	for i, arg := range call.Args {
		words[i] = readWord(arg)
	}
	w.command(words)
	for i, arg := range call.Args {
		if words[i].shape != literal {
			w.walk(arg)
		}
	}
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
	switch node := node.(type) {
	case *syntax.Stmt:
		w.statement(node)
		w.depth--
		return false
	case *syntax.Assign:
		if node.Name != nil {
			w.sets = append(w.sets, node.Name.Value)
		}
	case *syntax.WordIter:
		w.sets = append(w.sets, node.Name.Value)
	case *syntax.DeclClause:
		w.declaration(node)
	case *syntax.ParamExp:
		if node.Exp != nil && node.Param != nil && (node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull) {
			w.sets = append(w.sets, node.Param.Value)
		}
	}
	w.opaque = w.opaque || hidesCode(node)
	return true
}

func (w *walker) declaration(clause *syntax.DeclClause) {
	words, plain := []word{{text: clause.Variant.Value}}, len(clause.Args) > 0
	for _, arg := range clause.Args {
		switch {
		case arg.Name != nil && arg.Naked:
			words = append(words, word{text: arg.Name.Value})
		case arg.Name != nil:
			words = append(words, word{arg.Name.Value + "=" + hole, computed})
		case arg.Value != nil:
			// An option can make a name a reference, and a computed word be any name.
			words, plain, w.opaque = append(words, readWord(arg.Value)), false, true
		}
	}
	// Without a value, "declare x" prints or hides a variable.
	w.Commands = append(w.Commands, Command{words: words, redirected: w.redirected, Incidental: plain && !w.redirected})
}

// hidesCode reports whether a node can run or set what the line does not show.
// Bash evaluates any name in arithmetic, and runs substitutions in its value.
func hidesCode(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.FuncDecl, *syntax.CoprocClause, *syntax.LetClause, *syntax.CStyleLoop, *syntax.ExtGlob:
		return true
	case *syntax.ForClause:
		return node.Select
	case *syntax.ArithmExp:
		return !constant(node.X)
	case *syntax.ArithmCmd:
		return !constant(node.X)
	case *syntax.Assign:
		return !constant(node.Index)
	case *syntax.ArrayElem:
		return !constant(node.Index)
	case *syntax.CmdSubst:
		return node.TempFile || node.ReplyVar || node.Backquotes && slices.ContainsFunc(node.Stmts, hasEscape)
	case *syntax.UnaryTest:
		return node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar
	case *syntax.BinaryTest:
		return comparesNumbers(node.Op) && (!constant(node.X) || !constant(node.Y))
	case *syntax.ParamExp:
		return expansionHidesCode(node)
	}
	return false
}

func comparesNumbers(op syntax.BinTestOperator) bool {
	return slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, op)
}

func expansionHidesCode(p *syntax.ParamExp) bool {
	index, _ := p.Index.(*syntax.Word)
	wholeArray := index != nil && (index.Lit() == "@" || index.Lit() == "*")
	switch {
	case p.Excl, p.Flags != nil, p.NestedParam != nil, p.Param == nil, !wholeArray && !constant(p.Index):
		return true
	case p.Slice != nil:
		return !constant(p.Slice.Offset) || !constant(p.Slice.Length)
	case p.Repl != nil:
		return hasQuote(p.Repl.Orig) || hasQuote(p.Repl.With)
	}
	return p.Exp != nil && (p.Exp.Op == syntax.OtherParamOps || hasQuote(p.Exp.Word))
}

// hasQuote finds single quotes inside ${...}, which within double quotes are
// plain characters to Bash, so that a substitution between them runs.
func hasQuote(w *syntax.Word) bool {
	return w != nil && slices.ContainsFunc(w.Parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			return true
		case *syntax.Lit:
			return strings.ContainsAny(part.Value, "'(")
		}
		return false
	})
}

// hasEscape finds backslashes in backquotes, which Bash strips by rules of its own.
func hasEscape(stmt *syntax.Stmt) (found bool) {
	for node := range syntax.Preorder(stmt) {
		switch node := node.(type) {
		case *syntax.Lit:
			found = strings.Contains(node.Value, `\`)
		case *syntax.SglQuoted:
			found = strings.ContainsAny(node.Value, "\\`")
		case *syntax.CmdSubst:
			found = node.Backquotes
		}
		if found {
			return true
		}
	}
	return false
}

// constant reports whether arithmetic, if there is any, has only numbers in it.
func constant(node syntax.Node) bool {
	switch node := node.(type) {
	case nil:
		return true
	case *syntax.BinaryArithm:
		return constant(node.X) && constant(node.Y)
	case *syntax.UnaryArithm:
		return constant(node.X)
	case *syntax.ParenArithm:
		return constant(node.X)
	case *syntax.Word:
		if p, ok := node.Parts[0].(*syntax.ParamExp); ok && len(node.Parts) == 1 && p.Short && p.Param != nil {
			return p.Param.Value == "?" || p.Param.Value == "#"
		}
		return node.Lit() != "" && strings.Trim(node.Lit(), "-0123456789") == ""
	}
	return false
}
