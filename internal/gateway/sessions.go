package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// maxSessions bounds the servers that run at once, since each session has its own.
	maxSessions = 64
	// idleTime is how long a session with no open request is kept.
	idleTime = 30 * time.Minute
	// maxBacklog is how many messages wait for a client that has no stream open.
	maxBacklog = 256
)

// session is a client that has initialized, with a connection to the server of its own.
type session struct {
	id    string
	relay *relay
	idle  *time.Timer

	mu sync.Mutex
	// streams has the one that the client listens on first.
	streams   []*stream
	backlog   [][]byte
	idleSince time.Time
}

// notify puts a message that belongs to no request on any stream, or keeps it for one.
func (s *session) notify(message []byte) {
	for {
		s.mu.Lock()
		open := slices.IndexFunc(s.streams, func(st *stream) bool { return st.ctx.Err() == nil })
		if open < 0 {
			s.backlog = append(s.backlog[max(0, len(s.backlog)+1-maxBacklog):], message)
			s.mu.Unlock()
			return
		}
		st := s.streams[open]
		if s.mu.Unlock(); st.offer(message) {
			return
		}
	}
}

// attach counts a stream as open. One that listens takes the backlog.
func (s *session) attach(st *stream, listens bool) (backlog [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle.Stop()
	if s.idleSince = (time.Time{}); !listens {
		s.streams = append(s.streams, st)
		return nil
	}
	s.streams = slices.Insert(s.streams, 0, st)
	backlog, s.backlog = s.backlog, nil
	return backlog
}

func (s *session) detach(st *stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams = slices.DeleteFunc(s.streams, func(other *stream) bool { return other == st }); len(s.streams) == 0 {
		s.idleSince = time.Now()
		s.idle.Reset(idleTime)
	}
}

// hub holds a listener's connections to the server.
type hub struct {
	*Gateway
	// ctx ends when the listener is to stop, and its cause may be a server's failure.
	ctx     context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup

	mu       sync.Mutex
	sessions map[string]*session
	// common serves the requests that stand alone.
	common *relay
}

// connect returns a relay that is closed when it or the hub ends. A server of the
// gateway's own that fails ends the hub; one at a URL may be back for the next client.
func (h *hub) connect(notify func([]byte)) *relay {
	r := h.Gateway.connect(notify)
	h.running.Go(func() {
		select {
		case <-h.ctx.Done():
		case <-r.life.Done():
		}
		_ = r.close(h.ctx) // only a failure before the close counts
		if cause := context.Cause(r.life); errors.Is(cause, errStopped) {
			return
		} else if h.config.URL == nil && !r.onlyProbed() {
			h.stop(cause)
		} else {
			h.config.Log.Warn(cause.Error())
		}
	})
	return r
}

// onlyProbed reports whether the server was asked for nothing but its versions. Some
// older ones end at that, and their client goes on to initialize.
func (r *relay) onlyProbed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.notify == nil && !r.used && r.lastMethod == methodDiscover
}

// share gives a message that stands alone to the common relay.
func (h *hub) share(st *stream, raw []byte) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return errStopped
	}
	if h.common == nil || h.common.life.Err() != nil {
		h.common = h.connect(nil)
	}
	r := h.common
	r.arriving.Add(1)
	go func() {
		defer r.arriving.Add(-1)
		r.receive(st.ctx, raw, st.outlet())
	}()
	return nil
}

// adopt gives a shared relay to one client, if the server has served nobody on it.
func (r *relay) adopt(notify func([]byte)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.used || r.arriving.Load() > 0 || len(r.pending) > 0 || r.life.Err() != nil {
		return false
	}
	r.notify = notify
	return true
}

func (h *hub) open() (*session, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return nil, errStopped
	} else if len(h.sessions) >= maxSessions && !h.evict() {
		return nil, fmt.Errorf("the limit of %d sessions are all in use", maxSessions)
	}
	s := &session{id: rand.Text()}
	if h.common != nil && h.common.adopt(s.notify) {
		s.relay, h.common = h.common, nil
	} else {
		s.relay = h.connect(s.notify)
	}
	s.idle = time.AfterFunc(idleTime, s.end)
	h.sessions[s.id] = s
	context.AfterFunc(s.relay.life, func() {
		s.idle.Stop()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.sessions, s.id)
	})
	return s, nil
}

func (s *session) end() { s.relay.kill(errStopped) }

// evict ends the session that has been idle longest, if any is idle.
func (h *hub) evict() bool {
	var oldest *session
	since := time.Now()
	for _, s := range h.sessions {
		s.mu.Lock()
		if !s.idleSince.IsZero() && !s.idleSince.After(since) {
			oldest, since = s, s.idleSince
		}
		s.mu.Unlock()
	}
	if oldest != nil {
		oldest.end()
		delete(h.sessions, oldest.id)
	}
	return oldest != nil
}

func (h *hub) find(id string) *session {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[id]; s != nil && s.relay.life.Err() == nil {
		return s
	}
	return nil
}
