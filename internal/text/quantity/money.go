package quantity

import (
	"errors"
	"regexp"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// currencyPattern is a sign such as $ or R$, a code such as EUR, or a common short name.
// It takes no other word, since the k of 5k is no currency.
const currencyPattern = `[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|BRL|MXN|KRW|SGD|HKD|ZAR|TRY|AED|ILS|kr\.?|zł|Kč|Ft|円|元|원`

var money = regexp.MustCompile(`^([-+−(]?)\pZ*(?:(` + currencyPattern + `)\pZ*(.+)|(.+?)\pZ*(` + currencyPattern + `)(\)?))$`)

// ParseMoney is like [ParseCell], and also takes a currency before or after the number, which it returns.
func ParseMoney(text string, mark Mark) (d Decimal, currency string, err error) {
	if d, err = ParseCell(text, mark); err == nil {
		return d, "", nil
	}
	parts := money.FindStringSubmatch(text)
	if parts == nil {
		return d, "", err
	}
	number, currency := parts[1]+parts[3]+parts[4]+parts[6], parts[2]+parts[5]
	if number == "-" { // zero, in a spreadsheet's accounting format
		return Decimal{}, currency, nil
	}
	if mark == LikelyPoint { // €1.200 was written for people, and not by a program
		mark = UnknownMark
	}
	d, err = ParseCell(number, mark)
	if refusal, ok := errors.AsType[*wording.Mistake](err); ok {
		refusal.Cause = wording.Quote(text) + strings.TrimPrefix(refusal.Cause, wording.Quote(number))
	}
	return d, currency, err
}
