package member

import (
	"fmt"
	"strings"
	"time"
)

// admission decides when a run may serve. An old copy of a folder is a valid folder, and would
// sell again what was sold since, so the proof that it is current must come from outside it:
//
//   - A new folder holds nothing. It serves once it has joined and heard of the cluster's counters.
//   - Any other serves once all its peers have checked its marks.
//   - After PeerWait, a stamp will do, or a majority of the members, or the operator's word.
type admission struct {
	isNew      bool // the folder had not joined when the run began
	mayReplace bool // it may then take the place of another
	isVouched  bool // by a stamp
	// listens says that it takes counters' messages, and serves that it takes requests too.
	listens, serves bool
	// waitsUntil is when it stops waiting for every peer.
	waitsUntil time.Duration
	hasWarned  bool
}

// longestWaitAlone still lets the peers that can be reached check a folder that the operator vouches for.
const longestWaitAlone = time.Second

func newAdmission(config *Config, f *folder, isVouched bool) admission {
	a := admission{isNew: f.joining(), isVouched: isVouched, waitsUntil: config.PeerWait}
	a.mayReplace = config.Replace || f.Claim > 1 || f.Roster[f.Slot].Lives > 0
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

func (a *admission) wakeAt(now time.Duration) time.Duration {
	if a.serves || a.waitsUntil <= now {
		return Never
	}
	return a.waitsUntil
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
	a.serves = m.isChecked()
	a.listens = a.serves
	if a.listens {
		m.peers.trustsRoster = true
		m.peers.toTell |= m.peers.working // whose backlogs wait for that
	}
}

// isChecked reports whether a folder that has run before may serve.
func (m *Member) isChecked() bool {
	a := &m.admission
	others := m.peers.others()
	silent := others &^ m.peers.met
	witnesses := others & m.peers.vouching
	switch {
	case silent == 0:
	case m.round.now < a.waitsUntil && m.peers.silent&silent != silent:
		return false
	case m.round.now < a.waitsUntil:
		m.warnOfWaiting()
		return false
	case a.isVouched:
		m.Logger.Info("serving without word from every peer, as this machine knows the folder to be current", "silent", m.peers.names(silent))
	case 2*(witnesses.count()+1) > others.count()+1:
		m.Logger.Info("serving without word from every peer, as a majority has checked the folder", "silent", m.peers.names(silent))
	case m.Alone:
		m.Logger.Warn("serving alone, as told; if the folder is an old copy, that oversells", "silent", m.peers.names(silent))
	default:
		m.warnOfWaiting()
		return false
	}
	return true
}

func (m *Member) warnOfWaiting() {
	if !m.admission.hasWarned {
		m.admission.hasWarned = true
		m.Logger.Warn("not serving: " + m.whyNotServing())
	}
}

func (m *Member) whyNotServing() string {
	names := strings.Join(m.peers.names(m.awaited()), ", ")
	switch {
	case m.folder.joining():
		return "the member is new, and waits for an answer from " + names
	case m.admission.isNew:
		return "the member is new, and is hearing of the counters from " + names
	}
	return fmt.Sprintf("the member waits for %s to check that its folder is not an old copy; "+
		"if you are sure that it is not, start it once with --alone (Config.Alone)", names)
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
	return p.others() & (m.awaited() | ^p.agreed | p.working&^p.caughtUp | m.counters.owed())
}
