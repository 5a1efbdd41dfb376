package sim

import (
	"maps"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// rollback follows who could tell that a replica has been restored under its old identity.
//
// Such a replica cannot know that it holds too much until a neighbour that knows more, a
// witness, has answered it. Until then it is excused: the ledger ignores it, and keeps its
// earlier page. It is excused exactly while witnesses is not nil. After a witnessed restore it may
// act in the meantime, and the page is charged with that. After any other, to act ends the excuse.
//
// Messages are told apart by their numbers, which grow through the run.
type rollback struct {
	// Its messages from outdatedAt on follow a request that its backup lacks. informed holds
	// the neighbours that have had one, each with the epoch of the process that did.
	outdatedAt int64
	informed   map[int]uint32

	// The rest is set by the restore.
	witnesses     map[int]witness
	mayAct, acted bool
	startedAt     int64 // its messages after this are from the current process
	balance       int64 // what that process last held
	answered      bool  // a witness's answer has reached it
	answeredBy    int
	// A node may leave an input until the writes are durable that it had made by then.
	writtenAtAnswer int64
}

type witness struct {
	epoch uint32
	// onlyOfGrant says that all it knows is a total, which the replica can reach again.
	onlyOfGrant bool
	// Its messages from greetedAt on, if that is set, were made after it heard from the restored process.
	greetedAt int64
}

func mayRollBack(sc *scenario.Scenario) bool {
	return sc.Faults.RollbackEvery > 0 || slices.ContainsFunc(sc.Script, func(step scenario.Step) bool { return step.Unannounced })
}

// excused may be called on nil.
func (r *rollback) excused() bool { return r != nil && r.witnesses != nil }

func (r *rollback) endExcuse() { r.witnesses = nil }

// noteBackup forgets what the neighbours know, since a new backup has it all.
func (r *rollback) noteBackup() {
	r.outdatedAt = 0
	r.informed = nil
}

// noteOutdated is told that the replica has served a request which its backup lacks.
func (r *rollback) noteOutdated(messages int64) {
	if r.outdatedAt == 0 {
		r.outdatedAt = messages + 1
	}
}

// noteBoot has a new process of an excused replica wait for an answer of its own. If an
// earlier one has acted, its disk may look as new as any that a witness knows of.
func (r *rollback) noteBoot(messages int64) {
	if r.acted {
		clear(r.witnesses)
	}
	for replica, seen := range r.witnesses { // each on its own, so their order does not matter
		seen.greetedAt = 0
		r.witnesses[replica] = seen
	}
	r.startedAt = messages
	r.answered = false
}

// noteAct is told that the replica may have changed its old books.
func (r *rollback) noteAct() {
	r.acted = true
	maps.DeleteFunc(r.witnesses, func(_ int, seen witness) bool { return seen.onlyOfGrant })
}

// isAnswer reports a message that a witness made after it heard from the restored process.
func (r *rollback) isAnswer(message *task) bool {
	seen, isWitness := r.witnesses[int(message.from)]
	return isWitness && seen.epoch == message.epoch && seen.greetedAt > 0 && message.value >= seen.greetedAt
}

// noteHeard is told that a message of the replica reaches a neighbour that the ledger heeds.
func (r *rollback) noteHeard(message *task, by *host, messages int64) {
	if r.outdatedAt > 0 && message.value >= r.outdatedAt {
		if r.informed == nil {
			r.informed = map[int]uint32{}
		}
		r.informed[by.replica] = by.epoch
	}
	seen, isWitness := r.witnesses[by.replica]
	// A node that waits for its disk may still send what it made earlier.
	caughtUp := by.toldSynced == by.disk.Written()
	if isWitness && seen.greetedAt == 0 && message.value > r.startedAt && caughtUp {
		seen.greetedAt = messages + 1
		r.witnesses[by.replica] = seen
	}
}

// followMessage tells the rollbacks at both ends of a message that is handed to a running process.
func (f *fleet) followMessage(message *task, messages int64) {
	from, to := &f.hosts[message.from], &f.hosts[message.to]
	if old := to.rollback; !old.answered && old.isAnswer(message) {
		old.answered = true
		old.answeredBy = from.replica
		old.writtenAtAnswer = to.disk.Written()
	}
	if to.page.Heeded() && !f.isStranger(from, to) {
		from.rollback.noteHeard(message, to, messages)
	}
}

// isStranger reports that a new identity has yet to learn who the others are, and so may drop what one sends.
func (f *fleet) isStranger(from, to *host) bool {
	viewer, hasView := to.node.(node.Viewer)
	if !hasView || int(to.page.Identity()) < len(f.hosts) {
		return false
	}
	f.view = viewer.AppendView(f.view[:0])
	return !slices.ContainsFunc(f.view, func(held node.Holding) bool { return held.Identity == from.page.Identity() })
}

// witnessesOf returns the running neighbours that know of a change which the replica's backup
// lacks, or nil if there is none. Unless the restore is witnessed, they must be within reach.
func (f *fleet) witnessesOf(h *host, restore *scenario.Step) (witnesses map[int]witness) {
	b := &h.backup
	if b.page != h.page || b.file.Empty() || b.file.Tainted() || h.disk.File().Tainted() {
		return nil
	}
	for _, link := range f.links.Of(h.replica) {
		peer := &f.hosts[link.Peer]
		epoch, informed := h.rollback.informed[link.Peer]
		knowsOfRequest := informed && epoch == peer.epoch
		knowsOfGrant := peer.page.Account(h.page.Identity()).Received > b.accounts.With(peer.page.Identity()).Sent
		canTell := peer.active() && f.links.ConnectsBothWays(h.replica, link.Peer) || restore.Witnessed && peer.page.Heeded()
		if (knowsOfRequest || knowsOfGrant) && canTell {
			if witnesses == nil {
				witnesses = map[int]witness{}
			}
			witnesses[link.Peer] = witness{epoch: peer.epoch, onlyOfGrant: !knowsOfRequest}
		}
	}
	return witnesses
}

// untold returns an excused replica that has not halted, with a witness that still runs, or nil.
func (f *fleet) untold() (excused, witness *host) {
	for i := range f.hosts {
		h := &f.hosts[i]
		if !h.rollback.excused() || h.page.Halted() {
			continue
		}
		for _, link := range f.links.Of(i) {
			peer := &f.hosts[link.Peer]
			if seen, isWitness := h.rollback.witnesses[link.Peer]; isWitness && peer.page.Heeded() && peer.epoch == seen.epoch {
				return h, peer
			}
		}
	}
	return nil, nil
}
