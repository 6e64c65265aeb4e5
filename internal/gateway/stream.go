package gateway

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const (
	// writeTime is how long a client may keep a message from being written.
	writeTime = 30 * time.Second
	// keepAlive keeps a stream that waits for a person from looking dead.
	keepAlive = 15 * time.Second
)

// stream is the response to one HTTP request.
type stream struct {
	// ctx ends once nothing more will be written.
	ctx      context.Context
	end      context.CancelFunc
	messages chan []byte
	last     chan []byte
}

func newStream(ctx context.Context) *stream {
	s := &stream{messages: make(chan []byte), last: make(chan []byte, 1)}
	s.ctx, s.end = context.WithCancel(ctx)
	return s
}

// offer reports whether the stream took a message.
func (s *stream) offer(message []byte) bool {
	select {
	case s.messages <- message:
		return true
	case <-s.ctx.Done():
		return false
	}
}

func (s *stream) outlet() outlet {
	return outlet{func(message []byte) { s.offer(message) }, func(response []byte) { s.last <- response }}
}

// answer writes a response that comes first as plain JSON, and anything else as events.
func (s *stream) answer(w http.ResponseWriter, status func(response []byte) int) {
	defer s.end()
	select {
	case <-s.ctx.Done():
	case message := <-s.messages:
		s.flow(w, message)
	case <-time.After(keepAlive):
		s.flow(w)
	case response := <-s.last:
		if response == nil {
			w.WriteHeader(http.StatusAccepted)
		} else {
			writeJSON(w, status(response), response)
		}
	}
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTime))
	w.Header().Set("Content-Type", typeJSON)
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}

// flow writes events, beginning with some that have waited.
func (s *stream) flow(w http.ResponseWriter, waiting ...[]byte) {
	defer s.end()
	w.Header().Set("Content-Type", typeEvents)
	w.Header().Set("Cache-Control", "no-store")
	control := http.NewResponseController(w)
	write := func(message []byte) {
		_ = control.SetWriteDeadline(time.Now().Add(writeTime))
		event := []byte(":\n\n")
		if message != nil {
			event = fmt.Appendf(nil, "event: message\ndata: %s\n\n", message)
		}
		if _, err := w.Write(event); err != nil || control.Flush() != nil {
			s.end()
		}
	}
	if waiting == nil {
		write(nil)
	}
	for _, message := range waiting {
		write(message)
	}
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(keepAlive):
			write(nil)
		case message := <-s.messages:
			write(message)
		case response := <-s.last:
			write(response)
			return
		}
	}
}
