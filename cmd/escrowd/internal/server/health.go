package server

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

// How long a write may hang before clients should go elsewhere, and before a restart is the best hope.
const unreadyAfter, deadAfter = 2 * time.Second, 30 * time.Second

func (h *handler) healthz(*request, string) answer {
	if h.Journal != nil {
		if err := h.Journal.Err(); err != nil {
			return unavailable(journalFails(err))
		}
	}
	return readiness(h.member.Stats())
}

func (h *handler) livez(*request, string) answer {
	return liveness(h.member.Stats())
}

// readiness passes a member that is cut off, since it still sells what it holds.
func readiness(s mesh.Stats) answer {
	switch {
	case s.State != mesh.Serving:
		return unavailable("the member is " + string(s.State))
	case s.Writing > unreadyAfter:
		return hangs(s)
	}
	return done
}

// liveness passes a member that waits for its peers or drains, which a restart would only set back.
func liveness(s mesh.Stats) answer {
	switch {
	case s.State == mesh.Stopped:
		return unavailable("the member is " + string(s.State))
	case s.Writing > deadAfter:
		return hangs(s)
	}
	return done
}

func hangs(s mesh.Stats) answer {
	return unavailable(fmt.Sprintf("a write to the disk has hung for %s", s.Writing.Round(time.Second)))
}
