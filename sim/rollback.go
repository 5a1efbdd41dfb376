package sim

import "github.com/escrowsim/escrowsim/model/node"

// rollback follows who could tell that a replica has been restored under its old identity.
//
// Such a replica cannot know that it holds too much until a neighbour that knows more, a
// witness, has answered it. Until then it is excused: the ledger keeps its earlier books.
// Messages are told apart by their numbers, which grow through the run.
type rollback struct {
	// Its messages from outdatedAt on follow a request that its backup lacks. informed holds
	// the neighbours that have had one, each with the epoch of the process that did.
	outdatedAt int64
	informed   map[int]uint32

	// The rest is set by the restore.
	witnesses map[int]witness
	shielded  bool  // from clients and other replicas, while it is excused
	startedAt int64 // its messages after this are from the current process
	balance   int64 // what that process last held
	answered  bool  // a witness's answer has reached it
}

type witness struct {
	epoch uint32
	// Its messages from greetedAt on, if that is set, were made after it heard from the restored process.
	greetedAt int64
}

func (w *world) noteServed(h *host, op node.Op) {
	if r := &w.rollbacks[h.replica]; r.outdatedAt == 0 && op > h.backup.lastOp {
		r.outdatedAt = w.network.sent + 1
	}
}

// witnessesOf returns the running neighbours within reach that know of a change which
// the replica's backup lacks, or nil if there is none.
func (w *world) witnessesOf(h *host) (witnesses map[int]witness) {
	if b := &h.backup; b.holder != h.holder || len(b.data) == 0 || b.tainted || h.disk.tainted {
		return nil
	}
	then := holder{accounts: h.backup.accounts}
	for _, link := range w.config.Links[h.replica] {
		peer := &w.hosts[link.Peer]
		epoch, informed := w.rollbacks[h.replica].informed[link.Peer]
		knows := informed && epoch == peer.epoch || peer.holder.account(h.holder.identity).Received > then.account(peer.holder.identity).Sent
		if knows && !peer.ignored && !peer.paused() && w.network.connects(h.replica, link.Peer) && w.network.connects(link.Peer, h.replica) {
			if witnesses == nil {
				witnesses = map[int]witness{}
			}
			witnesses[link.Peer] = witness{epoch: peer.epoch}
		}
	}
	return witnesses
}

// excuse is told of a process that is about to start.
func (w *world) excuse(h *host) {
	r := &w.rollbacks[h.replica]
	if r.witnesses == nil {
		return
	}
	for replica, seen := range r.witnesses { // each on its own, so their order does not matter
		r.witnesses[replica] = witness{epoch: seen.epoch}
	}
	r.startedAt, r.answered = w.network.sent, false
	w.ledger.ignore(h)
}

// staysExcused ends the excuse once a witness has answered, or the replica acts on its old books.
func (w *world) staysExcused(h *host, balance int64) bool {
	r := &w.rollbacks[h.replica]
	acted := balance < r.balance || w.input.Kind == node.Requested && len(w.effects.Writes) > 0
	if r.balance = balance; w.input.Kind != node.Start && (r.answered || acted) {
		r.witnesses = nil
	}
	return r.witnesses != nil
}

func (w *world) shields(h *host) bool {
	return h.ignored && !h.holder.halted && w.rollbacks[h.replica].shielded
}

// admit follows a message to a running process, and reports whether it may have it.
func (w *world) admit(e *event) bool {
	from, to := &w.hosts[e.from], &w.hosts[e.to]
	sender, receiver := &w.rollbacks[e.from], &w.rollbacks[e.to]
	seen, fromWitness := receiver.witnesses[from.replica]
	answers := fromWitness && seen.epoch == e.epoch && seen.greetedAt > 0 && e.value >= seen.greetedAt
	if receiver.answered = receiver.answered || answers; !answers && w.shields(to) {
		return false
	}
	if to.ignored {
		return true
	}
	if sender.outdatedAt > 0 && e.value >= sender.outdatedAt {
		if sender.informed == nil {
			sender.informed = map[int]uint32{}
		}
		sender.informed[to.replica] = to.epoch
	}
	// A node that waits for its disk may still send what it made earlier.
	if seen, toWitness := sender.witnesses[to.replica]; toWitness && seen.greetedAt == 0 && e.value > sender.startedAt && to.disk.reported == to.disk.written {
		sender.witnesses[to.replica] = witness{seen.epoch, w.network.sent + 1}
	}
	return true
}

// awaitsWitness reports, once faults have ended, that an excused replica has yet to be
// told by a witness that still runs. It has until the deadline for converging.
func (w *world) awaitsWitness() bool {
	for i := range w.rollbacks {
		h := &w.hosts[i]
		for _, link := range w.config.Links[i] {
			seen, isWitness := w.rollbacks[i].witnesses[link.Peer]
			if peer := &w.hosts[link.Peer]; !isWitness || h.holder.halted || peer.ignored || peer.epoch != seen.epoch {
				continue
			}
			if w.now < w.settling.deadline {
				return true
			}
			w.violate(Rights, "%s after faults ended, %s could still spend %d from an old disk, though %s knows of its later changes",
				w.sinceFaults(), w.name(i), w.rollbacks[i].balance, w.name(link.Peer))
		}
	}
	return false
}
