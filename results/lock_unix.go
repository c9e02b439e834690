//go:build unix

package results

import (
	"errors"
	"os"
	"syscall"
)

// lock takes a lock that ends with the process, however that ends.
func lock(root *os.Root, name string) (unlock func() error, err error) {
	file, err := root.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	// Any other error comes from a file system without locks, as on some
	// clusters. An earlier run's files still keep a new run out there.
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		file.Close()
		return nil, errLocked
	}
	return func() error {
		// Closing is not enough while a child is between fork and exec.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		return file.Close()
	}, nil
}

// isLocked asks for a shared lock, so that two readers do not take each other for a run.
func isLocked(root *os.Root, name string) bool {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
