package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func equal[T any](t rapid.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func mustParse(t rapid.TB, text string) *Scenario {
	t.Helper()
	s, err := Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return s
}

// withoutPositions clears what depends on how a scenario was laid out.
func withoutPositions(s *Scenario) *Scenario {
	s.Design.At, s.Policy.At, s.Sources, s.Notes = Position{}, Position{}, nil, nil
	for i := range s.Script {
		s.Script[i].Source = Position{}
	}
	return s
}

// loadWith loads s.yaml from a new working directory, beside a file named data.
func loadWith(t testing.TB, scenario, data string) (*Scenario, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "s.yaml", scenario)
	write(t, "data", data)
	return Load("s.yaml")
}

func mustLoadWith(t testing.TB, scenario, data string) *Scenario {
	t.Helper()
	s, err := loadWith(t, scenario, data)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// mistakesOf returns all that an error wraps.
func mistakesOf(err error) (all []*Error) {
	if list, ok := errors.AsType[*errorList](err); ok {
		return list.first
	}
	if one, ok := errors.AsType[*Error](err); ok {
		return []*Error{one}
	}
	return nil
}

// refused demands just these mistakes. In each, … stands for any text, as does the end.
func refused(t testing.TB, err error, want ...string) {
	t.Helper()
	mistakes := mistakesOf(err)
	if len(mistakes) != len(want) {
		t.Fatalf("got %d mistakes, want %q:\n%v", len(mistakes), want, err)
	}
	for i, mistake := range mistakes {
		rest := mistake.Error()
		for j, part := range strings.Split(want[i], "…") {
			before, after, found := strings.Cut(rest, part)
			if !found || j == 0 && before != "" || mistake.Remedy == "" {
				t.Fatalf("got  %v\nwant %s", mistake, want[i])
			}
			rest = after
		}
	}
}

func utf16LE(text string) string {
	encoded := []byte{0xFF, 0xFE}
	for _, r := range text {
		encoded = append(encoded, byte(r), byte(r>>8))
	}
	return string(encoded)
}

func utc(text string) time.Time {
	date, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return date
}
