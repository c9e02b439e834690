//go:build !linux

package owner

import "errors"

// Outside Linux every process is a place of its own, so none is called dead.

func describePlace() (string, error) { return "", errors.ErrUnsupported }
func startTime(int) string           { return "" }
func ended(int, string) bool         { return false }
