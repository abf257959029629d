package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playhead/runner/cases"
	"playhead/runner/event"
)

var gated = cases.Parse("gated", `# hosts: none
-- hosts --
[all]
a ansible_connection=local
b ansible_connection=local
-- play.yml --
- hosts: all
  gather_facts: false
  tasks:
    - {name: write, shell: "echo write >> {{ inventory_hostname }}.log", notify: restart}
    - {name: gate, shell: "echo at the gate; until test -e open; do sleep 0.02; done", when: inventory_hostname == 'a'}
    - {name: check, assert: {that: ready | default(inventory_hostname == 'a')}}
  handlers:
    - {name: restart, shell: "echo restart >> {{ inventory_hostname }}.log"}
`)

// operator types commands in a case's directory.
type operator struct {
	*cases.Lab
	t *testing.T
}

func newOperator(t *testing.T) operator {
	t.Parallel()
	o := operator{gated.Start(t), t}
	t.Cleanup(func() { // so that a test which fails leaves no run behind
		o.write("open", "")
		o.write("quit", "quit")
		o.Playhead("attach", "--commands", "quit")
	})
	return o
}

func (o operator) write(name, text string) {
	if err := os.WriteFile(filepath.Join(o.Dir, name), []byte(text), 0o600); err != nil {
		o.t.Fatal(err)
	}
}

// expect runs playhead, and checks its status and that it prints some texts.
func (o operator) expect(exit int, line string, says ...string) cases.Outcome {
	o.t.Helper()
	got := o.Playhead(strings.Fields(line)...)
	if got.Exit != exit {
		o.t.Fatalf("playhead %s: exit %d, want %d\n%s%s", line, got.Exit, exit, got.Stdout, got.Stderr)
	}
	for _, text := range says {
		if !strings.Contains(got.Stdout+got.Stderr, text) {
			o.t.Errorf("playhead %s does not say %q:\n%s%s", line, text, got.Stdout, got.Stderr)
		}
	}
	return got
}

func (o operator) awaitPaused() {
	for !strings.Contains(o.expect(0, "runs").Stdout, "paused") {
		continue
	}
}

func (o operator) expectLog(host, want string) {
	o.t.Helper()
	if got, _ := os.ReadFile(filepath.Join(o.Dir, host+".log")); string(got) != want {
		o.t.Errorf("%s did %q, want %q", host, got, want)
	}
}

func TestADetachedRunWaitsAtItsStopForWhoeverAttaches(t *testing.T) {
	o := newOperator(t)
	if got := o.expect(0, "run -i hosts play.yml --detach --break failed"); got.Stdout != "1\n" {
		t.Fatalf("it printed %q", got.Stdout)
	}
	o.expect(0, "runs", "running")
	o.expect(1, "resume 1", "it is running")
	o.write("open", "")
	o.awaitPaused()
	o.write("look", "print 'only for ' + inventory_hostname\r\ndetach\r\n")
	o.expect(0, "attach --commands look", "TASK [write]", "stopped after 'check'", "only for b", "playhead attach 1")
	o.write("fix", "set ready=true\nretry\n")
	if got := o.expect(0, "attach 1 --commands fix", "b: set ready=true", "PLAY RECAP"); strings.Contains(got.Stdout, "only for") {
		t.Error("another client's print was shown")
	}
	o.expectLog("b", "write\nrestart\n")
	o.expect(1, "attach", "no run that was started in this directory is going on")
	o.expect(1, "resume 1", "it ended well")
}

func TestADetachedRunThatDoesNotLoadSaysSo(t *testing.T) {
	o := newOperator(t)
	if got := o.expect(2, "run -i hosts play.yml --detach --break chekc", "did you mean 'check'?"); got.Stdout != "" {
		t.Errorf("it printed %q", got.Stdout)
	}
}

func TestARunInCIHoldsAFailureForAPerson(t *testing.T) {
	o := newOperator(t)
	o.write("open", "")
	o.expect(99, "run -i hosts play.yml --break failed --wait 1ms", "nobody has attached", "playhead resume 1")
	held := make(chan cases.Outcome)
	go func() { held <- o.Playhead("resume", "--break", "failed", "--wait", "1h") }()
	o.awaitPaused()
	o.write("fix", "ignore")
	o.expect(0, "attach --commands fix")
	if got := <-held; got.Exit != 0 || !strings.Contains(got.Stderr, "playhead attach 1") {
		t.Errorf("%+v", got)
	}
	o.expectLog("b", "write\nrestart\n")
}

func TestARunThatIsKilledInFlightAsksBeforeSendingAgain(t *testing.T) {
	o := newOperator(t)
	driveUntil(t, o.Lab, []string{"run", "-i", "hosts", "play.yml"}, event.TypeOutput, func(d *driven, _ event.Event) { _ = d.process.Process.Kill() })
	o.write("open", "")
	o.expect(99, "resume", "stopped before 'gate'", "its outcome is unknown")
	o.write("skip", "skip")
	got := o.expect(2, "resume --commands skip", "the handler 'restart' never ran", "playhead resume 1")
	if strings.Contains(got.Stdout, "TASK [write]") || strings.Contains(got.Stdout, "Left undone") {
		t.Errorf("standard output has:\n%s", got.Stdout)
	}
	o.expect(4, "resume -e @hosts")
	o.expect(0, "replay 1", "TASK [write]", "failed=1")
	o.expect(0, "resume -e {\"ready\":true}")
	o.expectLog("a", "write\nrestart\n")
	o.expectLog("b", "write\nrestart\n")
}

func TestAnAttachedScriptAnswersTheQuestionAboutEdits(t *testing.T) {
	o := newOperator(t)
	o.write("open", "")
	o.expect(2, "run -i hosts play.yml")
	written, err := os.ReadFile(filepath.Join(o.Dir, "play.yml"))
	if err != nil {
		t.Fatal(err)
	}
	o.write("play.yml", strings.Replace(string(written), "echo write", "echo edited", 1))
	o.expect(0, "resume --detach -e {\"ready\":true}")
	o.write("answer", "breaks\nredo")
	o.expect(0, "attach --commands answer", "no breakpoints", "PLAY RECAP")
	o.expectLog("b", "write\nedited\nrestart\n")
}

func TestTheDemoCanBeResumedAndAttachedTo(t *testing.T) {
	o := newOperator(t)
	o.expect(2, "demo --keep --mistake --pace 0", "playhead resume 1")
	o.expect(0, "resume --detach --break failed")
	o.awaitPaused()
	o.write("fix", "gather db1\nall retry")
	o.expect(0, "attach --commands fix", "gathered the facts of db1")
}

func TestAResumedCheckRunSaysThatItIsOne(t *testing.T) {
	o := newOperator(t)
	o.expect(2, "run -i hosts play.yml --check")
	o.expect(0, "resume -e {\"ready\":true}", "Resuming run 1 of play.yml, in check mode.")
	o.expectLog("b", "")
}

func TestARunWithNowhereToKeepAJournalSaysSoAndGoesOn(t *testing.T) {
	o := newOperator(t)
	o.write("open", "")
	run := o.Command("playhead", "run", "-i", "hosts", "play.yml", "--limit", "a")
	run.Env = append(run.Env, "XDG_STATE_HOME="+filepath.Join(o.Dir, "open"))
	if printed, err := run.CombinedOutput(); err != nil || !strings.Contains(string(printed), "it cannot be resumed") {
		t.Errorf("%v:\n%s", err, printed)
	}
	o.expectLog("a", "write\nrestart\n")
}
