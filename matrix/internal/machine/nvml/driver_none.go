//go:build !linux || !cgo

package nvml

func load() driver { return nil }
