package member

import "time"

// An old copy of a folder may serve while nothing that it can reach knows better. These checks allow
// just that, from the world's own record of which run continued which.

// lineage holds the mark from which each run began.
type lineage map[uint64]Mark

// leadsTo reports that a folder which is at one mark has been at an earlier one.
func (l lineage) leadsTo(earlier, mark Mark) bool {
	for mark.Run != earlier.Run && mark.Run != 0 {
		mark = l[mark.Run]
	}
	return mark.Run == earlier.Run && mark.Writes >= earlier.Writes
}

// testimony is what the sender of a packet had stored of itself and of the receiver's slot.
type testimony struct {
	folder  uint64
	mark    Mark
	digest  uint64 // of its roster
	listens bool
	books   *books
	clock   time.Duration

	heard heard
	met   uint64
	knows uint64 // the folder that it has made a promise to
	lives int
}

func (c *machine) testify(slot int) testimony {
	f := c.meta()
	return testimony{
		folder: f.Folder, mark: *f.Runs.last(), digest: c.member.cluster.digest, listens: c.member.admission.listens,
		books: c.books, clock: c.member.folder.Clock, heard: f.Heard[slot], met: c.member.peers.each[slot].met, knows: f.Promises[slot].Folder, lives: f.Roster[slot].Lives,
	}
}

// proof is what a run has had to show that its folder is current.
type proof struct {
	isNew, isStamped, isAlone bool
	// answered are the peers that have told it its own run, and witnesses those of them that knew its folder.
	answered, witnesses  slots
	isAdmitted, hadPeers bool
	// greetings holds the hello that came last from each peer.
	greetings [Slots]*envelope
}

// beginProof reports that the machine's stamp shows the folder to be old.
func (c *machine) beginProof(run uint64) (isBehindStamp bool) {
	found := c.meta()
	if c.synced != nil {
		found = metaIn(c.data)
	}
	mark := *found.Runs.last()
	c.lineage[run] = mark
	stamp, isFresh, _ := c.ReadStamp(found.Folder)
	c.proof = proof{isNew: found.joining(), isStamped: isFresh && mark.Writes <= stamp.Writes+1, isAlone: c.alone}
	c.proof.hadPeers = found.Roster.where(func(s *seat) bool { return s.Name != "" && s.Standing != removed })&^only(c.slot) != 0
	return mark != Mark{} && !c.lineage.leadsTo(stamp, mark) // one that has never run must ask every peer anyway
}

// receive requires a halt if the sender knows better, and else that the sender's mark is kept.
func (c *machine) receive(e *envelope) {
	m, slot := c.member, e.from.slot
	f := &m.folder
	known := f.Heard[slot]
	m.Receive(e.from.address, e.packet)
	if m.Halted() {
		return
	}
	if m.totals.Rejected > 0 {
		c.fail("%s rejects a packet of %s", c.address, e.from.address)
	}
	mark := *f.Runs.last()
	if e.heard.Folder == f.Folder && (!c.lineage.leadsTo(e.heard.Current, mark) || !c.lineage.leadsTo(e.heard.Other, mark)) {
		c.fail("%s goes on, though %s has heard of writes that it lacks", c.address, e.from.address)
	}
	isSeated := f.Roster[slot].Standing != removed
	if e.isHello() && isSeated && !f.joining() && e.lives > f.Roster[c.slot].Lives {
		c.fail("%s goes on, though %s knows of a newer folder", c.address, e.from.address)
	}
	if isSeated && e.listens && f.Roster[slot].Folder == e.folder && furthest(&f.Heard[slot]) < e.mark.Writes {
		c.fail("%s does not keep the mark of %s", c.address, e.from.address)
	}
	if known.Folder != f.Heard[slot].Folder && !e.listens && f.Promises[slot].Folder != e.folder {
		c.fail("%s becomes a witness of %s, and has only its word for its past", c.address, e.from.address)
	}
	c.checkFollowed(&known, &f.Heard[slot])
	if e.isHello() {
		e.wasTaken = isSeated && f.Roster[slot].Folder == e.folder && f.Heard[slot].Current.Run == e.mark.Run
		c.proof.noteHello(e, f.Folder, mark.Run)
	}
}

func furthest(h *heard) uint64 { return max(h.Current.Writes, h.Other.Writes) }

// checkFollowed lets a run become the current one only if it continues all that was heard.
func (c *machine) checkFollowed(before, now *heard) {
	if before.Folder != now.Folder {
		return
	}
	isNewRun := before.Current.Run != now.Current.Run
	if !c.lineage.leadsTo(before.Current, now.Current) || isNewRun && !c.lineage.leadsTo(before.Other, now.Current) || furthest(now) < furthest(before) {
		c.fail("%s had heard %v of a peer, and now only %v", c.address, *before, *now)
	}
}

func (p *proof) noteHello(e *envelope, folder, run uint64) {
	p.greetings[e.from.slot] = e
	if e.met != run {
		return
	}
	p.answered |= only(e.from.slot)
	if e.heard.Folder == folder || e.knows == folder {
		p.witnesses |= only(e.from.slot)
	}
}

// checkAdmission requires a ground for a run that has begun to serve, be its folder old or not.
func (c *machine) checkAdmission() {
	m, p := c.member, &c.proof
	if p.isAdmitted || !m.admission.listens {
		return
	}
	p.isAdmitted = true
	c.require(!c.mistyped, "%s has joined on a mistyped path", c.address)
	if p.isNew {
		c.checkPromises()
		return
	}
	var others slots
	for slot, s := range &m.folder.Roster {
		isListed := m.Listed[slot] != "" && !p.isStamped
		others = others.with(slot, slot != c.slot && s.Standing != removed && (s.Name != "" || isListed))
	}
	waited := c.now - c.startedAt
	var ground string
	switch {
	case others&^p.answered == 0 && (p.witnesses != 0 || !p.hadPeers):
		ground = "all peers"
	case others&^p.answered == 0 && (p.isStamped || p.isAlone):
		ground = "a stamp or the operator's word, among strangers"
	case p.isAlone && waited >= min(m.PeerWait, time.Second):
		ground = "the operator's word"
	case waited < m.PeerWait:
		c.fail("%s serves before it has waited for its peers", c.address)
	case p.isStamped:
		ground = "a stamp"
	case 2*((others&p.witnesses).count()+1) > others.count()+1:
		ground = "a majority"
	default:
		c.fail("%s serves, and nothing shows that its folder is current", c.address)
	}
	if c.books.isCopy {
		c.ledger.noteFork(c.books)
		c.tally["old folders admitted by "+ground]++
	}
}
