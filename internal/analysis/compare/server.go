package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/designs/escrowd"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Server says whether escrowd can run a pick.
type Server struct {
	Runs bool `json:"runs"`
	// Confirmed says that the pick did as well on the design escrowd, which is the server's own code.
	Confirmed bool   `json:"confirmed"`
	Why       string `json:"why"`
	// Changes are what the scenario's file needs before the command Next, which writes the cluster.
	// The caller gives them to [Server.Lead].
	Changes []Change `json:"changes"`
	Next    string   `json:"next"`
}

// Lead gives the step to take next, if the server runs the pick.
func (s *Server) Lead(changes []Change, command string) {
	if s != nil && s.Runs {
		s.Changes = changes
		s.Next = command
	}
}

// refusal returns why escrowd cannot run a candidate, if it cannot.
func (b *Bench) refusal(c Candidate) error {
	if !c.isEscrow() {
		return errors.New("it serves only the design escrow")
	}
	sc := c.onServer().Enter(b.World)
	if _, err := escrowd.QuotaPeriod(sc); err != nil {
		return err
	}
	if sc.Period > 0 && c.split != nil && !escrowd.SplitsEvenly(sc) {
		return errors.New("it shares a quota evenly")
	}
	_, err := escrowd.Design(sim.ConfigOf(sc))
	return err
}

func (c Candidate) isEscrow() bool { return c.entry.Name == "escrow" || c.entry.Name == designs.Server }

func (c Candidate) onServer() Candidate {
	if c.entry.Name != designs.Server {
		c.entry, _ = designs.Find(designs.Server)
		c.run = c.entry.Design
		c.design = scenario.Choice{Name: designs.Server}
	}
	return c
}

// bestServed names the best of some rows that the server can run, if there is one.
func (b *Bench) bestServed(pick *Row, rows []*Row) string {
	best := Careful.Tied(without(rows, func(row *Row) bool { return len(row.Misses) > 0 || b.refusal(row.candidate) != nil }))
	switch {
	case len(best) == 0:
		return ""
	case best[0].First != pick.First: // its figure cannot be set beside the pick's
		return " The best that it can is " + best[0].Label + "."
	}
	return fmt.Sprintf(" The best that it can is %s, which lost %s.", best[0].Label, best[0].lostText())
}

// Confirm runs a pick beside itself on the design escrowd, if the server can run it. If not,
// it names the best of the other rows that it can. The heat has the world, the seeds and the limits.
func (b *Bench) Confirm(ctx context.Context, heat Heat, pick *Row, others []*Row) (*Server, error) {
	if err := b.refusal(pick.candidate); err != nil {
		return &Server{Why: fmt.Sprintf("escrowd cannot run it: %v.%s", err, b.bestServed(pick, others)), Changes: []Change{}}, nil
	}
	served := pick.candidate.onServer()
	how := "On the server's own code (the design escrowd)"
	if sc := served.Enter(b.World); sc.Period > 0 && !escrowd.SplitsEvenly(sc) {
		served.split = slices.Repeat([]int64{1}, len(sc.Replicas))
		how = "On the design escrowd, with a quota's even shares in place of this split,"
	}
	heat = heat.aside()
	heat.Candidates = []Candidate{pick.candidate, served}
	rows, err := heat.Run(ctx)
	if err != nil {
		return nil, err
	}
	plain, server := &rows[0], &rows[1]
	if server.Shares.Lost.Share-plain.Shares.Lost.Share > plainLoss { // more seeds may tell that from luck
		heat.Sweep.Seeds = min(pick.Seeds, laps[len(laps)-1])
		if err := heat.Extend(ctx, []*Row{plain, server}); err != nil {
			return nil, err
		}
	}
	s := &Server{Runs: true, Changes: []Change{}}
	seen := fmt.Sprintf("%s it lost %s with a p99 of %s ms, and the model %s with %s ms, over the first %s.", how,
		server.lostText(), figures.Brief(server.Answer.P99), plain.lostText(), figures.Brief(plain.Answer.P99), strings.TrimPrefix(figures.Count(server.Seeds, "seed"), "1 "))
	switch {
	case server.Warning() != "":
		s.Why = fmt.Sprintf("escrowd can run it, but that is not confirmed: the run on the design escrowd is marked %q.", server.Warning())
	case server.Shares.Lost.Share > plain.Shares.Lost.Share+slightWhatIf || Careful.LosesMore(server, plain):
		s.Why = "escrowd can run it, but loses more. " + seen
	case server.excess > 0 && plain.excess == 0:
		s.Why = "escrowd can run it, but misses a limit of the scenario. " + seen
	case waits[0].looksLonger(server.Answer, plain.Answer):
		s.Confirmed = true
		s.Why = "escrowd can run it, and that is confirmed for the loss, though clients waited longer. " + seen
	default:
		s.Confirmed = true
		s.Why = "escrowd can run it, and that is confirmed. " + seen
	}
	if other := escrowd.OtherPeriods(b.World); other != "" {
		s.Why += " But " + other + "."
	}
	return s, nil
}
