package apptainer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/process"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tree"
)

// definition holds none of the user's text, which its parser could misread.
// Files reach their targets from inside the image, because %files flattens
// links, and in %setup the image's links would lead to this machine's files.
const definition = `Bootstrap: localimage
From: base.sif
%setup
  mv layer "$APPTAINER_ROOTFS/.layer"
%post
  /bin/sh -e /.layer/apply
  rm -rf /.layer
`

// Extend implements images.Extender. It needs root or Apptainer's fakeroot.
func (e *Engine) Extend(ctx context.Context, tag string, base images.Stored, layer images.Layer, log io.Writer) error {
	return e.build(ctx, record{Name: tag}, log, func(work string) (string, error) {
		dir := filepath.Join(work, "layer")
		if err := os.Mkdir(dir, 0o755); err != nil {
			return "", err
		}
		script, err := stageLayer(dir, layer)
		return "image.def", errors.Join(err,
			os.Symlink(base.ID, filepath.Join(work, "base.sif")),
			os.WriteFile(filepath.Join(dir, "apply"), []byte(script), 0o644),
			os.WriteFile(filepath.Join(work, "image.def"), []byte(definition), 0o644))
	})
}

// Extract implements images.Extractor. The image needs a shell and cp.
func (e *Engine) Extract(ctx context.Context, image images.Stored, source, folder string) error {
	scratch, err := process.NewScratch()
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Remove() }() // A later sweep tries again.
	root, err := e.rootOptions(image.ID, scratch)
	if err != nil {
		return err
	}
	const out = "/.gpumatrix/export"
	// Without --no-mount, empty folders would hide the image's own /tmp and /root.
	args := append([]string{"--quiet", "exec", "--containall", "--no-eval", "--no-privs", "--no-mount=home,tmp", bind(folder, out, false)}, root...)
	script := `cp -RH "$1" "$2"; chmod -R u+w "$2"`
	if printed, err := e.command(ctx, append(args, image.ID, "/bin/sh", "-ec", script, "sh", path.Clean(source), out)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(printed)))
	}
	return nil
}

// stageLayer copies a layer's files to dir, and returns the script that
// applies the layer once dir is /.layer.
func stageLayer(dir string, layer images.Layer) (string, error) {
	var script strings.Builder
	for i, file := range layer.Copy {
		info, err := os.Stat(file.Source)
		if err != nil {
			return "", err
		}
		staged, folder := strconv.Itoa(i), path.Dir(file.Target)
		if info.IsDir() {
			staged, folder = staged+"/.", file.Target
		} else {
			staged += "/" + filepath.Base(file.Source)
		}
		copied := filepath.Join(dir, staged)
		if err := errors.Join(os.MkdirAll(filepath.Dir(copied), 0o755), tree.Copy(file.Source, copied)); err != nil {
			return "", err
		}
		fmt.Fprintf(&script, "mkdir -p %s\ncp -RPf %s %s\n", shellescape.Quote(folder), shellescape.Quote("/.layer/"+staged), shellescape.Quote(file.Target))
	}
	if len(layer.Env) > 0 {
		words := []string{"export"}
		for _, name := range slices.Sorted(maps.Keys(layer.Env)) {
			words = append(words, name+`="`+onlyVariables.Replace(layer.Env[name])+`"`)
		}
		export := strings.Join(words, " ")
		fmt.Fprintf(&script, "%s\nprintf '%%s\\n' %s >> /.singularity.d/env/89-gpumatrix.sh\n", export, shellescape.Quote(export))
	}
	for _, command := range layer.Run {
		fmt.Fprintf(&script, "/bin/sh -ec %s\n", shellescape.Quote(command))
	}
	return "umask 022\n" + script.String(), nil
}

var onlyVariables = strings.NewReplacer(`\$`, `\$`, `\`, `\\`, `"`, `\"`, "`", "\\`", "$(", `\$(`)
