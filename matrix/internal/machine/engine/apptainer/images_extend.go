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
