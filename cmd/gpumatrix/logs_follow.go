package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gpumatrix/gpumatrix/cmd/gpumatrix/internal/progress"
	"github.com/gpumatrix/gpumatrix/results"
)

// followGap is the pause between two looks at a run that goes on.
const followGap = 250 * time.Millisecond

// follow prints each check as it runs, until the cell or the run has ended.
func (p logPrinter) follow(ctx context.Context, run *results.Run, cellID, probe string) error {
	shown := map[string]bool{}
	streamed, gap := "", followGap
	for {
		logs, lost := readLogs(run, cellID, probe)
		logs = slices.DeleteFunc(logs, func(log checkLog) bool { return shown[log.Probe] })
		for len(logs) > 0 && !logs[0].pending {
			if shown[logs[0].Probe] = true; logs[0].Probe == streamed {
				logs[0].Output = ""
			}
			if err := p.print(logs[0]); err != nil {
				return err
			}
			logs = logs[1:]
		}
		if len(logs) == 0 {
			return lost
		}
		if logs[0].Running && logs[0].Output != "" && logs[0].Probe != streamed {
			if found, err := p.stream(ctx, run, logs[0]); err != nil {
				return err
			} else if found {
				streamed = logs[0].Probe
			}
		}
		err := pause(ctx, gap)
		began := time.Now()
		if err == nil {
			run, err = results.Open(run.Dir)
		}
		if err != nil {
			return err
		}
		// A large run takes long to read, and following it must not take a core from it.
		gap = max(followGap, 5*time.Since(began))
	}
}

// stream prints a check's live log until the check has ended. It reports false
// if that happened before it could begin.
func (p logPrinter) stream(ctx context.Context, run *results.Run, log checkLog) (found bool, err error) {
	live, err := run.OpenLiveLog(log.cell.ID, log.Probe)
	if live == nil {
		return false, err
	}
	defer live.Close()
	safe := &progress.OutputWriter{To: p.out}
	var to io.Writer = safe
	if p.raw {
		to = p.out
	} else {
		fmt.Fprintln(p.out, pendingHeading(log))
	}
	for {
		// This is asked first, so that the last copy has all that was written.
		going := run.Running() && hasLiveLog(run, log)
		if _, err = io.Copy(to, live); err == nil && going {
			err = pause(ctx, followGap)
		}
		if err != nil || !going {
			return true, errors.Join(err, safe.Flush())
		}
	}
}

func hasLiveLog(run *results.Run, log checkLog) bool {
	live, _ := run.OpenLiveLog(log.cell.ID, log.Probe)
	if live != nil {
		live.Close()
	}
	return live != nil
}

func pause(ctx context.Context, gap time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(gap):
		return nil
	}
}
