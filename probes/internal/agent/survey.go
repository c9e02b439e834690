//go:build linux

package main

import (
	"io"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// surveyLimit is ample for the files of /proc and /sys, and for a CDI spec.
const surveyLimit = 256 << 10

// survey describes the files that match the patterns. It tells what it can of
// a file that it cannot read.
func survey(patterns []string) ([]wire.File, error) {
	var files []wire.File
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			files = append(files, describe(path))
		}
	}
	return files, nil
}

func describe(path string) wire.File {
	file := wire.File{Path: path, Mode: os.ModeSymlink}
	file.Link, _ = os.Readlink(path)
	info, err := os.Stat(path)
	if err != nil {
		return file
	}
	file.Mode = info.Mode()
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		file.GID = int(stat.Gid)
	}
	if info.Mode()&os.ModeDevice != 0 {
		// The kernel makes the checks of an open, the device cgroup's among them, but wakes no GPU.
		file.Denied = unix.Access(path, unix.R_OK|unix.W_OK) != nil
	}
	if !info.Mode().IsRegular() {
		return file
	}
	if f, err := os.Open(path); err == nil {
		defer f.Close()
		file.Content, _ = io.ReadAll(io.LimitReader(f, surveyLimit))
	}
	return file
}
