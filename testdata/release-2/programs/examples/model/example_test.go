package model_test

import (
	"fmt"

	"github.com/escrowsim/escrowsim/model"
)

func ExampleEscrowState() {
	a, _ := model.NewEscrowState(0, []int64{50, 50})
	b, _ := model.NewEscrowState(1, []int64{50, 50})

	verdict, _ := a.TrySpend(60)
	fmt.Println("a lacks", verdict.Deficit)

	_ = b.Grant(0, verdict.Deficit)
	_ = a.Merge(b)
	_ = a.Merge(b) // a repeated message adds nothing

	verdict, _ = a.TrySpend(60)
	fmt.Println("a lacks", verdict.Deficit, "and leaves", a.TotalAvail())
	// Output:
	// a lacks 10
	// a lacks 0 and leaves 40
}
