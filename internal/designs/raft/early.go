package raft

import (
	"slices"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
)

// early holds the appends that have overtaken others, in order of index. The library expects
// a stream that keeps order: it takes a gap for a loss, and stalls for a round trip.
type early []earlyAppend

type earlyAppend struct {
	*note
	from  int
	until time.Duration // when jitter can no longer explain the gap
}

func (v *voter) holdIfEarly(from int, n *note) bool {
	if n.kind != pb.MsgApp || n.term != v.term || n.index <= v.last() {
		return false
	}
	hops := len(v.group.Usual(v.here, from)) - 1
	place := len(v.early)
	for place > 0 && v.early[place-1].index > n.index {
		place--
	}
	v.early = slices.Insert(v.early, place, earlyAppend{n, from, v.clock.Now + time.Duration(hops)*v.group.Jitter})
	return true
}

func (v *voter) releaseEarly() {
	for len(v.early) > 0 {
		first := v.early[0]
		if first.index > v.last() && v.clock.Now < first.until {
			v.clock.WakeAt(first.until)
			return
		}
		v.early = v.early[1:]
		v.step(first.from, first.note)
		v.drain()
	}
}
