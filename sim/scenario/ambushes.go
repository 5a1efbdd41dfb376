package scenario

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// Ambushes strike a replica, or the neighbour that it is dealing with, within a round trip of a [Cue].
// They reach states that last too briefly for a fault at a random time.
type Ambushes struct {
	// Chance is drawn at each cue, until Most have struck.
	Chance Chance
	Most   int64
	When   Cue
	Strike Strike
	Lasts  Range[time.Duration]
}

// Cue is something that has just happened to a replica.
type Cue uint8

// The cues, each with its spelling in a file.
const (
	AnyCue      Cue = iota // any
	Granted                // granted: it has given budget, which is not yet confirmed
	Received               // received: it has taken budget in, and not yet confirmed that
	Asked                  // asked: a request for budget, or its refusal, has reached it
	BackedOff              // backed-off: its timers have sent several times, and nothing has come
	Reconnected            // reconnected: after that, something has
	Restarted              // restarted: it has started again, on any disk
	Restored               // restored: it has started on a backup or an empty disk
	Compacted              // compacted: it is replacing a file that it wrote
)

// Strike is what an ambush does.
type Strike uint8

// The strikes, each with its spelling in a file.
const (
	AnyStrike    Strike = iota // any: one of the others, but not a wipe
	CrashStrike                // crash
	PauseStrike                // pause
	CutStrike                  // cut: one direction of the link
	DropStrike                 // drop: one kind of message in that direction
	ReplayStrike               // replay: its messages come again, later in the run
	SpendStrike                // spend: all that it holds, or one more
	WipeStrike                 // wipe
)

var (
	cueNames    = []string{"any", "granted", "received", "asked", "backed-off", "reconnected", "restarted", "restored", "compacted"}
	strikeNames = []string{"any", "crash", "pause", "cut", "drop", "replay", "spend", "wipe"}
)

var ambushesForm = mapping[Ambushes]{
	field("chance", chanceForm, func(a *Ambushes) *Chance { return &a.Chance }, "the share of cues that are followed by a strike").must(),
	field("most", wholeForm, func(a *Ambushes) *int64 { return &a.Most }, "the most that strike in one run"),
	field("when", oneOf[Cue](cueNames...), func(a *Ambushes) *Cue { return &a.When }, "the cue"),
	field("strike", oneOf[Strike](strikeNames...), func(a *Ambushes) *Strike { return &a.Strike }, "what then happens"),
	field("lasts", durationsForm, func(a *Ambushes) *Range[time.Duration] { return &a.Lasts }, lastsDoc).must(),
}.fresh(Ambushes{Most: 10}).writtenIf(func(a *Ambushes) bool { return a.Chance > 0 })

func (v *validator) checkAmbushes() {
	a := &v.Faults.Ambushes
	v.chance(root("faults.ambushes.chance"), a.Chance)
	v.checkCount(root("faults.ambushes.most"), a.Most)
	known(v, root("faults.ambushes.when"), a.When, cueNames)
	known(v, root("faults.ambushes.strike"), a.Strike, strikeNames)
	ordered(v, root("faults.ambushes.lasts"), a.Lasts, 0, maxWait, quantity.FormatDuration)
}
