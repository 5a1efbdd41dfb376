package chart

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"strings"
)

const (
	width  = 760
	margin = 16

	ink       = "#1f2328"
	faintInk  = "#59636e"
	gridColor = "#d8dee4"
)

// canvas is an svg element that is being written. It has a ground of its own, so
// that it reads on a dark page too.
type canvas struct{ bytes.Buffer }

func newCanvas(height int, title, note string) *canvas {
	c := &canvas{}
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="system-ui, sans-serif" font-size="12" fill="%s">`, width, height, ink)
	c.add(`<title>%s</title>`, escape(title+" ("+note+")"))
	c.rect(0, 0, width, height, "#fff")
	c.add(`<text x="%d" y="24" font-size="15" font-weight="600">%s</text>`, margin, escape(shorten(title, 80)))
	c.text(margin, 42, "start", faintInk, shorten(note, 115))
	return c
}

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(&c.Buffer, format+"\n", args...) }

func (c *canvas) finish() []byte {
	c.add("</svg>")
	return c.Bytes()
}

func (c *canvas) rect(x, y, w, h int, fill string) {
	c.add(`<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`, x, y, w, h, fill)
}

func (c *canvas) line(x1, y1, x2, y2 int, stroke string) {
	c.add(`<path d="M%d %dL%d %d" stroke="%s"/>`, x1, y1, x2, y2, stroke)
}

func (c *canvas) text(x, y int, anchor, fill, text string) {
	c.add(`<text x="%d" y="%d" text-anchor="%s" fill="%s">%s</text>`, x, y, anchor, fill, escape(text))
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // writes to memory do not fail
	return escaped.String()
}

// shorten cuts the middle, since names that begin alike mostly differ at the end.
func shorten(text string, letters int) string {
	if runes := []rune(text); len(runes) > letters {
		return string(runes[:letters/2]) + "…" + string(runes[len(runes)-(letters-1)/2:])
	}
	return text
}

// scale returns part's share of whole, in pixels. Its one product and one quotient
// cannot be fused, so they round alike everywhere.
func scale[T ~int64 | ~float64](part, whole T, pixels int) int {
	return int(math.Round(float64(part) * float64(pixels) / float64(whole)))
}
