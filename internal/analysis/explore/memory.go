package explore

const (
	megabyte  = 1_000_000
	minMemory = 64 * megabyte
	// programBytes is for the code, and whatever else the runtime's limit does not see.
	programBytes = 24 * megabyte
)

// What each thing is counted as, with its share of the tables that hold it and of
// the slack in them. A test holds these to the real heap.
const (
	bytesPerTailByte = 3
	bytesPerBatch    = 64
	bytesPerReached  = 20
	bytesPerWaiting  = 72
	bytesPerHearing  = 14
	bytesPerMachine  = 640
	bytesPerStep     = 16
	bytesPerView     = 280
	bytesPerRow      = 120
	bytesPerCell     = 48
	bytesPerBooks    = 2400
	bytesPerPost     = 80
)

// HeapLimit returns the limit to give the Go runtime, for the process to stay within maxMemory.
func HeapLimit(maxMemory int64) int64 { return maxMemory - maxMemory/32 - programBytes }

// memory counts the bytes that a search keeps.
type memory int64

// needed returns the size of a process that keeps these bytes: a fifth more, for
// garbage and gaps in the heap, and room for the runtime.
func (m memory) needed() int64 { return int64(m+m/5) + programBytes + 16*megabyte }
