package server

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"

	"github.com/escrowsim/escrowsim/internal/base/connlimit"
)

// reservedFiles is how many of the process's files clients never get: 256 for the store's tables,
// 75 for the mesh, and the rest for the store's logs and for looking hosts up. Under a very low limit it is three quarters.
const reservedFiles = 512

// connectionLimit follows the limit of files, which prlimit can change at any time.
func (o *Options) connectionLimit() int {
	files := fileLimit()
	return min(o.MaxConnections, max(files-reservedFiles, files/4))
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

// connOf returns a request's connection. That is busy only while the server works on a whole
// request, so a client that is slow to send or to read keeps nobody out.
func connOf(r *http.Request) *connlimit.Conn { return r.Context().Value(connKey{}).(*connlimit.Conn) }
