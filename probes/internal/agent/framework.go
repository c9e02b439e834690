//go:build linux

package main

import (
	"errors"
	"slices"
)

// frameworkCommand runs a framework's probe with the cell's own Python. A
// virtual environment or a conda prefix has both names, and a system only the first.
func frameworkCommand(script string, args []string, env environment) (command, error) {
	for _, name := range []string{"python3", "python"} {
		if path, err := env.lookPath(name); err == nil {
			return command{path: path, argv: slices.Concat([]string{path, "-c", script}, args), ours: true}, nil
		}
	}
	return command{}, errors.New("there is no python3 or python on the cell's PATH; install the framework in the image or in setup")
}
