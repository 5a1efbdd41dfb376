package sim

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"

	"github.com/escrowsim/escrowsim/internal/external/guest"
	"github.com/escrowsim/escrowsim/model/node"
)

// prepare calls a design. If that panics, so does its first node, which makes it
// a failure with a seed like any other panic.
func prepare(design node.Design, config *node.Config) (build func() node.Node, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			breach := guest.Breach{Detail: fmt.Sprintf("the design panicked: %v%s", cause, panicSite())}
			build = func() node.Node { panic(breach) }
		}
	}()
	return design(config)
}

var errGoroutineEnded = errors.New("a node ended its goroutine")

// afterPanic ends a run in which a node panicked. It is called while the stack still shows where.
func (w *world) afterPanic(cause any) (*Result, error) {
	switch cause := cause.(type) {
	case nil:
		return nil, errGoroutineEnded
	case guest.Abort:
		if errors.As(cause.Err, new(*node.SettingError)) {
			return nil, &DesignError{cause.Err}
		}
		return nil, cause.Err
	case guest.Breach:
		w.run.breach("%s", cause.Detail)
		return w.result(), cause.StopSweep
	default:
		w.run.breach("%s panicked: %v%s", w.run.name(w.run.stepping), cause, panicSite())
		return w.result(), nil
	}
}

// panicSite lists the calls from the panic out to the simulator. It names files
// without their folders, so that a result is the same on every machine.
func panicSite() string {
	const mostCalls = 8
	simulator := reflect.TypeFor[world]().PkgPath() + "."
	var counters [64]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(0, counters[:])])
	var site strings.Builder
	inPanic := false
	for calls, more := 0, true; more && calls < mostCalls; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch {
		case !inPanic:
			inPanic = frame.Function == "runtime.gopanic"
		case strings.HasPrefix(frame.Function, simulator):
			more = false
		case !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/"):
			fmt.Fprintf(&site, "\n        in %s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line)
			calls++
		}
	}
	return site.String()
}
