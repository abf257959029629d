package scenarios

import (
	"flag"
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/term"
)

var timeout = flag.Duration("patience", time.Minute, "how long to wait for what never comes; every command waits for a condition")

var commands = map[string]func(ts *testscript.TestScript, not bool, args []string){
	"screen":  openScreen, // screen [-light|-silent|-shell] WxH ARG...: start playhead, or a shell, in a new terminal
	"switch":  switchScreen,
	"press":   on((*terminal).press),
	"enter":   on((*terminal).enter),
	"click":   on((*terminal).click),
	"see":     on((*terminal).see),
	"written": on((*terminal).written),
	"resize":  on((*terminal).resize),
	"signal":  on((*terminal).signal),
	"exits":   on((*terminal).exits),
	"rests":   on((*terminal).rests),
	"grid":    on((*terminal).saveGrid),
	"appears": appears,
	"ends":    ends,
	"sshd":    serveSSH,
}

type (
	sessionKey struct{}
	session    struct {
		all     []*terminal
		current *terminal
	}
)

type terminal struct {
	ts      *testscript.TestScript
	program *exec.Cmd
	pty     *os.File
	tty     *os.File
	modes   *term.State
	exited  chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	output   []byte
}

func on(do func(*terminal, bool, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, not bool, args []string) {
		do(ts.Value(sessionKey{}).(*session).current, not, args)
	}
}

func size(ts *testscript.TestScript, text string) *pty.Winsize {
	var s pty.Winsize
	_, err := fmt.Sscanf(text, "%dx%d", &s.Cols, &s.Rows)
	ts.Check(err)
	return &s
}

func openScreen(ts *testscript.TestScript, _ bool, args []string) {
	var kind string
	if args[0][0] == '-' {
		kind, args = args[0], args[1:]
	}
	window := size(ts, args[0])
	t := &terminal{ts: ts, emulator: vt.NewEmulator(int(window.Cols), int(window.Rows)), exited: make(chan struct{})}
	if kind == "-light" {
		t.emulator.SetBackgroundColor(color.White)
	}
	var err error
	t.pty, t.tty, err = pty.Open()
	ts.Check(err)
	ts.Check(pty.Setsize(t.pty, window))
	t.modes, err = term.GetState(int(t.tty.Fd()))
	ts.Check(err)

	t.program = exec.Command(filepath.Join(bin, "playhead"), args[1:]...)
	if kind == "-shell" {
		t.program = exec.Command("sh", "-i")
	}
	for _, name := range strings.Fields("PATH HOME TMPDIR TERM COLORTERM LANG NO_COLOR EDITOR PAGER ANSIBLE_INVENTORY") {
		t.program.Env = append(t.program.Env, name+"="+ts.Getenv(name))
	}
	t.program.Dir, t.program.Stdin, t.program.Stdout, t.program.Stderr = ts.MkAbs("."), t.tty, t.tty, t.tty
	t.program.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	ts.Check(t.program.Start())

	replies := io.Writer(t.pty)
	if kind == "-silent" {
		replies = io.Discard
	}
	go func() { _, _ = io.Copy(replies, t.emulator) }()
	go func() { _, _ = io.Copy(t, t.pty) }()
	go func() {
		_ = t.program.Wait()
		close(t.exited)
	}()
	ts.Defer(func() {
		_ = t.program.Process.Kill()
		<-t.exited
		t.tty.Close()
		t.pty.Close()
	})
	s := ts.Value(sessionKey{}).(*session)
	s.all, s.current = append(s.all, t), t
}

// switch N: go back to the terminal that was opened as the Nth.
func switchScreen(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[0])
	ts.Check(err)
	s := ts.Value(sessionKey{}).(*session)
	s.current = s.all[n-1]
}

func (t *terminal) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.output = append(t.output, text...)
	return t.emulator.Write(text)
}

func (t *terminal) screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(t.emulator.String(), "")
}

func (t *terminal) raw() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.output)
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(*timeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (t *terminal) await(what string, holds func() bool) {
	if !eventually(holds) {
		t.ts.Fatalf("gave up waiting for %s; the screen is\n%s", what, t.screen())
	}
}

func (t *terminal) send(text string) {
	_, err := t.pty.WriteString(text)
	t.ts.Check(err)
}

// betweenKeys is the pace of a person. The screen takes keys that come much faster for a paste.
const betweenKeys = 80 * time.Millisecond

// press KEY...
func (t *terminal) press(_ bool, keys []string) {
	names := strings.NewReplacer("Enter", "\r", "Backspace", "\x7f", "Tab", "\t", "Esc", "\x1b", "Space", " ", "Up", "\x1b[A", "Down", "\x1b[B",
		"Right", "\x1b[C", "Left", "\x1b[D", "Ctrl-C", "\x03", "Ctrl-U", "\x15", "Ctrl-Z", "\x1a")
	for _, key := range keys {
		time.Sleep(betweenKeys)
		t.send(names.Replace(key))
	}
}

// enter TEXT: type a line.
func (t *terminal) enter(_ bool, args []string) {
	time.Sleep(betweenKeys)
	t.send(args[0] + "\r")
}

// click TEXT: on the first place where it is shown.
func (t *terminal) click(_ bool, args []string) {
	t.see(false, []string{regexp.QuoteMeta(args[0])})
	before, _, _ := strings.Cut(t.screen(), args[0])
	x, y := ansi.StringWidth(before[strings.LastIndexByte(before, '\n')+1:])+1, strings.Count(before, "\n")+1
	t.send(fmt.Sprintf("\x1b[<0;%d;%dM\x1b[<0;%[1]d;%[2]dm", x, y))
}

// [!] see REGEXP: wait until it is on the screen, or is gone.
func (t *terminal) see(not bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	t.await(args[0], func() bool { return pattern.MatchString(t.screen()) != not })
}

// [!] written REGEXP: wait until it is among the bytes sent to the terminal, or check that it never was.
func (t *terminal) written(not bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	if !not {
		t.await(args[0], func() bool { return pattern.MatchString(t.raw()) })
	} else if found := pattern.FindString(t.raw()); found != "" {
		t.ts.Fatalf("the terminal was sent %q", found)
	}
}

// resize WxH
func (t *terminal) resize(_ bool, args []string) {
	window := size(t.ts, args[0])
	t.mu.Lock()
	t.emulator.Resize(int(window.Cols), int(window.Rows))
	t.mu.Unlock()
	t.ts.Check(pty.Setsize(t.pty, window))
}

// signal TERM|HUP|KILL
func (t *terminal) signal(_ bool, args []string) {
	t.ts.Check(t.program.Process.Signal(map[string]os.Signal{"TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "KILL": syscall.SIGKILL}[args[0]]))
	if args[0] == "KILL" {
		<-t.exited
	}
}

// exits STATUS: and leaves the terminal as it found it.
func (t *terminal) exits(_ bool, args []string) {
	select {
	case <-t.exited:
	case <-time.After(*timeout):
		t.ts.Fatalf("it is still running; the screen is\n%s", t.screen())
	}
	if status := strconv.Itoa(t.program.ProcessState.ExitCode()); status != args[0] {
		t.ts.Fatalf("its status is %s; the screen is\n%s", status, t.screen())
	}
	t.await("the main screen, the cursor and the mouse", func() bool {
		raw := t.raw()
		last := func(mode string) int { return strings.LastIndex(raw, "\x1b[?"+mode) }
		return last("1049l") >= last("1049h") && last("25h") >= last("25l") && last("1002l") >= last("1002h")
	})
	if modes, err := term.GetState(int(t.pty.Fd())); err == nil && *modes != *t.modes {
		t.ts.Fatalf("the terminal's modes were not restored")
	}
}

// rests: wait for a second in which the program draws nothing and, where /proc tells, uses no processor
// time.
func (t *terminal) rests(bool, []string) {
	ticks := func() (total int) {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", t.program.Process.Pid))
		if fields := strings.Fields(string(stat)); len(fields) > 14 {
			user, _ := strconv.Atoi(fields[13])
			system, _ := strconv.Atoi(fields[14])
			total = user + system
		}
		return total
	}
	t.await("rest", func() bool {
		drawn, used := len(t.raw()), ticks()
		time.Sleep(time.Second)
		return len(t.raw()) == drawn && ticks() == used
	})
}

// grid FILE: save what lies between the header and the tabs.
func (t *terminal) saveGrid(_ bool, args []string) {
	t.see(false, []string{`q quit`})
	above, _, _ := strings.Cut(t.screen(), " Hosts ")
	t.ts.Check(os.WriteFile(t.ts.MkAbs(args[0]), []byte(strings.SplitN(above, "\n", 3)[2]), 0o600))
}

// appears FILE [REGEXP]
func appears(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(strings.Join(args[1:], ""))
	if !eventually(func() bool {
		text, err := os.ReadFile(ts.MkAbs(args[0]))
		return err == nil && pattern.Match(text)
	}) {
		ts.Fatalf("%s never appeared", args)
	}
}

// ends PIDFILE: wait until that process is gone, or only waits to be reaped.
func ends(ts *testscript.TestScript, _ bool, args []string) {
	pid, err := strconv.Atoi(strings.TrimSpace(ts.ReadFile(args[0])))
	ts.Check(err)
	if !eventually(func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	}) {
		ts.Fatalf("process %d lives on", pid)
	}
}
