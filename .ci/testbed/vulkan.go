package testbed

import (
	"os"
	"path/filepath"
	"testing"
)

// Lavapipe returns the name of an image of a Debian release with its own Mesa
// and Khronos's validation layer.
func (d *Docker) Lavapipe(t testing.TB, suite string) string {
	t.Helper()
	return d.Import(t, Rootfs(t, suite, "mesa-vulkan-drivers", "vulkan-validationlayers"))
}

// VulkanFaultLayer is the name of the layer of VulkanFaults, for VK_INSTANCE_LAYERS.
const VulkanFaultLayer = "VK_LAYER_TEST_faults"

// VulkanFaults returns a folder for VK_ADD_LAYER_PATH. Its layer injects the
// fault that GPU_DOUBLE_FAULT names into a real driver.
func VulkanFaults(t testing.TB) string {
	t.Helper()
	dir := Double(t, []DoubleLibrary{{Soname: "libfaults.so", Source: "vulkan/layer.c"}})
	manifest := `{"file_format_version": "1.1.0", "layer": {"name": "` + VulkanFaultLayer + `", "type": "GLOBAL",
		"library_path": "./libfaults.so", "api_version": "1.3.0", "implementation_version": "1", "description": "faults"}}`
	Must(t, os.WriteFile(filepath.Join(dir, "faults.json"), []byte(manifest), 0o644))
	return dir
}
