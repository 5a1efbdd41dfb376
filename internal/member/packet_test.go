package member

import (
	"encoding/hex"
	"slices"
	"testing"
	"time"
)

// atRest returns a cluster in which all have joined, and the first holds 5 of a counter.
func atRest() *world {
	w := newWorld(1, map[string]int{})
	w.calm = true
	w.runFor(time.Second)
	w.machines[0].books.account("stock").maybe[Deposit] = 5
	w.await(w.machines[0], Request{Kind: Deposit, Name: "stock", Amount: 5})
	w.runFor(time.Second)
	return w
}

func TestAPacketThatIsCutShortOrMisdirectedIsRejected(t *testing.T) {
	w := atRest()
	from, to := w.machines[1].member, w.machines[0].member
	batchHead := from.batchHead(to.Slot)
	hello := from.helloTo(to.Slot, true)
	bad := [][]byte{from.helloTo(to.Slot+1, true)}
	for _, kind := range []byte{counterItem, noteItem, pageItem, pageItem + 1} {
		bad = append(bad, appendPart(appendPart(append(slices.Clone(batchHead), kind), "stock"), "no message"))
	}
	for _, whole := range [][]byte{hello, batchHead} {
		for size := range len(whole) {
			bad = append(bad, whole[:size])
		}
	}
	for place, value := range []byte{packetVersion + 1, batchKind + 1, Slots, Slots, hello[4] + 1} {
		changed := append([]byte{}, hello...)
		changed[place] = value
		bad = append(bad, changed)
	}
	for _, packet := range bad {
		before := to.totals.Rejected
		to.Receive("there", packet)
		if to.totals.Rejected != before+1 || to.Halted() {
			t.Fatalf("%x was not rejected: %v", packet, to.round.halted)
		}
	}
}

// Members of two releases meet in a rolling upgrade, so these bytes change only with packetVersion.
func TestPacketsKeepTheirFormat(t *testing.T) {
	known := heard{Folder: 11, Current: Mark{2, 12, 13}, Other: Mark{1, 14, 15}}
	h := &hello{Folder: 1, Claim: 2, Runs: history{{3, 4, 5}}, Heard: known, Promise: promise{6, 7, 8}, Drained: 16, Side: 17, Backlog: 18, Met: 19, Pending: true, Asks: true}
	seats := encode(nil, &roster{2: {"eu", 9, 10, draining}})
	m := &Member{Config: &Config{Slot: 2}, tag: hash([]byte("shop"))}
	for want, got := range map[string][]byte{
		"020002038d9001d32c6a703d090804ca01ea01121402022604240206080a00000020220000001604181a021c1e0c0e10020002": encode(appendPart(m.head(helloKind, 3), seats), h),
		"020102038d9001d32c6a703d1502b69d8caca4f3d48afc0106080a1604181a021c1e":                                   appendPart(m.head(batchKind, 3), encode(nil, &batch{1, Mark{3, 4, 5}, hash(seats), known})),
	} {
		if hex.EncodeToString(got) != want {
			t.Errorf("got %x, want %s", got, want)
		}
	}
}
