package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// release is a copy of testdata/release-1, in which commands run and may write.
type release struct {
	*testing.T
	dir string
}

func openRelease(t *testing.T) release {
	t.Parallel()
	r := release{t, t.TempDir()}
	if err := os.CopyFS(r.dir, os.DirFS("../../testdata/release-1")); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r release) read(name string) string {
	r.Helper()
	data, err := os.ReadFile(filepath.Join(r.dir, name))
	if err != nil || len(data) == 0 {
		r.Fatalf("%s is missing or empty: %v", name, err)
	}
	return string(data)
}

// run returns the stdout of the escrowsim that TestMain put on the PATH.
func (r release) run(code int, stdin string, args ...string) string {
	r.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("escrowsim", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.dir, strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		r.Fatalf("escrowsim %s: want exit %d, got %v\n%s%s", strings.Join(args, " "), code, err, stdout, &stderr)
	}
	return string(stdout)
}

// eachRun runs the "$ EXIT-CODE ARGUMENT..." lines of a file, and gives check the lines recorded below each.
func (r release) eachRun(name string, check func(command, stdout string, recorded []string)) {
	for _, block := range strings.Split(strings.TrimSpace(r.read(name)), "\n\n") {
		lines := strings.Split(block, "\n")
		words := strings.Fields(lines[0])
		code, err := strconv.Atoi(words[1])
		if err != nil || len(lines) < 2 {
			r.Fatalf("%s has a bad block: %s", name, block)
		}
		check(strings.Join(words[2:], " "), r.run(code, "", words[2:]...), lines[1:])
	}
}

func (r release) wantAll(command string, got, recorded []string) {
	r.Helper()
	for _, want := range recorded {
		if !slices.Contains(got, want) {
			r.Errorf("escrowsim %s no longer has: %s", command, want)
		}
	}
}

func (r release) wantJSON(got, want string) {
	r.Helper()
	if !covers(jsonObjects(got)[0], jsonObjects(want)[0]) {
		r.Errorf("got %s\nwant at least %s", got, want)
	}
}

type jsonObject = map[string]any

func jsonObjects(text string) (all []jsonObject) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // so that 1.0 does not pass for 1
	for decoder.More() {
		var object jsonObject
		if err := decoder.Decode(&object); err != nil {
			panic(fmt.Sprintf("%v in %s", err, text))
		}
		all = append(all, object)
	}
	return all
}

// covers reports whether got equals want, but for fields that its objects have gained.
func covers(got, want any) bool {
	switch want := want.(type) {
	case jsonObject:
		object, ok := got.(jsonObject)
		for key, value := range want {
			field, present := object[key]
			ok = ok && present && covers(field, value)
		}
		return ok
	case []any:
		array, ok := got.([]any)
		return ok && slices.EqualFunc(array, want, covers)
	}
	return got == want
}

// keyedByData matches the objects whose keys depend on the run.
var keyedByData = regexp.MustCompile(`\.(reasons|failed_by|situations|advice)$`)

// jsonFields returns "PATH TYPE" for a value and all within it, but for nulls.
func jsonFields(path string, value any) (fields []string) {
	switch value := value.(type) {
	case jsonObject:
		for key, field := range value {
			if keyedByData.MatchString(path) {
				key = "*"
			}
			fields = append(fields, jsonFields(path+"."+key, field)...)
		}
		return append(fields, path+" object")
	case []any:
		for _, element := range value {
			fields = append(fields, jsonFields(path+"[]", element)...)
		}
		return append(fields, path+" array")
	case json.Number:
		return []string{path + " number"}
	case string, bool:
		return []string{fmt.Sprintf("%s %T", path, value)}
	}
	return nil
}

func TestRelease1JSONFields(t *testing.T) {
	r := openRelease(t)
	r.eachRun("fields.txt", func(command, stdout string, recorded []string) {
		r.wantAll(command, jsonFields("$", jsonObjects(stdout)[0]), recorded)
	})
}

func TestRelease1CSVColumns(t *testing.T) {
	openRelease(t).eachRun("columns.txt", func(command, stdout string, recorded []string) {
		header, _, _ := strings.Cut(stdout, "\n")
		if want := strings.Join(recorded, ","); !strings.HasPrefix(header+",", want+",") {
			t.Errorf("escrowsim %s has the columns\n%s\nwhich must start with\n%s", command, header, want)
		}
	})
}

// flagInHelp matches a flag's short form, its name, and whether it takes a value.
var flagInHelp = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S)?`)

func TestRelease1Flags(t *testing.T) {
	r := openRelease(t)
	r.eachRun("flags.txt", func(command, help string, recorded []string) {
		var flags []string
		for _, match := range flagInHelp.FindAllStringSubmatch(help, -1) {
			if match[3] != "" {
				match[3] = " VALUE"
			}
			flags = append(flags, match[1]+match[3], match[2]+match[3])
		}
		r.wantAll(command, flags, recorded)
	})
}

func TestRelease1ShardsMerge(t *testing.T) {
	r := openRelease(t)
	r.wantJSON(r.run(1, "", "merge", "shard-0.json", "shard-1.json", "--json"), r.read("merged.json"))
}

func TestRelease1ShrunkFailureStillFails(t *testing.T) {
	r := openRelease(t)
	for _, command := range []string{"run", "replay"} {
		result := jsonObjects(r.run(1, "", command, "shrunk.yaml", "--json"))[0]
		violations, _ := result["violations"].([]any)
		broke := slices.ContainsFunc(violations, func(v any) bool { return covers(v, jsonObject{"invariant": "rights"}) })
		if !broke || !covers(result, jsonObject{"design": "send-before-sync", "unapplied": []any{}}) {
			t.Errorf("%s: %v", command, result)
		}
	}
}

func TestRelease1TraceOfAViolation(t *testing.T) {
	r := openRelease(t)
	r.run(1, "", "run", "oversold.yaml", "--trace", "new.jsonl")
	var fields []string
	for _, line := range jsonObjects(r.read("new.jsonl")) {
		if covers(line, jsonObject{"kind": "violation", "invariant": "floor"}) {
			fields = jsonFields("$", line)
		}
	}
	r.wantAll("run --trace", fields, []string{"$.step number", "$.time_ns number", "$.detail string"})
}

// The simulator runs the test binary as a stand-in for the release's Python node.
func init() {
	if len(os.Args) == 2 && os.Args[1] == "play-transcript" {
		if err := playTranscript(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// playTranscript gives the recorded reply to each input that covers a recorded one, and notes
// the input's line in played.txt. The simulator's repeat takes the nodes in another order, so
// only the inputs of one node must keep theirs.
func playTranscript() error {
	data, err := os.ReadFile("transcript.jsonl")
	if err != nil {
		return err
	}
	played, err := os.OpenFile("played.txt", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	lines, next := jsonObjects(string(data)), map[any]int{}
	inputs := json.NewDecoder(os.Stdin)
	for inputs.UseNumber(); inputs.More(); {
		var in jsonObject
		if err := inputs.Decode(&in); err != nil {
			return err
		}
		opens := in["replica"] == nil || in["kind"] == "start"
		i := next[in["replica"]]
		if opens {
			i = 0
		}
		for ; i < len(lines); i += 2 {
			lines[i]["seq"], lines[i+1]["seq"] = in["seq"], in["seq"]
			if covers(in, lines[i]) || !opens && lines[i]["replica"] == in["replica"] {
				break
			}
		}
		if i == len(lines) {
			return fmt.Errorf("the release sent no such input: %v", in)
		}
		if !covers(in, lines[i]) {
			return fmt.Errorf("the release sent line %d of the transcript: %v", i+1, lines[i])
		}
		next[in["replica"]] = i + 2
		_, _ = io.WriteString(played, strconv.Itoa(i+1)+"\n") // the test misses a line that was not written
		if err := json.NewEncoder(os.Stdout).Encode(lines[i+1]); err != nil {
			return err
		}
	}
	return nil
}

// With the replies fixed, the inputs and the trace depend on no built-in design.
func TestRelease1TranscriptAndTrace(t *testing.T) {
	r := openRelease(t)
	result := r.run(0, "", "run", "scripted.yaml", "--exec", "escrowsim play-transcript", "--trace", "new.jsonl", "--json")
	r.wantJSON(result, `{"verdict": "pass", "design": "python", "value": {"final": 50}, "deposited": 5, "stranded": 0,
		"spends": {"served": {"count": 4, "units": 15}, "refused": {"partition": {"count": 1, "units": 1}}},
		"reasons": {"deadline": {"count": 1}}, "replicas": [{"avail": 32}, {"avail": 18}, {"avail": 0}]}`)

	played := strings.Fields(r.read("played.txt"))
	for line := 1; line < strings.Count(r.read("transcript.jsonl"), "\n"); line += 2 {
		if !slices.Contains(played, strconv.Itoa(line)) {
			t.Errorf("line %d of the transcript was never sent", line)
		}
	}

	trace := jsonObjects(r.read("new.jsonl"))
	for _, want := range jsonObjects(r.read("trace.jsonl")) {
		delete(want, "step") // new kinds of event may take steps of their own
		i := slices.IndexFunc(trace, func(got jsonObject) bool { return got["step"] != nil && covers(got, want) })
		if i < 0 {
			t.Fatalf("the trace lacks %v, or has it out of order", want)
		}
		trace = trace[i+1:]
	}
}

// Messages, timers and disks are private to a design. Until a node meets one, any escrow
// design holds the balance that the Python node did.
func TestRelease1InputsSuitTheNodeCommand(t *testing.T) {
	r := openRelease(t)
	var inputs string
	var want []jsonObject
	private := map[any]bool{}
	for pair := range slices.Chunk(slices.Collect(strings.Lines(r.read("transcript.jsonl"))), 2) {
		in, reply := jsonObjects(pair[0])[0], jsonObjects(pair[1])[0]
		switch in["kind"] {
		case "start":
			private[in["replica"]] = in["disk"] != ""
		case "message", "timer":
			private[in["replica"]] = true
		}
		if !private[in["replica"]] {
			maps.DeleteFunc(reply, func(key string, _ any) bool { return key != "seq" && key != "version" && key != "balance" })
			inputs, want = inputs+pair[0], append(want, reply)
		}
	}
	stdout := r.run(0, inputs, "node")
	same := func(got, want jsonObject) bool { return got["error"] == nil && covers(got, want) }
	if len(want) < 10 || !slices.EqualFunc(jsonObjects(stdout), want, same) {
		t.Errorf("to\n%sit replied\n%swant at least %v", inputs, stdout, want)
	}
}

func TestRelease1PythonNodePassesASweep(t *testing.T) {
	if exec.Command("python3", "-c", "import sys; sys.exit(sys.version_info < (3, 10))").Run() != nil {
		t.Skip("needs python3, 3.10 or later")
	}
	r := openRelease(t)
	result := r.run(0, "", "sweep", "--seeds", "10", "--jobs", "1", "--exec", "python3 node.py", "--exec-timeout", "1m", "--json")
	r.wantJSON(result, `{"verdict": "pass", "seeds": 10, "failed": 0, "inconclusive": 0}`)
}
