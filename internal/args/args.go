// Package args reads a call's arguments, as raw JSON or as a map, one part at a
// time. Its errors name no value, and no key that the caller did not ask for.
package args

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bylaw/bylaw/internal/fold"
)

// The limits on arguments. MaxDepth is how far a rule can read into them.
const (
	MaxSize  = 8 << 20
	MaxDepth = 64
	maxItems = 100_000
)

// Error is why arguments cannot be read. It is safe to show.
type Error string

func (e Error) Error() string { return string(e) }

// The errors that callers tell apart.
const (
	ErrAmbiguous Error = "appears twice, or in another letter case"
	ErrType      Error = "has the wrong type"

	errNotJSON   Error = "the arguments are not valid JSON"
	errNotObject Error = "the arguments are not a JSON object"
	errTooMany   Error = "a list has more than the limit of 100,000 items"
	errTooDeep   Error = "the arguments are nested too deeply"
)

var errTooLarge = Error(fmt.Sprintf("the arguments are larger than the limit of %d MiB", MaxSize>>20))

// Value is a JSON value that is known to be valid. The zero value is absent.
type Value struct {
	raw   []byte
	depth int
}

// Kind is the first byte of the value's JSON, '0' for any number, and 0 if absent.
func (v Value) Kind() byte {
	if v.raw == nil {
		return 0
	}
	return byte(jsontext.Value(v.raw).Kind())
}

// Size is the length of the value's JSON.
func (v Value) Size() int { return len(v.raw) }

// Text returns a string's content, or another value's JSON.
func (v Value) Text() string {
	if v.raw[0] != '"' {
		return string(v.raw)
	}
	if bytes.IndexByte(v.raw, '\\') < 0 {
		return string(v.raw[1 : len(v.raw)-1])
	}
	var room [256]byte
	content, _ := jsontext.AppendUnquote(room[:0], v.raw) // it has been scanned
	return string(content)
}

func unquote(raw []byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	return []byte(Value{raw: raw}.Text())
}

// Items returns the items of an array.
func (v Value) Items() (items []Value, err error) {
	err = v.scan(func(_, item []byte) {
		if len(items) <= maxItems {
			items = append(items, Value{item, v.depth + 1})
		}
	})
	if len(items) > maxItems {
		return nil, errTooMany
	}
	return items, err
}

// Texts returns a string, or each string of an array.
func (v Value) Texts() (texts []string, err error) {
	items := []Value{v}
	if v.Kind() == '[' {
		if items, err = v.Items(); err != nil {
			return nil, err
		}
	}
	for _, item := range items {
		if item.Kind() != '"' {
			return nil, ErrType
		}
		texts = append(texts, item.Text())
	}
	return texts, nil
}

// Object is a JSON object, split into its members.
type Object struct {
	members []member
	depth   int
	bytes   int
	// byName numbers the members of a large object, with -1 for a repeated name.
	byName map[string]int
	// from, if set, holds the values, each turned into JSON when first read.
	from map[string]any
}

type member struct {
	name, raw []byte
}

// Object returns the members of an object.
func (v Value) Object() (*Object, error) {
	o := &Object{}
	return o, o.split(v)
}

func (o *Object) split(v Value) error {
	o.depth, o.bytes = v.depth+1, len(v.raw)
	return v.scan(func(name, raw []byte) { o.members = append(o.members, member{unquote(name), raw}) })
}

// Read fills an empty object with arguments that came as JSON or as a map. Having
// none is having no members.
func (o *Object) Read(raw []byte, from map[string]any) error {
	if len(raw) > MaxSize {
		return errTooLarge
	}
	if len(raw) > 0 && (raw[0] != '{' || raw[len(raw)-1] != '}') {
		raw = bytes.Trim(raw, " \t\r\n")
	}
	switch {
	case len(raw) == 0 || string(raw) == "null":
	case raw[0] == '{':
		return o.split(Value{raw: raw})
	case jsontext.Value(raw).IsValid():
		return errNotObject
	default:
		return errNotJSON
	}
	o.depth, o.from = 1, from
	for name := range from {
		o.members = append(o.members, member{name: []byte(name)})
	}
	return nil
}

// Reset empties the object, and keeps its room for the next.
func (o *Object) Reset() {
	clear(o.members)
	*o = Object{members: o.members[:0]}
}

// Len returns the number of members.
func (o *Object) Len() int { return len(o.members) }

// Bytes returns about how large the object is.
func (o *Object) Bytes() int { return max(o.bytes, 16*len(o.members)) }

// Names returns the members' names in order, which is the same for JSON and a map.
func (o *Object) Names() []string {
	names := make([]string, len(o.members))
	for i, m := range o.members {
		names[i] = string(m.name)
	}
	slices.Sort(names)
	return names
}

// Get returns a member, which may be absent. One that a tool's own decoder could
// read in place of it makes it ambiguous.
func (o *Object) Get(name string) (Value, error) {
	i, found := o.find(name)
	if !found {
		return Value{}, nil
	}
	if i < 0 || string(o.members[i].name) != name {
		return Value{}, ErrAmbiguous
	}
	m := &o.members[i]
	if m.raw == nil {
		var err error
		if m.raw, err = Marshal(o.from[name]); err != nil {
			return Value{}, err
		}
	}
	return Value{m.raw, o.depth}, nil
}

func (o *Object) find(name string) (index int, found bool) {
	if len(o.members) > 32 {
		if o.byName == nil {
			o.index()
		}
		index, found = o.byName[FoldName(name)]
		return index, found
	}
	for i, m := range o.members {
		if !bytes.EqualFold(m.name, []byte(name)) {
			continue
		}
		if found {
			return -1, true
		}
		index, found = i, true
	}
	return index, found
}

func (o *Object) index() {
	o.byName = make(map[string]int, len(o.members))
	for i, m := range o.members {
		name := FoldName(string(m.name))
		if _, repeated := o.byName[name]; repeated {
			i = -1
		}
		o.byName[name] = i
	}
}

// FoldName is equal for names that a decoder which ignores case takes for the same.
func FoldName(name string) string {
	if fold.Graphic(name, 0) {
		return fold.Lower(name)
	}
	return strings.ToLower(strings.ToUpper(name))
}

type scanner struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
}

var scanOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true)}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

// scan checks an object or array, and visits each value in it, with its name.
func (v Value) scan(visit func(name, raw []byte)) error {
	if v.depth >= MaxDepth {
		return errTooDeep
	}
	s := scanners.Get().(*scanner)
	defer scanners.Put(s)
	s.input = *bytes.NewBuffer(v.raw)
	s.decoder.Reset(&s.input, scanOptions...)
	next := func() ([]byte, error) {
		value, err := s.decoder.ReadValue()
		end := int(s.decoder.InputOffset())
		return v.raw[end-len(value) : end], err
	}
	_, err := s.decoder.ReadToken()
	for closer := jsontext.Kind(v.raw[0] + 2); err == nil && s.decoder.PeekKind() != closer; {
		var name, raw []byte
		if closer == '}' {
			name, err = next()
		}
		if err == nil {
			if raw, err = next(); err == nil {
				visit(name, raw)
			}
		}
	}
	if err == nil {
		_, err = s.decoder.ReadToken()
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && strings.Contains(syntax.Err.Error(), "max depth") {
		return errTooDeep
	}
	if err != nil || int(s.decoder.InputOffset()) != len(v.raw) {
		return errNotJSON
	}
	return nil
}
