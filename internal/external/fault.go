package external

import (
	"fmt"
	"strings"
	"sync"
	"unicode"
)

// Fault is a program's misbehaviour in a run.
type Fault struct {
	Seed uint64
	Step int64
	Kind FaultKind
	// Detail says what the program did, and then shows the input and its stderr on further lines.
	Detail string
	// Shared says that the process was given many inputs on a line, which may be the cause.
	Shared bool
}

// FaultKind says what can be done with a [Fault].
type FaultKind uint8

// The kinds of fault.
const (
	Broke    FaultKind = iota // it is a run's result, and can be replayed and shrunk
	Hung                      // each repeat would cost a timeout
	Differed                  // no run can be trusted to repeat
)

func (f *Fault) Error() string { return fmt.Sprintf("seed %d, step %d: %s", f.Seed, f.Step, f.Detail) }

const (
	maxShownRunes  = 600
	maxStderrLines = 24
	maxStderrBytes = 8 << 10
)

// exhibit returns a labelled line of the protocol, to follow a sentence.
func exhibit(label string, line []byte) string {
	text := strings.TrimSpace(string(line[:min(len(line), 4*maxShownRunes)]))
	if text == "" {
		return ""
	}
	return fmt.Sprintf("\n        %-7s %s", label, printable(text, maxShownRunes))
}

func exhibitStderr(stderr string) string {
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	if lines[0] == "" {
		lines[0] = "(nothing)"
	}
	var text strings.Builder
	label := "stderr:"
	for _, line := range lines[max(len(lines)-maxStderrLines, 0):] {
		fmt.Fprintf(&text, "\n        %-7s %s", label, printable(strings.TrimRight(line, "\r"), maxShownRunes))
		label = ""
	}
	return text.String()
}

// printable cuts a program's text short, and keeps it from steering a terminal.
func printable(text string, most int) string {
	runes := []rune(text)
	if len(runes) > most {
		runes = append(runes[:most], '…')
	}
	for i, r := range runes {
		if unicode.IsSpace(r) {
			runes[i] = ' '
		} else if unicode.IsControl(r) {
			runes[i] = unicode.ReplacementChar
		}
	}
	return string(runes)
}

// tail keeps the end of what is written to it.
type tail struct {
	mutex sync.Mutex
	kept  []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.kept = append(t.kept, data...)
	if len(t.kept) > 2*maxStderrBytes {
		t.kept = t.kept[:copy(t.kept, t.kept[len(t.kept)-maxStderrBytes:])]
	}
	return len(data), nil
}

func (t *tail) reset() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.kept = t.kept[:0]
}

func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.kept[max(len(t.kept)-maxStderrBytes, 0):])
}
