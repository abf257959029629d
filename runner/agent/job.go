package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/module"
	"playhead/runner/internal/module/commands"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/atomicfile"
	"playhead/runner/lib/tilde"
	"playhead/runner/lib/wait"
)

// jobFlag starts the detached copy of the agent that runs one async task.
const jobFlag = "--playhead-job"

type jobStatus struct {
	Changed     bool   `json:"changed,omitempty"`
	Started     bool   `json:"started"`
	Finished    bool   `json:"finished"`
	ID          string `json:"ansible_job_id"`
	ResultsFile string `json:"results_file,omitempty"`
}

// startJob hands req to a process that outlives this one, and names the file that will hold its result.
func startJob(req wire.Request) json.RawMessage {
	id := fmt.Sprintf("j%d.%d", rand.Int64N(1e12), os.Getpid())
	dir, err := jobDirectory(req.Env)
	if err != nil {
		return failure("cannot make the directory for async jobs: %v; set ansible_async_dir to one that this account can write", err)
	}
	status := jobStatus{Started: true, ID: id}
	path := filepath.Join(dir, id)
	pending, _ := json.Marshal(status)
	if err := atomicfile.Write(path, pending); err != nil {
		return failure("cannot record the async job: %v", err)
	}
	if err := detach(path, req); err != nil {
		os.Remove(path)
		return failure("cannot start the async job: %v", err)
	}
	status.Changed, status.ResultsFile = true, path
	reply, _ := json.Marshal(status)
	return reply
}

func jobDirectory(env map[string]string) (string, error) {
	dir := cmp.Or(env["ANSIBLE_ASYNC_DIR"], os.Getenv("ANSIBLE_ASYNC_DIR"), "~/.ansible_async")
	dir = tilde.ExpandWith(dir, func(account string) (string, bool) { return cmp.Or(env["HOME"], os.Getenv("HOME")), account == "" })
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Lstat(dir); err == nil && info.Mode()&os.ModeSymlink != 0 {
		if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != 0 && owner != os.Geteuid() {
			return "", fmt.Errorf("%s is another account's symbolic link", dir)
		}
	}
	return dir, os.MkdirAll(dir, 0o700)
}

func detach(path string, req wire.Request) error {
	cmd := exec.Command(launch.OwnExecutable(), jobFlag, path)
	cmd.Args[0] = os.Args[0]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe() // arguments may be secret, so they go neither in a file nor on a command line
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = json.NewEncoder(stdin).Encode(req)
	stdin.Close()
	go func() { _ = cmd.Wait() }() // the job reports through its file
	return err
}

// runJob is the detached process.
func runJob(path string, in io.Reader) error {
	var req wire.Request
	if err := json.NewDecoder(in).Decode(&req); err != nil {
		return atomicfile.Write(path, failure("the async job did not receive its task: %v", err))
	}
	limit := req.Async
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(limit)*time.Second)
	defer cancel()

	var result json.RawMessage
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, _ = module.Run(ctx, req, absentController{})
	}()
	go watchForCancel(ctx, path+commands.CancelSuffix, cancel)
	defer os.Remove(path + commands.CancelSuffix)
	select {
	case <-done:
		if ctx.Err() == nil {
			return atomicfile.Write(path, result)
		}
	case <-ctx.Done():
		wait.For(done, wire.WindDown)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return atomicfile.Write(path, failure("Timeout exceeded: the job was killed at its async limit of %d s", limit))
	}
	return atomicfile.Write(path, failure("the async job was stopped"))
}

// watchForCancel looks for a file, since a process id in the job's record might come to name another process.
func watchForCancel(ctx context.Context, file string, cancel func()) {
	for wait.Sleep(ctx, 200*time.Millisecond) == nil {
		if _, err := os.Lstat(file); err == nil {
			cancel()
		}
	}
}

// absentController is what a job has for a controller. The job can read only the files that came whole with its request.
type absentController struct{}

var errDetached = errors.New("an async task cannot exchange files with the controller; run it without async")

func (absentController) Output(string, []byte)     {}
func (absentController) Write([]byte) (int, error) { return 0, errDetached }

func (absentController) Open(int) (io.ReadCloser, error) { return nil, errDetached }
