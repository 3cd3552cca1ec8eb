// Package report holds what netctl's reading verbs print. Each type is a JSON
// shape that scripts rely on, and has a text form for people.
package report

import (
	"encoding/json"
	"fmt"
)

// A Field is a named number.
type Field[T float64 | uint64] struct {
	Name  string
	Value T
}

// Fields is a JSON object whose keys keep their order.
type Fields[T float64 | uint64] []Field[T]

// MarshalJSON implements [json.Marshaler].
func (fields Fields[T]) MarshalJSON() ([]byte, error) {
	object := []byte{'{'}
	for i, f := range fields {
		name, _ := json.Marshal(f.Name) // every string can be encoded
		value, err := json.Marshal(f.Value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			object = append(object, ',')
		}
		object = fmt.Appendf(object, "%s:%s", name, value)
	}
	return append(object, '}'), nil
}

// list makes sure that no items are encoded as [] and not as null.
func list[T any](items []T) []T { return append([]T{}, items...) }
