// Package wire is the protocol between the controller and the agent on a host.
package wire

import (
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Request asks the agent to run one module once.
type Request struct {
	Module string            `json:"module"` // the short name
	Args   json.RawMessage   `json:"args"`   // an object; a free-form argument is under "_raw_params"
	Check  bool              `json:"check,omitempty"`
	Diff   bool              `json:"diff,omitempty"`
	Env    map[string]string `json:"env,omitempty"` // the task's environment, over the agent's own
	Files  []File            `json:"files,omitempty"`

	// Probe asks only what the module would do. It implies Check, and a module that cannot say is not run.
	Probe bool `json:"probe,omitempty"`
	// KeepDiff asks a module that writes a file for its diff even without Diff, in a field of its own.
	KeepDiff bool `json:"keep_diff,omitempty"`
	// Keep asks a module that only changes paths for what was there before: see SplitKept.
	Keep Keep `json:"keep,omitempty"`
	// AnyBytes lets output that is not UTF-8 through, which otherwise fails the task.
	AnyBytes bool `json:"any_bytes,omitempty"`

	// Async is the seconds that a detached job may run. The reply then names the job instead of its result.
	Async int `json:"async,omitempty"`
}

// File is something that the controller offers to a module. The module reads it only if it needs it.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	SHA1 string `json:"sha1"`           // empty in a probe that tells nothing of the content
	Data []byte `json:"data,omitempty"` // the whole content, or none; never more than InlineLimit
	// Private says that not everybody may read it on the controller.
	Private bool `json:"private,omitempty"`
}

// FileOf describes some content, and holds it too if it is small enough to travel with a request.
func FileOf(name string, content []byte) File {
	f := File{Name: name, Size: int64(len(content)), SHA1: fmt.Sprintf("%x", sha1.Sum(content))}
	if f.Size <= InlineLimit {
		f.Data = content
	}
	return f
}

// InlineLimit is the size up to which a file travels with its request, which saves a round trip.
const InlineLimit = 32 << 10

// Controller is the other end of a request, as a module sees it.
type Controller interface {
	// Output shows what a running command printed on "stdout" or "stderr". It never blocks for long.
	Output(stream string, text []byte)
	// Open reads Request.Files[index].
	Open(index int) (io.ReadCloser, error)
	// Write sends the bytes of a file that the controller is fetching.
	io.Writer
}

// ReadResult fills a struct from a module's result. If the module has failed, its message is the error.
func ReadResult(reply json.RawMessage, into any) error {
	var status struct {
		Failed bool
		Msg    string
	}
	if err := errors.Join(json.Unmarshal(reply, &status), json.Unmarshal(reply, into)); err != nil {
		return fmt.Errorf("the host's answer cannot be read: %w", err)
	}
	if status.Failed {
		return errors.New(status.Msg)
	}
	return nil
}
