package nvml

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// script is a driver whose answers the test sets.
type script struct {
	xids    []uint64
	memory  func() (int64, bool)
	stopped bool
}

func (*script) devices() []Device              { return nil }
func (*script) shutdown()                      {}
func (s *script) unowned(string) (int64, bool) { return s.memory() }

func (s *script) listen(string) (func() []uint64, func()) {
	return func() (xids []uint64) { xids, s.xids = s.xids, nil; return xids }, func() { s.stopped = true }
}

func libraryOf(d driver) *Library {
	l := &Library{}
	l.once.Do(func() { l.driver = d })
	return l
}

func wantNotes(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachEventIsToldOnce(t *testing.T) {
	s := &script{memory: func() (int64, bool) { return 0, false }}
	w := libraryOf(s).Watch([]string{"GPU-a"})
	s.xids = []uint64{31, 31, 154}
	wantNotes(t, w.Events(), "Xid 31 (GPU memory page fault) on GPU-a", "Xid 154 on GPU-a")
	wantNotes(t, w.Events())
	s.xids = []uint64{79}
	wantNotes(t, w.Close(), "Xid 79 (GPU has fallen off the bus) on GPU-a")
	if !s.stopped {
		t.Error("the event set was not freed")
	}
}

func TestMemoryGetsTimeToComeBack(t *testing.T) {
	for heldFor, want := range map[time.Duration][]string{
		time.Second: nil,
		time.Hour:   {"512 MiB of memory on GPU-a did not come back after the cell ended"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var freed time.Time
			w := libraryOf(&script{memory: func() (int64, bool) {
				if time.Now().Before(freed) {
					return 812 << 20, true
				}
				return 300 << 20, true
			}}).Watch([]string{"GPU-a"})
			freed = time.Now().Add(heldFor)
			wantNotes(t, w.Close(), want...)
		})
	}
}

func TestAStuckDriverIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		start := time.Now()
		l := libraryOf(&script{memory: func() (int64, bool) { <-release; return 0, true }})
		wantNotes(t, l.Watch([]string{"GPU-a", "GPU-b"}).Close())
		if waited := time.Since(start); waited != callTimeout {
			t.Errorf("waited %v in all", waited)
		}
	})
}

// With no driver, any call after the failed Init would end this process.
func TestAnAbsentGPUHasNothingToSay(t *testing.T) {
	l := &Library{}
	defer l.Close()
	w := l.Watch([]string{"GPU-00000000-0000-0000-0000-000000000000"})
	wantNotes(t, append(w.Events(), w.Close()...))
}
