package audit

import (
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/match/hosts"
	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/internal/read/args"
	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// What is longer than these is cut, and ends in cutMark.
const (
	maxList   = 8 << 10
	maxDetail = 64 << 10
	cutMark   = "..."
)

// line is a record being written. Each member is followed by a comma, which
// closing its object or list takes back.
type line []byte

func (l line) event(e *policy.Event, at time.Time, o *Options) line {
	l = strconv.AppendInt(append(l, lineStart...), Version, 10)
	l = at.UTC().AppendFormat(append(l, `,"time":"`...), time.RFC3339Nano)
	l = append(l, `",`...).subject(&e.Subject).name("question", string(e.Question))
	// A request that cannot be read may hold anything, in any field.
	readable := e.Code() != verdict.InvalidRequest
	if readable {
		l = l.target(e)
	}
	l = l.ruling(e.Decision, e.Question, o)
	if monitored := e.Monitored(); monitored != nil {
		l = append(l.key("monitored"), '[')
		for i := 0; i < len(monitored) && len(l) < maxLine/4; i++ {
			l = append(l, '{').ruling(monitored[i], e.Question, o).close('}')
		}
		l = l.close(']')
	}
	if e.Limits != nil {
		l = append(l.key("limits"), '{').limit("seconds", e.Limits.Seconds).limit("memory_mb", e.Limits.MemoryMB)
		l = append(l, `"network":false},`...)
	}
	if e.Start != nil {
		l = l.name("level", string(e.Start.Level)).name("next", string(e.Start.Next))
	}
	l = l.name("revision", e.Revision())
	if e.Approval != "" && approval.IsID(e.Approval) {
		l = l.name("approval", e.Approval).names("approvers", e.Approvers)
	} else if len(e.Grants) > 0 {
		l = l.names("approvers", e.Approvers)
	}
	l = l.names("grants", e.Grants)
	if e.Repeat {
		l = append(l, `"repeat":true,`...)
	}
	l = l.details(e, readable, o).close('}')
	l[len(l)-1] = '\n'
	return l
}

func (l line) subject(s *policy.Subject) line {
	l = append(l, `"subject":{`...).name("tenant", s.Tenant).name("project", s.Project).name("agent", s.Agent).name("user", s.User)
	l = l.names("groups", s.Groups).names("via", s.Via).name("capability", s.Capability).name("session", s.Session)
	if _, ok := engine.ParseRun(s.Run); ok {
		l = l.name("run", s.Run)
	}
	return l.close('}')
}

func (l line) target(e *policy.Event) line {
	l = l.name("target", pipeline.TargetToKeep(e.Decision))
	var host hosts.Target
	switch e.Question {
	case policy.AboutURL:
		host.ParseURL(e.Asked, nil)
	case policy.AboutHost:
		host.ParseHost(e.Asked, nil)
	}
	l = l.limit("port", int(host.Port)).names("data", e.Data)
	l = l.keptNames("other_models", e.OtherModels).keptNames("aliases", e.Call.Aliases)
	if e.Question == policy.AboutURL || e.Question == policy.AboutHost {
		l = l.addresses(e.Addresses)
	}
	return l
}

func (l line) keptNames(key string, names []string) line {
	var kept []string
	for _, name := range names {
		kept = append(kept, pipeline.NameToKeep(name))
	}
	return l.names(key, kept)
}

// addresses writes an empty list too, since a line without the key leaves them unknown.
func (l line) addresses(addresses []netip.Addr) line {
	if len(addresses) == 0 {
		return append(l, `"addresses":[],`...)
	}
	written := make([]string, len(addresses))
	for i, address := range addresses {
		written[i] = address.String()
	}
	return l.names("addresses", written)
}

func (l line) ruling(d verdict.Decision, question policy.Question, o *Options) line {
	l = l.name("effect", d.Effect.String()).name("code", string(d.Code())).name("policy", d.Policy())
	if d.SetBy() != verdict.ByPolicy {
		l = l.name("set_by", string(d.SetBy()))
	}
	l = l.name("rule", d.Rule())
	switch question {
	case policy.AboutURL, policy.AboutHost:
		l = l.name("entry", entryOf(d))
	case policy.AboutTool, policy.AboutBind:
		l = l.name("condition", conditionOf(d))
	}
	l = l.name("source", d.Source().String())
	if o.Messages {
		l = l.text("message", d.Message(), maxDetail)
	}
	return l
}

// details adds what only the options let in.
func (l line) details(e *policy.Event, readable bool, o *Options) line {
	if o.URLs && e.Question == policy.AboutURL {
		l = l.text("url", e.Asked, maxDetail)
	}
	if o.Messages && !readable && e.Question != policy.AboutURL {
		l = l.name("asked", e.Asked)
	}
	if o.Arguments {
		l = l.json("args", e.Call.JSON, e.Call.Args).json("context", e.Call.ContextJSON, e.Call.Context)
		if e.Question == policy.AboutTool && len(e.Call.JSON) == 0 && e.Call.Args == nil {
			l = append(l, `"no_args":true,`...)
		}
		l = l.name("cwd", e.Call.Cwd).name("root", e.Call.Root).name("home", e.Call.Home)
		if e.Call.FollowLinks {
			l = append(l, `"follow_links":true,`...)
		}
	}
	return l
}

// json writes arguments as a string, since they may be malformed or cut short.
func (l line) json(key string, raw []byte, decoded map[string]any) line {
	if raw == nil && decoded != nil {
		var err error
		if raw, err = args.Marshal(decoded); err != nil {
			return l.name(key, cutMark)
		}
	}
	return l.text(key, string(raw[:min(len(raw), maxDetail+1)]), maxDetail)
}

func (l line) key(key string) line { return append(append(append(l, '"'), key...), '"', ':') }

func (l line) close(bracket byte) line {
	if l[len(l)-1] == ',' {
		l = l[:len(l)-1]
	}
	return append(l, bracket, ',')
}

func (l line) limit(key string, value int) line {
	if value == 0 || value == code.Unlimited {
		return l
	}
	return append(strconv.AppendInt(l.key(key), int64(value), 10), ',')
}

func (l line) name(key, value string) line { return l.text(key, value, text.MaxName) }

func (l line) text(key, value string, most int) line {
	if value == "" {
		return l
	}
	return l.key(key).quote(value, most)
}

func (l line) names(key string, values []string) line {
	if len(values) == 0 {
		return l
	}
	l = append(l.key(key), '[')
	end := len(l) + maxList
	for _, value := range values {
		if len(l) > end {
			return l.quote(cutMark, text.MaxName).close(']')
		}
		l = l.quote(value, text.MaxName)
	}
	return l.close(']')
}

func (l line) quote(s string, most int) line {
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + cutMark
	}
	if fold.Graphic(s, '"') && strings.IndexByte(s, '\\') < 0 {
		return append(append(append(l, '"'), s...), '"', ',')
	}
	// The only error is invalid UTF-8, which is written as U+FFFD all the same.
	quoted, _ := jsontext.AppendQuote(l, s)
	return append(append(quoted[:len(l)], text.VisibleJSON(string(quoted[len(l):]))...), ',')
}
