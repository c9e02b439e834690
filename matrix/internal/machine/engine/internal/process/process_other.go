//go:build !linux

package process

import (
	"io/fs"
	"os/exec"
)

// The engines that start children refuse to open outside Linux.

func detach(*exec.Cmd)            {}
func dieWithParent(*exec.Cmd)     {}
func isMine(fs.FileInfo) bool     { return false }
func forbidsPrograms(string) bool { return false }
func isLocalDisk(string) bool     { return false }
func isUnshared(string) bool      { return false }
func killMarked(string)           {}
