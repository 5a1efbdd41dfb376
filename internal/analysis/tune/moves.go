package tune

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/internal/designs/leader"
	"github.com/escrowsim/escrowsim/internal/designs/lease"
	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/designs/raft"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/text/pluslist"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// move changes one setting.
type move struct{ setting, value string }

// knob is a setting with the values to try next from a candidate, the most promising first.
type knob struct {
	setting string
	values  func(*search, *candidate) []string
}

func among(values ...string) func(*search, *candidate) []string {
	return func(*search, *candidate) []string { return values }
}

var designKnobs = []knob{
	{leader.PrimarySetting, (*search).places},
	{pool.LeaderSetting, (*search).places},
	{raft.VotersSetting, (*search).voters},
	{lease.WindowSetting, among("250ms", "4s", "50ms", "10s", "500ms", "2s", "1s")},
}

// policyKnobs leave out the values under which a policy does not fall silent.
var policyKnobs = map[string][]knob{
	policy.Diffuse: {
		{"reserve", among("5%", "75%", "25%", "50%", "100%")},
		{"tolerance", among("40%", "2%", "80%", "10%")},
		{"window", among("32", "2048", "8", "256")},
		{"every", among("20ms", "1s", "10s", "100ms")},
		{"prior", among("2", "200")},
	},
	policy.Threshold:     {{"low", (*search).lowMarks}, {"every", among("20ms", "1s", "100ms")}},
	policy.RefuseThenAsk: {{"every", among("20ms", "400ms", "5ms", "50ms", "2s", "100ms")}},
}

// moves lists what to try from a candidate. The knobs take turns, so that a short list covers them all.
func (s *search) moves(f *family, c *candidate) (moves []move) {
	knobs := slices.DeleteFunc(slices.Clone(designKnobs), func(k knob) bool { return !slices.Contains(c.Entry().Settings, k.setting) })
	if !c.Entry().NoBudgets {
		knobs = append(knobs, knob{compare.SplitSetting, (*search).splits})
	}
	if _, name, _ := strings.Cut(c.Family(), "/"); c.Entry().AllPolicies {
		knobs = append(knobs, policyKnobs[name]...)
	}
	turns := map[move]int{}
	settings := c.Settings()
	for _, k := range knobs {
		if strings.Contains(f.fixed, ":"+k.setting+"=") {
			continue
		}
		for turn, value := range k.values(s, c) {
			if m := (move{k.setting, value}); value != settings[k.setting] && !slices.Contains(moves, m) {
				moves = append(moves, m)
				turns[m] = turn
			}
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return turns[a] - turns[b] })
	return moves
}

// mostPlaces bounds the replicas that a knob tries.
const mostPlaces = 8

// highest returns the replicas with the highest figures, those first.
func highest[T cmp.Ordered](figures []T, count int) []int {
	order := make([]int, len(figures))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(figures[b], figures[a]) })
	return order[:min(len(order), count)]
}

func (s *search) names(replicas []int) (names []string) {
	for _, replica := range replicas {
		names = append(names, s.bench.World.Replicas[replica].Name)
	}
	return names
}

// places for a leader are the busiest replicas, and those that keep a copy.
func (s *search) places(c *candidate) []string {
	return s.names(append(highest(s.bench.Demand, mostPlaces), c.Keepers()...))
}

// voters are the leader and two more: of its present voters, or the busiest replicas.
func (s *search) voters(c *candidate) (lists []string) {
	first := c.Keepers()[0]
	busiest := slices.DeleteFunc(highest(s.bench.Demand, 4), func(replica int) bool { return replica == first })
	for pair := range 2 {
		for _, others := range [][]int{c.Keepers()[1:], busiest} {
			if len(s.bench.Demand) > 3 && pair+2 <= len(others) {
				lists = append(lists, pluslist.Join(s.names(slices.Sorted(slices.Values([]int{first, others[pair], others[pair+1]})))))
			}
		}
	}
	return lists
}

// lowMarks are parts of an even share of a counter, and a few orders' worth.
func (s *search) lowMarks(*candidate) (marks []string) {
	if s.thinned { // a number of units would not mean the same in the whole
		return nil
	}
	sc := s.bench.World
	stock := []int64{sc.Initial}
	if len(sc.Counters) > 0 {
		stock = nil
		for _, counter := range sc.Counters {
			stock = append(stock, counter.Initial)
		}
	}
	slices.Sort(stock)
	share := (stock[len(stock)/2] - sc.Floor) / int64(len(sc.Replicas))
	order := s.meanOrder
	for _, mark := range []int64{share / 2, share / 50, share, 4 * order, share / 4, 32 * order} {
		marks = append(marks, strconv.FormatInt(max(mark, 1), 10))
	}
	return marks
}

// splits are by demand, even, halfway to each of those, and with one replica's share raised or taken away.
func (s *search) splits(c *candidate) []string {
	const mostReplicas, mostShifted = 50, 3
	sc := c.Enter(s.bench.World)
	present := sc.Split
	even := slices.Repeat([]int64{1}, len(sc.Replicas))
	if present == nil {
		for _, replica := range sc.Replicas {
			present = append(present, replica.Budget)
		}
	}
	switch empty := slices.Max(present) == 0; {
	case len(present) == 1 || empty && len(sc.Counters) == 0:
		return nil
	case len(present) > mostReplicas: // nobody would keep up so many weights
		return []string{compare.ByDemand}
	case empty:
		present = even
	}
	present = percents(present)
	refused := make([]float64, len(present))
	for i, replica := range c.row.Replicas {
		refused[i] = float64(replica.Ordered) * (1 - replica.ShareServed)
	}
	options := [][]int64{halfway(present, percents(s.bench.Demand)), even, halfway(present, percents(even))}
	for i, richest := range highest(present, mostShifted) {
		raised, emptied := slices.Clone(present), slices.Clone(present)
		raised[highest(refused, mostShifted)[i]] += 25
		emptied[richest] = 0
		options = append(options, raised, emptied)
	}
	splits := []string{compare.ByDemand}
	for _, weights := range options {
		if slices.Max(weights) > 0 && !slices.Equal(percents(weights), present) {
			splits = append(splits, wording.Join(percents(weights), "+"))
		}
	}
	return splits
}

// percents rounds weights to hundredths of their sum.
func percents(weights []int64) (rounded []int64) {
	var sum int64
	for _, weight := range weights {
		sum += weight
	}
	for _, weight := range weights {
		rounded = append(rounded, (muldiv.Floor(weight, 200, max(sum, 1))+1)/2)
	}
	return rounded
}

func halfway(a, b []int64) (sums []int64) {
	for i := range a {
		sums = append(sums, a[i]+b[i])
	}
	return sums
}
