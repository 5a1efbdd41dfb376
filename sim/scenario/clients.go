package scenario

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// Clients says what a client does when its spend or deposit is not served. The zero value is nothing.
type Clients struct {
	// Retries is the most attempts that follow the first, each after no answer or a refusal that is not final.
	Retries int
	// Backoff bounds the wait before each. The nth is drawn from Min to Min × 2ⁿ, and is
	// at most Max. If Min is 0, all are drawn from the whole range.
	Backoff  Range[time.Duration]
	Failover Failover
}

// DefaultClients returns what a file means by the key clients, where it says no more.
func DefaultClients() Clients {
	return Clients{Retries: 3, Backoff: Range[time.Duration]{100 * time.Millisecond, 2 * time.Second}}
}

// Failover is where a client tries again.
type Failover uint8

// The choices, spelled none and nearest in a file.
const (
	NoFailover      Failover = iota // at the same replica
	NearestFailover                 // at the next nearest, whatever is cut between replicas
)

var failoverNames = []string{"none", "nearest"}

// String returns the choice as a file spells it.
func (f Failover) String() string { return failoverNames[min(f, NearestFailover)] }

var clientsForm = mapping[Clients]{
	field("retries", retryCountForm, func(c *Clients) *int { return &c.Retries }, "further attempts after no answer, or a refusal that is not final"),
	field("backoff", durationsForm, func(c *Clients) *Range[time.Duration] { return &c.Backoff }, "the shortest and the longest wait before one, such as 100ms..2s"),
	field("failover", oneOf[Failover](failoverNames...), func(c *Clients) *Failover { return &c.Failover }, "whether they go to the next nearest replica"),
}.fresh(DefaultClients()).writtenIf(func(c *Clients) bool { return c.Retries > 0 })

var retryCountForm = scalar(spelled(3), "3", func(text string) (int, error) {
	count, err := quantity.ParseWhole(text)
	if int64(int(count)) != count { // it must not wrap round into range where an int is 32 bits
		count = maxRetries + 1
	}
	return int(count), err
}, func(count int) string { return formatWhole(int64(count)) })

func (v *validator) checkClients() {
	c := &v.Clients
	within(v, root("clients.retries"), int64(c.Retries), 0, maxRetries, formatWhole)
	ordered(v, root("clients.backoff"), c.Backoff, 0, maxLatency, quantity.FormatDuration)
	known(v, root("clients.failover"), c.Failover, failoverNames)
}
