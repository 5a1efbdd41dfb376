package chart

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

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
	plotWidth         = 440
	legendSpacing     = 22
	million           = 1_000_000
)

// Outage draws what fails in each row against the length of an outage. It returns
// nil if the scenario has no room for one.
func Outage(ctx context.Context, r *compare.Report) (*Chart, error) {
	const title, mostNamed = "Refusals against the length of the outage", 3
	o, err := r.Outage(ctx)
	if o == nil {
		return nil, err
	}
	cutOff := strings.Join(o.CutOff, ", ")
	if len(o.CutOff) > mostNamed {
		cutOff = fmt.Sprintf("%d replicas", len(o.CutOff))
	}
	note := fmt.Sprintf("%s, with no outage but %s cut off at %s", r.Scenario, cutOff, quantity.FormatDuration(o.At))
	return &Chart{"outage.svg", title, drawLines(o, title, note)}, nil
}

// drawLines lists the lines in its legend in the order in which they end.
func drawLines(o *compare.Outage, title, note string) []byte {
	plotHeight := max(260, len(o.Series)*legendSpacing)
	bottom, end := plotTop+plotHeight, o.Lengths[len(o.Lengths)-1]
	c := newCanvas(bottom+48, title, note)
	highest := int64(million / 1000)
	for _, s := range o.Series {
		highest = max(highest, int64(math.Ceil(slices.Max(s.Shares)*million)))
	}
	step := roundStep(highest, 6)
	highest = (highest + step - 1) / step * step
	for parts := int64(0); parts <= highest; parts += step {
		y := bottom - scale(parts, highest, plotHeight)
		c.line(plotLeft, y, plotLeft+plotWidth, y, gridColor)
		c.text(plotLeft-10, y+4, "end", faintInk, strconv.FormatFloat(float64(parts)/(million/100), 'f', -1, 64)+"%")
	}
	c.timeAxis(plotLeft, bottom, plotWidth, end)
	c.text(plotLeft+plotWidth/2, bottom+38, "middle", ink, "length of the outage")
	c.add(`<text transform="translate(%d %d) rotate(-90)" text-anchor="middle">%s</text>`,
		margin+4, plotTop+plotHeight/2, "units avoidably refused or unanswered")

	order := make([]int, len(o.Series))
	for i, s := range o.Series {
		var points [][2]int
		for j, share := range s.Shares {
			points = append(points, [2]int{plotLeft + scale(o.Lengths[j], end, plotWidth), bottom - scale(share*million, float64(highest), plotHeight)})
		}
		c.series(i, points, points)
		order[i] = i
	}
	last := func(i int) float64 { return o.Series[i].Shares[len(o.Lengths)-1] }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(last(b), last(a)) })
	for place, i := range order {
		x, y, label := plotLeft+plotWidth+20, plotTop+8+place*legendSpacing, shorten(o.Series[i].Name, 28)
		if remark := "oversells"; o.Series[i].Oversells {
			label = shorten(label, 25-len(remark)) + " (" + remark + ")"
		}
		c.series(i, [][2]int{{x, y}, {x + 40, y}}, [][2]int{{x + 20, y}})
		c.text(x+46, y+4, "start", ink, label)
	}
	return c.finish()
}

func (c *canvas) series(i int, line, markers [][2]int) {
	// Past the last style, each dash goes with another marker.
	style, marker := styles[i%len(styles)], styles[(i+i/len(styles))%len(styles)].marker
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
