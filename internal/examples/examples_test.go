package examples

import (
	"os"
	"regexp"
	"testing"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

func TestEveryExampleIsDescribedAndLoadsInAnEmptyFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	if first := All()[0].Name; first != Default {
		t.Errorf("the first example is %s", first)
	}
	for _, example := range All() {
		if example.Summary == "" {
			t.Errorf("%s does not open with a comment", example.Name)
		}
		for _, file := range example.DataFiles() {
			if err := os.WriteFile(file.Name, file.Data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := scenario.Parse(example.Name+".yaml", []byte(example.Text)); err != nil {
			t.Error(err)
		}
	}
}

func TestFirstSentence(t *testing.T) {
	for text, want := range map[string]string{
		"# One of 1.5 and\r\n# two. Three.\nversion: 1": "One of 1.5 and two",
		"# No stop\n#\n# More.":                         "No stop",
		"version: 1\n# Late.":                           "",
	} {
		if got := firstSentence(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestWhatTheDefaultSuggestsWorks(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"rtt.csv":    ",us,eu,asia\nus,,80,150\neu,,,200\nasia,,,\n",
		"orders.csv": "Date,Quantity,Country\n2024-05-01 09:00:00,3,Japan\n2024-05-01 09:00:30,-1,Spain\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	uncommented := regexp.MustCompile(`(?m)^( *)# ([- ]*[a-z]+: )`).ReplaceAllString(All()[0].Text, "$1$2")
	sc, err := scenario.Parse("s.yaml", []byte(uncommented))
	if err != nil {
		t.Fatal(err)
	}
	if len(sc.Sources) != 2 || len(sc.Orders) != 2 || sc.Expect.MaxAnswerP99 == nil {
		t.Errorf("read %+v", sc)
	}
}
