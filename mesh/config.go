package mesh

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/model/node"
)

const (
	// Slots is how many members a cluster can have in all, counting those that were removed.
	Slots = member.Slots
	// MaxName is the length in bytes of the longest name of a cluster, member or counter.
	MaxName = 255
	// MaxKey is the length in bytes of the longest idempotency key.
	MaxKey = 255
	// Forever is a [Config.PeerWait] that never ends.
	Forever = member.Never
)

// Config describes one member. The first five fields are required, and the zero value of
// each other means its default. A folder keeps its cluster, name and slot for good; all else
// may change at a restart, and may differ between members.
type Config struct {
	// Cluster names the cluster. A member rejects the packets and folders of any other.
	Cluster string
	// Name is this member's, and must be in Members.
	Name string
	// Members gives the slot of each member, from 0 to Slots−1. A new folder serves only when
	// all the others have answered it. Members that are added later need not be listed.
	Members map[string]int
	// Dir is the member's folder, which is made if there is none.
	Dir string
	// Transport is started by Open, and closed with the member.
	Transport Transport

	// Replace lets an empty Dir take the place of the folder by which the cluster knows this member, whose
	// budget is then lost. Without it, such a start stops with [ErrForeign]. Set it for one start.
	Replace bool
	// Alone lets a folder serve without its peers although nothing shows that it is current. If it
	// is an old copy, that oversells. Set it for one start.
	Alone bool
	// RuntimeDir is where the member stamps how far its folder has come, by which it knows after a crash
	// that the folder is no old copy. It must be the same at each start, private to the user, and outside
	// Dir and its backups. The default is escrowsim-UID in /dev/shm on Linux, and elsewhere in [os.TempDir].
	RuntimeDir string

	// Policy says when budget moves, with the names and settings of docs/choosing.md, as in
	// {Name: "diffuse", Settings: {"weights.eu": "3"}}. The default is on-demand.
	Policy node.Policy
	// Timeout is the longest that a call waits in all: for the member to be ready, for budget and for peers. The default is 2s.
	Timeout time.Duration
	// GossipEvery is how long a member gathers a counter's changes before it tells them. The default is 100ms.
	GossipEvery time.Duration
	// Latency returns how long a packet takes from one member to another, and may be asked about
	// one that is not listed. Too low a figure makes a slow link pass for a failed one. The default is 20ms.
	Latency func(from, to string) time.Duration
	// Jitter is how much longer than that a packet may take, and DiskSync how long a write takes.
	// The defaults are 5ms and 1ms.
	Jitter, DiskSync time.Duration

	// KeyLifetime is how long an idempotency key is kept, at least; it is dropped within twice that.
	// Only time in which the member runs counts. The default is 24h.
	KeyLifetime time.Duration
	// PeerWait is how long a member that restarts waits for every peer to check that its folder is not
	// an old copy. After that a stamp in RuntimeDir will do, or a majority of the members, itself counted.
	// The default is 1s. With [Forever], a peer that is down must return or be removed first.
	PeerWait time.Duration

	// MaxCounters is the number of counters from which a deposit in a new one is refused, as is a quota's new period.
	// The default is 1,000,000.
	MaxCounters int
	// MaxHolds is the number of open holds from which another gets [ErrUnavailable]. The default is 1,000,000.
	MaxHolds int
	// MaxWaiting is how many operations may wait for an answer at once. One whose context
	// has ended counts until it is decided. The default is 10,000.
	MaxWaiting int

	// Logger hears of changes of state and of members, and of faults; never of single requests. The default discards all.
	Logger *slog.Logger
}

const year = 365 * 24 * time.Hour

func (c *Config) check() error {
	invalid := func(format string, args ...any) error {
		return fmt.Errorf("%w config: %s", ErrInvalid, fmt.Sprintf(format, args...))
	}
	times := []time.Duration{c.Timeout, c.GossipEvery, c.Jitter, c.DiskSync, c.KeyLifetime}
	switch _, listed := c.Members[c.Name]; {
	case c.Cluster == "" || len(c.Cluster) > MaxName:
		return invalid("the cluster needs a name of 1 to %d bytes", MaxName)
	case !listed:
		return invalid("%q is not one of the members", c.Name)
	case c.Dir == "" || c.Transport == nil:
		return invalid("a member needs a folder and a transport")
	case slices.Min(times) < 0 || slices.Max(times) > year:
		return invalid("a time is below zero, or above a year")
	case c.PeerWait < 0 || c.MaxCounters < 0 || c.MaxHolds < 0 || c.MaxWaiting < 0:
		return invalid("a limit is below zero")
	}
	var taken [Slots]string
	for _, name := range slices.Sorted(maps.Keys(c.Members)) {
		switch slot := c.Members[name]; {
		case name == "" || len(name) > MaxName:
			return invalid("each member needs a name of 1 to %d bytes", MaxName)
		case slot < 0 || slot >= Slots:
			return invalid("%q has slot %d; give 0 to %d", name, slot, Slots-1)
		case taken[slot] != "":
			return invalid("%q and %q both have slot %d", taken[slot], name, slot)
		default:
			taken[slot] = name
		}
	}
	return nil
}

// forCore fills in the defaults of a config that has been checked.
func (c *Config) forCore() member.Config {
	config := member.Defaults()
	config.Cluster = c.Cluster
	config.Slot = c.Members[c.Name]
	config.Replace = c.Replace
	config.Alone = c.Alone
	config.Policy = node.Policy{Name: c.Policy.Name, Settings: maps.Clone(c.Policy.Settings)}
	config.Timeout = cmp.Or(c.Timeout, config.Timeout)
	config.GossipEvery = cmp.Or(c.GossipEvery, config.GossipEvery)
	config.Jitter = cmp.Or(c.Jitter, config.Jitter)
	config.DiskSync = cmp.Or(c.DiskSync, config.DiskSync)
	config.KeyLifetime = cmp.Or(c.KeyLifetime, config.KeyLifetime)
	config.PeerWait = cmp.Or(c.PeerWait, config.PeerWait)
	config.MaxCounters = cmp.Or(c.MaxCounters, config.MaxCounters)
	config.MaxHolds = cmp.Or(c.MaxHolds, config.MaxHolds)
	config.Logger = cmp.Or(c.Logger, config.Logger)
	if latency := c.Latency; latency != nil {
		config.Latency = func(from, to string) time.Duration { return min(max(latency(from, to), 0), time.Hour) }
	}
	for name, slot := range c.Members {
		config.Listed[slot] = name
	}
	return config
}
