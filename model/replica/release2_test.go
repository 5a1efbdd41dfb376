package replica_test

import (
	"errors"
	"os"
	"testing"

	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

func ofRelease2(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../../testdata/release-2/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRelease2Disks(t *testing.T) {
	for name, want := range map[string]struct {
		balance, received int64
	}{"disk.bin": {681, 0}, "disk-upgraded.bin": {692, 11}} {
		a := upgrade(t, ofRelease2(t, name))
		a.serves(node.Request{Op: 1, Type: node.Spend, Amount: 300}) // retries, which change nothing
		a.serves(node.Request{Op: 6, Type: node.Grant, Amount: 9, To: 2})
		a.holds(want.balance, node.Account{Peer: 1, Sent: 40, Received: want.received}, node.Account{Peer: 2, Sent: 9})
	}
}

func TestRelease2State(t *testing.T) {
	var s model.EscrowState
	if err := s.UnmarshalBinary(ofRelease2(t, "state.bin")); err != nil {
		t.Fatal(err)
	}
	if _, err := s.TrySpend(1); !errors.Is(err, model.ErrRolledBack) || s.Cell(1, model.Spent).Total != 3 {
		t.Errorf("a spend got %v, with the cells %v", err, s.AppendCells(nil))
	}
}
