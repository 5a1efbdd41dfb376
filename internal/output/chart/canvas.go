package chart

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	width  = 760
	margin = 16

	ink       = "#1f2328"
	faintInk  = "#59636e"
	gridColor = "#d8dee4"
)

// canvas is the inside of an svg element that is being written. It has a ground of its own, so
// that it reads on a dark page too.
type canvas struct{ bytes.Buffer }

// The letters that fit a line of a title, and of other text. Few are wider than these allow.
const titleLetters, textLetters, lineHeight = 80, 108, 17

// heading writes a title and some notes, and returns how far down they reach.
func (c *canvas) heading(title string, notes ...string) (y int) {
	y = 6
	for _, line := range lines(title, titleLetters) {
		y += lineHeight + 1
		c.add(`<text x="%d" y="%d" font-size="15" font-weight="600">%s</text>`, margin, y, escape(line))
	}
	for _, note := range notes {
		y = c.paragraph(y, faintInk, note)
	}
	return y
}

// paragraph writes text whole, from the line below y, and returns the place of its last line.
func (c *canvas) paragraph(y int, fill, text string) int {
	for _, line := range lines(text, textLetters) {
		y += lineHeight
		c.text(margin, y, "start", fill, line)
	}
	return y
}

// lines breaks text after a space where it can. Nothing is cut from it, as any part of a name may be what tells it from another.
func lines(text string, letters int) (broken []string) {
	for text != "" {
		end, lastSpace, used := 0, 0, 0
		for graphemes := uniseg.NewGraphemes(text); graphemes.Next() && used+graphemes.Width() <= letters; {
			used += graphemes.Width()
			_, end = graphemes.Positions()
			if graphemes.Str() == " " {
				lastSpace = end
			}
		}
		if end < len(text) && lastSpace > 0 {
			end = lastSpace
		}
		broken = append(broken, text[:end])
		text = text[end:]
	}
	return broken
}

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(&c.Buffer, format+"\n", args...) }

// finish returns the element, once its height is known.
func (c *canvas) finish(title string, height int) []byte {
	var whole canvas
	whole.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="system-ui, sans-serif" font-size="12" fill="%s">`, width, height, ink)
	whole.add(`<title>%s</title>`, escape(title))
	whole.rect(0, 0, width, height, "#fff")
	whole.add("%s</svg>", c.Bytes())
	return whole.Bytes()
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

// scale returns part's share of whole, in pixels. Its one product and one quotient
// cannot be fused, so they round alike everywhere.
func scale[T ~int64 | ~float64](part, whole T, pixels int) int {
	return int(math.Round(float64(part) * float64(pixels) / float64(whole)))
}
