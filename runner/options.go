package runner

import (
	"io"
	"strconv"
	"strings"

	"playhead/runner/internal/config"
)

// Options are ansible-playbook's flags, and playhead's own. A zero field leaves the choice to ansible.cfg, the
// ANSIBLE_* variables or the default.
type Options struct {
	Playbooks []string
	Inventory []string
	Limit     string   // a pattern; @FILE stands for the hosts listed in a file
	ExtraVars []string // each NAME=VALUE pairs, a YAML dictionary or @FILE
	Library   []string

	Tags, SkipTags []string
	StartAtTask    string
	Check, Diff    bool
	ForceHandlers  bool
	FlushCache     bool
	Forks          int
	Verbosity      int

	Connection, User, PrivateKey string
	Timeout                      int // seconds
	SSHCommonArgs, SSHExtraArgs  string
	AskPassword                  bool
	PasswordFile                 string

	Become                   bool
	BecomeMethod, BecomeUser string
	AskBecomePassword        bool
	BecomePasswordFile       string

	VaultIDs           []string // each SOURCE or LABEL@SOURCE, where SOURCE is a file, a program or "prompt"
	VaultPasswordFiles []string
	AskVaultPassword   bool

	Step    bool     // start paused before the first task
	Breaks  []string // breakpoints
	Silence []string // kinds of hazard not to report, or "all"

	// Commands holds debugger commands, one a line, which are read at stops. When they run out, the run ends.
	Commands io.Reader
	// Steered says that commands come by Run.Command, so a stop waits for one. It also turns on the forecast events.
	Steered bool
	// Interactive says that question events will be answered. With neither Commands nor Steered, a stop asks for
	// its commands too.
	Interactive bool
	// Plan foresees routes and hazards in place of running, and contacts no host.
	Plan bool

	// KnownHosts, if set, cuts the run off from the user's Ansible and SSH configuration, keys and ssh-agent, and
	// names the only file of host keys.
	KnownHosts string
	// Dir is the folder to which the names of files in events are relative. It defaults to the working folder.
	Dir string
}

// configure gives the settings that the options choose, over those of the user.
func (o *Options) configure() (*config.Config, error) {
	c := config.Defaults()
	if o.KnownHosts == "" {
		var err error
		if c, err = config.Load(o.Dir); err != nil {
			return nil, err
		}
	}
	number := func(n int) string { return strings.TrimPrefix(strconv.Itoa(n), "0") }
	on := func(b bool) string { return strings.TrimSuffix(strconv.FormatBool(b), "false") }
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
		if flag.value != "" {
			c.Override(flag.name, flag.value, flag.flag)
		}
	}
	return c, nil
}
