package action

import (
	"context"
	"errors"
	"fmt"
	"time"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/wait"
	"playhead/templating"
)

type waitOptions struct {
	Timeout        int `opt:"timeout" default:"600" help:"The seconds after which to give up."`
	Delay          int `opt:"delay" default:"0" help:"The seconds to wait before the first try."`
	Sleep          int `opt:"sleep" default:"1" help:"The seconds between tries."`
	ConnectTimeout int `opt:"connect_timeout" default:"5" help:"The seconds that one try may take."`
}

var waitModule = spec.Declare[waitOptions](spec.Spec{
	Name: "wait_for_connection", Summary: "Wait until the host can be reached and can run modules.",
	Traits: spec.Waits | spec.OnlyReads,
})

func waitForConnection(ctx context.Context, t *Task, o *waitOptions) (*templating.Dict, error) {
	start := time.Now()
	t.Link.Reset()
	err := o.retry(ctx, t, func(ctx context.Context) error {
		_, err := t.send(ctx, request{module: "ping"})
		return err
	})
	return timed(start, templating.DictOf("changed", false), err), ctx.Err()
}

// timed finishes a result. The host has only failed, even if the cause is that it cannot be reached.
func timed(start time.Time, result *templating.Dict, err error) *templating.Dict {
	result.Set("elapsed", int(time.Since(start).Seconds()))
	if err != nil {
		result.Set("failed", true)
		result.Set("msg", err.Error())
	}
	return result
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// retry calls try until it succeeds or the time is up.
func (o *waitOptions) retry(ctx context.Context, t *Task, try func(context.Context) error) error {
	_ = wait.Sleep(ctx, seconds(o.Delay)) // the loop sees that ctx has ended
	ctx, stop := context.WithTimeout(ctx, seconds(o.Timeout))
	defer stop()
	last := errors.New("no answer")
	for ctx.Err() == nil {
		one, end := context.WithTimeout(ctx, seconds(max(o.ConnectTimeout, 1)))
		err := try(one)
		slow := one.Err() != nil
		end()
		if err == nil || errors.Is(err, launch.ErrNoAgent) { // the host has answered
			return nil
		}
		// A login that is merely slow goes on, and the next try takes it up.
		if !slow {
			last = err
			t.Link.Reset()
			_ = wait.Sleep(ctx, max(seconds(o.Sleep), 100*time.Millisecond))
		}
	}
	return fmt.Errorf("timed out after %d seconds: %w", o.Timeout, last)
}
