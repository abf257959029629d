package tui

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/muesli/cancelreader"
	"golang.org/x/term"

	"playhead/runner/steer"
)

// Shell gives this process's terminal to a shell by a cell's route, until the shell ends, and gives its exit status.
// No key that is typed afterwards is taken.
func Shell(ctx context.Context, handle steer.Handle, cell steer.Cell) (int, error) {
	terminal := int(os.Stdin.Fd())
	keys, err := cancelreader.NewReader(os.Stdin)
	if err != nil {
		return 0, err
	}
	defer keys.Close()
	defer keys.Cancel()
	cooked, err := term.MakeRaw(terminal)
	if err != nil {
		return 0, err
	}
	defer func() { _ = term.Restore(terminal, cooked) }() // the terminal may be gone

	size := func() steer.Size {
		columns, rows, _ := term.GetSize(terminal)
		return steer.Size{Columns: columns, Rows: rows}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	resized, resizes := make(chan os.Signal, 1), make(chan steer.Size)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	go func() {
		for ctx.Err() == nil {
			select {
			case <-resized:
				select {
				case resizes <- size():
				case <-ctx.Done():
				}
			case <-ctx.Done():
			}
		}
	}()
	return handle.Shell(ctx, cell, steer.Terminal{In: keys, Out: os.Stdout, Name: os.Getenv("TERM"), Size: size(), Resizes: resizes})
}
