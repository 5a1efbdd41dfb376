package explore

import "github.com/escrowsim/escrowsim/model"

const (
	maxLives      = maxRestores + 1
	maxIdentities = maxReplicas * maxLives
)

// totals holds an amount for each identity.
type totals [maxIdentities]int32

// books is the ledger's record of one replica: what it was asked, and what it said
// that it had done. It counts those events itself, and never copies a figure from
// a running view.
type books struct {
	// served counts the spends that were answered, and deposited the deposits that
	// were handed in and not lost.
	served, deposited int32
	// The spends and deposits whose answers wait for the disk.
	waitingSpends, waitingDeposits int32

	restores int32
	// life is how many identities the replica had before this one.
	life int32
	// sent holds what each life granted, and syncedSent what of this life's is durable.
	sent       [maxLives]totals
	syncedSent totals

	// What earlier lives held, and had received, when their disks were replaced.
	stranded int32
	received [maxRestores]totals

	// posted holds the highest total that each life has put in a message. That
	// message and all before it may still arrive.
	posted [maxLives]totals
}

// entry is the one copy of some books.
type entry struct {
	books
	// posts holds the messages that books.posted stands for.
	posts []post
}

// post is a total on its way to a replica.
type post struct {
	model.Cell
	to      int
	message uint32
}

func (c *cluster) entryOf(replica int, b *books) *entry {
	e := c.entries[replica][*b]
	if e != nil {
		return e
	}
	e = &entry{books: *b}
	for life := range b.posted {
		for to, highest := range b.posted[life] {
			for total := range int64(highest) {
				cell := model.Cell{Owner: c.identity(replica, life), Column: model.Column(to), Total: total + 1}
				e.posts = append(e.posts, post{cell, c.replicaOf(model.ID(to)), c.messageNumber("total", cell)})
			}
		}
	}
	c.entries[replica][*b] = e
	c.memory += memory(bytesPerBooks + bytesPerPost*len(e.posts))
	return e
}

// answer gives the answers that wait.
func (b *books) answer() {
	b.served += b.waitingSpends
	b.waitingSpends, b.waitingDeposits = 0, 0
}

// post sends the totals that a view has granted.
func (b *books) post(v *view) {
	for _, cell := range v.cells {
		if to, isGrant := cell.Receiver(); isGrant && cell.Owner == v.self {
			b.posted[b.life][to] = max(b.posted[b.life][to], int32(cell.Total))
		}
	}
}

// crash strikes out what was neither durable nor answered.
func (b *books) crash() {
	b.deposited -= b.waitingDeposits
	b.waitingSpends = 0
	b.waitingDeposits = 0
	b.sent[b.life] = b.syncedSent
}

// retire closes the books of an identity, on the last view that it stored.
func (b *books) retire(disk *view) {
	b.stranded += int32(disk.avail())
	b.received[b.life] = receivedBy(disk)
	b.life++
	b.syncedSent = totals{}
}

func receivedBy(v *view) (received totals) {
	for _, cell := range v.cells {
		if cell.Column == model.Column(v.self) {
			received[cell.Owner] = int32(cell.Total)
		}
	}
	return received
}
