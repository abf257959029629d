package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"playhead/runner"
	"playhead/runner/recording"
)

// settings are the flags that run, plan and demo share.
type settings struct {
	runner.Options
	ui       string
	commands string
	recorder recorder
	detach   bool

	asAnsible bool // the program was called as ansible-playbook
	line      commandLine
	ephemeral bool   // the run gets no number, socket, journal or recording
	warning   string // for the run to pass on

	flags   flagValues         // as given to `playhead run`, for its recording
	earlier *recording.Summary // of the run that is being resumed

	replaying      bool
	vaultPasswords []string // for reading recordings

	list        runner.Listing
	syntaxCheck bool
	unused      string // flags for programs that playhead never starts
}

// aliases are ansible-playbook's other spellings.
var aliases = map[string]string{
	"inventory-file": "inventory", "key-file": "private-key", "conn-pass-file": "connection-password-file",
	"become-pass-file": "become-password-file", "vault-pass-file": "vault-password-file", "ask-vault-password": "ask-vault-pass",
}

func usualName(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(cmp.Or(aliases[name], name))
}

func (s *settings) declare(command *cobra.Command) {
	f := command.Flags()
	f.SortFlags = false
	s.declareUI(command)
	f.StringArrayVar(&s.Silence, "silence", nil, "do not report hazards of this `KIND`, or all")
	s.declareSources(command)
	f.StringVarP(&s.Limit, "limit", "l", "", "only the hosts of this `PATTERN`")
	if s.AdHoc == nil {
		s.declareTasks(command)
	}
	f.BoolVarP(&s.Check, "check", "C", false, "change nothing, and say what would change")
	f.BoolVarP(&s.Diff, "diff", "D", false, "show how files change")
	s.declareForks(command)
	f.CountVarP(&s.Verbosity, "verbose", "v", "print results in full; repeat for more")
	f.BoolVar(&s.FlushCache, "flush-cache", false, "forget cached facts")
	f.StringArrayVarP(&s.Library, "module-path", "M", nil, "look for modules in this `DIRECTORY`")
	f.BoolVar(&s.list.Hosts, "list-hosts", false, "list each play's hosts, and run nothing")

	f.StringVarP(&s.Connection, "connection", "c", "", "`ssh` or local")
	f.StringVarP(&s.User, "user", "u", "", "log in as this `USER`")
	f.StringVar(&s.PrivateKey, "private-key", "", "log in with the key in this `FILE`")
	f.IntVarP(&s.Timeout, "timeout", "T", 0, "give up on a silent host after these `SECONDS` (default 10)")
	f.StringVar(&s.SSHCommonArgs, "ssh-common-args", "", "`OPTIONS` as ssh takes them, such as -J bastion")
	f.StringVar(&s.SSHExtraArgs, "ssh-extra-args", "", "more `OPTIONS` as ssh takes them")
	f.StringVar(&s.unused, "sftp-extra-args", "", "`OPTIONS` for sftp, which is not used")
	f.StringVar(&s.unused, "scp-extra-args", "", "`OPTIONS` for scp, which is not used")
	f.BoolVarP(&s.Become, "become", "b", false, "run tasks as another user")
	f.StringVar(&s.BecomeMethod, "become-method", "", "`sudo`, su or doas")
	f.StringVar(&s.BecomeUser, "become-user", "", "become this `USER` (default root)")
	s.declarePasswords(command)
	s.complete(command)
}

func (s *settings) declareSources(command *cobra.Command) {
	f := command.Flags()
	f.StringArrayVarP(&s.Inventory, "inventory", "i", nil, "an inventory `SOURCE`: a file, a directory, a script, or hosts with commas")
	f.StringArrayVarP(&s.ExtraVars, extraVarsFlag, "e", nil, "`VARS` that outrank the playbook's: NAME=VALUE, YAML or @FILE")
}

// declareTasks has the flags that only a playbook has a use for.
func (s *settings) declareTasks(command *cobra.Command) {
	f := command.Flags()
	f.StringArrayVarP(&s.Tags, "tags", "t", nil, "only the tasks with these `TAGS`")
	f.StringArrayVar(&s.SkipTags, "skip-tags", nil, "leave out the tasks with these `TAGS`")
	f.StringVar(&s.StartAtTask, "start-at-task", "", "begin at the task of this `NAME`")
	f.BoolVar(&s.ForceHandlers, "force-handlers", false, "run handlers on failed hosts too")
	f.BoolVar(&s.list.Tasks, "list-tasks", false, "list the tasks, and run nothing")
	f.BoolVar(&s.list.Tags, "list-tags", false, "list the tags, and run nothing")
	f.BoolVar(&s.syntaxCheck, "syntax-check", false, "read the playbook, and run nothing")
}

func (s *settings) declareUI(command *cobra.Command) {
	command.Flags().StringVar(&s.ui, "ui", "auto", "auto, tui, plain or json; auto is the grid on a terminal and plain otherwise")
}

func (s *settings) declareForks(command *cobra.Command) {
	command.Flags().IntVarP(&s.Forks, "forks", "f", 0, "work on `N` hosts at once (default 5)")
}

func (s *settings) declarePasswords(command *cobra.Command) {
	f := command.Flags()
	f.BoolVarP(&s.AskPassword, "ask-pass", "k", false, "ask for the login password")
	f.StringVar(&s.PasswordFile, "connection-password-file", "", "read the login password from this `FILE`")
	f.BoolVarP(&s.AskBecomePassword, "ask-become-pass", "K", false, "ask for the become password")
	f.StringVar(&s.BecomePasswordFile, "become-password-file", "", "read the become password from this `FILE`")
	s.declareVault(command)
}

func (s *settings) declareDebugger(command *cobra.Command) {
	f := command.Flags()
	f.BoolVar(&s.Step, "step", false, "start paused before the first task")
	f.StringArrayVar(&s.Breaks, "break", nil, "stop at this `SPEC`: FILE:LINE, a task's name, failed, rescued, changed, unreachable, delegated, hazard or 'set VAR', and maybe 'if EXPR'")
	f.StringVar(&s.commands, "commands", "", "read debugger commands at stops from this `FILE`; - is standard input")
	f.BoolVar(&s.Review, "review", false, "stop before each task that would change a host, to approve or skip it")
	f.BoolVar(&s.Exclusive, "exclusive", false, "fail a host, before changing it, if another run is at work there")
	f.BoolVar(&s.detach, "detach", false, "start the run in the background, print its number, and return")
	f.DurationVar(&s.Wait, "wait", 0, "at a stop with nobody there, wait this `DURATION`, such as 30m, for someone to attach")
	s.recorder.declare(command)
}

func onTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func hasScreen() bool {
	return onTerminal(os.Stdin) && onTerminal(os.Stdout) && os.Getenv("TERM") != "dumb"
}

func (s *settings) runsNothing() bool { return s.list != runner.Listing{} || s.syntaxCheck }

// resolve checks the flags against each other, and settles --ui auto.
func (s *settings) resolve(command *cobra.Command, _ []string) error {
	s.line = lineOf(command)
	listing := s.runsNothing()
	if s.ui == "auto" {
		s.ui = "plain"
		isOneLine := s.AdHoc != nil && s.AdHoc.OneLine
		if hasScreen() && s.commands == "" && !listing && !s.detach && !isOneLine {
			s.ui = "tui"
		}
	}
	command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.String() == "" {
			s.EmptyFlags = append(s.EmptyFlags, "--"+flag.Name)
		}
	})
	var err error
	switch {
	case slices.Contains(s.EmptyFlags, "--start-at-task"):
		err = errors.New("--start-at-task is empty; name a task, or leave the flag out")
	case !slices.Contains([]string{"tui", "plain", "json"}, s.ui):
		err = fmt.Errorf("--ui is one of auto, tui, plain and json, not '%s'", s.ui)
	case s.ui == "tui" && s.commands != "":
		err = errors.New("--commands is for --ui plain or json; in the grid, type commands after ':'")
	case s.ui != "plain" && listing:
		err = errors.New("--list-hosts, --list-tasks, --list-tags and --syntax-check print plain text; leave out --ui")
	case s.ui == "tui" && (!onTerminal(os.Stdin) || !onTerminal(os.Stdout)):
		err = errors.New("--ui tui needs a terminal; use --ui plain or json")
	case s.detach && (s.ui != "plain" || s.commands != "" || listing):
		err = errors.New("--detach prints only the run's number; give --ui and --commands to 'playhead attach'")
	case s.Wait < 0:
		err = errors.New("--wait cannot be negative")
	case s.recorder.off && s.recorder.file != "":
		err = errors.New("give --record or --no-record, not both")
	case command.Flags().Changed("forks") && s.Forks < 1:
		err = errors.New("--forks must be at least 1")
	}
	if err != nil {
		return usageError{err}
	}
	if s.unused != "" {
		fmt.Fprintln(os.Stderr, "[WARNING]: --sftp-extra-args and --scp-extra-args have no effect: files travel over the agent's own channel")
	}
	if s.asAnsible {
		s.ConfirmEach, s.Step = s.Step, false
	}
	s.Interactive = onTerminal(os.Stdin) && s.commands != "-"
	return nil
}
