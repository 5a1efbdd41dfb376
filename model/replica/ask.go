package replica

import (
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/route"
)

// ask raises the ask on each link over which the plan reaches this replica.
func (r *replica) ask(plan route.Plan, first *waiter) {
	for _, edge := range plan.Edges {
		if edge.To != r.here || edge.Amount == 0 {
			continue
		}
		l := r.linkTo(edge.From)
		total := l.received + edge.Amount
		if total <= l.ask.Total {
			continue
		}
		if l.ask.Number == 0 {
			l.ask.Number = r.tick()
			r.planner.asking = append(r.planner.asking, l)
		}
		l.ask.Total, l.ask.Ticket, l.ask.Hops, l.ask.Landmark = total, first.ticket, first.hops, first.landmark
		r.send(l, wire.AtOnce)
	}
}

// followUp closes the asks that have been met, tells the others if an older
// request now depends on them or the same one by a longer way, and returns how
// much they are still to bring.
func (r *replica) followUp(first *waiter) (coming int64) {
	for i := len(r.planner.asking) - 1; i >= 0; i-- {
		l := r.planner.asking[i]
		rest := l.ask.Total - l.received
		if rest <= 0 {
			r.dropAsk(l)
			continue
		}
		coming += rest
		if first.ticket.Before(l.ask.Ticket) || first.ticket == l.ask.Ticket && first.hops > l.ask.Hops {
			r.send(l, wire.AtOnce)
		}
		l.ask.Ticket, l.ask.Hops, l.ask.Landmark = first.ticket, first.hops, first.landmark
	}
	return coming
}

// dropAsk sends nothing: the donor learns of it with the next message, or lets it expire.
func (r *replica) dropAsk(l *link) {
	if l.ask.Number != 0 {
		l.ask, r.waiting.provided = wire.Ask{}, false
		r.planner.asking = without(r.planner.asking, l)
	}
}

func (r *replica) dropAsks() {
	for len(r.planner.asking) > 0 {
		r.dropAsk(r.planner.asking[0])
	}
}
