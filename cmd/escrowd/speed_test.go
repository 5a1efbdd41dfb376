package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
	"github.com/escrowsim/escrowsim/internal/external"
	"github.com/escrowsim/escrowsim/mesh"
	"github.com/escrowsim/escrowsim/mesh/memberlist"
)

// contender has one counter that starts at plenty, and answers a spend once it is on disk.
type contender struct {
	name string
	// connect returns one client, which spends 1 under a key, or under none for "".
	connect func() func(key string) error
	left    func() int64
	spent   atomic.Int64
}

// BenchmarkSpeed has the contenders take turns of a second, and compares their median rates.
// Clients of Redis and of HTTP do the same little work, as they share the cores with the server.
func BenchmarkSpeed(b *testing.B) {
	const turns = 5
	all := []*contender{startRedis(b), startGoAPI(b), startHTTP(b)}
	for _, kind := range []string{"plain", "keyed"} {
		b.Run(kind, func(b *testing.B) {
			rates := make([][]float64, len(all))
			for b.Loop() {
				for turn := range turns * len(all) {
					i := turn % len(all)
					rates[i] = append(rates[i], all[i].rate(b, kind == "keyed"))
				}
			}
			median := func(i int) float64 { return slices.Sorted(slices.Values(rates[i]))[len(rates[i])/2] }
			b.ReportMetric(0, "ns/op")
			for i, c := range all {
				if b.ReportMetric(median(i), c.name+"-spends/s"); i > 0 {
					b.ReportMetric(median(i)/median(0), c.name+"/redis")
				}
			}
		})
	}
}

var lastKey atomic.Uint64

func (c *contender) rate(b *testing.B, keyed bool) float64 {
	var spenders []func(string) error
	for range clients {
		spenders = append(spenders, c.connect())
	}
	var group errgroup.Group
	before, start := c.spent.Load(), time.Now()
	for _, spend := range spenders {
		group.Go(func() error {
			for key := ""; time.Since(start) < time.Second; c.spent.Add(1) {
				if keyed { // in no order, as real keys are
					key = strconv.FormatUint(lastKey.Add(1)*0x9e3779b97f4a7c15, 16)
				}
				if err := spend(key); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(b, group.Wait())
	took := time.Since(start)
	if left := c.left(); left != plenty-c.spent.Load() {
		b.Fatalf("%s has %d left after %d spends", c.name, left, c.spent.Load())
	}
	return float64(c.spent.Load()-before) / took.Seconds()
}

func startGoAPI(b *testing.B) *contender {
	first, addresses := freePorts(members), map[string]string{}
	for name, slot := range slots {
		addresses[name] = fmt.Sprint("127.0.0.1:", first+slot)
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
	check(b, member.Deposit(ctx, "stock", plenty, ""))
	return &contender{
		name:    "go",
		connect: func() func(string) error { return func(key string) error { return member.Spend(ctx, "stock", 1, key) } },
		left: func() int64 {
			status, err := member.Status(ctx, "stock")
			check(b, err)
			return status.Local
		},
	}
}

// exchange sends a request on a connection of its own, and returns the answer up to the line that ends it.
type exchange func(request string) ([]byte, error)

func dial(b *testing.B, address string, isLast func(line []byte) bool) exchange {
	conn, err := net.Dial("tcp", address)
	check(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	reader, answer := bufio.NewReader(conn), []byte{}
	return func(request string) ([]byte, error) {
		_, err := conn.Write([]byte(request))
		for answer = answer[:0]; err == nil; {
			var line []byte
			line, err = reader.ReadSlice('\n')
			if answer = append(answer, line...); err == nil && isLast(line) {
				break
			}
		}
		return answer, err
	}
}

func (e exchange) expect(request, start string) error {
	answer, err := e(request)
	if err == nil && !bytes.HasPrefix(answer, []byte(start)) {
		err = fmt.Errorf("the answer is %q", answer)
	}
	return err
}

func startHTTP(b *testing.B) *contender {
	cluster := startCluster(b, nil)
	_, err := cluster.Send(b.Context(), 0, loopback.Request{Counter: "stock", Amount: plenty, Deposit: true})
	check(b, err)
	head := "POST /v1/counters/stock/spend HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + cluster.Token + "\r\nContent-Length: 12\r\n"
	return &contender{
		name: "http",
		connect: func() func(string) error {
			ask := dial(b, cluster.Address(0), func(line []byte) bool { return line[0] == '{' })
			return func(key string) error {
				if key != "" {
					key = "Idempotency-Key: " + key + "\r\n"
				}
				return ask.expect(head+key+"\r\n"+`{"amount":1}`, "HTTP/1.1 200")
			}
		},
		left: func() int64 {
			_, local, err := cluster.Status(b.Context(), 0, "stock")
			check(b, err)
			return local
		},
	}
}

// debit checks and debits. Given a second key, it does so once for that key in a day.
const debit = `
if KEYS[2] and redis.call('EXISTS', KEYS[2]) == 1 then return 1 end
if tonumber(redis.call('GET', KEYS[1])) < tonumber(ARGV[1]) then return 0 end
redis.call('DECRBY', KEYS[1], ARGV[1])
if KEYS[2] then redis.call('SET', KEYS[2], ARGV[1], 'EX', '86400') end
return 1`

func bulk(word string) string { return "$" + strconv.Itoa(len(word)) + "\r\n" + word + "\r\n" }

func redisCommand(words ...string) string {
	command := fmt.Sprintf("*%d\r\n", len(words))
	for _, word := range words {
		command += bulk(word)
	}
	return command
}

func startRedis(b *testing.B) *contender {
	if _, err := exec.LookPath("redis-server"); err != nil {
		b.Skip("needs redis-server on PATH, from Debian or conda-forge")
	}
	port := strconv.Itoa(freePorts(1))
	server := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", b.TempDir(), "--save", "", "--appendonly", "yes", "--appendfsync", "always")
	kill, err := external.StartGroup(server)
	check(b, err)
	b.Cleanup(func() { kill(); _ = server.Wait() })
	eventually(b, "Redis listened", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	connect := func() exchange { return dial(b, "127.0.0.1:"+port, func(line []byte) bool { return line[0] != '$' }) }
	control := connect()
	lastWord := func(words ...string) string {
		answer, err := control(redisCommand(words...))
		check(b, err)
		fields := strings.Fields(string(answer))
		return fields[len(fields)-1]
	}
	check(b, control.expect(redisCommand("SET", "stock", fmt.Sprint(plenty)), "+OK"))
	script := lastWord("SCRIPT", "LOAD", debit)
	plain, beforeKey := redisCommand("EVALSHA", script, "1", "stock", "1"), "*6\r\n"+bulk("EVALSHA")+bulk(script)+bulk("2")+bulk("stock")
	return &contender{
		name: "redis",
		connect: func() func(string) error {
			ask := connect()
			return func(key string) error {
				if key == "" {
					return ask.expect(plain, ":1\r")
				}
				return ask.expect(beforeKey+bulk(key)+"$1\r\n1\r\n", ":1\r")
			}
		},
		left: func() int64 {
			left, err := strconv.ParseInt(lastWord("GET", "stock"), 10, 64)
			check(b, err)
			return left
		},
	}
}
