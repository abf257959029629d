package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/playbook"
	"playhead/runner/lib/pyregexp"
	"playhead/runner/lib/tilde"
	"playhead/templating"
)

type setFactOptions struct {
	Cacheable bool `opt:"cacheable" default:"false" help:"Keep the variables among the host's facts too."`
}

func setFact(c *Call) (Outcome, error) {
	facts := c.Args.Clone()
	cacheable, _ := templating.Bool(facts.Value("cacheable"))
	facts.Delete("cacheable")
	if facts.Len() == 0 {
		return Outcome{}, errors.New("set_fact needs at least one 'name: value'")
	}
	if err := cmp.Or(checkNames(facts), checkSize(facts)); err != nil {
		return Outcome{}, err
	}
	return Outcome{Result: templating.DictOf("ansible_facts", facts), Vars: facts, Cacheable: cacheable}, nil
}

func checkNames(d *templating.Dict) error {
	for key, value := range d.All() {
		switch name := templating.Str(key); {
		case name == playbook.RawParams:
			return fmt.Errorf("'%s' is not of the form name=value", templating.Str(value))
		case !playbook.IsVariableName(name):
			return &templating.Error{Pos: d.KeyPos(key), Msg: "'" + name + "' cannot be a variable's name", Hint: "use letters, digits and underscores, and do not start with a digit"}
		}
	}
	return nil
}

type includeVarsOptions struct {
	Free          string   `opt:"_raw_params"`
	File          string   `opt:"file" excludes:"dir" help:"The file, looked for under vars/ too. It may be given free-form."`
	Dir           string   `opt:"dir" help:"A directory, whose files are read in alphabetical order."`
	Name          string   `opt:"name" help:"Put all that is read under this one variable."`
	Depth         int      `opt:"depth" default:"0" help:"How many levels of dir to read; 0 for all."`
	Matching      string   `opt:"files_matching" help:"Read only the files whose names match this regular expression."`
	Ignore        []string `opt:"ignore_files" help:"Regular expressions for names of files to leave out."`
	Extensions    []string `opt:"extensions" help:"The endings that files in dir may have; json, yaml and yml unless given."`
	IgnoreUnknown bool     `opt:"ignore_unknown_extensions" default:"false" help:"Leave out a file with another ending, instead of failing."`
	Behaviour     string   `opt:"hash_behaviour" choices:"replace merge" help:"Whether a dictionary replaces the one of that name, or merges with it."`
}

func includeVars(_ context.Context, c *Call, o *includeVarsOptions) (Outcome, error) {
	if text, ok := templating.AsString(c.Args.Value("ignore_files")); ok {
		o.Ignore = strings.Fields(text)
	}
	outcome, err := o.read(c)
	if err != nil {
		reason := err.Error()
		if problem, ok := errors.AsType[*templating.Error](err); ok && problem.Hint != "" {
			reason += " (" + problem.Hint + ")"
		}
		outcome.Result = templating.DictOf("failed", true, "msg", reason, "message", reason,
			"ansible_facts", templating.NewDict(), "ansible_included_var_files", []any{})
	}
	return outcome, nil
}

func (o *includeVarsOptions) read(c *Call) (Outcome, error) {
	paths, err := o.paths(c)
	if err != nil {
		return Outcome{}, err
	}
	all, read := templating.NewDict(), []any{}
	for _, path := range paths {
		doc, err := c.Files.load(c.Env.Reader(), path)
		if err != nil {
			return Outcome{}, err
		}
		vars, ok := doc.(*templating.Dict)
		if !ok && doc != nil {
			return Outcome{}, fmt.Errorf("%s must hold a dictionary, not a %s", path, templating.TypeName(doc))
		}
		playbook.Overlay(all, vars)
		read = append(read, path)
	}
	if o.Name != "" {
		all = templating.DictOf(o.Name, all)
	}
	if o.Behaviour == "merge" && !c.Merge {
		mergeWithKnown(all, c.Scope)
	}
	return Outcome{Result: templating.DictOf("ansible_facts", all, "ansible_included_var_files", read), Vars: all, Templates: true}, nil
}

func mergeWithKnown(vars *templating.Dict, scope templating.Scope) {
	for key, value := range vars.Clone().All() {
		known, _ := scope.Lookup(templating.Str(key))
		if data, ok := known.(templating.Data); ok {
			known = data.Value
		}
		vars.SetAt(key, merged(known, value), vars.KeyPos(key))
	}
}

func merged(base, over any) any {
	under, isDict := base.(*templating.Dict)
	if top, both := over.(*templating.Dict); isDict && both {
		return templating.Merge(under, top)
	}
	return over
}

func (o *includeVarsOptions) paths(c *Call) ([]string, error) {
	if o.Dir == "" {
		name := strings.TrimSpace(o.File + o.Free)
		if name == "" {
			return nil, errors.New("include_vars needs a file or a dir")
		}
		for _, option := range []string{"depth", "files_matching", "ignore_files", "extensions", "ignore_unknown_extensions"} {
			if _, given := c.Args.Get(option); given {
				return nil, errors.New(option + " goes with dir, not with a file")
			}
		}
		path, err := c.Env.FindFile("vars", name)
		return []string{path}, err
	}
	root := o.root(c)
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no directory %s", root)
	}
	paths, err := o.walk(c, root, 1)
	// A directory's own files come before those of the directories in it.
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Compare(filepath.Dir(a), filepath.Dir(b)) })
	return paths, err
}

// maxDirectoryDepth ends a walk through a link that leads back.
const maxDirectoryDepth = 32

func (o *includeVarsOptions) walk(c *Call, dir string, depth int) (paths []string, err error) {
	if depth > maxDirectoryDepth {
		return nil, fmt.Errorf("%s: directories nest more than %d deep; look for a link that leads back", dir, maxDirectoryDepth)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		var found []string
		if info, missing := os.Stat(path); missing != nil || !info.IsDir() {
			var wanted bool
			wanted, err = o.wants(entry.Name())
			if wanted && (c.RolePath == "" || path != filepath.Join(c.RolePath, "vars", "main.yml")) {
				found = []string{path}
			}
		} else if depth != o.Depth {
			found, err = o.walk(c, path, depth+1)
		}
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

func (o *includeVarsOptions) root(c *Call) string {
	dir := tilde.Expand(o.Dir)
	switch top, _, _ := strings.Cut(dir, "/"); {
	case filepath.IsAbs(dir):
		return filepath.Clean(dir)
	case c.RolePath == "":
		return filepath.Join(filepath.Dir(c.TaskFile), dir)
	case top == "vars":
		return filepath.Join(c.RolePath, dir)
	}
	return filepath.Join(c.RolePath, "vars", dir)
}

func (o *includeVarsOptions) wants(name string) (bool, error) {
	if found, err := search(o.Matching, name); !found {
		return false, err
	}
	for _, pattern := range o.Ignore {
		if found, err := search(pattern+"$", name); found || err != nil {
			return false, err
		}
	}
	endings := o.Extensions
	if endings == nil {
		endings = []string{"json", "yaml", "yml"}
	}
	known := slices.Contains(endings, strings.TrimPrefix(filepath.Ext(name), "."))
	if !known && !o.IgnoreUnknown {
		return false, fmt.Errorf("%s does not end in one of %s; set ignore_unknown_extensions to leave it out", name, strings.Join(endings, ", "))
	}
	return known, nil
}

func search(pattern, text string) (bool, error) {
	re, err := pyregexp.Compile(pattern, 0)
	if err != nil {
		return false, err
	}
	match, err := re.Search(text)
	return match != nil, err
}

// Stats is what set_stats adds.
type Stats struct {
	Data      *templating.Dict `opt:"data" help:"The figures, by name."`
	PerHost   bool             `opt:"per_host" default:"false" help:"Keep them for each host, not for the run."`
	Aggregate bool             `opt:"aggregate" default:"true" help:"Add to earlier figures instead of replacing them."`
}

func setStats(_ context.Context, _ *Call, o *Stats) (Outcome, error) {
	o.Data = cmp.Or(o.Data, templating.NewDict())
	stats := templating.DictOf("data", o.Data, "per_host", o.PerHost, "aggregate", o.Aggregate)
	return Outcome{Result: templating.DictOf("ansible_stats", stats), Stats: o}, checkNames(o.Data)
}

// AddTo brings the figures into those that are kept.
func (s *Stats) AddTo(kept *templating.Dict) {
	for key, value := range s.Data.All() {
		if known, ok := kept.Get(key); ok && s.Aggregate {
			value = total(known, value)
		}
		kept.Set(key, value)
	}
}

// total adds values of one type, and keeps the first of two that differ.
func total(a, b any) any {
	if templating.TypeName(a) != templating.TypeName(b) {
		return a
	}
	switch a := a.(type) {
	case int:
		return a + b.(int)
	case float64:
		return a + b.(float64)
	case []any:
		return slices.Concat(a, b.([]any))
	case *templating.Dict:
		return merged(a, b)
	case string, *templating.Text:
		return templating.Str(a) + templating.Str(b)
	}
	return b
}
