package ledger

import "github.com/escrowsim/escrowsim/model/node"

// Accounts is all that an identity has sent to each peer and received from it, in order of peer.
type Accounts []node.Account

// With returns the account with a peer, which is zero if there is none.
func (a Accounts) With(peer node.Identity) node.Account {
	first := 0
	for end := len(a); first < end; {
		if middle := (first + end) >> 1; a[middle].Peer < peer {
			first = middle + 1
		} else {
			end = middle
		}
	}
	if first < len(a) && a[first].Peer == peer {
		return a[first]
	}
	return node.Account{}
}

// Accounts returns what the identity last reported, until it next does.
func (p *Page) Accounts() Accounts { return p.accounts }

// Account returns the account with a peer. The page may be nil, as that of an identity that never existed.
func (p *Page) Account(peer node.Identity) node.Account {
	if p == nil {
		return node.Account{}
	}
	return p.accounts.With(peer)
}

// Blank returns memory to which a node may append the accounts for [Ledger.EnterAccounts].
func (p *Page) Blank() Accounts { return p.spare[:0] }

// Moved is how an identity's accounts have changed, and what that broke.
type Moved struct {
	Grants   []Grant
	Received bool
	// Unordered says that the accounts were not in order of peer.
	Unordered bool
	// Total says how total-avail broke, if it did so now for the first time.
	Total string
}

// Grant is a rise of what an identity has sent to one peer.
type Grant struct {
	To node.Identity
	// Units is the rise, and Total all that it has sent there.
	Units, Total int64
}

// EnterAccounts takes an identity's accounts anew, and checks those that have changed.
// The result is valid until the next call.
func (l *Ledger) EnterAccounts(p *Page, fresh Accounts) *Moved {
	old := p.accounts
	p.accounts, p.spare = fresh, old
	l.moved = Moved{Grants: l.moved.Grants[:0]}
	for len(fresh) > 0 || len(old) > 0 {
		// An account that one list lacks is zero there.
		var was, is node.Account
		switch {
		case len(old) == 0 || len(fresh) > 0 && fresh[0].Peer < old[0].Peer:
			is, fresh = fresh[0], fresh[1:]
			was.Peer = is.Peer
		case len(fresh) == 0 || old[0].Peer < fresh[0].Peer:
			was, old = old[0], old[1:]
			is.Peer = was.Peer
		default:
			is, fresh = fresh[0], fresh[1:]
			was, old = old[0], old[1:]
		}
		if len(fresh) > 0 && fresh[0].Peer <= is.Peer {
			l.moved.Unordered = true
		}
		if is != was {
			l.enterAccount(p, was, is)
		}
	}
	return &l.moved
}

func (l *Ledger) enterAccount(p *Page, was, is node.Account) {
	sent, received := is.Sent-was.Sent, is.Received-was.Received
	peer := l.PageOf(is.Peer)
	l.changed = true
	l.inTransit += sent - received
	l.transfers++
	l.islands.addTransit(p, peer, sent-received)
	if is.Sent > was.Sent {
		l.moved.Grants = append(l.moved.Grants, Grant{To: is.Peer, Units: sent, Total: is.Sent})
	}
	if is.Received > was.Received {
		l.moved.Received = true
	}
	theirs := peer.Account(p.identity)
	if !l.broken.total && (is.Received > theirs.Sent || theirs.Received > is.Sent) {
		l.broken.total = true
		l.moved.Total = l.describeTransit(p.identity, is, theirs)
	}
}

// HasAccounts reports that all budget which has moved shows in accounts. Otherwise nothing is known of what is in transit.
func (l *Ledger) HasAccounts() bool { return !l.noAccounts }

// Transfers counts the changes of accounts, and so tells whether budget is still moving.
func (l *Ledger) Transfers() int64 { return l.transfers }

// OpenTransfers counts the live peers of an identity that budget is on its way to, and from.
func (l *Ledger) OpenTransfers(p *Page) (outgoing, incoming int) {
	for _, mine := range p.accounts {
		peer := l.PageOf(mine.Peer)
		if peer == nil || peer.dead() {
			continue
		}
		theirs := peer.Account(p.identity)
		if mine.Sent > theirs.Received {
			outgoing++
		}
		if theirs.Sent > mine.Received {
			incoming++
		}
	}
	return outgoing, incoming
}
