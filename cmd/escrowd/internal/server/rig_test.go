package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

const token = "open-sesame"

// alone is a transport that reaches nobody.
type alone struct{}

func (alone) Start(func(string, []byte)) error { return nil }
func (alone) Send(string, []byte)              {}
func (alone) Close() error                     { return nil }

type rig struct {
	t       *testing.T
	member  *mesh.Member
	address string
	scheme  string
	client  *http.Client
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func credentialsOf(t *testing.T, certificate *tls.Certificate, tokens ...string) *Credentials {
	c, err := NewCredentials(tokens, certificate)
	check(t, err)
	return c
}

// start serves the member "us", which is the only one unless the config lists more.
func start(t *testing.T, config mesh.Config, options Options) *rig {
	t.Parallel()
	return startAlone(t, config, options)
}

// startAlone is for a test beside which no other may run.
func startAlone(t *testing.T, config mesh.Config, options Options) *rig {
	config.Cluster, config.Name, config.Dir, config.Transport = "shop", "us", t.TempDir(), alone{}
	config.RuntimeDir = t.TempDir()
	if config.Members == nil {
		config.Members = map[string]int{"us": 0}
	}
	member, err := mesh.Open(config)
	check(t, err)
	if len(config.Members) == 1 {
		<-member.Ready()
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	options.Name, options.Logger, options.Timeout = "us", slog.New(slog.DiscardHandler), time.Minute
	options.ClientTime, options.MaxConnections = cmp.Or(options.ClientTime, time.Minute), cmp.Or(options.MaxConnections, 100)
	options.Credentials = cmp.Or(options.Credentials, credentialsOf(t, nil))
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- Run(ctx, listener, member, options) }()
	t.Cleanup(func() { stop(); check(t, <-ended) })
	return &rig{t, member, listener.Addr().String(), "http", &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

// ask returns the code and the body, or else the error. A header is "Name: value", and the token is sent unless one replaces it.
func (r *rig) ask(route, body string, headers ...string) string {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, r.scheme+"://"+r.address+path, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	for _, header := range append(headers, "Authorization: Bearer "+token) {
		if name, value, _ := strings.Cut(header, ": "); name != "Authorization" || request.Header[name] == nil {
			request.Header.Add(name, value)
		}
	}
	response, err := r.client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	if request.Method != http.MethodHead && response.Header.Get("Content-Type") == "application/json" {
		checkAgainstSpec(r.t, request, response.StatusCode, answer)
	}
	return fmt.Sprint(response.StatusCode, " ", string(answer), response.Header.Get("Idempotent-Replayed"))
}

func (r *rig) expect(want, route, body string, headers ...string) {
	r.t.Helper()
	if got := r.ask(route, body, headers...); !strings.HasPrefix(got, want) {
		r.t.Errorf("%.80s with %.80q and %.80q got %s; want %s", route, body, headers, got, want)
	}
}

func (r *rig) await(want, route string) {
	r.t.Helper()
	for start := time.Now(); !strings.Contains(r.ask(route, ""), want); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			r.t.Fatalf("%s never gave %s", route, want)
		}
	}
}

// send opens a connection, and writes text to it.
func (r *rig) send(text string) *net.TCPConn {
	conn, err := net.Dial("tcp", r.address)
	check(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	check(r.t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	_, err = io.WriteString(conn, text)
	check(r.t, err)
	return conn.(*net.TCPConn)
}

// rest reads until the server closes the connection.
func (r *rig) rest(conn net.Conn) string {
	r.t.Helper()
	text, err := io.ReadAll(conn)
	check(r.t, err)
	return string(text)
}
