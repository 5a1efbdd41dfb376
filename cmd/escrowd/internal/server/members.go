package server

import (
	"context"
	"net/http"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

// drain waits for as long as its client does.
func (h *handler) drain(w http.ResponseWriter, r *http.Request, _ string) answer {
	h.Logger.Info("asked to drain", "by", r.RemoteAddr)
	deadlines := http.NewResponseController(w)
	_ = deadlines.SetWriteDeadline(time.Time{}) // it fails only if the client has gone
	err := h.member.Drain(r.Context())
	_ = deadlines.SetWriteDeadline(time.Now().Add(h.ClientTime))
	return outcome(err, "ask again, to wait for the drain to end")
}

func (h *handler) remove(_ http.ResponseWriter, r *http.Request, name string) answer {
	force := r.URL.Query().Get("force") == "true"
	h.Logger.Info("asked to remove a member", "name", name, "force", force, "by", r.RemoteAddr)
	remove := h.member.Remove
	if force {
		remove = h.member.ForceRemove
	}
	ctx, cancel := context.WithTimeout(r.Context(), h.patience())
	defer cancel()
	return outcome(remove(ctx, name), "ask again")
}

func (h *handler) members(http.ResponseWriter, *http.Request, string) answer {
	type peer struct {
		Name      string    `json:"name"`
		Slot      int       `json:"slot"`
		Draining  bool      `json:"draining"`
		Drained   bool      `json:"drained"`
		Silent    bool      `json:"silent"`
		Awaited   bool      `json:"awaited"`
		LastHeard time.Time `json:"last_heard,omitzero"`
	}
	stats := h.member.Stats()
	peers := []peer{}
	for _, p := range stats.Peers {
		peers = append(peers, peer{p.Name, p.Slot, p.Draining, p.Drained, p.Silent, p.Awaited, p.LastHeard.UTC()})
	}
	return reply(http.StatusOK, struct {
		Name  string     `json:"name"`
		State mesh.State `json:"state"`
		Peers []peer     `json:"peers"`
	}{h.Name, stats.State, peers})
}
