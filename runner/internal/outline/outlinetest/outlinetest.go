// Package outlinetest loads a small project with the parts of a run that contact no host, for the tests of the core's packages.
package outlinetest

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"playhead/inventory"
	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Project is the playbook play.yml, on the hosts a, b and c.
type Project struct {
	Dir      string
	Config   *config.Config
	Stream   *emit.Stream
	Store    *vars.Store
	Ledger   *ledger.Ledger
	Life     *lifetime.Run
	Router   *route.Router
	Outline  *outline.Outline
	Preparer *turn.Preparer

	t *testing.T
}

// Load takes the playbook's text, which other files may follow as in a txtar archive.
func Load(t *testing.T, text string) *Project {
	t.Helper()
	dir, vault := t.TempDir(), templating.NewVault()
	check(t, txtar.Write(txtar.Parse([]byte("-- hosts --\na\nb\nc\n-- play.yml --\n"+text)), dir))
	hosts, err := inventory.Load([]string{filepath.Join(dir, "hosts")}, inventory.Options{})
	check(t, err)
	p := &Project{
		Dir: dir, Config: config.Defaults(), Stream: emit.New(dir, vault, false), Store: &vars.Store{InjectFacts: true},
		Life: lifetime.New(t.Context()), t: t,
	}
	p.Store.SetInventory(hosts)
	p.Ledger = ledger.New(p.Store, p.Stream, nil, nil)
	p.Router = &route.Router{Store: p.Store, Config: p.Config, Stream: p.Stream, Plugins: noPlugins{}}
	p.Preparer = turn.NewPreparer(p.Router, modules{}, turn.Options{})

	loader := (&playbook.Loader{
		MetaActions: schedule.MetaTraits(), Resolve: modules{}.Resolve, ModuleNames: func() []string { return nil },
		Enter: func(string) {}, Render: asWritten, Preview: asWritten,
	}).Quiet()
	book, err := loader.Load(filepath.Join(dir, "play.yml"))
	check(t, err)
	options := outline.Options{Playbooks: []*playbook.Playbook{book}, Tags: outline.Tags{Only: []string{"all"}}}
	p.Outline = outline.New(p.Config, p.Stream, p.Store, loader, p.Ledger, templating.Env{Context: t.Context(), Vault: vault}, options)
	return p
}

// Tasks is Load for one play on all hosts, which gathers no facts.
func Tasks(t *testing.T, tasks string) *Project {
	t.Helper()
	return Load(t, "- hosts: all\n  gather_facts: false\n  tasks:"+tasks)
}

// Walk takes a performer through the playbook.
func (p *Project) Walk(performer schedule.Performer, predicts bool) schedule.Result {
	scheduler := &schedule.Scheduler{Performer: performer, Predicts: predicts, Config: p.Config, Stream: p.Stream, Ledger: p.Ledger, Life: p.Life}
	return scheduler.Playbook(p.Outline.Plays()[0])
}

// FirstBatch begins the first play.
func (p *Project) FirstBatch() *outline.Batch {
	p.t.Helper()
	if b := p.Outline.Current(); b != nil {
		return b
	}
	play, err := p.Outline.Open(p.Outline.Plays()[0][0])
	check(p.t, err)
	check(p.t, play.Decide())
	b, err := play.Begin(1)
	check(p.t, err)
	return b
}

// Task readies the task of a name for one host.
func (p *Project) Task(name, host string) *turn.HostTask {
	p.t.Helper()
	steps := p.FirstBatch().InOrder()
	i := slices.IndexFunc(steps, func(s *outline.Step) bool { return s.Title() == name })
	if i < 0 {
		p.t.Fatalf("no task is named %q", name)
	}
	h := p.Ledger.Host(host)
	task, err := p.Preparer.Task(p.t.Context(), steps[i], []*ledger.Host{h})
	check(p.t, err)
	return task.For(h)
}

// Events ends the log, and gives all that was sent.
func (p *Project) Events() (events []event.Event) {
	p.Stream.Log.Close()
	for e := range p.Stream.Log.Subscribe(context.Background(), emit.Everyone) {
		events = append(events, e)
	}
	return events
}

// modules takes every name for a native module's.
type modules struct{}

func (modules) Resolve(name string, _ *playbook.Node) (playbook.Module, error) {
	return playbook.Module{Name: name, Hostless: control.Has(name)}, nil
}
func (modules) InGroup(playbook.Module, string) (bool, error) { return false, nil }
func (modules) Secret(playbook.Module, string) bool           { return false }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type noPlugins struct{ route.Plugins }

func (noPlugins) HasConnection(string) bool { return false }
func (noPlugins) HasBecome(string) bool     { return false }

func asWritten(v any, _ *playbook.Node) (any, error) { return v, nil }
