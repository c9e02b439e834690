//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// defaultPath is what engines use for an image that sets no PATH.
const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// cacheVariables steer the kernel caches. A cache that outlived a check could
// hide a broken compiler from the next one.
var cacheVariables = []string{"XDG_CACHE_HOME", "CUDA_CACHE_PATH"}

type environment map[string]string

func currentEnvironment() environment {
	env := environment{}
	for _, entry := range os.Environ() {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

// provideFolders gives a user with no home, or a read-only root, somewhere to
// write. Without that, runtimes fail in ways that look like faults of theirs.
func (e environment) provideFolders(dir string) error {
	_, homeErr := os.Stat(e["HOME"])
	lacking := map[string]bool{
		"HOME":   homeErr != nil || e["HOME"] == "/" && unix.Access("/", unix.W_OK) != nil,
		"TMPDIR": unix.Access(os.TempDir(), unix.W_OK) != nil,
	}
	for name, lacks := range lacking {
		if !lacks {
			continue
		}
		e[name] = filepath.Join(dir, strings.ToLower(name))
		if err := os.Mkdir(e[name], 0o700); err != nil {
			return err
		}
	}
	return nil
}

// forStep returns the environment with a fresh cache folder and then each
// overlay, in which nil removes a variable.
func (e environment) forStep(cache string, overlays ...map[string]*string) environment {
	env := maps.Clone(e)
	for _, name := range cacheVariables {
		env[name] = cache
	}
	for _, overlay := range overlays {
		for name, value := range overlay {
			if value == nil {
				delete(env, name)
			} else {
				env[name] = *value
			}
		}
	}
	env.addDriverFolder()
	return env
}

// addDriverFolder puts a driver that lies outside the loader's folders at the
// end of the library path. It is done for each step, because the image, the
// cell and the step may each have set a path of their own.
func (e environment) addDriverFolder() {
	folder, path := e["GPUMATRIX_DRIVER_PATH"], filepath.SplitList(e["LD_LIBRARY_PATH"])
	if _, err := os.Stat(folder); err == nil && !slices.Contains(path, folder) {
		e["LD_LIBRARY_PATH"] = strings.Join(append(path, folder), ":")
	}
}

func (e environment) list() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// lookPath is exec.LookPath for a step's PATH instead of the agent's.
func (e environment) lookPath(program string) (string, error) {
	if strings.Contains(program, "/") {
		return program, nil
	}
	path, ok := e["PATH"]
	if !ok {
		path = defaultPath
	}
	for _, dir := range filepath.SplitList(path) {
		if file := filepath.Join(dir, program); isProgram(file) {
			return file, nil
		}
	}
	return "", fmt.Errorf("there is no program %q on the cell's PATH", program)
}

func isProgram(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && unix.Access(file, unix.X_OK) == nil
}
