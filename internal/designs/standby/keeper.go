package standby

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/model/node"
)

const (
	// wakesBeforeTakeover is how often a standby asks in vain for a sign of life.
	wakesBeforeTakeover = 3
	// mostResends is how often a leader repeats an update, before it waits for the next command.
	mostResends = 5
	// longestBacklog is how many commands a leader keeps for a standby, before it would rather send its state.
	longestBacklog = 4096
)

// keeper is the leader or the standby. The first leader has the odd epochs, and the other the even.
type keeper struct {
	poolCopy
	clock   *pool.Clock
	post    pool.Post[*note]
	partner int // or itself, if it has none
	alone   bool
	parity  int64
	round   time.Duration // the longest that the partner takes to reply

	// As the leader, it has one update under way at a time. backlog is the commands since the
	// version that the standby is thought to have; diverged says that they will not do.
	backlog  []pool.Command
	diverged bool
	resends  int // that are left
	// As the standby, it has asked this often since a replica sought the leader.
	wakes   int
	seekers pool.Seekers
	// dueAt is the time of the next update, or of the next wake.
	dueAt time.Duration
}

func newKeeper(g *pool.Group, self node.Identity, clock *pool.Clock, post pool.Post[*note]) *keeper {
	here := g.Replica(self)
	place := slices.Index(g.Keepers, here)
	k := &keeper{clock: clock, post: post, partner: g.Keepers[len(g.Keepers)-1-place], alone: len(g.Keepers) == 1, parity: int64(1 - place), dueAt: pool.Never}
	_, k.round = g.TimeToHear(here, len(g.Keepers))
	k.state = pool.NewState(g.Budgets, nil)
	if int(self) == here {
		k.epoch = 1
	}
	return k
}

func (k *keeper) Leads() bool { return k.epoch > 0 && k.epoch%2 == k.parity }

// Start has a leader that has run before find out whether it was replaced.
func (k *keeper) Start() {
	if k.Leads() && k.version != (version{epoch: 1}) {
		k.replicate()
	}
}

func (k *keeper) Balance() int64 {
	if !k.Leads() {
		return 0
	}
	return k.state.Left
}

func (k *keeper) Decide(commands []pool.Command) bool {
	if !k.Leads() {
		return false
	}
	for _, m := range commands {
		verdict, settled := k.state.Recall(m)
		if !settled {
			verdict = k.apply(m)
			k.backlog = append(k.backlog, m)
			k.replicate()
		}
		if !settled && verdict.IsDebit() {
			k.post.Debit(node.Debit{Op: m.Op, Epoch: k.epoch, Place: k.applied})
		}
		k.post.Announce(verdict)
	}
	if len(k.backlog) > longestBacklog {
		k.backlog = nil
		k.diverged = true
	}
	return true
}

// replicate has an update sent, at once unless one is under way.
func (k *keeper) replicate() {
	k.resends = mostResends
	if k.dueAt == pool.Never && !k.alone {
		k.dueAt = k.clock.Now
	}
}

func (k *keeper) Sought(by int, commands []pool.Command) {
	switch {
	case k.Decide(commands):
		k.post.Confirm(by)
	case k.epoch > 0:
		k.seekers.Add(by, commands)
		if k.dueAt == pool.Never {
			k.dueAt = k.clock.Now
			k.wakes = 0
		}
	}
}

// Forwarded does nothing: updates lag, so that a missing one is no sign of trouble.
func (*keeper) Forwarded(int) {}

func (k *keeper) Hear(_ int, n *note) {
	switch {
	case n.kind == update:
		k.follow(n)
	case !k.Leads():
	case n.kind == wake:
		k.post.Reply(k.partner, k.update())
	case n.epoch == k.epoch && n.applied <= k.applied && k.applied-n.applied <= int64(len(k.backlog)):
		if remaining := int(k.applied - n.applied); remaining < len(k.backlog) || remaining == 0 {
			k.backlog = k.backlog[len(k.backlog)-remaining:]
			k.diverged = false
			k.dueAt = pool.Never
			if remaining > 0 {
				k.replicate()
			}
		}
	default:
		k.diverged = true
	}
}

// follow takes an update. A leader of an earlier epoch thereby loses all that it decided since.
func (k *keeper) follow(n *note) {
	switch {
	case n.epoch < k.epoch || n.epoch == k.epoch && k.Leads():
		if k.Leads() {
			k.diverged = true
			k.replicate()
		}
		return
	case n.epoch > k.epoch && n.state != nil && n.epoch%2 != k.parity,
		n.epoch == k.epoch && n.applied > k.applied && (n.state != nil || n.before().applied <= k.applied):
		k.take(n)
	}
	k.backlog = nil
	k.seekers = nil
	k.dueAt = pool.Never
	k.post.Reply(k.partner, &note{kind: stored, version: k.version})
}

func (k *keeper) update() *note {
	if k.diverged {
		return &note{version: k.version, state: k.state.Clone()}
	}
	return &note{version: k.version, commands: k.backlog} // whose commands never change
}

func (k *keeper) Advance() {
	if k.clock.Now >= k.dueAt && !k.Leads() && k.wakes == wakesBeforeTakeover {
		k.takeOver()
	}
	switch {
	case k.clock.Now < k.dueAt:
	case !k.Leads():
		k.wakes++
		k.tell(&note{kind: wake, version: k.version}, k.wakes > 1)
	case k.resends > 0:
		k.resends--
		k.tell(k.update(), k.resends < mostResends-1 || k.diverged)
	default:
		k.dueAt = pool.Never
	}
	k.clock.WakeAt(k.dueAt)
}

func (k *keeper) tell(n *note, inDoubt bool) {
	if inDoubt {
		k.post.Doubt(k.partner)
	}
	k.post.Tell(k.partner, n)
	k.dueAt = k.clock.Now + k.round
}

func (k *keeper) takeOver() {
	k.epoch++
	k.post.Debit(node.Debit{Epoch: k.epoch, Place: k.applied})
	k.replaced = true
	k.diverged = true
	k.replicate()
	for _, seeker := range k.seekers {
		k.Sought(seeker.Replica, seeker.Commands)
	}
	k.seekers = nil
}
