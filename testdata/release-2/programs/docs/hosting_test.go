package docs_test

// This file follows hosting.md.

import (
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// host keeps a replica's file in memory, where each write is durable at once.
type host struct {
	node   node.Node
	file   []byte
	synced int64
}

func started(counter string, identity node.Identity, disk []byte) *host {
	build := must(replica.Design(&node.Config{
		Counter: counter, Budgets: []int64{10, 0}, Names: []string{"a", "b"},
		Links: [][]node.Link{
			{{Peer: 1, There: time.Millisecond, Back: time.Millisecond}},
			{{Peer: 0, There: time.Millisecond, Back: time.Millisecond}},
		},
		Timeout: time.Second, GossipEvery: time.Second, Jitter: time.Millisecond, DiskSync: time.Millisecond,
		Retries: true, NeighboursOnly: false, Policy: node.Policy{Name: "on-demand"},
	}))
	h := &host{node: build(), file: disk}
	h.step(node.Input{Kind: node.Start, Identity: identity, Disk: disk, Now: 0, Wall: time.Hour})
	return h
}

func (h *host) step(in node.Input) (out node.Effects) {
	h.node.Step(&in, &out)
	for _, write := range out.Writes {
		if write.Replace {
			h.file = nil
		}
		h.file = append(h.file, write.Data...)
		h.synced++
	}
	var released node.Effects
	h.node.Step(&node.Input{Kind: node.WritesSynced, Synced: h.synced}, &released)
	return node.Effects{Sends: append(out.Sends, released.Sends...), Answers: append(out.Answers, released.Answers...)}
}

func statusOf(h *host) replica.Status {
	status, _ := replica.StatusOf(h.node)
	return status
}

func TestStatusAndMessages(t *testing.T) {
	a, b := started("seats", 0, nil), started("seats", 1, nil)
	out := b.step(node.Input{Kind: node.Requested, Request: node.Request{Op: 1, Oldest: 1, Type: node.Spend, Amount: 4}})

	status := statusOf(b)
	equal(t, "identity", status.Identity, 1)
	equal(t, "balance", status.Balance, 0)
	equal(t, "value", status.Value, 10)
	equal(t, "in transit", status.InTransit, 0)
	equal(t, "dropped", status.Dropped, 0)
	equal(t, "waiting", status.Waiting[0].Amount, 4)
	link := status.Links[0]
	equal(t, "the link's identity", link.Identity, 0)
	equal(t, "silent", link.Silent, false)
	equal(t, "asked", link.Asked, 4)
	equal(t, "owed and in transit", link.Owed+link.InTransit, 0)
	equal(t, "resends are spaced", link.Backoff >= 0, true)

	message := must(replica.DecodeMessage(must(replica.EncodeMessage(out.Sends[0].Message))))
	a.step(node.Input{Kind: node.Received, From: 1, Message: message})
	equal(t, "a's balance", a.node.Balance(), 6)
}

func TestHalts(t *testing.T) {
	a := started("seats", 0, nil)
	a.step(node.Input{Kind: node.Requested, Request: node.Request{Op: 1, Amount: 4}})
	file := a.file
	is(t, statusOf(started("seats", 0, file)).Halted, nil)
	is(t, statusOf(started("rooms", 0, file)).Halted, replica.ErrForeign)

	file[len(file)/2] ^= 1
	halted := started("seats", 0, file)
	is(t, statusOf(halted).Halted, replica.ErrDamaged)
	var answer node.Answer = halted.step(node.Input{Kind: node.Requested, Request: node.Request{Op: 2, Amount: 1}}).Answers[0]
	equal(t, "reason", answer.Reason, "halted")
	equal(t, "sold out", answer.SoldOut, false)
}
