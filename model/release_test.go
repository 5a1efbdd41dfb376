package model_test

import (
	"os"
	"testing"

	"github.com/escrowsim/escrowsim/model"
)

func TestRelease1State(t *testing.T) {
	data, err := os.ReadFile("../testdata/release-1/state.bin")
	must(t, err)
	var s model.EscrowState
	must(t, s.UnmarshalBinary(data))

	if s.Self() != 1 || s.Balance() != 363 || s.TotalAvail() != 1<<40+58 {
		t.Errorf("identity %d holds %d of %d", s.Self(), s.Balance(), s.TotalAvail())
	}
	for _, want := range []model.Cell{
		{Owner: 0, Column: model.Spent, Total: 300},
		{Owner: 0, Column: 1, Total: 40},
		{Owner: 1, Column: model.Deposited, Total: 50},
		{Owner: 1, Column: model.Spent, Total: 200},
		{Owner: 1, Column: 2, Total: 30},
		{Owner: 5, Column: model.Deposited, Total: 8},
		{Owner: 5, Column: 1, Total: 3},
	} {
		if got := s.Cell(want.Owner, want.Column); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
