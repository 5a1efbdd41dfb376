package raft

import (
	"slices"
	"time"

	etcd "go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/model/node"
)

// voter drives the library at one replica.
//
// It tells the library at once that its writes are durable. That is safe because the
// process lets nothing out of the replica until they are.
type voter struct {
	*log
	group *pool.Group
	here  int
	clock *pool.Clock
	post  pool.Post[*note]
	raw   *etcd.RawNode
	// round is the longest that it takes to hear back from every voter.
	round time.Duration

	role    etcd.StateType
	leader  int // or nobody
	seekers pool.Seekers
	// retired is set once it is found to have lost entries that it stored.
	retired bool

	office   office
	election election
	early    early

	// Memory that is used again. The library keeps what a message points to, but not the message.
	incoming  pb.Message
	committed batch
}

const nobody = -1

// idOf returns the library's name for a replica, or for nobody.
func idOf(replica int) uint64 { return uint64(replica + 1) }
func replicaOf(id uint64) int { return int(id) - 1 }

// Every log starts with one entry of the founding term, and with a vote for the first
// leader in the next.
const foundingTerm, foundingIndex = 1, 1

func newVoter(g *pool.Group, here int, clock *pool.Clock, post pool.Post[*note], first *pool.State) *voter {
	v := &voter{log: &log{voters: &pb.ConfState{AutoLeave: new(false)}}, group: g, here: here, clock: clock, post: post, leader: nobody}
	for _, keeper := range g.Keepers {
		v.voters.Voters = append(v.voters.Voters, idOf(keeper))
	}
	v.restore(first, foundingIndex, foundingTerm)
	v.vote = idOf(g.Keepers[0])
	v.term = foundingTerm + 1
	_, v.round = g.TimeToHear(here, len(g.Keepers))
	v.election = election{heardAt: -pool.Never / 2, suspectAt: pool.Never, campaignAt: pool.Never}
	return v
}

func (v *voter) Start() {
	founds := !v.loaded && v.here == v.group.Keepers[0]
	if founds {
		v.term = foundingTerm
	}
	var err error
	v.raw, err = etcd.NewRawNode(&etcd.Config{
		ID: idOf(v.here), Storage: storage{v.log}, Applied: v.applied, Logger: silence{},
		HeartbeatTick: 1, ElectionTick: patientTicks, CheckQuorum: true, PreVote: true,
		MaxSizePerMsg: 1 << 16, MaxInflightMsgs: 1 << 12,
	})
	pool.Must(err)
	if founds {
		v.found()
	}
}

// found takes the votes that every log starts with, so that a run starts as a group that
// is already in service would, and not with an election.
func (v *voter) found() {
	pool.Must(v.raw.Campaign())
	for _, kind := range []pb.MessageType{pb.MsgPreVoteResp, pb.MsgVoteResp, pb.MsgAppResp} {
		for _, other := range v.group.Keepers[1:] {
			v.step(other, &note{kind: kind, term: foundingTerm + 1, index: foundingIndex})
		}
	}
}

func (v *voter) step(from int, n *note) {
	m := &v.incoming
	n.fill(m, v.voters)
	m.From = &v.voters.Voters[v.rank(from)]
	m.To = &v.voters.Voters[v.rank(v.here)]
	pool.Must(v.raw.Step(m))
}

func (v *voter) Leads() bool { return v.role == etcd.StateLeader }

func (*voter) Balance() int64 { return 0 }

func (v *voter) Sought(by int, commands []pool.Command) {
	switch {
	case v.retired:
	case v.Decide(commands):
		v.seekers.Add(by, nil)
		v.office.mustShow = true
	default:
		v.seekers.Add(by, commands)
		v.suspect()
	}
}

func (v *voter) Hear(from int, n *note) {
	// The library would panic on this. Only a disk that was rolled back in secret can cause it.
	v.retired = v.retired || n.kind == pb.MsgHeartbeat && n.commit > v.last()
	if v.retired {
		return
	}
	if v.Leads() {
		v.hearAsLeader(from, n)
	}
	if n.kind == wake || !v.hearAsElector(from, n) || v.holdIfEarly(from, n) {
		return
	}
	v.step(from, n)
	v.drain()
}

func (v *voter) Advance() {
	if v.retired {
		return
	}
	v.drain()
	v.releaseEarly()
	if !v.Leads() {
		v.campaignIfDue()
	}
	if v.Leads() {
		v.advanceAsLeader()
	}
}

// drain carries out all that the library has ready.
func (v *voter) drain() {
	for v.raw.HasReady() {
		ready := v.raw.Ready()
		v.keep(&ready)
		if soft := ready.SoftState; soft != nil {
			led := v.Leads()
			v.leader = replicaOf(soft.Lead)
			v.role = soft.RaftState
			switch {
			case v.Leads():
				v.takeOffice()
			case led:
				v.leaveOffice()
			}
		}
		for _, e := range ready.CommittedEntries {
			v.apply(e)
		}
		v.raw.Advance(ready)
		for _, m := range ready.Messages {
			v.send(replicaOf(m.GetTo()), m)
		}
	}
}

func (v *voter) apply(e *pb.Entry) {
	v.applied = e.GetIndex()
	for _, command := range v.committed.read(e) {
		verdict := v.state.Apply(command)
		if verdict.IsDebit() {
			v.post.Debit(node.Debit{Op: command.Op})
		}
		if v.Leads() {
			v.post.Announce(verdict)
		}
	}
	if v.Leads() { // and a majority has just shown that it agrees
		for _, seeker := range v.seekers {
			v.post.Confirm(seeker.Replica)
		}
		v.seekers = nil
	}
}

func (v *voter) send(to int, m *pb.Message) {
	switch kind := m.GetType(); {
	case etcd.IsResponseMsg(kind):
		if kind == pb.MsgPreVoteResp && !m.GetReject() || kind == pb.MsgVoteResp && !m.GetReject() {
			v.yieldTo(to)
		}
		v.post.Reply(to, noteOf(m))
	case kind == pb.MsgApp && len(m.GetEntries()) == 0 && to != v.office.probed:
		// It would only tell the commit index, which can wait for the next entry.
	default:
		v.post.Tell(to, noteOf(m))
		if kind == pb.MsgSnap { // if it is lost, the next heartbeat finds that out
			v.raw.ReportSnapshot(idOf(to), etcd.SnapshotFinish)
		}
	}
}

// rank returns a voter's place in the order of succession.
func (v *voter) rank(replica int) int { return slices.Index(v.group.Keepers, replica) }
