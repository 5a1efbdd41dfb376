package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// replay turns a history's orders into those of a scenario.
type replay struct {
	*auditor
	given, made *scenario.Scenario
	// firsts has what the given scenario's counters start with above its floor.
	firsts map[string]int64
	// places has the scenario's replica for each of the history's, or none.
	places     []int32
	holds      map[holdKind]*holdClass
	limitsVary bool
}

const unplaced = -1

// Scenario returns one with the network, design, clients and faults of another, and with the orders and the first
// values of a history that has been checked, and the real sales of those orders. Its Notes say what had to be assumed.
func (h *History) Scenario(ctx context.Context, given *scenario.Scenario) (*scenario.Scenario, *Sales, error) {
	r := &replay{auditor: new(*h.judged), given: given, made: new(*given), firsts: map[string]int64{}, holds: map[holdKind]*holdClass{}}
	for _, c := range given.Counters {
		r.firsts[c.Name] = c.Initial - given.Floor
	}
	sc := r.made
	sc.Initial, sc.Floor = given.Initial-given.Floor, 0
	sc.Streams, sc.Orders, sc.Counters, sc.Holds, sc.Sources, sc.Notes = nil, nil, nil, nil, nil, nil
	sc.Drain, sc.Expect, sc.Probe = false, scenario.Expect{}, scenario.NoProbe
	if err := errors.Join(r.placeReplicas(), r.chooseAccounts(ctx)); err != nil {
		return nil, nil, err
	}
	for i := range r.accounts {
		r.addAccount(&r.accounts[i])
	}
	if len(sc.Orders) == 0 {
		return nil, nil, errors.New("the history has no order to simulate")
	}
	if r.limitsVary {
		sc.Notes = append(sc.Notes, "a quota whose limit changes is simulated with its highest")
	}
	r.setTimes()
	r.shareOut()
	r.addHolds()
	return sc, &r.result.Sales, sc.Validate()
}

// PeriodOf returns a scenario's.
func PeriodOf(sc *scenario.Scenario) Period {
	if sc.Calendar.Months > 0 {
		return Period{Months: sc.Calendar.Months}
	}
	return Period{Length: sc.Period}
}

// chooseAccounts keeps those with the scenario's period, if they differ, since a scenario has only one.
func (r *replay) chooseAccounts(ctx context.Context) error {
	if !slices.ContainsFunc(r.counters, func(c counter) bool { return c.period != r.counters[0].period }) {
		return nil
	}
	wanted := PeriodOf(r.given)
	kind := map[bool]string{true: "no period", false: "the period " + wanted.String()}[wanted == Period{}]
	r.accounts = slices.DeleteFunc(slices.Clone(r.accounts), func(c account) bool { return r.counters[c.counter].period != wanted })
	if len(r.accounts) == 0 {
		return errors.New("the history's quotas have several periods, and the scenario has " + kind + "; give it the period of those to simulate")
	}
	r.made.Notes = append(r.made.Notes, fmt.Sprintf("like the scenario, %d of the %d counters have %s, and only those are compared", len(r.accounts), len(r.counters), kind))
	r.result, r.breaks, r.wrong = newResult(r.History), nil, nil
	return r.judgeAccounts(ctx)
}

func (r *replay) placeReplicas() error {
	var names []string
	for _, replica := range r.given.Replicas {
		names = append(names, replica.Name)
	}
	labels := input.NewLabels(names)
	for _, name := range r.replicas {
		switch found := labels.Match(name); {
		case name == "":
			r.places = append(r.places, unplaced)
		case len(found) == 1:
			r.places = append(r.places, int32(found[0]))
		default:
			return fmt.Errorf("the scenario has no replica %s; %s, or add --columns replica= to spread the orders evenly", wording.Quote(name), wording.Suggest(name, names))
		}
	}
	if slices.Contains(r.places, unplaced) && len(names) > 1 {
		r.made.Notes = append(r.made.Notes, "the orders that name no replica go to the scenario's in turn")
	}
	return nil
}

func (r *replay) addAccount(c *account) {
	sc := r.made
	orders := r.ordersOf(c)
	if len(orders) == 0 {
		return
	}
	var first int64
	allowance := r.allowance(c)
	for _, order := range orders {
		limit := allowance(r.ops.at(int32(order.n)))
		r.limitsVary = r.limitsVary || first > 0 && limit != first
		first = max(first, limit)
	}
	if loaded, units := r.firstBudgets(c, orders); first == 0 && loaded > 0 {
		orders, first = orders[loaded:], units
	}
	for _, arrival := range orders {
		i := int32(arrival.n)
		t := r.termsOf(r.ops.at(i))
		s := r.saleOf(i)
		order := scenario.Order{At: arrival.at, Amount: s.taken, Replica: r.places[t.replica], Deposit: t.Type == Deposit, Counter: int32(len(sc.Counters))}
		if order.Replica == unplaced {
			order.Replica = int32(len(sc.Orders) % len(sc.Replicas))
		}
		if s.kept < s.taken {
			order.Hold = r.classify(s, s.returns-arrival.at)
		}
		sc.Orders = append(sc.Orders, order)
	}
	sc.Counters = append(sc.Counters, scenario.Counter{Name: cmp.Or(r.counters[c.counter].name, "unnamed"), Initial: first})
}

// firstBudgets counts the deposits that open an account, if they add up to what the scenario starts it with, as those of escrowd load do.
func (r *replay) firstBudgets(c *account, orders []entry) (count int, units int64) {
	want, isListed := r.firsts[r.counters[c.counter].name]
	if !isListed {
		want = r.given.Initial - r.given.Floor
	}
	if r.Period != (Period{}) {
		return 0, 0
	}
	for _, order := range orders {
		o := r.ops.at(int32(order.n))
		if units >= want || r.termsOf(o).Type != Deposit {
			break
		}
		units += o.amount
		count++
	}
	if units != want {
		return 0, 0
	}
	return count, units
}

// setTimes makes the first order time 0, and keeps the script's faults up to the last.
func (r *replay) setTimes() {
	sc := r.made
	quota := r.counters[r.accounts[0].counter].period
	slices.SortStableFunc(sc.Orders, func(x, y scenario.Order) int { return cmp.Compare(x.At, y.At) })
	origin := sc.Orders[0].At
	for i := range sc.Orders {
		sc.Orders[i].At -= origin
	}
	sc.Duration = sc.Orders[len(sc.Orders)-1].At
	periods := r.calendarFrom(origin, quota).periods
	sc.Period, sc.Calendar = periods.Period, periods.Calendar
	sc.Script = slices.DeleteFunc(slices.Clone(sc.Script), func(s scenario.Step) bool {
		return s.At > sc.Duration || s.Action == scenario.Spend || s.Action == scenario.Deposit || s.Action == scenario.Grant
	})
}

// shareOut splits each counter's first value as the scenario does its own.
func (r *replay) shareOut() {
	sc := r.made
	weights := sc.Split
	if weights == nil {
		for _, replica := range sc.Replicas {
			weights = append(weights, replica.Budget)
		}
	}
	if slices.Max(weights) == 0 {
		weights = slices.Repeat([]int64{1}, len(weights))
	}
	sc.Split = weights
	if len(sc.Counters) == 1 {
		orders := sc.Orders
		sc.Orders = nil // which ForCounter would copy
		*sc = *sc.ForCounter(0)
		sc.Orders, sc.Part = orders, scenario.Part{}
	}
}

// holdKind groups holds by the tenths that came back and by the power of two of their milliseconds, as a scenario has only 255 kinds.
type holdKind struct{ tenths, length int }

type holdClass struct {
	number                      uint8
	count, lasts, taken, unused float64
}

func (r *replay) classify(s sale, lasts time.Duration) uint8 {
	const lengths = 23
	unused := float64(s.taken - s.kept)
	kind := holdKind{int(10 * unused / float64(s.taken)), min(bits.Len64(uint64(lasts.Milliseconds()/16)), lengths-1)}
	class := r.holds[kind]
	if class == nil {
		class = &holdClass{number: uint8(len(r.holds) + 1)}
		r.holds[kind] = class
	}
	class.count++
	class.lasts += float64(lasts)
	class.taken += float64(s.taken)
	class.unused += unused
	return class.number
}

func (r *replay) addHolds() {
	sc := r.made
	sc.Holds = make([]scenario.Hold, len(r.holds))
	for _, class := range r.holds {
		lasts := min(time.Duration(class.lasts/class.count), 365*24*time.Hour)
		unused := scenario.Chance(math.Ceil(class.unused / class.taken * float64(scenario.Certain)))
		sc.Holds[class.number-1] = scenario.Hold{
			Lasts: scenario.Range[time.Duration]{Min: lasts, Max: lasts}, Unused: scenario.Range[scenario.Chance]{Min: unused, Max: unused},
		}
	}
	if len(sc.Holds) > 0 {
		sc.Notes = append(sc.Notes, "a simulated hold lasts as long, and gives back as much, as similar ones did on average")
	}
}
