package sessionengine

import (
	"crypto/rand"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/bylaw/bylaw/policy/verdict"
)

const standingPrefix = "bylaw:"

// StandingSession is the one session that bylaw supplies for a subject that names none. It is
// the same behind every server, and for the agents that the subject's delegates to. It needs no
// quotes in a shell.
func StandingSession(s *verdict.Subject) string {
	agent := s.Agent
	if len(s.Via) > 0 {
		agent = s.Via[0]
	}
	return standingPrefix + url.QueryEscape(s.Project) + "/" + url.QueryEscape(agent) + "/" + url.QueryEscape(s.User)
}

// IsStanding reports whether a subject is in its own standing session. Any other name is the
// host's, however it begins.
func IsStanding(s *verdict.Subject) bool {
	return strings.HasPrefix(s.Session, standingPrefix) && s.Session == StandingSession(s)
}

const folderPrefix = standingPrefix + "folder:"

// FolderProject is the project that bylaw supplies for a subject that names none, and works in a folder.
func FolderProject(root string) string { return folderPrefix + root }

// NamedProject returns the subject's project, unless it is a [FolderProject].
func NamedProject(s *verdict.Subject) string {
	if strings.HasPrefix(s.Project, folderPrefix) {
		return ""
	}
	return s.Project
}

// ownCallPrefix is random, since a model may choose the ids that a host passes on.
var (
	ownCallPrefix = "bylaw-" + rand.Text() + "-"
	ownCalls      atomic.Uint64
)

// NewCallID returns an id that no other call has.
func NewCallID() string { return ownCallPrefix + strconv.FormatUint(ownCalls.Add(1), 10) }

// IsOwnCallID reports whether an id is from this process's [NewCallID].
func IsOwnCallID(id string) bool { return strings.HasPrefix(id, ownCallPrefix) }
