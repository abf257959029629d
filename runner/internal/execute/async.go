package execute

import (
	"context"
	"errors"
	"fmt"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/action"
	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/wait"
	"playhead/templating"
)

// sendAndWait sends a call, as an async job if the task says so.
func (x *Executor) sendAndWait(ctx context.Context, c *Call) (*templating.Dict, error) {
	s, t, call := c.Task, c.Turn, c.action
	seconds, err := s.Number(playbook.Async, t.Scope, 0)
	switch {
	case err != nil:
		return nil, err
	case seconds <= 0:
		return x.send(ctx, c, x.ahead)
	}
	call.Async = int(seconds)
	call.Keep = wire.KeepNothing // a job's result is left on its host
	started, err := x.send(ctx, c, nil)
	if err != nil || started.Value("ansible_job_id") == nil {
		return started, err
	}
	poll, err := s.Number(playbook.Poll, t.Scope, float64(x.config.Number(config.PollInterval)))
	if poll <= 0 || err != nil {
		return started, err
	}
	job := &asyncJob{call: *call, id: started.Value("ansible_job_id"), interval: time.Duration(poll * float64(time.Second)), pool: x.pool}
	job.run = func(ctx context.Context, status *action.Task) (*templating.Dict, error) {
		return x.byAgentOrAnsible(ctx, c, status, func() (*templating.Dict, error) { return action.Run(ctx, status) })
	}
	job.say = func(what, more string) {
		e := s.Event(event.TypeProgress, t)
		e.Kind = event.ProgressOfAsync
		e.Text = fmt.Sprintf("ASYNC %s on %s: jid=%s%s", what, s.Host.Name, job.id, more)
		x.stream.Send(e)
	}
	result, err := job.await(ctx)
	if ctx.Err() != nil {
		job.cancel(ctx)
	}
	return result, err
}

// asyncJob is a module that runs on its host while playhead polls.
type asyncJob struct {
	call     action.Task
	id       any
	interval time.Duration
	pool     *transport.Pool
	say      func(what, more string)
	run      func(context.Context, *action.Task) (*templating.Dict, error)
}

func (j *asyncJob) ask(ctx context.Context, mode string) (*templating.Dict, error) {
	ask := j.call
	ask.Module, ask.Args, ask.Async = "async_status", templating.DictOf("jid", j.id, "mode", mode), 0
	return j.run(ctx, &ask)
}

// cancel ends the job on its host, although ctx has ended.
func (j *asyncJob) cancel(ctx context.Context) {
	const longest = 5 * time.Second
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), longest)
	defer stop()
	if err := action.CancelJob(ctx, &j.call, templating.Str(j.id)); err != nil {
		j.say("FAILED", " could not be ended: "+err.Error())
	}
}

// await looks more often than `poll` says at first, since most jobs end early.
func (j *asyncJob) await(ctx context.Context) (*templating.Dict, error) {
	const grace = 5 * time.Second // for the host to kill the job and say so
	said := time.Now()
	deadline := said.Add(time.Duration(j.call.Async)*time.Second + grace)
	for pause := 20 * time.Millisecond; time.Now().Before(deadline); pause = min(pause*3/2, j.interval, time.Second) {
		if err := wait.Sleep(ctx, pause); err != nil {
			return nil, err
		}
		result, err := j.ask(ctx, "status")
		if _, lost := errors.AsType[*transport.UnreachableError](err); lost {
			j.pool.ForgetFailures() // the job may be what took the network away
			continue
		}
		if err != nil {
			return nil, err
		}
		if j.ended(ctx, result) {
			return result, nil
		}
		if time.Since(said) >= j.interval {
			said = time.Now()
			j.say("POLL", " started=True finished=False")
		}
	}
	j.say("FAILED", "")
	return templating.DictOf("failed", true, "ansible_job_id", j.id, "msg", fmt.Sprintf("the async task did not end within its %d seconds", j.call.Async)), nil
}

// ended reports whether a status is the job's last, and if so cleans up after it.
func (j *asyncJob) ended(ctx context.Context, status *templating.Dict) bool {
	failed := templating.Truth(status.Value("failed"))
	if !failed && !templating.Truth(status.Value("finished")) {
		return false
	}
	_, _ = j.ask(ctx, "cleanup") // a file left behind does not fail the task
	if failed {
		j.say("FAILED", "")
	} else {
		j.say("OK", "")
	}
	return true
}
