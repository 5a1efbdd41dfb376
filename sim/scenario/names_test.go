package scenario

import (
	"strings"
	"testing"
)

// loadNamed has one order for each name, and a stock file if there are rows for one.
func loadNamed(t *testing.T, top, selection, stock string, ordered ...string) *Scenario {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "data", "t,sku\n0s,"+strings.Join(ordered, "\n0s,"))
	if stock != "" {
		write(t, "stock", "sku,n\n"+stock)
		top += "\nstock: {file: stock, columns: {counter: sku, amount: n}}"
	}
	return mustParse(t, "initial: 1\nreplicas: 1\nworkload: [{file: data, columns: {time: t, counter: sku}"+selection+"}]\n"+top)
}

func TestEachSpellingInTheStockIsACounter(t *testing.T) {
	s := loadNamed(t, "", "", "aB3x,5\nAb3X,100\ntea,7\n", "Ab3X", "aB3x", "ab3x", "TEA")
	equal(t, s.Counters, []Counter{{"Ab3X", 100}, {"aB3x", 5}, {"ab3x", 1}, {"TEA", 7}})
	hasNotes(t, s, "orders must spell exactly: 2 (aB3x, Ab3X)", `such as "TEA" and "tea"; to keep them apart, as escrowd does, add names: exact`)

	equal(t, counterNames(loadNamed(t, "", ", except: {sku: aB3x}", "aB3x,5\nAb3X,100\n", "Ab3X", "aB3x")), []string{"Ab3X"})
	index, err := s.FindCounter("Tea")
	equal(t, []any{index, err}, []any{3, nil})
	_, err = s.FindCounter("AB3X")
	equal(t, err.Error(), `there is no counter "AB3X"; use one of Ab3X, aB3x, ab3x`)
}

func TestAnAccentMakesAnotherCounter(t *testing.T) {
	equal(t, counterNames(loadNamed(t, "", "", "", "má", "ma", "ma\u0301", "MÁ")), []string{"má", "ma", "má", "má"})
	equal(t, loadNamed(t, "", "", "má,5\nma,100\n", "ma").Counters, []Counter{{"ma", 100}, {"má", 5}})
	equal(t, counterNames(loadNamed(t, "", ", where: {sku: má}", "", "ma", "má")), []string{"má"})
}

func TestExactNames(t *testing.T) {
	names := []string{"aB3x", "Ab3X", "12", "12.0", "a b", "a  b"}
	loose := loadNamed(t, "", "", "", names...)
	equal(t, len(loose.Counters), 3)
	hasNotes(t, loose, `3, such as "Ab3X" for "aB3x"; to keep them apart, as escrowd does, add names: exact`)
	equal(t, counterNames(loadNamed(t, "names: exact", "", "", names...)), names)
	equal(t, loadNamed(t, "names: exact", "", "tea,7\n", "Tea").Counters, []Counter{{"Tea", 1}, {"tea", 7}})

	one := ordersWith("columns: {time: t, amount: n}", "where: {sku: aB3x, status: paid}")
	const data = "t,sku,status,n\n0s,aB3x,Paid,1\n0s,Ab3X,paid,2\n"
	hasNotes(t, mustLoadWith(t, one, data), `under "sku" has several spellings: 1, the first on line 3; to keep them apart`)
	equal(t, amountsOf(mustLoadWith(t, one+"names: exact", data)), []int64{1})
}

func TestStockRowsWithNoCounterAreSkipped(t *testing.T) {
	s := loadNamed(t, "", "", ",5\ntea,7\nNULL,not tracked\n,\n", "tea")
	equal(t, s.Counters, []Counter{{"tea", 7}})
	equal(t, s.Sources[0].Skipped, []RowCount{{"no counter", 2}})
	hasNotes(t, s, `stock: rows with nothing under "sku", which are skipped: 2, the first on line 2`)
}

func TestStockReportsSeveralMistakes(t *testing.T) {
	_, err := loadShop(t, "initial: 1", "sku,on hand\ntea,many\ncake,1\njam,1.5\n"+strings.Repeat("bun,1,2\n", 9))
	refused(t, err, `stock.csv:2:5: …"many" is not a number`, `stock.csv:4:5: …not a whole number`, "stock.csv:5:", "stock.csv:6:", "stock.csv:7:")
}

func TestStockByLocation(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "data", "t,sku\n0s,0012\n")
	write(t, "stock", "SKU,Location,Available\n'0012,Ohio,4\n'0012,Berlin,not stocked\n'0012,Returns,9\ncap,Berlin,2\n")
	for selection, want := range map[string][]Counter{
		"except: {Location: returns}": {{"0012", 4}, {"cap", 2}},
		"where: {Location: Berlin}":   {{"0012", 0}, {"cap", 2}},
	} {
		s := mustParse(t, "replicas: 1\nworkload: [{file: data, columns: {time: t, counter: sku}}]\n"+
			"stock: {file: stock, columns: {counter: SKU, amount: Available}, "+selection+"}")
		equal(t, s.Counters, want)
	}
}

func TestACounterThatTheStockSpellsOtherwiseIsNotOfferedAFirstValue(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "stock", "sku,n\nMug,5\nMUG,3\nCafé,1\n")
	for ordered, advice := range map[string]string{"mug": "it has Mug, MUG, so spell", "Cafe": "Café…, so spell", "tea": "such as initial: 0"} {
		write(t, "orders", "t,sku\n1s,"+ordered+"\n")
		_, err := Parse("s.yaml", []byte("replicas: [a]\nstock: {file: stock, columns: {counter: sku, amount: n}}\nworkload: [{file: orders, columns: {time: t, counter: sku}}]"))
		refused(t, err, "s.yaml:2:…"+advice)
	}
}
