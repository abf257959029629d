package vars

import (
	"slices"
	"sync"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Play is the variables that last for one play.
type Play struct {
	store  *Store
	play   *playbook.Play
	loader *playbook.Loader
	env    templating.Env

	// Magic answers for the play's name and lists of hosts. It may be nil.
	Magic func(name string) (any, bool)
	// Prompted is what vars_prompt asked for.
	Prompted *templating.Dict

	mu       sync.Mutex
	included []*playbook.Role
	files    map[*Host]loadedFiles // under nil, for no host
	fresh    map[string]bool       // the paths that have been read since DoubtFiles
}

type loadedFiles struct {
	version int64
	layers  []Layer
}

// Play starts the variables of a play.
func (s *Store) Play(play *playbook.Play, loader *playbook.Loader, env templating.Env) *Play {
	env.SearchPath = []string{play.Dir}
	s.playDir.Store(&play.Dir)
	return &Play{store: s, play: play, loader: loader, env: env, files: map[*Host]loadedFiles{}, fresh: map[string]bool{}}
}

// AddRoles makes included roles part of the play.
func (p *Play) AddRoles(roles []*playbook.Role) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, role := range roles {
		if !slices.ContainsFunc(p.included, func(r *playbook.Role) bool { return r.Identity == role.Identity && r.Public == role.Public }) {
			p.included = append(p.included, role)
		}
	}
}

func (p *Play) roles() []*playbook.Role {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Concat(p.play.Roles, p.included)
}

// DoubtFiles has vars_files looked at again, as Ansible does for every task: the last one may have written them.
func (p *Play) DoubtFiles() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.files)
	clear(p.fresh)
}

func (p *Play) readVars(path string, pos templating.Pos) (*templating.Dict, error) {
	p.mu.Lock()
	if !p.fresh[path] {
		p.fresh[path] = true
		p.loader.ForgetIfChanged(path)
	}
	p.mu.Unlock()
	return p.loader.Vars(path, p.play.Root, pos)
}

// varsFiles loads the play's vars_files for a scope's host. A name may use the host's variables and the
// files before it, so they are looked at again whenever the host has learned something.
func (p *Play) varsFiles(s Scope) ([]Layer, error) {
	written, pos := p.play.Option("vars_files")
	if written == nil {
		return nil, nil
	}
	var key *Host
	var version int64
	if s.host != nil && hasTemplate(written) {
		key, version = s.host, s.host.version.Load()
	}
	p.mu.Lock()
	known, ok := p.files[key]
	p.mu.Unlock()
	if ok && known.version == version {
		return known.layers, nil
	}
	for _, choices := range playbook.List(written) {
		path, undecided := p.findFile(playbook.List(choices), &s)
		if path == "" {
			if !undecided {
				p.loader.Notice(pos, "vars_files names "+templating.Repr(choices)+", and there is no such file; it is left out")
			}
			continue
		}
		vars, err := p.readVars(path, pos)
		if err != nil {
			return nil, err
		}
		s.files = append(s.files, Layer{"vars_files", vars})
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.files[key] = loadedFiles{version, s.files}
	return s.files, nil
}

// findFile gives the first of the choices that exists. A name that needs a fact waits until there is one.
func (p *Play) findFile(choices []any, s *Scope) (path string, undecided bool) {
	for _, choice := range choices {
		name, err := p.env.Render(choice, s)
		if err != nil {
			return "", true
		}
		for _, name := range playbook.List(name) {
			if path, err := p.env.FindFile("vars", templating.Str(name)); err == nil {
				return path, false
			}
		}
	}
	return "", false
}

func hasTemplate(v any) bool {
	if list, ok := v.([]any); ok {
		return slices.ContainsFunc(list, hasTemplate)
	}
	text, ok := v.(*templating.Text)
	return ok && text.IsTemplate()
}
