package replica_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

func released(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../../testdata/release-1/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// upgraded hosts this build's replica a, in the cluster that wrote the release's files.
type upgraded struct {
	node.Node
	t       *testing.T
	disk    []byte
	writes  int64
	answers []node.Answer
}

func upgrade(t *testing.T, disk []byte) *upgraded {
	to := func(peer int) node.Link {
		return node.Link{Peer: peer, There: 10 * time.Millisecond, Back: 10 * time.Millisecond}
	}
	newNode, err := replica.Design(&node.Config{
		Budgets: []int64{1000, 500, 0}, Names: []string{"a", "b", "c"},
		Links:   [][]node.Link{{to(1), to(2)}, {to(0), to(2)}, {to(0), to(1)}},
		Timeout: time.Second, GossipEvery: 100 * time.Millisecond, Retries: true, Policy: node.Policy{Name: "on-demand"},
	})
	if err != nil {
		t.Fatal(err)
	}
	u := &upgraded{Node: newNode(), t: t, disk: slices.Clone(disk)}
	u.step(node.Input{Kind: node.Start, Disk: disk})
	return u
}

func (u *upgraded) step(in node.Input) {
	var out node.Effects
	u.Step(&in, &out)
	u.answers = append(u.answers, out.Answers...)
	for _, write := range out.Writes {
		u.writes++
		if write.Replace {
			u.disk = nil
		}
		u.disk = append(u.disk, write.Data...)
	}
	if len(out.Writes) > 0 {
		u.step(node.Input{Kind: node.WritesSynced, Synced: u.writes})
	}
}

func (u *upgraded) serves(request node.Request) {
	u.t.Helper()
	u.answers, request.Oldest = nil, 1
	u.step(node.Input{Kind: node.Requested, Request: request})
	if len(u.answers) != 1 || u.answers[0].Op != request.Op || u.answers[0].Outcome != node.Served {
		u.t.Errorf("%+v was answered %+v", request, u.answers)
	}
}

func (u *upgraded) holds(balance int64, accounts ...node.Account) {
	u.t.Helper()
	got := slices.DeleteFunc(u.Node.(node.Accountant).AppendAccounts(nil), func(a node.Account) bool { return a.Sent+a.Received == 0 })
	if u.Balance() != balance || !slices.Equal(got, accounts) {
		u.t.Errorf("it holds %d with accounts %+v, want %d with %+v", u.Balance(), got, balance, accounts)
	}
}

func TestRelease1Disk(t *testing.T) {
	accounts := []node.Account{{Peer: 1, Sent: 40, Received: 11}, {Peer: 2, Sent: 9}}
	served := []node.Request{
		{Op: 1, Type: node.Spend, Amount: 300}, // three in the snapshot
		{Op: 2, Type: node.Deposit, Amount: 50},
		{Op: 3, Type: node.Grant, Amount: 40, To: 1},
		{Op: 5, Type: node.Spend, Amount: 20}, // two in later records
		{Op: 6, Type: node.Grant, Amount: 9, To: 2},
	}
	torn := node.Request{Op: 8, Type: node.Spend, Amount: 100}
	for _, name := range []string{"disk.bin", "disk-torn.bin"} {
		t.Run(name, func(t *testing.T) {
			a := upgrade(t, released(t, name))
			a.holds(692, accounts...)
			for _, retry := range served {
				a.serves(retry)
				a.holds(692, accounts...)
			}
			a.serves(torn)
			a.holds(592, accounts...)

			// Whichever version it has written by now must keep all of that.
			a = upgrade(t, a.disk)
			for _, retry := range append(served, torn) {
				a.serves(retry)
				a.holds(592, accounts...)
			}
		})
	}
}

// Messages are not stored, so a release reads only its own.
func TestRelease1MessageIsRefusedByItsVersion(t *testing.T) {
	if _, err := replica.DecodeMessage(released(t, "message.bin")); err == nil || !strings.Contains(err.Error(), "version 1") {
		t.Errorf("it gave %v", err)
	}
}
