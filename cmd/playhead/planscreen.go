package main

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/shlex"
	"playhead/runner/steer"
	"playhead/tui"
)

// showPlan shows the plan in the grid. If the operator starts a run from it, that command is the error.
func (s *settings) showPlan(flags flagValues, strict bool) error {
	s.Passwords = &runner.Passwords{}
	s.Linger = true
	p := planner{options: s.Options, flags: flags}
	given := tui.Choices{Limit: s.Limit, Tags: splitTags(s.Tags), SkipTags: splitTags(s.SkipTags), StartAt: s.StartAtTask, ExtraVars: s.ExtraVars, Gather: s.Gather}
	for name, isOn := range switchesOf(&s.Options) {
		if *isOn {
			given.Switches = append(given.Switches, name)
		}
	}
	launch, err := tui.Plan(p, given, s.line.fromScreen, os.Stdout)
	switch {
	case err != nil:
		return err
	case launch.BySignal:
		return signalled(event.ExitStopped)
	case launch.Mode != tui.NoRun:
		return nextCommand{args: commandArguments("run", p.flagsFor(launch.Choices, launch.Mode), s.Playbooks), fromScreen: true}
	case launch.Exit == event.ExitOK && strict && launch.Hazards > 0:
		return exitError
	}
	return exitStatus(launch.Exit)
}

// splitTags keeps an empty tag, which chooses no task where no tag would choose all.
func splitTags(values []string) (tags []string) {
	for _, value := range values {
		for tag := range strings.SplitSeq(value, ",") {
			tags = append(tags, strings.TrimSpace(tag))
		}
	}
	return tags
}

// planner implements tui.Planner.
type planner struct {
	options runner.Options
	flags   flagValues // as the command was given them
}

func (p planner) Start(ctx context.Context, c tui.Choices) (steer.Handle, error) {
	o := p.options
	o.Limit = c.Limit
	o.Tags, o.SkipTags = c.Tags, c.SkipTags
	o.StartAtTask = c.StartAt
	o.ExtraVars = c.ExtraVars
	o.Gather = c.Gather
	for name, isOn := range switchesOf(&o) {
		*isOn = slices.Contains(c.Switches, name)
	}
	run, err := runner.Start(ctx, o)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, run.Release)
	return run, nil
}

// switchesOf gives, by a flag's long name, each option that can be turned on and off in a plan.
func switchesOf(o *runner.Options) map[string]*bool {
	return map[string]*bool{
		"ask-vault-pass": &o.AskVaultPassword, "ask-become-pass": &o.AskBecomePassword, "ask-pass": &o.AskPassword,
		"become": &o.Become, "diff": &o.Diff, "force-handlers": &o.ForceHandlers,
	}
}

func (p planner) Switches() (all []tui.Switch) {
	flags := runCommand().Flags()
	for _, name := range slices.Sorted(maps.Keys(switchesOf(&p.options))) {
		all = append(all, tui.Switch{Name: name, Help: flags.Lookup(name).Usage})
	}
	return all
}

func (planner) Mask(extraVars string) string { return runner.MaskPasswords(extraVars) }

func (p planner) CommandLine(c tui.Choices, mode tui.Mode) string {
	flags := p.flagsFor(c, mode)
	flags[extraVarsFlag] = lists.Map(c.ExtraVars, p.Mask)
	return "playhead " + shlex.Join(commandArguments("run", flags, p.options.Playbooks)...)
}

var modeFlags = map[tui.Mode]string{tui.Check: "check", tui.Review: "review", tui.Step: "step"}

func (p planner) flagsFor(c tui.Choices, mode tui.Mode) flagValues {
	flags := maps.Clone(p.flags)
	set := func(name string, values ...string) {
		flags[name] = nil
		if len(values) > 0 {
			flags[name] = []string{strings.Join(values, ",")}
		}
	}
	set("tags", c.Tags...)
	set("skip-tags", c.SkipTags...)
	for name, value := range map[string]string{"limit": c.Limit, "start-at-task": c.StartAt} {
		delete(flags, name)
		if value != "" {
			set(name, value)
		}
	}
	for name := range switchesOf(&p.options) {
		delete(flags, name)
	}
	for _, name := range c.Switches {
		set(name, "true")
	}
	flags[extraVarsFlag] = c.ExtraVars
	flags["break"] = c.Breaks
	if mode == tui.Run {
		delete(flags, "check")
	}
	if name := modeFlags[mode]; name != "" {
		set(name, "true")
	}
	return flags
}
