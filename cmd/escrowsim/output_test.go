package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/sim"
)

// bash runs a line in a folder, and returns all that it printed.
func bash(t *testing.T, dir, line string, env ...string) string {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	cmd := exec.Command("bash", "-c", line)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	printed, _ := cmd.CombinedOutput() // tests judge by the text
	return string(printed)
}

func TestControlCharactersInNamesStayOffTheTerminal(t *testing.T) {
	t.Parallel()
	const name = "it's\\ \x1b]0;title\a\r\u009b\u202e"
	dir := t.TempDir()
	race := "{initial: 1, replicas: [a, b], design: optimistic, script: [{at: 0s, replica: a, spend: 1}, {at: 0s, replica: b, spend: 1}, {at: 1s, restart: a}]}"
	if err := os.WriteFile(filepath.Join(dir, name), []byte(race), 0o666); err != nil {
		t.Skip(err) // not every file system takes the name
	}
	for _, line := range []string{
		`run "$F"`, `check "$F"`, `sweep "$F" --seeds 1 --out "$F.d"`, `sweep "$F" --seeds 1 --json >/dev/null`, `shrink "$F" -o "$F.small"`,
		`init -o "$F"`, `init -o "$F.new"`, `merge "$F"`, `run "$F" --html "$F/below"`, `run "--$F"`, `run "$F.missing"`,
	} {
		if printed := bash(t, dir, "escrowsim "+line, "F="+name); printed == "" || strings.ContainsAny(printed, "\x1b\a\r\u009b\u202e") {
			t.Errorf("%s printed %q", line, printed)
		}
	}
	suggested := regexp.MustCompile(`escrowsim replay .*`).FindString(bash(t, dir, `escrowsim run "$F"`, "F="+name))
	if told := bash(t, dir, suggested); !strings.Contains(told, "floor breaks") {
		t.Errorf("%s printed %s", suggested, told)
	}
}

func TestAVerdictKeepsItsColour(t *testing.T) {
	var printed strings.Builder
	cmd, text := &cobra.Command{}, &terminal.Text{Colour: true}
	cmd.SetOut(&printed)
	text.Sweep("\x1b[2J", &sim.SweepResult{Verdict: sim.Pass}, false, nil)
	if err := printText(cmd, text); err != nil || !strings.HasPrefix(printed.String(), "\x1b[1;32mPASS\x1b[0m  \\x1b[2J") {
		t.Errorf("got %q, %v", &printed, err)
	}
}
