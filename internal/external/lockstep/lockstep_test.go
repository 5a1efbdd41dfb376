package lockstep

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/internal/testutil/nonzero"
	"github.com/escrowsim/escrowsim/model/node"
)

type number int

func (n *number) Code(c *varint.Coder) { varint.Numbers(c, n) }

// spy keeps what it is given.
type spy struct {
	varint.Codec[number, *number]
	config *node.Config
	inputs []node.Input
}

func (s *spy) Step(in *node.Input, _ *node.Effects) { s.inputs = append(s.inputs, *in) }
func (s *spy) Balance() int64                       { return 0 }

func (s *spy) serve(lines []byte) error {
	return Serve(bytes.NewReader(lines), io.Discard, func(string) (Served, error) {
		return Served{"spy", func(config *node.Config) (func() node.Node, error) {
			s.config = config
			return func() node.Node { return s }, nil
		}}, nil
	})
}

func opening(config *node.Config) []byte {
	return AppendCluster(Open(AppendHello(Open(nil, 0), "spy"), 1), config)
}

func TestEveryFieldOfAConfigArrives(t *testing.T) {
	var s spy
	sent := nonzero.New[node.Config]()
	if err := s.serve(opening(sent)); err != nil || !reflect.DeepEqual(s.config, sent) {
		t.Errorf("sent %+v\ngot  %+v, %v\nAdd the field to config.go and to docs/node-protocol.md.", sent, s.config, err)
	}
}

func TestEveryFieldOfAnInputArrives(t *testing.T) {
	sent := nonzero.New[node.Input]()
	sent.Identity = 3
	sent.Request.Insists, sent.Request.Waited = false, 0 // which a member sets, and the simulator never
	sent.Now, sent.Timer, sent.Message, sent.Request.Type = math.MaxInt64, math.MaxUint64, new(number(5)), node.Grant
	packed, _ := new(spy).AppendMessage(nil, sent.Message)
	message, _ := json.Marshal(packed)
	opaque := map[node.Kind][]byte{node.Received: message, node.TimerFired: []byte(`"18446744073709551615"`)}
	lines := opening(nonzero.New[node.Config]())
	for kind := range node.Kind(len(kindNames)) {
		sent.Kind = kind
		lines = AppendStep(Open(lines, 2), 1, sent, opaque[kind])
	}

	var s spy
	if err := s.serve(lines); err != nil {
		t.Fatal(err)
	}
	var union node.Input
	for _, in := range s.inputs {
		for field, value := range reflect.ValueOf(in).Fields() {
			if !value.IsZero() {
				reflect.ValueOf(&union).Elem().FieldByIndex(field.Index).Set(value)
			}
		}
	}
	if !reflect.DeepEqual(&union, sent) {
		t.Errorf("sent %+v\ngot  %+v\nAdd the field to input.go and to docs/node-protocol.md.", *sent, union)
	}
}

func TestServeNamesTheLineThatIsWrong(t *testing.T) {
	begun := string(opening(nonzero.New[node.Config]()))
	started := begun + `{"kind":"start"}` + "\n"
	for lines, want := range map[string]string{
		"hello":                                  "line 1: json: invalid character",
		`{"kind":"start"}`:                       "line 1: the first input must be a hello",
		begun + `{"kind":"start","replica":2}`:   "line 3: there is no cluster with a replica 2",
		begun + `{"kind":"timer"}`:               "line 3: replica 0 has not been started",
		begun + `{"kind":"start","identity":-1}`: "line 3: identity -1 is not one of replica 0",
		started + `[{"run":1,"kind":"timer"}]`:   "line 4: there is no cluster with a replica 0",
		started + `[{"run":-1}]`:                 "line 4: there is no run -1",
		started + `{"kind":"tick"}`:              `line 4: unknown kind "tick"`,
		started + `{"kind":"request"}`:           `line 4: unknown type of request ""`,
		started + `{"kind":"message"}`:           "line 4: it is cut short",
	} {
		if err := new(spy).serve([]byte(lines)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, and not %q", err, want)
		}
	}
}

func TestIntegersAreExactAndMayBeWrittenAsDoubles(t *testing.T) {
	for text, want := range map[string]Integer{"9007199254740993": 1<<53 + 1, "20.0": 20, "-2e1": -20, "1E+18": 1e18} {
		var got Integer
		if err := json.Unmarshal([]byte(text), &got); err != nil || got != want {
			t.Errorf("%s gave %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"0.5", `"20"`, "1e19", "9223372036854775808", "true"} {
		if err := json.Unmarshal([]byte(text), new(Integer)); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
