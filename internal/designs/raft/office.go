package raft

import (
	"time"

	etcd "go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
)

// patientTicks is how many heartbeats, a round apart, may go unanswered before a leader stops
// waiting for a voter. If that leaves it no majority, it steps down.
const patientTicks = 5

// office is what a voter keeps only while it leads.
type office struct {
	// batch gathers commands while the disk is busy, to be one entry.
	batch []pool.Command
	// mustShow says that someone doubts the leader. An entry, even an empty one, answers that.
	mustShow bool
	// proposed says that it has proposed a batch in this term.
	proposed bool
	tickAt   time.Duration
	// silent counts, by voter, the ticks at which it lagged since it was last heard.
	silent map[int]int
	// idleTicks counts those since the last entry.
	idleTicks int
	// probed is the voter whose last message calls for an append, even an empty one.
	probed     int
	handBackAt time.Duration
}

func (v *voter) takeOffice() {
	now := v.clock.Now
	v.office = office{tickAt: now + v.round, silent: map[int]int{}, probed: nobody, handBackAt: now + v.group.Timeout}
	v.election.suspectAt, v.election.campaignAt = pool.Never, pool.Never
	for _, seeker := range v.seekers {
		v.Decide(seeker.Commands)
	}
}

func (v *voter) leaveOffice() {
	declined := map[int]bool{}
	for _, command := range v.office.batch {
		if origin := v.group.Replica(command.Origin); !declined[origin] {
			declined[origin] = true
			v.post.Decline(origin)
		}
	}
	v.office = office{}
	v.seekers = nil
}

func (v *voter) Decide(commands []pool.Command) bool {
	if !v.Leads() {
		return false
	}
	for _, command := range commands {
		if verdict, settled := v.state.Recall(command); settled {
			v.post.Announce(verdict)
		} else {
			v.office.batch = append(v.office.batch, command)
		}
	}
	return true
}

func (v *voter) hearAsLeader(from int, n *note) {
	o := &v.office
	o.silent[from] = 0
	o.probed = nobody
	switch {
	case n.kind == wake || n.kind == pb.MsgPreVote:
		o.mustShow = true
	case n.kind == pb.MsgHeartbeatResp || n.kind == pb.MsgAppResp && n.flag:
		o.probed = from
	case n.kind == pb.MsgAppResp && n.term == v.term && from == v.group.Keepers[0] && n.index >= v.commit && v.clock.Now >= o.handBackAt:
		// The first leader is back and has caught up, and it was placed where it serves best.
		o.handBackAt = v.clock.Now + v.group.Timeout + 2*patientTicks*v.round
		o.tickAt = min(o.tickAt, v.clock.Now+v.round)
		v.raw.TransferLeader(idOf(from))
	}
}

func (v *voter) isTransferringLead() bool { return v.raw.BasicStatus().LeadTransferee != etcd.None }

func (v *voter) advanceAsLeader() {
	o := &v.office
	now := v.clock.Now
	o.probed = nobody
	if now >= o.tickAt {
		v.tick()
	}
	if (len(o.batch) > 0 || o.mustShow) && !v.post.DiskIsBusy() && !v.isTransferringLead() {
		v.propose()
	}
	if v.Leads() {
		v.clock.WakeAt(o.tickAt)
	}
}

func (v *voter) propose() {
	o := &v.office
	pool.Must(v.raw.Propose(pool.Encode(&batch{commands: o.batch})))
	if !o.proposed {
		// A new leader sends a voter nothing more until its first append is answered, which would
		// add a round trip to every failover. The reply to a heartbeat lifts that pause.
		for _, other := range v.group.Keepers {
			if other != v.here {
				v.step(other, &note{kind: pb.MsgHeartbeatResp, term: v.term})
			}
		}
	}
	o.batch = o.batch[:0]
	o.mustShow = false
	o.proposed = true
	o.idleTicks = 0
	o.tickAt = min(o.tickAt, v.clock.Now+v.round)
	v.drain()
}

// tick sends heartbeats, which repair what was lost, unless there is nothing to wait for.
func (v *voter) tick() {
	o := &v.office
	waits := v.commit < v.last() || v.isTransferringLead()
	o.idleTicks++
	v.raw.WithProgress(func(id uint64, _ etcd.ProgressType, progress tracker.Progress) {
		if progress.Match == v.last() {
			return
		}
		other := replicaOf(id)
		o.silent[other]++
		if o.silent[other] > 1 {
			v.post.Doubt(other)
		}
		if o.silent[other] > patientTicks {
			v.raw.ReportUnreachable(id)
		}
		waits = waits || o.silent[other] <= patientTicks || o.idleTicks == 1
	})
	o.tickAt = pool.Never
	if waits {
		o.tickAt = v.clock.Now + v.round
		v.raw.Tick()
		v.drain()
	}
}
