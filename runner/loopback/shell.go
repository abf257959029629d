package loopback

import (
	"context"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"playhead/runner/internal/launch/session"
)

// grace is how long a command has to end by itself once its session is gone.
const grace = 8 * time.Second

// Shell runs commands through /bin/sh, as the account of this process. It has no terminals.
type Shell struct {
	Dir string
	Env []string // the whole environment
}

// Serve is a Handler for sessions that run one command.
func (s Shell) Serve(ctx context.Context, offer ssh.NewChannel) {
	if offer.ChannelType() != "session" {
		_ = offer.Reject(ssh.UnknownChannelType, "only sessions are served")
		return
	}
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()

	started := false
	for request := range requests {
		var run struct{ Command string }
		accepted := request.Type == "exec" && !started && ssh.Unmarshal(request.Payload, &run) == nil
		_ = request.Reply(accepted, nil) // fails only when the client has gone
		if accepted {
			started = true
			running.Go(func() {
				defer channel.Close()
				status := s.run(ctx, run.Command, channel, &running)
				_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(status)}))
			})
		}
	}
}

func (s Shell) run(ctx context.Context, line string, channel ssh.Channel, running *sync.WaitGroup) (status int) {
	const notRun = 127
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Dir, cmd.Env = s.Dir, append([]string{}, s.Env...)
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGHUP) }
	cmd.WaitDelay = grace
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return notRun
	}
	running.Go(func() {
		defer stdin.Close()
		_, _ = io.Copy(stdin, channel) // a command need not read its input
	})
	_ = cmd.Wait() // the status says it all
	return session.ExitStatus(cmd.ProcessState)
}
