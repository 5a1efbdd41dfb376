package clusterfile

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// scalar hands one value to take as it was typed, since only its key says whether "no" or 1 is a name.
func (r *reader) scalar(take func(text string) error) func(ast.Node) {
	return func(n ast.Node) {
		switch value := r.resolve(n); value.(type) {
		case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
			if err := take(value.GetToken().Value); err != nil {
				r.fail(n, "%v", err)
			}
		default:
			r.fail(n, "expected one value; put it in quotes if it has brackets or a colon")
		}
	}
}

func (r *reader) text(into *string) func(ast.Node) {
	return r.scalar(func(text string) error {
		*into = text
		if strings.TrimSpace(text) == "" {
			return errors.New("the value is empty; give one")
		}
		return nil
	})
}

func (r *reader) whole(into *int, low, high int64) func(ast.Node) {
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
func (r *reader) duration(into *time.Duration, longest time.Duration) func(ast.Node) {
	return r.scalar(func(text string) error {
		d, err := quantity.ParseDuration(text)
		if err == nil && (d < 0 || d > longest) {
			return fmt.Errorf("%s is out of range; give 0s to %s", text, quantity.FormatDuration(longest))
		}
		*into = max(d, time.Nanosecond)
		return err
	})
}
