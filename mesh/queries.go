package mesh

import (
	"context"

	"github.com/escrowsim/escrowsim/internal/member"
)

// MaxPage is the highest limit that a list takes.
const MaxPage = 1000

// Status is one member's view of a counter.
type Status struct {
	// Value is its estimate of what all members could still spend. It lags by about
	// [Config.GossipEvery], and by more in an outage.
	Value int64
	// Local is what it holds, and can spend alone.
	Local int64
}

// Status returns this member's view of a counter, without asking another. It never returns [ErrUnknown].
func (m *Member) Status(ctx context.Context, counter string) (Status, error) {
	return m.QuotaStatus(ctx, counter, Period{})
}

// QuotaStatus is Status for the current period of a quota, under the highest limit that this member
// has heard of in it. Until it has heard of any, all is 0.
func (m *Member) QuotaStatus(ctx context.Context, name string, period Period) (Status, error) {
	if err := checkCounter(name); err != nil {
		return Status{}, err
	}
	r := m.do(ctx, member.Request{Kind: member.Status, Name: name, Period: period.period})
	return Status{r.Value, r.Local}, r.Err
}

// CounterStatus is a counter in a list.
type CounterStatus struct {
	Name string
	Status
}

// Counters lists up to limit of the counters that have had a deposit and whose names have a prefix, in order of
// their bytes, from after a name. next is the name after which to go on, or "" at the end. Quotas are not listed.
func (m *Member) Counters(ctx context.Context, prefix, after string, limit int) (page []CounterStatus, next string, err error) {
	rows, next, err := m.list(ctx, member.Request{Kind: member.List, Name: prefix, After: after}, limit)
	for _, row := range rows {
		page = append(page, CounterStatus{row.Counter, Status{row.Value, row.Local}})
	}
	return page, next, err
}

// Stranded is what a member's folder that is gone had of a counter, as this member last heard.
type Stranded struct {
	// Life says which of the member's folders it was, counted from 1.
	Member  string
	Life    int
	Counter string
	// Held is lost to the cluster, but the folder may have spent some of it unheard. Spent includes
	// holds, and Deposited what they gave back.
	Held, Spent, Deposited int64
}

// Stranded lists that as Counters does. A page ends with the last row of a counter, and so may pass the limit.
func (m *Member) Stranded(ctx context.Context, after string, limit int) (page []Stranded, next string, err error) {
	rows, next, err := m.list(ctx, member.Request{Kind: member.ListStranded, After: after}, limit)
	for _, row := range rows {
		page = append(page, Stranded{row.Member, row.Life, row.Counter, row.Value, row.Spent, row.Deposited})
	}
	return page, next, err
}

// list takes several rounds if the rows are far apart.
func (m *Member) list(ctx context.Context, request member.Request, limit int) (rows []member.Row, next string, err error) {
	if limit < 1 || limit > MaxPage {
		return nil, "", invalid("the limit is %d, and must be from 1 to %d", limit, MaxPage)
	}
	for {
		request.Amount = int64(limit - len(rows))
		r := m.do(ctx, request)
		if r.Err != nil {
			return nil, "", r.Err
		}
		rows = append(rows, r.Rows...)
		if r.Next == "" || len(rows) >= limit {
			return rows, r.Next, nil
		}
		request.After = r.Next
	}
}
