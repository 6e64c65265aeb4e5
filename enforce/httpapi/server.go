package httpapi

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// ShutdownTime is how long [Handler.Serve] lets requests finish once it is told to stop.
	ShutdownTime = 10 * time.Second

	maxHeaderBytes = 32 << 10
	headerTime     = 10 * time.Second
	requestTime    = 30 * time.Second
	// responseTime has room for the longest wait, with a slow store before and after it.
	responseTime = 2 * time.Minute
	idleTime     = 2 * time.Minute
)

// Drain ends the waits for approvals, now and from now on, and fails the readiness check.
// Decisions go on. A host with a server of its own passes it to [http.Server.RegisterOnShutdown].
func (h *Handler) Drain() { h.drain() }

// Serve serves with limits on headers and on time, until the context ends or the listener
// fails. It then drains, and cuts off what has not finished in [ShutdownTime]. No request is
// running when it returns, so the log and the store can be closed.
func (h *Handler) Serve(ctx context.Context, listener net.Listener) error {
	var connections sync.WaitGroup
	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer endRequests()
	server := &http.Server{
		Handler:           h,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTime,
		ReadTimeout:       requestTime,
		WriteTimeout:      responseTime,
		IdleTimeout:       idleTime,
		ErrorLog:          slog.NewLogLogger(h.options.Log.Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				connections.Add(1)
			case http.StateClosed, http.StateHijacked:
				connections.Done()
			}
		},
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	h.Drain()
	grace, cancel := context.WithTimeout(requests, ShutdownTime)
	defer cancel()
	if server.Shutdown(grace) != nil {
		h.options.Log.Warn("some requests did not finish in time, and were cut off")
		endRequests()
		_ = server.Close() // the listener is closed already
	}
	connections.Wait()
	return err
}
