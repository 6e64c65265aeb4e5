package cond

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy/verdict"
)

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// scalar is spelt the same in JSON and in CEL.
func (g generator) scalar() string {
	switch g.IntN(8) {
	case 0, 1, 2:
		return g.pick(`""`, `"a"`, `"ab"`, `"Ab"`, `"b"`, `"\u0061"`, `"é"`, `"É\n"`, `"1"`, `"true"`)
	case 3, 4, 5:
		return g.pick("0", "-0.0", "1", "1.0", "2", "-1", "1.5", "1e0", "0.1")
	case 6:
		return g.pick("true", "false", "null")
	}
	return g.pick("9007199254740991", "9007199254740992", "9007199254740993", "9007199254740992.0", "-9007199254740993", "1e300")
}

func (g generator) several(most int, one func() string) string {
	parts := make([]string, g.IntN(most+1))
	for i := range parts {
		parts[i] = one()
	}
	return strings.Join(parts, ", ")
}

func (g generator) json(depth int) string {
	switch n := g.IntN(20); {
	case n == 0:
		return g.pick("1e999", "18446744073709551615", "[[1e999]]", `"`+strings.Repeat("a", maxDirectSize)+`"`)
	case n < 5 && depth > 0:
		return "[" + g.several(3, func() string { return g.json(depth - 1) }) + "]"
	case n < 8 && depth > 0:
		return g.object(depth - 1)
	}
	return g.scalar()
}

// object usually has both of the keys that conditions read, once each.
func (g generator) object(depth int) string {
	first := g.pick("a", "a", "a", "a", "a", `\u0061`, "A", "c")
	second := g.pick("b", "b", "b", "b", "b", "b", "a", "c")
	return fmt.Sprintf(`{"%s": %s, "%s": %s}`, first, g.json(depth), second, g.json(depth))
}

func (g generator) path() string {
	return g.pick("args", "args", "context") + g.pick(".a", ".b", `["a"]`) + g.pick("", "", "", "", ".a", `["b"]`, ".b.a")
}

func (g generator) operand() string {
	switch g.IntN(12) {
	case 0, 1, 2:
		return g.scalar()
	case 3:
		return "[" + g.several(3, g.scalar) + "]"
	case 4:
		return g.pick("subject.user", "subject.groups", "subject.via", "tool.name", "1u", `b"a"`, "[[1]]", "[args.a]", "args", "has(args.a)")
	case 5:
		return fmt.Sprintf(g.pick("size(%s)", "(%s).size()", "(%s).lowerAscii()"), g.operand())
	}
	return g.path()
}

func (g generator) condition(depth int) string {
	switch n := g.IntN(12); {
	case n < 3 && depth > 0:
		return "(" + g.condition(depth-1) + g.pick(" && ", " || ") + g.condition(depth-1) + ")"
	case n == 3 && depth > 0:
		return "!(" + g.condition(depth-1) + ")"
	case n == 4:
		return g.pick("has("+g.path()+".a)", "has(args.a)", "has(context.b)", "has(subject.user)", g.operand())
	case n == 5:
		return fmt.Sprintf("(%s).%s(%s)", g.operand(), g.pick("startsWith", "endsWith", "contains"), g.operand())
	}
	return g.operand() + g.pick(" == ", " != ", " < ", " <= ", " > ", " >= ", " in ", " in ") + g.operand()
}

func TestDirectTestsAgreeWithTheInterpreter(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	in := &Input{Subject: &verdict.Subject{User: "Ab", Groups: []string{"a", "é"}}, Name: "AB"}
	answers := map[bool]int{}
	for range 3000 {
		source := g.condition(2)
		c, err := Compile(source)
		if err != nil || c.direct == nil {
			continue
		}
		for range 60 {
			in.Args.Reset()
			in.Context.Reset()
			in.Args.JSON = []byte(g.object(2))
			in.Context.JSON = []byte(g.pick(g.object(2), g.object(1), g.json(1), "", "{"))
			got, ok := c.direct(in)
			if !ok {
				continue
			}
			answers[got]++
			want, err := c.interpret(in)
			if err != nil || got != want {
				t.Fatalf("%s on %s and %s is %v, but the interpreter gives %v, %v", source, in.Args.JSON, in.Context.JSON, got, want, err)
			}
		}
	}
	require.Greater(t, answers[true], 5000)
	require.Greater(t, answers[false], 5000)
}

func TestUsualConditionsDoNotAllocate(t *testing.T) {
	arguments := []byte(`{"amount": 19.5, "to": "Ada@Acme.example", "labels": ["bug", "p\u0031"], "options": {"force": true}}`)
	in := &Input{Subject: &verdict.Subject{User: "ada", Groups: []string{"staff"}}}
	for _, source := range []string{
		`args.amount <= 50 && !has(args.currency)`,
		`args.to.lowerAscii().endsWith("@acme.example")`,
		`"p1" in args.labels && size(args.labels) < 3`,
		`args.options.force || args["amount"] == 0`,
		`subject.user in ["ada", "bob"] && "staff" in subject.groups`,
	} {
		c, err := Compile(source)
		require.NoError(t, err)
		holds := false
		allocations.AssertNone(t, func() {
			in.Args.Reset()
			in.Args.JSON = arguments
			holds, _ = c.Eval(in)
		}, source)
		require.True(t, holds, source)
	}
}

func FuzzDirectTestsAgreeWithTheInterpreter(f *testing.F) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	for range 40 {
		f.Add(g.Uint64(), g.condition(1), g.object(1))
	}
	f.Fuzz(func(t *testing.T, seed uint64, source, arguments string) {
		// Few changed sources compile, so the changed arguments also meet one that is drawn.
		drawn := generator{rand.New(rand.NewPCG(seed, 0))}.condition(2)
		for _, source := range []string{source, drawn} {
			c, err := Compile(source)
			if err != nil || c.direct == nil {
				continue
			}
			in := &Input{Subject: &verdict.Subject{User: "Ab", Groups: []string{"a", "é"}}, Name: "AB"}
			in.Args.JSON, in.Context.JSON = []byte(arguments), []byte(arguments)
			got, ok := c.direct(in)
			if !ok {
				continue
			}
			want, err := c.interpret(in)
			require.NoError(t, err, source)
			require.Equal(t, want, got, source)
		}
	})
}
