package main

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/clusterfile"
	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/stock"
	"github.com/escrowsim/escrowsim/internal/text/figures"
)

const stockDir = "stock"

func initCommand() *cobra.Command {
	var count int
	var path string
	draft := clusterfile.Draft{Cluster: "shop"}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write cluster.yaml and its secrets, for members on this machine",
		Long: `init writes cluster.yaml, mesh.key and api.token in this folder, and replaces no file.

With --scenario, the members are the scenario's replicas, with its policy, timeout and
latencies. Its first budgets, less the floor, go into stock/, for escrowd load.`,
		Example: "  escrowd init --members 5\n  escrowd init --scenario shop.yaml",
		Args:    takes(0, "no argument"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch flags := cmd.Flags(); {
			case !flags.Changed("scenario"):
				return initUsual(cmd.OutOrStdout(), draft, count)
			case flags.Changed("members"):
				return usageError(cmd, errors.New("a scenario names its members, so leave --members out"))
			}
			return initSimulated(cmd.OutOrStdout(), draft, path)
		},
	}
	cmd.Flags().IntVar(&count, "members", 3, "how many members")
	cmd.Flags().StringVar(&path, "scenario", "", "write the cluster that this `file` simulates, and its stock")
	cmd.Flags().IntVar(&draft.MeshPort, "mesh-port", 7001, "the first member's `port` for its peers; the others count up from it")
	cmd.Flags().IntVar(&draft.HTTPPort, "http-port", 8001, "the first member's `port` for clients; the others count up from it")
	return cmd
}

const authLine = `  auth="Authorization: Bearer $(cat api.token)"` + "\n"

func initUsual(out io.Writer, draft clusterfile.Draft, count int) (err error) {
	draft.Names, err = clusterfile.UsualNames(count)
	if err != nil {
		return err
	}
	cluster, err := draft.Create()
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, howToStart(cluster)+"\nThen stock a counter, and spend from it:\n\n"+authLine+
		curlLine(cluster, `{"amount": 100}`, "tickets", "deposit")+curlLine(cluster, `{"amount": 3}`, "tickets", "spend"))
	return err
}

func initSimulated(out io.Writer, draft clusterfile.Draft, path string) error {
	s, err := readSimulated(path)
	if err != nil {
		return err
	}
	draft.Cluster = s.name
	draft.Names = s.members
	draft.Keys = s.keys
	if s.period == "" {
		draft.Files = stock.Batches(stockDir, s.members, s.counters)
	}
	cluster, err := draft.Create()
	if err != nil {
		return err
	}
	text := howToStart(cluster) + "\n"
	body := `{"amount": 1}`
	switch {
	case s.period != "":
		text += s.whatAPeriodMeans()
		body = fmt.Sprintf(`{"amount": 1, "limit": %d, "period": %q}`, s.counters[0].Total(), s.period)
	case len(draft.Files) == 0:
		text += "The scenario starts with nothing to spend, so deposit first. Then:\n"
	default:
		text += fmt.Sprintf("Then load the first budgets of %s, which are in %s/. Doing so twice within a day does no harm:\n\n  escrowd load cluster.yaml %[2]s\n\nAnd spend:\n",
			figures.Count(int64(len(s.counters)), "counter"), stockDir)
	}
	text += "\n" + authLine + curlLine(cluster, body, s.counters[0].Name, "spend")
	if s.floor != 0 {
		text += fmt.Sprintf("\nA counter of escrowd stops at 0, so its value is the scenario's less the floor of %d.\n", s.floor)
	}
	_, err = io.WriteString(out, text)
	return err
}

func howToStart(cluster *clusterfile.Cluster) string {
	text := "Wrote cluster.yaml, mesh.key and api.token. Start every member:\n\n"
	for slot, m := range cluster.Members {
		name, folder := m.Name, m.Name
		if !plainWord.MatchString(name) {
			name = "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
			folder = fmt.Sprint("slot=", slot)
		}
		text += fmt.Sprintf("  escrowd serve cluster.yaml --as %s --data data/%s &\n", name, folder)
	}
	return text
}

// plainWord matches what a shell takes as it is, and can name a folder.
var plainWord = regexp.MustCompile(`^\w[\w.-]*$`)

func curlLine(cluster *clusterfile.Cluster, body, counter, action string) string {
	escaped := strings.ReplaceAll(url.QueryEscape(counter), "+", "%20") // which leaves nothing for a shell to act on
	return fmt.Sprintf("  curl -H \"$auth\" -d '%s' http://%s/v1/counters/%s/%s\n", body, cluster.Members[0].HTTP, escaped, action)
}
