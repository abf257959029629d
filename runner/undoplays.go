package runner

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/action"
	"playhead/runner/internal/job"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/undo"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file makes an undo's plays. There is one for each batch of the run, the last first. It has the variables and handlers
// of the run's own play, as that is written now, and a restoring task for each task that changed something.

// readUndoPlays takes the place of readPlaybooks. Files can be restored without the playbook, but handlers cannot be run.
func (r *Run) readUndoPlays() error {
	if err := r.openUndo(); err != nil {
		return err
	}
	u := r.undoing
	unread := r.readPlaybooks()
	looking := outline.New(r.config, r.stream, r.store, r.loader, r.ledger, r.env, r.selection)
	written := slices.Concat(looking.Plays()...)

	book := &playbook.Playbook{Path: "undo", Dir: r.options.Dir}
	if r.selection.Playbooks != nil {
		book.Path, book.Dir = r.selection.Playbooks[0].Path, r.selection.Playbooks[0].Dir
	}
	for _, stage := range undo.Stages(u.changes) {
		key := stage.Batch.Play
		if u.plays[key] == nil {
			var err error
			if u.plays[key], err = r.playToUndo(looking, written, key); err != nil {
				return err
			}
		}
		book.Plays = append(book.Plays, r.playOf(stage, unread))
		for _, host := range stage.Hosts { // for the passwords that it had learned, until its own play begins
			if err := u.store.Recall(r.store.Host(host), stage.Batch, r.recalled()); err != nil {
				return err
			}
		}
	}
	r.selection.Playbooks = []*playbook.Playbook{book}
	r.router.Pinned = u.routeOf
	r.changes.StandsFor(func(p *playbook.Play) undo.Batch { return u.stages[p].Batch })
	return nil
}

func (r *Run) recalled() *vars.Source {
	return &vars.Source{Origin: fmt.Sprint("run ", r.options.Undo.Run), Private: true}
}

// playToUndo gives the run's play of a key, with the handlers that its includes had brought in, or else an empty one.
func (r *Run) playToUndo(looking *outline.Outline, written []outline.Entry, key event.Key) (*outline.Play, error) {
	i := slices.IndexFunc(written, func(e outline.Entry) bool { return e.Key == key })
	if i < 0 {
		return looking.Peek(outline.Entry{Play: playbook.EmptyPlay(r.options.Dir), Key: key}), nil
	}
	entry := written[i]
	original := entry.Play
	entry.Play = original.ForHosts("", nil)
	if err := r.store.Inventory().AddVarsDir(original.Dir); err != nil {
		return nil, err
	}
	includes, err := r.undoing.store.Roles(key)
	if err != nil {
		return nil, err
	}
	for _, include := range includes {
		if err := r.loader.AdoptRole(entry.Play, include); err != nil {
			r.stream.Warn("a role that the run included cannot be read: " + err.Error())
		}
	}

	// The store has the answers that are no secret.
	for _, prompt := range original.Prompts {
		name := templating.Str(prompt.Value("name"))
		reads := func(handler *playbook.Node) bool { return handler.Mentions(name) > 0 }
		isNeeded := vars.IsLoginPassword(name) || slices.ContainsFunc(slices.Concat(entry.Play.Handlers...), reads)
		if isNeeded && outline.IsPrivate(prompt) {
			entry.Play.Prompts = append(entry.Play.Prompts, prompt)
		}
	}
	asking := looking.Peek(entry)
	if err := asking.Prompt(r.life.Waiting()); err != nil {
		return nil, err
	}
	entry.Play.Vars = append(entry.Play.Vars, asking.Vars.Prompted)
	return looking.Peek(entry), nil
}

// playOf makes a stage's play. unread is why the playbook could not be read, if it could not.
func (r *Run) playOf(stage *undo.Stage, unread error) *playbook.Play {
	u := r.undoing
	own := u.plays[stage.Batch.Play]
	play := own.Written.ForHosts(stage.Title(), stage.Hosts)
	u.stages[play] = stage
	for _, row := range stage.Rows {
		var notify []string
		for _, name := range row.Notify {
			if own.Handlers.Matching(name) != nil {
				notify = append(notify, name)
				continue
			}
			note := "the handler '" + name + "' will not run, since the play '" + stage.Batch.Name + "' no longer has it"
			if unread != nil {
				note = "the handler '" + name + "' will not run, since the playbook cannot be read: " + unread.Error()
			}
			if !slices.Contains(u.lost, note) {
				u.lost = append(u.lost, note)
			}
		}
		pos := templating.Pos(row.Pos)
		if pos.File != "" && !filepath.IsAbs(pos.File) {
			pos.File = filepath.Join(r.options.Dir, pos.File)
		}
		u.rows[play.AddTask(row.Title, playbook.Module{Name: restore.Name}, pos, notify)] = row
	}
	return play
}

// routeOf gives the way by which a host's restoring task goes, or nil for any other task.
func (u *undoing) routeOf(n *playbook.Node, host string) *route.Taken {
	if row := u.rows[n]; row != nil && row.Cells[host] != nil {
		return &row.Cells[host][0].Taken
	}
	return nil
}

// restore is the action of the restoring tasks.
func (r *Run) restore(ctx context.Context, n *playbook.Node, task *action.Task) (*templating.Dict, error) {
	u := r.undoing
	u.marked.Do(func() { u.store.MarkUndone(r.options.Number) })
	return u.proposal.Run(ctx, u.rows[n].Cells[task.Host], task)
}

// undoPerformer is the performer of an undo.
type undoPerformer struct {
	*job.Runner
	run *Run
}

// performing gives the performer that plays the run.
func (r *Run) performing() schedule.Performer {
	if r.undoing == nil {
		return r.performer
	}
	return undoPerformer{r.performer, r}
}

// OpenPlay leaves out the batches after one that has failed, and gives the hosts of any other the variables that they had.
func (p undoPerformer) OpenPlay(e outline.Entry) (*outline.Play, error) {
	r, stage := p.run, p.run.undoing.stages[e.Play]
	hasFailed := func(h *ledger.Host) bool { return h.Out() && !r.life.Host(h.Name).Dropped() }
	if slices.ContainsFunc(r.ledger.Hosts(), hasFailed) {
		r.undone.NotReached(stage.Title(), stage.Hosts)
		return nil, nil
	}
	for _, host := range stage.Hosts {
		if err := r.undoing.store.Recall(r.store.Host(host), stage.Batch, r.recalled()); err != nil {
			return nil, err
		}
	}
	play, err := p.Runner.OpenPlay(e)
	if err == nil {
		p.keepAddresses(play, stage)
	}
	return play, err
}

// keepAddresses sends a host's handlers to the machine on which its files are restored, if its name now leads to another.
func (p undoPerformer) keepAddresses(play *outline.Play, stage *undo.Stage) {
	for _, h := range play.Hosts {
		var own []*route.Taken
		for _, row := range stage.Rows {
			if cell := row.Cells[h.Name]; cell != nil && cell[0].Machine() == h.Name && cell[0].Taken.Route.Connection.Value != "local" {
				own = append(own, &cell[0].Taken)
			}
		}
		now, err := p.Preparer.Previewer().Route(play, play.Written.Gather, h.Vars)
		if own == nil || err != nil || now.Connect() != nil {
			continue
		}
		if slices.ContainsFunc(own, func(t *route.Taken) bool { return strings.HasPrefix(t.Machine+" ", now.Place()+" ") }) {
			continue
		}
		was := own[0].Route
		p.run.stream.Warn(h.Name + " now leads to " + now.Place() + ", but the undo goes to " + was.Address.Value + ", as the run did")
		h.Vars.Put(vars.Override, "ansible_connection", was.Connection.Value, p.run.recalled())
		h.Vars.Put(vars.Override, "ansible_ssh_host", was.Address.Value, p.run.recalled())
		if was.Port.Value != now.Port.Value {
			h.Vars.Put(vars.Override, "ansible_ssh_port", cmp.Or(was.Port.Value, "22"), p.run.recalled())
		}
	}
}

// Perform gives a restoring task only to the hosts that have something to restore in it.
func (p undoPerformer) Perform(s *outline.Step, hosts []*ledger.Host, at schedule.Place) (*turn.Task, []*ledger.Cell, error) {
	if row := p.run.undoing.rows[s.Node()]; row != nil {
		hosts = ledger.Only(hosts, func(h *ledger.Host) bool { return row.Cells[h.Name] != nil })
	}
	return p.Runner.Perform(s, hosts, at)
}
