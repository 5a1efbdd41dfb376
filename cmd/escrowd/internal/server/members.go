package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

// drain waits for as long as its client does.
func (h *handler) drain(r *request, _ string) answer {
	h.Logger.Info("asked to drain", "by", r.RemoteAddr())
	ctx, leave := context.WithCancel(context.Background())
	defer leave()
	r.SetConnectionClose()
	go func(conn net.Conn) { // which ends when either side closes it
		_ = conn.SetReadDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, conn)
		leave()
	}(r.Conn())
	err := h.member.Drain(ctx)
	return outcome(err, "ask again, to wait for the drain to end")
}

func (h *handler) remove(r *request, name string) answer {
	force := r.query.Get("force") == "true"
	h.Logger.Info("asked to remove a member", "name", name, "force", force, "by", r.RemoteAddr())
	remove := h.member.Remove
	if force {
		remove = h.member.ForceRemove
	}
	ctx := h.deadlines.next()
	if err := remove(ctx, name); err != nil {
		return outcome(err, "ask again")
	}
	return reply(http.StatusOK, removal{OK: true, Stranded: h.strandedWith(ctx, name)})
}

type removal struct {
	OK       bool  `json:"ok"`
	Stranded *loss `json:"stranded,omitempty"`
}

// loss is what a member held as it was last heard. Over all counters, units can pass any int64.
type loss struct {
	Counters int     `json:"counters"`
	Units    float64 `json:"units"`
}

// strandedWith returns nil if this member cannot tell at once. The removal holds all the same.
func (h *handler) strandedWith(ctx context.Context, name string) *loss {
	select {
	case <-h.member.Ready():
	default:
		return nil
	}
	var sum loss
	var lastCounted string // a counter has a row for each folder that the member has had
	for after := ""; ; {
		rows, next, err := h.member.Stranded(ctx, after, mesh.MaxPage)
		if err != nil {
			return nil
		}
		for _, row := range rows {
			if row.Member != name || row.Held <= 0 {
				continue
			}
			sum.Units += float64(row.Held)
			if row.Counter != lastCounted {
				sum.Counters++
				lastCounted = row.Counter
			}
		}
		if next == "" {
			return &sum
		}
		after = next
	}
}

type peer struct {
	Name      string    `json:"name"`
	Slot      int       `json:"slot"`
	Draining  bool      `json:"draining"`
	Drained   bool      `json:"drained"`
	Silent    bool      `json:"silent"`
	Awaited   bool      `json:"awaited"`
	LastHeard time.Time `json:"last_heard,omitzero"`
}

type membership struct {
	Name  string     `json:"name"`
	State mesh.State `json:"state"`
	Peers []peer     `json:"peers"`
}

func (h *handler) members(*request, string) answer {
	stats := h.member.Stats()
	peers := []peer{}
	for _, p := range stats.Peers {
		peers = append(peers, peer{p.Name, p.Slot, p.Draining, p.Drained, p.Silent, p.Awaited, p.LastHeard.UTC()})
	}
	return reply(http.StatusOK, membership{h.Name, stats.State, peers})
}
