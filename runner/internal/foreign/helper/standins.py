# Builds the objects that Ansible gives its callbacks, from what playhead tells of a run.
import contextlib
import types
import uuid
from collections.abc import Mapping

import playhead_wire as wire
from ansible.executor import task_result
from ansible.executor.stats import AggregateStats
from ansible.inventory.host import Host
from ansible.inventory.manager import InventoryManager
from ansible.parsing import vault
from ansible.playbook import Playbook
from ansible.playbook.block import Block
from ansible.playbook.handler import Handler
from ansible.playbook.handler_task_include import HandlerTaskInclude
from ansible.playbook.play import Play
from ansible.playbook.role import Role
from ansible.playbook.role_include import IncludeRole
from ansible.playbook.task import Task
from ansible.playbook.task_include import TaskInclude
from ansible.vars.manager import VariableManager
from playhead_plugins import files_at

COUNTS = dict(ok="ok", changed="changed", unreachable="dark", failed="failures", skipped="skipped", rescued="rescued", ignored="ignored")


def as_data(value: object) -> object:
    """Keeps a callback that renders a result from running a host's text."""
    return wire.wrap_var(value) if wire.marks_data else value


class Project:
    """The inventory and the variables. No inventory source is read again, and a vaulted file is empty."""

    def __init__(self, about: dict) -> None:
        self.files = files_at(about["folder"])
        self.files._decrypt_if_vault_data = lambda data, *_: (b"", False) if vault.is_encrypted(data) else (data, True)
        self.inventory = InventoryManager(loader=self.files, sources=[], parse=False)
        for group, members in about["groups"].items():
            self.inventory.add_group(group)
            for name in members:
                self.inventory.add_host(name, group)
        for name, variables in about["host_vars"].items():
            self.inventory.get_host(name).vars.update(variables)
        self.inventory.reconcile_inventory()
        self.manager = VariableManager(loader=self.files, inventory=self.inventory)
        self.manager._extra_vars = about["extra_vars"]
        self.strangers: dict[str, Host] = {}

    def host(self, name: str) -> Host:
        return self.inventory.hosts.get(name) or self.strangers.setdefault(name, Host(name))

    def playbook(self, path: str) -> Playbook:
        """One that Ansible cannot read, such as one in an older form, has no plays."""
        with contextlib.suppress(Exception):
            return Playbook.load(path, variable_manager=self.manager, loader=self.files)
        empty = Playbook(self.files)
        empty._file_name = path
        return empty

    def play(self, book: Playbook, told: dict, place: str) -> Play:
        written = next((play for play in book.get_plays() if play.get_path() == place), None)
        if written:
            play = written.copy()
        else:
            play = Play()
            play._loader, play._variable_manager, play.hosts = self.files, self.manager, told.get("hosts") or []
        if isinstance(play.hosts, str):
            play.hosts = [play.hosts]
        play.name, play.strategy = told["name"], told["strategy"]
        play.get_path = lambda: place
        return play


def make_task(play: Play, told: dict, place: str) -> Task:
    action = told["keywords"]["action"].rpartition(".")[2]
    if action == "include_role":
        kind = IncludeRole
    elif action in ("include_tasks", "include"):
        kind = HandlerTaskInclude if told["handler"] else TaskInclude
    else:
        kind = Handler if told["handler"] else Task
    task = kind(block=Block(play=play))
    task._loader, task._variable_manager, task._uuid = play._loader, play._variable_manager, str(uuid.uuid4())
    for name, value in told["keywords"].items():
        setattr(task, name, value)
    with contextlib.suppress(AttributeError):
        task.resolved_action = told["resolved_action"]
    task._resolved_action = told["resolved_action"]
    if kind is IncludeRole:
        task._role_name = task.args.get("name") or task.args.get("role")
    if role := told.get("role"):
        task._role = Role(play=play)
        task._role._role_name, task._role._role_path, task._role._role_collection = role["name"], role["path"], role["collection"] or None
    task.get_path = lambda: place
    return task


def for_one_host(task: Task, **keywords: object) -> Task:
    own = object.__new__(type(task))
    vars(own).update(vars(task))
    for name, value in keywords.items():
        setattr(own, name, value)
    return own


class Result:
    """A task's result, of which each callback gets a copy."""

    def __init__(self, host: Host, task: Task, data: dict) -> None:
        self.warnings = data.pop("warnings", None)
        data.pop("deprecations", None)
        data.pop("exception", None)
        fields = dict(name=task.name, args=task.args, action=task.action, ignore_errors=task.ignore_errors, no_log=task.no_log)
        kind = task_result.TaskResult if wire.marks_data else task_result._RawTaskResult
        self.raw = kind(host, task, as_data(data), fields)

    def copy(self) -> object:
        if wire.marks_data:
            return self.raw.clean_copy()
        copied = self.raw.as_callback_task_result()
        if self.warnings:
            copied.result["warnings"] = self.warnings
        return copied


def make_included(task: Task, name: str, hosts: list[Host], label: str | None) -> object:
    variables = {} if label is None else dict(item=label, ansible_loop_var="item", _ansible_item_label=label)
    return types.SimpleNamespace(_filename=name, _hosts=hosts, _task=task, _args={}, _vars=variables, _results=[], _is_role=isinstance(task, IncludeRole))


def make_stats(tallies: list[dict], custom: dict) -> AggregateStats:
    stats = AggregateStats()
    for tally in tallies:
        stats.processed[tally["host"]] = 1
        for ours, theirs in COUNTS.items():
            if tally[ours]:
                getattr(stats, theirs)[tally["host"]] = tally[ours]
    stats.custom = as_data(custom)
    return stats


def content(value: object) -> object:
    """What a run depends on in a playbook's object, in a form that can be compared. Reading a keyword fills in its empty default."""
    if isinstance(value, Mapping):
        members = {str(key): content(member) for key, member in value.items()}
        return {key: member for key, member in members.items() if member not in (None, [], {})}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [content(item) for item in value]
    if hasattr(value, "fattributes"):
        stored = ["_" + name for name in value.fattributes if name != "name"]
        if isinstance(value, Role):
            stored += ["_task_blocks", "_handler_blocks", "_default_vars", "_role_vars", "_role_params", "_dependencies"]
        return content({name: vars(value).get(name) for name in stored})
    if value is None or isinstance(value, type):  # Ansible's mark for "not set" is a class
        return None
    return repr(value) if isinstance(value, (str, int, float)) else type(value).__name__


def state_of(project: Project, subject: object) -> dict[str, object]:
    """The parts of a run that a callback could change, by their names in a message."""
    if isinstance(subject, Task):
        return {"a task": content(subject)}
    inventory, manager = project.inventory, project.manager
    groups = {name: [group.priority, group.vars, [host.name for host in group.hosts]] for name, group in inventory.groups.items()}
    return {
        "the playbook": content(subject.get_plays() if isinstance(subject, Playbook) else subject),
        "the inventory": content([groups, {name: host.vars for name, host in inventory.hosts.items()}, inventory._subset, inventory._restriction]),
        "variables": content([manager._extra_vars, manager._nonpersistent_fact_cache, manager._vars_cache]),
    }
