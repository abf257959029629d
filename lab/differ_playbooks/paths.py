"""Makes the playbooks of `lab/differ --paths`: one name lies in many directories, and a task says which file it has found."""

import posixpath
import random
from typing import Any

SUBDIRECTORIES = ["", "sub", "sub/sub", "tasks", "tasks/sub", "tasks/sub/sub", "tasks/tasks", "tasks/sub/tasks", "handlers", "handlers/sub"]
KINDS_OF_FILE = ["", "files", "templates", "vars"]


class PathGenerator:
    def __init__(self, seed: int) -> None:
        self.r = random.Random(f"paths {seed}")
        self.files: dict[str, Any] = {}
        self.count = 0
        self.play_directory = self.r.choice(["", "", "plays"])
        self.bases = {"", self.play_directory}  # the directories of the playbooks and the roles
        self.names: list[tuple[str, str]] = []  # what the last tasks look for, each with its kind

    def name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def wanted(self, kind: str) -> str:
        name = self.r.choice(["", "", "", "sub/"]) + self.name("x") + ".yml"
        self.names.append((kind, name))
        return name

    def searches(self) -> list[dict]:
        """Tasks that each look for a file."""
        def show(template: str) -> dict:
            return {"name": self.name("t"), "debug": {"msg": "{{ " + template + " }}"}, "ignore_errors": True}

        inside = "| replace(inventory_dir, '')"
        return [
            show(f"lookup('file', '{self.wanted('text')}')"),
            show(f"lookup('template', '{self.wanted('text')}')"),
            show(f"lookup('template', '{self.wanted('including')}')"),
            show(f"lookup('first_found', '{self.wanted('text')}', skip=true) | string {inside}"),
            show(f"lookup('first_found', ['{self.wanted('text')}'], paths=['sub', 'vars'], skip=true) | string {inside}"),
            show(f"lookup('fileglob', '{self.wanted('text')}') | string {inside}"),
            show(f"ansible_search_path | join(' ') {inside}"),
            {"name": self.name("t"), "include_vars": self.wanted("variables"), "ignore_errors": True},
            show("found | default('-')"),
            {"name": self.name("t"), "include_vars": "{{ item }}", "with_first_found": [self.wanted("variables")], "ignore_errors": True},
            show("found | default('-')"),
            {"import_tasks": self.wanted("imported")},
            {"name": self.name("i"), "include_tasks": self.wanted("included")},
        ]

    def tasks(self, depth: int, role: str, directory: str, part: str) -> list[dict]:
        """Leads through so many files to the searches. The tasks are written in `directory`, and are of `part` of a role."""
        if depth == 0:
            return self.searches()
        if part == "tasks" and self.r.random() < 0.35:
            entry = self.r.choice(["main", "main", "other", "sub/other"])
            return [{self.r.choice(["include_role", "import_role"]): {"name": self.role(depth - 1, entry), "tasks_from": entry}}]
        top = posixpath.join(role, part) if role else self.play_directory
        written = self.r.choice(["", "sub/", "sub/", "tasks/"]) + self.name("f") + ".yml"
        path = posixpath.join(self.r.choice([top, directory, directory]), written)
        self.files[path] = self.tasks(depth - 1, role, posixpath.dirname(path), part)
        return [{self.r.choice(["include_tasks", "import_tasks"]): written}]

    def role(self, depth: int, entry: str = "main") -> str:
        name = self.name("role")
        path = posixpath.join(self.play_directory, "roles", name)
        self.bases.add(path)
        file = f"{path}/tasks/{entry}.yml"
        way = self.r.choice(["tasks"] * 4 + ["dependency", "handler"])
        if way == "dependency":
            self.files[f"{path}/meta/main.yml"] = {"dependencies": [self.role(depth)]}
            self.files[file] = []
        elif way == "handler":
            self.files[file] = [{"name": self.name("t"), "debug": {"msg": "changed"}, "changed_when": True, "notify": name}]
            included = self.r.choice(["", "sub/"]) + self.name("f") + ".yml"
            self.files[f"{path}/handlers/main.yml"] = [{"name": name, "include_tasks": included}]
            included = f"{path}/handlers/{included}"
            self.files[included] = self.tasks(depth, path, posixpath.dirname(included), "handlers")
        else:
            self.files[file] = self.tasks(depth, path, posixpath.dirname(file), "tasks")
        return name

    def scatter(self, kind: str, name: str) -> None:
        """Puts a file of this name into some of the directories in which it might be looked for."""
        share = self.r.choice([0.1, 0.3, 0.6])
        inner = [""] if kind in ("imported", "included") else KINDS_OF_FILE
        paths = {posixpath.join(base, directory, last, name) for base in self.bases for directory in SUBDIRECTORIES for last in inner}
        chosen = [path for path in sorted(paths) if self.r.random() < share]
        if kind == "imported":  # without which nothing would run
            chosen.append(posixpath.join(self.play_directory, name))
        part = self.wanted("text") if kind == "including" else ""
        for path in chosen:
            tasks = [{"name": "found", "debug": {"msg": path}}]
            contents = {"text": path, "including": f"{path} {{% include '{part}' %}}", "variables": {"found": path}, "imported": tasks, "included": tasks}
            self.files[path] = contents[kind]

    def case(self) -> dict:
        depth = self.r.randint(0, 3)
        play: dict[str, Any] = {"name": "p", "hosts": "h1", "gather_facts": False}
        if self.r.random() < 0.5:
            play["roles"] = [self.role(depth)]
        else:
            play["tasks"] = self.tasks(depth, "", self.play_directory, "tasks")
        self.files["play.yml"] = [{"import_playbook": "plays/play.yml"}]
        self.files[posixpath.join(self.play_directory, "play.yml")] = [play]
        while self.names:
            self.scatter(*self.names.pop())
        return {"files": self.files, "args": []}
