package escrowsim_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/escrowsim/escrowsim/"

// layers lists the folders from the top down. A package belongs to the longest
// folder that holds it, and may import only its own layer and those below.
var layers = [][]string{
	{"internal/testutil"}, // above all, so that only tests import it
	{"cmd", "sim/escrowtest"},
	{"internal/output"},
	{"internal/analysis"},
	{"internal/exhaust", "internal/mirror"},
	{"internal/designs", "internal/external", "internal/examples", "sim", "mesh"},
	{"internal/member"},
	{"model/replica"},
	{"internal/protocol"},
	{guest},
	{"model"},
	{"internal/text", "internal/base", "scenarios"},
}

// apart lists what the packages in a folder must not depend on, even indirectly.
var apart = map[string][]string{
	"sim":  {"internal/designs", "internal/external", "model/replica", "mesh"},
	"mesh": {"sim"},
	// So that all which it does can be swept.
	"internal/member": {"net", "github.com/cockroachdb/pebble", "mesh"},
	"sim/escrowtest":  {"internal/analysis", "internal/designs"},
	"model/replica":   {"golang.org/x/text"},
	"cmd/escrowsim":   {"go.etcd.io/bbolt", "github.com/cockroachdb/pebble", "mesh"},
}

// guest is all that the simulator knows of external designs.
const guest = "internal/external/guest"

// listed is a package with what its non-test files import, directly and in all.
// Paths within the module are relative to it.
type listed struct {
	path          string
	imports, deps []string
}

var goList = sync.OnceValues(func() ([]byte, error) {
	list := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}};{{join .Imports " "}};{{join .Deps " "}}{{end}}`, "./...")
	list.Stderr = os.Stderr
	return list.Output()
})

func packages(t *testing.T) (all []listed) {
	t.Helper()
	out, err := goList()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		fields := strings.Split(line, ";")
		all = append(all, listed{fields[0], strings.Fields(fields[1]), strings.Fields(fields[2])})
		// The cache of go test sees what a test reads, but not what go list does.
		if _, err := os.ReadDir(fields[0]); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func isIn(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

// layerOf returns -1 for a package in no layer, such as one of another module.
func layerOf(path string) int {
	layer, longest := -1, 0
	for i, folders := range layers {
		for _, folder := range folders {
			if isIn(path, folder) && len(folder) > longest {
				layer, longest = i, len(folder)
			}
		}
	}
	return layer
}

func TestImportsPointDown(t *testing.T) {
	for _, p := range packages(t) {
		own := layerOf(p.path)
		if own < 0 {
			t.Errorf("%s belongs to no layer; move it, or add it to one", p.path)
		}
		for _, imported := range p.imports {
			if layer := layerOf(imported); layer >= 0 && layer < own {
				t.Errorf("%s imports %s, which is above it", p.path, imported)
			}
		}
	}
}

func TestPartsStayApart(t *testing.T) {
	for _, p := range packages(t) {
		for folder, banned := range apart {
			for _, dep := range p.deps {
				if isIn(p.path, folder) && dep != guest && slices.ContainsFunc(banned, func(b string) bool { return isIn(dep, b) }) {
					t.Errorf("%s depends on %s, which nothing in %s may", p.path, dep, folder)
				}
			}
		}
	}
}

func TestInternalHasAtMostADozenEntries(t *testing.T) {
	entries, err := os.ReadDir("internal")
	if err != nil {
		t.Fatal(err)
	}
	if len(entries) > 12 {
		t.Errorf("internal has %d entries; group some under the layer that they belong to", len(entries))
	}
}

// A type with more methods than this does several jobs, and each of them can reach the others' state.
const mostMethods = 80

func TestNoTypeHasTooManyMethods(t *testing.T) {
	for _, p := range packages(t) {
		for name, count := range countMethods(t, p.path) {
			if count > mostMethods {
				t.Errorf("%s.%s has %d methods; give it parts that own their state", p.path, name, count)
			}
		}
	}
}

// countMethods counts those declared for each type of a package, outside its tests.
func countMethods(t *testing.T, folder string) map[string]int {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	counts := map[string]int{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if method, ok := declaration.(*ast.FuncDecl); ok && method.Recv != nil {
				name, _, _ := strings.Cut(types.ExprString(method.Recv.List[0].Type), "[")
				counts[strings.TrimPrefix(name, "*")]++
			}
		}
	}
	return counts
}
