package escrowd

import (
	"errors"
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/model/node"
)

// counter is the name of the one that the scenario is about.
const counter = "counter"

// beatsFor is how long heartbeats go on after a member's last request.
const beatsFor = 1500 * time.Millisecond

// server is one process: a member, and its [member.Host].
//
// As in package mesh, a round ends with one write, and the inputs that come while that is synced
// make up the next round. Only what the member sends or answers after its commit is held back for
// the sync, so a member that speaks before it writes is found out.
type server struct {
	*design
	store
	identity node.Identity
	member   *member.Member // nil once it has halted
	halted   error
	books    books

	out  *node.Effects // of the current step
	held node.Effects
	// syncing says that a write is not yet durable, and roundDue that inputs have come since.
	syncing, roundDue bool
	timerAt           time.Duration
	requestAt         time.Duration
	open              []node.Op
}

// Step implements [node.Node].
func (s *server) Step(in *node.Input, out *node.Effects) {
	s.out = out
	switch {
	case in.Kind == node.Start:
		s.start(in)
	case in.Kind == node.WritesSynced:
		s.release()
	case s.member == nil && in.Kind == node.Requested:
		s.turnAway(in.Request.Op)
	}
	if s.member != nil && (in.Kind != node.WritesSynced || s.roundDue) {
		s.member.Tick(in.Now, in.Wall)
		s.take(in)
		s.roundDue = s.syncing
		if !s.syncing {
			s.endRound(in.Now)
		}
	}
	if s.member != nil {
		s.books.read(s.member.Cells(counter))
	}
}

func (s *server) start(in *node.Input) {
	s.identity = in.Identity
	s.books = books{self: in.Identity, replicas: len(s.names)}
	s.requestAt = -beatsFor
	config := s.Config
	config.Slot = s.replicas.Replica(in.Identity)
	// A member's identities then are the simulator's, but for their spacing.
	config.LeastLife = identity.Life(in.Identity, len(s.names)) + 1
	folder := uint64(in.Identity) + 1
	err := s.prepareFolder(in, &config, folder)
	if s.reboots {
		s.values.Delete(stampKey)
	}
	if err == nil {
		draws := random.New(uint64(in.Wall), folder<<32|uint64(crc32.ChecksumIEEE(in.Disk)))
		s.member, err = member.Open(config, s, draws.Uint64()>>32|1, folder) // a shorter number is quicker to code
	}
	switch {
	case errors.Is(err, member.ErrRolledBack):
		s.halt(err)
	case err != nil:
		s.halted = err
	case len(in.Disk) == 0 && config.LeastLife == 1 && in.Wall == 0:
		s.member.Resume()
	}
}

// prepareFolder does what an operator would: a restore of an earlier identity's folder is declared.
func (s *server) prepareFolder(in *node.Input, config *member.Config, folder uint64) error {
	owner, err := s.load(in.Disk)
	switch {
	case len(in.Disk) == 0 && config.LeastLife == 1:
		return member.Found(config, &s.store, &s.store, counter, s.replicas.Budgets)
	case owner >= 0 && owner < in.Identity && s.replicas.Replica(owner) == config.Slot:
		if err != nil {
			s.values.Clear(false)
		}
		return member.DeclareRestored(&s.store, &s.store, folder, true)
	case err == nil && owner > in.Identity:
		return member.ErrForeign
	}
	return err
}

func (s *server) take(in *node.Input) {
	switch in.Kind {
	case node.Requested:
		s.requestAt = in.Now
		s.request(&in.Request)
	case node.Received:
		s.member.Receive(s.names[in.From], in.Message.(*packet).data)
	case node.TimerFired:
		if time.Duration(in.Timer) == s.timerAt {
			s.timerAt = member.Never
		}
	}
}

func (s *server) request(r *node.Request) {
	if r.Type == node.Grant {
		s.out.Answers = append(s.out.Answers, node.Answer{Op: r.Op, Outcome: node.Refused, Reason: "unsupported"})
		return
	}
	request := &member.Request{Kind: member.Spend, Name: counter, Amount: r.Amount, Caller: r.Op}
	if r.Type == node.Deposit {
		request.Kind = member.Deposit
	}
	if s.replicas.Retries || r.Holds {
		request.Key = strconv.FormatInt(int64(r.Op), 10)
	}
	if r.Holds {
		request.Hold = member.Never // a simulated client gives it back itself
	}
	if r.Releases != 0 {
		request = &member.Request{Kind: member.Settle, Key: strconv.FormatInt(int64(r.Releases), 10), Amount: r.Kept, Caller: r.Op}
	}
	s.open = append(s.open, r.Op)
	s.member.Request(request)
	if op := int64(r.Op); s.bystanders > 0 {
		kind := [...]member.Kind{member.Deposit, member.Spend}[op/s.bystanders%2]
		s.member.Request(&member.Request{Kind: kind, Name: "bystander-" + strconv.FormatInt(op%s.bystanders, 10), Amount: 1})
	}
}

func (s *server) endRound(now time.Duration) {
	s.member.Heartbeat = member.Never
	if now < s.requestAt+beatsFor {
		s.member.Heartbeat = s.Heartbeat
	}
	if err := s.member.Commit(); err != nil {
		s.halt(err)
		return
	}
	s.syncing = s.write(s.identity, s.out)
	if at := s.member.WakeAt(); at < s.timerAt {
		s.timerAt = at
		s.out.Timers = append(s.out.Timers, node.Timer{ID: uint64(at), After: at - now})
	}
}

func (s *server) release() {
	s.out.Sends = append(s.out.Sends, s.held.Sends...)
	s.out.Answers = append(s.out.Answers, s.held.Answers...)
	s.held.Reset()
	s.syncing = false
}

func (s *server) halt(why error) {
	s.member = nil
	s.halted = why
	s.write(s.identity, s.out)
	for _, op := range s.open { // its balance may have shown them, though its folder does not
		s.out.Answers = append(s.out.Answers, node.Answer{Op: op, Outcome: node.Unknown, Reason: "halted"})
	}
	s.open = nil
}

// turnAway cannot say that a request took no effect if it may be a retry.
func (s *server) turnAway(op node.Op) {
	answer := node.Answer{Op: op, Outcome: node.Refused, Reason: "halted"}
	if s.replicas.Retries {
		answer.Outcome = node.Unknown
	}
	s.out.Answers = append(s.out.Answers, answer)
}

// output returns where the member's sends and answers go.
func (s *server) output() *node.Effects {
	if s.committed {
		return &s.held
	}
	return s.out
}

// Send implements [member.Host].
func (s *server) Send(to string, data []byte) {
	out := s.output()
	out.Sends = append(out.Sends, node.Send{To: slices.Index(s.names, to), Class: member.ClassOf(data), Message: &packet{data, len(s.names)}})
}

// Answer implements [member.Host].
func (s *server) Answer(r *member.Request) {
	op, isOfClient := r.Caller.(node.Op)
	if !isOfClient {
		return
	}
	i := slices.Index(s.open, op)
	s.open = slices.Delete(s.open, i, i+1)
	answer := node.Answer{Op: op, Outcome: node.Refused}
	switch {
	case r.Err == nil:
		answer.Outcome = node.Served
		if r.Kind == member.Spend && s.replicas.Retries {
			s.out.Debits = append(s.out.Debits, node.Debit{Op: op})
		}
	case errors.Is(r.Err, member.ErrSoldOut):
		answer.Reason = "sold-out"
		answer.SoldOut = true
	case errors.Is(r.Err, member.ErrLimit):
		answer.Reason = "overflow"
	default:
		answer.Reason = "unavailable"
	}
	out := s.output()
	out.Answers = append(out.Answers, answer)
}

// ListsDebits implements [node.Debtor].
func (*server) ListsDebits() bool { return true }

// Halted implements [node.Halter].
func (s *server) Halted() error { return s.halted }

// Claims implements [node.Claimer].
func (s *server) Claims() node.Claims { return s.claims }
