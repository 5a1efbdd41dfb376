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
