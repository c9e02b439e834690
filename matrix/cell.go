package matrix

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Cell is one environment of a matrix. Only a Matrix makes cells.
type Cell struct {
	// ID is 16 hex digits of a hash of the sorted axes.
	ID string

	// row shares its values with other cells. A map for each would take ten
	// times the memory.
	row file.Row
}

// Axes returns a new map of the cell's values. A value that is itself a map is
// shared with the matrix, and must not be changed.
func (c Cell) Axes() results.Axes {
	axes := make(results.Axes, len(c.row.Bindings))
	for _, b := range c.row.Bindings {
		axes[b.Name] = b.Value
	}
	return axes
}

// Value returns the cell's value on one axis, or false if it lacks the axis.
func (c Cell) Value(axis string) (results.Value, bool) {
	if b := c.row.Find(axis); b != nil {
		return b.Value, true
	}
	return results.Value{}, false
}

// cellID hashes encoded axes. Ids are stored in users' results and scripts, so
// neither this nor the encoding may ever change.
func cellID(encoded []byte) string {
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}
