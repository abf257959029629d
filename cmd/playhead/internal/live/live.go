// Package live finds the runs of this account that are going on, by their sockets in the state folder.
package live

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

	"playhead/cmd/playhead/internal/recording"
	"playhead/runner/event"
	"playhead/runner/remote"
	"playhead/runner/steer"
)

func folder() (string, error) {
	state, err := recording.StateDir()
	return filepath.Join(state, "live"), err
}

// Listen makes a socket for a run. Each process has its own, since the grid of a run that has ended may still be open
// while another process resumes it.
func Listen(number int) (listener *net.UnixListener, path string, err error) {
	dir, err := folder()
	if err != nil {
		return nil, "", err
	}
	path = filepath.Join(dir, fmt.Sprintf("%d-%s.sock", number, rand.Text()[:6]))
	listener, err = remote.Listen(path)
	return listener, path, err
}

// Run is a run that has not ended.
type Run struct {
	event.Run
	Socket string
	Began  time.Time
	Paused bool // at a stop, or at a question
}

// List gives the runs that answer, the newest first.
func List(ctx context.Context) []Run {
	dir, _ := folder() // without one there are none
	entries, _ := os.ReadDir(dir)
	var runs []Run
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
	slices.SortFunc(runs, func(a, b Run) int { return b.Number - a.Number })
	return runs
}

var errEnded = errors.New("the run has ended")

func ask(ctx context.Context, path string) (Run, error) {
	const patience = 5 * time.Second // a run that is suspended never answers
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	handle, err := remote.Dial(ctx, path, steer.Watches)
	if ctx.Err() != nil {
		return Run{}, ctx.Err()
	}
	if err != nil {
		return Run{}, err
	}
	defer handle.Close()
	first := <-handle.Subscribe(ctx)
	status, err := handle.Do(ctx, steer.Request{Verb: steer.Status})
	if first.Run == nil || status.Ended || err != nil {
		return Run{}, errEnded
	}
	return Run{Run: *first.Run, Socket: path, Began: first.Time, Paused: status.Settled || status.Question != 0}, nil
}
