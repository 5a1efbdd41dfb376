package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/sim"
)

func (s *site) audit(names ...string) *audit.Result {
	s.t.Helper()
	for i := range names {
		names[i] = filepath.Join(s.dir, names[i])
	}
	return auditFiles(s.t, names...)
}

func (s *site) serveWithJournal(path string) *process {
	p := s.serve("us", "--journal", path)
	s.await("us", "GET /healthz", "", "200")
	return p
}

type journalRow struct {
	Type, Outcome, Counter, Key, Hold, Period string
	Amount, Limit                             int64
	Replayed                                  bool
}

// rows returns a journal's. Every line must be whole.
func (s *site) rows(name string) (rows []journalRow) {
	s.t.Helper()
	for line := range strings.Lines(s.read(name)) {
		var row journalRow
		check(s.t, json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}

func TestTheJournalHasEachKindOfChange(t *testing.T) {
	s := newSite(t, 1)
	s.serveWithJournal("data/us/journal")
	const odd = ` a"\é, `
	s.ask("us", "POST /v1/batch", `{"operations": [{"type": "deposit", "counter": "a", "amount": 9}, {"type": "spend", "counter": "", "amount": 1},
		{"type": "spend", "counter": " a\"\\é, ", "amount": 1}]}`)
	s.askUnder("h", "us", "POST /v1/counters/a/spend", `{"amount": 4, "hold": "10m"}`)
	s.ask("us", "POST /v1/holds/h/settle", `{"amount": 1}`)
	for range 2 {
		s.askUnder("\xff", "us", "POST /v1/counters/a/spend", `{"amount": 9223372036854775807, "up_to": true}`)
	}
	s.ask("us", "POST /v1/counters/a/spend", `{"amount": 2, "limit": 5, "period": "12mo"}`)
	s.ask("us", "POST /v1/batch", `{"atomic": true, "operations": [{"type": "spend", "counter": "a", "amount": 1, "limit": 5, "period": "12mo"},
		{"type": "spend", "counter": "b", "amount": 1}]}`)
	want := []journalRow{
		{Type: "deposit", Outcome: "served", Counter: "a", Amount: 9},
		{Type: "spend", Outcome: "sold_out", Counter: odd, Amount: 1},
		{Type: "spend", Outcome: "served", Counter: "a", Key: "h", Hold: "10m", Amount: 4},
		{Type: "settle", Outcome: "served", Key: "h", Amount: 1},
		{Type: "spend", Outcome: "served", Counter: "a", Key: `"\xff"`, Amount: 8},
		{Type: "spend", Outcome: "served", Counter: "a", Key: `"\xff"`, Amount: 8, Replayed: true},
		{Type: "spend", Outcome: "served", Counter: "a", Period: "12mo", Amount: 2, Limit: 5},
		{Type: "spend", Outcome: "refused", Counter: "a", Period: "12mo", Amount: 1, Limit: 5},
		{Type: "spend", Outcome: "sold_out", Counter: "b", Amount: 1},
	}
	if got := s.rows("data/us/journal"); !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if r := s.audit("data/us/journal"); r.Verdict != sim.Pass || r.Operations != 8 || r.Spends.Served.Units != 14 || r.Released != 3 || r.WronglySoldOut.Count > 0 {
		t.Errorf("%+v", r)
	}
}

func TestAnAnswerIsInTheJournalAfterKillsAndRotations(t *testing.T) {
	s := newSite(t, 1)
	var mu sync.Mutex
	answered := map[string]bool{}
	count := func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(answered)
	}
	files := []string{"journal"}
	for round := range 4 {
		us := s.serveWithJournal("journal")
		s.expect("us", deposit, `{"amount": 100000}`, "200")
		var running sync.WaitGroup
		for client := range 16 {
			running.Go(func() {
				for n := 0; ; n++ {
					key := fmt.Sprint(round, "-", client, "-", n)
					if !strings.HasPrefix(s.askUnder(key, "us", spend, `{"amount": 1}`), "200") {
						return
					}
					mu.Lock()
					answered[key] = true
					mu.Unlock()
				}
			})
		}
		awaitMore := func() {
			before := count()
			eventually(t, "more were answered", func() bool { return count() > before+50 })
		}
		awaitMore()
		files = append(files, fmt.Sprint("journal.", round))
		check(t, os.Rename(filepath.Join(s.dir, "journal"), filepath.Join(s.dir, files[round+1])))
		check(t, us.Process.Signal(syscall.SIGHUP))
		us.awaitLog("reopened the journal")
		awaitMore()
		us.kill()
		running.Wait()
		whole := s.read("journal")
		s.write("journal", whole[:strings.LastIndexByte(whole, '}')+1]+"\n"+whole[:40+round])
	}
	r := s.audit(slices.Clone(files)...)
	if r.Verdict != sim.Pass || len(r.Gaps) > 0 || r.Spends.Served.Count < int64(count()) {
		t.Errorf("%d were answered, and the audit is %+v", count(), r)
	}
	s.serveWithJournal("journal")
	var left struct{ Value int64 }
	check(t, json.Unmarshal([]byte(strings.TrimPrefix(s.ask("us", "GET /v1/counters/tickets", ""), "200 ")), &left))
	if taken := 400000 - left.Value; taken < r.Spends.Served.Units || taken > r.Spends.Requested.Units {
		t.Errorf("%d units were taken, and the journal has %+v", taken, r.Spends)
	}
	for _, name := range files {
		for _, row := range s.rows(name) {
			if row.Outcome == "served" {
				delete(answered, row.Key)
			}
		}
	}
	if len(answered) > 0 {
		t.Errorf("the journal lacks %v", answered)
	}
	isDeposit := func(row string) bool { return strings.Contains(row, "deposit") } // whose intent a kill so soon may have repeated
	s.write("last", strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(s.read("journal"))), isDeposit), ""))
	if r := s.audit("last"); r.Verdict != sim.Inconclusive {
		t.Errorf("without the file of its deposit, the last is a %s", r.Verdict)
	}
}

// A spend that asks a peer which is stopped is still under way when its member is killed.
func TestAChangeThatAKillInterruptsHasOneRow(t *testing.T) {
	s := newSite(t, 2)
	eu := s.serve("eu")
	us := s.serveWithJournal("journal")
	s.await("eu", deposit, `{"amount": 9}`, "200")
	s.await("us", "GET /v1/counters/tickets", "", `200 {"value":9`)
	s.expect("us", deposit, `{"amount": 1}`, "200")
	check(t, eu.Process.Signal(syscall.SIGSTOP))
	var asking sync.WaitGroup
	asking.Go(func() { s.askUnder("interrupted", "us", spend, `{"amount": 5}`) })
	eventually(t, "its intent is written", func() bool {
		return strings.Contains(s.read(".journal.pending-0")+s.read(".journal.pending-1"), "interrupted")
	})
	us.kill()
	asking.Wait()
	check(t, eu.Process.Signal(syscall.SIGCONT))
	if r := s.audit("journal"); r.Operations != 2 || r.Spends.Unanswered.Units != 5 {
		t.Errorf("before a restart, the audit is %+v", r)
	}
	s.serveWithJournal("journal")
	want := []journalRow{
		{Type: "deposit", Outcome: "served", Counter: "tickets", Amount: 1},
		{Type: "spend", Outcome: "unknown", Counter: "tickets", Key: "interrupted", Amount: 5},
	}
	if got := s.rows("journal"); !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// A limit on the size of files stands in for a full disk: a write is cut short, and then fails.
func TestAJournalThatCannotBeWrittenStopsChangesUntilItCan(t *testing.T) {
	const room = 64 << 20 // which is more than any file of the member's folder takes
	s := newSite(t, 1)
	us := s.serveWithJournal("journal")
	s.expect("us", deposit, `{"amount": 10}`, "200")
	begun := s.read("journal") + "\n"
	s.write("journal", begun+strings.Repeat(strings.Repeat(" ", 1<<10-1)+"\n", room>>10))
	limit := func(size uint64) {
		check(t, unix.Prlimit(us.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	limit(uint64(len(begun)) + room + 100) // enough for half an answer
	if got := s.askUnder("k", "us", spend, `{"amount": 1}`); !strings.HasPrefix(got, "504") {
		t.Fatalf("a spend whose answer was not written got %s", got)
	}
	us.awaitLog("cannot write the journal")
	s.expect("us", spend, `{"amount": 2}`, `503 {"reason":"unavailable","detail":"the journal cannot be written: file too large"}`)
	s.expect("us", "GET /healthz", "", "503")
	s.expect("us", "GET /livez", "", "200")
	s.expect("us", "GET /v1/counters/tickets", "", `200 {"value":9`)
	s.await("us", "GET /metrics", "", "escrowd_journal_failing 1")
	if !strings.HasSuffix(s.read("journal"), "}") {
		t.Error("a part of a row is left")
	}
	limit(unix.RLIM_INFINITY)
	us.awaitLog("the journal is written again")
	s.expect("us", spend, `{"amount": 3}`, "200")
	if r := s.audit("journal"); r.Spends.Served.Units != 4 || r.Spends.Requested.Count != 2 || len(r.Gaps) > 0 {
		t.Errorf("%+v", r)
	}

	check(t, os.Remove(filepath.Join(s.dir, "journal"))) // as one may, to make room
	us.awaitLog("reopened the journal")
	s.expect("us", spend, `{"amount": 1}`, "200")
	if got := s.rows("journal"); len(got) != 1 {
		t.Errorf("the new journal has %+v", got)
	}
}

func TestAJournalThatHangsIsToldAsOneThatFails(t *testing.T) {
	s := newSite(t, 1)
	path := filepath.Join(s.dir, "pipe")
	check(t, unix.Mkfifo(path, 0o600))
	reader, err := os.OpenFile(path, os.O_RDWR, 0)
	check(t, err)
	defer func() { _ = reader.Close() }()
	s.serveWithJournal("pipe")
	large := `{"operations": [` + strings.Repeat(`{"type": "deposit", "counter": "tickets", "amount": 1},`, 999) + `{"type": "deposit", "counter": "tickets", "amount": 1}]}`
	s.expect("us", "POST /v1/batch", large, `503 {"reason":"unavailable","detail":"the journal cannot be written: a write hangs"}`)
	s.expect("us", "GET /healthz", "", "503")
	go func() { _, _ = io.Copy(io.Discard, reader) }()
	s.await("us", deposit, `{"amount": 5}`, "200")
	s.expect("us", "GET /v1/counters/tickets", "", `200 {"value":5`)
}

func TestAJournalIsNoOtherFile(t *testing.T) {
	s := newSite(t, 2)
	s.serve("us", "--journal", "journal").awaitLog("listening")
	token := s.read("api.token")
	s.serve("eu", "--journal", "journal").exits(2, "another process writes it")
	s.serve("eu", "--journal", "api.token").exits(2, "it holds something else")
	s.serve("eu", "--journal", "data").exits(2, "it is a folder")
	if s.read("api.token") != token {
		t.Error("the token has changed")
	}
}
