package policy

import (
	"bytes"
	"crypto/sha256"
	"io"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bylaw/bylaw/files"
	"github.com/bylaw/bylaw/internal/read/yamldoc"
	"github.com/bylaw/bylaw/tools"
)

// YAML returns documents as one file, which loads as the same documents.
func YAML(documents ...Document) ([]byte, error) {
	trees := make([]*yamldoc.Node, len(documents))
	for i, document := range documents {
		data, err := json.Marshal(document)
		if err == nil {
			trees[i], err = yamldoc.FromJSON(data)
		}
		if err != nil {
			return nil, err
		}
	}
	return yamldoc.Write(trees)
}

// MarshalJSON gives the document with its kind and format version.
func (p Policy) MarshalJSON() ([]byte, error) { return marshal(p) }

func (p Policy) writeJSON(w io.Writer) error {
	type fields Policy
	return write(w, KindPolicy, fields(p))
}

// MarshalJSON gives the document with its kind and format version.
func (a Agent) MarshalJSON() ([]byte, error) { return marshal(a) }

func (a Agent) writeJSON(w io.Writer) error {
	type fields Agent
	return write(w, KindAgent, fields(a))
}

// MarshalJSON gives the document with its kind and format version.
func (p Preferences) MarshalJSON() ([]byte, error) { return marshal(p) }

func (p Preferences) writeJSON(w io.Writer) error {
	type fields Preferences
	return write(w, KindPreferences, fields(p))
}

// MarshalJSON gives the document with its kind and format version.
func (d Deployment) MarshalJSON() ([]byte, error) { return marshal(d) }

func (d Deployment) writeJSON(w io.Writer) error {
	type fields Deployment
	return write(w, KindDeployment, fields(d))
}

// MarshalJSON gives the document with its kind and format version.
func (t Test) MarshalJSON() ([]byte, error) { return marshal(t) }

func (t Test) writeJSON(w io.Writer) error {
	type fields Test
	return write(w, KindTest, fields(t))
}

var marshalOptions = json.JoinOptions(
	json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
	json.WithMarshalers(json.JoinMarshalers(
		shortForms(func(rule *tools.Rule) *[]string { return &rule.Tools }),
		shortForms(func(entry *files.Entry) *[]string { return &entry.Path }),
	)),
)

func marshal(d Document) ([]byte, error) {
	var out bytes.Buffer
	err := d.writeJSON(&out)
	return out.Bytes(), err
}

func write[Fields any](w io.Writer, kind Kind, fields Fields) error {
	return json.MarshalWrite(w, &struct {
		Kind    Kind   `json:"kind"`
		Version int    `json:"version"`
		Fields  Fields `json:",embed"`
	}{kind, 1, fields}, marshalOptions)
}

// shortForms writes a rule that has nothing but its list of names as those names, as people do.
func shortForms[Rule any](namesOf func(*Rule) *[]string) *json.Marshalers {
	return json.MarshalToFunc(func(out *jsontext.Encoder, rules []Rule) error {
		err := out.WriteToken(jsontext.BeginArray)
		for i := 0; i < len(rules) && err == nil; i++ {
			rest := rules[i]
			names := *namesOf(&rest)
			*namesOf(&rest) = nil
			if len(names) == 0 || !reflect.ValueOf(&rest).Elem().IsZero() {
				err = json.MarshalEncode(out, &rules[i])
				continue
			}
			for j := 0; j < len(names) && err == nil; j++ {
				err = out.WriteToken(jsontext.String(names[j]))
			}
		}
		if err != nil {
			return err
		}
		return out.WriteToken(jsontext.EndArray)
	})
}

type digest = [sha256.Size]byte

// largeDocument is the size from which hashing takes much longer than starting a goroutine.
const largeDocument = 4 << 10

// startDigest hashes a large document while it is being compiled.
func startDigest(d Document, size int) func() digest {
	if size < largeDocument {
		return finishedDigest(d)
	}
	wait := sync.OnceValue(func() digest { return digestOf(d) })
	go wait()
	return wait
}

// finishedDigest is [startDigest] with nothing left to wait for.
func finishedDigest(d Document) func() digest {
	sum := digestOf(d)
	return func() digest { return sum }
}

// digestOf hashes a document's JSON, with each name in one spelling.
func digestOf(d Document) digest {
	sum := sha256.New()
	// Only a test's arguments from Go can fail to marshal, and tests are kept as they are.
	_ = digestForm(d).writeJSON(sum)
	return digest(sum.Sum(nil))
}
