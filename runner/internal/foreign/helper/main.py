# Loads the operator's Ansible once, and forks a worker for each socket that playhead sends on descriptor 3.
# A line of JSON there names a plugin to import first.
#
# A worker serves one request at a time, a line of JSON each. Ansible's plugins are not written for threads, so
# they run side by side as they do in Ansible: in processes.
import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import types

import playhead_wire as wire
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins import loader
from ansible.utils.collection_loader import AnsibleCollectionConfig
from ansible.utils.display import Display

Display().warning = lambda msg, *_, **__: wire.send(warning=str(msg))
Display().display = lambda msg, *_, **__: wire.send(said=str(msg))
if hasattr(loader, "init_plugin_loader"):
    loader.init_plugin_loader()
AnsibleCollectionConfig.playbook_paths = json.loads(os.environ.pop("PLAYHEAD_PLAYBOOK_DIRECTORIES")) or []

import playhead_actions as actions
import playhead_carrier as carrier
import playhead_modules as modules
import playhead_plugins as plugins
import playhead_whole as whole


def callbacks() -> types.ModuleType:
    """Most runs need none of what this imports."""
    return importlib.import_module("playhead_callbacks")


operations = {
    "event": lambda request: callbacks().hear(request),
    "last event": lambda request: callbacks().finish(request),
    "module": modules.find_module,
    "bundle": modules.make_bundle,
    "group": modules.group_members,
    "exists": plugins.exists,
    "own": plugins.own_functions,
    "function": plugins.call_function,
    "lookup": plugins.call_lookup,
    "vars plugins": plugins.list_vars_plugins,
    "vars": plugins.call_vars_plugin,
    "action": actions.run_action,
    "connection": carrier.describe,
    "read cache": plugins.read_cache,
    "write cache": plugins.write_cache,
    "become": whole.has_become,
    "whole": whole.run_task,
    "disconnect": whole.disconnect,
}


directories: set[str] = set()


def add_directories(request: dict) -> None:
    for directory in request.get("directories", []):
        if directory not in directories:
            directories.add(directory)
            loader.add_all_plugin_dirs(directory)


def preload(request: dict) -> None:
    with contextlib.suppress(Exception):  # a worker says what is wrong, if the plugin is needed again
        add_directories(request)
        if request["kind"] in ("filter", "test"):
            plugins.find_function(request["kind"], request["name"])
        elif request["kind"] == "whole":
            whole.preload()
        else:
            getattr(loader, request["kind"] + "_loader").get(request["name"], class_only=True)
        plugins.surroundings({})  # the first Templar imports much
    gc.freeze()


def serve(line, streams):
    wire.line = socket.socket(fileno=line).makefile("rwb")
    operations["callbacks"] = lambda request: callbacks().start(request, streams)
    operations["carry"] = lambda request: carrier.carry(request, streams)
    wire.send(pid=os.getpid())
    for text in wire.line:
        request = json.loads(text)
        try:
            add_directories(request)
            wire.send(result=operations[request["op"]](request))
        except AnsibleConnectionFailure as error:
            wire.send(unreachable=str(error))
        except BaseException as error:
            kind = "" if isinstance(error, AnsibleError) else type(error).__name__ + ": "
            wire.send(error=kind + (str(error) or "no reason was given"))


def fork_workers():
    door = socket.socket(fileno=3)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.freeze()  # or a worker's first collection would copy every page
    line = b""
    while (sent := socket.recv_fds(door, 1, 4))[0]:
        received = sent[1]
        if not received:
            line += sent[0]
            if line.endswith(b"\n"):
                preload(json.loads(line))
                line = b""
        elif os.fork() == 0:
            try:
                door.close()
                os.setsid()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for descriptor in received:
                    os.set_inheritable(descriptor, False)
                serve(received[0], received[1:])
            finally:
                os._exit(0)
        for descriptor in received:
            os.close(descriptor)


fork_workers()
