package causal_test

import (
	"fmt"
	"log"

	"github.com/escrowsim/escrowsim/model/causal"
)

// Two sites name a destination without hearing from each other.
func Example() {
	var north, south causal.MvReg[string]
	north, err := north.Set("north", "Europa", north.Clock())
	if err != nil {
		log.Fatal(err)
	}
	south, err = south.Set("south", "Titan", south.Clock())
	if err != nil {
		log.Fatal(err)
	}

	north = north.Merge(south)
	fmt.Println("forked:", north.IsForked(), north.Values())
	fmt.Println(north)

	north, err = north.Resolve("north", "Titan")
	if err != nil {
		log.Fatal(err)
	}
	south = south.Merge(north)
	fmt.Println("forked:", south.IsForked(), south.Values())
	fmt.Println(south)

	// Output:
	// forked: true [Europa Titan]
	// mvr1{north:1=Europa;south:1=Titan}
	// forked: false [Titan]
	// mvr1{north:2,south:1=Titan}
}

func ExampleVectorClock_Observe() {
	var start causal.VectorClock
	sent, err := start.Increment("a")
	if err != nil {
		log.Fatal(err)
	}
	received, err := start.Observe("b", sent)
	if err != nil {
		log.Fatal(err)
	}
	later, err := sent.Increment("a")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sent, sent.Compare(received), received)
	fmt.Println(later, later.Compare(received), received)

	// Output:
	// a:1 before a:1,b:1
	// a:2 concurrent a:1,b:1
}
