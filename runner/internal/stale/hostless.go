package stale

import (
	"errors"
	"slices"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// checkHostless does a cell that needs no host again, and compares what it gives. One that now fails is stale.
func (c *Checker) checkHostless(t *turn.Task, cell *ledger.Cell, record *ledger.Record, strict bool) verdict {
	earlier := record.Turns()
	fresh, err := c.evaluate(t, cell, record)
	uncheckable := func(t *ledger.Turn) bool { return !c.Ledger.Checkable(cell.Host, t) }
	repeats := t.Node.Get(playbook.Until) != nil || t.Node.Get(playbook.Retries) != nil
	switch {
	case earlier[0].Given == "" && c.wasEdited(cell):
		return verdict{finding: c.finding(Changed, t, cell, cell.Node.Digest(), taskEdited)}
	case repeats || slices.ContainsFunc(earlier, uncheckable) || sameEffects(earlier, fresh):
		return verdict{}
	case errors.Is(err, templating.ErrEffect):
		return verdict{outdated: true}
	case cannotTell(err) || err != nil && !strict:
		return verdict{unsure: true}
	case err != nil:
		return verdict{finding: c.finding(Changed, t, cell, err.Error(), wouldFail(err, fresh[len(fresh)-1].Effects.Hidden))}
	}
	return verdict{outdated: true}
}

// evaluate does the turns of a cell that needs no host. It also gives the first failure that is not ignored.
func (c *Checker) evaluate(t *turn.Task, cell *ledger.Cell, record *ledger.Record) (turns []*ledger.Turn, failure error) {
	c.eachTurn(t, cell, record, func(s *turn.HostTask, now *turn.Prepared, _ *ledger.Turn) (*ledger.Effects, bool) {
		o := now.Ready
		if o == nil {
			o = c.Executor.Evaluate(s.Env.Stopping(), s, now)
			s.ApplyConditions(o)
		}
		s.Complete(o)
		broke := s.Loops() && s.Breaks(o)
		unknown := cannotTell(o.Err) || errors.Is(o.Err, templating.ErrEffect)
		if failure == nil && o.Verdict.Trouble() && (!o.Verdict.Ignored || unknown) {
			if failure = o.Err; failure == nil {
				failure = errors.New(o.Message())
			}
		}
		effects := s.Effects(o)
		turns = append(turns, &ledger.Turn{Item: s.ItemID(), Effects: effects})
		return effects, broke
	})
	return turns, failure
}

func sameEffects(earlier, fresh []*ledger.Turn) bool {
	return slices.EqualFunc(earlier, fresh, func(then, now *ledger.Turn) bool {
		a, b := then.Effects, now.Effects
		if a.Verdict != b.Verdict || a.FactsTo != b.FactsTo || !slices.Equal(a.Notify, b.Notify) {
			return false
		}
		// A loop's variables are not kept if its next item sets them all again.
		overwritten := a.Vars == nil && then != earlier[len(earlier)-1]
		return (overwritten || same(a.Vars, b.Vars)) && same(a.Result, b.Result) && templating.Equal(asks(a), asks(b))
	})
}

func same(a, b *templating.Dict) bool {
	return a.Len()+b.Len() == 0 || a != nil && b != nil && templating.Equal(a, b)
}

// asks lists what a turn asks of the run: an include, a change to the inventory, or figures.
func asks(e *ledger.Effects) []any {
	var all []any
	if in := e.Include; in != nil {
		all = append(all, turn.Overlaid(in.Args), turn.Overlaid(in.Params))
	}
	if join := e.Join; join != nil {
		all = append(all, join.Host, join.Group, vars.Strings(join.Groups), turn.Overlaid(join.Vars))
	}
	if stats := e.Stats; stats != nil {
		all = append(all, turn.Overlaid(stats.Data), stats.PerHost, stats.Aggregate)
	}
	return all
}
