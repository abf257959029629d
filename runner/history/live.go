package history

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"playhead/runner/event"
	"playhead/runner/recording"
	"playhead/runner/remote"
	"playhead/runner/steer"
)

func socketDir() (string, error) {
	state, err := recording.StateDir()
	return filepath.Join(state, "live"), err
}

// Listen makes a socket for a run. Each process has its own, since the grid of a run that has ended may still be open
// while another process resumes it.
func Listen(number int) (listener *net.UnixListener, path string, err error) {
	dir, err := socketDir()
	if err != nil {
		return nil, "", err
	}
	path = filepath.Join(dir, fmt.Sprintf("%d-%s.sock", number, rand.Text()[:6]))
	listener, err = remote.Listen(path)
	return listener, path, err
}

// LiveRun is a run that has not ended.
type LiveRun struct {
	event.Run
	Socket string
	Began  time.Time
	Paused bool // at a stop, or at a question
}

// Live gives the runs that answer, the newest first.
func Live(ctx context.Context) []LiveRun {
	dir, _ := socketDir() // without one there are none
	entries, _ := os.ReadDir(dir)
	var runs []LiveRun
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		run, err := ask(ctx, path)
		if err == nil {
			runs = append(runs, run)
		}
		if info, statErr := entry.Info(); errors.Is(err, remote.ErrGone) && statErr == nil && time.Since(info.ModTime()) > time.Minute {
			os.Remove(path) // its run was killed
		}
	}
	slices.SortFunc(runs, func(a, b LiveRun) int { return b.Number - a.Number })
	return runs
}

var errEnded = errors.New("the run has ended")

func ask(ctx context.Context, path string) (LiveRun, error) {
	const timeout = 5 * time.Second // a run that is suspended never answers
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	handle, err := remote.Dial(ctx, path, steer.Watches)
	if ctx.Err() != nil {
		return LiveRun{}, ctx.Err()
	}
	if err != nil {
		return LiveRun{}, err
	}
	defer handle.Close()
	first := <-handle.Subscribe(ctx)
	status, err := handle.Do(ctx, steer.Status{})
	if first.Run == nil || status.Ended || err != nil {
		return LiveRun{}, errEnded
	}
	return LiveRun{Run: *first.Run, Socket: path, Began: first.Time, Paused: status.Settled || status.Question != 0}, nil
}
