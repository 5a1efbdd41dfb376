package scenario_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

func ExampleParse() {
	s, err := scenario.Parse("sale.yaml", []byte(`
initial: 1_000
replicas: [us, eu, São Paulo]
network: {topology: line, latency: 40ms}
workload:
  - {rate: 5/s, spend: 1..4, until: 2h30m}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Name, s.Replicas, len(s.Network.Links), s.Duration)
	// Output: sale [{us 334} {eu 333} {São Paulo 333}] 2 2h30m0s
}

func ExampleError() {
	_, err := scenario.Parse("sale.yaml", []byte("initial: 10\nreplicas: [us, eu]\ntimout: 1s"))
	if first, ok := errors.AsType[*scenario.Error](err); ok {
		fmt.Println(first.Position)
		fmt.Println(first.Cause)
		fmt.Println(first.Remedy)
	}
	// Output:
	// sale.yaml:3:1
	// unknown key "timout"
	// did you mean "timeout"?
}

func ExampleScenario_MarshalYAML() {
	s, err := scenario.Parse("sale.yaml", []byte("{initial: 10, replicas: [us, eu]}"))
	if err != nil {
		log.Fatal(err)
	}
	s.Script = append(s.Script, scenario.Step{Action: scenario.Spend, Replica: 1, Amount: 8, Expect: scenario.Served})
	file, err := s.MarshalYAML()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", file)
	// Output:
	// version: 1
	// name: sale
	// initial: 10
	// replicas: [us, eu]
	// script:
	//   - {at: 0s, replica: eu, spend: 8, expect: served}
}
