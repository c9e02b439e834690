// Package tail keeps the end of a stream.
package tail

import (
	"strings"
	"sync"
)

const limit = 8 << 10

// A Buffer keeps the last 8 KiB written to it. It is safe for concurrent use.
type Buffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = end(append(b.data, end(p)...))
	return len(p), nil
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(b.data), ""))
}

func end(p []byte) []byte { return p[max(0, len(p)-limit):] }
