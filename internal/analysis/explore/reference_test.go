package explore

import (
	"testing"

	"github.com/escrowsim/escrowsim/sim"
)

// SPIN's counts cover no faults. So here is a second search, of the rules as
// the package comment gives them, on plain matrices and with nothing cached.

const (
	plainIDs                          = 6
	plainSpent, plainDeposited, exist = plainIDs, plainIDs + 1, plainIDs + 2
)

// matrix holds, for each identity, its grants, spends and deposits, and whether it is known.
type matrix [plainIDs][plainIDs + 3]int8

type plainReplica struct {
	id         int8
	view, disk matrix
}

type plainState struct {
	replicas [5]plainReplica
	// retired holds, for each dead identity, its grants out and in.
	retired [plainIDs][2][plainIDs]int8
	// What the dead identities of each replica had spent and deposited.
	spent, deposited [5]int8
}

type plainSearch struct {
	Instance
	seen        map[plainState]bool
	queue       []plainState
	transitions int64
}

func (p *plainSearch) reach(s plainState, replica int, r plainReplica) {
	if !p.Crashes {
		r.disk = r.view
	}
	s.replicas[replica] = r
	if p.transitions++; !p.seen[s] {
		p.seen[s], p.queue = true, append(p.queue, s)
	}
}

func (p *plainSearch) avail(r plainReplica) int64 {
	avail := int64(r.view[r.id][plainDeposited] - r.view[r.id][plainSpent])
	for other := range plainIDs {
		avail += int64(r.view[other][r.id] - r.view[r.id][other])
	}
	if int(r.id) < len(p.Budgets) {
		avail += p.Budgets[r.id]
	}
	return avail
}

func (p *plainSearch) expand(s plainState) {
	n, deposits, restores := len(p.Budgets), 0, 0
	for i, r := range s.replicas[:n] {
		deposits, restores = deposits+int(s.deposited[i]+r.view[r.id][plainDeposited]), restores+int(r.id)/n
	}
	for i, r := range s.replicas[:n] {
		raise := func(column int) {
			next := r
			next.view[r.id][column]++
			p.reach(s, i, next)
		}
		if p.avail(r) > 0 {
			raise(plainSpent)
		}
		if deposits < p.Deposits {
			raise(plainDeposited)
		}
		for j, peer := range s.replicas[:n] {
			if j == i {
				continue
			}
			newest := j
			for id := j; id < plainIDs; id += n {
				if r.view[id][exist] > 0 {
					newest = id
				}
			}
			if p.avail(r) > 0 && int(r.view[r.id][newest]) < p.MaxGrant {
				raise(newest)
			}
			merged := r
			for id := range merged.view {
				for column := range merged.view[id] {
					merged.view[id][column] = max(r.view[id][column], peer.disk[id][column])
				}
			}
			p.reach(s, i, merged)
			for from := j; p.Late && from <= int(peer.id); from += n {
				for to := i; to < plainIDs; to += n {
					for total := range max(s.retired[from][0][to], peer.disk[from][to]) {
						heard := r
						heard.view[from][to], heard.view[from][exist], heard.view[to][exist] = max(r.view[from][to], total+1), 1, 1
						p.reach(s, i, heard)
					}
				}
			}
		}
		if r.view != r.disk {
			p.reach(s, i, plainReplica{r.id, r.view, r.view})
		}
		if p.Crashes {
			p.reach(s, i, plainReplica{r.id, r.disk, r.disk})
		}
		if restores < p.Restores {
			next := s
			for other := range plainIDs {
				next.retired[r.id][0][other], next.retired[r.id][1][other] = r.disk[r.id][other], r.disk[other][r.id]
			}
			next.spent[i], next.deposited[i] = s.spent[i]+r.disk[r.id][plainSpent], s.deposited[i]+r.disk[r.id][plainDeposited]
			p.reach(next, i, p.born(int(r.id)+n))
		}
	}
}

func (p *plainSearch) born(id int) plainReplica {
	var first matrix
	for known := range p.Budgets {
		first[known][exist] = 1
	}
	first[id][exist] = 1
	return plainReplica{int8(id), first, first}
}

func TestFaultsMatchAPlainSearch(t *testing.T) {
	for _, in := range []Instance{
		{Budgets: []int64{3}, Deposits: 2, Crashes: true, Restores: 2},
		{Budgets: []int64{1, 1}, MaxGrant: 2, Deposits: 2},
		{Budgets: []int64{2, 2}, MaxGrant: 2, Late: true},
		{Budgets: []int64{2, 1}, MaxGrant: 2, Crashes: true},
		{Budgets: []int64{1, 0}, MaxGrant: 1, Late: true, Restores: 2},
		{Budgets: []int64{1, 0}, MaxGrant: 1, Deposits: 1, Late: true, Crashes: true, Restores: 1},
		{Budgets: []int64{1, 0, 0}, MaxGrant: 1, Late: true},
		{Budgets: []int64{1, 1, 0, 1}},
		{Budgets: []int64{0, 1, 0, 0, 1}},
	} {
		var first plainState
		p := plainSearch{Instance: in}
		for i := range in.Budgets {
			first.replicas[i] = p.born(i)
		}
		p.seen, p.queue = map[plainState]bool{first: true}, []plainState{first}
		for i := 0; i < len(p.queue); i++ {
			p.expand(p.queue[i])
		}
		r := mustRun(t, Options{Instance: in})
		if r.Verdict != sim.Pass || r.States != int64(len(p.seen)) || r.Transitions != p.transitions {
			t.Errorf("%+v: got %s, %d states and %d transitions; want %d and %d\n%+v", in, r.Verdict, r.States, r.Transitions, len(p.seen), p.transitions, r.Counterexample)
		}
	}
}
