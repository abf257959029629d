package report

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// printsItsOutput lists the modules of which `ansible` prints the output, and not the result.
var printsItsOutput = []string{"command", "shell", "raw"}

// adHoc writes an event as Ansible's `ansible` command does.
func (p *Plain) adHoc(e event.Event) {
	switch {
	case e.Type == event.TypePlay && len(e.Play.Hosts) == 0:
		p.toStderr(purple, "[WARNING]: no hosts matched, so there is nothing to do")
	case e.Type == event.TypeResult && e.Item == nil, e.Type == event.TypeLoop:
		p.answer(e)
	case e.Type != event.TypeUndone:
		p.debuggerEvent(e)
	}
}

func (p *Plain) answer(e event.Event) {
	if !p.shows(&e).line {
		return
	}
	if e.Problem != nil {
		p.toStderr(red, "[ERROR]: "+e.Problem.Error())
	}
	p.diff(detail(&e).Diff)
	caption, c := "SUCCESS", green
	switch {
	case e.Status == event.Skipped:
		p.line(cyan, e.Host+" | SKIPPED")
		return
	case detail(&e).Unreachable:
		p.unreachable(e)
		return
	case e.Status.Failure():
		caption, c = "FAILED", red
	case e.Status == event.Changed:
		caption, c = "CHANGED", yellow
	}
	if output, isCommand := p.commandOutput(e); isCommand {
		p.line(c, e.Host+" | "+caption+" | "+output)
		return
	}
	if e.Status.Failure() {
		caption += "!"
	}
	p.line(c, e.Host+" | "+caption+" => "+p.answerText(e))
}

func (p *Plain) unreachable(e event.Event) {
	if !p.run.OneLine {
		p.line(alarm, e.Host+" | UNREACHABLE! => "+p.answerText(e))
		return
	}
	var result struct{ Msg string }
	_ = json.Unmarshal(e.Result, &result) // then it has no message
	p.line(alarm, e.Host+" | UNREACHABLE!: "+result.Msg)
}

var lineBreak = regexp.MustCompile(`\n *`)

func (p *Plain) answerText(e event.Event) string {
	text := layOut(e.Result, templating.JSONStyle{Indent: 4})
	switch {
	case p.run.OneLine:
		return lineBreak.ReplaceAllString(text, "")
	case p.run.Style.YAML:
		return asYAML(e.Result)
	}
	return text
}

// commandOutput words a command's exit status and output, unless it was only started in the background.
func (p *Plain) commandOutput(e event.Event) (text string, isCommand bool) {
	result := struct {
		RC                  int
		Stdout, Stderr, Msg string
		Job                 json.RawMessage `json:"ansible_job_id"`
	}{RC: -1}
	err := json.Unmarshal(e.Result, &result)
	if err != nil || !slices.Contains(printsItsOutput, fqcn.Short(p.rows[e.Row].Module)) || result.Job != nil && !e.Status.Failure() {
		return "", false
	}
	if !p.run.OneLine {
		return fmt.Sprintf("rc=%d >>\n%s", result.RC, strings.ReplaceAll(result.Stdout+result.Stderr+result.Msg, "\r\n", "\n")), true
	}
	text = fmt.Sprintf("rc=%d | (stdout) %s", result.RC, result.Stdout)
	if result.Stderr != "" {
		text += " (stderr) " + result.Stderr
	}
	return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(text), true
}
