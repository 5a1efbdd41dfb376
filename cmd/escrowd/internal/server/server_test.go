package server

import (
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

const (
	deposit = "POST /v1/counters/a/deposit"
	spend   = "POST /v1/counters/a/spend"
	status  = "GET /v1/counters/a"
	one     = `{"amount": 1}`
	bad     = `400 {"reason":"invalid"`
	limit   = `400 {"reason":"limit"`
)

func holds(units int) string { return fmt.Sprintf(`200 {"value":%d,"local":%[1]d}`, units) }

func TestKeys(t *testing.T) {
	r := start(t, mesh.Config{}, Options{Credentials: credentialsOf(t, nil, token)})
	for _, attempt := range []struct{ quote, replayed string }{{"", ""}, {"", "true"}, {`"`, "true"}} {
		is := func(want, route, body, key string) {
			if got := r.ask(route, body, "Idempotency-Key: "+attempt.quote+key+attempt.quote); got != want+"\n"+attempt.replayed {
				t.Errorf("%+v under %s got %q, want %s", attempt, key, got, want)
			}
		}
		is(`409 {"reason":"sold_out"}`, spend, one, "early")
		is(`200 {"ok":true}`, deposit, `{"amount": 5}`, "d")
		is(`200 {"ok":true}`, spend, `{"amount": 2}`, "k")
	}
	r.expect(bad, spend, one, `Idempotency-Key: ""`)
	r.expect(`422 {"reason":"key_reused"`, spend, one, "Idempotency-Key: k")
	r.expect("422", deposit, `{"amount": 2}`, "Idempotency-Key: k")
	r.expect("422", "POST /v1/counters/b/spend", `{"amount": 2}`, "Idempotency-Key: k")
	r.expect(bad, spend, one, "Idempotency-Key: ")
	r.expect(bad, spend, one, "Idempotency-Key: x", "Idempotency-Key: y")
	r.expect(limit, spend, one, "Idempotency-Key: "+strings.Repeat("k", 256))
	r.expect(holds(3), status, "")
}

func TestAWrongTokenDoesNothing(t *testing.T) {
	r := start(t, mesh.Config{}, Options{Credentials: credentialsOf(t, nil, token)})
	r.expect("200", deposit, one, "Authorization: bearer  "+token)
	for _, wrong := range []string{"", "Bearer", "Bearer wrong", "Bearer " + token[1:], "Bearer " + token + "x", token, "Basic " + token} {
		for _, route := range []string{spend, deposit, status, "POST /v1/drain", "GET /v1/members", "DELETE /v1/members/eu", "GET /other"} {
			r.expect(`401 {"reason":"unauthorized"`, route, one, "Authorization: "+wrong)
		}
	}
	r.expect("200", "GET /healthz", "", "Authorization: ")
	r.expect("200", "GET /livez", "", "Authorization: ")
	r.expect("200", "GET /metrics", "", "Authorization: ")
	r.expect(holds(1), status, "")
}

func TestWithNoTokenAWebPageCannotSpend(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	r.expect("200", deposit, one, "Authorization: ")
	r.expect("403", spend, one, "Origin: http://shop.example")
	r.expect(holds(1), status, "")
}

func TestWithNoTokenOnlyItsOwnHostIsServed(t *testing.T) {
	r := start(t, mesh.Config{}, Options{Host: "counters.test"})
	for host, want := range map[string]string{
		"127.0.0.1:8001": "200", "[::1]:8001": "200", "[::1]": "200", "LocalHost.:1": "200", "counters.test:8001": "200", "": "200",
		"shop.example": "403", "shop.example:8001": "403", "localhost.shop.example": "403", "127.0.0.1.shop.example": "403", "0.0.0.0:8001": "403",
	} {
		for _, route := range []string{status, "GET /healthz", "GET /metrics"} {
			if got := r.rest(r.send(route + " HTTP/1.0\r\nHost: " + host + "\r\n\r\n")); !strings.HasPrefix(got, "HTTP/1.1 "+want) {
				t.Errorf("%s at %q got %.40q, want %s", route, host, got, want)
			}
		}
	}
}

func TestWithATokenAnyHostIsServed(t *testing.T) {
	r := start(t, mesh.Config{}, Options{Credentials: credentialsOf(t, nil, token)})
	if got := r.rest(r.send(status + " HTTP/1.0\r\nHost: shop.example\r\nAuthorization: Bearer " + token + "\r\n\r\n")); !strings.HasPrefix(got, "HTTP/1.1 200") {
		t.Errorf("it got %q", got)
	}
}

func TestBodies(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	for _, body := range []string{`{"amount":1}`, "\ufeff {\r\n\"amount\": 1 }\r\n", `{"amount": 1.0}`} {
		r.expect("200", deposit, body)
	}
	for _, body := range []string{
		"", "1", "null", "[1]", "{}", "amount=1", `{amount: 1}`, `{"amount": 1`, `{"amount": 0}`, `{"amount": -1}`, `{"amount": 1.5}`, `{"amount": 1.0e2}`, `{"amount": "1"}`, `{"amount": +1}`, `{"amount": 010}`,
		`{"amount": null}`, `{"amount": 9223372036854775808}`, `{"amount": 1, "amount": 2}`, `{"amount": 1, "key": "k"}`, `{"a_mount": 1}`, `{"amount": 1, "up-to": true}`, one + one, one + "}",
	} {
		r.expect(bad, spend, body)
	}
	r.expect("413", spend, one+strings.Repeat(" ", maxBodyBytes))
	r.expect("431", spend, one, "Padding: "+strings.Repeat("x", 2*maxHeaderBytes))
	r.expect(limit, deposit, `{"amount": 9223372036854775807}`)
	r.expect(holds(3), status, "")
}

func TestOnlyABatchWithATokenMayBeLarge(t *testing.T) {
	r := start(t, mesh.Config{}, Options{Credentials: credentialsOf(t, nil, token)})
	body := `{"operations": [{"type": "deposit", "counter": "a", "amount": 1}]}`
	padded := func(size int) string { return body + strings.Repeat(" ", size-len(body)) }
	r.expect("200", "POST /v1/batch", padded(maxBatchBytes))
	r.expect("413", "POST /v1/batch", padded(maxBatchBytes+1))
	r.expect("401", "POST /v1/batch", padded(maxBatchBytes), "Authorization: Bearer wrong")
	// The refusal does not wait for the body.
	if got := r.rest(r.send("POST /v1/batch HTTP/1.1\r\nHost: a\r\nContent-Length: 100000\r\n\r\n")); !strings.HasPrefix(got, "HTTP/1.1 401") {
		t.Errorf("it got %q", got)
	}
	r.expect(holds(1), status, "")
}

func TestBodiesAsClientsFrameThem(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	const head = deposit + " HTTP/1.1\r\nHost: localhost\r\n"
	const last = head + "Connection: close\r\n"
	const sized = "Content-Length: 13\r\n\r\n" + one
	const chunked = "Transfer-Encoding: chunked\r\n\r\n"
	for text, served := range map[string]int{
		last + chunked + "5\r\n" + one[:5] + "\r\n8\r\n" + one[5:] + "\r\n0\r\n\r\n":                               1,
		last + "Expect: 100-continue\r\n" + sized:                                                                  1,
		last + "Content-Type: multipart/form-data; boundary=x\r\n" + sized:                                         1,
		head + sized + last + sized:                                                                                2,
		"POST http://localhost/v1/counters/a/deposit HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n" + sized: 1,
		last + chunked + "2000\r\n" + one + strings.Repeat(" ", 0x2000-len(one)) + "\r\n0\r\n\r\n":                 0,
		last + "Content-Length: 1\r\n" + sized:                                                                     0,
	} {
		if got := r.rest(r.send(text)); strings.Count(got, "HTTP/1.1 200") != served || served == 0 && !strings.HasPrefix(got, "HTTP/1.1 4") {
			t.Errorf("%.150q got %q", text, got)
		}
	}
	r.expect(holds(6), status, "")
}

func TestAClientThatStopsWaitingForADrainFreesItsPlace(t *testing.T) {
	r := start(t, mesh.Config{Members: map[string]int{"us": 0, "eu": 1}, Timeout: time.Hour}, Options{MaxConnections: 1})
	waiting := r.send("POST /v1/drain HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\n\r\n")
	time.Sleep(20 * time.Millisecond) // for the server to read it
	check(t, waiting.Close())
	r.await("200", "GET /livez")
}

func TestNames(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	names := []string{"a", "a/b", "a//b", "/a", "a/", "a/../b", "a://b", ".", "..", "v1.2", "red mug", "a+b", "100%", "a%2Fb", "?#", "Größe/杯子 🎟", "spend", "a/spend", strings.Repeat("n", 255)}
	for i, name := range names {
		r.expect("200", "POST /v1/counters/"+url.PathEscape(name)+"/deposit", fmt.Sprintf(`{"amount": %d}`, i+1))
	}
	for i, name := range names {
		r.expect(holds(i+1), "GET /v1/counters/"+url.PathEscape(name), "")
		if got, err := r.member.Status(t.Context(), name); err != nil || got.Value != int64(i+1) {
			t.Errorf("the Go API has %+v, %v for %q", got, err, name)
		}
	}
	r.expect(holds(3), "GET /v1/counters/a//b", "")
	if got := r.rest(r.send("GET /v1/counters/Größe/杯子%20🎟 HTTP/1.0\r\n\r\n")); !strings.Contains(got, `"value":16`) {
		t.Errorf("a name as curl sends it got %s", got)
	}
	r.expect(limit, "GET /v1/counters/"+strings.Repeat("n", 256), "")
	for _, route := range []string{"GET /v1/counters/", "POST /v1/counters//spend", "GET /v1/counters/%ff", "POST /v1/counters/a%0A/spend"} {
		r.expect(bad, route, one)
	}
}

func TestOtherRoutes(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	r.expect("405", "GET /v1/counters/a/spend", "")
	r.expect("404", "POST /v1/counters/a/spnd", one)
	r.expect("405", "POST /v1/counters/a", one)
	r.expect("405", "GET /v1/drain", "")
	r.expect("404", "POST /v1/drains", "")
	r.expect("200", "HEAD /healthz", "")
	r.expect(bad+`,"detail":"no other member can take the budget, as there is none that does not drain"}`, "POST /v1/drain", "")
	r.expect(bad, "DELETE /v1/members/us", "")
	r.expect(`200 {"name":"us","state":"serving","peers":[]}`, "GET /v1/members", "")
}

func TestAMemberThatDoesNotDrainIsRemovedOnlyByForce(t *testing.T) {
	r := start(t, mesh.Config{Members: map[string]int{"us": 0, "eu": 1}}, Options{})
	r.expect(`409 {"reason":"not_draining"`, "DELETE /v1/members/eu", "")
	r.expect("409", "DELETE /v1/members/eu?force=false", "")
	r.expect("200", "DELETE /v1/members/eu?force=true", "")
	r.await(`"peers":[]`, "GET /v1/members")
}

func TestClientsCannotGrowTheMetrics(t *testing.T) {
	r := start(t, mesh.Config{MaxCounters: 3}, Options{})
	series := func(round int) (count int) {
		for i := range 4 {
			name := fmt.Sprintf("secret%d%d", round, i)
			r.ask("POST /v1/counters/"+name+"/deposit", one)
			r.ask("POST /v1/counters/secret00/deposit", one)
			r.ask(name+" /"+name, "")
		}
		page := r.ask("GET /metrics", "")
		if strings.Contains(page, "secret") {
			t.Errorf("a client's text is in the metrics:\n%s", page)
		}
		return strings.Count(page, "\nescrowd_")
	}
	if first, second := series(0), series(1); first != second {
		t.Errorf("%d series became %d", first, second)
	}
	r.expect(limit, "POST /v1/counters/fourth/deposit", one)
	r.await(`escrowd_requests_total{code="400",route="deposit"} 6`, "GET /metrics")
	r.await("escrowd_deposits_total 11", "GET /metrics")
	r.await("escrowd_counters_refused_total 6", "GET /metrics")
	r.await("escrowd_counters_limit 3", "GET /metrics")
}

func TestProbes(t *testing.T) {
	for _, c := range []struct {
		stats       mesh.Stats
		ready, live int
	}{
		{mesh.Stats{State: mesh.Serving, Writing: time.Second}, 200, 200},
		{mesh.Stats{State: mesh.Serving, Writing: 5 * time.Second}, 503, 200},
		{mesh.Stats{State: mesh.Serving, Writing: time.Minute}, 503, 503},
		{mesh.Stats{State: mesh.Joining}, 503, 200},
		{mesh.Stats{State: mesh.Checking}, 503, 200},
		{mesh.Stats{State: mesh.Draining}, 503, 200},
		{mesh.Stats{State: mesh.Stopped}, 503, 503},
	} {
		if ready, live := readiness(c.stats).code, liveness(c.stats).code; ready != c.ready || live != c.live {
			t.Errorf("%s, writing for %s: /healthz is %d and /livez %d", c.stats.State, c.stats.Writing, ready, live)
		}
	}
}

func TestTooManyWaitingAreRefusedAtOnce(t *testing.T) {
	r := start(t, mesh.Config{Members: map[string]int{"us": 0, "eu": 1}, Timeout: time.Hour, MaxWaiting: 1}, Options{})
	waiter := make(chan string)
	go func() { waiter <- r.ask(spend, one) }()
	r.await("escrowd_requests_waiting 1", "GET /metrics")
	r.expect(`503 {"reason":"unavailable"`, spend, one)
	check(t, r.member.Close())
	if got := <-waiter; !strings.HasPrefix(got, "503") {
		t.Errorf("the one that waited got %s", got)
	}
}

func TestSlowClientsAreCutOff(t *testing.T) {
	r := start(t, mesh.Config{}, Options{ClientTime: 500 * time.Millisecond})
	silent, inHeaders := r.send(""), r.send(spend+" HTTP/1.1\r\nHost: localhost\r\n")
	inBody := r.send(spend + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 13\r\n\r\n{")
	r.rest(silent)
	r.rest(inHeaders)
	if got := r.rest(inBody); !strings.HasPrefix(got, "HTTP/1.1 408") {
		t.Errorf("half a body got %q", got)
	}
}

func TestAClientThatHasShutItsSendingHalfIsServed(t *testing.T) {
	r := start(t, mesh.Config{}, Options{})
	conn := r.send(deposit + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 13\r\n\r\n" + one)
	check(t, conn.CloseWrite())
	if got := r.rest(conn); !strings.HasPrefix(got, "HTTP/1.1 200") {
		t.Errorf("it got %q", got)
	}
}

func TestAConnectionThatWaitsForItsClientMakesRoom(t *testing.T) {
	r := start(t, mesh.Config{}, Options{MaxConnections: 1})
	for _, text := range []string{
		"",
		spend + " HTTP/1.1\r\nHost: loc",
		"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
		"GET /healthz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 13\r\n\r\n{",
		spend + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 13\r\n\r\n{",
	} {
		idle := r.send(text)
		time.Sleep(20 * time.Millisecond) // for the server to read it
		r.await("200", "GET /healthz")
		if _, err := io.ReadAll(idle); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a connection that sent %q was kept beyond the limit", text)
		}
	}
}

func TestAConnectionThatWaitsForTheMemberKeepsItsPlace(t *testing.T) {
	r := start(t, mesh.Config{Members: map[string]int{"us": 0, "eu": 1}, Timeout: 2 * time.Second}, Options{MaxConnections: 1})
	busy := r.send(spend + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: 13\r\n\r\n" + one)
	for start := time.Now(); r.member.Stats().Waiting == 0 && time.Since(start) < time.Minute; {
		time.Sleep(time.Millisecond)
	}
	if got := r.rest(r.send("")); got != "" {
		t.Errorf("a connection over the limit got %q", got)
	}
	if got := r.rest(busy); !strings.HasPrefix(got, "HTTP/1.1 503") {
		t.Errorf("the spend got %q", got)
	}
}

func TestTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate for loopback, and a client that trusts it
	lender.Close()
	r := start(t, mesh.Config{}, Options{Credentials: credentialsOf(t, &lender.TLS.Certificates[0], token)})
	r.expect(bad+`,"detail":"this member speaks only HTTPS"}`, deposit, one)
	r.scheme, r.client = "https", lender.Client()
	r.expect("200", deposit, one)
	r.expect(holds(1), status, "")
}
