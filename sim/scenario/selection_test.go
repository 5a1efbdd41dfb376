package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const fourOrders = "t,invoice,status,n\n0s,1,paid,1\n1s,2,Void,2\n2s,2,paid,4\n3s,3,,8\n"

func TestExceptIsTheOppositeOfWhere(t *testing.T) {
	for match, kept := range map[string][2][]int64{
		`{invoice: "2"}`:             {{2, 4}, {1, 8}},
		`{status: [void, ""]}`:       {{2, 8}, {1, 4}},
		`{invoice: 2, status: paid}`: {{4}, {1, 2, 8}},
	} {
		for i, key := range []string{"where", "except"} {
			s := mustLoadWith(t, ordersWith("columns: {time: t, amount: n}", key+": "+match), fourOrders)
			equal(t, amountsOf(s), kept[i])
			equal(t, s.Sources[0].Skipped, []RowCount{{key, 4 - len(kept[i])}})
		}
	}
}

func TestExceptTakesAListAndTellsOfSlips(t *testing.T) {
	load := func(keys ...string) *Scenario {
		return mustLoadWith(t, ordersWith(append(keys, "columns: {time: t, amount: n}")...), fourOrders)
	}
	equal(t, amountsOf(load("except: [{invoice: 1}, {status: void}]")), []int64{4, 8})
	equal(t, amountsOf(load("except: {invoice: 1}", "where: {status: paid}")), []int64{4})
	equal(t, amountsOf(load("except: {}")), []int64{1, 2, 4, 8})
	hasNotes(t, load("except: {invoice: 1, status: void}"), "only some columns of except, and are kept: 2, the first on line 2; to skip those too, make it a list")
	hasNotes(t, load("except: {invoice: [1, 9]}"), "except skips no row with these values: 9")
}

func TestASelectionOfIncidentsKeepsTheLengthOfTheLog(t *testing.T) {
	const log = "began,ended,regions,severity\n0h,1h,eu,low\n4h,5h,us,high\nsoon,,eu,test\n9h,10h,eu,low\n"
	for key, selection := range map[string]string{"where": "{severity: high}", "except": "{severity: [low, test]}"} {
		s := mustLoadWith(t, withLog(", "+key+": "+selection), log)
		equal(t, s.Faults.Logs()[0].Incidents, []Incident{{4 * time.Hour, 5 * time.Hour, 1}})
		equal(t, s.Faults.Logs()[0].Start.Max, 9*time.Hour)
		equal(t, s.Sources[0].Skipped, []RowCount{{key, 3}})
	}
	s := mustLoadWith(t, withLog(", except: {began: 1970-01-01}"), "began,ended,regions\n1970-01-01,2022-06-01,eu\n2022-06-01,2022-06-02,us\n")
	equal(t, s.Sources[0].Span, 24*time.Hour)
}

func TestOrdersWithNoTimeOrCounterAreSkipped(t *testing.T) {
	for _, none := range []string{"", "NULL", "N/A", "-"} {
		s := mustLoadWith(t, ordersWith("columns: {time: paid, amount: n, counter: sku, basket: id}"), strings.ReplaceAll(
			"id,paid,sku,n\n1,0s,?,-5\n2,?,tea,2\n2,,jam,4\n3,5s,NA,8\n3,?,tea,16\n3,,?,32\n", "?", none))
		equal(t, s.Orders, []Order{{Amount: 8, Basket: 1}, {Amount: 16, Replica: 1, Counter: 1, Basket: 1}})
		equal(t, s.Sources[0].Skipped, []RowCount{{"no time", 2}, {"no counter", 2}})
		hasNotes(t, s, `nothing under "paid", which are skipped: 2, the first on line 3`, `nothing under "sku", which are skipped: 2, the first on line 2`)
	}
	s := mustLoadWith(t, ordersWith("columns: {time: paid, amount: n}"), "order,paid,n\n1,2024-03-01,1\n2,,2\n3,0000-00-00 00:00:00,4\n4,NaT,8\n")
	equal(t, amountsOf(s), []int64{1})
	_, err := loadWith(t, ordersWith("columns: {time: t, counter: sku}"), "t,sku\n0s,\n")
	refused(t, err, `s.yaml:4:9: data: no order names a counter under "sku"`)
}

// Each basket has its time, country and status on any of its lines, and the lines come in any order.
func TestBasketsAreFilledInAnyOrderOfRows(t *testing.T) {
	t.Chdir(t.TempDir())
	scenario := ordersWith("columns: {time: t, amount: n, replica: country, basket: id}", "except: {status: void}")
	rapid.Check(t, func(rt *rapid.T) {
		var rows []string
		want := map[int64]Order{}
		for basket := range rapid.IntRange(1, 8).Draw(rt, "baskets") {
			lines := rapid.IntRange(1, 4).Draw(rt, "lines")
			isVoid := basket > 0 && rapid.Bool().Draw(rt, "void")
			shared := []string{fmt.Sprint(basket, "s"), "abc"[basket%3:][:1], map[bool]string{true: "void", false: "paid"}[isVoid]}
			on := rapid.SliceOfN(rapid.IntRange(0, lines-1), 3, 3).Draw(rt, "on")
			for line := range lines {
				cells := make([]string, len(shared))
				for i := range cells {
					if on[i] == line {
						cells[i] = shared[i]
					}
				}
				amount := int64(len(rows) + 1)
				rows = append(rows, fmt.Sprintf("%d,%s,%d\n", basket, strings.Join(cells, ","), amount))
				if !isVoid {
					want[amount] = Order{At: time.Duration(basket) * time.Second, Amount: amount, Replica: int32(basket % 3)}
				}
			}
		}
		write(t, "data", "id,t,country,status,n\n"+strings.Join(rapid.Permutation(rows).Draw(rt, "rows"), ""))
		got := map[int64]Order{}
		for _, order := range mustParse(rt, scenario).Orders {
			order.Basket = 0
			got[order.Amount] = order
		}
		equal(rt, got, want)
	})
}

func TestABasketOfTwoPlacesLeavesTheOthersFilled(t *testing.T) {
	const split, plain = "1,0s,a,1\n1,0s,,2\n1,0s,b,4\n", "2,1s,,8\n2,1s,b,16\n"
	for _, rows := range []string{split + plain, plain + split} {
		s := mustLoadWith(t, ordersWith("columns: {time: t, amount: n, replica: at, basket: id}", "otherwise: c"), "id,t,at,n\n"+rows)
		equal(t, s.Sources[0].Demand, []Demand{{"a", 1, 1, 0, 0}, {"b", 3, 28, 0, 0}, {"c", 1, 2, 0, 0}})
		hasNotes(t, s, `under "at" are not filled in a basket whose other lines differ`)
	}
}

func TestRowsWhoseBasketIsNullShareNothing(t *testing.T) {
	s := mustLoadWith(t, ordersWith("columns: {time: t, amount: n, basket: id}"), "id,t,n\nNULL,0s,1\nNULL,,2\n")
	equal(t, s.Orders, []Order{{Amount: 1}})
}
