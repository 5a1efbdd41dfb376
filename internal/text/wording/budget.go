package wording

import "fmt"

// CountedTwice is how replay and explore both say whose budget was fabricated, and by whom.
func CountedTwice(amount int64, owner, by string) string {
	return fmt.Sprintf("%d of %s's budget is counted twice: %s", amount, owner, by)
}

// Only words an amount that falls short.
func Only(amount int64) string {
	if amount == 0 {
		return "nothing"
	}
	return fmt.Sprintf("only %d", amount)
}
