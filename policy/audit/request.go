package audit

import (
	"bytes"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/internal/read/jsonwalk"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/tools"
)

// loggedRequest is as much of a request as its line has.
type loggedRequest struct {
	subject policy.Subject
	target  string
	// isCut is set if the subject, or something else that every answer needs, is not whole.
	isCut bool

	// call has only its names unless hasArguments is set. It never asks for links to be followed.
	call                        tools.Call
	hasArguments, followedLinks bool

	// url is empty unless it is whole.
	url          string
	port         uint16
	addresses    []netip.Addr
	hasAddresses bool

	data, otherModels []string
	granted           code.Limits
}

// requestDecoder turns records into requests, each of which is good until the next.
type requestDecoder struct {
	request loggedRequest
	cursor  jsonwalk.Cursor
	// names spares an allocation for each name that has come before.
	names map[string]string
	// isCut is set when a member is cut short, or is not of its type.
	isCut bool
}

func (d *requestDecoder) decode(r *record) *loggedRequest {
	from, to := &r.request, &d.request
	d.isCut = false
	*to = loggedRequest{
		subject: policy.Subject{
			Tenant: d.name(r.tenant), Agent: d.name(r.agent), Session: d.name(r.session),
			Project: d.nameIn(from.project), User: d.nameIn(from.user), Capability: d.nameIn(from.capability), Run: d.nameIn(from.run),
			Groups: d.namesIn(from.groups), Via: d.namesIn(from.via),
		},
		target: d.name(r.target), data: d.namesIn(from.data), otherModels: d.namesIn(from.otherModels),
	}
	to.call.Aliases = d.namesIn(from.aliases)
	if from.port != nil {
		port, err := strconv.ParseUint(string(from.port), 10, 16)
		to.port, d.isCut = uint16(port), d.isCut || err != nil
	}
	to.granted = code.Limits{Seconds: code.Unlimited, MemoryMB: code.Unlimited}
	if from.limits != nil && json.Unmarshal(from.limits, &to.granted) != nil {
		d.isCut = true
	}
	isCutURL := func(name string) bool { return strings.HasSuffix(name, "://"+cutMark) }
	to.isCut = d.isCut || isCutURL(to.target) || slices.ContainsFunc(to.otherModels, isCutURL)

	d.decodeCall(from)
	d.decodeConnection(from)
	return to
}

func (d *requestDecoder) decodeCall(from *requestJSON) {
	to := &d.request
	to.call.Name, to.followedLinks = to.target, string(from.followLinks) == "true"
	// The log has all of these or none, and a call may have no arguments.
	isLogged := from.args != nil || from.noArgs != nil || from.context != nil || from.cwd != nil || from.root != nil || from.home != nil || to.followedLinks
	if !isLogged {
		return
	}
	d.isCut = false
	call := tools.Call{
		Name: to.target, Aliases: to.call.Aliases, JSON: d.detailIn(from.args), ContextJSON: d.detailIn(from.context),
		Cwd: d.nameIn(from.cwd), Root: d.nameIn(from.root), Home: d.nameIn(from.home),
	}
	if !d.isCut {
		to.call, to.hasArguments = call, true
	}
}

func (d *requestDecoder) decodeConnection(from *requestJSON) {
	to := &d.request
	d.isCut = false
	if url := d.detailIn(from.url); !d.isCut {
		to.url = string(url)
	}
	d.isCut = false
	for _, written := range d.namesIn(from.addresses) {
		address, err := netip.ParseAddr(written)
		if err != nil {
			to.addresses = nil
			return
		}
		to.addresses = append(to.addresses, address)
	}
	to.hasAddresses = from.addresses != nil && !d.isCut
}

// noteCut notes a text that the log has cut at a limit, or in which it has replaced bytes
// that were not UTF-8.
func (d *requestDecoder) noteCut(logged []byte, limit int) {
	isShortened := len(logged) >= limit-utf8.UTFMax && bytes.HasSuffix(logged, []byte(cutMark))
	d.isCut = d.isCut || isShortened || bytes.Contains(logged, []byte("\uFFFD"))
}

func (d *requestDecoder) name(logged []byte) string {
	if len(logged) == 0 {
		return ""
	}
	if name, known := d.names[string(logged)]; known {
		return name
	}
	d.noteCut(logged, text.MaxName)
	name := string(logged)
	// Only whole names are kept, so that finding one says that it is whole.
	if !d.isCut && len(name) <= text.MaxName {
		if d.names == nil || len(d.names) == MaxRows {
			d.names = map[string]string{}
		}
		d.names[name] = name
	}
	return name
}

// textIn reads a member that is a string. The text is good until the next is read.
func (d *requestDecoder) textIn(member []byte) []byte {
	if member == nil {
		return nil
	}
	d.cursor.Reset(member, jsonwalk.Lenient)
	content := readText(&d.cursor)
	d.isCut = d.isCut || d.cursor.Err() != nil
	return content
}

func (d *requestDecoder) nameIn(member []byte) string { return d.name(d.textIn(member)) }

// detailIn reads arguments, a context or a URL.
func (d *requestDecoder) detailIn(member []byte) []byte {
	detail := d.textIn(member)
	d.noteCut(detail, maxDetail)
	// The mark alone stands for arguments that could not be written.
	d.isCut = d.isCut || string(detail) == cutMark
	return bytes.Clone(detail)
}

func (d *requestDecoder) namesIn(member []byte) (names []string) {
	if member == nil {
		return nil
	}
	d.cursor.Reset(member, jsonwalk.Lenient)
	if skipNull(&d.cursor) {
		return nil
	}
	for range d.cursor.Items() {
		names = append(names, d.name(readText(&d.cursor)))
	}
	d.isCut = d.isCut || d.cursor.Err() != nil || len(names) > 0 && names[len(names)-1] == cutMark
	return names
}
