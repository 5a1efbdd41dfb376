package route_test

import (
	"fmt"
	"log"

	"github.com/escrowsim/escrowsim/model/route"
)

func ExampleGraph_RebalanceTo() {
	line, err := route.NewGraph(3, []route.Link{{A: 0, B: 1, Cost: 10}, {A: 1, B: 2, Cost: 10}})
	if err != nil {
		log.Fatal(err)
	}
	surplus := []int64{0, 5, 50}
	plan := line.RebalanceTo(&route.Need{To: 0, Deficit: 20, Surplus: func(replica int) int64 { return surplus[replica] }})
	fmt.Printf("%+v\n", plan.Edges)
	// Output: [{From:2 To:1 Amount:15} {From:1 To:0 Amount:20}]
}

func ExampleDiffuse() {
	busy, quiet := route.Holding{Replica: 0, Balance: 50, Weight: 3}, route.Holding{Replica: 1, Balance: 50, Weight: 1}
	fmt.Printf("%+v\n", route.Diffuse(nil, busy, []route.Holding{quiet}))
	// Output: [{From:1 To:0 Amount:25}]
}
