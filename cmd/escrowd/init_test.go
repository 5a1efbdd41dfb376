package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/clusterfile"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// initFrom runs init on a scenario of up to four replicas, and returns it before it has ended.
func initFrom(t *testing.T, text string) (*site, *process) {
	const most = 4
	first := freePorts(2 * most)
	s := &site{t: t, program: today, dir: t.TempDir(), httpPort: first + most}
	s.write("mugs.yaml", strings.ReplaceAll(text, "\t", ""))
	return s, s.start("init", "--scenario=mugs.yaml", fmt.Sprint("--mesh-port=", first), fmt.Sprint("--http-port=", s.httpPort))
}

func TestInitWritesTheClusterThatWasSimulated(t *testing.T) {
	t.Parallel()
	s, p := initFrom(t, `
		initial: 110
		floor: 10
		replicas: {us: 70, eu: 30, asia: 0}
		duration: 1s
		timeout: 1500ms
		policy: static
		network: {links: [{between: [us, eu], latency: [3ms, 4ms]}, {between: [us, asia], latency: 5ms}, {between: [eu, asia], latency: 6ms}]}`)
	p.exits(0, "escrowd load cluster.yaml stock\n")
	cluster, err := clusterfile.Load(filepath.Join(s.dir, "cluster.yaml"))
	check(t, err)
	if c := cluster.Config; !maps.Equal(c.Members, map[string]int{"us": 0, "eu": 1, "asia": 2}) || c.Timeout != 1500*time.Millisecond || c.Policy.Name != "static" || c.Latency("eu", "us") != 4*time.Millisecond {
		t.Errorf("it wrote\n%s", s.read("cluster.yaml"))
	}
	s.token = s.read("api.token")
	s.exits(1, "see that every member serves", "load", "cluster.yaml", "stock", "--wait=200ms")
	early := s.start("load", "cluster.yaml", "stock")
	s.serveAll("us", "eu", "asia")
	early.exits(0, "Loaded 2 operations")
	s.exits(0, "Loaded 2 operations, of which 2 had been before", "load", "cluster.yaml", "stock")
	s.await("us", "GET /v1/counters/mugs", "", `{"value":100,"local":70}`)

	s.write("stock/us.2.json", `{"operations": [{"type": "deposit", "counter": "cups", "amount": 1}, {"type": "spend", "counter": "none", "amount": 1}]}`)
	for range 2 {
		s.exits(2, "us.2.json: operation 1 got 409 sold_out", "load", "cluster.yaml", "stock")
	}
	s.expect("us", "GET /v1/counters/cups", "", `200 {"value":1,`)
	s.write("stock/uss.1.json", "")
	s.exits(2, `did you mean "us"?`, "load", "cluster.yaml", "stock")
	s.exits(2, "holds no batch", "load", "cluster.yaml", ".")
}

func TestInitSaysWhatAPeriodMeans(t *testing.T) {
	t.Parallel()
	s, p := initFrom(t, "initial: 600\nperiod: 1m\nreplicas: [\"it's: <us>\", no]\nsplit: {\"it's: <us>\": 2, no: 1}\npolicy: diffuse\nduration: 1s")
	for _, text := range []string{`-d '{"amount": 1, "limit": 600, "period": "1m"}'`, "share a quota evenly", `--as 'it'\''s: <us>' --data data/slot=0 &`} {
		p.exits(0, text)
	}
	if _, err := os.Stat(filepath.Join(s.dir, stockDir)); err == nil {
		t.Error("a quota has got stock")
	}
}

func TestInitSaysWhereTheServersMonthsDiffer(t *testing.T) {
	t.Parallel()
	_, p := initFrom(t, "initial: 600\nreplicas: 2\nperiod: 1mo\nperiod_start: 2024-03-15")
	p.exits(0, `"period": "1mo"`)
	p.exits(0, "period 1 would end at 2024-04-01 00:00 UTC, and not at 2024-04-15 00:00 UTC")
}

func TestInitRefusesWhatTheServerCannotRun(t *testing.T) {
	t.Parallel()
	const three = "replicas: 3\n"
	for text, want := range map[string]string{
		"replicas: 65":                                            "at most 64 members",
		three + "network: {topology: line}":                       "use a mesh",
		three + "gossip: {scope: neighbours}":                     "gossip.scope: all",
		three + "design: raft":                                    "and not raft",
		three + "policy: greedy":                                  "greedy",
		three + "period: 13mo":                                    "up to 12mo",
		three + "period: 1500ms":                                  "whole seconds",
		three + "period: 1s\nworkload: [{rate: 1/s, deposit: 1}]": "a period and deposits",
	} {
		s, p := initFrom(t, "initial: 90\nduration: 1s\n"+text)
		p.exits(2, want)
		if left, _ := os.ReadDir(s.dir); len(left) != 1 {
			t.Errorf("%s\nhas left %v", text, left)
		}
	}
}

// A ledger beside the servers says which invoices can be served whole.
func TestADayOfRealInvoicesAsBaskets(t *testing.T) {
	shared := os.Getenv("ESCROWSIM_SHARED")
	if shared == "" {
		t.Skip("ESCROWSIM_SHARED does not name the reference data")
	}
	t.Parallel()
	orders, err := filepath.Abs(filepath.Join(shared, "data", "online-retail-2011-12-09.csv"))
	check(t, err)
	s, p := initFrom(t, fmt.Sprintf(`
		initial: 200
		replicas: [us, eu, asia]
		timeout: 10s
		workload: [{file: %q, columns: {time: InvoiceDate, amount: Quantity, counter: StockCode, basket: InvoiceNo}, negative: skip}]`, orders))
	p.exits(0, "1,072 counters")
	s.token = s.read("api.token")
	s.serveAll("us", "eu", "asia")
	s.exits(0, "Loaded 3,216 operations", "load", "cluster.yaml", "stock")

	sc, err := scenario.Load(filepath.Join(s.dir, "mugs.yaml"))
	check(t, err)
	left := map[string]int64{}
	for _, c := range sc.Counters {
		left[c.Name] = c.Initial
	}
	allAgree := func() {
		for _, name := range namesOf(members) {
			eventually(t, name+" lists what is left", func() bool { return maps.Equal(s.values(name), left) })
		}
	}
	allAgree()
	var invoices [][]scenario.Order
	for _, order := range sc.Orders {
		for len(invoices) < int(order.Basket) {
			invoices = append(invoices, nil)
		}
		invoices[order.Basket-1] = append(invoices[order.Basket-1], order)
	}
	served := 0
	for i, invoice := range invoices {
		var lines []string
		after, want := maps.Clone(left), "200"
		for _, order := range invoice {
			name := sc.Counters[order.Counter].Name
			lines = append(lines, fmt.Sprintf(`{"type": "spend", "counter": %q, "amount": %d}`, name, order.Amount))
			after[name] -= order.Amount
			if after[name] < 0 {
				want = "409"
			}
		}
		var got string
		eventually(t, "an invoice gets a final answer", func() bool {
			got = s.askUnder(fmt.Sprint("invoice-", i), sc.Replicas[i%members].Name, "POST /v1/batch", `{"atomic": true, "operations": [`+strings.Join(lines, ",")+"]}")
			return !strings.HasPrefix(got, "5")
		})
		if !strings.HasPrefix(got, want) {
			t.Fatalf("invoice %d, of %d lines, got %.200s; want %s", i, len(lines), got, want)
		}
		if want == "200" {
			left = after
			served++
		}
		allAgree()
	}
	t.Logf("%d of %d invoices were served, of %d lines in all", served, len(invoices), len(sc.Orders))
	if served == 0 || served == len(invoices) {
		t.Error("that shows only one outcome")
	}
}

// values lists every counter at a member.
func (s *site) values(name string) map[string]int64 {
	all := map[string]int64{}
	for after := ""; ; {
		var page struct {
			Counters []struct {
				Name  string
				Value int64
			}
			Next string
		}
		_, body, _ := strings.Cut(s.ask(name, "GET /v1/counters?after="+url.QueryEscape(after), ""), " ")
		check(s.t, json.Unmarshal([]byte(body), &page))
		for _, c := range page.Counters {
			all[c.Name] = c.Value
		}
		if page.Next == "" {
			return all
		}
		after = page.Next
	}
}
