package accounts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type cronOptions struct {
	Name     string  `opt:"name,required" help:"What identifies the job, in a comment above it. With env, the variable."`
	Job      *string `opt:"job|value" help:"The command. With env, the value."`
	State    string  `opt:"state" default:"present" choices:"absent present" help:"Whether it should be there."`
	User     string  `opt:"user" help:"Whose crontab, or with cron_file the account that runs the job."`
	File     string  `opt:"cron_file,path" help:"A file to use instead of a crontab. A relative name is in /etc/cron.d."`
	Minute   string  `opt:"minute" default:"*" help:"The minutes."`
	Hour     string  `opt:"hour" default:"*" help:"The hours."`
	Day      string  `opt:"day|dom" default:"*" help:"The days of the month."`
	Month    string  `opt:"month" default:"*" help:"The months."`
	Weekday  string  `opt:"weekday|dow" default:"*" help:"The days of the week."`
	Special  string  `opt:"special_time" choices:"annually daily hourly monthly reboot weekly yearly" help:"A named time, instead of those five."`
	Disabled bool    `opt:"disabled" help:"Comment the job out."`
	Env      bool    `opt:"env" help:"Manage a variable instead of a job."`
	After    string  `opt:"insertafter" excludes:"insertbefore" help:"Put a new variable after this one."`
	Before   string  `opt:"insertbefore" help:"Put a new variable before this one."`
	Backup   bool    `opt:"backup" help:"Keep the old table in a temporary file."`
}

// jobMark is what Ansible writes, so that either program can manage the other's jobs.
const jobMark = "#Ansible: "

var cron = host.Define(spec.Spec{
	Name: "cron", Summary: "Keep a job or a variable in a crontab.", CheckMode: true, DiffMode: true,
	Traits: spec.EditsFile | spec.CanPredict | spec.Settles | spec.Undoable,
}, func(c *host.Call, o *cronOptions) error {
	if err := o.check(); err != nil {
		return err
	}
	old, save, err := o.open(c)
	if err != nil {
		return err
	}
	lines := host.Lines(old)
	if o.Env {
		lines, err = o.editVariable(lines)
	} else {
		lines = o.editJob(lines)
	}
	if err != nil {
		return err
	}
	reportTable(c, lines)
	edited := !slices.Equal(lines, host.Lines(old))
	if !edited && (old == "" || strings.HasSuffix(old, "\n")) {
		return nil
	}
	if o.Backup && !c.Check {
		if err := backUpTable(c, old); err != nil {
			return err
		}
	}
	table := strings.Join(lines, "\n")
	if table != "" {
		table = strings.TrimRight(table, "\n") + "\n"
	}
	return save(table)
})

func (o *cronOptions) times() string {
	return strings.Join([]string{o.Minute, o.Hour, o.Day, o.Month, o.Weekday}, " ")
}

func (o *cronOptions) check() error {
	present := o.State == "present"
	switch {
	case o.Special != "" && o.times() != "* * * * *":
		return errors.New("give either special_time or the time and date fields")
	case present && o.Job == nil:
		return errors.New("job is required to add a job or a variable")
	case present && o.File != "" && o.User == "":
		return errors.New("cron_file needs user, the account that runs the job")
	case present && !o.Env && o.After+o.Before != "":
		return errors.New("insertafter and insertbefore need env: true")
	case o.Env && strings.Contains(o.Name, " "):
		return fmt.Errorf("%q cannot be the name of a variable", o.Name)
	case o.File == "/etc/crontab":
		return errors.New("/etc/crontab belongs to the system: use a file in /etc/cron.d")
	}
	if !present {
		return nil // nothing of the task's is written
	}
	if !o.Env {
		*o.Job = strings.Trim(*o.Job, "\r\n")
	}
	return host.OneLine("a cron entry", o.Name, host.OrZero(o.Job), o.Special, o.User, o.times())
}

// open locks and reads the table.
func (o *cronOptions) open(c *host.Call) (old string, save func(string) error, err error) {
	if o.File == "" {
		return o.openCrontab(c)
	}
	c.Set("cron_file", o.File)
	path := o.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.System("/etc/cron.d"), path)
	}
	if strings.Contains(filepath.Base(path), ".") {
		c.Warn("some crons ignore %s, since its name holds a dot", path)
	}
	file, err := c.Edit(path, host.Editing{})
	if err != nil && c.Context.Err() == nil && (o.State == "absent" || c.Check && !c.Probe) {
		c.Warn("the table is taken to be empty, as in Ansible: %v", err)
		return "", func(string) error {
			c.Changed = true // only check mode comes here
			return nil
		}, nil
	}
	if err != nil {
		return "", nil, err
	}
	return file.Text, func(table string) error {
		if strings.TrimSpace(table) == "" && strings.TrimSpace(file.Text) != "" && !o.Env {
			c.Unset("jobs", "envs")
			c.Set("state", "absent")
			return file.Remove()
		}
		w := host.Writing{SameFile: true}
		if !file.Exists {
			w.Mode = "go-w" // whatever the umask, since cron ignores a file that others can write
		}
		c.Changed = true
		_, err := file.Save(table, w)
		return err
	}, nil
}

func (o *cronOptions) openCrontab(c *host.Call) (old string, save func(string) error, err error) {
	if _, err := c.Lock(c.System("/var/spool")); err != nil {
		return "", nil, err
	}
	args, header := host.Args{"crontab"}, "crontab"
	if o.User != "" {
		header = fmt.Sprintf("crontab for user %q", o.User)
		args.If(o.User != c.UserName(os.Getuid()), "-u", o.User)
	}
	out, err := c.Try(slices.Concat(args, []string{"-l"})...)
	if err == nil && out.Status > 1 { // 1 means that there is none yet
		err = fmt.Errorf("cannot read the %s: %s", header, out.Stderr)
	}
	old = out.Stdout
	// Some crons put three lines of their own first, and would add them again.
	if lines := host.SplitLines(old); len(lines) >= 3 && strings.HasPrefix(old, "# DO NOT EDIT THIS FILE") {
		old = strings.Join(lines[3:], "")
	}
	return old, func(table string) error {
		c.AddDiff(host.Diff{Before: old, After: table, BeforeHeader: header, AfterHeader: header})
		c.CannotUndo("the crontab program made the change")
		return c.ChangeWith(host.Command{Args: append(args, "-"), Stdin: strings.NewReader(table)})
	}, err
}

func (o *cronOptions) entry() []string {
	words := host.Args{o.times()}
	if o.Special != "" {
		words[0] = "@" + o.Special
	}
	if o.Disabled {
		words[0] = "#" + words[0]
	}
	words.If(o.File != "", o.User)
	return []string{jobMark + o.Name, strings.Join(append(words, strings.Trim(host.OrZero(o.Job), "\r\n")), " ")}
}

// findJob returns the line that follows the job's mark.
func (o *cronOptions) findJob(lines []string) (job string, found bool) {
	for i := 0; i+1 < len(lines); i++ {
		if lines[i] == jobMark+o.Name {
			return lines[i+1], true
		}
		if strings.HasPrefix(lines[i], jobMark) {
			i++ // the next line is another job, whatever it looks like
		}
	}
	return "", false
}

func (o *cronOptions) editJob(lines []string) []string {
	var entry []string
	if o.State == "present" {
		entry = o.entry()
	}
	job, found := o.findJob(lines)
	switch {
	case !found && entry == nil, found && entry != nil && job == entry[1]:
		return lines
	case !found:
		return addJob(lines, entry)
	}
	var edited []string
	for i := 0; i < len(lines); i++ {
		if lines[i] != jobMark+o.Name {
			edited = append(edited, lines[i])
		} else if i++; i < len(lines) {
			edited = append(edited, entry...)
		}
	}
	return edited
}

// addJob adopts the same job if it is there without a name, rather than have it run twice.
func addJob(lines, entry []string) []string {
	for i, line := range lines {
		switch {
		case line != entry[1]:
		case i == 0 || !strings.HasPrefix(lines[i-1], jobMark):
			return slices.Insert(lines, i, entry[0])
		case lines[i-1] == jobMark+"None": // what old releases of Ansible wrote for a job with no name
			lines[i-1] = entry[0]
			return lines
		}
	}
	return append(lines, entry...)
}

func (o *cronOptions) editVariable(lines []string) ([]string, error) {
	sets := func(name string) func(string) bool {
		return func(line string) bool { return strings.HasPrefix(line, name+"=") }
	}
	if o.State == "absent" {
		return slices.DeleteFunc(lines, sets(o.Name)), nil
	}
	line := o.Name + `="` + *o.Job + `"`
	if first := slices.IndexFunc(lines, sets(o.Name)); first >= 0 {
		if lines[first] == line {
			return lines, nil
		}
		for i := range lines {
			if sets(o.Name)(lines[i]) {
				lines[i] = line
			}
		}
		return lines, nil
	}
	at := 0
	if beside := o.After + o.Before; beside != "" {
		at = slices.IndexFunc(lines, sets(beside))
		if at < 0 {
			return nil, fmt.Errorf("the table has no variable named %s", beside)
		} else if o.After != "" {
			at++
		}
	}
	return slices.Insert(lines, at, line), nil
}

func reportTable(c *host.Call, lines []string) {
	jobs, variables := []string{}, []string{}
	for _, line := range lines {
		if name, marked := strings.CutPrefix(line, jobMark); marked {
			jobs = append(jobs, name)
		} else if name, _, sets := strings.Cut(line, "="); sets && name != "" && !strings.ContainsAny(name, " \t") {
			variables = append(variables, name)
		}
	}
	c.SetAll(host.Fields{"jobs": jobs, "envs": variables})
}

func backUpTable(c *host.Call, table string) error {
	f, err := os.CreateTemp(c.TempRoot(), "crontab")
	if err != nil {
		return err
	}
	c.Set("backup_file", f.Name())
	_, err = f.WriteString(table)
	return errors.Join(err, f.Close())
}
