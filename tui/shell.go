package tui

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/muesli/cancelreader"
	"golang.org/x/term"

	"playhead/runner/steer"
	"playhead/tui/internal/paint"
)

// Shell joins this process's terminal to a shell by a cell's route, until the shell ends.
func Shell(ctx context.Context, handle steer.Handle, cell steer.Cell) error {
	fd := int(os.Stdin.Fd())
	modes, err := term.MakeRaw(fd)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(fd, modes) }()
	keys, err := cancelreader.NewReader(os.Stdin) // or the first key after the shell would be lost to it
	if err != nil {
		return err
	}
	defer keys.Close()
	defer keys.Cancel()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, err = handle.Shell(ctx, cell, steer.Terminal{In: keys, Out: os.Stdout, Name: os.Getenv("TERM"), Size: terminalSize(), Resizes: resizes(ctx)})
	return err
}

func terminalSize() steer.Size {
	columns, rows, _ := term.GetSize(int(os.Stdin.Fd()))
	return steer.Size{Columns: cmp.Or(columns, 80), Rows: cmp.Or(rows, 24)}
}

func resizes(ctx context.Context) <-chan steer.Size {
	signals, sizes := make(chan os.Signal, 1), make(chan steer.Size)
	signal.Notify(signals, syscall.SIGWINCH)
	go func() {
		defer signal.Stop(signals)
		for {
			select {
			case <-signals:
			case <-ctx.Done():
				return
			}
			select {
			case sizes <- terminalSize():
			case <-ctx.Done():
			}
		}
	}()
	return sizes
}

// job is some work that has the terminal.
type job func() error

func (j job) Run() error        { return j() }
func (job) SetStdin(io.Reader)  {}
func (job) SetStdout(io.Writer) {}
func (job) SetStderr(io.Writer) {}

func (m *model) shell() {
	at := m.grid.Cursor()
	if at.Host == nil {
		m.say(paint.Red, "Select one host first.")
		return
	}
	c, cell := m.client, m.cellFor("shell", false)
	where := cmp.Or(cell.Delegate, at.Host.Name)
	if links := at.Row.Links(at.Host); cell.Delegate == "" && links != nil && links[0].To != nil {
		where = links[0].To.Name
	}
	banner := m.theme.Print([]paint.Line{{paint.Blue.Strong("A shell on " + where), paint.Dim.Text(", where " + cell.Host + "'s task runs. exit returns to the grid.")}})
	m.lend(func() error {
		fmt.Print(banner)
		return Shell(c.ctx, c.Handle, cell)
	}, func(err error) {
		if err != nil {
			m.say(paint.Red, "No shell: "+err.Error())
		}
	})
}
