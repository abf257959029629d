package debug

import (
	"context"
	"errors"
	"fmt"

	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/steer"
	"playhead/templating"
)

func (s *Session) gather(ctx context.Context, r steer.Gather) (steer.Reply, error) {
	matched, err := s.run.Store.Inventory().Match(r.Pattern)
	if err == nil && (len(matched) == 0 || s.run.Outline.Current() == nil) {
		err = errors.New("no host matches '" + r.Pattern + "'")
	}
	if err != nil {
		return steer.Reply{}, err
	}
	s.run.Executor.ForgetFailures()
	problems := make([]error, len(matched))
	forks.Each(len(matched), s.run.Forks.Size(), func(i int) {
		defer s.run.Life.Survive(nil)
		if err := s.gatherOne(ctx, s.run.Ledger.Host(matched[i])); err != nil {
			problems[i] = fmt.Errorf("%s: %w", matched[i], err)
		}
	})
	points, _ := s.targets(steer.Target{All: true}) // there may be no stop
	s.record(points, "", "gather "+r.Pattern)
	s.prepareAgain()
	return steer.Reply{Hosts: matched}, errors.Join(problems...)
}

func (s *Session) gatherOne(ctx context.Context, h *ledger.Host) error {
	b := s.run.Outline.Current()
	task, err := s.run.Preparer.Standalone(ctx, b, b.Play.Written.Gather, h)
	if err != nil {
		return err
	}
	hostTask := task.For(h)
	t := hostTask.Prepare()
	o := t.Ready
	if o == nil {
		o = s.run.Executor.RunUnreported(ctx, hostTask, t)
	}
	if o.Verdict.Trouble() {
		return errors.New(o.Message())
	}
	facts, _ := o.Result.Value("ansible_facts").(*templating.Dict)
	s.run.Ledger.Gather(h.Vars, facts)
	return nil
}
