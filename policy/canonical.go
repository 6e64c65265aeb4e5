package policy

import (
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/engine/toolengine"
	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/match/hosts"
	"github.com/bylaw/bylaw/policy/verdict"
)

// A document is put in canonical form once, when it is read, so that nothing later sees
// a spelling such as "Monitor" or " name ". Texts are trimmed, and an option in a
// field's bylaw tag says what else may vary. On a map, the option is about its keys.

// spelling gives one form to all the ways of writing a kind of value.
type spelling struct {
	respell func(string) string
	// quoted is set for a name that decisions quote as its author wrote it. It is
	// respelt only for the document's digest.
	quoted bool
	// untrimmed is set for text that is kept whole, apart from the digest.
	untrimmed bool
}

var spellings = map[string]spelling{
	"word":      {respell: strings.ToLower},
	"region":    {respell: regionSpelling},
	"approver":  {respell: approverSpelling},
	"suspended": {respell: suspendedSpelling},
	"prose":     {untrimmed: true},
	"duration":  {respell: durationSpelling, quoted: true},
	"grant":     {respell: grantSpelling, quoted: true},
	"model":     {respell: modelSpelling},
	"provider":  {respell: providerSpelling},
	"caseless":  {respell: fold.Lower, quoted: true},
	"tool":      {respell: toolSpelling, quoted: true},
	"host":      {respell: hostSpelling, quoted: true},
	"url":       {respell: urlSpelling, quoted: true},
	"command":   {respell: commandSpelling, quoted: true},
}

// canonical returns a copy of a document in canonical form.
func canonical[D Document](d D) D {
	respeller{}.value(reflect.ValueOf(&d).Elem(), spelling{})
	return d
}

// canonicalInPlace is [canonical] for a document that shares nothing with a caller.
func canonicalInPlace[D Document](d D) D {
	respeller{inPlace: true}.value(reflect.ValueOf(&d).Elem(), spelling{})
	return d
}

// digestForm returns a copy that is equal for all documents that say the same.
func digestForm(d Document) Document {
	if _, isTest := d.(Test); isTest {
		return d
	}
	if p, isPins := d.(Pins); isPins {
		return p.digestForm()
	}
	if p, isPolicy := d.(Policy); isPolicy {
		if p.Mode == Enforce {
			p.Mode = ""
		}
		if p.Inherit != nil && *p.Inherit {
			p.Inherit = nil
		}
		d = p
	}
	copied := reflect.New(reflect.TypeOf(d)).Elem()
	copied.Set(reflect.ValueOf(d))
	respeller{quotedToo: true}.value(copied, spelling{})
	return copied.Interface().(Document)
}

type respeller struct{ quotedToo, inPlace bool }

// value respells v. Unless inPlace is set, it copies whatever v points to, since that is the caller's.
func (r respeller) value(v reflect.Value, as spelling) {
	if v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(r.text(v.String(), as))
	case reflect.Pointer:
		if !r.inPlace {
			copied := reflect.New(v.Type().Elem())
			copied.Elem().Set(v.Elem())
			v.Set(copied)
		}
		r.value(v.Elem(), as)
	case reflect.Slice:
		if !r.inPlace {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := range v.Len() {
			r.value(v.Index(i), as)
		}
	case reflect.Map:
		r.entries(v, as)
	case reflect.Struct:
		for _, f := range spelledFields(v.Type()) {
			r.value(v.Field(f.index), f.spelling)
		}
	}
}

func (r respeller) entries(v reflect.Value, keys spelling) {
	copied := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		item := reflect.New(value.Type()).Elem()
		item.Set(value)
		r.value(item, spelling{})
		// Keys stay apart until they are compiled, so that a repeated one is reported.
		if r.quotedToo {
			key = reflect.ValueOf(r.text(key.String(), keys))
		}
		copied.SetMapIndex(key, item)
	}
	v.Set(copied)
}

func (r respeller) text(written string, as spelling) string {
	trimmed := strings.TrimSpace(written)
	switch {
	case trimmed == "":
		// A blank value is a mistake to report, and must not become one that was left out.
		return written
	case as.untrimmed && !r.quotedToo:
		return written
	case as.respell == nil, as.quoted && !r.quotedToo:
		return trimmed
	}
	return as.respell(trimmed)
}

type spelledField struct {
	index int
	spelling
}

var spelledFieldsByType sync.Map

func spelledFields(t reflect.Type) []spelledField {
	if known, ok := spelledFieldsByType.Load(t); ok {
		return known.([]spelledField)
	}
	var fields []spelledField
	for f := range t.Fields() {
		if !f.IsExported() || f.Tag.Get("json") == "-" {
			continue
		}
		field := spelledField{index: f.Index[0]}
		for option := range strings.SplitSeq(f.Tag.Get("bylaw"), ",") {
			if s, ok := spellings[option]; ok {
				field.spelling = s
			}
		}
		fields = append(fields, field)
	}
	spelledFieldsByType.Store(t, fields)
	return fields
}

func regionSpelling(list string) string {
	regions := strings.Split(strings.ToLower(list), ",")
	for i := range regions {
		regions[i] = strings.TrimSpace(regions[i])
		if regions[i] == "uk" {
			regions[i] = "gb"
		}
	}
	return strings.Join(regions, ", ")
}

func approverSpelling(approver string) string {
	word, group, found := strings.Cut(approver, ":")
	if found && strings.EqualFold(word+":", verdict.GroupPrefix) {
		return verdict.GroupPrefix + strings.TrimSpace(group)
	}
	return approver
}

// durationSpelling gives a time in the largest unit that divides it, such as "1h" for "60m".
func durationSpelling(written string) string {
	d := engine.ParseDuration(written)
	for i, unit := range [...]time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if d > 0 && d%unit == 0 {
			return strconv.FormatInt(int64(d/unit), 10) + "dhms"[i:i+1]
		}
	}
	return written
}

func grantSpelling(written string) string { return strings.ToLower(durationSpelling(written)) }

func modelSpelling(item string) string {
	if id, excludes := strings.CutPrefix(item, "!"); excludes {
		return "!" + strings.TrimSpace(id)
	}
	return item
}

func providerSpelling(item string) string { return strings.ToLower(modelSpelling(item)) }

// toolSpelling gives the shortest way to write a pattern, such as "mcp:github" for "mcp:github/*".
func toolSpelling(name string) string {
	if !strings.ContainsAny(name, "* ") {
		return fold.Lower(name)
	}
	p, ok := toolengine.ParsePattern(name)
	switch {
	case !ok:
		return name
	case !p.Prefix || p.Tool != "":
		return p.String()
	case p.Group == "" || p.Group == "*":
		return p.Kind
	case strings.ContainsAny(p.Group, "/:"):
		return p.String()
	}
	return p.Kind + ":" + p.Group
}

func hostSpelling(entry string) string {
	if fold.Graphic(entry, ':') && !strings.HasSuffix(entry, ".") {
		return fold.Lower(entry)
	}
	entries, complaint := hosts.ParseEntry(entry)
	switch {
	case complaint != "":
		return entry
	case len(entries) == 2:
		return "." + entries[0].String()
	}
	return entries[0].String()
}

// urlSpelling is for a ban, whose host and path both compare without case.
func urlSpelling(ban string) string {
	if strings.Contains(ban, "/") {
		return fold.Lower(ban)
	}
	return hostSpelling(ban)
}

func commandSpelling(command string) string {
	if strings.ContainsAny(command, `'"\`) {
		return command
	}
	return strings.Join(strings.FieldsFunc(command, func(r rune) bool { return r == ' ' }), " ")
}
