package mesh

import (
	"context"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/member"
)

const (
	// MaxBatch is the most operations in a batch, or lines in a basket.
	MaxBatch = 1000
	// MaxHold is the longest that a hold may last.
	MaxHold = year
	// MaxLimit is the highest limit of a quota.
	MaxLimit = member.MaxLimit
)

// Type is what an [Operation] does.
type Type string

// The types, as the methods of the same names.
const (
	Spend   Type = "spend"
	Deposit Type = "deposit"
	Settle  Type = "settle"
)

// Period is how often a quota begins anew. Its zero value is no period.
type Period struct{ period member.Period }

// ParsePeriod reads whole seconds up to 366 days, such as "1s", "1m" and "1d", or months up to "12mo".
// Periods follow the calendar in UTC, and weeks begin on Mondays.
func ParsePeriod(text string) (Period, error) {
	period, err := member.ParsePeriod(text)
	return Period{period}, err
}

// String spells it as [ParsePeriod] reads it, or is empty for no period.
func (p Period) String() string { return p.period.String() }

// Operation is a change of a counter. The fields after Key are for a spend, and combine.
type Operation struct {
	Type    Type
	Counter string
	Amount  int64
	Key     string

	// Hold makes the units come back after that time by the wall clock, unless they are settled first.
	// The hold is named by Key, and lives at this member.
	Hold time.Duration
	// UpTo takes as much of Amount as is within reach, which may be 0.
	UpTo bool
	// Limit and Period take from a quota: so many units in each period, which need no deposit. A quota is
	// known by Counter and Period, and is apart from the counter of that name. Limit may change at any time.
	Limit  int64
	Period Period
}

// Result says how an [Operation] ended.
type Result struct {
	// Err is what [Member.Do] also returns.
	Err error
	// Amount is the units that were spent or deposited, or that a settlement has kept.
	Amount int64
	// Replayed says that the key has had this answer before, and that this call changed nothing.
	Replayed bool
	// Unheard names the peers whose latest news an [ErrSoldOut] may not have taken into account.
	Unheard []string
	// Line is the one for which a basket was refused, counted from 0, or -1 if no one line is to blame.
	Line int
}

func resultOf(r *member.Result) Result {
	return Result{Err: r.Err, Amount: r.Taken, Replayed: r.Replayed, Unheard: r.Unheard, Line: r.Line - 1}
}

// Spend takes an amount from a counter, whole or not at all, and returns nil once that is on
// disk. If this member holds too little, it waits for budget for [Config.Timeout] at most.
//
// key is an idempotency key, or "" for none. It names this one spend, so each line of an order needs
// its own. A spend that is repeated under its key at the same member takes effect once, across crashes
// too: after nil or [ErrSoldOut], every repeat gets the same. Other members know nothing of it.
func (m *Member) Spend(ctx context.Context, counter string, amount int64, key string) error {
	_, err := m.Do(ctx, Operation{Type: Spend, Counter: counter, Amount: amount, Key: key})
	return err
}

// Deposit adds an amount to a counter, and to what this member holds of it.
//
// Under a key it is credited once, to however many members it is sent. That takes a round trip
// to every other member, so it gets [ErrUnavailable] while one is out of reach. With "" it needs none.
func (m *Member) Deposit(ctx context.Context, counter string, amount int64, key string) error {
	_, err := m.Do(ctx, Operation{Type: Deposit, Counter: counter, Amount: amount, Key: key})
	return err
}

// Settle ends the hold of a key: it keeps an amount, gives back the rest, and returns what it has kept. Of more
// than was held it takes what is within reach. It may be repeated with the same amount. Another amount then
// gets [ErrKeyReused], a hold that has expired [ErrExpired], and one that this member never took [ErrNoHold].
func (m *Member) Settle(ctx context.Context, key string, amount int64) (kept int64, err error) {
	r, err := m.Do(ctx, Operation{Type: Settle, Amount: amount, Key: key})
	return r.Amount, err
}

// Do is [Member.Spend], [Member.Deposit] or [Member.Settle], with all their options and a fuller answer.
func (m *Member) Do(ctx context.Context, op Operation) (Result, error) {
	if err := op.Validate(); err != nil {
		return Result{Err: err, Line: -1}, err
	}
	var request member.Request
	op.fill(&request)
	r := resultOf(new(m.do(ctx, request)))
	return r, r.Err
}

// Batch does up to [MaxBatch] operations at once, and mostly with one write. Each has its own result. They
// begin in order, but none waits for another. The error is for a batch that was not begun at all.
func (m *Member) Batch(ctx context.Context, ops []Operation) ([]Result, error) {
	if err := checkCount(len(ops)); err != nil {
		return nil, err
	}
	results := make([]Result, len(ops))
	valid := newParcel(len(ops))
	for i := range ops {
		results[i] = Result{Err: ops[i].Validate(), Line: -1}
		if results[i].Err == nil {
			ops[i].fill(valid.add())
		}
	}
	if len(valid.calls) == 0 {
		return results, nil
	}
	if err := m.submit(ctx, valid); err != nil {
		return nil, err
	}
	var next int
	m.await(ctx, valid, func(r *member.Result) {
		for results[next].Err != nil { // it was not valid
			next++
		}
		results[next] = resultOf(r)
		next++
	})
	return results, nil
}

// Basket serves up to [MaxBatch] spends together, or none of them, whatever crashes. None may have UpTo.
// Each line has a key of its own, or none. A basket is repeated whole: keys that have come before in other
// company get [ErrKeyReused].
func (m *Member) Basket(ctx context.Context, lines []Operation) (Result, error) {
	if err := checkCount(len(lines)); err != nil {
		return Result{Err: err, Line: -1}, err
	}
	basket := member.Request{Kind: member.Basket, Lines: make([]member.Request, len(lines))}
	keys := map[string]bool{}
	for i := range lines {
		if err := lines[i].checkAsLine(keys); err != nil {
			return Result{Err: err, Line: i}, err
		}
		lines[i].fill(&basket.Lines[i])
	}
	r := resultOf(new(m.do(ctx, basket)))
	r.Amount = 0
	return r, r.Err
}

func (op *Operation) fill(r *member.Request) {
	r.Name = op.Counter
	r.Amount = op.Amount
	r.Key = op.Key
	r.Hold = op.Hold
	r.UpTo = op.UpTo
	r.Limit = op.Limit
	r.Period = op.Period.period
	switch op.Type {
	case Spend:
		r.Kind = member.Spend
	case Deposit:
		r.Kind = member.Deposit
	case Settle:
		r.Kind = member.Settle
	}
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

func checkCount(count int) error {
	switch {
	case count == 0:
		return invalid("there is no operation")
	case count > MaxBatch:
		return fmt.Errorf("%w: there are %d operations, and may be %d", ErrLimit, count, MaxBatch)
	}
	return nil
}

func checkCounter(name string) error {
	switch {
	case name == "":
		return invalid("the counter's name is empty")
	case len(name) > MaxName:
		return fmt.Errorf("%w: the counter's name has %d bytes, and may have %d", ErrLimit, len(name), MaxName)
	}
	return nil
}

// Validate returns the [ErrInvalid] or [ErrLimit] with which any member would refuse an operation, or nil.
func (op *Operation) Validate() error {
	hasOptions := op.Hold != 0 || op.UpTo || op.Limit != 0 || op.Period != Period{}
	switch {
	case op.Type != Spend && op.Type != Deposit && op.Type != Settle:
		return invalid("the type is %.40q, and must be %q, %q or %q", op.Type, Spend, Deposit, Settle)
	case len(op.Key) > MaxKey:
		return fmt.Errorf("%w: the key has %d bytes, and may have %d", ErrLimit, len(op.Key), MaxKey)
	case op.Type != Spend && hasOptions:
		return invalid("only a spend can have a hold, up_to, a limit or a period")
	case op.Type == Settle && (op.Key == "" || op.Counter != "" || op.Amount < 0):
		return invalid("a settlement has the key of its hold, an amount of 0 or more, and no counter")
	case op.Type == Settle:
		return nil
	case op.Amount <= 0:
		return invalid("the amount is %d, and must be above zero", op.Amount)
	case op.Hold < 0 || op.Hold > MaxHold:
		return invalid("a hold lasts up to 365 days")
	case op.Hold > 0 && op.Key == "":
		return invalid("a hold needs an idempotency key, which names it")
	case op.Period == Period{} && op.Limit != 0:
		return invalid("a limit needs a period")
	case op.Period != Period{} && (op.Limit < 1 || op.Limit > MaxLimit):
		return invalid("a period needs a limit from 1 to %d", int64(MaxLimit))
	}
	return checkCounter(op.Counter)
}

// checkAsLine adds the line's key to those of the basket.
func (op *Operation) checkAsLine(keys map[string]bool) error {
	switch {
	case op.Type != Spend || op.UpTo:
		return invalid("all or nothing is only for spends, and none with up_to")
	case op.Key != "" && keys[op.Key]:
		return invalid("two lines have the key %.40q; give each its own", op.Key)
	}
	keys[op.Key] = true
	return op.Validate()
}
