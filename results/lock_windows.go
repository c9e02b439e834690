package results

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

const errSharingViolation = syscall.Errno(32)

// lock opens a file without sharing, which lasts until the process ends.
func lock(root *os.Root, name string) (unlock func() error, err error) {
	path, err := syscall.UTF16PtrFromString(filepath.Join(root.Name(), name))
	if err != nil {
		return nil, err
	}
	handle, err := syscall.CreateFile(path, syscall.GENERIC_WRITE, 0, nil, syscall.OPEN_ALWAYS, syscall.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if errors.Is(err, errSharingViolation) {
		return nil, errLocked
	}
	if err != nil {
		return nil, err
	}
	return func() error { return syscall.CloseHandle(handle) }, nil
}

func isLocked(root *os.Root, name string) bool {
	file, err := os.Open(filepath.Join(root.Name(), name))
	if err == nil {
		file.Close()
	}
	return errors.Is(err, errSharingViolation)
}
