package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

// framed is a whole request that keeps its connection.
func framed(route, body string) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", route, len(body), body)
}

// next returns the code and the body of the one answer that is due.
func (r *rig) next(conn net.Conn) string {
	r.t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(r.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	check(r.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestAConnectionThatWasLongIdleGetsEveryAnswer(t *testing.T) {
	const clientTime = time.Second
	r := start(t, mesh.Config{}, Options{ClientTime: clientTime})
	const head = deposit + " HTTP/1.1\r\nHost: localhost\r\n"
	requests := map[string]string{
		"100": head + "Expect: 100-continue\r\nContent-Length: 13\r\n\r\n",
		"400": "nonsense\r\n\r\n",
		"408": head + "Content-Length: 13\r\n\r\n{",
		"413": head + "Content-Length: 5000\r\n\r\n",
		"431": head + "Padding: " + strings.Repeat("x", maxHeaderBytes),
	}
	conns := map[string]net.Conn{}
	for want := range requests {
		conns[want] = r.send(framed("GET /metrics", ""))
		r.next(conns[want])
	}
	time.Sleep(clientTime + clientTime/10)
	for want, text := range requests {
		_, err := io.WriteString(conns[want], text)
		check(t, err)
		if got := r.next(conns[want]); !strings.HasPrefix(got, want) {
			t.Errorf("%.100q got %s, want %s", text, got, want)
		}
	}
}

func TestAnAnswerDoesNotWaitForTheNextRequest(t *testing.T) {
	r := start(t, mesh.Config{Members: map[string]int{"us": 0, "eu": 1}, Timeout: time.Hour}, Options{})
	conn := r.send(framed("GET /livez", "") + framed(spend, one))
	if got := r.next(conn); !strings.HasPrefix(got, "200") {
		t.Errorf("it got %s", got)
	}
	check(t, r.member.Close())
}

func TestAProbeThatResetsIsNoRequest(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	for range 5 {
		probe := r.send("")
		r.expect("200", "GET /livez", "") // so the probe has been accepted
		check(t, errors.Join(probe.SetLinger(0), probe.Close()))
	}
	r.rest(r.send("nonsense\r\n\r\n"))
	r.await(`escrowd_requests_total{code="400",route="other"} 1`+"\n", "GET /metrics")
}

func TestASharedDeadlineSaysThatTimeRanOut(t *testing.T) {
	ctx := (&deadlines{patience: -time.Second}).next()
	<-ctx.Done()
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.Errorf("it ended with %v", ctx.Err())
	}
}

func TestAnIdleConnectionKeepsNoLargeBody(t *testing.T) {
	r := startAlone(t, mesh.Config{}, Options{})
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	const conns = 32
	large := framed(batch, strings.Repeat(" ", maxBatchBytes))
	before := heap()
	for range conns {
		r.next(r.send(large))
	}
	if each := (heap() - before) / conns; each > maxBatchBytes/4 {
		t.Errorf("each connection keeps %d bytes", each)
	}
}

func TestALaterRequestChangesNoStoredNameOrKey(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	conn := r.send("")
	ask := func(want, text string) {
		t.Helper()
		_, err := io.WriteString(conn, text)
		check(t, err)
		if got := r.next(conn); !strings.HasPrefix(got, want) {
			t.Errorf("%q got %s, want %s", text, got, want)
		}
	}
	for _, n := range []string{"1", "2"} {
		ask("200", framed("POST /v1/counters/a"+n+"/deposit", one))
		ask("200", strings.Replace(framed("POST /v1/counters/a"+n+"/spend", `{"amount": 1, "hold": "1h"}`), "\r\n", "\r\nIdempotency-Key: j"+n+"\r\n", 1))
		ask("200", framed(batch, batchOf(false, `{"type": "deposit", "counter": "b`+n+`", "amount": 1}, {"type": "spend", "counter": "b`+n+`", "amount": 1, "hold": "1h", "key": "k`+n+`"}`)))
	}
	for _, key := range []string{"j1", "k1"} {
		ask("200", framed("POST /v1/holds/"+key+"/settle", `{"amount": 0}`))
	}
	ask(`200 {"counters":[{"name":"a1","value":1,"local":1},{"name":"a2","value":0,"local":0},{"name":"b1","value":1,"local":1},{"name":"b2","value":0,"local":0}]`, framed("GET /v1/counters", ""))
}

func TestAClientThatReadsNothingIsCutOff(t *testing.T) {
	r := start(t, mesh.Config{}, Options{ClientTime: time.Second})
	var lines []string
	for i := range 200 {
		lines = append(lines, line("deposit", fmt.Sprintf("%0255d", i), 1, ""))
	}
	r.expect("200", batch, batchOf(false, lines...))
	conn := r.send("")
	var err error
	for err == nil {
		_, err = io.WriteString(conn, framed("GET /v1/counters", strings.Repeat(" ", maxBodyBytes)))
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection was kept")
	}
}
