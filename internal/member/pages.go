package member

import (
	"errors"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// pages is how far a member has come in copying its peers' notes. After a restart, or a change
// of the roster, it copies those of a peer that it has not finished from the start.
type pages struct {
	next [Slots]string // the place at which each peer's next page starts
	asks []pageAsk     // of the peers, in this round
}

type pageAsk struct {
	slot int
	from string
}

// pageBytes is the size after which a page ends.
const pageBytes = 4096

// page is some notes, by key. Next is where the next one starts, or "" after the last.
type page struct {
	Keys  []string
	Notes []note
	Next  string
}

// Code lists the fields.
func (p *page) Code(c *varint.Coder) {
	varint.List(c, &p.Keys, func(key *string) { codeText(c, key) })
	varint.List(c, &p.Notes, func(n *note) { n.Code(c) })
	codeText(c, &p.Next)
	c.Require(len(p.Keys) == len(p.Notes))
}

func (d *deposits) uncopied() slots { return d.folder.Uncopied & d.cluster.peers }

// askForPage is called for each answer to a hello, and those go on until the copy is whole.
func (d *deposits) askForPage(slot int) {
	if d.uncopied().has(slot) {
		d.outbox.post(slot, pageAskItem, d.pages.next[slot], nil)
	}
}

func (d *deposits) hearPageAsk(slot int, from string) {
	if ask := (pageAsk{slot, from}); !slices.Contains(d.pages.asks, ask) {
		d.pages.asks = append(d.pages.asks, ask)
	}
}

var errPageFull = errors.New("the page is full")

// postPages comes after the round's write, so that a page lacks nothing that was noted before it was asked for.
func (d *deposits) postPages() {
	for _, ask := range d.pages.asks {
		var p page
		var size int
		err := d.notes.scan([]byte(ask.from), func(place []byte, key string, value []byte) error {
			if size > pageBytes {
				p.Next = string(place)
				return errPageFull
			}
			n := decode[note](value)
			if n == nil {
				return errUnreadableKey(key)
			}
			if d.folder.draining() { // it credits nothing more, so no try of its own may leave doubt behind
				n.close(d.cluster.self)
			}
			p.Keys = append(p.Keys, key)
			p.Notes = append(p.Notes, *n)
			size += len(key) + len(value)
			return nil
		})
		if err != nil && !errors.Is(err, errPageFull) {
			d.round.halt(err)
			continue
		}
		d.outbox.post(ask.slot, pageItem, ask.from, encode(nil, &p))
	}
	d.pages.asks = nil
}

func (d *deposits) hearPage(slot int, from string, body []byte) error {
	p := decode[page](body)
	if p == nil {
		return errUnreadable
	}
	if !d.uncopied().has(slot) || from != d.pages.next[slot] {
		return nil
	}
	for i, key := range p.Keys {
		d.merge(key, &p.Notes[i])
	}
	d.pages.next[slot] = p.Next
	if p.Next != "" {
		d.askForPage(slot)
		return nil
	}
	d.folder.Uncopied &^= only(slot)
	d.folder.change()
	return nil
}
