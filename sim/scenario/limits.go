package scenario

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// Limits on time. A few of each add up to far less than the 292 years that a
// time.Duration holds, as does any exponential draw whose mean is maxWait.
const (
	maxWait    = 365 * quantity.Day
	maxTime    = 50 * maxWait
	maxLatency = time.Hour
)

// Limits on size. docs/scenario.md and docs/files.md state them all.
const (
	maxReplicas = 100_000
	// maxMeshReplicas bounds what grows with the square of the replicas: a mesh,
	// a matrix, and gossip that tells each replica of every other.
	maxMeshReplicas = 2000
	maxLinks        = 2_000_000 // the largest mesh fits
	// maxArrivalPoints bounds the replicas of all streams and files of orders together.
	maxArrivalPoints = 2_000_000
	maxNameBytes     = 200
	maxOrders        = 20_000_000
	maxRatePerSecond = 10_000_000
	maxRateCount     = 1_000_000_000
	maxWeight        = 1_000_000_000 // of one, and of all together
	maxScenarioBytes = 2 << 20
	maxNetworkBytes  = 64 << 20
	maxOrdersBytes   = 4 << 30
	maxTailBytes     = 1 << 16 // that one step adds to a file
	maxRetries       = 100
	maxLogs          = 100
	maxIncidents     = 1_000_000 // of all logs, counting one for each replica that it strikes
	maxIncidentBytes = 64 << 20
	// maxPeriodStart lets periods count from 1970, and keeps every boundary within an int64.
	maxPeriodStart = 3 * maxTime
	maxPeriods     = 1_000_000
	maxCounters    = 1_000_000
	maxStockBytes  = 1 << 30
	maxHolds       = 255 // different ones, of files
	maxScale       = 1_000_000_000_000
	maxErrors      = 20
)
