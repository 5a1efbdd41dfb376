package ledger

import (
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
)

// amounts holds the unanswered spends, and as negative numbers the deposits, for
// as long as they are few enough to try every subset.
type amounts struct {
	signed    []int64
	tooMany   bool
	explained int64 // the sum that was last found, which saves searching at every step
}

const maxAmounts = 14

func signedAmount(r *node.Request) int64 {
	switch r.Type {
	case node.Spend:
		return r.Amount
	case node.Deposit:
		return -r.Amount
	}
	return 0
}

func (a *amounts) add(r *node.Request) {
	if len(a.signed) == maxAmounts {
		a.tooMany = true
	}
	if !a.tooMany && signedAmount(r) != 0 {
		a.signed = append(a.signed, signedAmount(r))
	}
}

func (a *amounts) remove(r *node.Request) {
	if i := slices.Index(a.signed, signedAmount(r)); i >= 0 {
		a.signed = slices.Delete(a.signed, i, i+1)
		a.explained = 0
	}
}

// canExplain reports whether some of the amounts add up to sum.
func (a *amounts) canExplain(sum int64) bool {
	if sum != a.explained && !a.tooMany && !isSubsetSum(a.signed, sum) {
		return false
	}
	a.explained = sum
	return true
}

func isSubsetSum(amounts []int64, sum int64) bool {
	return sum == 0 || len(amounts) > 0 && (isSubsetSum(amounts[1:], sum-amounts[0]) || isSubsetSum(amounts[1:], sum))
}
