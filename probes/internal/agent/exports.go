//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// exportEnv names a file to which a command writes variables for the steps that
// follow it. The format is that of GITHUB_ENV.
const exportEnv = "GPUMATRIX_ENV"

// maxExports is about as much environment as Linux lets a program have.
const maxExports = 1 << 20

func (c *state) exportFile() string { return filepath.Join(c.dir, "env") }

// readExports takes over the variables of a command that ran with env.
func (c *state) readExports(env environment) error {
	info := statOrNil(c.exportFile())
	if info == nil || info.Size() == 0 {
		return nil
	}
	if info.Size() > maxExports {
		return fmt.Errorf("$%s may hold at most %d MiB", exportEnv, maxExports>>20)
	}
	content, err := os.ReadFile(c.exportFile())
	if err != nil {
		return err
	}
	variables, err := parseExports(string(content))
	for name, value := range variables {
		// "env >>$GPUMATRIX_ENV" also writes this step's cache folder, which is about to go.
		if !slices.Contains(cacheVariables, name) || value != env[name] {
			c.exported[name] = &value
		}
	}
	return err
}

// parseExports reads lines of NAME=VALUE, and values of several lines between
// NAME<<END and END.
func parseExports(text string) (map[string]string, error) {
	variables := map[string]string{}
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		if strings.TrimSpace(lines[i]) == "" {
			continue
		}
		number := i + 1
		name, value, ok := strings.Cut(lines[i], "=")
		if block, end, isBlock := strings.Cut(lines[i], "<<"); isBlock && len(block) < len(name) {
			length := slices.Index(lines[i+1:], end)
			if length < 0 || end == "" {
				return nil, fmt.Errorf("line %d of $%s starts a value that no line %.40q ends", number, exportEnv, end)
			}
			name, value, ok = block, strings.Join(lines[i+1:i+1+length], "\n"), true
			i += length + 1
		}
		// The line is not quoted, because it may be a part of a secret.
		if !ok || name == "" || strings.ContainsAny(name, " \t\x00") || strings.Contains(value, "\x00") {
			return nil, fmt.Errorf("line %d of $%s is not NAME=VALUE", number, exportEnv)
		}
		variables[name] = value
	}
	return variables, nil
}
