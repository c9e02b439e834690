package results

import (
	"embed"
	"io/fs"
)

//go:embed *.go internal/*/*.go
var source embed.FS

// Source returns this package's own source. Package probes compiles it into the
// program that runs inside cells; other programs have no use for it.
func Source() fs.FS { return source }
