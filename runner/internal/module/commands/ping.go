package commands

import (
	"errors"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type pingOptions struct {
	Data string `opt:"data" default:"pong" help:"The text to send back. The word crash makes the task fail."`
}

var ping = host.Define(spec.Spec{
	Name: "ping", Summary: "Check that a host can be reached and can run modules.", CheckMode: true,
	Traits: spec.OnlyReads | spec.Settles,
}, func(c *host.Call, o *pingOptions) error {
	if o.Data == "crash" {
		return errors.New("boom")
	}
	c.Set("ping", o.Data)
	return nil
})
