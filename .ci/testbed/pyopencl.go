package testbed

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// PyOpenCL returns a conda prefix with pyopencl, pytest and more packages, and a
// folder with the tests that pyopencl's package came with.
func PyOpenCL(t testing.TB, version, python string, more ...string) (prefix, tests string) {
	t.Helper()
	prefix = Conda(t, append([]string{"pyopencl=" + version, "python=" + python, "pytest", "nomkl"}, more...)...)
	// Installing a package leaves its tests behind in conda's cache, which may be emptied.
	return prefix, Cached(t, "pyopencl-tests-"+version, func(dir string) error {
		records, _ := filepath.Glob(filepath.Join(prefix, "conda-meta", "pyopencl-*.json"))
		if len(records) == 0 {
			return os.ErrNotExist
		}
		text, err := os.ReadFile(records[0])
		if err != nil {
			return err
		}
		var record struct {
			Dir string `json:"extracted_package_dir"`
		}
		if err := json.Unmarshal(text, &record); err != nil {
			return err
		}
		return os.CopyFS(dir, os.DirFS(filepath.Join(record.Dir, "info", "test", "test")))
	})
}
