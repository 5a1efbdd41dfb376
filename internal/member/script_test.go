package member

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// script is a world with the defaults of package mesh, in which only the test makes faults.
type script struct {
	*world
	t   *testing.T
	log strings.Builder
}

func newScript(t *testing.T, members int, adjust ...func(*Config)) (*script, []*machine) {
	w := emptyWorld(1, map[string]int{})
	w.latency = 10 * ms
	w.calm = true
	w.scripted = true
	s := &script{world: w, t: t}
	w.config = Config{
		Cluster: "shop", Policy: node.Policy{Name: "on-demand"}, Timeout: 2 * time.Second, GossipEvery: 100 * ms, Jitter: 5 * ms, DiskSync: ms,
		Latency:     func(string, string) time.Duration { return w.latency },
		KeyLifetime: 24 * time.Hour, PeerWait: time.Second, Heartbeat: time.Second,
		MaxCounters: 1000, MaxHolds: 1000, MaxAwake: 64, Linger: 5 * time.Minute, Logger: slog.New(slog.NewTextHandler(&s.log, nil)),
	}
	for _, change := range adjust {
		change(&w.config)
	}
	for range members {
		w.addMachine()
	}
	s.start(w.machines...)
	return s, slices.Clone(w.machines)
}

func (s *script) start(machines ...*machine) {
	for _, c := range machines {
		c.stopped = nil
		c.start()
	}
	s.runFor(time.Second / 2)
}

func (s *script) kill(machines ...*machine) {
	for _, c := range machines {
		c.crash()
	}
}

// restore puts a backup in place on a new machine, which has no stamps.
func (s *script) restore(c *machine) {
	c.crash()
	c.disk = c.backup.copy()
	c.stamps = newStamps()
}

func (s *script) replace(c *machine) {
	c.crash()
	c.disk = newDisk()
	c.replaces = true
	s.start(c)
	s.runFor(time.Second)
}

func (s *script) isolate(c *machine) {
	s.drops = func(from, to *machine, _ []byte) bool { return from == c || to == c }
}

// allow tells the ledger that a test's own assertions will do for a request.
func (s *script) allow(c *machine, r Request) Request {
	if !slices.Contains(s.counters, r.Name) {
		s.counters = append(s.counters, r.Name)
	}
	for line := range r.lines {
		if c.books != nil {
			c.books.account(line.Name).maybe = [2]int64{math.MaxInt32, math.MaxInt32}
		}
	}
	return r
}

// gets checks a request's error, which may be nil.
func (s *script) gets(want error, c *machine, r Request) Result {
	s.t.Helper()
	answer := s.await(c, s.allow(c, r))
	if !errors.Is(answer.Err, want) {
		s.t.Fatalf("%+v at %s got %v, want %v", r, c.name, answer.Err, want)
	}
	return answer
}

func spend(amount int64, key string) Request {
	return Request{Kind: Spend, Name: "stock", Amount: amount, Key: key}
}

func deposit(amount int64, key string) Request {
	return Request{Kind: Deposit, Name: "stock", Amount: amount, Key: key}
}

func (s *script) sees(c *machine, value int64) {
	s.t.Helper()
	s.runFor(time.Second)
	if got := s.gets(nil, c, Request{Kind: Status, Name: "stock"}).Value; got != value {
		s.t.Fatalf("%s sees %d, want %d", c.name, got, value)
	}
}

func (s *script) halts(c *machine, want error) {
	s.t.Helper()
	if !errors.Is(c.stopped, want) {
		s.t.Fatalf("%s has stopped with %v, want %v", c.name, c.stopped, want)
	}
}

func (s *script) says(text string, words ...string) {
	s.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			s.t.Fatalf("%q is not in %q", word, text)
		}
	}
}

// stock deposits 10 in each of many counters.
func (s *script) stock(c *machine, counters int) {
	for i := range counters {
		s.gets(nil, c, Request{Kind: Deposit, Name: fmt.Sprint("sku", i), Amount: 10})
	}
	s.runFor(10 * time.Second)
}
