package sim

import "math"

// Tally counts requests, and the units that they asked for.
type Tally struct {
	Count int64 `json:"count"`
	Units int64 `json:"units"`
}

// Spends is how spends ended. Requested is the sum of Served, Unanswered and all
// that were Refused; Local is the part of Served that waited for no message.
type Spends struct {
	Requested  Tally    `json:"requested"`
	Served     Tally    `json:"served"`
	Local      Tally    `json:"local"`
	Unanswered Tally    `json:"unanswered"`
	Refused    Refusals `json:"refused"`
}

// Refusals is the refused spends by [Cause].
type Refusals struct {
	SoldOut   Tally `json:"sold_out"`
	Partition Tally `json:"partition"`
	Late      Tally `json:"late"`
	Down      Tally `json:"down"`
}

// Avoidable returns the refusals that were given while enough budget existed.
func (r Refusals) Avoidable() Tally { return r.Partition.plus(r.Late).plus(r.Down) }

// All returns the refusals of all causes.
func (r Refusals) All() Tally { return r.Avoidable().plus(r.SoldOut) }

func (r *Refusals) of(cause Cause) *Tally {
	switch cause {
	case SoldOut:
		return &r.SoldOut
	case Partition:
		return &r.Partition
	case Down:
		return &r.Down
	}
	return &r.Late
}

func (t *Tally) add(units int64) {
	t.Count++
	t.Units = saturatingSum(t.Units, units)
}

func (t *Tally) remove(units int64) {
	t.Count--
	t.Units -= units
}

func (t Tally) plus(other Tally) Tally {
	return Tally{t.Count + other.Count, saturatingSum(t.Units, other.Units)}
}

func (t Tally) minus(other Tally) Tally { return Tally{t.Count - other.Count, t.Units - other.Units} }

// Failed returns the avoidable refusals and what went unanswered. Without the latter, a design
// would look better for leaving its clients in doubt.
func (s *Spends) Failed() Tally { return s.Refused.Avoidable().plus(s.Unanswered) }

func (s Spends) plus(other Spends) Spends {
	return Spends{
		Requested: s.Requested.plus(other.Requested), Served: s.Served.plus(other.Served),
		Local: s.Local.plus(other.Local), Unanswered: s.Unanswered.plus(other.Unanswered),
		Refused: Refusals{
			SoldOut: s.Refused.SoldOut.plus(other.Refused.SoldOut), Partition: s.Refused.Partition.plus(other.Refused.Partition),
			Late: s.Refused.Late.plus(other.Refused.Late), Down: s.Refused.Down.plus(other.Refused.Down),
		},
	}
}

// saturatingSum adds two numbers of 0 or more. A sweep of huge amounts can reach the cap.
func saturatingSum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }
