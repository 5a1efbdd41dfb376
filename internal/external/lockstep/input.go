package lockstep

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// The functions here write an input from its kind on. Open writes what comes before.

// Open starts the line of an input.
func Open(line []byte, seq int64) []byte { return appendNumber(line, `{"seq":`, seq) }

// OpenIn starts the line of an input for one of many runs, which count from 1. Run 0 is one that is served alone.
func OpenIn(line []byte, seq int64, run int) []byte {
	line = Open(line, seq)
	if run == 0 {
		return line
	}
	return appendNumber(line, `,"run":`, run)
}

func appendNumber[T ~int | ~int64](line []byte, key string, value T) []byte {
	return strconv.AppendInt(append(line, key...), int64(value), 10)
}

// AppendHello ends the line of a process's first input.
func AppendHello(line []byte, design string) []byte {
	name, _ := json.Marshal(design) // a string always encodes
	return fmt.Appendf(line, `,"kind":"hello","version":%d,"design":%s}`+"\n", Version, name)
}

// AppendCluster ends the line of a run's first input.
func AppendCluster(line []byte, config *node.Config) []byte {
	data, _ := json.Marshal(encodeConfig(config)) // numbers and strings always encode
	return fmt.Appendf(line, `,"kind":"cluster","config":%s}`+"\n", data)
}

// AppendView ends the line that asks for a replica's view.
func AppendView(line []byte, replica int) []byte {
	return fmt.Appendf(line, `,"kind":"view","replica":%d}`+"\n", replica)
}

var kindNames = [...]string{
	node.Start: "start", node.Requested: "request", node.Received: "message", node.TimerFired: "timer", node.WritesSynced: "synced",
}

// AppendStep ends the line of a node's input. opaque is the JSON of its message or timer id.
func AppendStep(line []byte, replica int, in *node.Input, opaque []byte) []byte {
	line = append(append(line, `,"kind":"`...), kindNames[in.Kind]...)
	line = appendNumber(line, `","replica":`, replica)
	line = appendNumber(line, `,"now_ns":`, in.Now)
	line = appendNumber(line, `,"wall_ns":`, in.Wall)
	switch in.Kind {
	case node.Start:
		line = append(appendNumber(line, `,"identity":`, in.Identity), `,"disk":"`...)
		line = append(base64.StdEncoding.AppendEncode(line, in.Disk), '"')
	case node.Requested:
		r := &in.Request
		line = append(append(appendNumber(line, `,"op":`, r.Op), `,"type":"`...), r.Type.String()...)
		line = appendNumber(appendNumber(line, `","amount":`, r.Amount), `,"oldest":`, r.Oldest)
		if r.Type == node.Grant {
			line = appendNumber(line, `,"to":`, r.To)
		}
		if r.Holds {
			line = append(line, `,"holds":true`...)
		}
		if r.Releases != 0 {
			line = appendNumber(appendNumber(line, `,"releases":`, r.Releases), `,"kept":`, r.Kept)
		}
	case node.Received:
		line = append(append(appendNumber(line, `,"from":`, in.From), `,"message":`...), opaque...)
	case node.TimerFired:
		line = append(append(line, `,"id":`...), opaque...)
	case node.WritesSynced:
		line = appendNumber(line, `,"count":`, in.Synced)
	}
	return append(line, "}\n"...)
}

// input is any input, as [Serve] reads it.
type input struct {
	Seq     int64   `json:"seq"`
	Run     int     `json:"run"`
	Kind    string  `json:"kind"`
	Version int     `json:"version"`
	Design  string  `json:"design"`
	Config  *config `json:"config"`

	Replica  int           `json:"replica"`
	Now      time.Duration `json:"now_ns"`
	Wall     time.Duration `json:"wall_ns"`
	Identity node.Identity `json:"identity"`
	Disk     []byte        `json:"disk"`
	Op       node.Op       `json:"op"`
	Type     string        `json:"type"`
	Amount   int64         `json:"amount"`
	Oldest   node.Op       `json:"oldest"`
	To       int           `json:"to"`
	Holds    bool          `json:"holds"`
	Releases node.Op       `json:"releases"`
	Kept     int64         `json:"kept"`
	From     int           `json:"from"`
	Message  []byte        `json:"message"`
	ID       uint64        `json:"id,string"`
	Count    int64         `json:"count"`
}
