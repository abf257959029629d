package runner

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/foreign"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/wait"
	"playhead/templating"
)

// hooked are the events for which Ansible has a hook.
var hooked = []event.Type{
	event.TypePlay, event.TypeTask, event.TypeStart, event.TypeRetry, event.TypeProgress, event.TypeResult, event.TypeLoop,
	event.TypeIncluded, event.TypeHalt, event.TypeRecap,
}

// callbacks is the subscriber that tells Ansible's callback plugins of a run.
type callbacks struct {
	run      *Run
	plugins  *foreign.Callbacks
	client   emit.Client
	caughtUp chan struct{} // receives once for each mark. After a stop nobody reads it, and one more may come.
	ended    chan struct{}
}

// startCallbacks loads the run's callback plugins, if it has any.
func (r *Run) startCallbacks() error {
	choice := r.foreign.ChooseCallbacks(r.options.StdoutCallback)
	switch {
	case !choice.Any() || r.options.Undo != nil || !r.options.AdHoc.usesCallbacks(r.config):
		return nil
	case !foreign.AnsibleIsInstalled():
		return r.foreign.DoWithout(choice)
	}
	printed := func(text string) {
		r.stream.Send(event.Event{Type: event.TypeNotice, Kind: event.NoticePrinted, Message: text})
	}
	plugins, err := r.foreign.StartCallbacks(r.life.Waiting(), r.describeForCallbacks(choice), printed)
	if err != nil {
		return err
	}
	c := &callbacks{run: r, plugins: plugins, client: emit.Client(r.clients.Add(1)), caughtUp: make(chan struct{}, 1), ended: make(chan struct{})}
	r.performer.Preparer.Callbacks = true
	if plugins.HearPlays {
		r.performer.OnBatch = c.awaitPlay
	}
	ctx, cancel := context.WithCancel(context.Background())
	go c.follow(ctx)
	r.closers = append(r.closers, func() {
		c.end()
		cancel()
		<-c.ended
	})
	return nil
}

func (r *Run) describeForCallbacks(choice foreign.CallbackChoice) foreign.CallbackRun {
	o, inv := r.options, r.store.Inventory()
	masked := func(v any) json.RawMessage {
		return r.stream.Mask(event.Event{ForCallbacks: emit.Written(v)}).Event().ForCallbacks
	}
	extra, hostVars := templating.NewDict(), templating.NewDict()
	for _, layer := range r.store.Extra {
		extra = turn.Overlaid(extra, layer.Vars)
	}
	hosts, _ := inv.Find("all")
	for _, host := range hosts {
		own := templating.NewDict()
		layers, _ := inv.Layers(host) // the play reports a bad file
		for _, layer := range layers {
			own = turn.Overlaid(own, layer.Vars)
		}
		hostVars.Set(host, own)
	}
	var limit any
	if o.Limit != "" {
		limit = o.Limit
	}
	var playbooks []string
	for _, book := range r.selection.Playbooks {
		playbooks = append(playbooks, book.Path)
	}
	options := templating.DictOf(
		"args", vars.Strings(playbooks), "inventory", vars.Strings(r.sources), "subset", limit, "check", o.Check, "diff", r.config.Flag(config.Diff),
		"tags", vars.Strings(r.selection.Tags.Only), "skip_tags", vars.Strings(r.selection.Tags.Skip), "extra_vars", []any{},
		"verbosity", r.config.Number(config.Verbosity), "forks", r.config.Number(config.Forks), "connection", r.config.Text(config.Connection),
		"remote_user", r.config.Text(config.RemoteUser), "become", r.config.Flag(config.Become), "timeout", r.config.Number(config.Timeout),
		"start_at_task", nil, "syntax", false, "listhosts", false, "listtasks", false, "listtags", false, "step", false,
	)
	return foreign.CallbackRun{
		CallbackChoice: choice, WorkDir: o.Dir, Options: emit.JSON(options), Groups: emit.JSON(inv.Groups()), HostVars: masked(hostVars), ExtraVars: masked(extra),
	}
}

func (c *callbacks) follow(ctx context.Context) {
	defer close(c.ended)
	defer c.plugins.Close(ctx)
	listening := true
	for e := range c.run.stream.Log.Subscribe(ctx, c.client) {
		switch {
		case e.Type == event.TypeAnswer && e.Command == callbacksMark:
			if e.Text == lastMark {
				return
			}
			c.caughtUp <- struct{}{}
		case listening && slices.Contains(hooked, e.Type) && (!e.Earlier || e.Type == event.TypePlay):
			listening = c.tell(ctx, &e)
		}
	}
}

// tell reports whether the plugins are still there.
func (c *callbacks) tell(ctx context.Context, e *event.Event) bool {
	err := c.plugins.Tell(ctx, e)
	switch {
	case errors.Is(err, foreign.ErrCallbacksEnded):
		c.run.stream.Warn(err.Error())
		return false
	case err != nil:
		c.run.life.Abort(err, nil, event.ExitError)
	}
	return true
}

// A mark is an event that only this subscriber gets, by which the run learns that it has had all before it.
const callbacksMark, lastMark = "callbacks", "last"

func (c *callbacks) mark(text string) {
	c.run.stream.SendTo(c.client, event.Event{Type: event.TypeAnswer, Command: callbacksMark, Text: text, Private: true})
}

// awaitPlay holds a play back until it is known that no callback wants to change it.
func (c *callbacks) awaitPlay(b *outline.Batch) {
	if b.Number != 1 || c.run.life.Stopped() {
		return
	}
	c.mark("")
	select {
	case <-c.caughtUp:
	case <-c.run.life.Waiting().Done():
	}
}

// end waits for the callbacks to hear the rest of the run. Once the operator has killed it, they get only a moment.
func (c *callbacks) end() {
	const afterKill = 2 * time.Second
	c.mark(lastMark)
	select {
	case <-c.ended:
	case <-c.run.life.Work().Done():
		wait.For(c.ended, afterKill)
	}
}
