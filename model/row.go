package model

import (
	"math/bits"
	"slices"
)

// row is what one identity has done, as far as a view knows. Beside its cells it
// keeps running sums, so that balances and overflow checks take constant time.
type row struct {
	owner            ID
	spent, deposited int64
	grants           []grant // by receiver; no total is zero

	balance      int64
	depositsLeft int64 // what it may still deposit
	outflowLeft  int64 // what it may still spend or grant
}

type grant struct {
	to    ID
	total int64
}

// grantIndex halves a long row, but walks the last few grants, which is faster.
func (r *row) grantIndex(to ID) (int, bool) {
	grants, i := r.grants, 0
	for width := len(grants); width > 4; width /= 2 {
		if grants[i+width/2].to < to {
			i += width / 2
		}
	}
	for ; i < len(grants); i++ {
		if grants[i].to >= to {
			return i, grants[i].to == to
		}
	}
	return i, false
}

func (r *row) grantedTo(to ID) int64 {
	if i, found := r.grantIndex(to); found {
		return r.grants[i].total
	}
	return 0
}

// rows is a view's rows. An initial identity has none until a cell names it.
type rows struct {
	list []*row // in order of owner
	// first has a bit for each owner below 64 that is listed. The bits below it give its place.
	first uint64
}

func (rs *rows) index(owner ID) (int, bool) {
	if bit := uint64(1) << uint(owner); bit != 0 {
		return bits.OnesCount64(rs.first & (bit - 1)), rs.first&bit != 0
	}
	list, i := rs.list, 0
	for end := len(list); i < end; {
		if middle := (i + end) >> 1; list[middle].owner < owner {
			i = middle + 1
		} else {
			end = middle
		}
	}
	return i, i < len(list) && list[i].owner == owner
}

func (rs *rows) find(owner ID) *row {
	// A view that has heard of everyone has each row at its owner's index.
	if uint(owner) < uint(len(rs.list)) && rs.list[owner].owner == owner {
		return rs.list[owner]
	}
	return rs.search(owner)
}

func (rs *rows) search(owner ID) *row {
	if i, found := rs.index(owner); found {
		return rs.list[i]
	}
	return nil
}

func (rs *rows) add(r *row) {
	i, _ := rs.index(r.owner)
	rs.list = slices.Insert(rs.list, i, r)
	rs.first |= 1 << uint(r.owner)
}

// clone makes three allocations, however many rows there are.
func (rs *rows) clone() rows {
	count := 0
	for _, r := range rs.list {
		count += len(r.grants)
	}
	cloned := make([]*row, len(rs.list))
	copies := make([]row, len(rs.list))
	grants := make([]grant, 0, count)
	for i, r := range rs.list {
		grants = append(grants, r.grants...)
		copies[i] = *r
		cloned[i] = &copies[i]
		copies[i].grants = slices.Clip(grants)
		grants = grants[len(grants):]
	}
	return rows{cloned, rs.first}
}

func (b *Budgets) emptyRow(owner ID) row {
	budget, allowance := b.of(owner), b.allowance(owner)
	return row{owner: owner, balance: budget, depositsLeft: allowance, outflowLeft: budget + allowance}
}

// row is rows.find, with a short cut to the row that is read most.
func (s *EscrowState) row(owner ID) *row {
	if owner == s.self {
		return s.own
	}
	return s.rows.find(owner)
}

func (s *EscrowState) ensure(owner ID) *row {
	if r := s.rows.find(owner); r != nil {
		return r
	}
	r := s.budgets.emptyRow(owner)
	s.rows.add(&r)
	return &r
}

func (s *EscrowState) addSpent(r *row, amount int64) {
	r.spent += amount
	r.balance -= amount
	r.outflowLeft -= amount
	s.net -= amount
}

func (s *EscrowState) addDeposited(r *row, amount int64) {
	r.deposited += amount
	r.balance += amount
	r.depositsLeft -= amount
	s.net += amount
}

func (s *EscrowState) addGranted(r *row, to ID, amount int64) {
	i, found := r.grantIndex(to)
	if !found {
		r.grants = slices.Insert(r.grants, i, grant{to: to})
	}
	r.grants[i].total += amount
	r.balance -= amount
	r.outflowLeft -= amount
	s.ensure(to).balance += amount
}
