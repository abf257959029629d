package schedule

import (
	"context"
	"errors"
	"fmt"
	"time"

	"playhead/runner/internal/action"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/templating"
)

// await polls an async job. It looks more often than `poll` says at first, since most jobs end early.
func (j *job) await(ctx context.Context, t *turn, call *action.Task, started *templating.Dict) (*templating.Dict, error) {
	seconds, err := j.number(playbook.Poll, t.scope, float64(j.Config.Number(config.PollInterval)))
	if seconds <= 0 || err != nil {
		return started, err
	}
	id, interval := field(started, "ansible_job_id"), time.Duration(seconds*float64(time.Second))
	say := func(what, more string) {
		j.progress(t, fmt.Sprintf("ASYNC %s on %s: jid=%s%s", what, j.host.name, id, more))
	}
	ask := *call
	ask.Module, ask.Args, ask.Async = "async_status", templating.DictOf("jid", id), 0
	const grace = 5 * time.Second // for the host to kill the job and say so
	deadline, said := time.Now().Add(time.Duration(call.Async)*time.Second+grace), time.Now()
	for wait := 20 * time.Millisecond; time.Now().Before(deadline); wait = min(wait*3/2, interval, time.Second) {
		if err := control.Sleep(ctx, wait); err != nil {
			return nil, err
		}
		result, err := action.Run(ctx, &ask)
		if _, lost := errors.AsType[*transport.UnreachableError](err); lost {
			j.Pool.ForgetFailures() // the job may be what took the network away
			continue
		} else if err != nil {
			return nil, err
		}
		if failed := templating.Truth(field(result, "failed")); failed || templating.Truth(field(result, "finished")) {
			ask.Args = templating.DictOf("jid", id, "mode", "cleanup")
			_, _ = action.Run(ctx, &ask) // a file left behind does not fail the task
			say(map[bool]string{false: "OK", true: "FAILED"}[failed], "")
			return result, nil
		}
		if time.Since(said) >= interval {
			said = time.Now()
			say("POLL", " started=True finished=False")
		}
	}
	say("FAILED", "")
	return templating.DictOf("failed", true, "ansible_job_id", id, "msg", fmt.Sprintf("the async task did not end within its %d seconds", call.Async)), nil
}
