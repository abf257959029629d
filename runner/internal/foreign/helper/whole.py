# Runs a whole task by Ansible's own executor, with its action, connection, shell and become plugins.
#
# playhead has rendered the arguments, and sees to the loop, the conditions and the retries itself.
import contextlib
import inspect
import os
import types
from typing import Any

import playhead_wire as wire
from ansible import context
from ansible.errors import AnsibleError
from ansible.inventory.host import Host
from ansible.playbook.play_context import PlayContext
from ansible.plugins import loader
from playhead_actions import make_task
from playhead_plugins import surroundings

MACHINE = "\0machine"  # the start of the path of a variable by which the machine is reached
RESET = "meta"


class Machine(wire.Variables, dict):
    """A delegate's variables. Ansible passes over them unless they are a dict."""


def preload() -> None:
    import ansible.executor.task_executor  # noqa: F401


def has_become(request: dict) -> bool:
    return loader.become_loader.has_plugin(request["name"])


def native(result: dict) -> dict:
    """From 2.19 errors and warnings are objects."""
    if wire.marks_data:
        return result
    from ansible.utils.vars import transform_to_native_types

    return transform_to_native_types(result, redact=False)


def make_executor(parts: dict, resets: bool) -> Any:
    from ansible.executor.task_executor import TaskExecutor

    class Executor(TaskExecutor):
        def _get_action_handler_with_module_context(self, *args: object, **named: object) -> tuple:
            handler, module = super()._get_action_handler_with_module_context(*args, **named)
            if resets:
                handler.run = lambda **_: self._connection.reset() or {}
            if socket := getattr(handler._connection, "socket_path", None):
                wire.ask("socket", text=socket)
            return handler, module

    return Executor(**{name: parts.get(name) for name in inspect.signature(TaskExecutor).parameters})


def run_task(request: dict) -> str:
    args, about, defaults, login = wire.loads(request["arguments"])
    variables, files, _ = surroundings(request)
    context.CLIARGS = context.CLIArgs(dict(verbosity=about["verbosity"], check=about["task"]["check_mode"], diff=about["task"]["diff"]))
    task = make_task(request, args, about, defaults, files)
    resets = task.action == RESET
    if resets:
        task.action = "ping"
    task.poll = 0
    if task.delegate_to:
        variables["ansible_delegated_vars"] = {task.delegate_to: Machine(login, (MACHINE,))}
    else:
        variables.update(login)
    manager = types.SimpleNamespace(get_delegated_vars_and_hostname=lambda *_, **__: ({}, task.delegate_to))
    queue = types.SimpleNamespace(send_callback=lambda *_, **__: None)
    parts = dict(host=Host(about["host"]), task=task, job_vars=variables, play_context=PlayContext(task._parent._play), loader=files,
                 shared_loader_obj=loader, final_q=queue, variable_manager=manager)
    try:
        result = make_executor(parts, resets).run()
    finally:
        files.cleanup_all_tmp_files()
    if not isinstance(result, dict):
        raise AnsibleError("its result is no dictionary")
    return wire.dumps({key: value for key, value in native(result).items() if not key.startswith("_ansible_")})


def disconnect(request: dict) -> None:
    """Ends a persistent connection, which would otherwise wait for its timeout."""
    from ansible.module_utils.connection import Connection

    with contextlib.suppress(Exception):  # it may have ended
        Connection(request["path"]).close()
        # Its process does this a moment later, unless it dies with the run's container. A later run of the same pid would then fail.
        os.remove(request["path"])
