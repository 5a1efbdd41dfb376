package server

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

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

// connOf returns a request's connection. That is busy only while the server works on a whole
// request, so a client that is slow to send or to read keeps nobody out.
func connOf(r *fasthttp.RequestCtx) *connlimit.Conn {
	conn := r.Conn()
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return conn.(*connlimit.Conn)
}

const (
	maxHeaderBytes = 16 << 10
	maxBodyBytes   = 4 << 10
	maxBatchBytes  = 1 << 20
	// maxKeptBytes is the largest buffer that a connection keeps for its next body, or its next answer.
	maxKeptBytes = 16 << 10
)

// bodyLimit comes before the body is read. Only a client that may send a batch can have the server hold a large one.
func (h *handler) bodyLimit(header *fasthttp.RequestHeader) int {
	path, _, _ := bytes.Cut(header.RequestURI(), []byte("?"))
	if bytes.HasSuffix(path, []byte(batchPath)) && h.isAuthorized(header) {
		return maxBatchBytes
	}
	return maxBodyBytes
}

// limitAnswerTime comes last before each answer. With the server's WriteTimeout, the deadline would stay for the
// connection's next "100 Continue" or refusal, and an answer would be held back while a pipelined request waits.
func (h *handler) limitAnswerTime(r *fasthttp.RequestCtx) {
	_ = r.SetWriteDeadline(time.Now().Add(h.ClientTime)) // it fails if the connection is closed
}

// refuseUnread answers a request that could not be read whole. Its connection is then closed.
func (h *handler) refuseUnread(r *fasthttp.RequestCtx, err error) {
	connOf(r).Linger()
	h.limitAnswerTime(r)
	if plain, isPlain := errors.AsType[tls.RecordHeaderError](err); isPlain && plain.Conn != nil {
		invalid("this member speaks only HTTPS").writeTo(r)
		r.SetConnectionClose()
		_, _ = r.Response.WriteTo(plain.Conn) // the client may have gone
		return
	}
	if _, isLongHeader := errors.AsType[*fasthttp.ErrSmallBuffer](err); isLongHeader {
		r.Error(fmt.Sprintf("the headers may have %d bytes\n", maxHeaderBytes), http.StatusRequestHeaderFieldsTooLarge)
		return
	}
	isLarge := errors.Is(err, fasthttp.ErrBodyTooLarge)
	answer := invalid("the request is cut short, or is not HTTP/1.1")
	switch {
	case isLarge && !h.isAuthorized(&r.Request.Header):
		answer = unauthorized(r)
	case isLarge:
		answer = refusal(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("a body may have %d bytes", h.bodyLimit(&r.Request.Header)))
	case os.IsTimeout(err), errors.Is(err, os.ErrDeadlineExceeded):
		answer = refusal(http.StatusRequestTimeout, "too_slow", fmt.Sprintf("a request must arrive within %s", h.ClientTime))
	}
	answer.writeTo(r)
	if !hasGone(err) {
		route, _ := findRoute(string(r.URI().PathOriginal()))
		h.metrics.observe(route.label, answer.code, 0)
	}
}

// hasGone reports a client that gets no answer, such as a load balancer's probe that connects and resets.
func hasGone(err error) bool {
	broken, isBroken := errors.AsType[*net.OpError](err)
	return isBroken && !broken.Timeout()
}

// deadlines gives requests a context that ends once they have waited long enough. Those
// of one second share it, as a timer for each would be a good part of a spend's cost.
type deadlines struct {
	patience time.Duration
	current  atomic.Pointer[deadline]
}

type deadline struct {
	context.Context
	goodUntil time.Time
}

func (d *deadlines) next() context.Context {
	now := time.Now()
	current := d.current.Load()
	if current == nil || now.After(current.goodUntil) {
		ctx, release := context.WithTimeout(context.Background(), time.Second+d.patience)
		context.AfterFunc(ctx, release)
		current = &deadline{ctx, now.Add(time.Second)}
		d.current.Store(current)
	}
	return current.Context
}
