package runner

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/steer"
)

// Options are ansible-playbook's flags, and playhead's own. A zero field leaves the choice to ansible.cfg, the
// ANSIBLE_* variables or the default.
//
// A journal keeps those that have a name in JSON, so do not change the names.
type Options struct {
	Playbooks []string `json:"playbooks"`
	Inventory []string `json:"inventory"`
	Limit     string   `json:"limit"`      // a pattern; @FILE stands for the hosts listed in a file
	ExtraVars []string `json:"extra_vars"` // each NAME=VALUE pairs, a YAML dictionary or @FILE
	Library   []string `json:"library"`

	// AdHoc, if set, takes the place of Playbooks.
	AdHoc *AdHoc `json:"ad_hoc,omitempty"`

	Tags          []string `json:"tags"`
	SkipTags      []string `json:"skip_tags"`
	StartAtTask   string   `json:"start_at_task"`
	Check         bool     `json:"check"`
	Diff          bool     `json:"diff"`
	ForceHandlers bool     `json:"force_handlers"`
	FlushCache    bool     `json:"flush_cache"`
	Forks         int      `json:"forks"`
	Verbosity     int      `json:"verbosity"`

	Connection    string   `json:"connection"`
	User          string   `json:"user"`
	PrivateKey    string   `json:"private_key"`
	Timeout       int      `json:"timeout"` // seconds
	SSHCommonArgs string   `json:"ssh_common_args"`
	EmptyFlags    []string `json:"empty_flags,omitempty"` // those given an empty value, such as --user, which outranks the configuration
	SSHExtraArgs  string   `json:"ssh_extra_args"`
	AskPassword   bool     `json:"ask_password"`
	PasswordFile  string   `json:"password_file"`

	Become             bool   `json:"become"`
	BecomeMethod       string `json:"become_method"`
	BecomeUser         string `json:"become_user"`
	AskBecomePassword  bool   `json:"ask_become_password"`
	BecomePasswordFile string `json:"become_password_file"`

	VaultIDs           []string `json:"vault_ids"` // each SOURCE or LABEL@SOURCE, where SOURCE is a file, a program or "prompt"
	VaultPasswordFiles []string `json:"vault_password_files"`
	AskVaultPassword   bool     `json:"ask_vault_password"`

	Silence     []string `json:"silence"`             // kinds of hazard not to report, or "all"
	Review      bool     `json:"review"`              // stop before each task that would change a host
	ConfirmEach bool     `json:"confirm_each"`        // ask Ansible's question of --step before each task
	Exclusive   bool     `json:"exclusive,omitempty"` // fail a host on which another run is at work
	Explain     bool     `json:"explain"`             // each result says what its task read and wrote, for a recording

	// Undo, if set, makes the run one that takes another back. The other options are then that run's.
	Undo *Undo `json:"undo,omitempty"`

	// KnownHosts, if set, cuts the run off from the user's Ansible and SSH configuration, keys and ssh-agent, and
	// names the only file of host keys.
	KnownHosts string `json:"known_hosts"`
	// Dir is the directory to which the names of files in events are relative. It defaults to the working directory.
	Dir string `json:"dir"`
	// Number is what the operator calls the run, or 0.
	Number int `json:"number"`
	// Notes is what the caller wants to know again when the run is resumed.
	Notes map[string]string `json:"notes"`

	Transient `json:"-"`
}

// Transient is the options that hold for one process only, and are not kept for a resumed run.
type Transient struct {
	Step   bool     // start paused before the first task
	Breaks []string // breakpoints
	// Plan foresees routes and hazards in place of running, and contacts no host.
	Plan bool
	// Gather lets a plan contact hosts, for their facts alone.
	Gather bool
	// StdoutCallback lets the configured stdout_callback print the run on this process's standard output.
	StdoutCallback bool
	// Forecast turns on the forecast events.
	Forecast bool

	// Steered says that the client which starts the run is there for its stops, until it closes its handle.
	Steered bool
	// Interactive says that question events will be answered.
	Interactive bool
	// Wait is how long a stop waits for a client that steers, when there is none.
	Wait time.Duration
	// Linger keeps the connections open after the end, for the operator's commands, until Release.
	Linger bool
	// Passwords, if set, keeps the passwords for further plans, so that each is asked for once.
	Passwords *Passwords
	// AfterPasswords is called once no program that gives a password needs the terminal any more. It may be nil.
	AfterPasswords func()

	// Journal is where a new run's journal is made. Without one the run cannot be resumed.
	Journal string
	// Changes is where the run keeps what an undo needs. Without it, only a run that is steered keeps that, in memory.
	Changes string
	// Resume is the run to go on with. The other options are then its saved ones, with any change.
	Resume          *Resumable
	MoreExtraVars   []string        // outrank the run's own from now on
	Attempts        []event.Attempt // how it went each time before
	MoreLimit       string          // the hosts that go on this time
	Stale           Choice          // about finished tasks whose inputs have changed
	LaterRuns       []LaterRun
	IgnoreLaterRuns bool
}

func (o *Options) role() steer.Role {
	if o.Steered {
		return steer.Owns
	}
	return steer.Answers
}

func (o *Options) tags(settings *config.Config) outline.Tags {
	if o.Undo != nil || o.AdHoc != nil { // the settings are for the tasks of a playbook
		return outline.Tags{Only: []string{"all"}}
	}
	tags := outline.Tags{
		Only: playbook.SplitCommas(append(settings.List(config.RunTags), o.Tags...)),
		Skip: playbook.SplitCommas(append(settings.List(config.SkipTags), o.SkipTags...)),
	}
	switch {
	case tags.Only != nil:
	case len(o.Tags) > 0 || settings.IsSet(config.RunTags):
		tags.Only = []string{""} // an empty list of tags chooses no task, not every task
	default:
		tags.Only = []string{"all"}
	}
	return tags
}

func (o *Options) transport(stream *emit.Stream) transport.Options {
	options := transport.Options{Warn: stream.Warn}
	if o.Interactive {
		options.Ask = stream.Ask
	}
	if o.KnownHosts != "" {
		options.Isolated = &transport.Isolated{KnownHostsFile: o.KnownHosts}
	}
	return options
}

// configure gives the settings that the options choose, over those of the user.
func (o *Options) configure() (*config.Config, error) {
	c := config.Defaults()
	if o.KnownHosts == "" {
		dir, err := filepath.Abs(o.Dir)
		if err != nil {
			return nil, err
		}
		if c, err = config.Load(dir); err != nil {
			return nil, err
		}
	}
	for _, flag := range []struct {
		name        config.Name
		flag, value string
	}{
		{config.Diff, "--diff", on(o.Diff)},
		{config.ForceHandlers, "--force-handlers", on(o.ForceHandlers)},
		{config.Forks, "--forks", number(o.Forks)},
		{config.Verbosity, "--verbose", number(o.Verbosity)},
		{config.Connection, "--connection", o.Connection},
		{config.RemoteUser, "--user", o.User},
		{config.KeyFile, "--private-key", o.PrivateKey},
		{config.Timeout, "--timeout", number(o.Timeout)},
		{config.SSHCommonArgs, "--ssh-common-args", o.SSHCommonArgs},
		{config.SSHExtraArgs, "--ssh-extra-args", o.SSHExtraArgs},
		{config.AskPassword, "--ask-pass", on(o.AskPassword)},
		{config.PasswordFile, "--connection-password-file", o.PasswordFile},
		{config.Become, "--become", on(o.Become)},
		{config.BecomeMethod, "--become-method", o.BecomeMethod},
		{config.BecomeUser, "--become-user", o.BecomeUser},
		{config.AskBecomePassword, "--ask-become-pass", on(o.AskBecomePassword)},
		{config.BecomePasswordFile, "--become-password-file", o.BecomePasswordFile},
		{config.AskVaultPassword, "--ask-vault-pass", on(o.AskVaultPassword)},
		{config.Library, "--module-path", strings.Join(o.Library, ":")},
	} {
		if flag.value != "" || slices.Contains(o.EmptyFlags, flag.flag) {
			c.Override(flag.name, flag.value, flag.flag)
		}
	}
	if o.AdHoc != nil {
		o.AdHoc.limitCallbacks(c)
	}
	return c, nil
}

// number and on give a flag as a setting's text, which is empty if the flag was not given.
func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func on(given bool) string {
	if given {
		return "true"
	}
	return ""
}
