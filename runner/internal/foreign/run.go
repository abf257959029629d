package foreign

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"playhead/runner/internal/action"
	"playhead/runner/internal/config"
	"playhead/runner/internal/module/external"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/shlex"
	"playhead/templating"
)

// Run runs a foreign module through the agent. Every string of its result is data.
func (b *Bridge) Run(ctx context.Context, n *playbook.Node, rt *route.Route, t *action.Task) (*templating.Dict, error) {
	p := b.program(playbook.Module{Name: t.Module})
	if p == nil { // a native module is handing its work to one of Ansible's
		var err error
		if p, err = b.ansiblesModule(t.Module, nil); err != nil {
			return nil, err
		}
	}
	if p.action != "" && p.unfit == nil {
		return actionCall{b, n, rt, t}.run(ctx, p.action)
	}
	return b.runProgram(ctx, p, rt, t)
}

func (b *Bridge) runProgram(ctx context.Context, p *program, rt *route.Route, t *action.Task) (*templating.Dict, error) {
	if p.unfit != nil {
		return nil, fmt.Errorf("'%s' cannot run: %w", t.Module, p.unfit)
	}
	packed, err := p.bundle()
	if err != nil {
		return nil, err
	}
	r := external.Request{Bundle: packed.sum, Release: packed.version, Style: p.style, Input: b.input(p.style, packed, rt, t)}
	var findPython bool
	if r.Interpreter, findPython, err = b.interpreter(p, rt); err != nil {
		return nil, err
	} else if findPython {
		r.Pythons = slices.Concat(packed.pythons, []string{"/usr/bin/python3", "python3", "python"})
	}
	if file := fileOf(t.Args); file != "" {
		done, err := t.Link.TakeTurn(ctx, file)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	if t.Async > 0 {
		// A detached job cannot ask for the bundle, so it is put there first.
		if kept, err := send(ctx, t, packed, external.Request{Bundle: packed.sum, Keep: true}, 0); err != nil || templating.Truth(kept.Value("failed")) {
			return kept, err
		}
	}
	return send(ctx, t, packed, r, t.Async)
}

// fileOf names the file that a module's arguments say it works on. Hosts that share a delegate take turns at it,
// since two that edited it at once would lose each other's lines.
func fileOf(args *templating.Dict) string {
	for _, key := range []string{"path", "dest", "destfile", "file", "filename", "name"} {
		if file, _ := templating.AsString(args.Value(key)); file != "" && (key != "name" || path.IsAbs(file)) {
			return path.Clean(file)
		}
	}
	return ""
}

func send(ctx context.Context, t *action.Task, packed *bundle, r external.Request, async int) (*templating.Dict, error) {
	args, _ := json.Marshal(r) // it holds only text and flags
	req := wire.Request{Module: external.Name, Args: args, Env: t.Env, Async: async, AnyBytes: t.AnyBytes, Files: []wire.File{packed.offer}}
	reply, err := t.Link.Call(ctx, req, transport.Offering(packed.archive))
	if err != nil {
		return nil, err
	}
	return t.ReadResult(reply)
}

// input is the task's arguments, with those by which Ansible tells a module about the run.
func (b *Bridge) input(style external.Style, packed *bundle, rt *route.Route, t *action.Task) string {
	hidden := t.Output == nil // a task has no live output only under no_log
	quiet, _ := templating.Bool(rt.Setting(config.NoSyslog, "ansible_no_target_syslog"))
	facility := rt.Setting(config.SyslogFacility, "ansible_syslog_facility")
	special, _ := b.Config.Value(string(config.SELinuxSpecial))
	args := templating.Merge(t.Args, templating.DictOf(
		"_ansible_check_mode", t.Check, "_ansible_diff", t.Diff, "_ansible_no_log", hidden || quiet, "_ansible_debug", false,
		"_ansible_verbosity", b.Config.Number(config.Verbosity), "_ansible_module_name", t.Module,
		"_ansible_version", cmp.Or(packed.version, followedVersion), "_ansible_syslog_facility", facility,
		"_ansible_selinux_special_fs", special, "_ansible_socket", nil,
		"_ansible_shell_executable", "/bin/sh", "_ansible_keep_remote_files", false, "_ansible_remote_tmp", rt.Setting(config.RemoteTemp, "ansible_remote_tmp"),
	))
	if info := rt.Setting(config.SyslogInfo, "ansible_target_log_info"); info != "" && !b.Installation().Before(2, 17) {
		args.Set("_ansible_target_log_info", info)
	}
	if style == external.Pairs {
		var text strings.Builder
		for name, value := range args.All() {
			fmt.Fprintf(&text, "%s=%s ", shlex.Quote(templating.Str(name)), shlex.Quote(templating.Str(value)))
		}
		return text.String()
	}
	// Scripts that pick JSON apart with sed expect Python's spaces and escapes.
	text := spec.EscapeNonASCII(string(templating.JSON(args, templating.JSONStyle{Spaced: true})))
	if style == external.Embedded {
		return strings.ReplaceAll(text, "'", `\u0027`) // a quote could end the string that holds the arguments
	}
	return text
}

// interpreter applies ansible_NAME_interpreter to the program's first line. For "python" without it, the host chooses.
func (b *Bridge) interpreter(p *program, rt *route.Route) (words []string, findPython bool, err error) {
	if len(p.shebang) == 0 {
		return nil, false, nil
	}
	name, otherwise := path.Base(p.shebang[0]), config.Name("")
	if name == "python" {
		otherwise = config.Python
	}
	variable := "ansible_" + name + "_interpreter"
	chosen := rt.Setting(otherwise, variable)
	if err := rt.Connect(); err != nil { // it holds any failure to render that variable
		return nil, false, err
	}
	if name == "python" && action.DiscoversPython(chosen) {
		return p.shebang[1:], true, nil
	}
	if words, err = shlex.Split(cmp.Or(chosen, p.shebang[0])); err != nil {
		return nil, false, fmt.Errorf("%s: %w", variable, err)
	}
	return append(words, p.shebang[1:]...), false, nil
}
