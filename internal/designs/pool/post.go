package pool

import (
	"slices"
	"time"
)

// These methods make a process its keeper's [Post] and its courier's wire.

func (p *Process[T, N]) send(by func(int, *message[T, N]), to int, m *message[T, N]) {
	if to == p.here {
		p.toSelf.Push(m)
	} else {
		by(to, m)
	}
}

func (p *Process[T, N]) post(to int, why purpose, commands []Command) {
	if why == forward && to != p.here && p.keeper != nil {
		p.keeper.Forwarded(to)
	}
	p.send(p.router.Send, to, &message[T, N]{purpose: why, commands: commands})
}

func (p *Process[T, N]) roundTrip(to int) (least, most time.Duration) { return p.router.RoundTrip(to) }

// Tell implements [Post].
func (p *Process[T, N]) Tell(keeper int, note N) {
	p.router.Send(keeper, &message[T, N]{purpose: noted, note: note})
}

// Reply implements [Post].
func (p *Process[T, N]) Reply(keeper int, note N) {
	p.router.Reply(keeper, &message[T, N]{purpose: noted, note: note})
}

// Doubt implements [Post].
func (p *Process[T, N]) Doubt(keeper int) { p.router.Doubt(keeper) }

// Announce implements [Post].
func (p *Process[T, N]) Announce(v Verdict) {
	r := p.replyTo(p.group.Replica(v.Origin))
	r.verdicts = append(r.verdicts, v)
}

// Confirm implements [Post].
func (p *Process[T, N]) Confirm(replica int) { p.replyTo(replica) }

func (p *Process[T, N]) replyTo(replica int) *reply {
	i := slices.IndexFunc(p.replies, func(r reply) bool { return r.to == replica })
	if i < 0 {
		i = len(p.replies)
		p.replies = append(p.replies, reply{to: replica})
	}
	return &p.replies[i]
}

// Decline implements [Post].
func (p *Process[T, N]) Decline(replica int) {
	p.send(p.router.Reply, replica, &message[T, N]{purpose: notLeading})
}

// DiskIsBusy implements [Post].
func (p *Process[T, N]) DiskIsBusy() bool { return p.synced < p.written && !p.hasSynced }
