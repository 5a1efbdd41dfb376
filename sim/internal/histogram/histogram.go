// Package histogram gives percentiles of any number of waits, in bounded memory.
package histogram

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"time"
)

// Histogram cuts each doubling of time into 128 buckets. It keeps short runs, of
// which a sweep has millions, as a plain list. The zero Histogram is empty.
type Histogram struct {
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

// Add enters one wait.
func (h *Histogram) Add(d time.Duration) {
	h.count++
	if h.count <= maxFew {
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
func (h *Histogram) spill() {
	for _, d := range h.few {
		h.enter(d, 1)
	}
	h.few = nil
}

// Merge enters all the waits of another.
func (h *Histogram) Merge(other *Histogram) {
	if other.count > maxFew {
		h.Pour(other)
		return
	}
	for _, d := range other.few {
		h.Add(d)
	}
}

// Pour is a Merge that leaves all in the buckets, however few they are, as [Histogram.Encode] needs.
func (h *Histogram) Pour(other *Histogram) {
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

func (h *Histogram) enter(d time.Duration, count int64) {
	octave := max(bits.Len64(uint64(d))-bucketBits, 0)
	if h.octaves[octave] == nil {
		h.octaves[octave] = new([1 << bucketBits]bucket)
	}
	b := &h.octaves[octave][d>>max(octave-1, 0)&(1<<bucketBits-1)]
	b.count += count
	b.longest = max(b.longest, d)
}

// Percentile returns the least wait that at least percent of them did not exceed, or one at most 1% above it.
func (h *Histogram) Percentile(percent int64) time.Duration {
	rank := (h.count*percent + 99) / 100
	if len(h.few) > 0 {
		slices.Sort(h.few)
		return h.few[rank-1]
	}
	for _, octave := range h.octaves {
		for i := 0; octave != nil && i < len(octave); i++ {
			rank -= octave[i].count
			if rank <= 0 {
				return octave[i].longest
			}
		}
	}
	return 0
}

// Encode gives each bucket in use as two varints: the rise of its longest time, and its count.
func (h *Histogram) Encode() (data []byte) {
	var last time.Duration
	for _, octave := range h.octaves {
		for i := 0; octave != nil && i < len(octave); i++ {
			if b := octave[i]; b.count > 0 {
				data = binary.AppendUvarint(data, uint64(b.longest-last))
				data = binary.AppendUvarint(data, uint64(b.count))
				last = b.longest
			}
		}
	}
	return data
}

// Decode adds encoded buckets, as far as they can be read.
func (h *Histogram) Decode(data []byte) {
	var last time.Duration
	for {
		rise, n := binary.Uvarint(data)
		count, m := binary.Uvarint(data[max(n, 0):])
		if n <= 0 || m <= 0 || rise > uint64(math.MaxInt64-last) || count > uint64(math.MaxInt64/128-h.count) {
			return
		}
		data = data[n+m:]
		last += time.Duration(rise)
		h.count += int64(count)
		h.enter(last, int64(count))
	}
}
