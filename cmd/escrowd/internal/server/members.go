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
	h.Logger.Info("asked to remove a member", "name", name, "by", r.RemoteAddr)
	ctx, cancel := context.WithTimeout(r.Context(), h.patience())
	defer cancel()
	return outcome(h.member.Remove(ctx, name), "ask again")
}

func (h *handler) members(http.ResponseWriter, *http.Request, string) answer {
	type peer struct {
		Name      string    `json:"name"`
		Slot      int       `json:"slot"`
		Draining  bool      `json:"draining"`
		Awaited   bool      `json:"awaited"`
		LastHeard time.Time `json:"last_heard,omitzero"`
	}
	stats, peers := h.member.Stats(), []peer{}
	for _, p := range stats.Peers {
		peers = append(peers, peer{p.Name, p.Slot, p.Draining, p.Awaited, p.LastHeard.UTC()})
	}
	return reply(http.StatusOK, struct {
		Name  string     `json:"name"`
		State mesh.State `json:"state"`
		Peers []peer     `json:"peers"`
	}{h.Name, stats.State, peers})
}

func (h *handler) health(http.ResponseWriter, *http.Request, string) answer {
	if state := h.member.Stats().State; state != mesh.Serving {
		return unavailable("the member is " + string(state))
	}
	return done
}
