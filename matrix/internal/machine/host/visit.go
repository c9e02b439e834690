package host

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

const (
	// visitTimeout allows for a first upload of the agent over a slow link.
	visitTimeout = 3 * time.Minute
	// emptyImage holds nothing: the engine brings the agent.
	emptyImage = images.Repository + "/inspect:1"
	// hostRoot is where a visit sees the machine's own folders.
	hostRoot = "/host"
)

// A surveyor reads files inside a cell, as *probes.Session does.
type surveyor interface {
	Survey(patterns []string) ([]probes.File, error)
}

// survey takes a snapshot of the files below root, as if root were /.
func survey(cell surveyor, root string, patterns []string) (inventory.Snapshot, error) {
	var rooted []string
	for _, pattern := range patterns {
		rooted = append(rooted, root+pattern)
	}
	files, err := cell.Survey(rooted)
	snapshot := inventory.Snapshot{}
	for _, file := range files {
		snapshot[strings.TrimPrefix(file.Path, root)] = inventory.File{Content: string(file.Content), Mode: file.Mode, Group: file.GID, Denied: file.Denied}
	}
	return snapshot, err
}

// visit starts the agent in no cell's image: on the machine itself where that
// is possible, or else in an empty container.
func (h *Host) visit(ctx context.Context, spec engine.Spec, look func(*probes.Session) error) error {
	if !h.info.SharesProcesses {
		var err error
		if spec.Image, err = h.importEmptyImage(ctx); err != nil {
			return err
		}
		return h.visitOn(ctx, h.engine, spec, look)
	}
	local, err := connect.Open(ctx, matrix.Host{Engine: matrix.Local})
	if err != nil {
		return err
	}
	defer local.Close()
	return h.visitOn(ctx, local, engine.Spec{Launch: results.Launch{Env: spec.Env}, Access: engine.Access{Env: spec.Access.Env}}, look)
}

// canRunPrograms reports whether a visit can run the driver's tools and the
// worker, which need a C library.
func (h *Host) canRunPrograms(m *passthrough.Machine) bool {
	return h.info.SharesProcesses || m.Libc != nil
}

// withLibc lends the empty image the machine's own C library.
func (h *Host) withLibc(m *passthrough.Machine, access engine.Access) engine.Spec {
	spec := engine.Spec{Access: access}
	if !h.info.SharesProcesses {
		spec.Access.Binds = slices.Concat(access.Binds, m.Libc)
		// The toolkit may have used a folder that this C library does not search.
		spec.Env = matrix.Env{"LD_LIBRARY_PATH": new("/usr/lib64:/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu")}
	}
	return spec
}

func (h *Host) visitOn(ctx context.Context, e engine.Engine, spec engine.Spec, look func(*probes.Session) error) (err error) {
	if spec.Programs, err = probes.Build(ctx, h.info.Arch); err != nil {
		return err
	}
	spec.Run, spec.Cell = strings.ToLower(rand.Text()), "inspect"
	ctx, cancel := context.WithTimeoutCause(ctx, visitTimeout, fmt.Errorf("no answer in %v", visitTimeout))
	defer cancel()
	cell, err := e.Start(ctx, spec)
	if err != nil {
		return err
	}
	defer cell.Close()
	defer context.AfterFunc(ctx, func() { _ = cell.Close() })()

	session, err := probes.Connect(cell, probes.Environment{Env: spec.Env, SharedCgroup: true})
	if err == nil {
		err = look(session)
	}
	switch {
	case err == nil:
		return session.Close()
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case cell.Stderr() != "":
		return fmt.Errorf("%w: %s", err, cell.Stderr())
	default:
		return err
	}
}

func (h *Host) importEmptyImage(ctx context.Context) (string, error) {
	store, ok := h.engine.(images.Store)
	if !ok {
		return "", fmt.Errorf("the %s engine cannot import an image", h.info.Kind)
	}
	image, err := store.Inspect(ctx, emptyImage)
	if errors.Is(err, images.ErrNotFound) {
		if err = store.Import(ctx, emptyImage, bytes.NewReader(emptyRoot())); err == nil {
			image, err = store.Inspect(ctx, emptyImage)
		}
	}
	return image.ID, err
}
