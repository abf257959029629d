# Runs one command through a connection plugin, with the command's streams joined to playhead's.
#
# A plugin's exec_command takes all input at once and returns all output at once, and an agent needs to converse.
# Most plugins start a program such as chroot, docker or kubectl, which is then given playhead's streams in place
# of the plugin's pipes. For any other, the streams are relayed through named pipes on the machine.
import os
import secrets
import shlex
import subprocess
import tempfile
import threading
from typing import Any

import playhead_wire as wire
from ansible import constants
from ansible.errors import AnsibleError
from ansible.playbook.play_context import PlayContext
from ansible.plugins import loader


def describe(request):
    """The variables that a plugin's options are read from, and whether it leads to a POSIX shell."""
    name = request["name"]
    plugin = loader.connection_loader.get(name, class_only=True)
    if plugin is None:
        raise AnsibleError("there is none of that name; if it is a collection's, install that")
    return dict(variables=list(constants.config.get_plugin_vars("connection", plugin._load_name)), posix=leads_to_posix(plugin))


def leads_to_posix(plugin: Any) -> bool:
    return not plugin.force_persistence and ".ps1" not in plugin.module_implementation_preferences


def connect(request):
    variables, login = wire.loads(request["arguments"])
    context = PlayContext()
    for name, value in login.items():
        setattr(context, name, value)
    context.executable = variables.get("ansible_shell_executable") or "/bin/sh"
    plugin = loader.connection_loader.get(request["name"], context, new_stdin=None, task_uuid="", ansible_playbook_pid=str(os.getppid()))
    if not leads_to_posix(plugin):
        raise AnsibleError("it leads to no POSIX shell")
    keywords = {name: login[name] for name in ("remote_user", "port", "password", "timeout") if login.get(name)}
    prefix = "ansible_%s_" % plugin._load_name.rpartition(".")[2]
    extras = {name: value for name, value in variables.items() if name.startswith(prefix)}
    plugin.set_options(task_keys=keywords, var_options=dict(variables, _extras=extras))
    plugin._shell.set_options()
    plugin._connect()
    return plugin


def run(plugin, script, data=None):
    return plugin.exec_command("/bin/sh -c " + shlex.quote(script), in_data=data, sudoable=False)


class Caught(BaseException):
    """The plugin was about to start the program that carries the command."""


def intercept(plugin, script):
    """Returns what the plugin would pass to Popen for a script, or None if it starts no program for a command."""
    mark, real, seen = "playhead-" + secrets.token_hex(8), subprocess.Popen.__init__, []

    def watch(self, args, *more, **named):
        if mark in repr(args):
            seen.append(args)
            if mark + "-go" in repr(args):
                raise Caught(args, more, named)
        real(self, args, *more, **named)

    subprocess.Popen.__init__ = watch
    try:
        # The probe also shows whether that program passes input on.
        _, said, _ = run(plugin, 'read line; echo "%s-$line"' % mark, b"heard\n")
        if seen and (mark + "-heard").encode() in said:
            run(plugin, ": %s-go; %s" % (mark, script), b"\n")
            raise AnsibleError("it started a program for one command and not for the next")
    except Caught as caught:
        return caught.args
    finally:
        subprocess.Popen.__init__ = real
    return None


def carry(request, streams):
    plugin, script = connect(request), request["path"]
    program = intercept(plugin, script)
    if program:
        args, more, named = program
        process = subprocess.Popen(args, *more, **dict(named, stdin=streams[0], stdout=streams[1], stderr=streams[2]))
    wire.ask("started")
    if program:
        for stream in streams:
            os.close(stream)
        status = process.wait()
    elif request.get("kind") == "no input":
        status, *outputs = run(plugin, script)
        for stream, output in zip(streams[1:], outputs):
            write_all(stream, output)
    else:
        status = relay(request, plugin, script, streams)
    plugin.close()
    return status


def write_all(stream, data):
    with open(stream, "wb", closefd=False) as file:
        file.write(data)


# The holder keeps each pipe open between the commands that read and write it, until a line comes through "end".
RELAY = """cd {directory} || exit
exec 5<>out 6<>err
(exec 4>in; read line <end) >/dev/null 2>&1 &
(cd "$OLDPWD"; exec /bin/sh -c {script}) <in >out 2>err 5<&- 6<&-
status=$?
printf %s {mark} >out; printf %s {mark} >err
echo 1<>end; read line <done
cd /; rm -rf {directory}; exit $status"""


def relay(request, plugin, script, streams):
    status, said, complaint = run(plugin, 'cd "$(mktemp -d)" && mkfifo in out err end done && pwd')
    if status != 0:
        raise AnsibleError("cannot make named pipes on the machine: " + complaint.decode(errors="replace"))
    directory, mark = said.decode().splitlines()[-1], "end-" + secrets.token_hex(16)
    there = shlex.quote(directory)

    def feed(own):
        while data := os.read(streams[0], 1 << 22):
            with tempfile.NamedTemporaryFile() as part:
                write_all(part.fileno(), data)
                own.put_file(part.name, directory + "/part")
            run(own, "cd %s && cat part >in" % there)
        run(own, "cd %s && echo >end" % there)

    def drain(own, name, stream):
        held = b""
        while not held.endswith(mark.encode()):
            status, data, _ = run(own, "dd bs=1048576 count=1 2>/dev/null <%s/%s" % (there, name))
            if status != 0:
                break
            held += data
            # What may be the start of the mark waits for the rest.
            kept = max(size for size in range(len(mark) + 1) if held.endswith(mark[:size].encode()))
            try:
                write_all(stream, held[: len(held) - kept])
            except BrokenPipeError:
                pass
            held = held[len(held) - kept :]
        os.close(stream)

    def drain_both(first, second):
        other = threading.Thread(target=drain, args=(second, "err", streams[2]))
        other.start()
        drain(first, "out", streams[1])
        other.join()
        run(first, "echo >%s/done" % there)

    threading.Thread(target=feed, args=(connect(request),), daemon=True).start()
    threading.Thread(target=drain_both, args=(connect(request), connect(request)), daemon=True).start()
    return run(plugin, RELAY.format(directory=there, script=shlex.quote(script), mark=mark))[0]
