package server

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/escrowsim/escrowsim/mesh"
)

// specNode is any mapping of docs/openapi.yaml.
type specNode map[string]any

var readSpec = sync.OnceValue(func() (spec specNode) {
	text, err := os.ReadFile("../../../../docs/openapi.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &spec)
	}
	if err != nil {
		panic(err)
	}
	return spec
})

// at follows keys and references. It returns nil if there is no such mapping.
func (n specNode) at(keys ...string) specNode {
	for _, key := range keys {
		n, _ = n[key].(map[string]any)
		if ref, isRef := n["$ref"].(string); isRef {
			n = readSpec().at(strings.Split(ref, "/")[1:]...)
		}
	}
	return n
}

func (n specNode) list(key string) []any {
	items, _ := n[key].([]any)
	return items
}

// operationOf returns nil for a route that the spec lacks.
func operationOf(r *route) specNode {
	for path := range readSpec().at("paths") {
		op := readSpec().at("paths", path, strings.ToLower(r.method))
		start, rest, named := strings.Cut(path, "{")
		_, end, _ := strings.Cut(rest, "}")
		if start == r.start && end == r.end && named == r.named && op["operationId"] == r.label {
			return op
		}
	}
	return nil
}

// checkAgainstSpec holds an answer to the spec. The rig does so with every one that a test gets.
func checkAgainstSpec(t *testing.T, request *http.Request, code int, body []byte) {
	var value map[string]any
	err := json.Unmarshal(body, &value)
	schema := readSpec().at("components", "schemas", "Refusal")
	if route, _ := findRoute(request.URL.EscapedPath()); route.method == request.Method {
		response := operationOf(route).at("responses", fmt.Sprint(code))
		schema = response.at("content", "application/json", "schema")
		if reason := fmt.Sprintf("`%s`", value["reason"]); code != http.StatusOK && !strings.Contains(fmt.Sprint(response["description"]), reason) {
			err = fmt.Errorf("the spec does not give %s with that code", reason)
		}
	}
	if err == nil {
		err = schema.check(value)
	}
	if err != nil {
		t.Errorf("%s %.80s got %d %.200s: %v", request.Method, request.URL.Path, code, body, err)
	}
}

func (n specNode) check(value any) error {
	kind := map[reflect.Kind]string{reflect.Map: "object", reflect.Slice: "array", reflect.String: "string", reflect.Bool: "boolean", reflect.Float64: "number"}[reflect.ValueOf(value).Kind()]
	if kind != strings.Replace(fmt.Sprint(n["type"]), "integer", "number", 1) || n["enum"] != nil && !slices.Contains(n.list("enum"), value) {
		return fmt.Errorf("%v is not as in %v", value, n)
	}
	items, _ := value.([]any)
	for _, item := range items {
		if err := n.at("items").check(item); err != nil {
			return err
		}
	}
	fields, _ := value.(map[string]any)
	for name, field := range fields {
		if err := n.at("properties", name).check(field); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, name := range n.list("required") {
		if fields[name.(string)] == nil {
			return fmt.Errorf("%s is missing", name)
		}
	}
	return nil
}

func TestTheSpecHasTheRoutes(t *testing.T) {
	all := append(slices.Clone(routes), route{label: "metrics", method: http.MethodGet, start: "/metrics", open: true})
	for _, r := range all {
		if op := operationOf(&r); op == nil || (op["security"] != nil) != r.open {
			t.Errorf("%s is missing, or differs in whether it needs the token", r.label)
		}
		var inQuery []string
		for _, item := range operationOf(&r).list("parameters") {
			if parameter := (specNode{"": item}).at(""); parameter["in"] == "query" {
				inQuery = append(inQuery, fmt.Sprint(parameter["name"]))
			}
		}
		if !slices.Equal(inQuery, r.parameters) {
			t.Errorf("%s has the query %v, and the server takes %v", r.label, inQuery, r.parameters)
		}
	}
	operations := 0
	for path := range readSpec().at("paths") {
		operations += len(readSpec().at("paths", path))
	}
	if operations != len(all) {
		t.Errorf("the spec has %d operations, and the server %d", operations, len(all))
	}
}

func TestTheSpecHasTheFieldsAndTheLimits(t *testing.T) {
	schemas := readSpec().at("components", "schemas")
	for name, value := range map[string]any{
		"Spend": terms{}, "Batch": batchBody{}, "Operation": operation{}, "Done": taken{}, "Refusal": refused{}, "Results": struct {
			Results []result `json:"results"`
		}{}, "Result": result{},
		"View": view{}, "CounterPage": counterPage{}, "Counter": counterRow{}, "StrandedPage": strandedPage{}, "Stranded": strandedRow{},
		"Removal": removal{}, "Loss": loss{}, "Membership": membership{}, "Peer": peer{},
	} {
		var want []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			// Only a whole batch is refused for an operation.
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag != "" && (name != "Result" || tag != "operation") {
				want = append(want, tag)
			}
		}
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(schemas.at(name, "properties"))); !slices.Equal(got, want) {
			t.Errorf("%s has %v, and the server %v", name, got, want)
		}
	}
	got := fmt.Sprintln(schemas.at("Batch", "properties", "operations")["maxItems"], schemas.at("Spend", "properties", "limit")["maximum"],
		schemas.at("Name")["maxLength"], readSpec().at("components", "parameters", "Limit", "schema")["maximum"])
	if want := fmt.Sprintln(mesh.MaxBatch, int64(mesh.MaxLimit), mesh.MaxName, mesh.MaxPage); got != want {
		t.Errorf("the spec has the limits %s, and the server %s", got, want)
	}
}

func TestTheSpecHasNoReasonThatTheServerLacks(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	check(t, err)
	var source strings.Builder
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		text, err := os.ReadFile(path)
		check(t, err)
		source.Write(text)
	}
	for _, reason := range readSpec().at("components", "schemas", "Reason").list("enum") {
		if !strings.Contains(source.String(), fmt.Sprintf("%q", reason)) {
			t.Errorf("no answer has the reason %s", reason)
		}
	}
}
