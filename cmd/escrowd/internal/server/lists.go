package server

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/escrowsim/escrowsim/mesh"
)

// page is the part of a list that a query asks for.
type page struct {
	prefix, after string
	limit         int
}

// parsePage takes an empty parameter for one that is left out.
func parsePage(values url.Values) (_ page, err error) {
	p := page{prefix: values.Get("prefix"), after: values.Get("after"), limit: mesh.MaxPage}
	if text := values.Get("limit"); text != "" {
		p.limit, err = strconv.Atoi(text)
	}
	if err != nil || p.limit < 1 {
		return page{}, fmt.Errorf("the limit must be a whole number from 1 to %d", mesh.MaxPage)
	}
	return p, nil
}

type counterRow struct {
	Name string `json:"name"`
	view
}

type counterPage struct {
	Counters []counterRow `json:"counters"`
	Next     string       `json:"next"`
}

func (h *handler) counters(r *request, _ string) answer {
	p, err := parsePage(r.query)
	if err != nil {
		return invalid(err.Error())
	}
	ctx := h.deadlines.next()
	found, next, err := h.member.Counters(ctx, p.prefix, p.after, p.limit)
	if err != nil {
		return outcome(err, "")
	}
	rows := make([]counterRow, len(found))
	for i, c := range found {
		rows[i] = counterRow{c.Name, view{c.Value, c.Local}}
	}
	return reply(http.StatusOK, counterPage{rows, next})
}

type strandedRow struct {
	Member    string `json:"member"`
	Life      int    `json:"life"`
	Counter   string `json:"counter"`
	Held      int64  `json:"held"`
	Spent     int64  `json:"spent"`
	Deposited int64  `json:"deposited"`
}

type strandedPage struct {
	Stranded []strandedRow `json:"stranded"`
	Next     string        `json:"next"`
}

func (h *handler) stranded(r *request, _ string) answer {
	p, err := parsePage(r.query)
	if err != nil {
		return invalid(err.Error())
	}
	ctx := h.deadlines.next()
	found, next, err := h.member.Stranded(ctx, p.after, p.limit)
	if err != nil {
		return outcome(err, "")
	}
	rows := make([]strandedRow, len(found))
	for i, s := range found {
		rows[i] = strandedRow{s.Member, s.Life, s.Counter, s.Held, s.Spent, s.Deposited}
	}
	return reply(http.StatusOK, strandedPage{rows, next})
}
