package replica

import (
	"cmp"
	"time"

	"github.com/escrowsim/escrowsim/internal/muldiv"
)

// grains is how many make a unit, so that slow demand does not round down to nothing.
const grains = 256

// fadeSteps is how often in a span the past is made to count for less.
const fadeSteps = 16

// appetite is what a replica's clients have lately asked for. It follows a change within
// seconds, which suits budget that is spent as it comes. [demandRate] suits a stock.
type appetite struct {
	span time.Duration // in which the past fades to about a third
	most int64         // in grains, so that no sum overflows

	// In grains, as of fadedAt: what was asked for here, and what came to be shared out.
	asked, came      int64
	fadedAt, spendAt time.Duration
	usual            int64 // the size of a spend, in grains
	sizes            sizeClasses
}

// fade brings the sums up to a time.
func (a *appetite) fade(now time.Duration) {
	step := a.span / fadeSteps
	for ; a.asked+a.came > 0 && a.fadedAt+step <= now; a.fadedAt += step {
		a.asked -= (a.asked + fadeSteps - 1) / fadeSteps
		a.came -= (a.came + fadeSteps - 1) / fadeSteps
	}
	if a.asked+a.came == 0 {
		a.fadedAt = now
	}
}

func (a *appetite) inGrains(units int64) int64 { return min(units, a.most/grains) * grains }

// add counts a spend. One that is out of all proportion to the balance, the supply and the want
// elsewhere counts as a few usual ones, or it would draw every deposit and never be served.
func (a *appetite) add(now time.Duration, amount, balance, elsewhere int64, served bool) {
	size, few := a.inGrains(amount), 4*max(a.usual, grains)
	if amount > balance && size > few && size/4 > max(a.came, elsewhere) {
		size = few
	} else {
		a.usual = cmp.Or(a.usual, size)
		a.sizes.add(amount, a.isLarge(amount), served)
		a.usual += (size - a.usual) / 16
	}
	a.asked, a.spendAt = min(a.asked+size, a.most), now
}

func (a *appetite) addSupply(now time.Duration, units int64) {
	a.fade(now)
	a.came = min(a.came+a.inGrains(units), a.most)
}

func (a *appetite) isLarge(amount int64) bool { return a.inGrains(amount) > a.usual+a.usual/2 }

// beyondNext returns the grains of a balance that the next few spends would leave.
func (a *appetite) beyondNext(balance int64) int64 {
	if a.asked == 0 {
		return a.inGrains(balance)
	}
	return max(a.inGrains(max(balance-a.sizes.savingFor(), 0))-3*a.usual, 0)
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

// sizeClasses compares how large spends and the others have fared. A balance that small
// spends take as it comes never grows to cover a large one.
type sizeClasses struct {
	small, large struct{ asked, served int64 } // counts, in grains
	lastLarge    int64
}

func (s *sizeClasses) add(amount int64, isLarge, served bool) {
	const remembered = 1024 * grains
	class := &s.small
	if isLarge {
		class, s.lastLarge = &s.large, amount
	}
	if class.asked += grains; served {
		class.served += grains
	}
	if s.small.asked+s.large.asked > remembered {
		s.small.asked, s.small.served, s.large.asked, s.large.served = s.small.asked/2, s.small.served/2, s.large.asked/2, s.large.served/2
	}
}

// savingFor returns the size of a large spend, if such spends recur and are served less
// than half as often as the others. Otherwise it returns 0.
func (s *sizeClasses) savingFor() int64 {
	if s.large.asked > grains && 2*s.large.served*s.small.asked < s.small.served*s.large.asked {
		return s.lastLarge
	}
	return 0
}
