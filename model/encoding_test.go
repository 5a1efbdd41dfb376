package model_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/model"
)

// version1 is identity 1 of budgets [300, 5], which has been granted 20 by 0,
// has deposited 2 and spent 7, and has heard of identity 2. It must always decode.
const version1 = "esc\x01\x01\x02\xac\x02\x05\x04" + "\x00\x03\x14" + "\x01\x00\x02" + "\x01\x01\x07" + "\x02\x01\x00"

func TestEncodingVersion1(t *testing.T) {
	donor, s := newState(t, 0, 300, 5), newState(t, 1, 300, 5)
	must(t, donor.Grant(1, 20))
	must(t, s.Merge(donor))
	must(t, s.Merge(newState(t, 2, 300, 5)))
	must(t, s.Deposit(2))
	must(t, spend(s, 7))
	if got := encode(t, s); string(got) != version1 {
		t.Errorf("encoded as %q", got)
	}
	var decoded model.EscrowState
	must(t, decoded.UnmarshalBinary([]byte(version1)))
	if decoded.Self() != 1 || decoded.Avail(1) != 20 || decoded.TotalAvail() != 300 || decoded.Grant(2, 1) != nil {
		t.Errorf("decoded as %v", decoded.AppendCells(nil))
	}
}

func TestDamagedEncodingsAreRefused(t *testing.T) {
	damaged := []string{
		version1 + "\x00",
		strings.Replace(version1, "\x01\x01\x07", "\x01\x01\x7f", 1),                         // spends more than it has
		strings.Replace(version1, "\x01\x00\x02\x01\x01\x07", "\x01\x01\x07\x01\x00\x02", 1), // out of order
	}
	for length := range len(version1) {
		damaged = append(damaged, version1[:length])
	}
	for _, data := range damaged {
		if new(model.EscrowState).UnmarshalBinary([]byte(data)) == nil {
			t.Errorf("%q was accepted", data)
		}
	}
	if err := new(model.EscrowState).UnmarshalBinary([]byte("esc\x03")); err == nil || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("a later version gave %v", err)
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add([]byte(version1))
	f.Fuzz(func(t *testing.T, data []byte) {
		var s model.EscrowState
		if s.UnmarshalBinary(data) == nil && (!bytes.Equal(encode(t, &s), data) || s.Avail(s.Self()) < 0) {
			t.Errorf("%q decoded as %v", data, s.AppendCells(nil))
		}
	})
}
