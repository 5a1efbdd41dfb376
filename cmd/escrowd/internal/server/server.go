// Package server puts a member of a mesh behind HTTP. docs/server.md lists the routes.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"math"
	"net"
	"time"

	"github.com/valyala/fasthttp"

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
	idleTime = 2 * time.Minute
	// stopTime is the longest of each of the two waits in a stop.
	stopTime = 2 * time.Second
)

// patience is how long a request waits for the member. Only a disk that hangs takes longer.
func (o *Options) patience() time.Duration { return o.Timeout + 5*time.Second }

// Run serves until ctx ends or the member stops, answers the requests that it has taken, and
// closes the listener and the member. It returns the fault that stopped either.
func Run(ctx context.Context, tcp *net.TCPListener, member *mesh.Member, options Options) error {
	h := newHandler(member, options)
	server := h.newServer()
	if limit := options.connectionLimit(); limit < options.MaxConnections {
		options.Logger.Info("the limit of open files allows fewer connections than limits.connections", "files", fileLimit(), "connections", limit)
	}
	limited := &connlimit.Listener{TCPListener: tcp, Limit: options.connectionLimit, Dropped: h.metrics.turnedAway.Inc}
	var listener net.Listener = limited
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
	stopping, giveUp := context.WithCancel(context.Background())
	go func() {
		_ = server.ShutdownWithContext(stopping) // it fails if time runs out
		giveUp()
	}()
	awaitRequests(stopping)
	err = errors.Join(err, member.Close())
	awaitRequests(stopping)
	giveUp()
	limited.CloseAll() // what is left are clients that send or read nothing
	return err
}

func awaitRequests(stopping context.Context) {
	select {
	case <-stopping.Done():
	case <-time.After(stopTime):
	}
}

func (h *handler) newServer() *fasthttp.Server {
	fasthttp.SetBodySizePoolLimit(maxKeptBytes, maxKeptBytes)
	return &fasthttp.Server{
		Handler: h.serve, ErrorHandler: h.refuseUnread,
		HeaderReceived: func(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
			return fasthttp.RequestConfig{MaxRequestBodySize: h.bodyLimit(header)}
		},
		ReadBufferSize: maxHeaderBytes, ReadTimeout: h.ClientTime, IdleTimeout: idleTime,
		Concurrency:           math.MaxInt32, // the listener bounds it
		NoDefaultServerHeader: true, DisablePreParseMultipartForm: true, CloseOnShutdown: true,
		// It complains of each bad request, so any client could fill the log, and would quote its token.
		Logger: slog.NewLogLogger(h.Logger.Handler(), slog.LevelDebug), SecureErrorLogMessage: true,
	}
}
