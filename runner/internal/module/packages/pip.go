package packages

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/internal/module/facts"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/shlex"
)

type pipOptions struct {
	Names        []string `opt:"name" excludes:"requirements" help:"The packages, with or without versions, or their paths or URLs."`
	Version      *string  `opt:"version" help:"The version of a single package."`
	Requirements string   `opt:"requirements" help:"A requirements file on the host."`
	State        string   `opt:"state" default:"present" choices:"absent forcereinstall latest present" help:"What to do with them."`
	Env          string   `opt:"virtualenv,path,nonempty" excludes:"executable" help:"A virtual environment to use, which is made if it is missing."`
	EnvCommand   string   `opt:"virtualenv_command,path" default:"virtualenv" help:"What makes it, such as python3 -m venv."`
	EnvPython    string   `opt:"virtualenv_python" help:"The Python for virtualenv to use."`
	SitePackages bool     `opt:"virtualenv_site_packages" help:"Let a new environment see the system's packages."`
	Executable   string   `opt:"executable,path,nonempty" help:"The pip to run. The default is that of the Python that the facts name, or else pip3."`
	Extra        string   `opt:"extra_args" help:"More options for pip."`
	Editable     bool     `opt:"editable" help:"Install in editable mode."`
	Chdir        string   `opt:"chdir,path" help:"The directory to run pip in."`
	Umask        *string  `opt:"umask" help:"The umask for what pip writes, in octal and in quotes."`
	BreakSystem  bool     `opt:"break_system_packages" help:"Change a Python that the system manages."`
	Python       string   `opt:"_python"`
}

// pipRun is one run of the pip module.
type pipRun struct {
	*host.Call
	*pipOptions
	python  string
	program []string
}

var pip = host.Define(spec.Spec{
	Name: "pip", Summary: "Install or remove Python packages.", CheckMode: true,
	Traits: spec.TakesPython | spec.CanPredict,
}, func(c *host.Call, o *pipOptions) error {
	c.SetAll(host.Fields{
		"name": slices.Clone(o.Names), "state": o.State, "version": o.Version,
		"requirements": host.OrNull(o.Requirements), "virtualenv": host.OrNull(o.Env),
	})
	if err := o.tidyNames(); err != nil {
		return err
	}
	p := &pipRun{Call: c, pipOptions: o}
	if err := p.prepare(); err != nil || c.Check && c.Changed {
		return err
	}
	if len(o.Names) == 0 && o.Requirements == "" {
		c.Warn("there is no package to act on")
		return nil
	}
	args, err := p.arguments()
	if err != nil {
		return err
	}
	c.Set("cmd", slices.Concat(p.program, args))
	if c.Check {
		return p.predict()
	}
	return p.converge(args)
})

// tidyNames puts together again what the commas of "a>=1,<2" split, and adds the version.
func (o *pipOptions) tidyNames() error {
	if o.Names == nil && o.Requirements == "" {
		return errors.New("one of name and requirements is required")
	}
	var names []string
	for _, name := range host.SplitCommas(o.Names) {
		last := len(names) - 1
		isCondition := strings.ContainsAny(name[:1], "<>=!") || strings.HasPrefix(name, "~=")
		if last >= 0 && (isCondition || strings.Count(names[last], "[") > strings.Count(names[last], "]")) {
			names[last] += "," + name
		} else {
			names = append(names, name)
		}
	}
	if len(names) == 0 && len(o.Names) > 0 {
		return errors.New("name is empty")
	}
	o.Names = names
	return errors.Join(o.addVersion(), host.Operands("the package", names...))
}

func (o *pipOptions) addVersion() error {
	switch {
	case o.Version == nil:
		return nil
	case o.State == "latest":
		return errors.New("version cannot go with state: latest")
	case len(o.Names) == 0:
		return nil
	case len(o.Names) > 1 || strings.ContainsAny(o.Names[0], "<>="):
		return errors.New("version needs exactly one name without a version of its own")
	}
	version := strings.TrimSpace(*o.Version)
	if version != "" && !strings.ContainsAny(version[:1], "<>=!~") {
		version = "==" + version
	}
	o.Names[0] += version
	return nil
}

func (p *pipRun) prepare() error {
	p.python = facts.FindPython(p.Call, p.Python)
	if p.python == "" && p.Python != "" && p.Env == "" && p.Executable == "" {
		return fmt.Errorf("ansible_python_interpreter %s is not on the host", p.Python)
	}
	lock := p.System("/usr/lib")
	if p.Env != "" {
		if !filepath.IsAbs(p.Env) {
			p.Env = host.RealPath(filepath.Join(p.Chdir, p.Env))
		}
		lock = filepath.Dir(p.Env)
	}
	if _, err := p.Lock(lock); err != nil {
		return err
	}
	if p.Env != "" && !host.Exists(p.Env+"/bin/activate") {
		if err := p.makeEnvironment(); err != nil {
			return err
		}
	}
	p.program = p.findPip()
	return nil
}

func (p *pipRun) findPip() []string {
	const hasPip = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pip'))"
	switch {
	case p.Executable != "":
		return []string{p.Executable}
	case p.Env != "" && host.Exists(p.Env+"/bin/pip3"):
		return []string{p.Env + "/bin/pip3"}
	case p.Env != "":
		return []string{p.Env + "/bin/pip"}
	case p.python != "" && (p.Find("pip3") == "" || p.Succeeds(p.python, "-c", hasPip)):
		return []string{p.python, "-m", "pip"}
	}
	return []string{"pip3"}
}

func (p *pipRun) makeEnvironment() error {
	if p.Check {
		p.Changed = true
		return nil
	}
	args, err := shlex.Split(p.EnvCommand)
	if err != nil || len(args) == 0 {
		return fmt.Errorf("virtualenv_command %q is not a command", p.EnvCommand)
	}
	isVenv := slices.Contains(args, "venv") || strings.Contains(args[0], "pyvenv")
	if p.EnvPython != "" && isVenv {
		return errors.New("virtualenv_python cannot be used with venv: name the Python in virtualenv_command")
	}
	create := host.Args(args)
	create.If(p.SitePackages, "--system-site-packages")
	if !isVenv {
		create.Value("--python=", cmp.Or(p.EnvPython, p.python))
	}
	command, err := p.command(append(create, p.Env))
	if err != nil {
		return err
	}
	return p.ChangeWith(command)
}

func (p *pipRun) command(args []string) (command host.Command, err error) {
	command.Dir = cmp.Or(p.Chdir, p.TempRoot())
	if p.BreakSystem {
		command.Env = []string{"PIP_BREAK_SYSTEM_PACKAGES=1"}
	}
	if p.Env != "" {
		command.Env = append(command.Env, "PATH="+p.Env+"/bin:"+p.Getenv("PATH"))
	}
	command.Args, err = host.WithUmask(p.Umask, args...)
	return command, err
}

func (p *pipRun) arguments() ([]string, error) {
	args := map[string]host.Args{
		"present": {"install"}, "absent": {"uninstall", "-y"}, "latest": {"install", "-U"}, "forcereinstall": {"install", "-U", "--force-reinstall"},
	}[p.State]
	extra, err := shlex.Split(p.Extra)
	if err != nil {
		return nil, fmt.Errorf("extra_args: %w", err)
	}
	args = append(args, extra...)
	// As in Ansible, this makes only the first package editable.
	args.If(p.Editable && len(p.Names) > 0 && p.State != "absent" && !slices.Contains(extra, "-e"), "-e")
	args = append(args, p.Names...)
	args.Value("-r", p.Requirements)
	return args, nil
}

// installed maps the plain name of each package to its version.
func (p *pipRun) installed() (map[string]string, error) {
	command, err := p.command(slices.Concat(p.program, []string{"list", "--format=freeze", "--disable-pip-version-check"}))
	if err != nil {
		return nil, err
	}
	out, err := p.Must(command)
	versions := map[string]string{}
	for _, line := range host.Lines(out.Stdout) {
		name, version, _ := strings.Cut(line, "==")
		versions[plainName(name)] = version
	}
	return versions, err
}

func plainName(name string) string {
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
}

func (p *pipRun) converge(args []string) error {
	command, err := p.command(slices.Concat(p.program, args))
	if err != nil {
		return err
	}
	// pip installs a checkout afresh every time, so only its list tells whether anything changed.
	var before map[string]string
	if p.Requirements != "" || slices.ContainsFunc(p.Names, regexp.MustCompile(`(svn|git|hg|bzr)\+`).MatchString) {
		if before, err = p.installed(); err != nil {
			return err
		}
	}
	out, err := drive(p.Call, command)
	if err != nil || before == nil || p.State == "absent" {
		p.Changed = p.Changed || strings.Contains(out, "Successfully installed") || strings.Contains(out, "Successfully uninstalled")
		return err
	}
	after, err := p.installed()
	p.Changed = p.Changed || !maps.Equal(before, after)
	return err
}

func (p *pipRun) predict() error {
	if p.Extra != "" || p.Requirements != "" || p.State == "latest" || p.State == "forcereinstall" {
		p.Changed = true
		return nil
	}
	versions, err := p.installed()
	requirement := regexp.MustCompile(`^([\w.-]*)(?:\[.*\])?([^;]*)`)
	for _, name := range p.Names {
		parts := requirement.FindStringSubmatch(strings.ReplaceAll(name, " ", ""))
		version, has := versions[plainName(parts[1])]
		p.Changed = p.Changed || (has && satisfies(version, parts[2])) != (p.State == "present")
	}
	return err
}
