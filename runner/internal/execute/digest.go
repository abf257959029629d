package execute

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"playhead/runner/internal/turn"
	"playhead/templating"
)

// The journal keeps these digests, so changing how they are made makes every stored run stale.
const (
	givenSkipped = "skipped"
	givenFailed  = "failed" // before anything was sent
)

// DigestOfReady is Call.Digest for a turn that is over without running.
func DigestOfReady(t *turn.Prepared) string {
	if t.Skipped() {
		return givenSkipped
	}
	return givenFailed
}

// Digest sums up what a call is given: its module, its arguments, the files that it sends, its environment, the machine that
// it goes to and the account that it becomes there.
func (c *Call) Digest() string {
	if c.Err != nil {
		return givenFailed
	}
	t := c.Turn
	parts := make([]string, 0, t.Args.Len()+4)
	for name, value := range t.Args.All() {
		parts = append(parts, templating.Str(name)+"="+templating.Repr(value))
	}
	if t.BackEndDefaults.Len() > 0 {
		parts = append(parts, "defaults "+templating.Repr(t.BackEndDefaults))
	}
	if c.action != nil {
		parts = append(parts, "on "+t.Route.Place(), "as "+t.Route.BecomeUser.Value)
		for name, value := range c.action.Env {
			parts = append(parts, "$"+name+"="+value)
		}
	}
	if c.request != nil {
		parts = append(parts, c.request.Checksums()...)
	}
	slices.Sort(parts)
	sum := sha256.New()
	fmt.Fprintln(sum, t.Module.Name, t.Check)
	for _, part := range parts {
		fmt.Fprintln(sum, len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}
