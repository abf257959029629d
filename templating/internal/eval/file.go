package eval

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"playhead/runner/lib/bounded"
	"playhead/templating/internal/lookup"
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

type fileKey struct {
	path    string
	options syntax.Options
}

type parsedFile struct {
	source string
	parse
}

// files holds each template's last parse. A file is read every time and compared,
// because an operator may fix it, or a task write it, during the run.
var files sync.Map

func (r *run) load(path string, options syntax.Options) (t *syntax.Template, vaulted bool) {
	data := value.Must(bounded.ReadFile(path))
	vaulted = vault.IsEncrypted(data)
	data, err := r.env.Vault.Decrypt(data)
	if err != nil {
		panic(&value.Error{Pos: value.Pos{File: path}, Msg: err.Error()})
	}
	key := fileKey{path, options}
	cached, _ := files.Load(key)
	file, _ := cached.(*parsedFile)
	if file == nil || file.source != string(data) {
		file = &parsedFile{source: string(data)}
		file.template, file.err = syntax.Parse(value.Trust(file.source, value.Pos{File: path, Line: 1, Col: 1}), options)
		files.Store(key, file)
	}
	return value.Must(file.template, file.err), vaulted
}

// RenderFile renders a file as a template task with these arguments does. The file is parsed again only when it changes.
// It adds ansible_managed, template_path and the other template_ variables.
func (e *Env) RenderFile(path string, s value.Scope, args *value.Dict) (string, error) {
	vars := value.DictOf("template_destpath", value.Str(args.Value("dest")), "template_path", value.Str(args.Value("src")))
	directories := lookup.Candidates(append(slices.Clip(e.SearchPath), filepath.Dir(path)), "templates", ".")
	return runSafely(e, value.Trust("", value.Pos{File: path}), s, func(r *run, s value.Scope) string {
		result := value.Defined(r.renderFile(path, directories, s, syntax.OptionsOf(args), vars))
		if slices.Contains([]string{"list", "tuple", "dict", "range"}, value.TypeName(result)) {
			result = r.finalize(result, 0) // alone it is a result, so named tuples become lists, and a range fails
		}
		return r.printed(result)
	})
}

// renderFile looks in directories for what the file includes.
func (r *run) renderFile(path string, directories []string, s value.Scope, options syntax.Options, vars *value.Dict) any {
	t, vaulted := r.load(path, options)
	var result any = t.Source() // Ansible does not show a file without tags to Jinja, so its line ends stay
	if t.HasTags {
		result = r.execute(t, &value.Overlay{Vars: vars, Under: s, Defaults: templateVars{path, r.env}}, directories)
	}
	if text, ok := value.AsString(result); ok && vaulted {
		r.env.Vault.ConcealLines(text)
	}
	return result
}

// templateVars is the Scope of the variables that describe a template file.
type templateVars struct {
	path string
	env  *Env
}

var managedFields = strings.NewReplacer("{{", "{", "}}", "}", "{file}", "{{ template_path }}", "{host}", "{{ template_host }}", "{uid}", "{{ template_uid }}")

// managed reads the ansible_managed setting, which is a format of Python's, then one of strftime's, then a template.
func (f templateVars) managed() any {
	setting, ok := f.env.setting("DEFAULT_MANAGED_STR").(string)
	if !ok {
		return "Ansible managed"
	}
	changed, _ := f.modified().(value.Date)
	return value.Trust(python.Strftime(managedFields.Replace(setting), changed), value.Pos{})
}

func (f templateVars) modified() any {
	return f.env.Memory.answer([]any{"template_mtime"}, func() any { return python.Naive(value.Must(os.Stat(f.path)).ModTime()) })
}

func (templateVars) Names() []string {
	return []string{"ansible_managed", "template_path", "template_fullpath", "template_host", "template_uid", "template_mtime", "template_run_date", "template_destpath"}
}

func (f templateVars) Lookup(name string) (any, bool) {
	path := f.path
	switch name {
	case "ansible_managed":
		return f.managed(), true
	case "template_path":
		return path, true
	case "template_fullpath":
		return value.Must(filepath.Abs(path)), true
	case "template_host":
		return value.Must(os.Hostname()), true
	case "template_run_date":
		return f.env.Memory.answer([]any{name}, func() any { return python.Naive(time.Now()) }), true
	case "template_destpath":
		return nil, true
	case "template_mtime":
		return f.modified(), true
	case "template_uid":
		uid := int(value.Must(os.Stat(path)).Sys().(*syscall.Stat_t).Uid)
		if owner, err := user.LookupId(strconv.Itoa(uid)); err == nil {
			return owner.Username, true
		}
		return uid, true
	}
	return nil, false
}

// find loads the first of the named templates that exists.
func (st *state) find(file syntax.Expr, at syntax.At, optional bool) *syntax.Template {
	written := st.eval(file)
	st.at = at
	names, ok := value.AsSequence(written)
	if !ok {
		names = []any{written}
	}
	directories := st.directories
	if directories == nil { // the template is not a file
		directories = lookup.Candidates(st.env.SearchPath, "templates", ".")
	}
	for _, name := range names {
		if value.IsUndefined(name) || slices.Contains(strings.Split(value.Str(name), "/"), "..") {
			continue
		}
		for _, directory := range directories {
			path := filepath.Join(directory, value.Str(name))
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				t, _ := st.load(path, st.template.Options)
				return t
			}
		}
	}
	if optional {
		return nil
	}
	panic(&value.Error{
		Msg:  fmt.Sprintf("the template %s was not found", value.Repr(written)),
		Hint: "its name is relative, without '..', to one of these: " + strings.Join(directories, ", "),
	})
}

// visitFile runs another file, and returns the frame of what it set.
func (st *state) visitFile(t *syntax.Template, withContext bool) (top *frame) {
	place := closure{st, t, st.frame}
	if !withContext {
		place.frame = &frame{withoutContext: true}
	}
	place.visit(func() {
		top = st.frame
		st.runTemplate(t)
	})
	return top
}

func (st *state) include(s *syntax.Include) {
	if t := st.find(s.File, s.At, s.Optional); t != nil {
		st.visitFile(t, s.Context)
	}
}

// module is an imported template. It prints as what the template wrote.
type module struct {
	names   *value.Dict
	written any
}

func (m *module) TypeName() string { return "TemplateModule" }

func (m *module) String() string {
	if m.written == nil {
		return ""
	}
	return value.Str(m.written)
}

func (m *module) Attr(name string) (any, bool) {
	if strings.HasPrefix(name, "_") { // such a name is private to its template
		return nil, false
	}
	return m.names.Get(name)
}

func (st *state) importFile(s *syntax.Import) {
	t := st.find(s.File, s.At, false)
	imported := new(module)
	imported.written = st.captured(func() { imported.names = &st.visitFile(t, s.Context).names })
	if s.As != "" {
		st.frame.names.Set(s.As, imported)
	}
	for _, alias := range s.Names {
		v, ok := imported.Attr(alias.Name)
		if !ok {
			v = st.withPosition(&value.Undefined{Key: alias.Name, Container: imported.names, Reason: "the imported template does not define '" + alias.Name + "'"})
		}
		st.frame.names.Set(alias.As, v)
	}
}
