//go:build unix

package journal

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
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
		check(t, errors.Join(err, os.RemoveAll(folder)))
		j.Reopen()
		synctest.Wait()
		check(t, entry.End(t.Context(), []mesh.Result{{}}))
		synctest.Wait()
		entry, err = j.Begin(t.Context(), entry.ops)
		check(t, err)
		synctest.Wait()
		if count := rowsIn(".*"); count != 1 {
			t.Errorf("after a rotation there are %d intents, of which 1 is under way", count)
		}
		check(t, entry.End(t.Context(), []mesh.Result{{}}))
		check(t, j.Close())
	})
	if left, _ := os.ReadDir(folder); len(left) != 1 {
		t.Errorf("a clean stop leaves %v", left)
	}
}

func TestIntentsTakeLittleRoomUnderLoad(t *testing.T) {
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) { // in which no second passes
		j, err := Open(filepath.Join(folder, "journal"), "us", slog.New(slog.DiscardHandler))
		check(t, err)
		batch := slices.Repeat([]mesh.Operation{{Type: mesh.Spend, Counter: "mug", Amount: 1}}, 1000)
		for range 30 {
			entry, err := j.Begin(t.Context(), batch)
			check(t, errors.Join(err, entry.End(t.Context(), make([]mesh.Result, len(batch)))))
		}
		for _, f := range j.pending {
			if info, err := f.handle.Stat(); err != nil || info.Size() > 2*mostPendingBytes {
				t.Errorf("%+v, %v", info, err)
			}
		}
		check(t, j.Close())
	})
}
