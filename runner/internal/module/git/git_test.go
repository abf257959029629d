package git

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"playhead/runner/internal/module/moduletest"
)

type args = moduletest.Args

func TestCheckout(t *testing.T) {
	m := moduletest.New(t)
	m.Allow("git")
	m.Env["PATH"] += ":" + os.Getenv("PATH") // git runs helpers of its own
	origin := m.Write("/origin/", "")
	run := func(words ...string) string {
		command := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, words...)...)
		command.Dir, command.Env = origin, []string{"HOME=" + m.Root, "PATH=" + os.Getenv("PATH")}
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %v: %s", words, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	commit := func(text string) string {
		m.Write("/origin/file", text)
		run("add", "file")
		run("commit", "-m", text)
		return run("rev-parse", "HEAD")
	}
	run("init")
	first := commit("one")
	task := args{"repo": origin, "dest": m.Path("/work")}
	m.Converges(module, task).Want("before", nil).Want("after", first)
	second := commit("two")
	m.Run(module, task.With(args{"update": false})).OK()
	m.Converges(module, task).Want("before", first).Want("after", second)
	m.Write("/work/file", "mine")
	m.Run(module, task).Failed("Local modifications")
	m.Converges(module, task.With(args{"version": first, "force": true}))
	m.WantFile("/work/file", "one")
}

func TestNoValueBecomesAnOption(t *testing.T) {
	m := moduletest.New(t)
	m.StandIn("git", "")
	for _, option := range []string{"repo", "version", "remote", "refspec"} {
		m.Run(module, args{"repo": "/r", "dest": m.Path("/w")}.With(args{option: "--upload-pack=x"})).Failed("starts with a dash")
	}
	m.WantCalls()
}
