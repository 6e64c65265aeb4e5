package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/internal/text"
)

// MaxRequestSize is the most bytes that [ParseRequest] reads.
const MaxRequestSize = 16 << 20

// DecideJSON answers one [Request] written as JSON. One that [ParseRequest] refuses
// is denied as invalid.
func (s *Set) DecideJSON(request []byte) Answer {
	r, err := ParseRequest(request)
	if err != nil {
		return Invalid(err.Error())
	}
	return s.Decide(r)
}

// ParseRequest reads a JSON object, and refuses an unknown or repeated key. A null
// counts as a key left out. The request's Args and Context are parts of data.
func ParseRequest(data []byte) (r Request, err error) {
	if len(data) > MaxRequestSize {
		return r, fmt.Errorf("the request is larger than the limit of %d MiB", MaxRequestSize>>20)
	}
	p := requestParsers.Get().(*requestParser)
	defer requestParsers.Put(p)
	err = p.parse(data, &r)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		// The library's own message would quote the arguments.
		err = fmt.Errorf("the request is not valid JSON in UTF-8, at byte %d", syntax.ByteOffset)
	}
	return r, err
}

// requestParser reads tokens itself, since unmarshalling cannot refuse a
// repeated key of the request while leaving those of its arguments to the rules.
type requestParser struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	data    []byte
	scratch []byte
}

var requestParsers = sync.Pool{New: func() any { return new(requestParser) }}

var (
	requestKeys = slices.Concat(questionKeys, []string{"subject", "args", "context", "cwd", "root", "home", "call_id", "approval", "addresses", "data"})
	subjectKeys = []string{"tenant", "project", "agent", "user", "groups", "via", "capability", "run"}
	limitKeys   = []string{"seconds", "memory_mb"}
)

func (p *requestParser) parse(data []byte, r *Request) error {
	p.data, p.input = data, *bytes.NewBuffer(data)
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true))
	questions := 0
	err := p.object("a request", requestKeys, func(key string) error {
		if slices.Contains(questionKeys, key) {
			questions++
		}
		return p.member(key, r)
	})
	switch {
	case err != nil:
		return err
	case len(bytes.Trim(data[p.decoder.InputOffset():], " \t\r\n")) > 0:
		return errors.New("there is more after the request; write one a line")
	case questions != 1:
		return errors.New(needsOneQuestion)
	}
	return nil
}

func (p *requestParser) member(key string, r *Request) (err error) {
	switch key {
	case "subject":
		return p.object(key, subjectKeys, func(key string) error { return p.subjectMember(key, &r.Subject) })
	case "tool":
		r.Tool, err = p.text(key)
	case "bind":
		r.Bind, err = p.text(key)
	case "url":
		r.URL, err = p.text(key)
	case "host":
		r.Host, err = p.text(key)
	case "model":
		r.Model, err = p.text(key)
	case "args":
		r.Args, err = p.raw()
	case "context":
		r.Context, err = p.raw()
	case "cwd":
		r.Cwd, err = p.text(key)
	case "root":
		r.Root, err = p.text(key)
	case "home":
		r.Home, err = p.text(key)
	case "call_id":
		r.CallID, err = p.text(key)
	case "approval":
		r.Approval, err = p.text(key)
	case "addresses":
		r.Addresses, err = p.texts(key)
	case "data":
		r.Data, err = p.texts(key)
	case "start":
		r.Start = &Attempt{}
		return p.object(key, []string{"attempt"}, func(key string) error { return p.number(key, &r.Start.Attempt) })
	case "code":
		r.Code = &code.Limits{}
		return p.object(key, limitKeys, func(key string) error {
			if key == "seconds" {
				return p.number(key, &r.Code.Seconds)
			}
			return p.number(key, &r.Code.MemoryMB)
		})
	}
	return err
}

func (p *requestParser) subjectMember(key string, s *Subject) (err error) {
	switch key {
	case "tenant":
		s.Tenant, err = p.text(key)
	case "project":
		s.Project, err = p.text(key)
	case "agent":
		s.Agent, err = p.text(key)
	case "user":
		s.User, err = p.text(key)
	case "groups":
		s.Groups, err = p.texts(key)
	case "via":
		s.Via, err = p.texts(key)
	case "capability":
		s.Capability, err = p.text(key)
	case "run":
		s.Run, err = p.text(key)
	}
	return err
}

// object calls member for each key that is not null, which must read its value.
func (p *requestParser) object(what string, keys []string, member func(key string) error) error {
	switch token, err := p.decoder.ReadToken(); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case token.Kind() != '{':
		return errors.New(what + " must be a JSON object")
	}
	var seen uint32
	for p.decoder.PeekKind() != '}' {
		name, err := p.bytes("a key")
		if err != nil {
			return err
		}
		i := slices.IndexFunc(keys, func(key string) bool { return key == string(name) })
		switch {
		case i < 0:
			return errors.New("unknown key " + text.Quote(string(name)) + " in " + what + text.Suggest(string(name), keys))
		case seen>>i&1 != 0:
			return errors.New("the key " + text.Quote(keys[i]) + " is repeated in " + what)
		case p.decoder.PeekKind() == 'n':
			err = p.decoder.SkipValue()
		default:
			err = member(keys[i])
		}
		if seen |= 1 << i; err != nil {
			return err
		}
	}
	_, err := p.decoder.ReadToken()
	return err
}

// raw returns the next value as a part of the input.
func (p *requestParser) raw() ([]byte, error) {
	value, err := p.decoder.ReadValue()
	end := int(p.decoder.InputOffset())
	return p.data[end-len(value) : end], err
}

// bytes returns the next string, which is good until the next read.
func (p *requestParser) bytes(key string) ([]byte, error) {
	value, err := p.decoder.ReadValue()
	switch {
	case err != nil:
		return nil, err
	case value[0] != '"':
		return nil, errors.New(key + " must be a string")
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], nil
	}
	p.scratch, err = jsontext.AppendUnquote(p.scratch[:0], value)
	return p.scratch, err
}

func (p *requestParser) text(key string) (string, error) {
	value, err := p.bytes(key)
	return string(value), err
}

// texts reads a list of strings, or one in its place.
func (p *requestParser) texts(key string) ([]string, error) {
	if p.decoder.PeekKind() != '[' {
		value, err := p.text(key)
		return []string{value}, err
	}
	var values []string
	_, err := p.decoder.ReadToken()
	for err == nil && p.decoder.PeekKind() != ']' {
		var value string
		value, err = p.text(key)
		values = append(values, value)
	}
	if err == nil {
		_, err = p.decoder.ReadToken()
	}
	return values, err
}

func (p *requestParser) number(key string, into *int) error {
	value, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	if *into, err = strconv.Atoi(strings.TrimSuffix(string(value), ".0")); err != nil {
		return errors.New(key + " must be a whole number")
	}
	return nil
}
