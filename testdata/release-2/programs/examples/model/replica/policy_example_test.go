package replica_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// topUp keeps 20 units in stock, from neighbours that can spare them.
type topUp struct{}

const stock = 20

func (topUp) Observe(time.Duration, int64, int64) {}

func (topUp) Plan(site *replica.Site) {
	for _, peer := range site.Neighbours {
		if peer.Asked {
			site.Again() // look again once it has answered
			return
		}
		if site.Balance < stock && peer.Balance > stock && !peer.Silent {
			site.Ask(peer.Replica, stock-site.Balance)
			return
		}
	}
}

func (topUp) Lend(balance int64, _ replica.Neighbour, amount int64) int64 {
	return min(amount, balance-stock)
}

func ExampleWithPolicy() {
	sc, err := scenario.Parse("shop.yaml", []byte(`
initial: 100
replicas: {shop: 0, depot: 100}
script:
  - {at: 1s, replica: shop, spend: 15}
  - {at: 2s, partition: [[shop]]}
  - {at: 3s, replica: shop, spend: 15}`))
	if err != nil {
		log.Fatal(err)
	}
	design := replica.WithPolicy(replica.Policy{Wait: true, NewMover: func(int) replica.Mover { return topUp{} }})
	result, err := sim.Run(context.Background(), sc, design, sim.Options{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, "with", result.Spends.Local.Units, "units served locally")
	// Output: pass with 30 units served locally
}
