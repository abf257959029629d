// Package foresee looks at tasks that have not run: for the dashed arrows, for hazards, for a plan, and for what must
// be refused before any host is changed.
//
// It is given a turn.Looker and nothing that reaches a host, so it can prepare a turn but cannot execute one, and no
// template that it renders runs a lookup or a plugin.
package foresee

import (
	"sync"
	"sync/atomic"

	"playhead/runner/internal/forks"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
)

// Plugins knows which of a task's templates need the operator's Ansible.
type Plugins interface {
	// CheckPlugins fails if they need an Ansible that is missing.
	CheckPlugins(*playbook.Node) error
	// AnnouncePlugins names what they need.
	AnnouncePlugins(*playbook.Node)
}

// Seer looks ahead in one run. It is safe for concurrent use.
type Seer struct {
	project *outline.Outline
	looker  turn.Previewer
	watcher *hazard.Watcher
	plugins Plugins
	forks   *forks.Limit

	forecasts atomic.Bool

	mu       sync.Mutex // guards the rest, and is held while forecasts are made
	batch    *outline.Batch
	progress map[*outline.Step]*progress
	unsure   map[*outline.Step]bool // the coming steps whose forecasts wait for a value

	tags   sync.Map // one of --tags → tagUse
	crowds sync.Map // *outline.Play → func() bool: whether two of its hosts are one machine
}

// New starts a seer, which sends no forecasts until it is told to.
func New(project *outline.Outline, looker turn.Previewer, watcher *hazard.Watcher, plugins Plugins, limit *forks.Limit) *Seer {
	return &Seer{project: project, looker: looker, watcher: watcher, plugins: plugins, forks: limit}
}

// look readies a step for the hosts that are still in the play. It may give nil.
func (s *Seer) look(step *outline.Step, hosts []*ledger.Host) *turn.Task {
	hosts = ledger.Only(hosts, (*ledger.Host).Listed)
	if len(hosts) == 0 {
		return nil
	}
	t, _ := s.looker.Task(step, hosts) // the task itself reports a file that cannot be read
	if t == nil {
		return nil
	}
	env := *t.Env
	env.Terse, t.Env = true, &env
	if step.Batch.Play.Strategy.Independent() {
		t.Once = ledger.ForEach
	}
	return t
}
