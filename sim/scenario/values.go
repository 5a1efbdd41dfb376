package scenario

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// parser reads the text of a scalar.
type parser[T any] func(text string) (T, error)

// scalar is the form of one value, which looks like example.
func scalar[T any](s schema, example string, parse parser[T], format func(T) string) form[T] {
	return form[T]{
		schema: s,
		read: func(r *reader, n *node, into *T) {
			if n.Kind != yamltree.Scalar {
				r.wrongShape(n, "one value", "write it like "+example)
			} else if value, err := parse(n.Text); err != nil {
				r.refuse(n, input.From(err))
			} else {
				*into = value
			}
		},
		write: func(_ *Scenario, value *T) string { return format(*value) },
	}
}

// spelled is the schema of a scalar, which YAML may type as a number or as text.
func spelled(examples ...any) schema {
	return schema{"type": []string{"string", "number"}, "examples": examples}
}

var (
	textForm = scalar(schema{"type": []string{"string", "number", "boolean"}}, "some-name",
		func(text string) (string, error) { return text, nil }, yamltree.Quote)
	wholeForm    = scalar(spelled(100), "100", quantity.ParseWhole, formatWhole)
	durationForm = scalar(spelled("1s"), "20ms", quantity.ParseDuration, quantity.FormatDuration)
	chanceForm   = scalar(spelled("1%"), "1%", parseChance, formatChance)
	boolForm     = scalar(schema{"type": "boolean"}, "true", parseBool, strconv.FormatBool)
	rateForm     = scalar(spelled("50/s"), "50/s", parseRate,
		func(r Rate) string { return quantity.FormatRate(r.Count, r.Per) })
	amountsForm   = rangeOf("1..5", quantity.ParseWhole, formatWhole)
	durationsForm = rangeOf("1s..5s", quantity.ParseDuration, quantity.FormatDuration)
	sharesForm    = rangeOf("20%..100%", parseChance, formatChance)

	replicaForm = form[int]{
		schema: textForm.schema,
		read:   (*reader).readReplica,
		write:  func(s *Scenario, index *int) string { return yamltree.Quote(s.Replicas[*index].Name) },
	}
	// nodeForm keeps a scalar with its position, for messages about a data file.
	nodeForm = form[*node]{schema: textForm.schema, read: func(r *reader, n *node, into **node) {
		if r.try(n, func() { textForm.read(r, n, new(string)) }) {
			*into = n
		}
	}}
)

func formatWhole(n int64) string   { return strconv.FormatInt(n, 10) }
func formatChance(c Chance) string { return quantity.FormatShare(int64(c)) }

func parseChance(text string) (Chance, error) {
	share, err := quantity.ParseShare(text)
	return Chance(share), err
}

func parseRate(text string) (Rate, error) {
	count, per, err := quantity.ParseRate(text)
	return Rate{count, per}, err
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, wording.Wrong(wording.Quote(text)+" is neither true nor false", "write one of them")
}

// rangeOf spells a Range as min..max, or as one value.
func rangeOf[T ~int64](example string, parse parser[T], format func(T) string) form[Range[T]] {
	parseRange := func(text string) (r Range[T], err error) {
		low, high, isRange := strings.Cut(text, "..")
		if !isRange {
			high = low
		}
		if strings.HasPrefix(high, ".") || strings.LastIndexAny(low, "-–") > 0 {
			return r, wording.Wrong(wording.Quote(text)+" is neither one value nor a range", "write a range like "+example)
		}
		if r.Min, err = parse(strings.TrimSpace(low)); err == nil {
			r.Max, err = parse(strings.TrimSpace(high))
		}
		return r, err
	}
	return scalar(spelled(example), example, parseRange, func(r Range[T]) string {
		if r.Min == r.Max {
			return format(r.Min)
		}
		return format(r.Min) + ".." + format(r.Max)
	})
}

// oneOf spells each value of T as its entry in names. An empty entry has no spelling.
func oneOf[T ~uint8](names ...string) form[T] {
	choices := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	parse := func(text string) (T, error) {
		if index := slices.Index(names, strings.ToLower(text)); index >= 0 && text != "" {
			return T(index), nil
		}
		return 0, wording.Wrong("unknown value "+wording.Quote(text), wording.Suggest(text, choices))
	}
	return scalar(schema{"enum": choices}, choices[0], parse, func(value T) string { return names[value] })
}

// alsoSpelled reads one more spelling of a choice.
func (f form[T]) alsoSpelled(spelling string, value T) form[T] {
	read := f.read
	f.schema = anyOf(f.schema, schema{"const": spelling})
	f.read = func(r *reader, n *node, into *T) {
		if strings.EqualFold(n.Text, spelling) {
			*into = value
		} else {
			read(r, n, into)
		}
	}
	return f
}

// optional spells a value that is nil when it is left out.
func optional[T any](f form[T]) form[*T] {
	return form[*T]{
		schema: f.schema,
		read: func(r *reader, n *node, into **T) {
			*into = new(T)
			f.read(r, n, *into)
		},
		write: func(s *Scenario, value **T) string {
			if *value == nil {
				return ""
			}
			return f.write(s, *value)
		},
	}
}

var plainQuantity = regexp.MustCompile(`^[0-9][0-9a-z.%/]*$`)
