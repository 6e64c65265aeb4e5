package cond

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"

	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/read/args"
)

// The limits on what is evaluated directly.
const (
	// maxDirectSize bounds a value that is read again wherever it is named. The interpreter keeps larger ones.
	maxDirectSize = 4 << 10
	// maxDirectKeys keeps a path well within [args.MaxDepth].
	maxDirectKeys = 8
	// maxExact is where a float64 stops holding every whole number.
	maxExact = 1 << 53
)

type kind uint8

const (
	absent kind = iota
	nullKind
	boolKind
	numberKind
	textKind
	listKind
	objectKind
)

// value is what a direct test compares. It owns its text and its items, and keeps their
// memory when it is set again.
type value struct {
	kind kind
	// number is also 1 for true, and 0 for false.
	number float64
	text   []byte
	items  []value
}

// operand is a constant, or else something to read from the input.
type operand struct {
	constant *value
	// read reports whether it could set the value.
	read func(in *Input, to *value) bool
}

// evaluate returns the operand's value, for which it may use room, or nil.
func (o *operand) evaluate(in *Input, room *value) *value {
	if o.constant == nil && o.read(in, room) {
		return room
	}
	return o.constant
}

// compileOperand returns nil for a checked expression that needs the interpreter.
func compileOperand(e ast.Expr) *operand {
	switch name := e.AsCall().FunctionName(); {
	case e.Kind() == ast.LiteralKind || e.Kind() == ast.ListKind:
		if constant, ok := constantOf(e); ok {
			return &operand{constant: &constant}
		}
		return nil
	case name == overloads.Size:
		return transform(compileOperand(operandsOf(e)[0]), (*value).toSize)
	case name == lowerASCII:
		return transform(compileOperand(operandsOf(e)[0]), (*value).toLower)
	case e.AsSelect().IsTestOnly():
		return nil
	}
	if field := declaredField(e); field != nil {
		return &operand{read: field.read}
	}
	return compileMember(e)
}

func constantOf(e ast.Expr) (v value, ok bool) {
	switch literal := e.AsLiteral().(type) {
	case types.Null:
		return value{kind: nullKind}, true
	case types.Bool:
		v.setBool(bool(literal))
		return v, true
	case types.Int:
		ok = v.setNumber(float64(literal))
		return v, ok
	case types.Double:
		ok = v.setNumber(float64(literal))
		return v, ok
	case types.String:
		v.setText(string(literal))
		return v, true
	}
	v.kind = listKind
	for _, element := range e.AsList().Elements() {
		item, ok := constantOf(element)
		if !ok {
			return v, false
		}
		v.items = append(v.items, item)
	}
	return v, e.Kind() == ast.ListKind
}

func transform(from *operand, change func(*value) bool) *operand {
	if from == nil || from.read == nil {
		return nil
	}
	return &operand{read: func(in *Input, to *value) bool { return from.read(in, to) && change(to) }}
}

// selection splits a.b or a["b"] into its two parts. For any other expression the parent is nil.
func selection(e ast.Expr) (parent ast.Expr, key string) {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().Operand(), e.AsSelect().FieldName()
	}
	if e.AsCall().FunctionName() == operators.Index {
		if key, isText := e.AsCall().Args()[1].AsLiteral().(types.String); isText {
			return e.AsCall().Args()[0], string(key)
		}
	}
	return nil, ""
}

// compileMember reads a path such as args.a["b"]. Its last key may be absent.
func compileMember(e ast.Expr) *operand {
	var keys []string
	for parent, key := selection(e); parent != nil; parent, key = selection(e) {
		keys = slices.Insert(keys, 0, key)
		e = parent
	}
	root := e.AsIdent()
	if root != "args" && root != "context" || len(keys) == 0 || len(keys) > maxDirectKeys {
		return nil
	}
	return &operand{read: func(in *Input, to *value) bool {
		document := &in.Args
		if root == "context" {
			document = &in.Context
		}
		member, ok := in.member(document, keys)
		return ok && to.setJSON(member, in)
	}}
}

func (in *Input) member(document *Document, keys []string) (member args.Value, ok bool) {
	top, err := document.Object()
	if err != nil {
		return member, false
	}
	member, err = top.Get(keys[0])
	for _, key := range keys[1:] {
		if err != nil || member.Kind() != '{' || member.Size() > maxDirectSize {
			return member, false
		}
		err = in.nested.Split(member)
		if err == nil {
			member, err = in.nested.Get(key)
		}
		in.nested.Reset()
	}
	return member, err == nil && member.Size() <= maxDirectSize
}

func (v *value) setJSON(from args.Value, in *Input) bool {
	if from.Kind() != '[' {
		return v.setItem(from)
	}
	items, err := from.AppendItems(in.items[:0])
	v.setList(len(items))
	ok := err == nil
	for i, item := range items {
		ok = ok && v.items[i].setItem(item)
	}
	clear(items)
	in.items = items
	return ok
}

// setItem sets the value to any JSON but a list.
func (v *value) setItem(from args.Value) bool {
	switch first := from.Kind(); first {
	case 0:
		v.kind = absent
	case 'n':
		v.kind = nullKind
	case '{':
		v.kind = objectKind
	case 't', 'f':
		v.setBool(first == 't')
	case '"':
		v.kind = textKind
		v.text = from.AppendText(v.text[:0])
	case '0':
		number, err := parseNumber(from.JSON())
		return err == nil && v.setNumber(number)
	default:
		return false
	}
	return true
}

// parseNumber reads a number of JSON. Most are short and whole, and those are read faster.
func parseNumber(written []byte) (float64, error) {
	const exactDigits = 15
	whole := 0.0
	for i, digit := range written {
		if digit < '0' || digit > '9' || i == exactDigits {
			return strconv.ParseFloat(string(written), 64)
		}
		whole = 10*whole + float64(digit-'0')
	}
	return whole, nil
}

func (v *value) setBool(truth bool) {
	v.kind = boolKind
	v.number = 0
	if truth {
		v.number = 1
	}
}

// setNumber reports false for a number that may have been rounded from a whole one.
func (v *value) setNumber(number float64) bool {
	v.kind = numberKind
	v.number = number
	return math.Abs(number) < maxExact
}

func (v *value) setText(text string) {
	v.kind = textKind
	v.text = append(v.text[:0], text...)
}

// setList makes room for items, which the caller must set.
func (v *value) setList(count int) {
	v.kind = listKind
	v.items = slices.Grow(v.items[:0], count)[:count]
}

func (v *value) toSize() bool {
	if v.kind == textKind {
		return v.setNumber(float64(utf8.RuneCount(v.text)))
	}
	return v.kind == listKind && v.setNumber(float64(len(v.items)))
}

func (v *value) toLower() bool {
	fold.LowerInPlace(v.text)
	return v.kind == textKind
}
