package tables

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/chart"
)

// Markdown returns the report as a document. It shows the charts as images in the
// given folder, whose parts are separated by slashes.
func Markdown(r *compare.Report, charts []chart.Chart, folder string) string {
	parts := []string{"# " + escapeMarkdown(Title(r)) + "\n"}
	if len(r.Hinges) > 0 {
		parts = append(parts, markdownList(r.Hinges))
	}
	parts = append(parts, Conclude(r).markdown()...)
	summary := Summary(r)
	parts = append(parts, "## "+summary.Title+"\n", summary.Markdown(), escapeMarkdown(summary.Terms)+"\n")
	if findings := Findings(r); len(findings) > 0 {
		parts = append(parts, markdownList(findings))
	}
	for _, acts := range WhereToAct(r) {
		parts = append(parts, "## "+escapeMarkdown(acts.Title)+"\n")
		for _, act := range acts.Acts {
			parts = append(parts, escapeMarkdown(act.Text)+"\n", markdownCode(act.Command))
		}
	}
	parts = append(parts, "## What decides the figures\n", markdownFacts(Setting(r)))
	for _, t := range Of(r) {
		parts = append(parts, "## "+t.Title+"\n", t.Markdown(), t.Terms+"\n")
	}
	parts = append(parts, "## The rows\n", markdownFacts(Descriptions(r)))
	if len(charts) > 0 {
		parts = append(parts, "## Charts\n")
	}
	for _, c := range charts {
		parts = append(parts, MarkdownImage(c, folder))
	}
	parts = append(parts, "## To get this again\n", markdownCode(r.Command))
	return strings.Join(parts, "\n")
}

func (c Conclusion) markdown() []string {
	parts := []string{"## " + escapeMarkdown(c.Heading) + "\n", escapeMarkdown(c.Why) + "\n"}
	if len(c.Unless) > 0 {
		parts = append(parts, "What would change it:\n", markdownList(c.Unless))
	}
	if c.Server != "" {
		parts = append(parts, escapeMarkdown(c.Server)+"\n")
	}
	if c.Next != "" {
		parts = append(parts, markdownCode(c.Next))
	}
	return parts
}

func markdownCode(command string) string {
	return "    " + strings.NewReplacer("\n", "\n    ", "\r", "\n    ").Replace(command) + "\n"
}

// Markdown returns the table without its title.
func (t Table) Markdown() string {
	line := func(cells []string, mark Mark) (text string) {
		for i, cell := range cells {
			text += "| " + escapeMarkdown(cell) + " "
			if i == 0 && mark != "" {
				text += "**(" + string(mark) + ")** "
			}
		}
		return text + "|\n"
	}
	text := line(t.Header, "") + "|---|" + strings.Repeat("--:|", len(t.Header)-1) + "\n"
	for i, row := range t.Rows {
		text += line(row, t.Marks[i])
	}
	return text
}

// MarkdownImage returns an image of a chart's file in a folder.
func MarkdownImage(c chart.Chart, folder string) string {
	link := url.URL{Path: path.Join(folder, c.File)}
	return fmt.Sprintf("![%s](%s)\n", escapeMarkdown(c.Title), strings.NewReplacer("(", "%28", ")", "%29").Replace(link.String()))
}

func markdownList(sentences []string) (text string) {
	for _, sentence := range sentences {
		text += "- " + escapeMarkdown(sentence) + "\n"
	}
	return text
}

func markdownFacts(facts []Fact) (text string) {
	for _, fact := range facts {
		text += "- **" + escapeMarkdown(fact.Name) + "**: " + escapeMarkdown(fact.Text) + "\n"
	}
	return text
}

// markup matches what Markdown, or GitHub's extensions of it, could read as other than text.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$@]|://|(?i:www)\\.")

func escapeMarkdown(text string) string {
	return markup.ReplaceAllStringFunc(text, func(found string) string {
		return found[:len(found)-1] + `\` + found[len(found)-1:]
	})
}
