//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/probes/internal/glob"
	"github.com/gpumatrix/gpumatrix/probes/internal/secret"
	"github.com/gpumatrix/gpumatrix/probes/internal/suite"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// maxMessage is as much of a case's message as a run stores.
const maxMessage = 500

// noteReports describes the reports that are there before a command runs. They
// are the user's files, so they are not removed.
func noteReports(patterns []string) map[string]fs.FileInfo {
	earlier := map[string]fs.FileInfo{}
	for _, pattern := range patterns {
		paths, _ := glob.Files(pattern) // readReports tells of a bad pattern.
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				earlier[path] = info
				waitForNextTimestamp(info.ModTime())
			}
		}
	}
	return earlier
}

// waitForNextTimestamp makes sure that a file which is written again gets
// another time. The kernel's clock for files moves in steps of up to 10 ms, and
// some file systems keep only seconds.
func waitForNextTimestamp(written time.Time) {
	step := 20 * time.Millisecond
	if written.Nanosecond() == 0 {
		step += time.Second
	}
	if age := time.Since(written); age.Abs() < step {
		time.Sleep(step - age)
	}
}

// readReports reads the reports that a command wrote. Every pattern must match
// at least one.
func readReports(patterns []string, earlier map[string]fs.FileInfo, secrets secret.Values) (*wire.Cases, error) {
	var cases wire.Cases
	room := int64(suite.MaxReportBytes)
	read := map[string]bool{}
	for _, pattern := range patterns {
		paths, err := newReports(pattern, earlier)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if absolute, _ := filepath.Abs(path); !read[absolute] {
				read[absolute] = true
				if err := readReport(path, &room, &cases); err != nil {
					return nil, fmt.Errorf("cannot read the report %s: %w", path, err)
				}
			}
		}
	}
	for i, id := range cases.Passed {
		cases.Passed[i] = secrets.Mask(id)
	}
	for _, list := range [][]wire.Case{cases.Failed, cases.Skipped} {
		for i, c := range list {
			// A secret that was cut in two would not be recognised.
			message := secrets.Mask(c.Message)
			list[i] = wire.Case{ID: secrets.Mask(c.ID), Message: strings.ToValidUTF8(message[:min(len(message), maxMessage)], "")}
		}
	}
	return &cases, nil
}

func newReports(pattern string, earlier map[string]fs.FileInfo) (written []string, err error) {
	paths, err := glob.Files(pattern)
	if err != nil {
		return nil, fmt.Errorf("junit: %s: %w", pattern, err)
	}
	for _, path := range paths {
		before, now := earlier[path], statOrNil(path)
		if before == nil || now == nil || !os.SameFile(before, now) || before.Size() != now.Size() || !before.ModTime().Equal(now.ModTime()) {
			written = append(written, path)
		}
	}
	switch {
	case len(paths) == 0:
		return nil, fmt.Errorf("the command wrote no report %s", pattern)
	case len(written) == 0:
		return nil, fmt.Errorf("the report %s was there before the command, which did not write it again", paths[0])
	}
	return written, nil
}

func statOrNil(path string) fs.FileInfo {
	info, _ := os.Stat(path)
	return info
}

// readReport takes the report's size from room.
func readReport(path string, room *int64, cases *wire.Cases) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("it is a folder; name its files, as in %s", filepath.Join(path, "*.xml"))
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Size() > *room:
		return fmt.Errorf("the reports of a check may hold at most %d MiB; leave the tests' output out of them", suite.MaxReportBytes>>20)
	}
	*room -= info.Size()
	report, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return suite.ReadJUnit(report, cases)
}
