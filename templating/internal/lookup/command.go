package lookup

import (
	"bytes"
	"os/exec"
	"strings"
	"unicode"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

const maxComplaint = 2000

// head keeps the start of what is written to it.
type head struct{ kept []byte }

func (h *head) Write(data []byte) (int, error) {
	h.kept = append(h.kept, data[:min(len(data), maxComplaint-len(h.kept))]...)
	return len(data), nil
}

// shell runs a command in the playbook's folder. Its standard error is collected,
// because written to the terminal it would break the grid.
func (r *request) shell(command string) string {
	r.effect()
	var complaint head
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Stderr = r.playbookFolder(), &complaint
	stdout, err := cmd.StdoutPipe()
	r.check(err)
	r.check(cmd.Start())
	out, readErr := readAll(stdout)
	if readErr != nil {
		_ = stdout.Close() // the command ends at its next write
	}
	err = cmd.Wait()
	r.check(readErr)
	said := string(bytes.TrimSpace(complaint.kept))
	if err != nil {
		r.fail("%s", strings.TrimSuffix(value.Repr(command)+" ended with "+err.Error()+": "+said, ": "))
	}
	if said != "" {
		r.Warn("the lookup '" + r.name + "' wrote: " + said)
	}
	return string(out)
}

func pipe(r *request) []any {
	return r.each(func(command string) []any { return []any{strings.TrimRightFunc(r.shell(command), unicode.IsSpace)} })
}

func lines(r *request) []any {
	return r.each(func(command string) []any { return value.Strings(python.SplitLines(r.shell(command), false)) })
}
