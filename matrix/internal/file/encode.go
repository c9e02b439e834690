package file

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// Encode appends what EncodeValue would for a map of the bindings. A cell's id is
// a hash of this, and users store ids, so the encoding may never change.
func (bs Bindings) Encode(b []byte) []byte {
	sorted := append(make(Bindings, 0, 32), bs...)
	slices.SortFunc(sorted, func(x, y *Binding) int { return strings.Compare(x.Name, y.Name) })
	b = append(b, '{')
	for _, axis := range sorted {
		b = EncodeValue(encodeText(b, axis.Name), axis.Value)
	}
	return append(b, '}')
}

// EncodeValue appends bytes that are equal only for equal values.
func EncodeValue(b []byte, v results.Value) []byte {
	switch {
	case v.Null:
		return append(b, '~')
	case v.Map == nil:
		return encodeText(b, v.Text)
	}
	b = append(b, '{')
	for _, name := range slices.Sorted(maps.Keys(v.Map)) {
		b = EncodeValue(encodeText(b, name), v.Map[name])
	}
	return append(b, '}')
}

// encodeText puts the length first, so that no text can pass for structure.
func encodeText(b []byte, text string) []byte {
	return append(append(strconv.AppendInt(b, int64(len(text)), 10), ':'), text...)
}
