package quantity

import (
	"math"
	"math/big"
	"strings"
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "1.5s": 1500 * time.Millisecond, ".5ms": 500_000, "10 ms": 10 * time.Millisecond, "1_000µs": time.Millisecond,
		"2h30m": 150 * time.Minute, "2 Hours 30 min": 150 * time.Minute, "7d": 7 * Day, "1w": 7 * Day, "-1m5s": -65 * time.Second,
		"0.1d": 144 * time.Minute, "9223372036854775807ns": math.MaxInt64,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
		if got, err := ParseDuration(FormatDuration(want)); got != want || err != nil {
			t.Errorf("%q: got %v, %v", FormatDuration(want), got, err)
		}
	}
	for _, text := range []string{"", "5", "s", "1M", "1h30", "1,5s", "1y", "--1s", "1h-5m", "0.5ns", "300000d", "100000d100000d", "1:30"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestRates(t *testing.T) {
	for text, want := range map[string]string{
		"50/s": "50/s", "450 / min": "450/m", "3/10s": "3/10s", "2.5/s": "5/2s", "0.001/ms": "1/s", "1 per day": "1/d", "1e3/1h": "1000/h",
		"50": "", "/s": "", "1/0s": "", "1/-1s": "", "1/2": "", "1e-30/s": "", "0.000000007/w": "",
	} {
		got := ""
		if count, per, err := ParseRate(text); err == nil {
			got = FormatRate(count, per)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestShares(t *testing.T) {
	for text, want := range map[string]string{
		"0.01": "1%", "1 %": "1%", "1": "100%", "0.07": "7%", "-2.5%": "-2.5%", "1e-9": "0.0000001%",
		"1e-10": "", "%": "", "1,5%": "", "1e30": "", ".inf": "",
	} {
		got := ""
		if share, err := ParseShare(text); err == nil {
			got = FormatShare(share)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCells(t *testing.T) {
	// Each text has its reading for an unknown mark, a point, a comma and a likely point.
	for text, want := range map[string]string{
		"12":        "12 12 12 12",
		"12.5":      "12.5 12.5 no 12.5",
		"12,5":      "12.5 no 12.5 12.5",
		"0,125":     "0.125 no 0.125 0.125",
		"1.234":     "no 1.234 1234 1.234",
		"-1,234":    "no -1234 -1.234 no",
		"1234.567":  "1234.567 1234.567 no 1234.567",
		"1,234,567": "1234567 1234567 no 1234567",
		"1.234,5":   "1234.5 no 1234.5 1234.5",
		"1'234.5":   "1234.5 1234.5 no 1234.5",
		"1 234":     "1234 1234 1234 1234",
		"(3)":       "-3 -3 -3 -3",
		"3-":        "-3 -3 -3 -3",
		"−3":        "-3 -3 -3 -3",
		"1.5E+3":    "1500 1500 no 1500",
		"(-3)":      "no no no no",
		"1 2":       "no no no no",
		"1,2,3":     "no no no no",
		"$5":        "no no no no",
		"":          "no no no no",
	} {
		var got []string
		for mark := range LikelyPoint + 1 {
			got = append(got, "no")
			if d, err := ParseCell(text, mark); err == nil {
				thousandths, _ := d.Times(1000)
				got[mark] = formatScaled(thousandths, 1000)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// FuzzDecimal compares with exact rationals.
func FuzzDecimal(f *testing.F) {
	for _, text := range []string{"0", "-1_000.50", "1e18", "9223372036854775807", "9223372036854775808", "1.0000000000000000000001", "5e-324", "1324327145.123456789"} {
		f.Add(text, int64(1))
		f.Add(text, int64(Billion))
	}
	f.Fuzz(func(t *testing.T, text string, unit int64) {
		d, ok := ParseDecimal(text)
		if !ok || unit <= 0 {
			return
		}
		exact, ok := new(big.Rat).SetString(strings.NewReplacer("_", "", "−", "-").Replace(text))
		if !ok {
			t.Fatalf("%q is no number", text)
		}
		exact.Mul(exact, big.NewRat(unit, 1))
		want := new(big.Int).Quo(exact.Num(), exact.Denom())
		got, fit := d.Times(unit)
		if d.cut && fit != Exact {
			return // digits beyond the nineteenth are ignored
		}
		if fits := want.BitLen() < 64; fits != (fit != Overflow) || fits && (got != want.Int64() || exact.IsInt() != (fit == Exact)) {
			t.Fatalf("%s × %d: got %d, fit %d, want %v", text, unit, got, fit, exact)
		}
	})
}
