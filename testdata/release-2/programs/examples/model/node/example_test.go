package node_test

import (
	"fmt"

	"github.com/escrowsim/escrowsim/model/node"
)

func ExampleGate() {
	var gate node.Gate

	out := node.Effects{Writes: []node.Write{{Data: []byte("spent 5\n")}}, Answers: []node.Answer{{Op: 1, Outcome: node.Served}}}
	gate.Pass(&node.Input{Kind: node.Requested}, &out)
	fmt.Println("answers before the sync:", len(out.Answers))

	out.Reset()
	gate.Pass(&node.Input{Kind: node.WritesSynced, Synced: 1}, &out)
	fmt.Println("answers after it:", len(out.Answers))
	// Output:
	// answers before the sync: 0
	// answers after it: 1
}
