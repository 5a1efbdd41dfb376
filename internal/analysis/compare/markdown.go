package compare

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// Markdown returns the report as a document. It shows the charts as images in the
// given folder, whose parts are separated by slashes.
func (r *Report) Markdown(charts []Chart, folder string) string {
	parts := []string{"# " + escapeMarkdown(r.Title()) + "\n"}
	for _, t := range r.Tables() {
		parts = append(parts, "## "+t.Title+"\n", t.Markdown())
	}
	if findings := r.Findings(); len(findings) > 0 {
		parts = append(parts, "## Findings\n", MarkdownList(findings))
	}
	if len(charts) > 0 {
		parts = append(parts, "## Charts\n")
	}
	for _, c := range charts {
		parts = append(parts, c.Markdown(folder))
	}
	parts = append(parts, "## Assumptions\n", MarkdownList(r.Assumptions)+MarkdownList(Legend()),
		"    "+strings.NewReplacer("\n", "\n    ", "\r", "\n    ").Replace(r.Command)+"\n")
	return strings.Join(parts, "\n")
}

// Markdown returns the table without its title.
func (t Table) Markdown() string {
	line := func(cells []string) (text string) {
		for _, cell := range cells {
			text += "| " + escapeMarkdown(cell) + " "
		}
		return text + "|\n"
	}
	text := line(t.Header) + "|---|" + strings.Repeat("--:|", len(t.Header)-1) + "\n"
	for _, row := range t.Rows {
		text += line(row)
	}
	return text
}

// Markdown returns an image of the chart's file in a folder.
func (c Chart) Markdown(folder string) string {
	link := url.URL{Path: path.Join(folder, c.File)}
	return fmt.Sprintf("![%s](%s)\n", escapeMarkdown(c.Title), strings.NewReplacer("(", "%28", ")", "%29").Replace(link.String()))
}

// MarkdownList returns sentences as a list.
func MarkdownList(sentences []string) (text string) {
	for _, sentence := range sentences {
		text += "- " + escapeMarkdown(sentence) + "\n"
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
