package cond

import (
	"regexp"
	"regexp/syntax"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/bylaw/bylaw/internal/args"
)

const errCost args.Error = "it is over its cost limit"

// maxMatchWork bounds a text's length times its pattern's size, which is the most
// that a match can take. CEL would charge for one only once it had run.
const maxMatchWork = 1 << 25

type pattern struct {
	*regexp.Regexp
	size int
}

func compilePattern(v ref.Val) (pattern, error) {
	source, ok := v.(types.String)
	if !ok || len(source) > MaxSize {
		return pattern{}, args.Error("a pattern is not text, or is too long")
	}
	compiled, err := regexp.Compile(string(source))
	if err != nil {
		return pattern{}, args.Error("a pattern is not a valid regular expression")
	}
	parsed, _ := syntax.Parse(string(source), syntax.Perl) // it has just compiled
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return pattern{}, err
	}
	return pattern{compiled, len(program.Inst)}, nil
}

// boundedMatches returns "matches" for a pattern, which is compiled now if it is fixed.
func boundedMatches(operand interpreter.InterpretableV2) func(...ref.Val) ref.Val {
	compile := compilePattern
	if fixed, ok := operand.(interpreter.InterpretableConst); ok {
		p, err := compilePattern(fixed.Value())
		compile = func(ref.Val) (pattern, error) { return p, err }
	}
	return func(v ...ref.Val) ref.Val {
		p, err := compile(v[1])
		s, isText := v[0].(types.String)
		switch {
		case err != nil:
			return types.WrapErr(err)
		case !isText:
			return types.MaybeNoSuchOverloadErr(v[0])
		case len(s)*p.size > maxMatchWork:
			return types.WrapErr(errCost)
		}
		return types.Bool(p.MatchString(string(s)))
	}
}
