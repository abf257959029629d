# Runs an action plugin. Whatever it wants done on the host, playhead does, by the task's route.
import base64
import os
import shlex
from collections.abc import Callable

import playhead_wire as wire
from ansible.errors import AnsibleActionFail, AnsibleActionSkip, AnsibleError
from ansible.playbook.block import Block
from ansible.playbook.play import Play
from ansible.playbook.play_context import PlayContext
from ansible.playbook.role import Role
from ansible.playbook.task import Task
from ansible.plugins import loader
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase
from ansible.utils.display import Display
from playhead_plugins import OMIT, surroundings

MAKE_DIRECTORY = 'mktemp -d "${TMPDIR:-/tmp}/playhead-XXXXXXXXXX"'


class Route(ConnectionBase):
    """The connection that a plugin sees. playhead applies become, so a task's temporary directories belong to that account."""

    transport = "ssh"
    has_pipelining = True

    def __init__(self, context, about):
        super().__init__(context, new_stdin=None)
        self.transport = self._load_name = about["connection"]
        self._remote_is_local = self.transport == "local"
        self._options = dict(host=context.remote_addr, remote_addr=context.remote_addr, remote_user=context.remote_user, port=context.port)
        self._shell.set_options()
        self.directories = []

    def get_option(self, option, hostvars=None):
        return self._options[option]

    def _connect(self):
        return self

    def _is_ours(self, text):
        return any(directory in text for directory in self.directories)

    def exec_command(self, cmd, in_data=None, sudoable=True):
        data = in_data.encode() if isinstance(in_data, str) else in_data or b""
        ours = cmd == MAKE_DIRECTORY or cmd.startswith(("rm -rf ", "chmod u+x ")) and self._is_ours(cmd)
        done = wire.ask("command", text=cmd, input=base64.b64encode(data).decode(), become=sudoable or self._is_ours(cmd), ours=ours)
        return done["Status"], base64.b64decode(done["Stdout"] or ""), base64.b64decode(done["Stderr"] or "")

    def put_file(self, in_path, out_path):
        wire.ask("put", source=os.path.abspath(os.fsdecode(in_path)), dest=os.fsdecode(out_path), become=self._is_ours(os.fsdecode(out_path)))

    def fetch_file(self, in_path, out_path):
        wire.ask("fetch", source=os.fsdecode(in_path), dest=os.path.abspath(os.fsdecode(out_path)), become=self._is_ours(os.fsdecode(in_path)))

    def reset(self):
        wire.ask("reset")

    def close(self):
        pass


def make_directory(self, remote_user=None):
    status, said, complaint = self._connection.exec_command(MAKE_DIRECTORY)
    if status != 0:
        raise AnsibleError("cannot make a temporary directory: " + complaint.decode(errors="replace"))
    directory = said.decode().splitlines()[-1]
    self._connection.directories.append(directory)
    self._connection._shell.tmpdir = directory + "/"
    return directory + "/"


def remove_directory(self, path, force=False):
    directory = (path or "").rstrip("/")
    if directory in self._connection.directories:
        self._connection.exec_command("rm -rf " + shlex.quote(directory))
        self._connection.directories.remove(directory)
        self._connection._shell.tmpdir = None


def fix_permissions(self, remote_paths, remote_user=None, execute=True):
    if execute:
        self._connection.exec_command("chmod u+x " + " ".join(map(shlex.quote, remote_paths)))
    return remote_paths


def run_there(op, action, name, args, wrap_async=False, lenient=False):
    task = action._task
    args = {key: value for key, value in args.items() if not (isinstance(value, str) and value == OMIT)}
    answer = wire.ask(op, name=name, arguments=wire.dumps(args), check=bool(task.check_mode), diff=bool(task.diff), detached=bool(wrap_async),
                      lenient=lenient)
    return answer and wire.loads(answer)


def execute_module(self, module_name=None, module_args=None, tmp=None, task_vars=None, persist_files=False, delete_remote_tmp=None, wrap_async=False,
                   ignore_unknown_opts=False, **_):
    args = self._task.args if module_args is None else module_args
    return run_there("module", self, module_name or self._task.action, args, wrap_async, ignore_unknown_opts)


def on_our_route(name: str, ours: Callable) -> None:
    """Replaces a method of ActionBase, but for a task that runs whole through one of Ansible's connections."""
    ansibles = getattr(ActionBase, name)
    setattr(ActionBase, name, lambda self, *args, **named: (ours if isinstance(self._connection, Route) else ansibles)(self, *args, **named))


on_our_route("_make_tmp_path", make_directory)
on_our_route("_remove_tmp_path", remove_directory)
on_our_route("_fixup_perms2", fix_permissions)
on_our_route("_execute_module", execute_module)


class Actions:
    """The loader that a plugin asks for other actions. Ansible's copy gives way to playhead's wherever that can serve."""

    def __getattr__(self, name):
        return getattr(loader.action_loader, name)

    def get(self, name, *args, **named):
        action = loader.action_loader.get(name, *args, **named)
        if action and type(action).__module__ == "ansible.plugins.action.copy" and not named.get("class_only"):
            ansibles = action.run
            action.run = lambda *args, **named: run_there("copy", action, "copy", action._task.args) or ansibles(*args, **named)
        return action


class Loaders:
    action_loader = Actions()

    def __getattr__(self, name):
        return getattr(loader, name)


def fill(target, attributes):
    for name, value in attributes.items():
        setattr(target, name, value)


def make_task(request: dict, args: dict, about: dict, defaults: list[dict] | None, files: object) -> Task:
    """A task in a block of a play, as plugins expect to find one."""
    Display().verbosity = about["verbosity"]
    play = Play()
    play._loader = files
    task = Task(block=Block(play=play))
    Task.get_search_path = lambda _: list(request["search_path"])
    Task.get_path = lambda _: "%(file)s:%(line)s" % about
    task._loader, task.args = files, args
    fill(task, about["task"])
    if defaults:
        task.module_defaults = task._load_module_defaults("module_defaults", defaults)
    if "role" in about:
        task._role = Role(play=play)
        fill(task._role, about["role"])
    return task


def run_action(request):
    args, about, defaults = wire.loads(request["arguments"])
    variables, files, templar = surroundings(request)
    task, context = make_task(request, args, about, defaults, files), PlayContext()
    task._parent._play.name = variables.get("ansible_play_name", "")
    fill(context, about["context"])
    route = Route(context, about)
    action = loader.action_loader.get(
        request["name"], task=task, connection=route, play_context=context, loader=files, templar=templar, shared_loader_obj=Loaders()
    )
    action._shared_loader_obj = Loaders()
    if getattr(action, "BYPASS_HOST_LOOP", False) and not task.run_once:
        raise AnsibleError("it is meant to run for one host only: give the task run_once: true")
    try:
        return wire.dump_result(action.run(task_vars=variables))
    except (AnsibleActionFail, AnsibleActionSkip) as ended:
        return wire.dumps(dict(ended.result))
    finally:
        for directory in list(route.directories):
            remove_directory(action, directory)
