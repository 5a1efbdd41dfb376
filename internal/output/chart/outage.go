package chart

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// styles differ in dash and marker as well as colour. The markers are hollow, so
// that lines which coincide still show.
var styles = [...]struct{ color, dash, marker string }{
	{"#000000", "none", "m-5 -5h10v10h-10z"},
	{"#0072b2", "8 4", "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0"},
	{"#d55e00", "none", "m0 -7l7 7l-7 7l-7 -7z"},
	{"#009e73", "2 3", "m0 -6l6 10h-12z"},
	{"#a64d85", "10 3 2 3", "m0 6l6 -10h-12z"},
	{"#946200", "4 4", "m-5 -5l10 10m0 -10l-10 10"},
	{"#59636e", "14 4", "m-7 0h14m-7 -7v14"},
}

const (
	plotLeft, plotTop = 72, 64
	plotWidth         = 640
	plotHeight        = 260
	legendSpacing     = 20
	million           = 1_000_000
)

// Outage draws what each row loses against the length of an outage. It returns
// nil if the scenario has no room for one.
func Outage(ctx context.Context, r *compare.Report) (*Chart, error) {
	const title = "Another experiment: sales lost to one partition, as it lasts longer"
	o, err := r.Outage(ctx)
	if o == nil {
		return nil, err
	}
	note := fmt.Sprintf("%s, with its outages replaced by a partition at %s: %s", r.Scenario, quantity.FormatDuration(o.At), o.Sides)
	return &Chart{"outage.svg", title, drawLines(o, title, note)}, nil
}

func drawLines(o *compare.Outage, title, note string) []byte {
	const bottom, legendTop = plotTop + plotHeight, plotTop + plotHeight + 62
	c := newCanvas(legendTop+len(o.Series)*legendSpacing, title, note)
	end := o.Lengths[len(o.Lengths)-1]
	lowest, highest := int64(0), int64(million/10_000)
	for _, s := range o.Series {
		for _, share := range s.Shares {
			highest = max(highest, int64(math.Ceil(share*million)))
			if !s.Oversells { // which would flatten the others
				lowest = min(lowest, int64(math.Floor(share*million)))
			}
		}
	}
	step := roundStep(highest-lowest, 6)
	lowest = (lowest - step + 1) / step * step
	highest = (highest + step - 1) / step * step
	y := func(parts int64) int { return bottom - scale(parts-lowest, highest-lowest, plotHeight) }
	for parts := lowest; parts <= highest; parts += step {
		c.line(plotLeft, y(parts), plotLeft+plotWidth, y(parts), gridColor)
		c.text(plotLeft-10, y(parts)+4, "end", faintInk, strconv.FormatFloat(float64(parts)/(million/100), 'f', -1, 64)+"%")
	}
	c.timeAxis(plotLeft, bottom, plotWidth, end)
	c.text(plotLeft+plotWidth/2, bottom+38, "middle", ink, "length of the outage")
	c.add(`<text transform="translate(%d %d) rotate(-90)" text-anchor="middle">%s</text>`, margin, plotTop+plotHeight/2, "share of the units lost")
	for i, s := range o.Series {
		var points [][2]int
		for j, share := range s.Shares {
			points = append(points, [2]int{plotLeft + scale(o.Lengths[j], end, plotWidth), y(max(int64(math.Round(share*million)), lowest))})
		}
		if len(points) > 0 {
			c.series(i, points, points)
		}
	}
	c.linesLegend(o, legendTop)
	return c.finish()
}

// linesLegend lists the lines in the order in which they end.
func (c *canvas) linesLegend(o *compare.Outage, top int) {
	order := make([]int, len(o.Series))
	for i := range order {
		order[i] = i
	}
	last := func(i int) float64 {
		if shares := o.Series[i].Shares; len(shares) == len(o.Lengths) {
			return shares[len(shares)-1]
		}
		return -1
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(last(b), last(a)) })
	for place, i := range order {
		y := top + place*legendSpacing
		label := shorten(o.Series[i].Name, 64)
		if o.Series[i].Oversells {
			label += " (oversold; not drawn below the axis)"
		}
		if len(o.Series[i].Shares) < len(o.Lengths) {
			label += " (cut short)"
		}
		c.series(i, [][2]int{{margin, y}, {margin + 40, y}}, [][2]int{{margin + 20, y}})
		c.text(margin+46, y+4, "start", ink, label)
	}
}

func (c *canvas) series(i int, line, markers [][2]int) {
	// Past the last style, each dash goes with another marker.
	style := styles[i%len(styles)]
	marker := styles[(i+i/len(styles))%len(styles)].marker
	var points, shapes string
	for _, p := range line {
		points += fmt.Sprintf(" %d,%d", p[0], p[1])
	}
	for _, p := range markers {
		shapes += fmt.Sprintf("M%d %d%s", p[0], p[1], marker)
	}
	c.add(`<g fill="none" stroke="%s" stroke-width="1.5"><polyline points="%s" stroke-dasharray="%s"/><path d="%s"/></g>`,
		style.color, points[1:], style.dash, shapes)
}
