// Command pack compiles the agent and the worker into probes/packed, where the
// gpumatrix_packed build tag embeds them from. Run it in the repository's root.
// Its arguments are the architectures, by default amd64 and arm64.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"

	"github.com/gpumatrix/gpumatrix/probes"
)

const packedDir = "probes/packed"

func main() {
	if err := pack(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func pack(ctx context.Context) error {
	if err := os.RemoveAll(packedDir); err != nil {
		return err
	}
	architectures := os.Args[1:]
	if len(architectures) == 0 {
		architectures = []string{"amd64", "arm64"}
	}
	for _, goarch := range architectures {
		programs, err := probes.Build(ctx, goarch)
		if err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(packedDir, programs.ID), os.DirFS(programs.Dir)); err != nil {
			return err
		}
	}
	return nil
}
