package cond

import (
	"cmp"
	"math"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/bylaw/bylaw/internal/args"
)

// CEL calls "true" == true false, but the tool may well read the text as true.
const errMixedTypes args.Error = "it compares values of different types"

var strictOperators = map[string]func(...ref.Val) ref.Val{
	operators.Equals: func(v ...ref.Val) ref.Val { return equal(v[0], v[1]) },
	// No number is above or below NaN, so it would slip past every limit.
	overloads.TypeConvertDouble: func(v ...ref.Val) ref.Val {
		converted := v[0].ConvertToType(types.DoubleType)
		if number, ok := converted.(types.Double); ok && math.IsNaN(float64(number)) {
			return types.WrapErr(args.Error("a value is not a number"))
		}
		return converted
	},
	operators.In: func(v ...ref.Val) ref.Val { return contains(v[1], v[0]) },
	operators.NotEquals: func(v ...ref.Val) ref.Val {
		same := equal(v[0], v[1])
		if known, ok := same.(types.Bool); ok {
			return !known
		}
		return same
	},
}

// strictOverload hides the replaced operators from the optimiser, which would
// put its own "in" back.
const strictOverload = "strict"

func compareStrictly(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok {
		return step, nil
	}
	name, strict := call.Function(), strictOperators[call.Function()]
	if name == overloads.Matches {
		// Under its own name, the optimiser would put its unbounded form back.
		name, strict = "boundedMatches", boundedMatches(call.Args()[1])
	}
	if strict == nil {
		return step, nil
	}
	return interpreter.NewCall(call.ID(), name, strictOverload, call.Args(), strict), nil
}

func isNumber(v ref.Val) bool {
	return v.Type() == types.IntType || v.Type() == types.DoubleType || v.Type() == types.UintType
}

func equal(a, b ref.Val) ref.Val {
	switch {
	case types.IsError(a):
		return a
	case types.IsError(b):
		return b
	case a.Type() == types.NullType || b.Type() == types.NullType:
		return types.Bool(a.Type() == b.Type())
	case a.Type() != b.Type() && (!isNumber(a) || !isNumber(b)):
		return types.WrapErr(errMixedTypes)
	}
	switch a := a.(type) {
	case traits.Lister:
		b, i := b.(traits.Lister), types.Int(-1)
		return allEqual(a, b, func(item ref.Val) ref.Val { i++; return equal(item, b.Get(i)) })
	case traits.Mapper:
		b := b.(traits.Mapper)
		if err := cmp.Or(ambiguity(a, b), ambiguity(b, a)); err != nil {
			return err
		}
		return allEqual(a, b, func(key ref.Val) ref.Val {
			if other, _ := b.Find(key); other != nil {
				return equal(a.Get(key), other)
			}
			return types.False
		})
	}
	return a.Equal(b)
}

// ambiguity returns the error, if any, of looking up one map's keys in another.
func ambiguity(keys, in traits.Mapper) ref.Val {
	for it := keys.Iterator(); it.HasNext() == types.True; {
		if value, _ := in.Find(it.Next()); value != nil && types.IsError(value) {
			return value
		}
	}
	return nil
}

type collection interface {
	traits.Iterable
	traits.Sizer
}

func allEqual(a, b collection, compare func(ref.Val) ref.Val) ref.Val {
	if a.Size() != b.Size() {
		return types.False
	}
	return search(a, types.False, compare)
}

func contains(in, item ref.Val) ref.Val {
	if members, ok := in.(*object); ok {
		return members.Contains(item)
	}
	// A list gives its items, and a map its keys.
	if items, ok := in.(collection); ok {
		return search(items, types.True, func(candidate ref.Val) ref.Val { return equal(item, candidate) })
	}
	return types.WrapErr(errMixedTypes)
}

// search returns decisive if any test does, or else an error if any gave one.
func search(items collection, decisive types.Bool, test func(ref.Val) ref.Val) ref.Val {
	var result ref.Val = !decisive
	for it := items.Iterator(); it.HasNext() == types.True; {
		outcome := test(it.Next())
		if outcome == decisive {
			return decisive
		}
		if types.IsError(outcome) {
			result = outcome
		}
	}
	return result
}

// searchCost charges for what CEL would count as one step: the replaced
// operators, and the calls whose overload it cannot know for untyped arguments.
type searchCost struct{}

func (searchCost) CallCost(function, overload string, operands []ref.Val, _ ref.Val) *uint64 {
	if overload != strictOverload && overload != "" && function != "lowerAscii" && function != "trim" && function != "size" {
		return nil
	}
	cost := uint64(1)
	if _, isLookup := operands[len(operands)-1].(*object); isLookup && function == operators.In {
		return &cost
	}
	for _, operand := range operands {
		cost += weight(operand, overload == strictOverload)
	}
	return &cost
}

func weight(v ref.Val, deep bool) (cost uint64) {
	switch v := v.(type) {
	case types.String:
		return uint64(len(v)) / 64
	case *object:
		if deep {
			return uint64(v.Bytes()) / 16
		}
	case traits.Lister:
		for it := v.Iterator(); deep && it.HasNext() == types.True; {
			cost += 1 + weight(it.Next(), deep)
		}
	}
	return cost
}
