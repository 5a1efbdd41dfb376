package replica

import (
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/route"
)

// ask raises the ask on each link over which the plan reaches this replica.
func (w *waiting) ask(plan route.Plan, first *waiter) {
	for _, edge := range plan.Edges {
		if edge.To != w.here || edge.Amount == 0 {
			continue
		}
		l := w.linkTo(edge.From)
		total := l.received + edge.Amount
		if total <= l.ask.Total {
			continue
		}
		if !l.asking() {
			l.ask.Number = w.nextSeq()
			w.asking = append(w.asking, l)
		}
		l.ask.Total = total
		first.sign(&l.ask)
		w.send(l, wire.AtOnce)
	}
}

// followUp closes the asks that have been met, tells the others if an older
// request now depends on them or the same one by a longer way, and returns how
// much they are still to bring.
func (w *waiting) followUp(first *waiter) (coming int64) {
	for i := len(w.asking) - 1; i >= 0; i-- {
		l := w.asking[i]
		rest := l.ask.Total - l.received
		if rest <= 0 {
			w.dropAsk(l)
			continue
		}
		coming += rest
		if first.ticket.Before(l.ask.Ticket) || first.ticket == l.ask.Ticket && first.hops > l.ask.Hops {
			w.send(l, wire.AtOnce)
		}
		first.sign(&l.ask)
	}
	return coming
}

// sign makes an ask the waiter's.
func (first *waiter) sign(ask *wire.Ask) {
	ask.Ticket, ask.Round, ask.Hops, ask.Landmark = first.ticket, first.round, first.hops, first.landmark
}
