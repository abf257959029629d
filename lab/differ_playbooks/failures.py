"""Makes the playbooks of `lab/differ --failures`: short ones in which hosts fail, are rescued and are ended, at any depth."""

import random
from typing import Any

from differ_playbooks.generator import HOSTS, UNREACHABLE

# Each seed uses about a third of these, so that they meet in twos and threes.
FEATURES = """include import role handler end_host end_play end_role clear run_once any_errors_fatal max_fail serial
    force_handlers ignore_errors unreachable""".split()

# Each has its feature, and its values.
PLAY_KEYWORDS: list[tuple[str, str, list[Any]]] = [
    ("serial", "serial", [1, 2]), ("max_fail_percentage", "max_fail", [0, 34, 50]),
    ("any_errors_fatal", "any_errors_fatal", [True]), ("force_handlers", "force_handlers", [True]),
]


class FailureGenerator:
    def __init__(self, seed: int, without: list[str]) -> None:
        self.r = random.Random(f"failures {seed}")
        self.on = {feature for feature in FEATURES if self.r.random() < 0.35} - set(without)
        self.files: dict[str, Any] = {}
        self.count = 0

    def chance(self, p: float, feature: str) -> bool:
        return self.r.random() < p and feature in self.on

    def name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def for_some(self, task: dict) -> dict:
        hosts = self.r.sample(HOSTS, self.r.choice([1, 1, 1, 2, 3]))
        return task if len(hosts) == len(HOSTS) else task | {"when": f"inventory_hostname in {hosts}"}

    def report(self) -> dict:
        return {"name": self.name("t"), "debug": {"msg": "{{ ansible_play_hosts }}"}}

    def failure(self) -> dict:
        if self.chance(0.3, "unreachable"):
            return self.for_some({"name": self.name("t"), "ping": {}, "vars": UNREACHABLE})
        task = {"name": self.name("t"), "fail": {"msg": "stop"}}
        if self.chance(0.4, "run_once"):
            return task | {"run_once": True}
        return self.for_some(task | ({"ignore_errors": True} if self.chance(0.3, "ignore_errors") else {}))

    def meta(self, in_role: bool) -> dict:
        needs = {"flush_handlers": "handler", "end_host": "end_host", "end_play": "end_play", "end_batch": "end_play", "clear_host_errors": "clear"}
        if in_role:
            needs["end_role"] = "end_role"
        actions = [action for action, feature in needs.items() if feature in self.on]
        return self.for_some({"name": self.name("m"), "meta": self.r.choice(actions)}) if actions else self.report()

    def role(self, depth: int) -> str:
        name = self.name("role")
        self.files[f"roles/{name}/tasks/main.yml"] = self.tasks(depth + 1, True)
        return name

    def nested(self, depth: int, in_role: bool) -> dict:
        kind = self.r.choice(["block", "block"] + [kind for kind in ("include", "import", "role") if kind in self.on])
        if kind == "role":
            return {"name": self.name("i"), self.r.choice(["include_role", "import_role"]): {"name": self.role(depth)}}
        if kind != "block":
            path = self.name("f") + ".yml"
            self.files[path] = self.tasks(depth + 1, in_role)
            return {"name": self.name("i"), kind + "_tasks": path}
        sections = self.r.choice([["rescue"], ["rescue"], ["always"], ["rescue", "always"], []])
        return {section: self.tasks(depth + 1, in_role) for section in ["block", *sections]}

    def task(self, depth: int, in_role: bool) -> dict:
        if self.r.random() < 0.7 - 0.3 * depth:
            return self.nested(depth, in_role)
        kind = self.r.choice(["report", "report", "failure", "failure", "meta"])
        if kind == "meta":
            return self.meta(in_role)
        if kind == "failure":
            return self.failure()
        return self.report() | ({"changed_when": True, "notify": "changes"} if self.chance(0.5, "handler") else {})

    def tasks(self, depth: int, in_role: bool) -> list:
        return [self.task(depth, in_role) for _ in range(self.r.choice([1, 2, 2]))]

    def case(self) -> dict:
        play: dict[str, Any] = {"name": "first", "hosts": "all", "gather_facts": False}
        for keyword, feature, values in PLAY_KEYWORDS:
            if feature in self.on:
                play[keyword] = self.r.choice(values)
        if self.chance(0.4, "role"):
            play["roles"] = [self.role(0)]
        play["tasks"] = [*self.tasks(0, False), self.report()]
        if "handler" in self.on:
            first = self.failure() if self.r.random() < 0.3 else self.report()
            play["handlers"] = [first | {"listen": "changes"}, self.report() | {"listen": "changes"}]
        self.files["play.yml"] = [play, {"name": "second", "hosts": "all", "gather_facts": False, "tasks": [self.report()]}]
        return {"files": self.files, "args": []}
