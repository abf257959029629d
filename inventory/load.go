package inventory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/lib/bounded"
	"playhead/runner/lib/fqcn"
	"playhead/runner/lib/pyregexp"
	"playhead/templating"
)

const maxDirectoryDepth = 32

type loader struct {
	*Inventory
	earlier []string // the files and host lists so far, which the constructed plugin builds on
}

// fatalError is a failure that stops the run, where any other only drops its source.
type fatalError struct{ error }

// Load reads inventory files, scripts, directories and comma-separated lists, with the group_vars
// and host_vars beside them. A source that breaks off after giving hosts or groups is an error, since the rest
// may have said which hosts to spare. One that gives nothing gets a warning, as in Ansible.
func Load(sources []string, o Options) (*Inventory, error) {
	o.fillIn()
	l := loader{Inventory: &Inventory{options: o, tree: newTree(o.Merge, o.SafeNames), knownDirs: map[string]*varsDir{}}}
	l.implicitVars = templating.DictOf("ansible_connection", "local")
	if o.Python != nil {
		l.implicitVars.Set("ansible_python_interpreter", o.Python)
	}
	if o.Replaces != nil {
		maps.Copy(l.knownDirs, o.Replaces.knownDirs)
		l.options.Replaces = nil
		l.recheck()
	}
	var directories []string
	for _, source := range sources {
		info, err := os.Stat(source)
		if err != nil && strings.Contains(source, ",") {
			if err := l.report(source, l.loadList(source)); err != nil {
				return nil, err
			}
			continue
		}
		path, err := filepath.Abs(source)
		if err != nil {
			return nil, err
		}
		if err := l.loadPath(path, 0); err != nil {
			return nil, err
		}
		if info != nil && !info.IsDir() {
			path = filepath.Dir(path)
		}
		directories = append(directories, path)
	}
	if err := l.addImplicitGroups(); err != nil {
		return nil, err
	}
	for _, directory := range directories {
		dir, err := l.varsDirAt(directory)
		if err != nil {
			return nil, err
		}
		if !o.Merge { // only then does its last place alone count
			l.sourceDirs = slices.DeleteFunc(l.sourceDirs, func(d *varsDir) bool { return d == dir })
		}
		l.sourceDirs = append(l.sourceDirs, dir)
	}
	return l.Inventory, nil
}

func (l *loader) addImplicitGroups() error {
	for _, g := range l.groupOrder {
		l.attachToAll(g)
		if l.hosts[g.name] != nil {
			l.warn(fmt.Sprintf("'%s' names both a host and a group; what a source gives the host once the group exists goes to the whole group, so rename one", g.name))
		}
	}
	for _, h := range l.hostOrder {
		if err := l.updateUngrouped(h); err != nil {
			return err
		}
	}
	return nil
}

// apply adds a source to the inventory. If read fails after it has added something, the error is fatal.
func (l *loader) apply(source string, read func(*reader) error) error {
	r := &reader{tree: &l.tree, source: source, warn: l.warn}
	err := read(r)
	if err == nil || !r.declared {
		return err
	}
	failure := &templating.Error{Pos: templating.Pos{File: source}, Msg: err.Error()}
	if located, ok := errors.AsType[*templating.Error](err); ok {
		failure.Pos = cmp.Or(located.Pos, failure.Pos)
		failure.Msg = located.Msg
		failure.Hint = located.Hint
	}
	failure.Msg = "the inventory breaks off: " + failure.Msg
	return fatalError{failure}
}

// report returns the failure of a source if it must stop the run, and otherwise warns of it.
func (l *loader) report(source string, err error) error {
	fatal, isFatal := errors.AsType[fatalError](err)
	switch {
	case l.options.Context.Err() != nil:
		return l.options.Context.Err()
	case err == nil:
		return nil
	case isFatal:
		return fatal.error
	case l.options.Strict:
		return fmt.Errorf("the inventory source %s cannot be read, and any_unparsed_is_failed is set: %w", source, err)
	}
	msg := fmt.Sprintf("the inventory source %s is left out: %v", source, err)
	if located, ok := errors.AsType[*templating.Error](err); ok && located.Hint != "" {
		msg += " (" + located.Hint + ")"
	}
	l.warn(msg)
	return nil
}

func (l *loader) ignores(name string) (bool, error) {
	ignored := strings.HasPrefix(name, ".") || slices.Contains([]string{"group_vars", "host_vars", "vars_plugins"}, name) ||
		slices.ContainsFunc(l.options.IgnoredEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	for _, pattern := range l.options.IgnoredPatterns {
		compiled, err := pyregexp.Compile(pattern, 0)
		if err != nil {
			return false, fmt.Errorf("ignore_patterns: %w", err)
		}
		match, _ := compiled.Search(name) // only its time limit can fail, and no name is long enough
		ignored = ignored || match != nil
	}
	return ignored, nil
}

// loadPath returns only what stops the run.
func (l *loader) loadPath(path string, depth int) error {
	info, err := os.Stat(path)
	var entries []fs.DirEntry
	switch {
	case err != nil:
		err = errors.Unwrap(err)
	case !info.IsDir():
		if err = l.loadFile(path, info.Mode()&0o111 != 0); err == nil {
			l.earlier = append(l.earlier, path)
		}
	case depth >= maxDirectoryDepth:
		return fmt.Errorf("%s: inventory directories nest more than %d deep; look for a link that leads back", path, maxDirectoryDepth)
	default:
		entries, err = os.ReadDir(path)
	}
	if err := l.report(path, err); err != nil {
		return err
	}
	for _, entry := range entries {
		ignored, err := l.ignores(entry.Name())
		if err == nil && !ignored {
			err = l.loadPath(filepath.Join(path, entry.Name()), depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ErrProgram says that a source was not read, because Options.NoPrograms is set.
var ErrProgram = errors.New("reading it runs a script or a plugin")

var errDisabled = errors.New("enable_plugins has no plugin for it")

// loadFile tries the formats in Ansible's order, and reports the failure of the one that the file most resembles.
func (l *loader) loadFile(path string, executable bool) error {
	data, err := bounded.ReadFile(path)
	if err != nil {
		return err
	}
	o, ending := &l.options, filepath.Ext(path)
	hasShebang := bytes.HasPrefix(data, []byte("#!"))
	if executable && (hasShebang || bytes.ContainsRune(data, 0)) {
		if !o.reads("script") {
			return errDisabled
		}
		return l.loadScript(path)
	}
	plain, err := o.Reader.Vault.Decrypt(data)
	if err != nil {
		return err
	}
	if ending == ".toml" && o.reads("toml") {
		return l.apply(path, func(r *reader) error { return r.readTOML(string(plain)) })
	}
	var yamlErr error
	if slices.Contains(o.YAMLEndings, ending) {
		var document any
		document, yamlErr = o.Reader.Parse(data, path)
		if groups, ok := document.(*templating.Dict); ok && groups.Len() > 0 {
			return l.loadYAML(path, groups)
		}
	}
	if ending == ".toml" || !o.reads("ini") {
		return cmp.Or(yamlErr, l.loadUnknown(path))
	}
	switch err = l.apply(path, func(r *reader) error { return r.readINI(string(plain)) }); {
	case err == nil:
		return nil
	case hasShebang:
		return replaceError(err, errors.New(path+" looks like a script, but is not executable: run chmod +x on it"))
	case yamlErr != nil && (ending != "" || bytes.HasPrefix(plain, []byte("---"))):
		return replaceError(err, yamlErr)
	}
	return err
}

// replaceError puts a better explanation in the place of err.
func replaceError(err, better error) error {
	if _, isFatal := errors.AsType[fatalError](err); isFatal {
		return fatalError{better}
	}
	return better
}

// hasOthers reports whether an inventory plugin is enabled that only Ansible has.
func (l *loader) hasOthers() bool {
	return slices.ContainsFunc(l.options.Formats, func(format string) bool {
		return !slices.Contains(usualFormats, fqcn.Short(format))
	})
}

// loadUnknown leaves a source to Ansible, if it has plugins enabled that might read it.
func (l *loader) loadUnknown(source string) error {
	if !l.hasOthers() {
		return errDisabled
	}
	return l.loadPlugin(source, strings.Join(l.options.Formats, ", "))
}

func (l *loader) loadList(list string) error {
	if !l.options.reads("host_list") || l.hasOthers() && strings.Contains(list, "[") {
		return l.loadUnknown(list)
	}
	l.earlier = append(l.earlier, list)
	return l.apply("", func(r *reader) error { return r.readList(list) })
}

func (l *loader) loadYAML(path string, groups *templating.Dict) error {
	name, isPlugin := templating.AsString(groups.Value("plugin"))
	if !isPlugin && !l.options.reads("yaml") {
		return l.loadUnknown(path)
	}
	if !isPlugin {
		return l.apply(path, func(r *reader) error { return r.readYAML(groups) })
	}
	if !l.options.reads("auto") && !l.hasOthers() {
		return errDisabled
	}
	return l.loadPlugin(path, name)
}
