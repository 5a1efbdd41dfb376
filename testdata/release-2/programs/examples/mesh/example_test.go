package mesh_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/escrowsim/escrowsim/mesh"
	"github.com/escrowsim/escrowsim/mesh/memberlist"
)

// Each of three processes runs this under its own name.
func Example() {
	secret, err := os.ReadFile("mesh.key") // 32 random bytes
	if err != nil {
		log.Fatal(err)
	}
	transport, err := memberlist.New(memberlist.Config{
		Name: "us", Secret: secret,
		Addresses: map[string]string{"us": "127.0.0.1:7001", "eu": "127.0.0.1:7002", "asia": "127.0.0.1:7003"},
	})
	if err != nil {
		log.Fatal(err)
	}
	member, err := mesh.Open(mesh.Config{
		Cluster: "shop", Name: "us", Members: map[string]int{"us": 0, "eu": 1, "asia": 2},
		Dir: "data/us", Transport: transport,
	})
	if err != nil {
		log.Fatal(err)
	}
	select {
	case <-member.Ready():
	case <-member.Done():
		log.Fatal(member.Err())
	}

	ctx := context.Background()
	if err := member.Deposit(ctx, "tickets", 100, "delivery-1"); err != nil {
		log.Fatal(err)
	}
	switch err := member.Spend(ctx, "tickets", 2, "order-17"); {
	case err == nil:
		fmt.Println("sold")
	case errors.Is(err, mesh.ErrSoldOut):
		fmt.Println("sold out")
	case errors.Is(err, mesh.ErrUnavailable), errors.Is(err, mesh.ErrUnknown):
		fmt.Println("try again here, under the same key")
	default:
		fmt.Println(err)
	}
	if err := member.Close(); err != nil {
		log.Fatal(err)
	}
}
