package member

import (
	"fmt"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
)

// admission decides when a run may serve. An old copy of a folder is a valid folder, and would
// sell again what was sold since, so the proof that it is current must come from outside it:
//
//   - A new folder holds nothing. It serves once it has joined and heard of the cluster's counters.
//   - Any other serves once all its peers have checked its marks, and one of them knew it before.
//   - After PeerWait, a stamp will do, or a majority of members that knew it, or the operator's word.
type admission struct {
	isNew      bool // the folder had not joined when the run began
	mayReplace bool // it may then take the place of another
	isVouched  bool // by a stamp
	hadPeers   bool // in its roster, when the run began
	// listens says that it takes counters' messages, and serves that it takes requests too.
	listens, serves bool
	// waitsUntil is when it stops waiting for every peer.
	waitsUntil time.Duration
	hasWarned  bool
	// early holds the requests that wait for it to serve, the oldest first.
	early fifo.Queue[*Request]
}

// longestWaitAlone still lets the peers that can be reached check a folder that the operator vouches for.
const longestWaitAlone = time.Second

func newAdmission(config *Config, f *folder, isVouched bool) admission {
	a := admission{isNew: f.joining(), isVouched: isVouched, waitsUntil: config.PeerWait}
	a.mayReplace = config.Replace || config.LeastLife > 1 || f.Declared
	if config.Alone {
		a.waitsUntil = min(a.waitsUntil, longestWaitAlone)
	}
	if a.isNew {
		a.waitsUntil = Never // until it has joined
	}
	return a
}

// isTrusted reports that the run may leave stamps. One that is not would vouch for an old folder at its next start.
func (a *admission) isTrusted() bool { return a.isVouched || a.listens }

func (a *admission) wakeAt(now, timeout time.Duration) time.Duration {
	at := Never
	if !a.serves && a.waitsUntil > now {
		at = a.waitsUntil
	}
	if a.early.Len() > 0 {
		at = min(at, (*a.early.At(0)).arrived+timeout)
	}
	return at
}

// takeEarly takes up the requests that have waited for the member to serve, or refuses them at their deadline.
func (m *Member) takeEarly() {
	early := &m.admission.early
	for m.admission.serves && early.Len() > 0 {
		m.take(early.Pop())
	}
	for early.Len() > 0 && (*early.At(0)).arrived+m.Timeout <= m.round.now {
		m.answer(early.Pop(), fmt.Errorf("%w: %s", ErrUnavailable, m.whyNotServing()))
	}
}

func (m *Member) admit() {
	a := &m.admission
	if a.serves || m.folder.joining() {
		return
	}
	if a.isNew {
		a.listens = true
		a.serves = m.awaited() == 0 || m.round.now >= a.waitsUntil
		return
	}
	unheard := m.peers.others() &^ m.peers.met
	isOverdue := m.round.now >= a.waitsUntil
	if (unheard == 0 || isOverdue) && m.isSureOfFolder() {
		m.beginToServe(unheard)
	} else if !a.hasWarned && (isOverdue || unheard != 0 && unheard&^m.peers.silent == 0) {
		a.hasWarned = true
		m.Logger.Warn("not serving: " + m.whyNotServing())
	}
}

// isSureOfFolder reports that the member would serve, if it did not wait to hear from every peer.
func (m *Member) isSureOfFolder() bool {
	a := &m.admission
	return a.isNew || a.serves || a.isVouched || m.Alone || m.isPassedByPeers()
}

func (m *Member) isPassedByPeers() bool {
	others := m.peers.others()
	witnesses := others & m.peers.witnesses
	isMajority := 2*(witnesses.count()+1) > others.count()+1
	return isMajority || others&^m.peers.met == 0 && (witnesses != 0 || !m.admission.hadPeers)
}

func (m *Member) beginToServe(unheard slots) {
	switch names := m.peers.names(unheard); {
	case !m.admission.isVouched && !m.isPassedByPeers():
		m.Logger.Warn("serving alone, as told; if the folder is an old copy, that oversells", "silent", names)
	case unheard != 0:
		m.Logger.Info("serving without word from every peer, as its stamp or a majority shows the folder to be current", "silent", names)
	}
	m.admission.serves = true
	m.admission.listens = true
	m.peers.trustsRoster = true
	m.peers.toAsk |= m.peers.others() // which have stored nothing of this run yet
}

func (m *Member) warnOfFlags() {
	if m.Replace && !m.folder.joining() || m.Alone && m.admission.isVouched {
		m.Logger.Warn("--replace and --alone (Config.Replace, Config.Alone) are for one start, and this one needs neither; " +
			"left in place, they let a later mistake lose budget or oversell")
	}
}

func (m *Member) whyNotServing() string {
	const overrule = "; if you are sure that it is not, start it once with --alone (Config.Alone)"
	names := strings.Join(m.peers.names(m.awaited()), ", ")
	switch {
	case m.folder.joining():
		return "the member is new, and waits for an answer from " + names
	case m.admission.isNew:
		return "the member is new, and is hearing of the counters from " + names
	case names == "":
		return "all peers are newer than the member's folder, so none can check that it is not an old copy" + overrule
	}
	return "the member waits for " + names + " to check that its folder is not an old copy" + overrule
}

// awaited returns the peers without whose answer the member cannot join, be sure of its folder, or end its drain.
func (m *Member) awaited() slots {
	p := &m.peers
	others := p.others()
	switch {
	case m.folder.joining():
		return others &^ p.promised
	case m.admission.isNew && !m.admission.serves:
		return others &^ (p.met & p.caughtUp)
	case m.folder.Drained.has(m.Slot):
		return others &^ (p.met & p.knowDrained)
	case m.admission.serves && m.folder.draining():
		return others & (^p.met | ^p.cleared | m.counters.owed())
	}
	return others &^ p.met
}

// unanswered returns the peers that need a hello. While it joins those are all, as one that has
// promised may hear that another was removed.
func (m *Member) unanswered() slots {
	p := &m.peers
	if m.folder.joining() {
		return p.others()
	}
	return p.others() & (m.awaited() | ^p.agreed | p.working&^p.caughtUp | m.counters.owed() | m.deposits.uncopied())
}
