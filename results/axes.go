package results

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// Axes maps the name of an axis to its value in one cell.
type Axes map[string]Value

// An Axis is a name and the values that it takes, in written order.
type Axis struct {
	Name   string  `json:"name"`
	Values []Value `json:"values"`
	// From names the axes that this one is filled in from by templates, directly
	// or through others. It is empty for an axis that is written out.
	From []string `json:"from,omitempty"`
}

// A Value is text as typed, null, or a map of values. The zero Value is the
// empty text.
type Value struct {
	Text string
	Null bool
	Map  map[string]Value
}

// Equal reports whether two values are the same.
func (v Value) Equal(w Value) bool {
	return v.Text == w.Text && v.Null == w.Null && (v.Map == nil) == (w.Map == nil) &&
		maps.EqualFunc(v.Map, w.Map, Value.Equal)
}

// String gives the value for people to read: null is "unset".
func (v Value) String() string {
	switch {
	case v.Null:
		return "unset"
	case v.Map != nil:
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(v.Map)) {
			fields = append(fields, name+": "+v.Map[name].String())
		}
		return "{" + strings.Join(fields, ", ") + "}"
	case v.Text == "":
		return `""`
	default:
		return v.Text
	}
}

// MarshalJSON writes a string, null or an object.
func (v Value) MarshalJSON() ([]byte, error) {
	switch {
	case v.Null:
		return []byte("null"), nil
	case v.Map != nil:
		return json.Marshal(v.Map)
	default:
		return json.Marshal(v.Text)
	}
}

// UnmarshalJSON reads what MarshalJSON writes.
func (v *Value) UnmarshalJSON(data []byte) error {
	var decoded any
	if err := json.Unmarshal(data, &decoded); err != nil {
		return err
	}
	return v.set(decoded, deepestValue)
}

// deepestValue is far beyond any matrix. Writing a value takes time in the
// square of its depth.
const deepestValue = 100

func (v *Value) set(decoded any, depth int) error {
	switch decoded := decoded.(type) {
	case nil:
		*v = Value{Null: true}
	case string:
		*v = Value{Text: decoded}
	case map[string]any:
		if depth == 0 {
			return errors.New("an axis value is nested too deeply")
		}
		*v = Value{Map: make(map[string]Value, len(decoded))}
		for name, field := range decoded {
			var value Value
			if err := value.set(field, depth-1); err != nil {
				return err
			}
			v.Map[name] = value
		}
	default:
		return errors.New("an axis value must be a string, null or an object")
	}
	return nil
}
