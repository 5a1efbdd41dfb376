package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/external"
	"github.com/escrowsim/escrowsim/mesh"
	"github.com/escrowsim/escrowsim/mesh/memberlist"
)

// contender answers a spend once it is on disk.
type contender struct {
	name string
	// connect returns one client. Those of Redis and of HTTP do the same little work, as they share the cores with the server.
	connect func() client
	value   func(counter string) int64
	// cpu returns the seconds that its servers have used. It is nil for a library.
	cpu func() float64
}

// client makes spends of 1, or deposits of plenty, and fails unless all are served. It sends several at once.
type client func(ops []mesh.Operation) error

func startLibrary(b *testing.B) *contender {
	first, addresses, slots := freePorts(members), map[string]string{}, map[string]int{}
	for slot, name := range namesOf(members) {
		addresses[name] = fmt.Sprint("127.0.0.1:", first+slot)
		slots[name] = slot
	}
	var member *mesh.Member
	for name := range slots {
		transport, err := memberlist.New(memberlist.Config{Name: name, Addresses: addresses, Secret: make([]byte, memberlist.SecretSize)})
		check(b, err)
		opened, err := mesh.Open(mesh.Config{Cluster: "speed", Name: name, Members: slots, Dir: b.TempDir(), Transport: transport})
		check(b, err)
		b.Cleanup(func() { check(b, opened.Close()) })
		member = opened
	}
	<-member.Ready()
	ctx := context.Background()
	do := func(ops []mesh.Operation) error {
		if len(ops) == 1 {
			_, err := member.Do(ctx, ops[0])
			return err
		}
		results, err := member.Batch(ctx, ops)
		for i := 0; i < len(results) && err == nil; i++ {
			err = results[i].Err
		}
		return err
	}
	value := func(counter string) int64 {
		status, err := member.Status(ctx, counter)
		check(b, err)
		return status.Value
	}
	return &contender{name: "mesh", connect: func() client { return do }, value: value}
}

// wire is a connection, with memory for a request.
type wire struct {
	net.Conn
	*bufio.Reader
	request, body []byte
}

func dial(b *testing.B, address string) *wire {
	conn, err := net.Dial("tcp", address)
	check(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	return &wire{Conn: conn, Reader: bufio.NewReader(conn)}
}

func (w *wire) add(parts ...string) {
	for _, part := range parts {
		w.request = append(w.request, part...)
	}
}

func (w *wire) send() error {
	_, err := w.Write(w.request)
	w.request = w.request[:0]
	return err
}

// readAnswer returns the code and the body of one in HTTP, which is good until the next.
func (w *wire) readAnswer() (code string, body []byte, err error) {
	line, err := w.ReadSlice('\n')
	if err != nil {
		return "", nil, err
	}
	code = string(line[len("HTTP/1.1 "):][:3])
	var size int
	for err == nil && len(line) > len("\r\n") {
		line, err = w.ReadSlice('\n')
		if number, isSize := bytes.CutPrefix(line, []byte("Content-Length: ")); isSize {
			size, err = strconv.Atoi(string(bytes.TrimSpace(number)))
		}
	}
	if err == nil {
		w.body = append(w.body[:0], make([]byte, size)...)
		_, err = io.ReadFull(w.Reader, w.body)
	}
	return code, w.body, err
}

// post sends one operation on its own route, and more as a batch.
func (s *site) post(w *wire, ops []mesh.Operation) (code string, body []byte, err error) {
	w.body = w.body[:0]
	if op := &ops[0]; len(ops) == 1 {
		w.add("POST /v1/counters/", op.Counter, "/", string(op.Type), " HTTP/1.1\r\n")
		if op.Key != "" {
			w.add("Idempotency-Key: ", op.Key, "\r\n")
		}
		w.body = append(strconv.AppendInt(append(w.body, `{"amount":`...), op.Amount, 10), '}')
	} else {
		w.add("POST /v1/batch HTTP/1.1\r\n")
		w.body = appendBatch(w.body, ops)
	}
	w.add("Host: localhost\r\nAuthorization: Bearer ", s.token, "\r\nContent-Length: ", strconv.Itoa(len(w.body)), "\r\n\r\n")
	w.request = append(w.request, w.body...)
	if err := w.send(); err != nil {
		return "", nil, err
	}
	return w.readAnswer()
}

func appendBatch(body []byte, ops []mesh.Operation) []byte {
	body = append(body, `{"operations":[`...)
	for _, op := range ops {
		body = append(append(append(body, `{"type":"`...), op.Type...), `","counter":"`...)
		body = append(body, op.Counter...)
		if op.Key != "" {
			body = append(append(body, `","key":"`...), op.Key...)
		}
		body = append(strconv.AppendInt(append(body, `","amount":`...), op.Amount, 10), "},"...)
	}
	return append(body[:len(body)-1], "]}"...)
}

// metric adds up one of some members.
func (s *site) metric(name string, members []string) (sum float64) {
	for _, member := range members {
		_, rest, _ := strings.Cut(s.ask(member, "GET /metrics", ""), "\n"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		value, err := strconv.ParseFloat(text, 64)
		check(s.t, err)
		sum += value
	}
	return sum
}

// startServers does as escrowd init says. Those that are named "journal" keep one.
func startServers(b *testing.B, name, program string, size int) (*contender, *site) {
	s := newSiteOf(b, program, size)
	for _, member := range namesOf(size) {
		flags := []string{"--log-level", "info"}
		if name == "journal" {
			flags = append(flags, "--journal", member+".jsonl")
		}
		s.serve(member, flags...)
	}
	for _, member := range namesOf(size) {
		s.await(member, "GET /healthz", "", "200")
	}
	return s.contender(b, name, namesOf(size)), s
}

// contender sends all to the first member.
func (s *site) contender(b *testing.B, name string, members []string) *contender {
	connect := func() client {
		w := dial(b, s.address("us"))
		return func(ops []mesh.Operation) error {
			code, body, err := s.post(w, ops)
			if err == nil && (code != "200" || bytes.Contains(body, []byte("reason"))) {
				err = fmt.Errorf("the answer is %s %.200s", code, body)
			}
			return err
		}
	}
	value := func(counter string) (value int64) {
		_, err := fmt.Sscanf(s.ask("us", "GET /v1/counters/"+counter, ""), `200 {"value":%d`, &value)
		check(b, err)
		return value
	}
	return &contender{name: name, connect: connect, value: value, cpu: func() float64 { return s.metric("process_cpu_seconds_total", members) }}
}

// debit checks and debits. Given a second key, it does so once for that key in a day.
const debit = `
if KEYS[2] and redis.call('EXISTS', KEYS[2]) == 1 then return 1 end
if tonumber(redis.call('GET', KEYS[1])) < tonumber(ARGV[1]) then return 0 end
redis.call('DECRBY', KEYS[1], ARGV[1])
if KEYS[2] then redis.call('SET', KEYS[2], ARGV[1], 'EX', '86400') end
return 1`

func (w *wire) addCommand(words ...string) {
	w.add("*", strconv.Itoa(len(words)), "\r\n")
	for _, word := range words {
		w.add("$", strconv.Itoa(len(word)), "\r\n", word, "\r\n")
	}
}

// askRedis returns an answer that is a string.
func (w *wire) askRedis(b *testing.B, words ...string) string {
	w.addCommand(words...)
	check(b, w.send())
	var size int
	_, err := fmt.Fscanf(w.Reader, "$%d\r\n", &size)
	check(b, err)
	answer := make([]byte, size+len("\r\n"))
	_, err = io.ReadFull(w.Reader, answer)
	check(b, err)
	return string(answer[:size])
}

// pipeline sends all its commands before it reads an answer.
func (w *wire) pipeline(script string, ops []mesh.Operation) error {
	for _, op := range ops {
		switch {
		case op.Type == mesh.Deposit:
			w.addCommand("SETNX", op.Counter, strconv.FormatInt(op.Amount, 10))
		case op.Key == "":
			w.addCommand("EVALSHA", script, "1", op.Counter, "1")
		default:
			w.addCommand("EVALSHA", script, "2", op.Counter, op.Key, "1")
		}
	}
	err := w.send()
	for i := 0; i < len(ops) && err == nil; i++ {
		var line []byte
		line, err = w.ReadSlice('\n')
		if err == nil && string(line) != ":1\r\n" {
			err = fmt.Errorf("the answer is %q", line)
		}
	}
	return err
}

func startRedis(b *testing.B) *contender {
	if _, err := exec.LookPath("redis-server"); err != nil {
		b.Skip("needs redis-server on PATH, from Debian or conda-forge")
	}
	port := strconv.Itoa(freePorts(1))
	address := "127.0.0.1:" + port
	server := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", b.TempDir(), "--save", "", "--appendonly", "yes", "--appendfsync", "always")
	kill, err := external.StartGroup(server)
	check(b, err)
	b.Cleanup(func() { kill(); _ = server.Wait() })
	eventually(b, "Redis listened", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	control := dial(b, address)
	script := control.askRedis(b, "SCRIPT", "LOAD", debit)
	connect := func() client {
		w := dial(b, address)
		return func(ops []mesh.Operation) error { return w.pipeline(script, ops) }
	}
	value := func(counter string) int64 {
		value, err := strconv.ParseInt(control.askRedis(b, "GET", counter), 10, 64)
		check(b, err)
		return value
	}
	cpu := func() float64 {
		var system, user float64
		_, err := fmt.Sscanf(control.askRedis(b, "INFO", "cpu"), "# CPU\r\nused_cpu_sys:%f\r\nused_cpu_user:%f", &system, &user)
		check(b, err)
		return system + user
	}
	return &contender{name: "redis", connect: connect, value: value, cpu: cpu}
}
