package causal

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

// textual is a pointer to a value that defines its own text.
type textual interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

var errNoTextForm = errors.New("not a string, integer or bool, and lacks MarshalText or UnmarshalText")

// encodeValue returns the text of value and the value that this text reads
// back as, having checked that it equals the original. A register keeps
// readBack, so a copy holds the same whether or not a write reached it as text.
func encodeValue[T comparable](value T) (text string, readBack T, err error) {
	if text, err = formatValue(value); err != nil {
		return "", value, valueError[T](err)
	}
	if readBack, err = parseValue[T](text); err != nil {
		return "", value, valueError[T](err)
	}
	// Without the first test, == would panic on a slice held in an interface.
	if !reflect.ValueOf(value).Comparable() || readBack != value {
		return "", value, valueError[T](fmt.Errorf("%.40q reads back as another value", text))
	}
	return text, readBack, nil
}

// decodeValue returns the value whose text is exactly text.
func decodeValue[T comparable](text string) (T, error) {
	value, err := parseValue[T](text)
	if err != nil {
		return value, valueError[T](err)
	}
	canonical, value, err := encodeValue(value)
	if err == nil && canonical != text {
		err = valueError[T](fmt.Errorf("%.40q must be written %.40q", text, canonical))
	}
	return value, err
}

func valueError[T any](cause error) error {
	return fmt.Errorf("%w: %v: %w", ErrValue, reflect.TypeFor[T](), cause)
}

func formatValue[T any](value T) (string, error) {
	if custom, ok := any(&value).(textual); ok {
		text, err := custom.MarshalText()
		return string(text), err
	}
	switch v := reflect.ValueOf(&value).Elem(); {
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool()), nil
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), nil
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), nil
	}
	return "", errNoTextForm
}

// parseValue may accept spellings that formatValue does not write.
func parseValue[T any](text string) (T, error) {
	var value T
	var err error
	if custom, ok := any(&value).(textual); ok {
		err = custom.UnmarshalText([]byte(text))
	} else {
		err = parseBasic(reflect.ValueOf(&value).Elem(), text)
	}
	return value, err
}

func parseBasic(into reflect.Value, text string) (err error) {
	var value any = text
	switch {
	case into.Kind() == reflect.String:
	case into.Kind() == reflect.Bool:
		value, err = strconv.ParseBool(text)
	case into.CanInt():
		value, err = strconv.ParseInt(text, 10, into.Type().Bits())
	case into.CanUint():
		value, err = strconv.ParseUint(text, 10, into.Type().Bits())
	default:
		return errNoTextForm
	}
	if err != nil { // strconv quotes text however long it is
		return fmt.Errorf("%.40q: %w", text, errors.Unwrap(err))
	}
	into.Set(reflect.ValueOf(value).Convert(into.Type()))
	return nil
}
