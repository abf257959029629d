package lookup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os/exec"
	"strings"

	"playhead/runner/lib/bounded"
	"playhead/runner/lib/child"
	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

const maxStderr = 2000

// shell runs a command in the playbook's directory. Its standard error is collected,
// because written to the terminal it would break the grid.
func (r *request) shell(command string) string {
	r.effect()
	stderr := bounded.Buffer{Limit: maxStderr}
	cmd := child.Command(r.Stop, "/bin/sh", "-c", command)
	cmd.Dir, cmd.Stderr = r.playbookDirectory(), &stderr
	stdout, err := cmd.StdoutPipe()
	r.check(err)
	r.check(cmd.Start())
	stopWatching := context.AfterFunc(r.Stop, func() { stdout.Close() })
	defer stopWatching()
	out, readErr := bounded.ReadAll(stdout)
	if readErr != nil {
		_ = stdout.Close() // the command ends at its next write
	}
	err = cmd.Wait()
	r.check(cmp.Or(r.Stop.Err(), readErr))
	message := string(bytes.TrimSpace(stderr.Data))
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		r.fail("%s", strings.TrimSuffix(value.Repr(command)+" ended with "+err.Error()+": "+message, ": "))
	}
	if message != "" {
		r.Warn("the lookup '" + r.name + "' wrote: " + message)
	}
	return string(out)
}

func pipe(r *request) []any {
	return r.each(func(command string) []any { return []any{strings.TrimRightFunc(r.shell(command), python.IsSpace)} })
}

func lines(r *request) []any {
	return r.each(func(command string) []any { return splitOutput(r.shell(command)) })
}

// splitOutput is splitlines for Python's bytes, in which only a line feed or a carriage return ends a line.
func splitOutput(output string) []any {
	found := []any{}
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(output)) {
		found = append(found, strings.TrimSuffix(line, "\n"))
		value.CheckItems(len(found))
	}
	return found
}
