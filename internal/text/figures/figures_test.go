package figures

import "testing"

func TestShareNeverRoundsToNoneOrAll(t *testing.T) {
	for part, want := range map[int64]string{
		-1: ">-0.01%", 0: "0%", 1: "<0.01%", 500: "0.05%", 125_000: "12.5%", 999_999: ">99.9%", 1_000_000: "100%", 1_200_000: "120.0%",
	} {
		if got := Share(part, 1_000_000); got != want {
			t.Errorf("%d: got %s, want %s", part, got, want)
		}
	}
	if got := Share(0, 0); got != "0%" {
		t.Errorf("a part of nothing is %s", got)
	}
}
