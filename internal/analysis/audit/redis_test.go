package audit_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/escrowsim/escrowsim/internal/external"
	"github.com/escrowsim/escrowsim/sim"
)

// redis is one connection, for commands whose answers are numbers.
type redis struct {
	conn    net.Conn
	answers *bufio.Reader
	err     error
}

func dialRedis(t *testing.T, address string) *redis {
	conn, err := net.Dial("tcp", address)
	for start := time.Now(); err != nil && time.Since(start) < time.Minute; conn, err = net.Dial("tcp", address) {
		time.Sleep(10 * time.Millisecond)
	}
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return &redis{conn: conn, answers: bufio.NewReader(conn)}
}

func (r *redis) do(words ...any) (number int64) {
	command := fmt.Sprintf("*%d\r\n", len(words))
	for _, word := range words {
		command += fmt.Sprintf("$%d\r\n%v\r\n", len(fmt.Sprint(word)), word)
	}
	answer := "$"
	if r.err == nil {
		_, r.err = r.conn.Write([]byte(command))
	}
	for r.err == nil && answer[0] == '$' { // the length of the next line
		answer, r.err = r.answers.ReadString('\n')
	}
	if r.err == nil {
		number, r.err = strconv.ParseInt(strings.Trim(answer, ":\r\n"), 10, 64)
	}
	return number
}

func startRedis(t *testing.T) (address string) {
	if _, err := exec.LookPath("redis-server"); err != nil {
		t.Skip("needs redis-server on PATH, from Debian or conda-forge")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address = free.Addr().String()
	check(t, free.Close())
	_, port, _ := net.SplitHostPort(address)
	server := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", t.TempDir(), "--save", "")
	kill, err := external.StartGroup(server)
	check(t, err)
	t.Cleanup(func() { kill(); _ = server.Wait() })
	return address
}

// shopAt has clients spend from a counter that is restocked now and then, and returns their log.
func shopAt(t *testing.T, address, counter string, spend func(r *redis, counter string, units int) bool) (path string) {
	const clients, requests = 32, 200
	log := []string{"start,end,type,amount,outcome\n"}
	var mu sync.Mutex
	var group errgroup.Group
	origin := time.Now()
	dialRedis(t, address).do("INCRBY", counter, 100)
	for client := range clients {
		r := dialRedis(t, address)
		group.Go(func() error {
			for i := range requests {
				start := time.Since(origin)
				kind, units, outcome := "spend", 1+(client+i)%3, "served"
				if client == 0 && i%20 == 19 {
					kind, units = "deposit", 100
					r.do("INCRBY", counter, units)
				} else if !spend(r, counter, units) {
					outcome = "sold_out"
				}
				row := fmt.Sprintf("%s,%s,%s,%d,%s\n", start, time.Since(origin), kind, units, outcome)
				mu.Lock()
				log = append(log, row)
				mu.Unlock()
			}
			return r.err
		})
	}
	check(t, group.Wait())
	path = filepath.Join(t.TempDir(), counter+".csv")
	check(t, os.WriteFile(path, []byte(strings.Join(log, "")), 0o600))
	return path
}

func TestRedis(t *testing.T) {
	address := startRedis(t)
	r, _ := checkFile(t, shopAt(t, address, "racy", func(r *redis, counter string, units int) bool {
		isEnough := r.do("GET", counter) >= int64(units)
		if isEnough {
			r.do("DECRBY", counter, units)
		}
		return isEnough
	}), from(100))
	t.Logf("a read and then a write: %s, with %d of %d units oversold", r.Verdict, r.Oversold, r.Spends.Served.Units)
	if r.Verdict != sim.Fail {
		t.Error("it is not caught")
	}

	const script = "if tonumber(redis.call('GET', KEYS[1])) < tonumber(ARGV[1]) then return 0 end redis.call('DECRBY', KEYS[1], ARGV[1]) return 1"
	r, _ = checkFile(t, shopAt(t, address, "atomic", func(r *redis, counter string, units int) bool {
		return r.do("EVAL", script, 1, counter, units) == 1
	}), from(100))
	t.Logf("a script: %s, with %d units served and %d spends sold out", r.Verdict, r.Spends.Served.Units, r.Spends.Refused.SoldOut.Count)
	if r.Verdict != sim.Pass || r.WronglySoldOut.Count > 0 || r.Spends.Refused.SoldOut.Count == 0 {
		t.Errorf("%+v", r)
	}
}
