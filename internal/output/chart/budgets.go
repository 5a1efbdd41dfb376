package chart

import (
	"context"
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
)

const (
	maxStrips   = 8 // keeps a large cluster's chart on one screen
	slotWidth   = 2
	stripsLeft  = width - margin - 8 - compare.Slots*slotWidth
	stripHeight = 44
	minLabelGap = 8

	budgetColor = "#0b5cad"
	cutOffColor = "#fbe3b5"
	failedColor = "#b3261e"
)

// Budgets draws what each replica of a row held during the first seed, in a strip
// for each and on one scale.
func Budgets(ctx context.Context, r *compare.Report, row int) (Chart, error) {
	b, err := r.Budgets(ctx, row, maxStrips)
	if err != nil {
		return Chart{}, err
	}
	title := "Budget per replica: " + r.Rows[row].Label
	note := fmt.Sprintf("%s, seed %d", r.Scenario, r.FirstSeed)
	if b.Counter != "" {
		note += "; the counter with the most orders, " + b.Counter
	}
	if b.Replicas > maxStrips {
		note += fmt.Sprintf("; %d of %d replicas: any leader, and those with the most demand", maxStrips, b.Replicas)
	}
	if b.CutShort {
		note += "; cut short by a limit"
	}
	c := &canvas{}
	y := c.heading(title, note, whyEmpty(&r.Rows[row])) + 20
	c.budgetsLegend(y)
	y += 10
	low, high := int64(0), int64(1)
	for _, strip := range b.Busiest {
		for _, slot := range strip.Slots {
			low = min(low, slot.Value)
			high = max(high, slot.Value)
		}
	}
	step := roundStep(high, 10)
	high = (high + step - 1) / step * step
	for _, strip := range b.Busiest {
		y = c.paragraph(y, ink, strip.Name) + 6
		c.strip(strip, y, low, high)
		y += stripHeight + 9
	}
	c.timeAxis(stripsLeft, y+6, compare.Slots*slotWidth, b.End)
	return Chart{fileName(r, row), title, c.finish(title+" ("+note+")", y+36)}, nil
}

// whyEmpty explains the strips of a design that keeps units where no replica can spend them on its own.
func whyEmpty(row *compare.Row) string {
	switch entry := row.Candidate().Entry(); {
	case entry.Name == "lease":
		return "Only leases are drawn. The rest of the counter is in a pool, from which a majority of the voters hands them out."
	case entry.Pooled:
		return "Every line is at 0, since no replica holds a budget: the whole counter is in a pool, and a majority of the voters decides each spend. The marks show when that failed."
	case len(row.Candidate().Keepers()) > 0:
		return "Only the leader holds anything. The others are at 0, and send it every spend."
	}
	return ""
}

func (c *canvas) budgetsLegend(y int) {
	c.add(`<path d="M%d %dh22" stroke="%s" stroke-width="2"/>`, margin, y, budgetColor)
	c.text(margin+28, y+4, "start", ink, "what it could spend")
	c.rect(186, y-6, 22, 12, cutOffColor)
	c.text(214, y+4, "start", ink, "cut off")
	c.hatch(280, y-6, 22, 12)
	c.text(308, y+4, "start", ink, "down or paused")
	c.rect(428, y-2, 22, 5, failedColor)
	c.text(456, y+4, "start", ink, "spends failed while enough existed")
}

func (c *canvas) hatch(x, y, w, h int) {
	c.add(`<path d="M%d %dv%d" stroke="%s" stroke-width="%d" stroke-dasharray="1 3"/>`, x+w/2, y, h, faintInk, w)
}

func (c *canvas) strip(s compare.History, top int, low, high int64) {
	y := func(value int64) int { return top + scale(high-value, high-low, stripHeight) }
	eachSpan(s.Slots, func(s compare.Slot) bool { return s.CutOff }, func(x, w int) { c.rect(x, top, w, stripHeight, cutOffColor) })
	eachSpan(s.Slots, func(s compare.Slot) bool { return s.Down }, func(x, w int) { c.hatch(x, top, w, stripHeight) })
	eachSpan(s.Slots, func(s compare.Slot) bool { return s.Failed }, func(x, w int) { c.rect(x, top+stripHeight+4, w, 5, failedColor) })
	for _, value := range []int64{high, 0} {
		c.line(stripsLeft, y(value), stripsLeft+compare.Slots*slotWidth, y(value), gridColor)
	}
	c.text(stripsLeft-6, top+8, "end", faintInk, shortAmount(high))
	c.text(stripsLeft-6, max(y(0), top+20), "end", faintInk, "0")
	if y(low) >= y(0)+minLabelGap {
		c.text(stripsLeft-6, y(low)+4, "end", faintInk, shortAmount(low))
	}

	var path strings.Builder
	last := y(s.Slots[0].Value)
	fmt.Fprintf(&path, "M%d %d", stripsLeft, last)
	for i, slot := range s.Slots {
		if next := y(slot.Value); next != last {
			fmt.Fprintf(&path, "H%dV%d", stripsLeft+i*slotWidth, next)
			last = next
		}
	}
	c.add(`<path d="%sH%d" fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round"/>`, &path, stripsLeft+len(s.Slots)*slotWidth, budgetColor)
}

// eachSpan calls draw with the place and width of each run of marked slots.
func eachSpan(slots []compare.Slot, marked func(compare.Slot) bool, draw func(x, w int)) {
	for end := 0; end < len(slots); end++ {
		start := end
		for end < len(slots) && marked(slots[end]) {
			end++
		}
		if end > start {
			draw(stripsLeft+start*slotWidth, (end-start)*slotWidth)
		}
	}
}
