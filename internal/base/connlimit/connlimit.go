// Package connlimit bounds a listener's connections, in a way that idle ones cannot use to shut others out.
package connlimit

import (
	"container/list"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Listener makes room for a connection beyond its limit by closing the one that has been idle
// longest. That is the new one only if all others are busy. It is safe for many goroutines.
type Listener struct {
	*net.TCPListener
	// Limit is asked at each new connection.
	Limit func() int
	// Dropped, if set, is called for each connection that is closed to make room.
	Dropped func()

	mu   sync.Mutex
	open int
	idle list.List // of *Conn, the longest idle first
}

// Conn is idle until it is said to be busy.
type Conn struct {
	*net.TCPConn
	listener *Listener
	lingers  atomic.Bool
	// The listener's mutex guards these.
	place    *list.Element // in the list of the idle, or nil
	isClosed bool
}

// Accept returns a [*Conn], which may have been closed already. It fails only once the listener is closed.
func (l *Listener) Accept() (net.Conn, error) {
	tcp, err := l.AcceptTCP()
	for err != nil && !errors.Is(err, net.ErrClosed) { // as when the process has no file left
		time.Sleep(50 * time.Millisecond)
		tcp, err = l.AcceptTCP()
	}
	if err != nil {
		return nil, err
	}
	conn := &Conn{TCPConn: tcp, listener: l}
	for _, extra := range l.admit(conn, l.Limit()) {
		_ = extra.TCPConn.Close() // its owner may have been faster
		if l.Dropped != nil {
			l.Dropped()
		}
	}
	return conn, nil
}

// CloseAll closes the listener, and the connections that are idle.
func (l *Listener) CloseAll() {
	_ = l.Close() // its owner may have been faster
	l.mu.Lock()
	extra := l.evictAbove(0)
	l.mu.Unlock()
	for _, conn := range extra {
		_ = conn.TCPConn.Close()
	}
}

// admit returns the connections that must go.
func (l *Listener) admit(conn *Conn, limit int) []*Conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open++
	conn.place = l.idle.PushBack(conn)
	return l.evictAbove(limit)
}

func (l *Listener) evictAbove(limit int) (extra []*Conn) {
	for l.open > limit && l.idle.Len() > 0 {
		oldest := l.idle.Front().Value.(*Conn)
		oldest.forget()
		extra = append(extra, oldest)
	}
	return extra
}

// Busy keeps the connection from being closed to make room.
func (c *Conn) Busy() {
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	c.leaveIdle()
}

// Idle makes the connection the last of those that may be closed to make room.
func (c *Conn) Idle() {
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	c.leaveIdle()
	if !c.isClosed {
		c.place = c.listener.idle.PushBack(c)
	}
}

// Linger has Close wait a moment for the client. To close with input unread would else reset the connection, and lose the last answer.
func (c *Conn) Linger() { c.lingers.Store(true) }

// Close frees the connection's place.
func (c *Conn) Close() error {
	if c.lingers.Swap(false) && errors.Join(c.CloseWrite(), c.SetReadDeadline(time.Now().Add(time.Second/2))) == nil {
		_, _ = io.Copy(io.Discard, c.TCPConn)
	}
	c.listener.mu.Lock()
	c.forget()
	c.listener.mu.Unlock()
	return c.TCPConn.Close()
}

func (c *Conn) leaveIdle() {
	if c.place != nil {
		c.listener.idle.Remove(c.place)
		c.place = nil
	}
}

func (c *Conn) forget() {
	c.leaveIdle()
	if !c.isClosed {
		c.isClosed = true
		c.listener.open--
	}
}
