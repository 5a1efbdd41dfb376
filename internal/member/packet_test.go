package member

import (
	"encoding/hex"
	"testing"
	"time"
)

// atRest returns a cluster in which all have joined, and the first holds 5 of a counter.
func atRest() *world {
	w := newWorld(1, map[string]int{})
	w.calm = true
	w.runFor(time.Second)
	w.ledger.account(0, "stock").maybe[Deposit] = 5
	w.await(w.machines[0], Request{Kind: Deposit, Name: "stock", Amount: 5})
	w.runFor(time.Second)
	return w
}

func TestAPacketThatIsCutShortOrMisdirectedIsRejected(t *testing.T) {
	w := atRest()
	from, to := w.machines[1].member, w.machines[0].member
	batchHead := appendPart(from.head(batchKind, to.Slot), encode(nil, &batch{*from.meta.Runs.last(), from.digest, from.meta.Heard[to.Slot]}))
	hello := from.helloTo(to.Slot, true)
	bad := [][]byte{appendPart(appendPart(batchHead, "stock"), "no message"), from.helloTo(to.Slot+1, true)}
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
		if to.Receive("there", packet); to.totals.Rejected != before+1 || to.halted != nil {
			t.Fatalf("%x was not rejected: %v", packet, to.halted)
		}
	}
}

// Members of two releases meet in a rolling upgrade, so these bytes change only with packetVersion.
func TestPacketsKeepTheirFormat(t *testing.T) {
	known := heard{Folder: 11, Current: mark{2, 12, 13}, Previous: mark{1, 14, 15}}
	h := &hello{Folder: 1, Claim: 2, Runs: history{{3, 4, 5}}, Heard: known, Promise: promise{6, 7, 8}, Granting: true, Asks: true}
	h.Roster[2] = seat{"eu", 9, 10, draining}
	m := &Member{Config: Config{Slot: 2}, tag: hash([]byte("shop"))}
	for want, got := range map[string][]byte{
		"010002038d9001d32c6a703d02040206080a0804ca01ea011214021604181a021c1e0c0e10020002": encode(m.head(helloKind, 3), h),
		"010102038d9001d32c6a703d1406080ab69d8caca4f3d48afc011604181a021c1e":               appendPart(m.head(batchKind, 3), encode(nil, &batch{mark{3, 4, 5}, hash(encode(nil, &h.Roster)), known})),
	} {
		if hex.EncodeToString(got) != want {
			t.Errorf("got %x, want %s", got, want)
		}
	}
}
