package clusterfile

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// scalar hands one value to take as it was typed, since only its key says whether "no" or 1 is a name.
func (r *reader) scalar(take func(text string) error) func(*yamltree.Node) {
	return func(n *yamltree.Node) {
		switch {
		case n.Null:
			r.fail(n, "the value is empty; give one")
		case n.Kind != yamltree.Scalar:
			r.fail(n, "expected one value; put it in quotes if it has brackets or a colon")
		default:
			if err := take(n.Text); err != nil {
				r.fail(n, "%v", err)
			}
		}
	}
}

func (r *reader) text(into *string) func(*yamltree.Node) {
	return r.scalar(func(text string) error {
		*into = text
		if strings.TrimSpace(text) == "" {
			return errors.New("the value is empty; give one")
		}
		return nil
	})
}

func (r *reader) whole(into *int, low, high int64) func(*yamltree.Node) {
	return r.scalar(func(text string) error {
		n, err := quantity.ParseWhole(text)
		if err == nil && (n < low || n > high) {
			return fmt.Errorf("%d is out of range; give %d to %d", n, low, high)
		}
		*into = int(n)
		return err
	})
}

// duration reads a time of 0 as the least there is, since to package mesh 0 means the default.
func (r *reader) duration(into *time.Duration, longest time.Duration) func(*yamltree.Node) {
	return r.scalar(func(text string) error {
		d, err := quantity.ParseDuration(text)
		if err == nil && (d < 0 || d > longest) {
			return fmt.Errorf("%s is out of range; give 0s to %s", text, quantity.FormatDuration(longest))
		}
		*into = max(d, time.Nanosecond)
		return err
	})
}
