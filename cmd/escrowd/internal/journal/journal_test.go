package journal

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnIntentIsKeptUntilItsAnswerIsWritten(t *testing.T) {
	folder := t.TempDir()
	rowsIn := func(pattern string) (count int) {
		paths, _ := filepath.Glob(filepath.Join(folder, pattern))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			check(t, err)
			count += strings.Count(string(text), "\n")
		}
		return count
	}
	synctest.Test(t, func(t *testing.T) {
		j, err := Open(filepath.Join(folder, "journal"), "us", slog.New(slog.DiscardHandler))
		check(t, err)
		expectLater := func(intents, answers int) {
			t.Helper()
			time.Sleep(5 * every)
			synctest.Wait()
			if got := [2]int{rowsIn(".*"), rowsIn("journal")}; got != [2]int{intents, answers} {
				t.Errorf("the intents and the answers are %v, want %d and %d", got, intents, answers)
			}
		}
		for round := range 2 {
			entry, err := j.Begin(t.Context(), []mesh.Operation{{Type: mesh.Deposit, Counter: "mug", Amount: 1}})
			check(t, err)
			expectLater(1, round)
			check(t, entry.End(t.Context(), []mesh.Result{{}}))
			expectLater(0, round+1)
		}
		entry, err := j.Begin(t.Context(), []mesh.Operation{{Type: mesh.Spend, Counter: "mug", Amount: 1}})
		check(t, errors.Join(err, entry.End(t.Context(), []mesh.Result{{}}), os.Remove(filepath.Join(folder, "journal"))))
		j.Reopen()
		synctest.Wait()
		if count := rowsIn(".*"); count > 0 {
			t.Errorf("%d intents outlast a rotation", count)
		}
		check(t, j.Close())
	})
	if left, _ := os.ReadDir(folder); len(left) != 1 {
		t.Errorf("a clean stop leaves %v", left)
	}
}
