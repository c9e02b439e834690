package snapshot

import (
	"context"
	"sync"
)

// A Set holds the snapshots of one run. Its zero value is ready, and it is safe
// for concurrent use.
type Set struct {
	mu    sync.Mutex
	taken map[string]func() (*Snapshot, error)
}

// Use calls use with the set's snapshot of source. A nil set takes a snapshot
// for this call alone.
func (s *Set) Use(ctx context.Context, source string, use func(*Snapshot) error) error {
	if s == nil {
		s = new(Set)
		defer s.Close()
	}
	snapshot, err := s.Of(ctx, source)
	if err != nil {
		return err
	}
	return use(snapshot)
}

// Of returns the snapshot of source, which the first call takes. Later calls
// get the same answer, even if that is an error.
func (s *Set) Of(ctx context.Context, source string) (*Snapshot, error) {
	s.mu.Lock()
	get := s.taken[source]
	if get == nil {
		get = sync.OnceValues(func() (*Snapshot, error) { return take(ctx, source) })
		if s.taken == nil {
			s.taken = map[string]func() (*Snapshot, error){}
		}
		s.taken[source] = get
	}
	s.mu.Unlock()
	return get()
}

// Close ends the use of the snapshots. Their layers stay in the cache.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, get := range s.taken {
		if snapshot, err := get(); err == nil {
			snapshot.close()
		}
	}
	s.taken = nil
}
