package host

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

const (
	cudaVisible = "CUDA_VISIBLE_DEVICES"
	cudaOrder   = "CUDA_DEVICE_ORDER"
)

// driverFolder returns the folder of a library path that holds NVIDIA's driver,
// or "". A toolkit's folder for forward compatibility has libcuda but not NVML.
func driverFolder(libraryPath string) string {
	for _, folder := range filepath.SplitList(libraryPath) {
		_, noCUDA := os.Stat(filepath.Join(folder, "libcuda.so.1"))
		_, noNVML := os.Stat(filepath.Join(folder, "libnvidia-ml.so.1"))
		if noCUDA == nil && noNVML == nil && filepath.IsAbs(folder) && filepath.Base(folder) != "stubs" {
			return folder
		}
	}
	return ""
}

// askCUDAOrder returns the UUID behind each number in the caller's
// CUDA_VISIBLE_DEVICES. Unless told otherwise CUDA counts the fastest GPU first,
// so among unlike GPUs only CUDA knows which one a number means.
func (h *Host) askCUDAOrder(ctx context.Context, m *passthrough.Machine) map[string]string {
	gpus := m.Of(passthrough.NVIDIA)
	if os.Getenv(cudaOrder) == "PCI_BUS_ID" || !slices.ContainsFunc(gpus, func(gpu GPU) bool { return gpu.Model != gpus[0].Model }) {
		return nil
	}
	uuids := map[string]string{}
	for entry := range strings.SplitSeq(os.Getenv(cudaVisible), ",") {
		if _, err := strconv.Atoi(entry); err != nil {
			continue
		}
		spec := engine.Spec{Access: engine.Access{Env: map[string]string{cudaVisible: entry, passthrough.DriverPath: m.DriverFolder}}}
		_ = h.visit(ctx, spec, func(session *probes.Session) error { // If CUDA does not answer, the order of the bus stands.
			_, err := session.Run(probes.Step{Builtin: results.InitProbe, Backend: string(matrix.BackendCUDA)})
			if i := slices.IndexFunc(gpus, func(gpu GPU) bool { return hasUUID(gpu.UUID, session.Facts().GPUUUID) }); i >= 0 {
				uuids[entry] = gpus[i].UUID
			}
			return err
		})
	}
	return uuids
}
