// Package varstest loads a small project for tests, and gives a host's variables at any of its tasks without running one.
package varstest

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"playhead/inventory"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Project is the first play of site.yml, with the inventory in hosts.
type Project struct {
	Store *vars.Store
	Env   *templating.Env

	t    *testing.T
	play *playbook.Play
	vars *vars.Play
}

// Load reads a project from a txtar archive.
func Load(t *testing.T, archive string) *Project {
	t.Helper()
	return LoadWith(t, archive, inventory.Options{})
}

// LoadWith is Load with settings.
func LoadWith(t *testing.T, archive string, options inventory.Options) *Project {
	t.Helper()
	dir := t.TempDir()
	check(t, txtar.Write(txtar.Parse([]byte(archive)), dir))
	hosts, err := inventory.Load([]string{filepath.Join(dir, "hosts")}, options)
	check(t, err)
	loader := (&playbook.Loader{
		Resolve:     func(name string, _ *playbook.Node) (playbook.Module, error) { return playbook.Module{Name: name}, nil },
		ModuleNames: func() []string { return nil },
		Enter:       func(string) {},
		Render:      func(v any, _ *playbook.Node) (any, error) { return v, nil },
	}).Quiet()
	book, err := loader.Load(filepath.Join(dir, "site.yml"))
	check(t, err)

	p := &Project{Store: &vars.Store{InjectFacts: true, Merge: options.Merge}, Env: &templating.Env{Context: t.Context()}, t: t, play: book.Plays[0]}
	p.Store.SetInventory(hosts)
	p.vars = p.Store.Play(p.play, loader, *p.Env, nil)
	return p
}

// Task finds a task by its name.
func (p *Project) Task(name string) *playbook.Node {
	p.t.Helper()
	for n := range playbook.Walk(p.play.Nodes()) {
		if n.Name != nil && n.Title() == name {
			return n
		}
	}
	p.t.Fatalf("no task is named %q", name)
	return nil
}

// Scope gives a host's variables at a task.
func (p *Project) Scope(task, host string) *vars.Scope {
	p.t.Helper()
	scope, err := p.vars.Frame(p.Task(task)).Scope(p.Store.Host(host))
	check(p.t, err)
	return scope
}

// Render fills in a template, and gives the result as text.
func (p *Project) Render(template string, scope *vars.Scope) string {
	p.t.Helper()
	v, err := p.Env.Render(templating.Trust(template, templating.Pos{}), scope)
	check(p.t, err)
	return templating.Str(v)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
