package timestamp

import (
	"strings"
	"testing"
	"time"
)

var spellings = []string{
	"2011-12-19 20:39:00", "2011-12-19T20:39Z", "2011-12-19T21:39:00.000+01:00", "2011-12-19 15:39:00-05", "2011-12-19 15:39:00.0-05",
	"2011-12-20 02:09:00 +0530", "2011-12-19 20:39:00 UTC", "2011-12-19 20:39:00,000", "2011/12/19 20:39", "20111219203900",
	"12/19/2011 8:39 PM", "12/19/2011, 8:39:00\u202fPM", "12/19/11 20:39", "19.12.2011 20:39", "19-12-2011 20:39:00", "Mon 19/12/2011 20:39",
	"19-Dec-11 20:39", "19 Dec 2011 20:39:00", "Dec 19, 2011 8:39 PM", "December 19, 2011 at 8:39 PM", "Mon, 19 Dec 2011 20:39:00 GMT",
	"Mon Dec 19 20:39:00 2011", "19/Dec/2011:21:39:00 +0100",
	"2011年12月19日 20時39分", "2011/12/19 午後8:39", "2011. 12. 19. 오후 8:39:00", "2011-12-19 8:39 오후", "19.12.2011 20.39", "19/12/2011 20h39",
	"Mo, 19.12.2011 20:39 Uhr", "12/19/2011 8:39 p.m.", "19-DEC-11 08.39.00.000000 PM", "19DEC11:20:39:00", "20:39 19-12-2011", "201112192039",
	"20111219 203900", "19th of December 2011, 8:39pm", "2011-12-19\u00a020:39", "2011-12-19 21:39 GMT+1", "2011-12-19 15:39:00 -0500 EST",
	"Mon Dec 19 2011 21:39:00 GMT+0100 (Central European Time)", "2011-12-19T21:39+01:00[Europe/Paris]", "Mon Dec 19 15:39:00 -0500 2011",
	"1324327140", "1324327140,0", "1324327140000", "1324327140000000", "1324327140000000000",
}

func TestSpellingsOfOneTime(t *testing.T) {
	want := time.Date(2011, 12, 19, 20, 39, 0, 0, time.UTC).UnixNano()
	for _, text := range spellings {
		if got, mistake := new(Column).Read(text); got != want || mistake != nil {
			t.Errorf("%q: got %v, %v", text, time.Unix(0, got).UTC(), mistake)
		}
	}
}

func TestLayoutsAtManyTimes(t *testing.T) {
	for _, layout := range []string{
		time.DateTime, time.RFC3339, time.RFC1123Z, "1/2/2006 3:04:05 PM", "01/02/06 15:04:05",
		"2006-01-02 15:04:05.000-07", "02-Jan-2006 15:04:05", "Jan 2, 2006 3:04:05 PM",
		"2006-01-02 03:04:05 PM -07:00", "2006-01-02 3:04:05pm", "2 Jan 2006 3:04:05 PM", "2 January 2006 15:04:05",
		"02-Jan-06 03:04:05 PM", "Monday, January 2, 2006 3:04:05 PM", "2006.01.02 15:04:05", time.ANSIC,
	} {
		zone := time.UTC
		if strings.Contains(layout, "07") {
			zone = time.FixedZone("", -5*3600)
		}
		for i := range int64(1000) {
			want := time.Unix(1_000_000_000+i*700_001, 0).In(zone)
			got, mistake := (&Column{Style: MonthFirst}).Read(want.Format(layout))
			if mistake != nil || got != want.UnixNano() {
				t.Errorf("%q: got %v, %v", want.Format(layout), time.Unix(0, got).In(zone), mistake)
				break
			}
		}
	}
}

func TestWhatCouldBeMisreadIsRefused(t *testing.T) {
	for cells, want := range map[string]string{
		"12/19/2011 8 PM":          "is not a time",
		"2011-02-30":               "is not a time",
		"08:12:05":                 "has no date",
		"11-12-09":                 "may have the year first or last",
		"Dec 19":                   "is not a time",
		"0211-12-19":               "is not in the years",
		"24年3月1日":                  "may have the year first or last",
		"2011-12-19 8:39 ip.":      "is not a time",
		"2011-12-19 8:39 CH":       "is not a time",
		"2011-12-19 20:39 AM":      "is not a time",
		"2011-12-19 24:39":         "is not a time",
		"2011-12-19-05:00":         "is not a time",
		"2011-12-19 08:39 - 09:00": "is not a time",
		"3/13/2024 9:15 AM EST|3/13/2024 6:16 AM PST":                     "is a date in PST, and the rows above hold a date in EST",
		"2024-03-01 09:15 America/New_York|2024-03-01 15:16 Europe/Paris": "is a date in Europe/Paris",
		"1.32433E+12": "is a number with no unit",
		"2011-03-13 01:00:00 EST|2011-03-13 03:00:00 EDT": "is a date in EDT, and the rows above hold a date in EST",
		"2011-03-13|5s": "is an elapsed time",
	} {
		var column Column
		cause := ""
		for text := range strings.SplitSeq(cells, "|") {
			if _, mistake := column.Read(text); mistake != nil {
				cause = mistake.Cause
			}
		}
		if !strings.Contains(cause, want) {
			t.Errorf("%q: got %q, want %q", cells, cause, want)
		}
	}
}

func FuzzColumn(f *testing.F) {
	for i, text := range spellings {
		f.Add(text, uint8(i%3))
	}
	f.Fuzz(func(t *testing.T, text string, style uint8) {
		column := Column{Style: Style(int(style) % len(StyleNames))}
		first, mistake := column.Read(text)
		// What the column learned from a cell must not change that cell's reading.
		again, other := (&Column{Style: column.Style}).Read(text)
		if mistake == nil && (other != nil || again != first) {
			t.Fatalf("%q: %d, then %d, %v", text, first, again, other)
		}
	})
}
