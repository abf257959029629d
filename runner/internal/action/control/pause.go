package control

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"playhead/templating"
)

type pauseOptions struct {
	Minutes *float64 `opt:"minutes" excludes:"seconds" help:"How long to wait."`
	Seconds *float64 `opt:"seconds" help:"How long to wait; at least one second."`
	Prompt  string   `opt:"prompt" help:"What to show. Without a time, the task waits for a line from the operator."`
	Echo    bool     `opt:"echo" default:"true" help:"Show what the operator types."`
}

func pause(ctx context.Context, c *Call, o *pauseOptions) (Outcome, error) {
	start, answer := time.Now(), ""
	if o.Minutes != nil {
		o.Seconds = new(math.Trunc(*o.Minutes) * 60)
	}
	switch {
	case o.Seconds != nil:
		seconds := max(1, int(*o.Seconds))
		c.Say(fmt.Sprintf("Pausing for %d seconds", seconds))
		if o.Prompt != "" {
			c.Say(o.Prompt + ":")
		}
		if err := c.Pauses.wait(ctx, time.Duration(seconds)*time.Second); err != nil {
			return Outcome{}, err
		}
	case !c.Stream.Interactive():
		c.Stream.Warn("pause does not wait for an answer, because there is no terminal to ask on")
	default:
		var err error
		if answer, err = c.Stream.Ask(ctx, cmp.Or(o.Prompt, "Press enter to continue")+": ", !o.Echo); err != nil {
			return Outcome{}, err
		}
	}
	stop := time.Now()
	length, unit := stop.Sub(start).Minutes(), "minutes"
	if o.Seconds != nil && o.Minutes == nil {
		length, unit = stop.Sub(start).Seconds(), "seconds"
	}
	const layout = "2006-01-02 15:04:05.000000"
	return Outcome{Result: templating.DictOf(
		"rc", 0, "stderr", "", "stdout", "Paused for "+templating.Str(math.Round(length*100)/100)+" "+unit,
		"start", start.Format(layout), "stop", stop.Format(layout), "delta", int(stop.Sub(start).Seconds()), "echo", o.Echo, "user_input", answer,
	)}, nil
}

// Pauses is the timed pauses that are under way. It is safe for concurrent use.
type Pauses struct {
	waiting sync.Map // chan struct{} → true
}

func (p *Pauses) wait(ctx context.Context, d time.Duration) error {
	ended := make(chan struct{})
	p.waiting.Store(ended, true)
	defer p.waiting.Delete(ended)
	select {
	case <-time.After(d):
	case <-ended:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// End lets them all go on now, and reports whether there were any.
func (p *Pauses) End() (found bool) {
	for ended := range p.waiting.Range {
		if _, mine := p.waiting.LoadAndDelete(ended); mine {
			close(ended.(chan struct{}))
			found = true
		}
	}
	return found
}
