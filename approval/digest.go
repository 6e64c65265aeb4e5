package approval

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/bylaw/bylaw/internal/engine/sessionengine"
	"github.com/bylaw/bylaw/internal/read/args"
	"github.com/bylaw/bylaw/policy/verdict"
	"github.com/bylaw/bylaw/tools"
)

// Call is a tool call, and who makes it.
type Call struct {
	Subject verdict.Subject
	tools.Call
	// ID is the runtime's own name for the call. With one, asking about the same call
	// after a restart finds the same request. Other calls may have the same ID.
	ID string
}

// copyArguments gives the call its own copy of its arguments, as JSON, so that what is
// decided, shown and bound is the same.
func (c *Call) copyArguments() (err error) {
	if c.JSON, err = asJSON(c.JSON, c.Args); err != nil {
		return err
	}
	c.ContextJSON, err = asJSON(c.ContextJSON, c.Context)
	c.Args, c.Context = nil, nil
	return err
}

func asJSON(raw []byte, from map[string]any) ([]byte, error) {
	if from != nil {
		return args.Marshal(from)
	}
	if len(raw) > args.MaxSize {
		return nil, args.ErrTooLarge
	}
	return bytes.Clone(raw), nil
}

// preimage is what is hashed. Each part has its length, so that no two differ
// only in where one part ends. Stored requests depend on its layout.
type preimage []byte

func (p preimage) add(parts ...string) preimage {
	p = binary.AppendUvarint(p, uint64(len(parts)))
	for _, part := range parts {
		p = append(binary.AppendUvarint(p, uint64(len(part))), part...)
	}
	return p
}

func (p preimage) sum() string {
	sum := sha256.Sum256(p)
	return string(sum[:])
}

func (p preimage) hex() string { return hex.EncodeToString([]byte(p.sum())) }

// boundCall is a call with its own copy of its arguments, from which digests and keys
// are made.
type boundCall struct {
	Call
	// content is the tool, the arguments, the context, the folders, the session and the aliases.
	content preimage
}

func (c Call) bind() (*boundCall, error) {
	if err := c.copyArguments(); err != nil {
		return nil, err
	}
	content := preimage(nil).add(c.Name, args.Canonical(c.JSON), args.Canonical(c.ContextJSON), c.Cwd, c.Root, c.Home)
	// A session that bylaw supplies comes and goes with the policies' session sections.
	if session := c.Subject.Session; session != "" && !sessionengine.IsStanding(&c.Subject) {
		content = content.add(session)
	}
	// Two tools may share a name, and differ only in their aliases.
	if len(c.Aliases) > 0 {
		aliases := slices.Compact(slices.Sorted(slices.Values(c.Aliases)))
		content = content.add(append([]string{"aliases"}, aliases...)...)
	}
	return &boundCall{c, content}, nil
}

func (c *boundCall) subjectIn(groups []string) preimage {
	s := &c.Subject
	// A project that bylaw supplies comes and goes with the policies' quotas.
	project := sessionengine.NamedProject(s)
	return make(preimage, 0, 256).add(s.Tenant, project, s.Agent, s.User, s.Capability, strings.ToLower(s.Run)).
		add(slices.Compact(slices.Sorted(slices.Values(groups)))...).add(s.Via...)
}

// digestIn returns the digest that the call would have if its user were in some groups.
func (c *boundCall) digestIn(groups []string) string {
	return append(c.subjectIn(groups), c.content...).hex()
}

func (c *boundCall) digest() string { return c.digestIn(c.Subject.Groups) }

// opened reports whether a request is for this call, whatever groups its user had then.
func (c *boundCall) opened(r *Request) bool { return r.Digest == c.digestIn(r.Subject.Groups) }

// key covers the whole call, since models repeat ids. It leaves out the groups, so
// that a change in them does not open a refused call again.
func (c *boundCall) key() string {
	if c.ID == "" {
		return ""
	}
	return preimage(nil).add(c.digestIn(nil), c.ID).hex()
}

// keyInSchema1 is the key of a request that was stored under schema 1.
func (c *boundCall) keyInSchema1() string { return c.subjectIn(c.Subject.Groups).add(c.ID).hex() }
