package audit

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/bylaw/bylaw/internal/read/jsonwalk"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Version is the format of the lines that this release writes, and the newest
// that it reads.
const Version = 1

// lineStart begins every line, in every version.
const lineStart = `{"log_version":`

// record is what a summary or a replay needs of one line. Its text lies in that line.
type record struct {
	version          int
	time             time.Time
	tenant, agent    []byte
	session          []byte
	question, target []byte
	approval         []byte
	// repeat is set where an earlier line has the call's ask.
	repeat bool
	ruling
	monitored []ruling
	request   requestJSON
}

// requestJSON is the members that only a replay needs. They stay JSON until it reads them.
type requestJSON struct {
	project, user, groups, via, capability, run []byte

	args, noArgs, context, cwd, root, home, followLinks, aliases []byte

	url, port, addresses, data, limits []byte
	otherModels, revision, grants      []byte
}

// member returns where a key of a line is kept, or nil.
func (r *requestJSON) member(key []byte) *[]byte {
	switch string(key) {
	case "revision":
		return &r.revision
	case "args":
		return &r.args
	case "no_args":
		return &r.noArgs
	case "context":
		return &r.context
	case "cwd":
		return &r.cwd
	case "root":
		return &r.root
	case "home":
		return &r.home
	case "follow_links":
		return &r.followLinks
	case "aliases":
		return &r.aliases
	case "url":
		return &r.url
	case "port":
		return &r.port
	case "addresses":
		return &r.addresses
	case "data":
		return &r.data
	case "other_models":
		return &r.otherModels
	case "limits":
		return &r.limits
	case "grants":
		return &r.grants
	}
	return nil
}

// ruling is a decision, or what a monitor policy would have decided.
type ruling struct {
	effect                 verdict.Effect
	hasEffect              bool
	code, policy, setBy    []byte
	rule, entry, condition []byte
	source                 []byte
}

const (
	notJSON   = "is torn, or is not a record in JSON"
	noVersion = `has no whole number as its "log_version"`
)

var errNotRecord = errors.New(notJSON)

// parse reads a line, and says what keeps it from being a record, if anything does.
// The version is set even then.
func (r *record) parse(c *jsonwalk.Cursor, line []byte) (flaw string) {
	*r = record{monitored: r.monitored[:0]}
	c.Reset(line, jsonwalk.Lenient)
	if string(line) == "null" {
		return noVersion
	}
	var when []byte
	for _, name := range c.Members() {
		switch string(name) {
		case "log_version":
			r.version = parseVersion(c.Raw())
		case "time":
			when = readText(c)
		case "subject":
			r.parseSubject(c)
		case "question":
			r.question = readText(c)
		case "target":
			r.target = readText(c)
		case "approval":
			r.approval = readText(c)
		case "repeat":
			r.repeat = string(c.Raw()) == "true"
		case "monitored":
			r.parseMonitored(c)
		default:
			if member := r.request.member(name); member != nil {
				*member = c.Raw()
			} else {
				r.parseMember(c, name)
			}
		}
	}
	switch {
	case c.Err() != nil || !c.AtEnd():
		return notJSON
	case r.version <= 0:
		return noVersion
	case !r.hasEffect:
		return `has no "effect" of allow, ask or deny`
	case r.time.UnmarshalText(when) != nil:
		return `has no "time" in the form 2006-01-02T15:04:05Z`
	}
	return ""
}

func (r *record) parseSubject(c *jsonwalk.Cursor) {
	if skipNull(c) {
		return
	}
	for _, name := range c.Members() {
		switch string(name) {
		case "tenant":
			r.tenant = readText(c)
		case "agent":
			r.agent = readText(c)
		case "session":
			r.session = readText(c)
		case "project":
			r.request.project = c.Raw()
		case "user":
			r.request.user = c.Raw()
		case "groups":
			r.request.groups = c.Raw()
		case "via":
			r.request.via = c.Raw()
		case "capability":
			r.request.capability = c.Raw()
		case "run":
			r.request.run = c.Raw()
		default:
			c.Raw()
		}
	}
}

func (r *record) parseMonitored(c *jsonwalk.Cursor) {
	if skipNull(c) {
		return
	}
	for range c.Items() {
		var monitored ruling
		for _, name := range c.Members() {
			monitored.parseMember(c, name)
		}
		if !monitored.hasEffect {
			c.Fail(errNotRecord)
		}
		r.monitored = append(r.monitored, monitored)
	}
}

func (r *ruling) parseMember(c *jsonwalk.Cursor, key []byte) {
	switch string(key) {
	case "effect":
		word := readText(c)
		for effect := range verdict.Allow + 1 {
			if string(word) == effect.String() {
				r.effect = effect
				r.hasEffect = true
			}
		}
	case "code":
		r.code = readText(c)
	case "policy":
		r.policy = readText(c)
	case "set_by":
		r.setBy = readText(c)
	case "rule":
		r.rule = readText(c)
	case "entry":
		r.entry = readText(c)
	case "condition":
		r.condition = readText(c)
	case "source":
		r.source = readText(c)
	default:
		c.Raw()
	}
}

// parseVersion returns 0 for anything but a whole number.
func parseVersion(raw []byte) int {
	// Tools that pass a log on may write 1 as 1.0 or as "1".
	version, _ := strconv.Atoi(strings.TrimSuffix(strings.Trim(string(raw), `"`), ".0"))
	return version
}

// readText reads a string or null.
func readText(c *jsonwalk.Cursor) []byte {
	if skipNull(c) {
		return nil
	}
	content, isString := c.Text()
	if !isString {
		c.Fail(errNotRecord)
	}
	return content
}

func skipNull(c *jsonwalk.Cursor) bool { return c.Peek() == 'n' && c.Raw() != nil }

func (r *ruling) is(code verdict.Code) bool { return string(r.code) == string(code) }
