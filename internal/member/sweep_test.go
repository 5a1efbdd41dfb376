package member

import (
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the sweep's first seed")
	seedCount = flag.Uint64("seeds", usualSeeds, "how many seeds to sweep")
	sweepFor  = flag.Duration("for", 0, "sweep for this long, in place of a number of seeds")
)

// usualSeeds are enough to draw everything that is expected.
const usualSeeds = 350

var expected = []string{
	"served", "served after doubt", "sold out", "sold out replayed", "deliveries replayed", "very late retries",
	"holds settled", "holds expired", "baskets served", "baskets sold out", "lines parked over a write", "quota served", "quota used up", "jumps of a clock",
	"spends in passing that a peer stored", "rushes", "shelves emptied", "quotas used up at rest",
	"crashes within a round", "unsynced writes dropped", "losses of one kind", "packets replayed",
	"wipes", "declared restores", "undeclared restores", "backups from before a join", "mistyped paths refused",
	"old folders admitted by a stamp", "old folders admitted by a majority", "old folders admitted by the operator's word",
	"old folders admitted by all peers", "old folders halted", "copies halted",
	"additions", "drains", "removals after a drain", "removals", "sides that removed each other", "removed members halted",
}

func TestSweep(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // a seed keeps little, and would be collected many times
	began := time.Now()
	tally := map[string]int{}
	var swept, failed uint64
	isOver := func() bool {
		if *sweepFor > 0 {
			return time.Since(began) >= *sweepFor
		}
		return swept == *seedCount
	}
	for ; failed < 5 && !isOver(); swept++ {
		seed := *firstSeed + swept
		if why := run(seed, tally); why != "" {
			failed++
			t.Errorf("-seed %d -seeds 1: %s", seed, why)
		}
	}
	t.Logf("%d seeds from %d", swept, *firstSeed)
	for _, what := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%9d %s", tally[what], what)
	}
	if swept >= usualSeeds && failed == 0 {
		checkMeanTraffic(t, tally)
		checkVariety(t, tally)
	}
}

func checkVariety(t *testing.T, tally map[string]int) {
	wanted := slices.Clone(expected)
	for _, s := range situations {
		wanted = append(wanted, "strikes when "+s.name)
	}
	for _, what := range wanted {
		if tally[what] == 0 {
			t.Errorf("the sweep had no %s", what)
		}
	}
}

func TestASeedRepeats(t *testing.T) {
	first, second := map[string]int{}, map[string]int{}
	for seed := range uint64(10) {
		run(seed, first)
		run(seed, second)
	}
	if !maps.Equal(first, second) {
		t.Errorf("%v, and then %v", first, second)
	}
}

// run returns what went wrong under a seed, if anything.
func run(seed uint64, tally map[string]int) (why violation) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			why = cause
		default:
			why = violation(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		}
	}()
	w := newWorld(seed, tally)
	w.storm(pick(w, 1500*ms, 3*time.Second, 6*time.Second))
	w.settle()
	if w.clients.isRich {
		w.tremor()
		w.settle()
	}
	w.checkTraffic()
	if w.config.KeyLifetime == longLifetime {
		w.checkKeys()
	}
	w.sellOut()
	if w.chance(10) {
		w.idle()
	}
	return ""
}

// storm brings faults and clients for a span, and returns once the last fault and the last late packet have come.
func (w *world) storm(span time.Duration) {
	faults := w.drawFaults()
	w.ambush = w.drawAmbush(faults)
	w.spread(span, 2, func(int) { w.ambush.cause(pick(w, w.machines...)) })
	w.spread(span, pick(w, 10, 20, 45), func(int) { pick(w, faults...)(pick(w, w.machines...)) })
	w.clients.keyPadding = pick(w, "", "", strings.Repeat("-", 240))
	w.clients.isRich = w.chance(40)
	orders := pick(w, 30, 80, 200)
	w.spread(pick(w, span, span, span/2), orders, func(number int) { w.order(number, orders) })
	w.spread(span, 15, w.deliver)
	if w.chance(50) {
		w.spread(span, 30, w.shop)
		w.spread(span, 20, w.useQuota)
	}
	for _, c := range w.machines {
		w.after(w.upTo(pick(w, 200*ms, span/2)), c.backUp)
	}
	w.runFor(span)
	w.calm = true
	w.runFor(2100 * ms)
	if slices.ContainsFunc(w.machines, func(c *machine) bool { return c.doubted }) {
		w.runFor(2 * w.config.Heartbeat) // in which a peer tells an old copy what the last packet has shown
	}
}

// tremor brings a few light faults to a cluster at rest, in which counters sleep that owe nothing. A storm seldom leaves any so.
func (w *world) tremor() {
	const span = 1500 * ms
	w.calm = false
	w.ambush.strikesLeft = 0
	w.spread(span, 40, w.browse)
	w.spread(span, 2, func(int) {
		pick(w, (*machine).kill, (*machine).lightFuse, (*machine).cutLinks, (*machine).loseOneKind, (*machine).replayOldPackets)(pick(w, w.members()...))
	})
	w.runFor(span)
	w.calm = true
	w.runFor(2100 * ms)
}

// spread makes some calls at random times. Each is scheduled by the one before, to keep the list of events short.
func (w *world) spread(span time.Duration, count int, do func(number int)) {
	times := make([]time.Duration, count)
	for i := range times {
		times[i] = w.now + w.upTo(span)
	}
	slices.Sort(times)
	var number int
	var next func()
	next = func() {
		do(number)
		number++
		if number < count {
			w.after(times[number]-w.now, next)
		}
	}
	w.after(times[0]-w.now, next)
}
