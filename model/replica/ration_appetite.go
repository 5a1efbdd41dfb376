package replica

import (
	"cmp"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
)

// grains is how many make a unit, so that slow demand does not round down to nothing.
const grains = 256

// fadeSteps is how often in a span the past is made to count for less.
const fadeSteps = 16

// fewSpends is how many usual spends a replica keeps at hand.
const fewSpends = 3

// unmetSpans is how many spans it takes for a refusal to fade to about a third.
const unmetSpans = 4

// margin is the part of a span's demand that would be spent before fetched budget came.
const margin = 16

// appetite is what a replica's clients have lately asked for. It follows a change within
// seconds, which suits budget that is spent as it comes. [demandRate] suits a stock.
type appetite struct {
	span   time.Duration // in which the past fades to about a third
	memory time.Duration // after which, with no spend, none is expected
	most   int64         // in grains, so that no sum overflows

	// In grains, as of fadedAt: what was asked for here, what came to be shared out,
	// how much of that was deposited here, and what was refused.
	asked, came, deposited, unmet int64
	fadedAt, spendAt              time.Duration
	expectsSpends                 bool
	usual                         int64 // the size of a spend, in grains
	sizes                         sizeClasses
}

// fade brings the sums up to a time.
func (a *appetite) fade(now time.Duration) {
	step := a.span / fadeSteps
	for ; a.asked+a.came+a.unmet > 0 && a.fadedAt+step <= now; a.fadedAt += step {
		a.asked -= (a.asked + fadeSteps - 1) / fadeSteps
		a.came -= (a.came + fadeSteps - 1) / fadeSteps
		a.deposited -= (a.deposited + fadeSteps - 1) / fadeSteps
		a.unmet -= (a.unmet + unmetSpans*fadeSteps - 1) / (unmetSpans * fadeSteps)
		a.unmet = min(a.unmet, a.asked+fewSpends*a.usual, a.most)
	}
	if a.asked+a.came+a.unmet == 0 {
		a.fadedAt = now
	}
	a.expectsSpends = a.spendAt > now-a.memory
}

func (a *appetite) inGrains(units int64) int64 { return min(units, a.most/grains) * grains }

// outsize is the most that a spend counts for if it would mislead.
func (a *appetite) outsize() int64 { return 4 * max(a.usual, grains) }

// isAbsurd reports a spend that is out of all proportion to the usual one, the supply and the want elsewhere.
func (a *appetite) isAbsurd(amount, elsewhere int64) bool {
	size := a.inGrains(amount)
	return size > a.outsize() && size/4 > max(a.came, elsewhere)
}

// add counts a spend as it arrives. An absurd one counts as a few usual ones, or it would
// draw every deposit and never be served.
func (a *appetite) add(now time.Duration, amount, balance, elsewhere int64) {
	size := a.inGrains(amount)
	if amount > balance && a.isAbsurd(amount, elsewhere) {
		size = a.outsize()
	} else {
		a.usual = cmp.Or(a.usual, size)
		a.usual += (size - a.usual) / 16
	}
	a.asked = min(a.asked+size, a.most)
	a.spendAt = now
	a.expectsSpends = true
}

// addOutcome counts a spend's answer. To refuse one large spend says little about the supply for the others.
func (a *appetite) addOutcome(amount, elsewhere int64, served bool) {
	if !served && a.isAbsurd(amount, elsewhere) {
		return
	}
	a.sizes.add(amount, a.isLarge(amount), served)
	if !served {
		a.unmet = min(a.unmet+min(a.inGrains(amount), a.outsize()), a.most)
	}
}

func (a *appetite) addSupply(now time.Duration, units int64, isDeposit bool) {
	a.fade(now)
	if isDeposit {
		a.deposited = min(a.deposited+a.inGrains(units), a.most)
	}
	a.came = min(a.came+a.inGrains(units), a.most)
}

func (a *appetite) isLarge(amount int64) bool { return a.inGrains(amount) > a.usual+a.usual/2 }

// unsaved returns the grains of a balance that are not kept for a large spend.
func (a *appetite) unsaved(balance int64) int64 {
	if a.expectsSpends {
		balance = max(balance-a.sizes.savingFor(), 0)
	}
	return a.inGrains(balance)
}

// beyondNext returns the grains of a balance that the next few spends would leave. A quiet
// replica gets its share just after a spend, and must keep it for the next.
func (a *appetite) beyondNext(balance int64) int64 {
	if !a.expectsSpends {
		return a.inGrains(balance)
	}
	return max(a.unsaved(balance)-fewSpends*a.usual, 0)
}

// slack returns the replica's part of [wire.Supply.Slack]: its stock, less the demand that
// supply has lately failed to meet, and a margin for what its own deposits do not cover.
func (a *appetite) slack(balance int64) int64 {
	return a.unsaved(balance) - a.unmet - max(a.asked-a.deposited, 0)/margin
}

// want returns the replica's claim on what comes. It falls as the balance grows, which
// evens out what chance has left at one replica and not at another.
func (a *appetite) want(balance int64) int64 {
	if a.asked == 0 {
		return 0
	}
	return muldiv.Floor(a.asked, a.asked, a.asked+4*a.beyondNext(balance))
}

// spare returns the grains of a balance that would still be there after a span.
func (a *appetite) spare(balance int64) int64 { return max(a.beyondNext(balance)-a.asked, 0) }
