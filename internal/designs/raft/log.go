package raft

import (
	"math"

	etcd "go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// keptEntries is how many applied entries stay in memory, at the least, for a voter that lags.
// At twice as many, the older half goes.
const keptEntries = 512

// log is what a voter must not forget: its term and vote, its entries, and the pool as the
// first of them left it. It is the library's storage, and a part of the process's file.
type log struct {
	*etcd.MemoryStorage
	voters             *pb.ConfState
	term, vote, commit uint64
	state              *pool.State
	applied            uint64 // the last entry that state includes

	loaded bool
	// changed says that the file lacks something: the entries from unstored on, or, if that
	// is 0, all of it.
	changed  bool
	unstored uint64
}

// record is a change to a log, or with a state the whole of one.
type record struct {
	term, vote, commit uint64
	after              uint64 // the entries follow this one, and replace any that did
	entries            []*pb.Entry
	state              *pool.State // as of after
	stateTerm          uint64
}

func (r *record) Code(c *varint.Coder) {
	varint.Numbers(c, &r.term, &r.vote, &r.commit, &r.after, &r.stateTerm)
	codeEntries(c, &r.entries, r.after)
	if r.stateTerm > 0 {
		if r.state == nil {
			r.state = new(pool.State)
		}
		r.state.Code(c)
	}
}

func snapshotOf(state *pool.State, index, term uint64, voters *pb.ConfState) *pb.Snapshot {
	return &pb.Snapshot{Data: pool.Encode(state), Metadata: &pb.SnapshotMetadata{Index: &index, Term: &term, ConfState: voters}}
}

func (l *log) restore(state *pool.State, index, term uint64) {
	l.MemoryStorage = etcd.NewMemoryStorage()
	l.state = state
	l.applied = index
	l.commit = index
	pool.Must(l.ApplySnapshot(&pb.Snapshot{Metadata: &pb.SnapshotMetadata{Index: &index, Term: &term}}))
}

func (l *log) last() uint64 {
	index, err := l.LastIndex()
	pool.Must(err)
	return index
}

func (l *log) appliedTerm() uint64 {
	term, err := l.Term(l.applied)
	pool.Must(err)
	return term
}

// keep takes what the library wants stored. A commit index alone is not worth a sync.
func (l *log) keep(ready *etcd.Ready) {
	if !l.changed {
		l.unstored = l.last() + 1
	}
	if s := ready.Snapshot; !etcd.IsEmptySnap(s) {
		l.restore(pool.Decode[pool.State](s.GetData()), s.GetMetadata().GetIndex(), s.GetMetadata().GetTerm())
		l.changed = true
		l.unstored = 0
	}
	if h := ready.HardState; !etcd.IsEmptyHardState(h) {
		l.term = h.GetTerm()
		l.vote = h.GetVote()
		l.commit = h.GetCommit()
	}
	if len(ready.Entries) > 0 {
		pool.Must(l.Append(ready.Entries))
		l.unstored = min(l.unstored, ready.Entries[0].GetIndex())
	}
	l.changed = l.changed || ready.MustSync
}

func (l *log) record(after uint64) record {
	r := record{term: l.term, vote: l.vote, commit: l.commit, after: after}
	if last := l.last(); after < last {
		entries, err := l.Entries(after+1, last+1, math.MaxUint64)
		pool.Must(err)
		r.entries = entries
	}
	return r
}

// storage is a log as the library reads it.
type storage struct{ *log }

func (s storage) InitialState() (*pb.HardState, *pb.ConfState, error) {
	return &pb.HardState{Term: new(s.term), Vote: new(s.vote), Commit: new(s.commit)}, s.voters, nil
}

func (s storage) Snapshot() (*pb.Snapshot, error) {
	return snapshotOf(s.state, s.applied, s.appliedTerm(), s.voters), nil
}

func (l *log) Changes(c *varint.Coder) {
	switch {
	case !l.changed:
		return
	case l.unstored == 0:
		l.Snapshot(c)
	default:
		r := l.record(l.unstored - 1)
		r.Code(c)
	}
	l.changed = false
	if first, _ := l.FirstIndex(); l.applied >= first+2*keptEntries {
		pool.Must(l.Compact(l.applied - keptEntries))
	}
}

func (l *log) Snapshot(c *varint.Coder) {
	r := l.record(l.applied)
	r.stateTerm = l.appliedTerm()
	r.state = l.state
	r.Code(c)
}

func (l *log) Load(data []byte) {
	r := pool.Decode[record](data)
	if r.state != nil {
		l.restore(r.state, r.after, r.stateTerm)
	}
	pool.Must(l.Append(r.entries))
	l.term = r.term
	l.vote = r.vote
	l.commit = r.commit
	l.loaded = true
}
