package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/lib/lists"
	"playhead/tui"
)

// showGrid shows a live run until the operator leaves. If they asked for another command, that is the error.
func (s *settings) showGrid(run tui.Live) error {
	run.Repeatable = s.line.start != nil
	run.FromScreen = s.line.fromScreen
	ending, err := tui.Steer(run, os.Stdout)
	if err != nil {
		return err
	}
	if ending.Next == tui.Detached {
		fmt.Println("The run goes on. To come back: playhead attach", s.Number)
	}
	return s.afterScreen(ending)
}

// afterScreen gives the command that is to follow a run's screen, or else the run's status.
func (s *settings) afterScreen(ending tui.Ending) error {
	next := nextCommand{start: s.line.start, fromScreen: true}
	switch {
	case ending.BySignal:
		return signalled(ending.Exit)
	case ending.Attach != "":
		next = nextCommand{args: []string{"attach", ending.Attach}, fromScreen: true}
	case ending.Next == tui.Retried:
		next.args = s.line.args
	case ending.Next == tui.Resumed:
		next.args = append([]string{"resume", strconv.Itoa(s.Number)}, breakFlags(ending.Breaks)...)
		if ending.Step {
			next.args = append(next.args, "--step")
		}
	case ending.Next == tui.Undone:
		next.args, next.start = []string{"undo", strconv.Itoa(s.Number)}, nil
	case ending.Next == tui.Again:
		next.args = repeated(s.line.start, ending)
	case ending.Next == tui.ForReal:
		next.start = withFlags(s.line.args, "--check=false")
		next.args = repeated(next.start, ending)
	default:
		return exitStatus(ending.Exit)
	}
	return next
}

func breakFlags(specs []string) []string {
	return lists.Map(specs, func(spec string) string { return "--break=" + spec })
}

// repeated gives a run's command line with the breakpoints as they stood, and with the hosts that were asked for.
func repeated(start []string, ending tui.Ending) []string {
	end := endOfFlags(start)
	var kept []string
	for i := 0; i < end; i++ {
		switch name, _, hasValue := strings.Cut(start[i], "="); {
		case name == "--break" && !hasValue:
			i++
		case name != "--break" && name != "--step":
			kept = append(kept, start[i])
		}
	}
	flags := breakFlags(ending.Breaks)
	if ending.Hosts != nil {
		flags = append(flags, "--limit="+strings.Join(ending.Hosts, ","))
	}
	return slices.Concat(kept, flags, start[end:])
}

func endOfFlags(args []string) int { return slices.Index(append(slices.Clip(args), "--"), "--") }

func withFlags(args []string, flags ...string) []string {
	return slices.Insert(slices.Clone(args), endOfFlags(args), flags...)
}
