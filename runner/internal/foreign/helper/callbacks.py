# Loads callback plugins, and turns playhead's events into their hooks, in Ansible's order.
import atexit
import contextlib
import io
import json
import os
import re
import sys
import threading
from collections.abc import Iterator
from typing import Any

import playhead_standins as standins
import playhead_wire as wire
from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.playbook.play_context import PlayContext
from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import callback_loader
from ansible.utils import color
from ansible.utils.display import Display

# A callback that changes what one of these gives it, or that exits in one, means to steer the run.
STEERING_HOOKS = ("v2_playbook_on_start", "v2_playbook_on_play_start", "v2_playbook_on_task_start", "v2_playbook_on_handler_task_start")
ASYNC_LINE = re.compile(r"ASYNC (POLL|OK|FAILED) on \S+: jid=(\S+)")


class Steers(AnsibleError):
    """A callback has tried to change or end the run."""


class Lines(io.TextIOBase):
    """Passes what a callback prints to playhead."""

    def __init__(self) -> None:
        self.rest = ""

    def write(self, text: str) -> int:
        whole, newline, self.rest = (self.rest + text).rpartition("\n")
        if newline:
            wire.send(said=whole)
        return len(text)


def short(name: str) -> str:
    return name.rpartition(".")[2]


def name_of(plugin: Any) -> str:
    return short(plugin._load_name)


def overrides(plugin: object, hook: str) -> bool:
    return any(getattr(type(plugin), name, None) is not getattr(CallbackBase, name, None) for name in (hook, hook.removeprefix("v2_")))


def chosen_classes(about: dict) -> Iterator[type]:
    """Those beside the stdout callback: the ones that are enabled, and the ones that need no enabling."""
    found = {name_of(kind): kind for kind in callback_loader.all(class_only=True)}
    enabled = {short(name) for name in about["enabled"]}
    for name in about["enabled"]:
        if kind := callback_loader.get(name, class_only=True):
            found[short(name)] = kind
        else:
            wire.send(warning=f"the callback '{name}' is enabled, but there is none of that name")
    for name, kind in found.items():
        optional = getattr(kind, "CALLBACK_NEEDS_ENABLED", getattr(kind, "CALLBACK_NEEDS_WHITELIST", False))
        if getattr(kind, "CALLBACK_TYPE", "") != "stdout" and name not in about["left_out"] and (name in enabled or not optional):
            yield kind


def set_up(plugin: CallbackBase) -> CallbackBase:
    getattr(plugin, "_init_callback_methods", lambda: None)()
    plugin.set_options()
    return plugin


def load(about: dict) -> list[CallbackBase]:
    plugins = []
    if name := about["stdout"]:
        plugin = callback_loader.get(name)
        if plugin is None:
            raise AnsibleError(f"stdout_callback is '{name}', but there is no callback of that name")
        plugins.append(set_up(plugin))
    for kind in chosen_classes(about):
        try:
            plugins.append(set_up(kind()))
        except SystemExit as ended:
            raise Steers(f"the callback '{name_of(kind)}' ends the run as it is loaded: {ended.code}") from None
        except Exception as error:
            wire.send(warning=f"the callback '{name_of(kind)}' cannot be loaded: {error}")
    return plugins


def take_output(streams: list[int]) -> None:
    if not streams:
        sys.stdout = sys.stderr = Lines()
        return
    os.dup2(streams[0], 1)
    os.dup2(streams[1], 2)
    display = Display()
    del display.display
    display._set_column_width()
    color.ANSIBLE_COLOR = constants.ANSIBLE_FORCE_COLOR or os.isatty(1) and not constants.ANSIBLE_NOCOLOR


class Run:
    """Has one method for each type of event that Ansible has a hook for."""

    def __init__(self, about: dict) -> None:
        self.folder = about["folder"]
        self.project = standins.Project(about)
        self.plugins = load(about)
        self.book = self.play = None
        self.tasks: dict[int, Any] = {}  # by row
        self.begun: set[tuple[int, str]] = set()
        self.items: dict[tuple[int, str], list[dict]] = {}
        self.notified: dict[str, dict[str, dict]] = {}  # by host, and then by name

    def call(self, hook: str, *args: object, checked: bool = True, **named: object) -> None:
        steers = hook in STEERING_HOOKS
        for plugin in self.plugins:
            if getattr(plugin, "disabled", False):
                continue
            before = steers and checked and overrides(plugin, hook) and standins.state_of(self.project, args[0])
            try:
                self.call_one(plugin, hook, args, named)
            except (Exception, SystemExit) as error:
                if steers and isinstance(error, SystemExit):
                    raise Steers(f"the callback '{name_of(plugin)}' ends the run: {error.code}") from None
                wire.send(warning=f"the callback '{name_of(plugin)}' failed in {hook}: {type(error).__name__}: {error}")
            if before and before != (after := standins.state_of(self.project, args[0])):
                changed = " and ".join(part for part in before if before[part] != after[part])
                raise Steers(f"the callback '{name_of(plugin)}' changes {changed}, which playhead cannot obey")

    @staticmethod
    def call_one(plugin: CallbackBase, hook: str, args: tuple, named: dict) -> None:
        for name in (hook, "v2_on_any"):
            if name == "v2_on_any" and not overrides(plugin, name):
                continue
            given = [arg.copy() if isinstance(arg, standins.Result) else arg for arg in args]
            plugin._current_task_result = given[0] if args and isinstance(args[0], standins.Result) else None
            if method := getattr(plugin, name, None):
                method(*given, **named)

    def place(self, pos: dict) -> str:
        return f"{os.path.join(self.folder, pos.get('file', ''))}:{pos.get('line', 0)}"

    def open_playbook(self, path: str) -> None:
        self.book = self.project.playbook(path)
        self.call("v2_playbook_on_start", self.book)

    def on_play(self, event: dict, _: dict) -> None:
        told = event["play"]
        if self.book is None:
            self.open_playbook(told["playbook"])
        self.play = self.project.play(self.book, told, self.place(told.get("pos", {})))
        self.tasks.clear()
        self.begun.clear()
        self.notified.clear()
        login = PlayContext(self.play)
        for plugin in self.plugins:
            with contextlib.suppress(Exception):  # the hook that follows shows what is wrong with it
                plugin.set_play_context(login)
        self.call("v2_playbook_on_play_start", self.play, checked=told["batch"] <= 1)
        if not told.get("hosts"):
            self.call("v2_playbook_on_no_hosts_matched")

    def on_task(self, event: dict, told: dict) -> None:
        task = standins.make_task(self.play, told, self.place(told["pos"]))
        if earlier := self.tasks.get(event["row"]):
            task._uuid = earlier._uuid
        self.tasks[event["row"]] = task
        if task.action.endswith("meta"):
            return  # it starts once for each host that is asked
        if not told["handler"]:
            self.call("v2_playbook_on_task_start", task, is_conditional=False)
            return
        self.tell_notified(event["hosts"])
        self.call("v2_playbook_on_handler_task_start", task)

    def tell_notified(self, hosts: list[str]) -> None:
        for host in hosts:
            for handler in self.notified.pop(host, {}).values():
                described = dict(keywords=dict(name=handler["name"], action="", args={}), handler=True, resolved_action="")
                self.call("v2_playbook_on_notify", standins.make_task(self.play, described, self.place(handler.get("pos", {}))), self.project.host(host))

    def on_start(self, event: dict, _: dict) -> None:
        cell = event["row"], event["host"]
        task = self.tasks[event["row"]]
        if cell in self.begun:
            return
        self.begun.add(cell)
        if task.action.endswith("meta"):
            self.call("v2_playbook_on_task_start", task, is_conditional=False)
        else:
            self.call("v2_runner_on_start", self.project.host(event["host"]), task)

    def result(self, event: dict, data: dict, args: dict | None = None) -> standins.Result:
        delegate = event.get("delegate") or event.get("type") == "loop" and event.get("text") or None
        keywords = dict(delegate_to=delegate, ignore_errors=event.get("status") == "ignored", no_log=bool(data.get("_ansible_no_log")))
        if args is not None:
            keywords["args"] = standins.as_data(args)
        if delegate:
            data["_ansible_delegated_vars"] = dict(ansible_delegated_host=delegate, ansible_host=event.get("detail", {}).get("via", delegate))
        return standins.Result(self.project.host(event["host"]), standins.for_one_host(self.tasks[event["row"]], **keywords), data)

    def on_result(self, event: dict, told: dict) -> None:
        self.on_start(event, told)
        data = told.get("result") or event.get("result", {})
        if event.get("detail", {}).get("show"):
            data["_ansible_verbose_always"] = True
        if "item" in event:
            data["_ansible_item_label"] = event["item"]["label"]
            self.items.setdefault((event["row"], event["host"]), []).append(data)
        result = self.result(event, data, told.get("args"))
        if data.get("diff") and told.get("diff") and event["status"] in ("ok", "changed"):
            self.call("v2_on_file_diff", result)
        if "item" in event:
            outcome = dict(ok="ok", changed="ok", skipped="skipped").get(event["status"], "failed")
            self.call("v2_runner_item_on_" + outcome, result)
        elif event["status"] != "ok" or not self.tasks[event["row"]].action.endswith("meta"):
            self.finish(event, result)

    def on_loop(self, event: dict, _: dict) -> None:
        items = self.items.pop((event["row"], event["host"]), [])
        data = dict(event["result"], results=items, skipped=event["status"] == "skipped")
        if any(item.get("_ansible_no_log") for item in items):
            data["_ansible_no_log"] = True
        if event["status"] not in ("ok", "changed", "skipped"):
            data["unreachable" if event.get("detail", {}).get("unreachable") else "failed"] = True
        self.finish(event, self.result(event, data))

    def finish(self, event: dict, result: standins.Result) -> None:
        self.begun.discard((event["row"], event["host"]))
        self.notified.setdefault(event["host"], {}).update({handler["name"]: handler for handler in event.get("handlers", [])})
        if wire.release < (2, 15):  # later ones tell of it when the handlers run
            self.tell_notified([event["host"]])
        if event.get("detail", {}).get("unreachable"):
            self.call("v2_runner_on_unreachable", result)
        elif event["status"] == "skipped":
            self.call("v2_runner_on_skipped", result)
        elif event["status"] in ("ok", "changed"):
            self.call("v2_runner_on_ok", result)
        else:
            self.call("v2_runner_on_failed", result, ignore_errors=event["status"] == "ignored")

    def on_retry(self, event: dict, _: dict) -> None:
        self.on_start(event, {})
        self.call("v2_runner_retry", self.result(event, event["result"]))

    def on_progress(self, event: dict, _: dict) -> None:
        if found := ASYNC_LINE.match(event["text"]):
            data = dict(ansible_job_id=found[2], started=True, finished=found[1] != "POLL")
            self.call("v2_runner_on_async_" + found[1].lower(), self.result(event, data))

    def on_included(self, event: dict, _: dict) -> None:
        hosts = [self.project.host(name) for name in event["hosts"]]
        self.call("v2_playbook_on_include", standins.make_included(self.tasks[event["row"]], event["text"], hosts, event.get("item", {}).get("label")))

    def on_halt(self, *_: dict) -> None:
        self.call("v2_playbook_on_no_hosts_remaining")
        self.call("v2_playbook_on_no_hosts_remaining")

    def on_recap(self, event: dict, told: dict) -> None:
        self.call("v2_playbook_on_stats", standins.make_stats(event.get("recap", []), told))
        self.book = None


run: Run


def start(request: dict, streams: list[int]) -> bool:
    """Says whether a callback that is not for standard output listens to the start of plays."""
    global run
    about = json.loads(request["arguments"])
    atexit._clear()  # those so far are the helper's
    take_output(streams)
    sys.argv = ["ansible-playbook", *about["options"]["args"]]
    context.CLIARGS = context.CLIArgs(about["options"])
    Display().verbosity = about["options"]["verbosity"]
    run = Run(about)
    run.open_playbook(about["options"]["args"][0])
    sys.stdout.flush()
    return any(overrides(plugin, "v2_playbook_on_play_start") and getattr(plugin, "CALLBACK_TYPE", "") != "stdout" for plugin in run.plugins)


def hear(request: dict) -> None:
    """Any error that it raises ends the run."""
    event, told = json.loads(request["arguments"])
    try:
        if "row" not in event or event["type"] == "task" or event["row"] in run.tasks:
            getattr(run, "on_" + event["type"])(event, told or {})
    except Steers:
        raise
    except Exception as error:
        wire.send(warning=f"the callbacks were not told of a {event['type']} event: {type(error).__name__}: {error}")
    with contextlib.suppress(OSError):  # a closed output ends nothing
        sys.stdout.flush()
        sys.stderr.flush()


def finish(_: dict) -> None:
    """Does what Python does as it ends, on which callbacks rely to send what they have gathered."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    sys.stdout.flush()
