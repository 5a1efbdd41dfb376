package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestAfterACrashItServesAloneAndAfterARebootOnlyIfTold(t *testing.T) {
	s := newSite(t, 3)
	all := s.serveAll("us", "eu", "asia")
	s.expect("us", deposit, `{"amount": 100}`, "200")
	for _, p := range all {
		p.kill()
	}
	us := s.serveAll("us")["us"]
	s.await("us", "GET /metrics", "", `escrowd_peer_silent{peer="eu"} 1`)
	us.awaitLog("a peer is silent")
	s.expect("us", spend, `{"amount": 1}`, "200")
	s.expect("us", spend, `{"amount": 100}`, `409 {"reason":"sold_out","unheard":["eu","asia"]}`)
	us.kill()

	check(t, os.RemoveAll(filepath.Join(s.dir, "run")))
	us = s.serve("us")
	us.awaitLog("waits for eu, asia to check")
	s.await("us", spend, `{"amount": 1}`, "--alone")
	s.expect("us", "GET /healthz", "", "503")
	s.expect("us", "GET /livez", "", "200")
	us.kill()
	s.serve("us", "--alone")
	s.await("us", spend, `{"amount": 99}`, "200 ")
}

func TestAMistypedDataFolderLosesNothing(t *testing.T) {
	s := newSite(t, 2)
	us := s.serveAll("us", "eu")["us"]
	s.expect("us", deposit, `{"amount": 100}`, "200")
	us.kill()
	s.exits(3, "--replace", "serve", "cluster.yaml", "--as", "us", "--data", "date/us")
	if _, err := os.Stat(filepath.Join(s.dir, "date")); err == nil {
		t.Error("the mistyped folder is left")
	}
	s.exits(2, "units that it holds: ", "declare-restored", "data/us")
	us = s.serveAll("us")["us"]
	s.await("us", spend, `{"amount": 100}`, "200 ")
	us.kill()
	s.exits(0, "join anew", "declare-restored", "--force", "data/us")
	s.serveAll("us")
}

func TestADepositThatALoadBalancerRepeatsIsCreditedOnce(t *testing.T) {
	s := newSite(t, 3)
	all := s.serveAll("us", "eu", "asia")
	sendToAll := func() {
		var sending sync.WaitGroup
		for name := range all {
			sending.Go(func() {
				eventually(t, name+" takes it", func() bool { return strings.HasPrefix(s.askUnder("delivery", name, deposit, `{"amount": 10}`), "200") })
			})
		}
		sending.Wait()
	}
	sendToAll()
	s.await("eu", spend, `{"amount": 10}`, "200 ")
	all["us"].kill()
	check(t, os.RemoveAll(filepath.Join(s.dir, "data", "us")))
	s.serve("us", "--replace")
	sendToAll()
	for name := range all {
		s.await(name, status, "", `{"value":0,"local":0}`)
	}
}
