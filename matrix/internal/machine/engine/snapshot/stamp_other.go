//go:build !linux && !darwin

package snapshot

import "io/fs"

// stampOf knows no stamp here, so every file is compared by content.
func stampOf(fs.FileInfo) stamp { return stamp{} }
