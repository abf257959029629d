package tui

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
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
	input, err := cancelreader.NewReader(os.Stdin)
	if err != nil {
		return err
	}
	keys := &shellInput{input: input}
	defer keys.stopReading()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, err = handle.Shell(ctx, cell, steer.Terminal{In: keys, Out: os.Stdout, Name: os.Getenv("TERM"), Size: terminalSize(), Resizes: resizes(ctx)})
	return err
}

// shellInput is the terminal's input, while a shell has it.
type shellInput struct {
	input   cancelreader.CancelReader
	reading sync.Mutex
}

func (b *shellInput) Read(keys []byte) (int, error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	return b.input.Read(keys)
}

// stopReading lets a read that is under way end first. Closed under it, the read would miss being cancelled, and take
// the first key after the shell.
func (b *shellInput) stopReading() {
	if b.input.Cancel() {
		b.reading.Lock()
		defer b.reading.Unlock()
	}
	b.input.Close()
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

// terminalTask is some work that has the terminal.
type terminalTask func() error

func (j terminalTask) Run() error        { return j() }
func (terminalTask) SetStdin(io.Reader)  {}
func (terminalTask) SetStdout(io.Writer) {}
func (terminalTask) SetStderr(io.Writer) {}

func (m *model) shell() {
	at := m.grid.Cursor()
	if at.Host == nil {
		m.say(paint.Red, "Select one host first.")
		return
	}
	c, cell := m.client, m.cellFor("shell", false)
	where := cmp.Or(cell.Delegate, at.Host.Name)
	if delegates := at.Row.Delegates(at.Host); cell.Delegate == "" && delegates != nil {
		where = delegates[0].Name
	}
	note := ". exit returns to the grid."
	if where != cell.Host {
		note = ", where " + cell.Host + "'s task runs" + note
	}
	banner := m.theme.Print([]paint.Line{{paint.Blue.Strong("A shell on " + where), paint.Dim.Text(note)}})
	m.runOnTerminal(func() error {
		fmt.Print(banner)
		return Shell(c.ctx, c.Handle, cell)
	}, func(err error) {
		if err != nil {
			m.say(paint.Red, "No shell: "+err.Error())
		}
	})
}
