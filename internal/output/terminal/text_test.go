package terminal

import "testing"

func TestTablesStayAlignedWhateverTheNames(t *testing.T) {
	var text Text
	text.table([][]string{
		{"", "東京", "n"},
		{"東京都", "1", "2"},
		{"Sa\u0303o", "10", "20"},
		{"👩‍🔬", "100", "3"},
		{"a\tb\nc", "\x1b[2J", "4"},
		{"x\u202ey", "5"},
	})
	const want = "" +
		"        東京   n\n" +
		"東京都     1   2\n" +
		"Sa\u0303o       10  20\n" +
		"👩‍🔬       100   3\n" +
		"a b c    [2J   4\n" +
		"x y        5\n"
	if text.String() != want {
		t.Errorf("got\n%swant\n%s", text.String(), want)
	}
}

func TestShareNeverRoundsToNoneOrAll(t *testing.T) {
	for part, want := range map[int64]string{0: "0%", 1: "<0.1%", 125_000: "12.5%", 999_999: ">99.9%", 1_000_000: "100%"} {
		if got := share(part, 1_000_000); got != want {
			t.Errorf("%d: got %s, want %s", part, got, want)
		}
	}
}
