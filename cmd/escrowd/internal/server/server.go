// Package server puts a member of a mesh behind HTTP. docs/server.md lists the routes.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/journal"
	"github.com/escrowsim/escrowsim/internal/base/connlimit"
	"github.com/escrowsim/escrowsim/mesh"
)

// Options say how a member is served.
type Options struct {
	// Name is the member's.
	Name        string
	Credentials *Credentials
	// Host is the one in the member's address. A server with no token answers to it, and to loopback's.
	Host string
	// Timeout is the member's.
	Timeout time.Duration
	// ClientTime is how long a client may take to send a request, or to take its answer.
	ClientTime     time.Duration
	MaxConnections int
	Logger         *slog.Logger
	// Journal, if set, gets every change.
	Journal *journal.Journal
}

const (
	maxHeaderBytes = 16 << 10
	idleTime       = 2 * time.Minute
	// stopTime is the longest of each of the two waits in a stop.
	stopTime = 2 * time.Second
)

// patience is how long a request waits for the member. Only a disk that hangs takes longer.
func (o *Options) patience() time.Duration { return o.Timeout + 5*time.Second }

// Run serves until ctx ends or the member stops, answers the requests that it has taken, and
// closes the listener and the member. It returns the fault that stopped either.
func Run(ctx context.Context, tcp *net.TCPListener, member *mesh.Member, options Options) error {
	h := newHandler(member, options)
	server := &http.Server{
		Handler: h, ConnContext: withConn, MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout: options.ClientTime, WriteTimeout: options.patience() + 2*options.ClientTime, IdleTimeout: idleTime,
		// It complains of each failed handshake, so any client could fill the log.
		ErrorLog: slog.NewLogLogger(options.Logger.Handler(), slog.LevelDebug),
	}
	if limit := options.connectionLimit(); limit < options.MaxConnections {
		options.Logger.Info("the limit of open files allows fewer connections than limits.connections", "files", fileLimit(), "connections", limit)
	}
	var listener net.Listener = &connlimit.Listener{TCPListener: tcp, Limit: options.connectionLimit, Dropped: h.metrics.turnedAway.Inc}
	if c := options.Credentials; c.certificate() != nil {
		listener = tls.NewListener(listener, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.certificate(), nil },
		})
		watching, stop := context.WithCancel(ctx)
		defer stop()
		go c.watchCertificate(watching, options.Logger)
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
