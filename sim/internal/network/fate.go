package network

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Fate is what a working link does with one message.
type Fate struct {
	Lost, Repeated bool
	// Delay is beyond the link's latency. The copy of a repeated message comes CopyLags later still.
	Delay, CopyLags time.Duration
}

// Fates decides that, first by chance and then by the script. A message that chance has lost
// meets no step of the script.
type Fates struct {
	draws           random.Stream
	loss, duplicate scenario.Chance
	jitter          time.Duration
	rules           []rule           // in the order of the script
	idle            []*scenario.Step // that ended before they met a message
}

// rule is a step that waits for the next message that it selects, or for all of them until a time.
type rule struct {
	*scenario.Step
	until    time.Duration // if the step lasts
	scripted bool
	passed   int64 // messages that it has selected
}

func (r *rule) selects(from int, send *node.Send) bool {
	return r.Replica == from && r.To == send.To && fault.Selects(r.Traffic, send.Class)
}

// Init takes the chances from a scenario's network.
func (f *Fates) Init(network *scenario.Network, seed uint64) {
	*f = Fates{draws: random.New(seed, seeds.Network), loss: network.Loss, duplicate: network.Duplicate, jitter: network.Jitter}
}

// Await takes a step that drops, duplicates or delays a message to come.
func (f *Fates) Await(step *scenario.Step, now time.Duration, by fault.Sources) {
	f.rules = append(f.rules, rule{Step: step, until: now + step.Lasts, scripted: by == fault.ByScript})
}

// EndFaults leaves only the jitter, and returns the steps of the script that met no message.
func (f *Fates) EndFaults() (idle []*scenario.Step) {
	f.endRules(func(*rule) bool { return true })
	f.loss, f.duplicate = 0, 0
	return f.idle
}

func (f *Fates) endRules(ends func(*rule) bool) {
	kept := f.rules[:0]
	for i := range f.rules {
		switch r := &f.rules[i]; {
		case !ends(r):
			kept = append(kept, *r)
		case r.scripted && (r.Lasts == 0 || r.passed <= r.Skip):
			f.idle = append(f.idle, r.Step)
		}
	}
	f.rules = kept
}

// Draw decides the fate of a message.
func (f *Fates) Draw(now time.Duration, from int, send *node.Send) (fate Fate) {
	fate.Lost = f.draws.Chance(int64(f.loss))
	fate.Delay = random.Between(&f.draws, 0, f.jitter)
	fate.Repeated = f.draws.Chance(int64(f.duplicate))
	if fate.Repeated {
		other := random.Between(&f.draws, 0, f.jitter)
		fate.CopyLags = (fate.Delay - other).Abs()
		fate.Delay = min(fate.Delay, other)
	}
	if len(f.rules) > 0 && !fate.Lost {
		f.endRules(func(r *rule) bool { return r.Lasts > 0 && r.until <= now })
		return f.applyRules(fate, from, send)
	}
	return fate
}

// applyRules gives a message to the first waiting step that selects it. If that
// duplicates it, the next may delay both copies.
func (f *Fates) applyRules(fate Fate, from int, send *node.Send) Fate {
	for i := range f.rules {
		if f.rules[i].selects(from, send) {
			f.rules[i].passed++
		}
	}
	for duplicated := false; ; duplicated = true {
		i := slices.IndexFunc(f.rules, func(r rule) bool { return r.selects(from, send) && r.passed > r.Skip })
		if i < 0 || duplicated && f.rules[i].Action != scenario.Delay {
			return fate
		}
		rule := f.rules[i]
		if rule.Lasts == 0 {
			f.rules = slices.Delete(f.rules, i, i+1)
		}
		switch rule.Action {
		case scenario.Duplicate:
			fate.Repeated = true
			fate.CopyLags = rule.By
		case scenario.Delay:
			fate.Delay += rule.By
			return fate
		default:
			fate.Lost = true
			return fate
		}
	}
}
