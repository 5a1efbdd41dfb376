package raft

import (
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
)

// election is a voter's watch on the leader. An idle leader is silent, so silence means
// nothing until a replica seeks it, or this one's own commands bring no append. The voter then
// asks the leader for a sign of life, and campaigns if none comes. Voters take turns by rank,
// in place of random timeouts.
type election struct {
	heardAt    time.Duration // from a leader
	suspectAt  time.Duration
	campaignAt time.Duration
	// wantedUntil is when the last seeker will have given up.
	wantedUntil time.Duration
	campaigns   int
	// yielded says that it has backed a voter of better rank since its last campaign.
	yielded bool
}

func (v *voter) Forwarded(to int) {
	if to == v.leader {
		v.election.suspectAt = min(v.election.suspectAt, v.clock.Now+v.timeToWake())
	}
}

func (v *voter) suspect() {
	e := &v.election
	now := v.clock.Now
	e.suspectAt = pool.Never
	e.wantedUntil = now + v.group.Timeout
	if e.campaignAt != pool.Never {
		return
	}
	wait := v.round
	if v.leader != nobody {
		v.post.Tell(v.leader, &note{kind: wake})
		wait = v.timeToWake()
	}
	e.campaignAt = now + wait + v.campaignDelay()
	e.campaigns = 0
}

// timeToWake returns the longest that a live leader takes to answer.
func (v *voter) timeToWake() time.Duration {
	_, most := v.group.RoundTrip(v.group.Usual(v.here, v.leader))
	return most + v.group.DiskSync
}

// campaignDelay returns how long it leaves to the voters of better rank, other than the leader.
func (v *voter) campaignDelay() time.Duration {
	ahead := v.rank(v.here)
	if v.leader != nobody && v.rank(v.leader) < ahead {
		ahead--
	}
	return time.Duration(ahead) * v.round / 2
}

// hearAsElector reports whether the library should get a note.
func (v *voter) hearAsElector(from int, n *note) bool {
	e := &v.election
	switch n.kind {
	case pb.MsgApp, pb.MsgHeartbeat, pb.MsgSnap:
		if n.term >= v.term {
			e.heardAt = v.clock.Now
			e.suspectAt = pool.Never
			e.campaignAt = pool.Never
			v.seekers = nil
		}
	case pb.MsgPreVote, pb.MsgVote:
		// A follower that is not ticked would stay loyal for ever.
		if v.leader != nobody && (from == v.leader || v.clock.Now >= e.heardAt+v.timeToWake()) {
			pool.Must(v.raw.ForgetLeader())
		}
	case pb.MsgPreVoteResp:
		return !e.yielded || n.flag // or the two would split the votes
	}
	return true
}

// yieldTo gives a candidate that it has backed the time to win.
func (v *voter) yieldTo(candidate int) {
	e := &v.election
	e.yielded = e.yielded || v.rank(candidate) < v.rank(v.here)
	e.campaignAt = max(e.campaignAt, v.clock.Now+2*v.round+v.campaignDelay())
}

func (v *voter) campaignIfDue() {
	e := &v.election
	now := v.clock.Now
	if now >= e.suspectAt {
		v.suspect()
	}
	if now >= e.campaignAt && now > e.wantedUntil {
		v.seekers = nil // nobody would hear what became of their commands
		if e.campaigns > 0 {
			e.campaignAt = pool.Never
		}
	}
	if now >= e.campaignAt {
		for _, other := range v.group.Keepers {
			v.post.Doubt(other)
		}
		e.campaignAt = now + 2*v.round + v.campaignDelay()
		e.campaigns++
		e.yielded = false
		pool.Must(v.raw.Campaign())
		v.drain()
	}
	v.clock.WakeAt(min(e.suspectAt, e.campaignAt))
}
