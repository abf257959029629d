package foreign

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// nativeCallbacks are those whose work playhead does itself. The first two are ways to print.
var nativeCallbacks = []string{"default", "yaml", "junit", "profile_tasks", "timer"}

// StdoutCallback names the plugin that is to print a run in playhead's place, or gives "".
func StdoutCallback(settings *config.Config) string {
	name := settings.Text(config.StdoutCallback)
	if slices.Contains(nativeCallbacks[:2], fqcn.Base(name)) || slices.Contains(skippedCallbacks(settings), fqcn.Base(name)) {
		return ""
	}
	return name
}

func skippedCallbacks(settings *config.Config) (names []string) {
	for _, name := range settings.List(config.SkipCallbacks) {
		names = append(names, fqcn.Base(name))
	}
	return names
}

// AnsibleIsInstalled is a quick look, which starts nothing.
func AnsibleIsInstalled() bool {
	_, err := findTool(configTool)
	return err == nil
}

// CallbackChoice is the callbacks that a run is to load, beside the playbook's own that need no enabling.
type CallbackChoice struct {
	Stdout  string   `json:"stdout"`
	Enabled []string `json:"enabled"`
	LeftOut []string `json:"left_out"`

	own []string // the files that need no enabling
}

var (
	needsEnabling = regexp.MustCompile(`CALLBACK_NEEDS_(ENABLED|WHITELIST) *= *True|CALLBACK_TYPE *= *.stdout`)
	hearsStart    = regexp.MustCompile(`def (v2_)?playbook_on_(play_)?start`)
)

// ChooseCallbacks reads the configuration and the playbook's files. withStdout says that a plugin may print the run.
func (b *Bridge) ChooseCallbacks(withStdout bool) CallbackChoice {
	choice := CallbackChoice{Enabled: []string{}, LeftOut: append(skippedCallbacks(b.Config), "junit")}
	if withStdout {
		choice.Stdout = StdoutCallback(b.Config)
	}
	if choice.Stdout == "" || !AnsibleIsInstalled() {
		choice.LeftOut = append(choice.LeftOut, nativeCallbacks...)
	}
	for _, name := range b.Config.List(config.Callbacks) {
		if name != "" && !slices.Contains(choice.LeftOut, fqcn.Base(name)) {
			choice.Enabled = append(choice.Enabled, name)
		}
	}
	for _, file := range b.own().files["callback"] {
		text, _ := os.ReadFile(file) // Ansible says what is wrong with it
		if !needsEnabling.Match(text) && !slices.Contains(choice.LeftOut, stem(file)) {
			choice.own = append(choice.own, file)
		}
	}
	return choice
}

// Any reports whether there is a callback to load.
func (c CallbackChoice) Any() bool { return c.Stdout != "" || len(c.Enabled)+len(c.own) > 0 }

const skipHint = "to run without it, name it in PLAYHEAD_SKIP_CALLBACKS, or in skip_callbacks under [playhead]"

// DoWithout is for a run that has no Ansible. It refuses a callback that may change the run, or whose output a program
// may read, and gives a notice for any other.
func (b *Bridge) DoWithout(c CallbackChoice) error {
	names := append(slices.Clone(c.Enabled), c.Stdout)
	for _, file := range c.own {
		names = append(names, stem(file))
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		file := b.own().file("callback", name)
		text, _ := os.ReadFile(file)
		if hearsStart.Match(text) || name == c.Stdout && (file != "" || strings.Contains(name, "json")) {
			return &templating.Error{Pos: templating.Pos{File: file}, Msg: "the callback '" + name + "' needs Ansible", Hint: install + "; or " + skipHint}
		}
		b.warn("the callback '" + name + "' does not run, because it needs Ansible")
	}
	return nil
}

// Callbacks is the worker that has a run's callback plugins loaded. It is for one goroutine.
type Callbacks struct {
	// HearPlays says that one of them may want to change a play as it starts.
	HearPlays bool

	bridge   *Bridge
	worker   *worker
	listener listener
}

// CallbackRun is what callbacks may know of a run beside its events. Secrets must be masked in it.
type CallbackRun struct {
	CallbackChoice
	WorkDir   string          `json:"folder"`
	Options   json.RawMessage `json:"options"` // the command line, under the names of Ansible's
	Groups    json.RawMessage `json:"groups"`
	HostVars  json.RawMessage `json:"host_vars"`
	ExtraVars json.RawMessage `json:"extra_vars"`
}

// StartCallbacks loads the plugins, and tells them of the first playbook. If the choice has one for standard output they
// print to this process's own; otherwise say gets what they print.
func (b *Bridge) StartCallbacks(ctx context.Context, run CallbackRun, say func(string)) (*Callbacks, error) {
	var streams []*os.File
	if run.Stdout != "" {
		streams = []*os.File{os.Stdout, os.Stderr}
	}
	w, err := b.helper.fork(streams...)
	if err != nil {
		return nil, err
	}
	masked := func(question) (any, error) { return []byte(emit.Mask), nil } // they can only ask to decrypt
	c := &Callbacks{bridge: b, worker: w, listener: listener{answer: masked, say: say}}
	about, _ := json.Marshal(run) // it is made of JSON
	if err := b.askWorker(ctx, w, request{Op: "callbacks", Arguments: string(about)}, &c.HearPlays, c.listener); err != nil {
		return nil, &templating.Error{Msg: err.Error(), Hint: skipHint}
	}
	return c, nil
}

// ErrCallbacksEnded means that their process has ended, which is no reason for the run to.
var ErrCallbacksEnded = errors.New("the callbacks hear no more of the run")

// Tell calls the hooks that stand for an event. Any error but ErrCallbacksEnded says that one has tried to steer the run.
func (c *Callbacks) Tell(ctx context.Context, e *event.Event) error {
	told, _ := json.Marshal([]any{e, e.ForCallbacks}) // events are plain data
	err := c.bridge.askWorker(ctx, c.worker, request{Op: "event", Arguments: string(told)}, new(any), c.listener)
	switch {
	case err == nil:
		return nil
	case !c.bridge.helper.has(c.worker):
		return fmt.Errorf("%w: %w", ErrCallbacksEnded, err)
	}
	return &templating.Error{Msg: err.Error(), Hint: skipHint}
}

// Close waits for the plugins' threads, and ends their process.
func (c *Callbacks) Close(ctx context.Context) {
	_ = c.bridge.askWorker(ctx, c.worker, request{Op: "last event"}, new(any), c.listener) // they have had every event
	_ = c.worker.Close()
}
