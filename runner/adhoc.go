package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
	"playhead/runner/lib/fqcn"
	"playhead/runner/report"
	"playhead/templating"
)

// AdHoc is one module for some hosts, as Ansible's `ansible` runs it. A zero field leaves the choice to the configuration.
type AdHoc struct {
	Pattern string `json:"pattern"`
	Module  string `json:"module"`
	Args    string `json:"args"` // NAME=VALUE pairs, free-form text, or a JSON object
	Dir     string `json:"dir"`  // where its group_vars, roles and files are looked for
	Async   int    `json:"async"`
	Poll    *int   `json:"poll"`
	Timeout int    `json:"timeout"`
	OneLine bool   `json:"one_line"`
}

// settle fills in what the configuration decides, and gives the name that the playbook goes by. There is no such file.
func (a AdHoc) settle(settings *config.Config) (settled *AdHoc, path string) {
	a.Module = cmp.Or(a.Module, settings.Text(config.ModuleName))
	a.Args = cmp.Or(a.Args, settings.Text(config.ModuleArgs))
	a.Dir = cmp.Or(a.Dir, settings.Path(config.PlaybookDir))
	return &a, filepath.Join(a.Dir, "exec "+strings.ReplaceAll(a.Module, "/", " "))
}

// usesCallbacks is false for a module that is run by itself, as in `ansible`, unless bin_ansible_callbacks is set.
func (a *AdHoc) usesCallbacks(settings *config.Config) bool {
	return a == nil || settings.Flag(config.AdHocCallbacks)
}

// limitCallbacks takes those out of the configuration that are not to be used.
func (a *AdHoc) limitCallbacks(settings *config.Config) {
	if !a.usesCallbacks(settings) {
		settings.Override(config.Callbacks, "", "exec")
	}
	if !a.usesCallbacks(settings) || a.OneLine {
		settings.Override(config.StdoutCallback, "default", "exec")
	}
}

// needArguments are the modules for which `ansible` insists on -a.
var needArguments = []string{"command", "shell", "raw", "script"}

// playbook writes it as a play of one task.
func (a *AdHoc) playbook() ([]byte, error) {
	if a.Args == "" && slices.Contains(needArguments, fqcn.Short(a.Module)) {
		problem := &templating.Error{Msg: a.Module + " needs something to run", Hint: "give it with -a, or name another module with -m"}
		if strings.HasSuffix(a.Pattern, ".yml") || strings.HasSuffix(a.Pattern, ".yaml") {
			problem.Hint = "to run a playbook, use 'playhead run'"
		}
		return nil, &lifetime.Fatal{Err: problem, Exit: event.ExitExtraVars}
	}
	quoted := func(text string) string { return string(templating.JSON(text, templating.JSONStyle{})) }
	args := quoted(a.Args)
	var object bytes.Buffer
	if json.Compact(&object, []byte(a.Args)) == nil && bytes.HasPrefix(object.Bytes(), []byte("{")) {
		args = object.String()
	} else if isOneLine(a.Args) { // with no escapes, so that a password in it is found and masked
		args = "|-\n        " + a.Args
	}
	text := fmt.Sprintf("- hosts: %s\n  gather_facts: false\n  tasks:\n    - name: %s\n      %[2]s: %s\n", quoted(a.Pattern), quoted(a.Module), args)
	if a.Async > 0 {
		text += fmt.Sprintf("      async: %d\n", a.Async)
	}
	if a.Poll != nil {
		text += fmt.Sprintf("      poll: %d\n", *a.Poll)
	}
	if a.Timeout > 0 {
		text += fmt.Sprintf("      timeout: %d\n", a.Timeout)
	}
	return []byte(text), nil
}

func isOneLine(text string) bool {
	return text != "" && text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// provideAdHoc gives the loader the playbook that stands for the options' AdHoc.
func (r *Run) provideAdHoc() error {
	text, err := r.options.AdHoc.playbook()
	if err != nil {
		return err
	}
	return r.loader.Provide(r.options.Playbooks[0], text)
}

// listAdHocHosts is --list-hosts, as `ansible` prints it.
func (r *Run) listAdHocHosts(out io.Writer) error {
	hosts, err := outline.Match(r.store.Inventory(), r.options.AdHoc.Pattern, r.selection.Limit)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("  hosts (%d):\n", len(hosts))
	for _, host := range hosts {
		text += "    " + report.Harmless(host) + "\n"
	}
	_, err = io.WriteString(out, text)
	return err
}
