package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"playhead/runner/lib/bounded"
	"playhead/runner/lib/child"
	"playhead/templating"
)

const (
	maxScriptOutput = 512 << 20
	maxScriptErrors = 4096
)

func (l *loader) runScript(path string, args ...string) (*templating.Dict, error) {
	stdout := bounded.Buffer{Limit: maxScriptOutput, Strict: true}
	stderr := bounded.Buffer{Limit: maxScriptErrors}
	cmd := child.Command(l.options.Context, path, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if said := bytes.TrimSpace(stderr.Data); len(said) > 0 && (err != nil || !l.options.QuietScripts) {
		l.warn(fmt.Sprintf("%s wrote: %s", path, said))
	}
	if len(stdout.Data) == maxScriptOutput {
		return nil, fmt.Errorf("it printed more than %d MiB", maxScriptOutput>>20)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("run with %s, it failed: %w", strings.Join(args, " "), err)
	}
	if args[0] == "--host" && len(bytes.TrimSpace(stdout.Data)) == 0 {
		return nil, nil
	}
	return l.parseListing(stdout.Data, path)
}

func (l *loader) parseListing(output []byte, path string) (*templating.Dict, error) {
	document, err := templating.ParseYAML(output, path+" (output)", l.options.Reader.Vault)
	if err != nil {
		return nil, err
	}
	listing, ok := l.decodeMarks(document).(*templating.Dict)
	if !ok {
		return nil, errors.New("it did not print a JSON object")
	}
	return listing, nil
}

// decodeMarks turns the objects that stand for unsafe and vaulted text into those.
func (l *loader) decodeMarks(v any) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = l.decodeMarks(item)
		}
	case *templating.Dict:
		if text, ok := v.Get("__ansible_unsafe"); ok {
			return templating.Str(text)
		}
		if text, ok := v.Get("__ansible_vault"); ok {
			return templating.Encrypted(templating.Str(text), v.Pos(), l.options.Reader.Vault)
		}
		for key, member := range v.All() {
			v.SetAt(key, l.decodeMarks(member), v.KeyPos(key))
		}
	}
	return v
}

func (l *loader) loadScript(path string) error {
	if l.options.NoPrograms {
		return fatalError{ErrProgram}
	}
	listing, err := l.runScript(path, "--list")
	if err != nil {
		return err
	}
	ask := func(host string) (*templating.Dict, error) { return l.runScript(path, "--host", host) }
	return l.apply(path, func(r *reader) error { return r.readListing(listing, ask) })
}

func member[T any](d *templating.Dict, key string) (typed T, err error) {
	v := d.Value(key)
	typed, ok := v.(T)
	if !ok && v != nil {
		err = &templating.Error{Pos: d.KeyPos(key), Msg: fmt.Sprintf("'%s' must be a %s, not %s", key, templating.TypeName(typed), templating.TypeName(v))}
	}
	return typed, err
}

// readListing reads the answer to --list. If that has no _meta.hostvars, ask, when set, gives each host's variables.
func (r *reader) readListing(listing *templating.Dict, ask func(host string) (*templating.Dict, error)) error {
	meta, metaErr := member[*templating.Dict](listing, "_meta")
	hostVars, err := member[*templating.Dict](meta, "hostvars")
	if err = errors.Join(metaErr, err); err != nil {
		return err
	}
	varsOf := ask
	if hostVars != nil || ask == nil {
		varsOf = func(host string) (*templating.Dict, error) { return member[*templating.Dict](hostVars, host) }
	}
	seen := map[*host]bool{}
	for name, definition := range listing.All() {
		if name == "_meta" {
			continue
		}
		hosts, err := r.scriptGroup(templating.Str(name), definition)
		if err != nil {
			return err
		}
		for _, h := range hosts {
			if seen[h] {
				continue
			}
			vars, err := varsOf(h.name)
			seen[h] = true
			if err != nil {
				return err
			}
			if err := r.setHostVars(h, vars); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) scriptGroup(name string, definition any) ([]*host, error) {
	sections, ok := definition.(*templating.Dict)
	if !ok {
		sections = templating.DictOf("hosts", definition)
	}
	_, hasHosts := sections.Get("hosts")
	_, hasChildren := sections.Get("children")
	if _, hasVars := sections.Get("vars"); !hasHosts && !hasChildren && !hasVars {
		// Ansible reads this as one host, with these variables.
		sections = templating.DictOf("hosts", []any{name}, "vars", sections)
	}
	names, hostsErr := member[[]any](sections, "hosts")
	children, childrenErr := member[[]any](sections, "children")
	vars, varsErr := member[*templating.Dict](sections, "vars")
	g := r.group(name)
	if err := errors.Join(hostsErr, childrenErr, varsErr, r.setGroupVars(g, vars)); err != nil {
		return nil, err
	}
	for _, child := range children {
		if _, err := g.link(r.group(templating.Str(child))); err != nil {
			return nil, err
		}
	}
	hosts := make([]*host, len(names))
	for i, hostName := range names {
		hosts[i] = r.addHost(templating.Str(hostName), 0, g, templating.Pos{})
	}
	return hosts, nil
}
