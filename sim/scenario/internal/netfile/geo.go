package netfile

import (
	"math/bits"
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
)

// point is a place on Earth, in billionths of a degree.
type point struct{ latitude, longitude int64 }

const degree = 1_000_000_000

// fixed is a number from 0 to 8 with 61 binary places. Floats would not do:
// their sines differ between architectures, and with them a rounding.
type fixed uint64

const (
	one    fixed = 1 << 61
	halfPi fixed = 0x3243F6A8885A308D
)

const (
	earthRadiusMetres    = 6_371_000
	lightMetresPerSecond = 299_792_458
	antipodeMicroseconds = 100_145
)

// fibreLatency is the time along the great circle at two thirds of the speed of
// light, to the nearest microsecond. It inverts the haversine by bisection.
func fibreLatency(a, b point) time.Duration {
	cosines := cosine(a.latitude).times(cosine(b.latitude))
	target := haversine(a.latitude-b.latitude) + cosines.times(haversine(a.longitude-b.longitude))
	micros := sort.Search(antipodeMicroseconds, func(micros int) bool {
		halfMicros := 2*fixed(micros) + 1
		halfAngle := muldiv.Floor(one, halfMicros*lightMetresPerSecond, 6_000_000*earthRadiusMetres)
		s := sine(halfAngle)
		return s.times(s) > target
	})
	return time.Duration(micros) * time.Microsecond
}

// haversine is sin²(angle ÷ 2).
func haversine(angle int64) fixed {
	angle = max(angle, -angle) % (360 * degree)
	s := sine(muldiv.Floor(halfPi, fixed(min(angle, 360*degree-angle)), 180*degree))
	return s.times(s)
}

func cosine(latitude int64) fixed {
	return sine(muldiv.Floor(halfPi, fixed(90*degree-max(latitude, -latitude)), 90*degree))
}

// sine sums Taylor's series, for radians from 0 to π/2.
func sine(x fixed) fixed {
	square := x.times(x)
	sum := one
	for n := fixed(24); n > 0; n -= 2 {
		sum = one - square.times(sum)/(n*(n+1))
	}
	return x.times(sum)
}

func (f fixed) times(g fixed) fixed {
	high, low := bits.Mul64(uint64(f), uint64(g))
	return fixed(high<<3 | low>>61)
}
