package tables_test

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^```.*?^```")
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	link       = regexp.MustCompile(`(?:\]\(|\bsrc(?:set)?=")([^)"\s]+)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	// GitHub leaves these out of a heading's anchor.
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	// A path that follows a slash is part of a URL or of another tree, unless it climbs to the root.
	docsPath = regexp.MustCompile(`(?:^|[^\w/]|\.\./|\$REPO/)(docs/[\w/.-]*\w(?:#[\w-]+)?)`)
)

func TestLinksResolve(t *testing.T) {
	for _, problem := range brokenLinks(t, os.DirFS(root)) {
		t.Error(problem)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	const docs = "docs/" // apart from the names, or this file would name missing pages
	tree := fstest.MapFS{
		"README.md": {Data: []byte("[a](" + docs + "a.md#two-words) [b](#nowhere) [c](https://example.com/c)\n" +
			"<img src=\"gone.png\"> `f[0](x)`\n```\n[d](d.md)\n```\n")},
		docs + "a.md": {Data: []byte("## Two `words`?\n```sh\n# comment\n```\n[e](../README.md) [f](README.md) [g](#comment)\n")},
		"main.go":     {Data: []byte("// See " + docs + "a.md, and " + docs + "b.md.\n")},
	}
	want := []string{
		"README.md: #nowhere leads nowhere",
		"README.md: gone.png leads nowhere",
		docs + "a.md: README.md leads nowhere",
		docs + "a.md: #comment leads nowhere",
		"main.go: " + docs + "b.md leads nowhere",
	}
	if got := brokenLinks(t, tree); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// brokenLinks checks the relative links of the Markdown files, and the paths into docs that other files name.
func brokenLinks(t *testing.T, tree fs.FS) (problems []string) {
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && isNotOurs(name) {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		from, targets := targetsOf(name, string(text))
		for _, target := range targets {
			if !resolves(tree, from, target) {
				problems = append(problems, name+": "+target+" leads nowhere")
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return problems
}

// isNotOurs reports a folder of tools, or of what a release wrote, which names the pages of its time.
func isNotOurs(folder string) bool {
	return folder == ".git" || path.Base(folder) == "node_modules" || strings.HasPrefix(folder, "testdata/release-")
}

// targetsOf returns what a file refers to, and the file that those references start from.
func targetsOf(name, text string) (from string, targets []string) {
	pattern := docsPath
	if path.Ext(name) == ".md" {
		from = name
		pattern = link
		text = inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(text, ""), "")
	} else if !strings.Contains(text, "docs/") {
		return "", nil // which is far quicker than the pattern
	}
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		targets = append(targets, match[1])
	}
	return from, targets
}

func resolves(tree fs.FS, from, target string) bool {
	address, err := url.Parse(target)
	if err != nil {
		return false
	}
	if address.IsAbs() {
		return true
	}
	file := from
	if address.Path != "" {
		file = path.Join(path.Dir(from), address.Path)
	}
	if address.Fragment == "" {
		_, err := fs.Stat(tree, file)
		return err == nil
	}
	text, err := fs.ReadFile(tree, file)
	return err == nil && slices.Contains(anchorsOf(string(text)), address.Fragment)
}

func anchorsOf(markdown string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(markdown, ""), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
