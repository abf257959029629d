package event

import "strconv"

// Run describes the whole run, and the settings that shape its plain output.
type Run struct {
	Playbooks   []string `json:"playbooks"`
	Dir         string   `json:"dir"`                // the working directory; files under it are named relative to it
	AdHoc       bool     `json:"ad_hoc,omitempty"`   // it is one module, from `playhead exec`
	OneLine     bool     `json:"one_line,omitempty"` // and each host's answer is printed on one line
	Plan        bool     `json:"plan,omitempty"`
	Check       bool     `json:"check,omitempty"`
	Verbosity   int      `json:"verbosity,omitempty"`
	HideSkipped bool     `json:"hide_skipped,omitempty"`
	HideOK      bool     `json:"hide_ok,omitempty"`

	Number int `json:"number,omitempty"` // among the runs that are kept
	// WorkDir is where it was started, which for the demo is not Dir.
	WorkDir   string   `json:"folder,omitempty"`
	Undoes    int      `json:"undoes,omitempty"` // the number of the run that this one takes back
	Resumed   bool     `json:"resumed,omitempty"`
	Inventory []string `json:"inventory,omitempty"`
	Limit     string   `json:"limit,omitempty"`
	Tags      []string `json:"tags,omitempty"`
	SkipTags  []string `json:"skip_tags,omitempty"`
	Diff      bool     `json:"diff,omitempty"`
	Style     Style    `json:"style,omitzero"`
}

// Key identifies a play or a step by its names: those of its playbook, play, roles, includes and blocks, and its own.
// It is the same in every batch and every run, whatever the tags, and whatever was added around it.
type Key string

// StepKey is a step in one batch, written KEY.BATCH.
type StepKey string

// In gives the step's key in a batch.
func (k Key) In(batch int) StepKey { return StepKey(string(k) + "." + strconv.Itoa(batch)) }

// Play is one batch of a play. A play without serial has one batch; one that matches no host has no Hosts.
type Play struct {
	Name     string   `json:"name"`
	Playbook string   `json:"playbook"`
	Pos      Pos      `json:"pos,omitzero"`
	Strategy string   `json:"strategy"`
	Batch    int      `json:"batch"` // from 1
	Batches  int      `json:"batches"`
	Hosts    []string `json:"hosts"`         // in the order of the play
	Out      []string `json:"out,omitempty"` // those of Hosts that failed earlier, and do nothing

	Groups map[string][]string `json:"groups,omitempty"` // each host's, as the batch begins

	Number int `json:"number,omitempty"` // among the run's plays, from 1
	Plays  int `json:"plays,omitempty"`

	Key   Key      `json:"key,omitempty"`
	All   []string `json:"all,omitempty"`   // in the first of several batches: the hosts of them all, in order
	Sizes []int    `json:"sizes,omitempty"` // and how many each has
}

// RowKind says what a row of the grid stands for.
type RowKind string

// Hosts have cells in the rows of a task, a handler and an include. The other kinds only hold rows.
const (
	RowTask     RowKind = "task"
	RowHandler  RowKind = "handler"
	RowInclude  RowKind = "include"  // a task, which gains one RowIncluded for each file, role or item
	RowIncluded RowKind = "included" // what an include brought in
	RowRole     RowKind = "role"
	RowImport   RowKind = "import"
	RowBlock    RowKind = "block"
	RowRescue   RowKind = "rescue" // inside its block, after the block's own tasks
	RowAlways   RowKind = "always"
	RowFlush    RowKind = "flush" // a place where handlers run; it gains a row for each one that does
)

// Row is one line of a play's outline. IDs are unique in the run, so each batch has rows of its own. A row
// with a new ID comes after the rows that its parent already has; one with a known ID replaces that row.
type Row struct {
	ID      int      `json:"id"`
	Parent  int      `json:"parent,omitempty"` // 0 at the top of the play
	Key     Key      `json:"key,omitempty"`
	Kind    RowKind  `json:"kind"`
	Does    string   `json:"does,omitempty"` // of a task with no name: its module and main argument, as written
	Name    string   `json:"name"`           // as written, without its role; the task event has it rendered
	Module  string   `json:"module,omitempty"`
	Role    string   `json:"role,omitempty"`
	Tags    []string `json:"tags,omitempty"`
	Pos     Pos      `json:"pos,omitzero"`
	EndLine int      `json:"end_line,omitempty"`
	RunOnce bool     `json:"run_once,omitempty"`
	Foreign bool     `json:"foreign,omitempty"` // the module is not native: it needs Ansible or comes from library/
}
