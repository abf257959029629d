package main

import (
	"strings"
	"testing"

	"playhead/runner/cases"
)

func TestEveryRecordedCaseCanBePlanned(t *testing.T) {
	runnable := map[string]bool{}
	for _, c := range cases.All(t) {
		runnable[c.Name] = true
	}
	for _, c := range cases.Every(t) {
		if runnable[c.Name] {
			continue // the next test plans it
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			o := c.LayOut(t).Playhead(append([]string{"plan"}, c.Args()...)...)
			if o.Exit > 5 || o.Exit == 0 && !strings.Contains(o.Stdout, "Tasks in the plan: ") {
				t.Errorf("exit %d\n%s%s", o.Exit, o.Stdout, o.Stderr)
			}
		})
	}
}

// says gives, for the cases in which Ansible is silent or blames the innocent, what playhead must say. A text after
// ! must not be said.
var says = map[string][]string{
	"traps/group-variables-that-are-silently-unread": {
		"group_vars/web/ hides that file", "a file that ends in .ini is not read", "nothing is named 'webs'; did you mean 'web'?", "nothing is named 'Web'",
	},
	"traps/handlers-are-lost-when-a-host-fails":               {`"handler-lost"`, "web1 and web2 notified"},
	"traps/ini-values-that-look-like-something-else":          {"a # cuts the value of 'word'"},
	"traps/misspelt-notify-fails-only-on-a-change":            {`"handler-unknown"`, "notify: Restart proxy"},
	"traps/same-handler-name-in-two-roles":                    {`"handler-shadowed"`, "only that of mail runs"},
	"traps/set-fact-loses-to-an-include-parameter":            {`"set-in-vain"`, "does not change 'port'"},
	"traps/shell-length-syntax-in-a-template":                 {"is a length to the shell"},
	"traps/skipped-task-overwrites-a-register":                {"'answer' was registered by the task at play.yml:9, which was skipped"},
	"traps/tag-on-an-include-runs-nothing-inside":             {"the tag 'db' selects nothing: it is on an include", "the tag 'cache' selects nothing"},
	"traps/block-in-a-file-with-windows-line-ends":            {"they end in a carriage return"},
	"traps/colon-in-an-ini-variable-loses-the-bastion":        {"hosts:4", "takes name=value"},
	"traps/end-play-is-decided-by-the-first-host":             {"false for new1, so nobody leaves, though it is true for old1", "end_host"},
	"traps/failed-batch-ends-the-run-whatever-the-percentage": {`"batch-ends-run"`, "not reached, because every host of the batch before it failed"},
	"traps/inner-loop-changes-the-includes-variable":          {"variable 'site' is rendered only here", "loop_var"},
	"traps/name-of-an-import-is-not-a-handler":                {"the import at play.yml:6", "include_tasks can be notified"},
	"traps/rescue-among-handlers-never-runs":                  {"loses its rescue and always"},
	"traps/serial-cannot-read-a-groups-variable":              {"defines 'at_once' for db1, but serial cannot see it"},
	"traps/template-with-no-output-gives-none":                {"The template of 'flag' (play.yml:3) printed nothing", "{{ '' }}"},
	"traps/text-that-looks-like-a-list":                       {"'peers' (play.yml:3) is text", "'ports' (hosts:3) is text", "'| from_yaml' makes it a list"},
	"traps/unreachable-host-escapes-the-guards":               {"not covered by retries, nor by always, nor by max_fail_percentage"},
	"language/texts-that-count-as-true":                       {`"text-is-true"`},
	"language/handlers-run-once-in-the-order-defined":         {"!handler-"},
}

func TestTrapsAreNamed(t *testing.T) {
	for _, c := range cases.All(t) {
		if says[c.Name] == nil {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			said := c.Start(t).Run("--ui", "json").Stdout
			for _, text := range says[c.Name] {
				if text, unwanted := strings.CutPrefix(text, "!"); strings.Contains(said, text) == unwanted {
					t.Errorf("%q: unwanted %v, in\n%s", text, unwanted, said)
				}
			}
		})
	}
}
