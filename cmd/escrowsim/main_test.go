package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata/commands")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"escrowsim": main})
}

// TestCommands runs the transcripts. In them, $REPO is the checkout, [shared]
// says that $ESCROWSIM_SHARED holds the reference data, and "exits N COMMAND"
// runs a command that must exit with N. "keep FILE PATTERN" saves stdout without what matches.
func TestCommands(t *testing.T) {
	repo, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		t.Fatal(err)
	}
	shared := os.Getenv("ESCROWSIM_SHARED")
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(repo, "testdata", "commands"),
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "keep": keep},
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repo)
			env.Setenv("ESCROWSIM_SHARED", shared)
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "shared" {
				return false, errors.New("unknown condition")
			}
			return shared != "", nil
		},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE COMMAND [ARGUMENT...]")
	}
	code, exited := 0, (*exec.ExitError)(nil)
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exited) {
		code = exited.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the command exited %d, not %s", code, args[0])
	}
}

func keep(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: keep FILE PATTERN")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(regexp.MustCompile(args[1]).ReplaceAllString(ts.ReadFile("stdout"), "")), 0o600))
}
