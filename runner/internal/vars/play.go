package vars

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Play is the variables that last for one play.
type Play struct {
	store  *Store
	play   *playbook.Play
	loader *playbook.Loader
	env    templating.Env
	magic  func(name string) (any, bool)

	// Prompted is what vars_prompt asked for.
	Prompted *templating.Dict

	public atomic.Pointer[publicRoles]

	mu       sync.Mutex
	included []*playbook.Role
	files    map[*Host]loadedFiles // under nil, for no host
	rechecks int64                 // how often DoubtFiles was called
	fresh    map[string]bool       // the paths that have been read since DoubtFiles
}

type loadedFiles struct {
	rechecks, version int64
	layers            []Layer
}

// Play starts the variables of a play. magic answers for its name and its lists of hosts, and may be nil.
func (s *Store) Play(play *playbook.Play, loader *playbook.Loader, env templating.Env, magic func(name string) (any, bool)) *Play {
	env.SearchPath = []string{play.Dir}
	return &Play{
		store: s, play: play, loader: loader, env: env, magic: magic, Prompted: templating.NewDict(),
		files: map[*Host]loadedFiles{}, fresh: map[string]bool{},
	}
}

// Enter makes this the play whose directory hostvars gives as playbook_dir.
func (p *Play) Enter() {
	p.store.playDir.Store(&p.play.Dir)
}

// AddRoles makes included roles part of the play.
func (p *Play) AddRoles(roles []*playbook.Role) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.included = append(p.included, roles...)
}

// ForgetAddedRoles undoes AddRoles.
func (p *Play) ForgetAddedRoles() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.included != nil {
		p.included = nil
		p.public.Store(nil)
	}
}

func (p *Play) roles() []*playbook.Role {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Concat(p.play.Roles, p.included)
}

// RecheckFiles has vars_files looked at again, as Ansible does for every task: the last one may have written them.
func (p *Play) RecheckFiles() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rechecks++
	clear(p.fresh)
}

func (p *Play) readVars(path string, pos templating.Pos) (*templating.Dict, error) {
	p.mu.Lock()
	if !p.fresh[path] {
		p.fresh[path] = true
		p.loader.ForgetIfChanged(path)
	}
	p.mu.Unlock()
	return p.loader.VarsFile(path, p.play.Root, pos)
}

// errFileUnknown says that a preview cannot tell yet which of vars_files applies.
var errFileUnknown = errors.New("the file is not known yet")

// varsFiles loads the play's vars_files for a scope's host. A name may use the inventory, facts and the
// files before it, so they are looked at again whenever the host has learned something.
func (p *Play) varsFiles(of *Scope, preview bool) ([]Layer, error) {
	written, pos := p.play.Option("vars_files")
	if written == nil {
		return nil, nil
	}
	var key *Host
	var version int64
	if of.host != nil && hasTemplate(written) {
		key, version = of.host, of.host.version.Load()
	}
	p.mu.Lock()
	known, ok := p.files[key]
	doubts := p.rechecks
	p.mu.Unlock()
	if ok && known.version == version && known.rechecks == doubts {
		return known.layers, nil
	}
	s := *of // gains each file as it is read
	s.namesFile = true
	env := p.env
	env.NoEffects = env.NoEffects || preview
	var unknown error
	for _, choices := range playbook.List(written) {
		path, undecided := findFile(&env, playbook.List(choices), &s)
		if preview && errors.Is(undecided, templating.ErrEffect) {
			return known.layers, nil // as the last task found them
		}
		switch {
		case preview && undecided != nil:
			unknown = errFileUnknown
		case preview || path != "":
		case undecided == nil:
			p.loader.Notice(pos, "vars_files names "+templating.Repr(choices)+", and there is no such file; it is left out")
		case of.host == nil || of.frame.node.OpensPlay(): // facts may yet name it
		case of.host.Gathered():
			return nil, &lifetime.Fatal{Err: undecided, Exit: event.ExitError}
		default:
			p.loader.Notice(pos, "vars_files leaves out "+templating.Repr(choices)+" while a variable in it is undefined; it sees facts, but not set_fact")
		}
		if path == "" {
			continue
		}
		vars, err := p.readVars(path, pos)
		if err != nil {
			return nil, err
		}
		s.files = append(s.files, Layer{"vars_files", vars})
	}
	if preview && len(s.files) < len(playbook.List(written)) {
		return s.files, unknown // the task itself is to say what is missing
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.files[key] = loadedFiles{doubts, version, s.files}
	return s.files, nil
}

// findFile gives the first of the choices that exists. A name that needs a fact waits until there is one.
func findFile(env *templating.Env, choices []any, s *Scope) (path string, undecided error) {
	for _, choice := range choices {
		name, err := env.Render(choice, s)
		if err != nil {
			return "", err
		}
		for _, name := range playbook.List(name) {
			if path, err := env.FindFile("vars", templating.Str(name)); err == nil {
				return path, nil
			}
		}
	}
	return "", nil
}

func hasTemplate(v any) bool {
	if list, ok := v.([]any); ok {
		return slices.ContainsFunc(list, hasTemplate)
	}
	return templating.IsTemplate(v)
}
