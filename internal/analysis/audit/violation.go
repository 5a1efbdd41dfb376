package audit

import (
	"cmp"
	"slices"
	"time"
)

// caused is a change with the operation behind it.
type caused struct {
	entry
	cause *op
}

// inTurn puts the credits of a moment before its debits, and each in the order of their rows.
func inTurn(x, y caused) int {
	return cmp.Or(cmp.Compare(x.at, y.at), cmp.Compare(cmp.Compare(y.n, 0), cmp.Compare(x.n, 0)), cmp.Compare(x.cause.row, y.cause.row))
}

func latestFirst(x, y caused) int { return inTurn(y, x) }

// spendsTold is how many spends a violation shows, with the one that broke the floor.
const spendsTold = 3

func (a *auditor) tellViolations() {
	for _, broken := range a.breaks {
		a.result.Violations = append(a.result.Violations, a.tell(broken))
	}
}

// tell reads an account again, to find the operations around a breakage.
func (a *auditor) tell(broken breakage) Violation {
	c := a.counters[broken.counter]
	v := Violation{Invariant: "floor", Counter: c.name, Time: a.spell(broken.at), Floor: a.Floor}
	periods := a.calendarOf(broken.account)
	period := periods.around(broken.at)
	var creditBefore, creditAfter, debits, atOnce []caused
	b := a.readLeniently(broken.account, func(change entry, cause *op) {
		next := caused{change, cause}
		switch {
		case !period.has(change.at), change.at > broken.at && change.n < 0:
		case change.at > broken.at:
			creditAfter = firstOf(creditAfter, next, 1, inTurn)
		case change.n < 0 && change.at == broken.at:
			atOnce = append(atOnce, next)
		case change.n < 0:
			v.Served -= change.n
			debits = firstOf(debits, next, spendsTold, latestFirst)
		case a.termsOf(cause).Type == Deposit:
			v.Deposited = plus(v.Deposited, change.n)
			creditBefore = firstOf(creditBefore, next, 1, latestFirst)
		default:
			v.Released += change.n
		}
	})
	if a.isQuota(broken.account) {
		v.Floor = 0
	}
	if periods.Period != (Period{}) {
		v.Invariant = "limit"
		v.Period = &Span{a.spell(period.start), a.spell(period.end)}
	}
	v.First = b.first + b.limits[period.start] + v.Floor
	v.Deposited = plus(v.Deposited, b.carriedInto(period))
	v.Existed = v.First - v.Floor + v.Deposited + v.Released

	slices.SortFunc(atOnce, inTurn)
	for _, next := range atOnce {
		v.Served -= next.n
		debits = firstOf(debits, next, spendsTold, latestFirst)
		if v.Served > v.Existed {
			break
		}
	}
	told := slices.Concat(creditBefore, debits)
	slices.SortFunc(told, inTurn)
	v.Operations = make([]Row, len(told))
	for i, change := range told {
		a.describe(&v.Operations[i], change.cause)
	}
	if len(creditAfter) > 0 && a.termsOf(creditAfter[0].cause).Type != Spend {
		v.NextCredit = new(Row)
		v.NextCreditAfter = float64(creditAfter[0].at-broken.at) / float64(time.Millisecond)
		a.describe(v.NextCredit, creditAfter[0].cause)
	}
	return v
}
