package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"playhead/cmd/playhead/internal/live"
	"playhead/cmd/playhead/internal/recording"
	"playhead/cmd/playhead/internal/report"
	"playhead/runner/event"
	"playhead/tui"
)

func runsCommand() *cobra.Command {
	var s settings
	command := &cobra.Command{
		Use:     "runs",
		Short:   "List running, paused and past runs",
		Long:    "List running, paused and past runs, the newest first. On a terminal, pick one to open, attach to, resume or compare.",
		Example: "  playhead runs\n  playhead runs --ui json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError{errors.New("runs takes no argument; open one with 'playhead replay RUN'")}
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if err := s.resolve(command); err != nil {
				return err
			}
			runs, err := listRuns(command.Context())
			switch {
			case err != nil:
				return err
			case s.ui == "json":
				return printRunsAsJSON(runs)
			case s.ui == "plain" || len(runs) == 0:
				return printRuns(runs)
			}
			return pickRun(runs)
		},
	}
	command.Flags().StringVar(&s.ui, "ui", "auto", "auto, tui, plain or json; auto is a picker on a terminal and plain otherwise")
	return command
}

// runState is the word for how a run stands.
type runState string

const (
	runGoing   runState = "running"
	runPaused  runState = "paused"
	runOK      runState = "ok"
	runFailed  runState = "failed"
	runStopped runState = "stopped"
	runCutOff  runState = "cut off"
)

var standings = map[runState]tui.Standing{
	runGoing: tui.Going, runPaused: tui.Waiting, runOK: tui.Succeeded, runFailed: tui.Failed, runStopped: tui.Unfinished, runCutOff: tui.Unfinished,
}

// listedRun is one line of `playhead runs --ui json`.
type listedRun struct {
	Number    int           `json:"number"`
	Time      time.Time     `json:"time"`
	State     runState      `json:"state"`
	Exit      *int          `json:"exit,omitempty"`
	Resumable bool          `json:"resumable"`
	Dir       string        `json:"dir"`
	Playbooks []string      `json:"playbooks"`
	Inventory []string      `json:"inventory,omitempty"`
	Limit     string        `json:"limit,omitempty"`
	Tags      []string      `json:"tags,omitempty"`
	SkipTags  []string      `json:"skip_tags,omitempty"`
	Check     bool          `json:"check"`
	Commit    string        `json:"commit,omitempty"`
	Duration  time.Duration `json:"duration_ns"`
	Hosts     hostCounts    `json:"hosts"`
	File      string        `json:"file,omitempty"`
}

// hostCounts counts each host of the recap once, by the worst that happened to it.
type hostCounts struct {
	OK          int `json:"ok"`
	Changed     int `json:"changed"`
	Failed      int `json:"failed"`
	Unreachable int `json:"unreachable"`
}

func listRuns(ctx context.Context) ([]listedRun, error) {
	entries, err := recording.List()
	var runs []listedRun
	for _, entry := range entries {
		if s, err := recording.Summarize(entry.Path); err == nil {
			runs = append(runs, describe(entry, s))
		}
	}
	for _, going := range live.List(ctx) {
		i := slices.IndexFunc(runs, func(run listedRun) bool { return run.Number == going.Number })
		if i < 0 { // it is not recorded
			i, runs = len(runs), append(runs, listedRun{})
		}
		run := &runs[i]
		if run.Playbooks == nil { // a recording lags behind its run
			*run = describe(recording.Entry{Number: going.Number, Path: run.File}, recording.Summary{Run: going.Run, Began: going.Began})
		}
		run.State, run.Exit, run.Resumable, run.Duration = runGoing, nil, false, time.Since(going.Began)
		if going.Paused {
			run.State = runPaused
		}
	}
	slices.SortFunc(runs, func(a, b listedRun) int { return b.Number - a.Number })
	return runs, err
}

func describe(entry recording.Entry, s recording.Summary) listedRun {
	var playbooks []string
	for _, path := range s.Playbooks {
		playbooks = append(playbooks, strings.TrimPrefix(path, s.Dir+"/"))
	}
	run := listedRun{
		Number: entry.Number, Time: s.Began, Exit: s.Exit, Dir: s.Folder, Playbooks: playbooks, Inventory: s.Inventory, Limit: s.Limit,
		Tags: s.Tags, SkipTags: s.SkipTags, Check: s.Check, Commit: s.Commit, Duration: max(0, s.Latest.Sub(s.Began)), File: entry.Path,
	}
	switch {
	case s.Exit == nil && s.Running:
		run.State, run.Duration = runGoing, time.Since(s.Began)
	case s.Exit == nil:
		run.State = runCutOff
	default:
		run.State = cmp.Or(map[int]runState{event.ExitOK: runOK, event.ExitStopped: runStopped}[*s.Exit], runFailed)
	}
	if journal, err := recording.JournalPath(entry.Number); err == nil && run.State != runGoing {
		_, err := os.Stat(journal)
		run.Resumable = err == nil
	}
	for _, t := range s.Recap {
		switch {
		case t.Unreachable > 0:
			run.Hosts.Unreachable++
		case t.Failed > 0:
			run.Hosts.Failed++
		case t.Changed > 0:
			run.Hosts.Changed++
		default:
			run.Hosts.OK++
		}
	}
	return run
}

var runHeadings = []string{"RUN", "STATE", "BEGAN", "TOOK", "PLAYBOOK", "HOSTS", "COMMIT", "FOLDER"}

func (r listedRun) columns() []string {
	const shortCommit = 7
	what := strings.Join(r.Playbooks, " ")
	if r.Check {
		what += " --check"
	}
	for _, flag := range [][2]string{{"-i", strings.Join(r.Inventory, " -i ")}, {"-l", r.Limit}, {"-t", strings.Join(r.Tags, ",")}, {"--skip-tags", strings.Join(r.SkipTags, ",")}} {
		if flag[1] != "" {
			what += " " + flag[0] + " " + flag[1]
		}
	}
	var hosts []string
	for i, n := range []int{r.Hosts.Failed, r.Hosts.Unreachable, r.Hosts.Changed, r.Hosts.OK} {
		if n > 0 {
			hosts = append(hosts, fmt.Sprint(n, " ", []string{"failed", "unreachable", "changed", "ok"}[i]))
		}
	}
	dir := r.Dir
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir+"/", home+"/") {
		dir = "~" + strings.TrimPrefix(dir, home)
	}
	return []string{
		strconv.Itoa(r.Number), string(r.State), r.Time.Local().Format("2006-01-02 15:04"), r.Duration.Round(time.Second).String(),
		what, cmp.Or(strings.Join(hosts, ", "), "-"), cmp.Or(r.Commit[:min(len(r.Commit), shortCommit)], "-"), dir,
	}
}

func printRuns(runs []listedRun) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(runHeadings, "\t"))
	for _, run := range runs {
		fmt.Fprintln(table, report.Harmless(strings.ReplaceAll(strings.Join(run.columns(), "\t"), "\n", " ")))
	}
	return table.Flush()
}

func printRunsAsJSON(runs []listedRun) error {
	for _, run := range runs {
		if err := report.WriteLine(os.Stdout, run); err != nil {
			return err
		}
	}
	return nil
}

// pickRun comes back to the list after a look at a past run.
func pickRun(runs []listedRun) error {
	commands := map[tui.Action]string{tui.Open: "replay", tui.Attach: "attach", tui.Resume: "resume", tui.Diff: "diff"}
	var listed []tui.Listed
	for _, run := range runs {
		listed = append(listed, tui.Listed{Number: run.Number, Standing: standings[run.State], Resumable: run.Resumable, Columns: run.columns()})
	}
	for at := 0; ; {
		picked, err := tui.Pick(runHeadings, listed, at, os.Stdout)
		if err != nil || picked.Action == tui.Leave {
			return err
		}
		args := []string{commands[picked.Action]}
		for _, number := range picked.Runs {
			args, at = append(args, strconv.Itoa(number)), number
		}
		if status := execute("playhead", args); picked.Action != tui.Open || status != 0 {
			return exitStatus(status)
		}
	}
}
