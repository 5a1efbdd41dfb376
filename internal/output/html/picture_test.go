package html

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

var update = flag.Bool("update", false, "take the README's pictures again")

// TestPicture opens the failure that the README shows. With -update, it photographs it.
func TestPicture(t *testing.T) {
	repo := filepath.Join("..", "..", "..")
	sc, err := scenario.Load(filepath.Join(repo, "testdata", "shrunk", "naive-lww-floor.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	p := open(t, timelineOfRun(t, sc, sim.Options{Seed: 1}).html(t, pageCapacity))
	if p.shows("#inspector h2", "floor breaks"); !*update {
		return
	}
	// Only what can be read without a pointer is kept.
	ask[bool](p, `
		for (const part of document.querySelectorAll("#overview, nav, aside")) part.hidden = true;
		Object.assign(document.body.style, {gridTemplateColumns: "100%%", minHeight: 0, border: "1px solid var(--rule)"});
		document.querySelector("main").style.paddingTop = "8px";
		true`)
	defer p.do(preferring(""))
	for _, scheme := range []string{"light", "dark"} {
		p.do(preferring(scheme), chromedp.EmulateViewport(860, 490, chromedp.EmulateScale(2)))
		p.do()
		shot, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		if err == nil {
			err = atomicfile.WriteBytes(filepath.Join(repo, "docs", "failure-"+scheme+".png"), withPalette(t, shot))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func preferring(scheme string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	})
}

// withPalette makes a PNG much smaller, by keeping only its commonest colours.
func withPalette(t *testing.T, file []byte) []byte {
	full, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	uses := map[color.Color]int{}
	for y := range full.Bounds().Dy() {
		for x := range full.Bounds().Dx() {
			uses[full.At(x, y)]++
		}
	}
	palette := slices.SortedFunc(maps.Keys(uses), func(a, b color.Color) int {
		return cmp.Or(uses[b]-uses[a], cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
	small := image.NewPaletted(full.Bounds(), palette[:min(len(palette), 256)])
	draw.Draw(small, small.Rect, full, image.Point{}, draw.Src)
	var out bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&out, small); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}
