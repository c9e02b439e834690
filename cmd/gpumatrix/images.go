package main

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/run"
)

func newImages() *cobra.Command {
	cmd := newImagesList()
	cmd.Use, cmd.Short = "images", "List, build and prune the matrix's images"
	cmd.Long = "Images works on the images that the matrix's cells run in. By itself it lists them."
	cmd.Example = `  gpumatrix images
  gpumatrix images build
  gpumatrix images prune --dry-run`
	cmd.AddCommand(newImagesList(), newImagesBuild(), newImagesPrune())
	return cmd
}

// imagesFlags are those that all the subcommands have.
type imagesFlags struct {
	matrix *matrixFlags
	host   string
	format *string
}

func addImagesFlags(cmd *cobra.Command) *imagesFlags {
	f := &imagesFlags{matrix: addMatrixFlags(cmd), format: formatFlag(cmd)}
	cmd.Flags().StringVar(&f.host, "host", "", "work only on the host of this `NAME`")
	cmd.Args = cobra.NoArgs
	return f
}

func newImagesList() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show which images each host has and lacks",
		Long: `List shows each distinct image of the matrix on each host, and the images that
gpumatrix built earlier and this matrix does not use. It builds and pulls nothing.`,
		Example: "  gpumatrix images list --format json",
	}
	f := addImagesFlags(cmd)
	cmd.RunE = f.matrix.withMatrix(func(m *matrix.Matrix) error {
		found, err := run.Images(cmd.Context(), m, run.ImageOptions{Host: f.host})
		return f.finish(cmd, m, imagesReport{Images: found}, err)
	})
	return cmd
}

func newImagesBuild() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build",
		Short: "Build and pull the matrix's images without running it",
		Long: `Build provides the cells' images on every host that may run them, whatever its
GPUs. Run does the same for the cells that it starts, so this is for warming a
cache or working on a recipe. It exits 3 if an image could not be had.`,
		Example: `  gpumatrix images build --only toolkit=12.4
  gpumatrix images build --rebuild --pull always`,
	}
	f := addImagesFlags(cmd)
	selection := f.matrix.addSelection(cmd)
	pull := pullFlag(cmd)
	rebuild := cmd.Flags().Bool("rebuild", false, "build recipes afresh, with today's packages")
	cmd.RunE = f.matrix.withMatrix(func(m *matrix.Matrix) error {
		cells, _, err := selection.cells(m)
		if err != nil {
			return err
		}
		var printing sync.Mutex
		last := map[string]string{}
		found, err := run.Images(cmd.Context(), m, run.ImageOptions{
			Host: f.host, Cells: cells, Build: true, Pull: images.PullPolicy(*pull), Rebuild: *rebuild,
			Progress: func(image run.Image, line string) {
				printing.Lock()
				defer printing.Unlock()
				if len(m.Hosts) > 1 {
					line = image.Host + ": " + line
				}
				// A stage that several images share reports to each of them.
				if last[image.Host] != line {
					last[image.Host] = line
					fmt.Fprintln(cmd.ErrOrStderr(), line)
				}
			},
		})
		return f.finish(cmd, m, imagesReport{Images: found}, err)
	})
	return cmd
}

func newImagesPrune() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove built images that the matrix does not use",
		Long: `Prune removes the images that gpumatrix built and this matrix does not use,
those of other projects included, and the files cached for building images.
A run that used a removed image can no longer be pinned. Pulled images stay.`,
		Example: `  gpumatrix images prune --dry-run
  gpumatrix images prune --all`,
	}
	f := addImagesFlags(cmd)
	var options run.PruneOptions
	cmd.Flags().BoolVar(&options.All, "all", false, "remove this matrix's images too")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "only show what would be removed")
	cmd.RunE = f.matrix.withMatrix(func(m *matrix.Matrix) error {
		if m.Path == "" && !options.All {
			return errors.New("there is no matrix.yaml here to say which images to keep; give one with -f, or remove them all with --all")
		}
		options.Host = f.host
		found, err := run.PruneImages(cmd.Context(), m, options)
		report := imagesReport{Images: found}
		if err == nil {
			report.CacheBytes, err = images.ClearCache(options.DryRun)
		}
		if report.CacheBytes > 0 {
			verb := "Removed"
			if options.DryRun {
				verb = "Would remove"
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%s %s of cached files.\n", verb, units.HumanSizeWithPrecision(float64(report.CacheBytes), 3))
		}
		return f.finish(cmd, m, report, err)
	})
	return cmd
}

// finish prints what was found, and gives the exit code for that and for err.
func (f *imagesFlags) finish(cmd *cobra.Command, m *matrix.Matrix, report imagesReport, err error) error {
	if errors.Is(err, run.ErrNoSuchHost) {
		return err
	}
	if err == nil || len(report.Images) > 0 {
		err = errors.Join(err, report.print(cmd, m, *f.format))
	}
	if err != nil || slices.ContainsFunc(report.Images, func(image run.Image) bool { return image.State == run.ImageFailed }) {
		return &exitError{code: exitIncomplete, err: err}
	}
	return nil
}
