package scenario

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
)

func sharedData(t *testing.T, name string) string {
	t.Helper()
	return fmt.Sprintf("%q", sharedtest.Path(t, "data/"+name))
}

func totalDemand(source Source) (total Demand) {
	for _, d := range source.Demand {
		total = Demand{"", total.Spends + d.Spends, total.SpendUnits + d.SpendUnits, total.Deposits + d.Deposits, total.DepositUnits + d.DepositUnits}
	}
	return total
}

func TestSharedScenariosLoad(t *testing.T) {
	for name, duration := range map[string]time.Duration{
		"cases/hot-region.yaml": 10 * time.Minute, "cases/sell-out.yaml": 2 * time.Minute, "yardstick/scenario.yaml": 1000 * time.Second,
	} {
		s, err := Load(sharedtest.Path(t, name))
		equal(t, err, nil)
		equal(t, len(s.Replicas), 5)
		equal(t, s.Duration, duration)
	}
}

func TestSharedYearOfOrdersOverRegions(t *testing.T) {
	s := mustParse(t, `
initial: 10000
replicas: [eu-west-2, af-south-1, São Paulo]
network: {file: `+sharedData(t, "aws-21-regions-rtt.csv")+`}
workload:
  - file: `+sharedData(t, "online-retail-sku22423.csv")+`
    columns: {time: InvoiceDate, amount: Quantity, replica: Country}
    where: {StockCode: "22423"}
    map: {United Kingdom: eu-west-2, Brazil: São Paulo}
    otherwise: af-south-1
    negative: deposit
`)
	equal(t, len(s.Network.Links), 3)
	equal(t, s.Network.Links[0].BToA, 161_440*time.Microsecond/2)
	equal(t, totalDemand(s.Sources[1]), Demand{"", 2019, 13890, 184, 910})
	equal(t, s.Sources[1].Demand[0].Spends+s.Sources[1].Demand[0].Deposits, 1862)
	equal(t, s.Sources[1].Start, "2010-12-01 12:27:00")
}

func TestSharedTraces(t *testing.T) {
	s := mustParse(t, `
initial: 10
replicas: [a, b]
workload:
  - {file: `+sharedData(t, "AzureLLMInferenceTrace_code.csv")+`, columns: {time: TIMESTAMP, amount: ContextTokens}, weights: {a: 3, b: 1}}
  - {file: `+sharedData(t, "online-retail-2011-12-09.csv")+`, columns: {time: InvoiceDate, amount: Quantity}, negative: skip}
`)
	azure, retail := s.Sources[0], s.Sources[1]
	equal(t, []int{azure.RowsKept, azure.Demand[1].Spends}, []int{8819, 2205})
	equal(t, azure.Span.Truncate(time.Minute), 57*time.Minute)
	equal(t, retail.RowsKept+retail.RowsSkipped, 1632)
}

func TestSharedNetworks(t *testing.T) {
	for _, c := range []struct {
		file                     string
		replicas, links, bridges int
	}{
		{"aws-21-regions-rtt.csv", 21, 210, 0},
		{"Abilene.graphml", 11, 14, 0},
		{"Geant2012.graphml", 40, 61, 8},
		{"Cogentco.graphml", 197, 245, 30},
	} {
		s := mustParse(t, "{initial: 1000, network: {file: "+sharedData(t, c.file)+"}}")
		links, bridges := s.Network.Links, 0
		for i := range links {
			s.Network.Links = slices.Delete(slices.Clone(links), i, i+1)
			bridges += new(reach).components(s) - 1
		}
		equal(t, []int{len(s.Replicas), len(links), bridges}, []int{c.replicas, c.links, c.bridges})
	}
}
