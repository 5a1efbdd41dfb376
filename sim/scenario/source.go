package scenario

import "time"

// Source says what was read from one data file.
type Source struct {
	File string `json:"file"`
	// Kind is "matrix", "list", "graphml", "dot", "orders", "stock" or "incidents".
	Kind string `json:"kind"`
	// Nodes counts those in a network file, and Links those taken from it.
	Nodes int `json:"nodes,omitempty"`
	Links int `json:"links,omitempty"`
	// RowsKept and RowsSkipped count a table's rows below its header, but for blank ones.
	RowsKept    int `json:"rows_kept"`
	RowsSkipped int `json:"rows_skipped"`
	// Skipped splits the skipped rows by reason. Orders have "where", "except", "negative", "zero", "past duration",
	// "no order", "no amount", "no time" and "no counter". Stock has "where", "except", "no amount", "no counter" and "no stock".
	// Incidents have "where", "except", "no replica", "no length" and "no incident".
	Skipped []RowCount `json:"skipped,omitempty"`
	// Start is the time cell of the earliest order, as the file spells it, and
	// Span is the time from there to the last order kept. For incidents, they cover the whole log.
	Start string        `json:"start,omitempty"`
	Span  time.Duration `json:"span_ns,omitempty"`
	// From and Until are the dates of that span as they were understood, if the times are dates.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Demand has an entry for each replica, in order.
	Demand []Demand `json:"demand,omitempty"`
	// Otherwise lists the values that fell to otherwise, most frequent first.
	Otherwise []RowCount `json:"otherwise,omitempty"`
	// Counters and Baskets count those of the rows that are kept.
	Counters int `json:"counters,omitempty"`
	Baskets  int `json:"baskets,omitempty"`
}

// setDates takes that of Start, which is zero for none.
func (s *Source) setDates(from time.Time) {
	if !from.IsZero() {
		s.From = from
		s.Until = from.Add(s.Span)
	}
}

// skip adds the counts that are not zero to those of skipped rows.
func (s *Source) skip(counts ...RowCount) {
	for _, count := range counts {
		if count.Rows > 0 {
			s.Skipped = append(s.Skipped, count)
			s.RowsSkipped += count.Rows
		}
	}
}

// RowCount is how many rows of a table have something in common.
type RowCount struct {
	Value string `json:"value"`
	Rows  int    `json:"rows"`
}

// Demand is what one file of orders asks of one replica.
type Demand struct {
	Replica      string `json:"replica"`
	Spends       int    `json:"spends"`
	SpendUnits   int64  `json:"spend_units"`
	Deposits     int    `json:"deposits"`
	DepositUnits int64  `json:"deposit_units"`
}
