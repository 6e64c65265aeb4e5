package audit

import (
	"time"

	"github.com/bylaw/bylaw/policy/verdict"
)

// Version is the format of the lines that this release writes, and the newest
// that it reads.
const Version = 1

// lineStart begins every line, in every version.
const lineStart = `{"log_version":`

// record is what a summary needs of one line. Its text lies in that line.
type record struct {
	version          int
	time             time.Time
	tenant, agent    []byte
	question, target []byte
	approval         []byte
	ruling
	monitored []ruling
}

// ruling is a decision, or what a monitor policy would have decided.
type ruling struct {
	effect                 verdict.Effect
	hasEffect              bool
	code, policy, setBy    []byte
	rule, entry, condition []byte
	source                 []byte
}

const notJSON = "is torn, or is not a record in JSON"

// parse reads a line, and says what keeps it from being a record, if anything does.
// The version is set even then.
func (r *record) parse(s *scanner, line []byte) (flaw string) {
	*r = record{monitored: r.monitored[:0]}
	s.reset(line)
	var when []byte
	for more := s.first('{', '}'); more; more = s.next('}') {
		switch key := s.key(); string(key) {
		case "log_version":
			r.version = s.whole()
		case "time":
			when = s.text()
		case "subject":
			r.parseSubject(s)
		case "question":
			r.question = s.text()
		case "target":
			r.target = s.text()
		case "approval":
			r.approval = s.text()
		case "monitored":
			r.parseMonitored(s)
		default:
			r.parseMember(s, key)
		}
	}
	switch {
	case s.failed || s.at < len(line):
		return notJSON
	case r.version <= 0:
		return `has no whole number as its "log_version"`
	case !r.hasEffect:
		return `has no "effect" of allow, ask or deny`
	case r.time.UnmarshalText(when) != nil:
		return `has no "time" in the form 2006-01-02T15:04:05Z`
	}
	return ""
}

func (r *record) parseSubject(s *scanner) {
	for more := s.first('{', '}'); more; more = s.next('}') {
		switch string(s.key()) {
		case "tenant":
			r.tenant = s.text()
		case "agent":
			r.agent = s.text()
		default:
			s.skip()
		}
	}
}

func (r *record) parseMonitored(s *scanner) {
	for more := s.first('[', ']'); more; more = s.next(']') {
		var trial ruling
		for more := s.first('{', '}'); more; more = s.next('}') {
			trial.parseMember(s, s.key())
		}
		if !trial.hasEffect {
			s.fail()
		}
		r.monitored = append(r.monitored, trial)
	}
}

func (r *ruling) parseMember(s *scanner, key []byte) {
	switch string(key) {
	case "effect":
		word := s.text()
		for effect := range verdict.Allow + 1 {
			if string(word) == effect.String() {
				r.effect, r.hasEffect = effect, true
			}
		}
	case "code":
		r.code = s.text()
	case "policy":
		r.policy = s.text()
	case "set_by":
		r.setBy = s.text()
	case "rule":
		r.rule = s.text()
	case "entry":
		r.entry = s.text()
	case "condition":
		r.condition = s.text()
	case "source":
		r.source = s.text()
	default:
		s.skip()
	}
}

func (r *ruling) is(code verdict.Code) bool { return string(r.code) == string(code) }
