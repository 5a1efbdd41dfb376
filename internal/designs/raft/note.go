package raft

import (
	"fmt"

	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// note is a message of the library, with only the fields that its type uses.
type note struct {
	kind                               pb.MessageType
	term, logTerm, index, commit, hint uint64
	// flag is a reply's refusal, or says of a call for votes that the leader asked for it.
	flag bool
	// entries are the library's own. It never changes one, so the voters of a run share them.
	entries []*pb.Entry
	state   *pool.State // of a snapshot, at index and logTerm
}

// wake asks a leader for a sign of life. The library never sends this type itself.
const wake = pb.MsgBeat

// transferContext marks the library's calls for votes that a follower must not ignore.
const transferContext = "CampaignTransfer"

// batch is the commands of one entry of the log.
type batch struct {
	commands []pool.Command
	coder    varint.Coder
}

func (b *batch) Code(c *varint.Coder) { pool.CodeCommands(c, &b.commands) }

// read returns an entry's commands, which are valid until the next call.
func (b *batch) read(e *pb.Entry) []pool.Command {
	b.commands = b.commands[:0]
	if !b.coder.Read(dataOf(e), b.Code) {
		pool.Must(varint.ErrMalformed)
	}
	return b.commands
}

// noCommands is an empty batch. It stands for the entry with no data by which the library begins a term.
var noCommands = pool.Encode(new(batch))

func dataOf(e *pb.Entry) []byte {
	if len(e.GetData()) == 0 {
		return noCommands
	}
	return e.GetData()
}

// codeEntries leaves each batch encoded. An entry's place gives its index.
func codeEntries(c *varint.Coder, entries *[]*pb.Entry, after uint64) {
	varint.List(c, entries, func(place **pb.Entry) {
		after++
		term, data := (*place).GetTerm(), dataOf(*place)
		varint.Number(c, &term)
		varint.Encoded(c, &data, func(c *varint.Coder) { new(batch).Code(c) })
		if *place == nil {
			*place = &pb.Entry{Term: new(term), Index: new(after), Data: data}
		}
	})
}

func noteOf(m *pb.Message) *note {
	n := &note{
		kind: m.GetType(), term: m.GetTerm(), logTerm: m.GetLogTerm(), index: m.GetIndex(), commit: m.GetCommit(), hint: m.GetRejectHint(),
		flag: m.GetReject() || string(m.GetContext()) == transferContext, entries: m.GetEntries(),
	}
	if s := m.GetSnapshot(); n.kind == pb.MsgSnap {
		n.index = s.GetMetadata().GetIndex()
		n.logTerm = s.GetMetadata().GetTerm()
		n.state = pool.Decode[pool.State](s.GetData())
	}
	return n
}

// fill makes a message say what the note does, as the library takes it. It points into the note.
func (n *note) fill(m *pb.Message, voters *pb.ConfState) {
	*m = pb.Message{Type: &n.kind, Term: &n.term, LogTerm: &n.logTerm, Index: &n.index, Commit: &n.commit, RejectHint: &n.hint, Entries: n.entries}
	switch {
	case n.kind == pb.MsgSnap:
		m.Snapshot = snapshotOf(n.state, n.index, n.logTerm, voters)
	case n.kind == pb.MsgVote && n.flag:
		m.Context = []byte(transferContext)
	default:
		m.Reject = &n.flag
	}
}

func (n *note) Code(c *varint.Coder) {
	kind := int(n.kind)
	varint.Number(c, &kind)
	n.kind = pb.MessageType(kind)
	varint.Number(c, &n.term)
	switch n.kind {
	case pb.MsgApp:
		varint.Numbers(c, &n.index, &n.logTerm, &n.commit)
		codeEntries(c, &n.entries, n.index)
	case pb.MsgAppResp:
		varint.Number(c, &n.index)
		varint.Flag(c, &n.flag)
		if n.flag {
			varint.Numbers(c, &n.logTerm, &n.hint)
		}
	case pb.MsgVote, pb.MsgPreVote:
		varint.Numbers(c, &n.index, &n.logTerm)
		varint.Flag(c, &n.flag)
	case pb.MsgVoteResp, pb.MsgPreVoteResp:
		varint.Flag(c, &n.flag)
	case pb.MsgHeartbeat:
		varint.Number(c, &n.commit)
	case pb.MsgSnap:
		varint.Numbers(c, &n.index, &n.logTerm)
		if n.state == nil {
			n.state = new(pool.State)
		}
		n.state.Code(c)
	default:
		c.Require(n.kind == pb.MsgHeartbeatResp || n.kind == pb.MsgTimeoutNow || n.kind == wake)
	}
}

func (n *note) commands() (all []pool.Command) {
	for _, e := range n.entries {
		all = append(all, new(batch).read(e)...)
	}
	return all
}

func (n *note) Class() node.Class {
	if len(n.entries) > 0 {
		return node.Asking
	}
	return node.Gossip
}

func (n *note) Describe(name func(node.Identity) string) string {
	not := ""
	if n.flag {
		not = " not"
	}
	switch n.kind {
	case pb.MsgApp:
		if commands := n.commands(); len(commands) > 0 {
			return fmt.Sprintf("store after entry %d: %s", n.index, pool.DescribeCommands(commands, name))
		}
		return fmt.Sprintf("I lead in term %d; store the log up to entry %d", n.term, n.index+uint64(len(n.entries)))
	case pb.MsgAppResp:
		return fmt.Sprintf("I have%s stored the log up to entry %d", not, n.index)
	case pb.MsgPreVote:
		return fmt.Sprintf("would you vote for me in term %d?", n.term)
	case pb.MsgPreVoteResp:
		return fmt.Sprintf("I would%s vote for you", not)
	case pb.MsgVote:
		return fmt.Sprintf("vote for me in term %d", n.term)
	case pb.MsgVoteResp:
		return fmt.Sprintf("I have%s voted for you in term %d", not, n.term)
	case pb.MsgHeartbeat:
		return fmt.Sprintf("I still lead in term %d", n.term)
	case pb.MsgHeartbeatResp:
		return fmt.Sprintf("I follow you in term %d", n.term)
	case pb.MsgSnap:
		return fmt.Sprintf("after entry %d the pool has %d left", n.index, n.state.Left)
	case pb.MsgTimeoutNow:
		return "take over from me"
	}
	return "do you still lead?"
}
