package scenario

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/scenario.schema.json")

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	equal(t, err, nil)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestCommittedSchemaIsCurrent(t *testing.T) {
	const path = "../../docs/scenario.schema.json"
	current, err := Schema()
	equal(t, err, nil)
	if *update {
		write(t, path, string(current))
	}
	if read(t, path) != string(current) {
		t.Error("docs/scenario.schema.json is stale: run go test ./sim/scenario -update")
	}
}

// wordsOf returns every key and every choice of a schema.
func wordsOf(s schema) (words []string) {
	properties, _ := s["properties"].(schema)
	for name, property := range properties {
		words = append(append(words, name), wordsOf(property.(schema))...)
	}
	choices, _ := s["anyOf"].([]schema)
	for _, choice := range choices {
		words = append(words, wordsOf(choice)...)
	}
	if item, ok := s["items"].(schema); ok {
		words = append(words, wordsOf(item)...)
	}
	values, _ := s["enum"].([]string)
	return append(words, values...)
}

func manual(t *testing.T) string {
	t.Helper()
	return read(t, "../../docs/scenario.md") + read(t, "../../docs/files.md")
}

func TestManualNamesEveryKeyAndChoice(t *testing.T) {
	code := strings.Join(regexp.MustCompile("`[^`\n]+`").FindAllString(manual(t), -1), " ")
	words := wordsOf(scenarioKeys.schema())
	if len(words) < 100 {
		t.Fatalf("the schema has only %q", words)
	}
	for _, word := range words {
		if !regexp.MustCompile(`\W` + regexp.QuoteMeta(word) + `\b`).MatchString(code) {
			t.Errorf("the manual does not name %s", word)
		}
	}
}

func TestManualsExamplesLoad(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual(t), -1)
	equal(t, len(examples), 4)
	equal(t, len(mustParse(t, examples[0][1]).Script), 3)
	equal(t, mustParse(t, examples[1][1]).Clients.Failover, NearestFailover)

	t.Chdir(t.TempDir())
	write(t, "rtt.csv", regions)
	write(t, "orders.csv", "StockCode,Quantity,InvoiceDate,Country\n22423,4,2011-04-03 08:00,France\n")
	equal(t, mustParse(t, examples[2][1]).Orders, []Order{{Amount: 4, Replica: 1}})
	write(t, "incidents.csv", "start,end,regions\n2022-06-02,2022-06-03,global\n")
	equal(t, len(mustParse(t, examples[3][1]).Faults.Logs()[0].Incidents), 2)
}
