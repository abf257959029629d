// Package transport gets a request to a machine: SSH or local, as the login account or another.
// It keeps one connection for each endpoint, and one door (see package door) on it.
package transport

import (
	"bytes"
	"io"
	"strings"
	"time"

	"playhead/runner/internal/launch"
)

// Endpoint says how to reach a machine, and as whom. A zero field is left to ssh's own configuration.
type Endpoint struct {
	Local bool   // the controller itself
	Dir   string // where local work starts

	// Carrier, if set, starts commands on the machine in the place of SSH. Endpoints are compared, so it must be a pointer.
	Carrier launch.Shell

	Address       string
	Port          int
	User          string
	Password      string
	KeyFile       string
	SSHArgs       string // ssh's own options, as a shell would split them. The fields above outrank them.
	OwnSSHArgs    string // the setting ssh_args, which outranks every other field
	HasOwnSSHArgs bool   // even if it is empty
	SSHExecutable string
	TrustAnyKey   bool // host key checking was turned off
	Timeout       time.Duration

	Become Become
}

// AllSSHArgs is the operator's own options for ssh, from every setting.
func (e Endpoint) AllSSHArgs() string { return strings.TrimSpace(e.OwnSSHArgs + " " + e.SSHArgs) }

// Become says which account runs the work. Its zero value means the login account.
type Become = launch.Become

// Streams is what flows beside a request. Any field may be nil if the module has no use for it.
type Streams struct {
	Output  func(stream string, text []byte)       // a command's live "stdout" or "stderr"
	Open    func(index int) (io.ReadCloser, error) // the content of Request.Files[index]
	Fetched io.Writer                              // receives the file that a module sends back
	Place   *Place                                 // among the items of a loop; it may be nil
}

// Offering returns the streams of a request whose one file has this content.
func Offering(content []byte) Streams {
	return Streams{Open: func(int) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }}
}
