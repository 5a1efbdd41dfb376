// Package server puts a member of a mesh behind HTTP. docs/escrowd.md lists the routes.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

// Options say how a member is served.
type Options struct {
	// Name is the member's.
	Name string
	// Token is "" if requests need none, and Certificate is nil for plain HTTP.
	Token       string
	Certificate *tls.Certificate
	// Timeout is the member's.
	Timeout time.Duration
	// ClientTime is how long a client may take to send a request, or to take its answer.
	ClientTime     time.Duration
	MaxConnections int
	Logger         *slog.Logger
}

const (
	maxHeaderBytes = 16 << 10
	idleTime       = 2 * time.Minute
	// stopTime is the longest of each of the two waits in a stop.
	stopTime = 2 * time.Second
)

// patience is how long a request waits for the member, which may spend one timeout on
// getting ready and one on fetching budget. Only a stuck disk takes longer.
func (o *Options) patience() time.Duration { return 2*o.Timeout + 5*time.Second }

// Run serves until ctx ends or the member stops, answers the requests that it has taken, and
// closes the listener and the member. It returns the fault that stopped either.
func Run(ctx context.Context, listener net.Listener, member *mesh.Member, options Options) error {
	h := newHandler(member, options)
	server := &http.Server{
		Handler: h, ConnState: h.limitConnections(), MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout: options.ClientTime, WriteTimeout: options.patience() + 2*options.ClientTime, IdleTimeout: idleTime,
		// It complains of each failed handshake, so any client could fill the log.
		ErrorLog: slog.NewLogLogger(options.Logger.Handler(), slog.LevelDebug),
	}
	if options.Certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*options.Certificate}})
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	var err error
	select {
	case err = <-failed:
	case <-member.Done():
	case <-ctx.Done():
		options.Logger.Info("stopping")
	}
	// Spends first get a while to be served. Closing the member then refuses those that still wait.
	finishRequests(server)
	err = errors.Join(err, member.Close())
	finishRequests(server)
	_ = server.Close() // what is left are clients that send or read nothing
	return err
}

func finishRequests(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), stopTime)
	defer cancel()
	_ = server.Shutdown(ctx) // it fails if time runs out
}

// limitConnections closes a connection beyond the limit before anything is read from it.
func (h *handler) limitConnections() func(net.Conn, http.ConnState) {
	var open atomic.Int64
	return func(conn net.Conn, state http.ConnState) {
		switch {
		case state == http.StateClosed:
			open.Add(-1)
		case state == http.StateNew && open.Add(1) > int64(h.MaxConnections):
			h.metrics.turnedAway.Inc()
			_ = conn.Close()
		}
	}
}
