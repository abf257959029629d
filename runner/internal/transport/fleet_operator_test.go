//go:build fleet

// These tests do on the fleet what an operator does to a run: open a shell, cancel a host, lose the terminal, resume.

package transport

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"playhead/runner/lib/shlex"
)

// beside runs another playhead command in the run's directory, with these debugger commands, and gives what it printed.
func (p *playing) beside(status int, commands string, args ...string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), p.Path, args...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	if commands != "" {
		cmd.Args = append(cmd.Args, "--commands", "-")
		cmd.Stdin = strings.NewReader(commands)
	}
	printed, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("playhead %v: exit status %d, want %d:\n%.4000s", args, got, status, printed)
	}
	return string(printed)
}

// window is a tmux server whose one pane plays a run.
type window struct {
	run *playing
}

func openWindow(p *playing) window {
	need(p.t, "tmux")
	w := window{p}
	w.tmux("-f", "/dev/null", "new-session", "-d", "-x", "120", "-y", "40", shlex.Join(p.Args...)+"; echo status $?; read line")
	p.t.Cleanup(w.close)
	return w
}

func (w window) tmux(args ...string) string {
	cmd := exec.Command("tmux", append([]string{"-S", "tmux"}, args...)...)
	cmd.Dir, cmd.Env = w.run.Dir, w.run.Env
	printed, _ := cmd.CombinedOutput() // a failure shows as a screen that never comes
	return string(printed)
}

func (w window) close() { w.tmux("kill-server") }

func (w window) enter(line string) {
	w.tmux("send-keys", "-l", line)
	w.tmux("send-keys", "Enter")
}

func (w window) await(text string) {
	w.run.t.Helper()
	eventually(w.run.t, "the screen shows "+text, func() bool { return strings.Contains(w.tmux("capture-pane", "-p"), text) })
}

func TestFleetShellOpensOnTheDelegateAsTheBecomeAccount(t *testing.T) {
	p := prepare(t, "web1", `
    - name: drain
      command: {cmd: "true", chdir: /var/tmp}
      environment: {POOL: blue}
      delegate_to: web2
      become: true
      become_user: app
      vars: {ansible_ssh_common_args: -J app@bastion}`, "-u", "deploy", "--ui", "plain", "--break", "drain", "--record", "run.jsonl")
	w := openWindow(p)
	w.await("(playhead)")
	w.enter("shell")
	w.await("app@web2")
	w.enter(`test -t 0 && echo "typed: $(id -un) $SUDO_USER $(hostname) $PWD $POOL"`)
	w.await("typed: app deploy web2 /var/tmp blue")
	equal(t, "logins to the delegate", processes(t, "web2", "sshd[a-z-]*: deplo[y] .priv."), "sshd: deploy [priv]")
	w.enter("exit")
	eventually(t, "the prompt is back", func() bool { return strings.Count(w.tmux("capture-pane", "-p"), "(playhead)") > 1 })
	w.enter("continue")
	w.await("status 0")
	equal(t, "what was typed is recorded", strings.Contains(read(p.Dir+"/run.jsonl"), "typed:"), false)
}

func TestFleetCancelEndsOneHostsTaskOnItsDelegate(t *testing.T) {
	change(t, "bastion", "true", "rm -f /srv/drained-* /srv/go")
	p := playbook(t, "web1\nweb2", `
    - name: drain
      shell: "{{ 'sleep 5432 | cat' if inventory_hostname == 'web2' else 'until [ -e /srv/go ]; do sleep 0.02; done' }}; touch /srv/drained-{{ inventory_hostname }}"
      delegate_to: bastion`, "-u", "ops", "--become", "-e", "ansible_become_password=opspass")
	sleeps := func() bool { return admin(t, "bastion", "grep -hsx cat /proc/[0-9]*/comm || true") != "" }
	eventually(t, "web2 hangs", sleeps)
	p.beside(0, "host web2\ncancel\ndetach\n", "attach")
	eventually(t, "its command has ended", func() bool { return !sleeps() })
	admin(t, "bastion", "touch /srv/go")
	p.await("stopped after 'drain'")
	p.beside(2, "continue\n", "attach")
	p.ends(2, `changed: \[web1 -> bastion\]`, `fatal: \[web2 -> bastion\]`, "cancel")
	equal(t, "what was drained", admin(t, "bastion", "cd /srv; ls drained-*"), "drained-web1")
}

// In rollout, a task says that it has begun, waits while the test holds it, and then writes a line on its machine.
const rollout = `
- hosts: all
  serial: 1
  gather_facts: false
  become: true
  vars:
    work: 'touch /srv/at-{{ cell }}; while [ -e /srv/hold-{{ cell }} ]; do sleep 0.02; done; echo {{ cell }} {{ more | default("") }} >> /srv/done'
    cell: "{{ step }}-{{ inventory_hostname }}"
  tasks:
    - {name: drain, shell: "{{ work }}; echo ticket-{{ inventory_hostname }}", vars: {step: drain}, delegate_to: bastion, register: drained}
    - block:
        - {name: install, shell: "{{ work }}", vars: {step: install}, notify: restart}
      always:
        - {name: tidy, shell: "{{ work }}", vars: {step: tidy}}
    - meta: flush_handlers
    - {name: enable, shell: "{{ work }}", vars: {step: enable, more: "{{ drained.stdout }}"}, delegate_to: bastion}
  handlers:
    - {name: restart, shell: "{{ work }}", vars: {step: restart}}
`

func TestFleetARolloutSurvivesAnEndAtEachTask(t *testing.T) {
	want := map[string]string{
		"bastion": "drain-web1\nenable-web1 ticket-web1\ndrain-web2\nenable-web2 ticket-web2\n",
		"web1":    "install-web1\ntidy-web1\nrestart-web1\n",
		"web2":    "install-web2\ntidy-web2\nrestart-web2\n",
	}
	for machine, lines := range want {
		for line := range strings.Lines(lines) {
			cell := strings.Fields(line)[0]
			for way, interrupt := range map[string]func(*playing, heldTask){"kill -9": killAndResume, "closed tmux": closeAndAttach} {
				t.Run(way+" at "+cell, func(t *testing.T) {
					p := prepare(t, "web1\nweb2", " []", "-u", "deploy")
					write(t, p.Dir+"/play.yml", rollout, 0o600)
					for host := range want {
						change(t, host, "true", "rm -f /srv/at-* /srv/hold-* /srv/done")
					}
					admin(t, machine, "touch /srv/hold-"+cell)
					interrupt(p, heldTask{t, machine, cell})
					for host := range want {
						equal(t, "what was done on "+host, read(onHost(host, "srv/done")), want[host])
					}
				})
			}
		}
	}
}

type heldTask struct {
	t             *testing.T
	machine, cell string
}

func (h heldTask) await() {
	eventually(h.t, h.cell+" has begun", func() bool {
		_, err := os.Stat(onHost(h.machine, "srv/at-"+h.cell))
		return err == nil
	})
}

func (h heldTask) release() { admin(h.t, h.machine, "rm /srv/hold-"+h.cell) }

func killAndResume(p *playing, task heldTask) {
	check(p.t, p.Start())
	task.await()
	check(p.t, p.Process.Kill())
	p.ends(-1)
	eventually(p.t, "the task has ended", func() bool { return processes(p.t, task.machine, "while . -e /srv/hol[d]") == "" })
	task.release()
	p.beside(0, "retry\n", "resume")
}

func closeAndAttach(p *playing, task heldTask) {
	w := openWindow(p)
	task.await()
	w.close()
	eventually(p.t, "the grid has gone", func() bool { return controller(p.t, "grep -hsx playhead /proc/[0-9]*/comm || true") == "playhead" })
	task.release()
	isLast := task.cell == "enable-web2"
	eventually(p.t, "the run has paused, or had nothing left to do", func() bool {
		listed := p.beside(0, "", "runs", "--ui", "json")
		return strings.Contains(listed, `"state":"paused"`) || isLast && strings.Contains(listed, `"state":"ok"`)
	})
	if !isLast {
		p.beside(0, "continue\n", "attach")
	}
}
