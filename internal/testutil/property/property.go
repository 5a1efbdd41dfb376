// Package property runs property tests from a known seed, so that a failure can be repeated.
package property

import (
	"cmp"
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// Check is [rapid.Check] with the seed of -rapid.seed, or else of $ESCROWSIM_PROPERTY_SEED, or else 1.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set(cmp.Or(os.Getenv("ESCROWSIM_PROPERTY_SEED"), "1")); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
