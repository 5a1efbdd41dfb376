package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

func TestGitHubExample(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]any
			Steps []struct{ Uses, Run string }
		}
	}
	data, err := os.ReadFile("../../examples/github/sweep.yml")
	if err == nil {
		err = yaml.Unmarshal(data, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	firstOnNode24 := map[string]int{"actions/checkout": 5, "actions/setup-go": 6, "actions/upload-artifact": 6, "actions/download-artifact": 7}
	scripts := map[string]string{}
	for name, job := range workflow.Jobs {
		for _, step := range job.Steps {
			scripts[name] += step.Run
			action, version, isAction := strings.Cut(step.Uses, "@v")
			var major int
			if _, _ = fmt.Sscan(version, &major); isAction && major < firstOnNode24[action] {
				t.Errorf("%s runs on Node.js 20", step.Uses)
			}
		}
	}
	if source := workflow.Jobs["shard"].Env["RUN"]; source != "${{ github.run_number }}" {
		t.Errorf("RUN is %v, but must change each night, and stay the same when a job is run again", source)
	}
	jobs := fmt.Sprintf("cp \"$(command -v escrowsim)\" .\nfor INDEX in 0 1; do\n%s\ndone >/dev/null\nmkdir shards; mv shard-*.json shards\n%s", scripts["shard"], scripts["merge"])
	for run, want := range map[string]string{"1": "seeds 4 to 7", "2": "seeds 8 to 11"} {
		if printed := bash(t, t.TempDir(), jobs, "COUNT=2", "SEEDS=4", "RUN="+run); !strings.Contains(printed, "PASS  swarm (escrow), "+want) {
			t.Errorf("run %s should sweep %s:\n%s", run, want, printed)
		}
	}
}
