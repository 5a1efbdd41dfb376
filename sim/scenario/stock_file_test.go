package scenario

import (
	"strings"
	"testing"
	"time"
	"unsafe"
)

const shopOrders = `t,sku,n,cart
3s,Tea,1,A
0s,cake,2,B
1s, CAKE ,3,B
2s,tea,-1,C
4s,jam,0,D
9s,late,1,E
`

const shopEntry = "- {file: data, columns: {time: t, amount: n, counter: sku, basket: cart}, negative: deposit, hold: {lasts: 1m..2m, released: 70%}}\n"

func loadShop(t *testing.T, top, stock string) (*Scenario, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "data", shopOrders)
	write(t, "stock.csv", stock)
	return Parse("s.yaml", []byte("replicas: [a]\nduration: 5s\nstock: {file: stock.csv, columns: {counter: sku, amount: on hand}}\nworkload:\n"+shopEntry+top))
}

func TestOrdersNameCountersBasketsAndHolds(t *testing.T) {
	s := mustLoadWith(t, "initial: 7\nreplicas: [a]\nduration: 5s\nworkload:\n"+shopEntry+shopEntry, shopOrders)
	equal(t, s.Counters, []Counter{{"cake", 7}, {"Tea", 7}})
	equal(t, s.Holds, []Hold{{Lasts: Range[time.Duration]{time.Minute, 2 * time.Minute}, Released: 700_000_000}})
	var got [][3]int32
	for _, order := range s.Orders {
		got = append(got, [3]int32{order.Counter, order.Basket, int32(order.Hold)})
	}
	equal(t, got, [][3]int32{{0, 1, 1}, {0, 3, 1}, {0, 1, 1}, {0, 3, 1}, {1, 0, 0}, {1, 0, 0}, {1, 2, 1}, {1, 4, 1}})
	equal(t, unsafe.Sizeof(Order{}) <= 32, true)
}

func TestStockGivesFirstValues(t *testing.T) {
	s, err := loadShop(t, "floor: 1", "sku,on_hand\nbun,-2\ntea,5\ncake,4\ntea,6\n")
	equal(t, err, nil)
	equal(t, s.Counters, []Counter{{"cake", 4}, {"Tea", 11}, {"bun", 1}})
	equal(t, s.Sources[0], Source{File: "stock.csv", Kind: "stock", RowsKept: 4, Counters: 3})
	hasNotes(t, s, "add to its stock: 1", "which start at the floor: 1")

	s, err = loadShop(t, "initial: 9", "sku,on_hand\ntea,5\n")
	equal(t, err, nil)
	equal(t, s.Counters, []Counter{{"cake", 9}, {"Tea", 5}})
	hasNotes(t, s, "start at the initial of 9: 1")

	_, err = loadShop(t, "", "sku,on_hand\ntea,5\n")
	refused(t, err, "s.yaml:3:…no amount for 1 of the counters…cake")
}

func hasNotes(t *testing.T, s *Scenario, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(s.Notes, "\n"), part) {
			t.Errorf("no note has %q: %q", part, s.Notes)
		}
	}
}

func TestCatalogueRefusesDemandWithNoCounter(t *testing.T) {
	for entry, want := range map[string]string{
		"- {rate: 1/s, spend: 1}":            "s.yaml:6:…a stream names no counter",
		"- {file: data, columns: {time: t}}": "s.yaml:6:…this file names no counter",
	} {
		_, err := loadShop(t, entry, "sku,on_hand\ntea,5\ncake,1\n")
		refused(t, err, want)
	}
}

func TestHoldOfAStream(t *testing.T) {
	const stream = base + "duration: 1s\nworkload:\n- {rate: 1/s, "
	s := mustParse(t, stream+"spend: 1, hold: {lasts: 1s..2s, released: 0%}}")
	equal(t, s.Streams[0].Hold, &Hold{Lasts: Range[time.Duration]{time.Second, 2 * time.Second}})
	text, err := s.MarshalYAML()
	equal(t, err, nil)
	equal(t, mustParse(t, string(text)).Streams, s.Streams)
	for rest, want := range map[string]string{
		"deposit: 1, hold: {lasts: 1s, released: 1%}}": "…a deposit cannot be held",
		"spend: 1, hold: {lasts: 1s, released: 70}}":   "…hold.released is 7000%",
		"spend: 1, hold: {released: 1%}}":              "…lasts is missing",
	} {
		_, err := Parse("s.yaml", []byte(stream+rest))
		refused(t, err, want)
	}
}

func TestSharedDayOfOrdersAsACatalogue(t *testing.T) {
	s := mustParse(t, "{initial: 20, replicas: 2, workload: [{file: "+sharedData(t, "online-retail-2011-12-09.csv")+
		", columns: {time: InvoiceDate, amount: Quantity, counter: StockCode, basket: InvoiceNo}, negative: skip}]}")
	equal(t, len(s.Counters), 1072)
}

func TestStockAsPeopleSaveIt(t *testing.T) {
	s, err := loadShop(t, "initial: 1", gzipped("Stock, 2 May\n\nSKU;On_Hand\ntea;1 200\ncake;\nsku;on hand\nTotal;1 200\n"))
	equal(t, err, nil)
	equal(t, s.Counters, []Counter{{"cake", 1}, {"Tea", 1200}})
	equal(t, s.Sources[0].Skipped, []RowCount{{"no amount", 1}, {"no stock", 2}})
}

func TestWhatAHoldKeepsIsReadCheckedAndWritten(t *testing.T) {
	parse := func(hold string) (*Scenario, error) {
		return Parse("s.yaml", []byte("{initial: 9, replicas: 1, duration: 1s, workload: [{rate: 1/s, spend: 1, hold: {lasts: 1s"+hold+"}}]}"))
	}
	s, err := parse(", kept: 20%..90%")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, s.Streams[0].Hold.Unused, Range[Chance]{100_000_000, 800_000_000})
	if text, err := s.MarshalYAML(); err != nil || !strings.Contains(string(text), "kept: 20%..90%") {
		t.Errorf("%s %v", text, err)
	}
	for hold, want := range map[string]string{"": "released is missing", ", kept: 120%": "kept is 120%", ", kept: 90%..20%": "kept runs backwards, from 90% to 20%"} {
		if _, err := parse(hold); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", hold, err)
		}
	}
}
