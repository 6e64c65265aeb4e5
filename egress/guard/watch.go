package guard

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// watchedConn closes once no byte has moved on it for a while. It uses no
// deadline, so it holds in every phase, whatever the HTTP server sets.
type watchedConn struct {
	net.Conn
	// alive ends when the connection is closed.
	alive context.Context
	end   context.CancelFunc
	moved atomic.Bool
}

func watch(parent context.Context, conn net.Conn, idle time.Duration, closed func()) *watchedConn {
	c := &watchedConn{Conn: conn}
	c.alive, c.end = context.WithCancel(parent)
	go func() {
		const checks = 4
		ticker := time.NewTicker(max(1, idle/checks))
		for still := 0; still < checks && c.alive.Err() == nil; {
			select {
			case <-c.alive.Done():
			case <-ticker.C:
				if still++; c.moved.Swap(false) {
					still = 0
				}
			}
		}
		_ = c.Close()
		closed()
	}()
	return c
}

func (c *watchedConn) note(n int, err error) (int, error) {
	if n > 0 {
		c.moved.Store(true)
	}
	return n, err
}

func (c *watchedConn) Read(p []byte) (int, error)  { return c.note(c.Conn.Read(p)) }
func (c *watchedConn) Write(p []byte) (int, error) { return c.note(c.Conn.Write(p)) }
func (c *watchedConn) CloseWrite() error           { return closeWrite(c.Conn) }

func (c *watchedConn) Close() error {
	c.end()
	return c.Conn.Close()
}

// watchedListener watches its connections, and lets only so many be open.
type watchedListener struct {
	net.Listener
	idle  time.Duration
	slots chan struct{}
	open  sync.WaitGroup
	// alive is the parent of every connection's, and accepting ends with Close.
	alive, accepting        context.Context
	closeAll, stopAccepting context.CancelFunc
}

func watchListener(listener net.Listener, most int, idle time.Duration) *watchedListener {
	l := &watchedListener{Listener: listener, idle: idle, slots: make(chan struct{}, most)}
	l.alive, l.closeAll = context.WithCancel(context.Background())
	l.accepting, l.stopAccepting = context.WithCancel(l.alive)
	return l
}

func (l *watchedListener) Accept() (net.Conn, error) {
	select {
	case l.slots <- struct{}{}:
	case <-l.accepting.Done():
		return nil, net.ErrClosed
	}
	conn, err := l.Listener.Accept()
	if err != nil {
		<-l.slots
		return nil, err
	}
	l.open.Add(1)
	return watch(l.alive, conn, l.idle, func() {
		<-l.slots
		l.open.Done()
	}), nil
}

func (l *watchedListener) Close() error {
	l.stopAccepting()
	return l.Listener.Close()
}
