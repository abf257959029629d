package recording

import (
	"encoding/json"
	"errors"

	"playhead/runner/seal"
)

// Invocation is how a run was started, so that it can be listed and repeated. It is stored sealed, and holds no
// login password.
type Invocation struct {
	Playbooks []string            `json:"playbooks"`
	Pattern   string              `json:"pattern,omitempty"`  // in their place, if the command was exec
	Flags     map[string][]string `json:"flags,omitempty"`    // by their long names
	Env       []string            `json:"env,omitempty"`      // the ANSIBLE_* variables, each NAME=VALUE
	Withheld  []string            `json:"withheld,omitempty"` // the passwords that -e gave, by name
	Shown     []string            `json:"shown,omitempty"`    // -e for people, masked
}

const (
	// invocationFrame is a place that no frame of events has.
	invocationFrame = -1
	// longestInvocation is what fits in a header, as base64.
	longestInvocation = longestHeader / 2
)

// sealed gives nil if it cannot be kept.
func (v *Invocation) sealed() []byte {
	if v == nil {
		return nil
	}
	key, err := seal.MakeKey()
	if err != nil {
		return nil
	}
	text, _ := json.Marshal(v) // it is all text
	if frame := seal.NewSealer(key, nil).Seal(invocationFrame, text); len(frame) <= longestInvocation {
		return frame
	}
	return nil
}

// Invocation unseals how the run was started. It takes the key, and no vault password.
func (s Summary) Invocation() (*Invocation, error) {
	if s.invocation == nil {
		return nil, errors.New("its options were not recorded")
	}
	key, err := seal.FindKey()
	if err != nil {
		return nil, err
	}
	text, err := seal.NewOpener(key, nil).Open(invocationFrame, s.invocation)
	if err != nil {
		return nil, err
	}
	var v Invocation
	return &v, json.Unmarshal(text, &v)
}
