// Package cond compiles and evaluates the CEL of a rule's "when". It is the only
// package that imports CEL.
package cond

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/read/args"
	"github.com/bylaw/bylaw/internal/text"
)

// The limits on a condition. A unit of cost is about one step of a loop.
const (
	MaxSize = 8 << 10
	MaxCost = 100_000
)

// The limits on all the conditions of one call together. Without them, a document of many
// costly conditions would keep each decision busy for minutes.
const (
	maxCallCost      = 20 * MaxCost
	maxCallMatchWork = 32 * maxMatchWork
)

// Condition is a compiled condition. It is safe for concurrent use.
type Condition struct {
	// literals holds the names and text in the condition, which an error may repeat.
	literals []string
	program  interpreter.InterpretableV2
	// countsSteps is set where the size of the arguments does not bound the work.
	countsSteps bool
	// direct is set for a condition that can usually do without the program.
	direct test
	// deferred is set in place of all the above, for a condition that has yet to be compiled.
	deferred func() (*Condition, error)
	// ReadsSubject is set when the condition may need [Input.Subject].
	ReadsSubject bool
}

// Compile checks a condition. The error ends a sentence that begins with "when".
func Compile(source string) (*Condition, error) {
	if cache := processCache.Load(); cache != nil {
		return compileWithCache(source, *cache)
	}
	return compile(source)
}

func compile(source string) (*Condition, error) {
	checked, err := check(source)
	if err != nil {
		return nil, err
	}
	if kind := outputType(checked).Kind(); kind != types.BoolKind && kind != types.DynKind {
		return nil, fmt.Errorf("gives a %s, but must be boolean; compare it with something", outputType(checked))
	}
	c, err := plan(checked, arithmetic{})
	if err != nil {
		return nil, err
	}
	c.direct = compileTest(checked.Expr())
	return c, nil
}

func outputType(checked *ast.AST) *types.Type { return checked.GetType(checked.Expr().ID()) }

// plan makes a checked expression ready to run.
func plan(checked *ast.AST, numbers arithmetic) (_ *Condition, err error) {
	c := new(Condition)
	var unbounded bool
	ast.PostOrderVisit(checked.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		c.ReadsSubject = c.ReadsSubject || e.AsIdent() == "subject"
		if literal, ok := e.AsLiteral().(types.String); ok || e.Kind() == ast.SelectKind {
			c.literals = append(c.literals, string(literal)+e.AsSelect().FieldName())
		}
		unbounded = unbounded || mayOutgrowInput(e)
		if err == nil {
			err = checkToolCase(e)
		}
	}))
	if err != nil {
		return nil, err
	}
	options := []interpreter.PlannerOption{interpreter.CustomDecoratorV2(compareStrictly), interpreter.CustomDecoratorV2(numbers.decorate)}
	// Counting steps takes time, so it is done only where the size of the arguments does not
	// already bound the work.
	if unbounded {
		c.countsSteps = true
		options = append(options, interpreter.CustomDecoratorV2(countSteps))
	}
	options = append(options, interpreter.Optimize())
	if c.program, err = environment().interpreter.NewInterpretable(checked, options...); err != nil {
		return nil, errors.New("does not compile: " + text.Line(err.Error()))
	}
	return c, nil
}

// maxComputedKeys bounds the checker's work, which can double with each: the type of
// {a: a} is twice the size of a's.
const maxComputedKeys = 4

func check(source string) (*ast.AST, error) {
	if len(source) > MaxSize {
		return nil, fmt.Errorf("is longer than the limit of %d KiB; split it among several rules", MaxSize>>10)
	}
	written := common.NewTextSource(source)
	parsed, issue := environment().parse(written)
	if issue != nil {
		return nil, describeIssue(issue)
	}
	computed := 0
	ast.PostOrderVisit(parsed.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		for _, entry := range e.AsMap().Entries() {
			if entry.AsMapEntry().Key().Kind() != ast.LiteralKind {
				computed++
			}
		}
	}))
	if computed > maxComputedKeys {
		return nil, fmt.Errorf("builds maps with more than the limit of %d computed keys", maxComputedKeys)
	}
	checked, issue := environment().check(parsed, written)
	if issue != nil {
		return nil, describeIssue(issue)
	}
	return checked, nil
}

func describeIssue(issue *common.Error) error {
	message := text.Line(strings.TrimSuffix(issue.Message, " (in container '')"))
	if name, ok := strings.CutPrefix(message, "undefined field '"); ok {
		message += text.Suggest(strings.TrimSuffix(name, "'"), fieldNames)
	} else if name, ok := strings.CutPrefix(message, "undeclared reference to '"); ok {
		message += text.Suggest(strings.TrimSuffix(name, "'"), []string{"args", "context", "subject", "tool"})
	}
	return fmt.Errorf("does not compile, at its character %d: %.400s", max(0, issue.Location.Column())+1, message)
}

func mayOutgrowInput(e ast.Expr) bool {
	return e.Kind() == ast.ComprehensionKind || e.AsCall().FunctionName() == operators.Add
}

// checkToolCase refuses a comparison that could never hold, since the parts of
// a tool's name are given in lower case.
func checkToolCase(e ast.Expr) error {
	if e.Kind() != ast.CallKind {
		return nil
	}
	operands := e.AsCall().Args()
	if e.AsCall().IsMemberFunction() {
		operands = append([]ast.Expr{e.AsCall().Target()}, operands...)
	}
	var aboutTool bool
	var capitals string
	for _, operand := range operands {
		aboutTool = aboutTool || isLowerCase(operand)
		for _, item := range append([]ast.Expr{operand}, operand.AsList().Elements()...) {
			if literal, ok := item.AsLiteral().(types.String); ok && fold.Lower(string(literal)) != string(literal) {
				capitals = string(literal)
			}
		}
	}
	// In a regular expression, a capital may be a class or ignore its case.
	if e.AsCall().FunctionName() == overloads.Matches && strings.ContainsAny(capitals, `\[(`) {
		return nil
	}
	if aboutTool && capitals != "" {
		return fmt.Errorf("sees a tool's name and a run in lower case; write %s", text.Quote(fold.Lower(capitals)))
	}
	return nil
}

func isLowerCase(e ast.Expr) bool {
	if e.Kind() != ast.SelectKind {
		return false
	}
	of := e.AsSelect().Operand().AsIdent()
	return of == "tool" || of == "subject" && e.AsSelect().FieldName() == "run"
}

// Eval returns whether the condition holds, or why that cannot be told. The error
// names no argument's value.
func (c *Condition) Eval(in *Input) (bool, error) {
	if c.direct != nil {
		if holds, ok := c.direct(in); ok {
			return holds, nil
		}
	}
	if c.deferred != nil {
		compiled, err := c.deferred()
		if err != nil {
			return false, errors.New("it does not compile")
		}
		return compiled.Eval(in)
	}
	return c.interpret(in)
}

func (c *Condition) interpret(in *Input) (bool, error) {
	value, err := c.run(in)
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, errors.New("its result is not true or false")
	}
	return bool(holds), nil
}

func (c *Condition) run(in *Input) (ref.Val, error) {
	allowance := meter{steps: math.MaxInt, matching: min(maxMatchWork, maxCallMatchWork-in.spent.matching)}
	if c.countsSteps {
		allowance.steps = min(MaxCost, maxCallCost-in.spent.steps)
	}
	in.meter = allowance
	value, err := execute(c.program, in)
	if c.countsSteps {
		in.spent.steps += allowance.steps - max(0, in.meter.steps)
	}
	in.spent.matching += allowance.matching - max(0, in.meter.matching)
	if err != nil {
		return nil, c.describe(err)
	}
	return value, nil
}

// describe puts CEL's errors, which may quote values, into literals that do not.
func (c *Condition) describe(err error) error {
	if safe, ok := errors.AsType[args.Error](err); ok {
		return safe
	}
	if key, ok := errors.AsType[ambiguousKey](err); ok {
		return errors.New(c.nameKey(string(key)) + " " + args.ErrAmbiguous.Error())
	}
	if _, ok := errors.AsType[interpreter.EvalCancelledError](err); ok {
		return errCost
	}
	if key, ok := strings.CutPrefix(err.Error(), "no such key: "); ok {
		return errors.New(c.nameKey(key) + " is missing")
	}
	if strings.HasPrefix(err.Error(), "no such overload") {
		return errors.New("a value " + args.ErrType.Error())
	}
	return errors.New("a value is out of range, or cannot be converted")
}

// nameKey names a key only if the condition's author wrote it, since any other could be a secret.
func (c *Condition) nameKey(key string) string {
	if key != "" && slices.Contains(c.literals, key) {
		return "the key " + text.Quote(key)
	}
	return "a key"
}
