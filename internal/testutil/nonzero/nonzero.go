// Package nonzero makes values for tests that must notice a field that an encoding misses.
package nonzero

import (
	"reflect"
	"strconv"
)

// New returns a T with a different value, never zero, in each exported field, and
// two elements in each slice and map.
func New[T any]() *T {
	var value T
	var count int64
	fill(reflect.ValueOf(&value).Elem(), &count)
	return &value
}

func fill(v reflect.Value, count *int64) {
	switch *count++; {
	case !v.CanSet():
	case v.CanInt():
		v.SetInt(*count)
	case v.CanUint():
		v.SetUint(uint64(*count))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString(strconv.FormatInt(*count, 10))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, count)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), count)
		fill(v.Index(1), count)
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range 2 {
			key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(key, count)
			fill(element, count)
			v.SetMapIndex(key, element)
		}
	case v.Kind() == reflect.Interface: // it has no value of its own
	default:
		panic("cannot fill a " + v.Type().String())
	}
}
