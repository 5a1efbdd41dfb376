package sim

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"time"
)

// Latency is how long spends took, in milliseconds. Each figure is a
// latency that occurred: Max exactly, and a percentile at most 1% above the true one.
type Latency struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// LatencyPool gathers the served spends of many runs, since percentiles cannot be
// averaged. Its memory does not grow with them. The zero LatencyPool is empty.
type LatencyPool struct{ all histogram }

// Add takes in a result that [Run] or [Sweep] gave.
func (p *LatencyPool) Add(r *Result) { p.all.merge(&r.latencies) }

// Latency returns the figures of all the spends together.
func (p *LatencyPool) Latency() Latency { return p.all.summary() }

// histogram cuts each doubling of time into 128 buckets. It keeps short runs, of
// which a sweep has millions, as a plain list.
type histogram struct {
	few     []time.Duration
	octaves [64 - bucketBits]*[1 << bucketBits]bucket
	count   int64
}

type bucket struct {
	count   int64
	longest time.Duration
}

const (
	bucketBits = 7
	maxFew     = 1024
)

func (h *histogram) add(d time.Duration) {
	if h.count++; h.count <= maxFew {
		if h.few == nil {
			h.few = make([]time.Duration, 0, 32)
		}
		h.few = append(h.few, d)
		return
	}
	h.spill()
	h.enter(d, 1)
}

// spill moves the list into the buckets.
func (h *histogram) spill() {
	for _, d := range h.few {
		h.enter(d, 1)
	}
	h.few = nil
}

func (h *histogram) merge(other *histogram) {
	if other.count > maxFew {
		h.pour(other)
		return
	}
	for _, d := range other.few {
		h.add(d)
	}
}

// pour is a merge that leaves all in the buckets, however few they are.
func (h *histogram) pour(other *histogram) {
	h.spill()
	h.count += other.count
	for _, d := range other.few {
		h.enter(d, 1)
	}
	for _, octave := range other.octaves {
		for i := 0; octave != nil && i < len(octave); i++ {
			h.enter(octave[i].longest, octave[i].count)
		}
	}
}

func (h *histogram) enter(d time.Duration, count int64) {
	octave := max(bits.Len64(uint64(d))-bucketBits, 0)
	if h.octaves[octave] == nil {
		h.octaves[octave] = new([1 << bucketBits]bucket)
	}
	b := &h.octaves[octave][d>>max(octave-1, 0)&(1<<bucketBits-1)]
	b.count, b.longest = b.count+count, max(b.longest, d)
}

// percentile returns the least latency that at least percent of the spends did not exceed.
func (h *histogram) percentile(percent int64) time.Duration {
	rank := (h.count*percent + 99) / 100
	if len(h.few) > 0 {
		slices.Sort(h.few)
		return h.few[rank-1]
	}
	for _, octave := range h.octaves {
		for i := 0; octave != nil && i < len(octave); i++ {
			if rank -= octave[i].count; rank <= 0 {
				return octave[i].longest
			}
		}
	}
	return 0
}

func (h *histogram) summary() Latency {
	ms := func(percent int64) float64 { return float64(h.percentile(percent)) / float64(time.Millisecond) }
	return Latency{P50: ms(50), P99: ms(99), Max: ms(100)}
}

// encode gives each bucket in use as two varints: the rise of its longest time, and its count.
func (h *histogram) encode() (data []byte) {
	var last time.Duration
	for _, octave := range h.octaves {
		for i := 0; octave != nil && i < len(octave); i++ {
			if b := octave[i]; b.count > 0 {
				data, last = binary.AppendUvarint(binary.AppendUvarint(data, uint64(b.longest-last)), uint64(b.count)), b.longest
			}
		}
	}
	return data
}

// decode adds encoded buckets, as far as they can be read.
func (h *histogram) decode(data []byte) {
	var last time.Duration
	for {
		rise, n := binary.Uvarint(data)
		count, m := binary.Uvarint(data[max(n, 0):])
		if n <= 0 || m <= 0 || rise > uint64(math.MaxInt64-last) || count > uint64(math.MaxInt64/128-h.count) {
			return
		}
		data, last, h.count = data[n+m:], last+time.Duration(rise), h.count+int64(count)
		h.enter(last, int64(count))
	}
}
