package action

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/rsync"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/shlex"
	"playhead/templating"
)

// synchronize runs rsync on the delegate, or without one on the controller. The task's own host is
// the far end, which that rsync reaches with its own ssh.
func synchronize(t *Task, o *rsync.Options) (request, error) {
	if o.Src == "" || o.Dest == "" {
		return request{}, errors.New("src and dest cannot be empty")
	}
	far, err := t.Own()
	if err != nil {
		return request{}, err
	}
	near := t.Link.Endpoint()
	if !t.Delegated && !near.Local {
		near = transport.Endpoint{Local: true, Dir: t.localPath(".")}
	}
	nearPath, farPath := &o.Src, &o.Dest
	if o.Mode == "pull" {
		nearPath, farPath = farPath, nearPath
	}
	if near.Local || t.Delegated && far.Address == near.Address {
		*nearPath = unquoted(*nearPath)
	}
	if far.Local || t.Delegated && far.Address == near.Address {
		*farPath = unquoted(*farPath)
	}
	if near.Local {
		*nearPath = t.rsyncPath(*nearPath)
	}
	args := t.argsWithout()
	switch {
	case far.Local && !near.Local:
		return request{}, fmt.Errorf("the delegate cannot reach %s, whose connection is local: swap the host and the delegate, and change mode", t.Host)
	case !far.Local && t.Delegated && far.Address == near.Address && far.Port == near.Port:
	case !far.Local:
		near.Become = transport.Become{}
		*farPath = onHost(o, far, *farPath)
		if err := reach(args, o, far, near.Local); err != nil {
			return request{}, err
		}
	}
	args.Set("src", o.Src)
	args.Set("dest", o.Dest)
	return request{module: t.Module, args: args, link: new(t.Pool.Link(near))}, nil
}

// unquoted drops the quotes around a path, as Ansible does for one that it takes to be local.
func unquoted(path string) string {
	for _, quote := range []string{`"`, `'`} {
		if len(path) > 2 && strings.HasPrefix(path, quote) && strings.HasSuffix(path, quote) {
			return path[1 : len(path)-1]
		}
	}
	return path
}

// rsyncPath resolves a path on the controller, and keeps the final slash that rsync heeds.
func (t *Task) rsyncPath(path string) string {
	if filepath.IsAbs(path) || strings.Contains(path, ":") {
		return path
	}
	found, err := t.Templar.FindFile("files", path)
	if err != nil {
		found = t.localPath(path)
	}
	if strings.HasSuffix(path, "/") || filepath.Base(path) == "." {
		return strings.TrimSuffix(found, "/") + "/"
	}
	return found
}

func onHost(o *rsync.Options, e transport.Endpoint, path string) string {
	if strings.HasPrefix(path, "rsync://") {
		return path
	}
	address := e.Address
	if named, rest, found := strings.Cut(path, ":"); found && !strings.Contains(named, "/") {
		if strings.Contains(named, "@") {
			return path
		}
		address, path = named, rest // the task names the far end itself
	}
	if strings.Contains(address, ":") {
		address = "[" + address + "]"
	}
	if o.SetUser && e.User != "" {
		address = e.User + "@" + address
	}
	return address + ":" + path
}

// reach adds to args how rsync logs in to the host.
func reach(args *templating.Dict, o *rsync.Options, e transport.Endpoint, fromController bool) error {
	ssh, port := host.Args{"ssh"}, cmp.Or(o.Port, e.Port)
	ssh.If(!o.Multiplex, "-S", "none")
	ssh.If(port != 0, "-o", "Port="+strconv.Itoa(port))
	switch {
	case o.VerifyHost == nil && e.TrustAnyKey, o.VerifyHost != nil && !*o.VerifyHost:
		ssh = append(ssh, "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null")
	case o.VerifyHost == nil && !fromController:
		ssh = append(ssh, "-o", "StrictHostKeyChecking=accept-new")
	}
	if o.UseSSHArgs {
		words, err := shlex.Split(e.AllSSHArgs())
		if err != nil {
			return fmt.Errorf("the host's ssh arguments: %w", err)
		}
		ssh = append(ssh, words...)
	}
	args.Set("_ssh", vars.Strings(ssh))
	args.Set("_password", e.Password)
	args.Set("private_key", cmp.Or(o.PrivateKey, e.KeyFile))
	if become := e.Become; o.RemoteRsync == "" && become.Method != "" {
		if become.Method == "su" {
			return errors.New("synchronize cannot become with su: set rsync_path, or use sudo or doas")
		}
		args.Set("rsync_path", become.Method+" -u "+become.Account()+" rsync")
	}
	return nil
}
