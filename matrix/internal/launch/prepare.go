package launch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// Prepare does what a spec still needs once its image is known. It makes the
// missing source folders of rw mounts, and looks up the image's ENTRYPOINT.
func Prepare(ctx context.Context, e engine.Engine, spec *engine.Spec) (err error) {
	for _, mount := range spec.Mounts {
		// A link that leads nowhere is left for the engine to report.
		if _, err := os.Lstat(mount.Source); mount.Mode == engine.ReadWrite && errors.Is(err, fs.ErrNotExist) {
			if err := os.MkdirAll(mount.Source, 0o777); err != nil {
				return fmt.Errorf("making the source of an rw mount: %w", err)
			}
		}
	}
	// An engine that cannot tell refuses the setting when it starts the cell.
	if reader, ok := e.(engine.EntrypointReader); ok && spec.UseEntrypoint {
		spec.Entrypoint, err = reader.Entrypoint(ctx, spec.Image)
	}
	return err
}
