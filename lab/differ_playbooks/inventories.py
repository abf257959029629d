"""Makes the cases of `lab/differ --inventories`: random sources and variable files, and a playbook that prints what they mean.

Every source can be read to its end. Where Ansible's order of hosts can change between runs, they are printed sorted.
docs/inventory.md lists both differences.
"""

import json
import posixpath
import random
from typing import Any

HOSTS = ["web1", "web2", "web3", "web10", "web01", "db-a", "db-b", "Db", "app.example.org", "app", "10.0.0.1", "10.0.0.2", "fe80::1", "x_", "7", "localhost"]
RANGES = ["web[1:3]", "web[01:02]", "web[:2]", "web[1:10:9]", "web[3:1]", "db-[a:b]", "db-[a:e:2]", "db-[y:B]", "10.0.0.[1:2]", "r[1:2]-[a:b].lan", "[a:b]pp"]
GROUPS = ["web", "db", "prod", "Prod", "eu", "eu-west", "a.b", "z9", "_x", "app", "10"]
VARIABLES = ["v", "w", "d"]
LITERALS = r"""1 -1 +1 --1 0 00 007 0o17 0x1F 0b11 1_000 1__0 1_ 0_0 1.0 1. .5 1.10 01.5 1e3 1E-2 1e 1_0.5 1._5 1.2.3 12345678901234567890 -0.0 1j 1+2j 2.5J 1-1
    True False true yes None null ~ ... inf nan -True -(1) (1) (1,) () 1,2 1, a,b [] [1,2] [1,] [,] [a] [[1],(2,3)] [True,None] {} {1:2} {1,} {1,1} {2,1} {a:1} set()
    'a' "a" 'a''b' '' '1' "True" 'a'b u'a' b'a' r'a\n' rb'a' f'a' '''a''' 'a\n' 'a\x41' 'a\101' 'a\0' 'a\u00e9' 'a\q' 'a\x4' 'é' é ['a',"b"] {'k':[1,{'j':None}]} {'k':1,'k':2}
    a=b a#b 1#b 'a#b' a;b a\b /a/b 10:30 2024-01-02 {{1+1}} '{{1+1}}' ['{{1+1}}'] $x %s""".split()
LITERALS += ["", "a b", " 1", "1 ", "- 1", "1 # b", "a # b", "a ; b", "'a' # b", "'a' 'b'", "[1, 2]", "{'k': 1}", "1 2", "{{ 1 + 1 }}", "it's"]
ORDERS = ["inventory", "reverse_inventory", "sorted", "reverse_sorted"]


class InventoryGenerator:
    def __init__(self, seed: int) -> None:
        self.r = random.Random(f"inventories {seed}")
        self.files: dict[str, Any] = {}
        self.count = 0
        self.hosts = self.r.sample(HOSTS, 6)
        self.groups = self.r.sample(GROUPS, 5)  # a child comes after its parents
        if self.chance(0.2):
            self.groups.insert(self.r.randint(0, 5), "ungrouped")
        self.children: dict[str, set[str]] = {group: set() for group in ["all", "ungrouped", *self.groups]}
        self.children["all"].add("ungrouped")
        self.literals: list[str] = []  # the names of their variables
        self.directories = ["", "plays"]  # which may have group_vars and host_vars

    def chance(self, share: float) -> bool:
        return self.r.random() < share

    def some(self, things: list[str], most: int) -> list[str]:
        return self.r.sample(things, self.r.randint(0, min(most, len(things))))

    def name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    # ---- Sources.

    def variables(self) -> dict[str, Any]:
        """Each value is written once, so it says which definition has won."""
        def value(name: str) -> Any:
            if name != "d" or self.chance(0.15):
                return self.name("at")
            return {self.r.choice("abc"): self.r.choice([self.name("at"), [self.name("at")], {self.r.choice("xy"): self.name("at")}]) for _ in range(2)}

        return {name: value(name) for name in self.some(VARIABLES, 3)}

    def group_variables(self) -> dict[str, Any]:
        priority = self.r.choice([0, 1, 2, 10, -1, "3", 2.5, True])
        return self.variables() | ({"ansible_group_priority": priority} if self.chance(0.25) else {})

    def host(self, with_ranges: bool = True) -> str:
        name = self.r.choice(RANGES if with_ranges and self.chance(0.2) else self.hosts)
        if self.chance(0.8):
            return name
        bracketed = name == "fe80::1" or "[" not in name and name != "x_" and self.chance(0.2)
        return f"{f'[{name}]' if bracketed else name}:{self.r.choice(['22', '2222', '022', '0'])}"

    def children_of(self, group: str) -> list[str]:
        later = self.groups if group == "all" else self.groups[self.groups.index(group) + 1:] if group in self.groups else []
        chosen = self.some(later, 3)
        self.children[group].update(chosen)
        return chosen

    def literal(self) -> tuple[str, str]:
        self.literals.append(self.name("l"))
        return self.literals[-1], self.r.choice(LITERALS)

    def host_line(self) -> str:
        words = [self.host(), *(f'{name}="{value}"' for name, value in self.variables().items())]
        for _ in range(self.r.randint(0, 2)):
            name, text = self.literal()
            escaped = text.replace("\\", "\\\\").replace('"', '\\"')
            ways = [f'"{escaped}"']
            if "'" not in text:
                ways.append(f"'{text}'")
            if " " not in text:
                ways.append(text.replace("it's", r"it\'s"))
            words.append(f"{name}={self.r.choice(ways)}")
        line = self.r.choice([" ", "  ", "\t"]).join(words)
        return line + (" # note" if self.chance(0.1) or line.endswith("]") else "")  # or it might be taken for a section

    def ini(self) -> str:
        def hosts() -> list[str]:
            return [self.host_line() for _ in range(self.r.randint(0, 3))]

        sections: list[list[str]] = []
        used: list[str] = []
        declared: list[str] = []
        for _ in range(self.r.randint(1, 7)):
            group = self.r.choice([*self.groups, *self.groups, "all", "ungrouped"])
            kind = self.r.choice(["", "", "", ":hosts", ":vars", ":vars", ":children", ":children"])
            if kind == ":vars":
                settings = [*self.group_variables().items(), *(self.literal() for _ in range(3))]
                lines = [f"{name}{self.r.choice(['=', ' = '])}{value}" for name, value in settings]
            elif kind == ":children":
                lines = self.children_of(group)
                used += lines
            else:
                lines = hosts()
            (used if kind == ":vars" else declared).append(group)
            sections.append([f"[{group}{kind}]" + self.r.choice(["", "", " # note"]), *lines, self.r.choice(["", "; note", "# note"])])
        sections += [[f"[{group}]", *hosts()] for group in dict.fromkeys(used) if group not in declared]
        self.r.shuffle(sections)
        lines = (hosts() if self.chance(0.4) else []) + [line for section in sections for line in section]
        return "".join(self.r.choice(["", "", "", "  "]) + line + "\n" for line in lines)

    def yaml_group(self, group: str) -> dict[str, Any] | None:
        definition: dict[str, Any] = {}
        for key in self.r.sample(["hosts", "vars", "children"], 3):
            if self.chance(0.6 if key == "children" else 0.3):
                continue
            if key == "vars":
                definition[key] = self.group_variables() or None
            elif key == "children":
                definition[key] = {child: self.yaml_group(child) for child in self.children_of(group)}
            elif self.chance(0.1):
                definition[key] = self.host()
            else:
                definition[key] = {self.host(): self.variables() or None for _ in range(self.r.randint(0, 3))}
        return definition or None

    def source_file(self, directory: str) -> str:
        path = posixpath.join(directory, self.r.choice(["a", "B", "0", "z"]) + self.name("_"))
        if self.chance(0.55):
            path += self.r.choice(["", "", ".ini", ".hosts"])
            self.files[path] = self.ini()
        else:
            path += self.r.choice(["", ".yml", ".yml", ".yaml", ".json"])
            groups = {group: self.yaml_group(group) for group in self.r.sample([*dict.fromkeys(["all", "ungrouped", *self.groups])], self.r.randint(1, 3))}
            self.files[path] = json.dumps(groups, indent=1) + "\n" + ("" if path.endswith(".json") else "# YAML\n")
        return path

    def source(self) -> str:
        if self.chance(0.1):
            return ",".join(self.host(with_ranges=False) for _ in range(self.r.randint(1, 3))) + ","
        if self.chance(0.7):
            self.directories.append(self.r.choice(["", "one", "one", "two", "plays"]))
            return self.source_file(self.directories[-1])
        top = self.name("sources")
        self.directories += [top, f"{top}/inner"]
        for _ in range(self.r.randint(1, 3)):
            self.source_file(self.r.choice([top, top, f"{top}/inner"]))
        self.files[f"{top}/{self.r.choice(['.x', 'x~', 'x.bak', 'x.orig', 'x.cfg', 'x.md', 'x.txt', 'x.retry', 'x.old'])}"] = "stray\n"
        return top + self.r.choice(["", "/"])

    def variable_files(self, directory: str) -> None:
        for kind, names in [("group_vars", ["all", "all", "ungrouped", *self.groups]), ("host_vars", self.hosts)]:
            for name in self.some(names, 5):
                path = posixpath.join(directory, kind, name)
                inner = ["/a.yml", "/B.yaml", "/c", "/d.json", "/e/f.yml", "/e.yml", "/g.d/h.yml", "/.i.yml", "/j.yml~", "/k.txt", "/10.yml", "/9.yml"]
                endings = [".yml", ".yaml", ".json", ".txt", *(inner if self.chance(0.4) else [""])]
                if any(other == path or other.startswith(path + "/") for other in self.files):
                    continue
                for ending in self.some(endings, 3):
                    variables = self.group_variables()
                    self.files[path + ending] = json.dumps(variables) if variables or ending.endswith(".json") else self.r.choice(["", "---\n"])

    # ---- Questions.

    def has_fixed_order(self) -> bool:
        """Ansible's order is fixed while no two groups at one depth below another bring in children."""
        children = self.children | {"all": self.children["all"] | set(self.groups).difference(*self.children.values())}
        for top, level in children.items():
            seen = {top} | level
            while parents := [group for group in level if children[group] - seen]:
                if len(parents) > 1:
                    return False
                level = children[parents[0]] - seen
                seen |= level
        return True

    def pattern(self) -> str:
        def part() -> str:
            name = self.r.choice([*self.groups, *self.groups, *self.hosts, "all", "all", "ungrouped", "nobody"])
            if self.chance(0.15):
                return "~" + self.r.choice([name[:2], f"{name}$", r".*\d$", "(web|db)", "[a-e]", "(?i)DB", r"web\d{2}"])
            if self.chance(0.3):
                name = self.r.choice(["*", name[0] + "*", "*" + name[-1], name[:-1] + "?", "[a-e]*", "[!w]*", "*.*", "web[12]*"])
            if self.has_fixed_order() and self.chance(0.25):
                name += self.r.choice(["[0]", "[0]", "[-1]", "[1]", "[0:1]", "[1:]", "[1:2]", "[0:0]", "[2:1]", "[0-1]", "[:1]", "[1:-1]"])
            return name

        parts = [self.r.choice(["", "", "", "!", "&"]) + part() for _ in range(self.r.choice([1, 1, 2, 2, 3]))]
        text = parts[0]
        separator = self.r.choice([":", ":", ",", ", ", " "])
        for later in parts[1:]:
            text += (separator if self.chance(0.9) else ":") + later
        return text

    def patterns(self) -> list[str]:
        return [self.pattern() for _ in range(self.r.choice([1, 1, 2]))]

    def play(self, hosts: str | list[str], questions: list[dict]) -> dict:
        tasks = [{"name": self.name("t"), "run_once": True, **question} for question in questions]
        return {"name": self.name("p"), "hosts": hosts, "connection": "local", "gather_facts": False, "tasks": tasks}

    def in_order(self, hosts: str) -> str:
        return hosts if self.has_fixed_order() else f"{hosts} | sort(case_sensitive=true)"

    def variables_play(self, names: list[str]) -> dict:
        names = [*names, "group_names", "ansible_port", "ansible_group_priority", "inventory_file", "inventory_hostname_short"]
        each = "{% for n in " + repr(names) + " if n in of %}{{ n }}={{ of[n] | to_json }} {% endfor %}"
        each += "inventory_dir={{ of.inventory_dir | default('-') }}/"
        own = {"debug": {"msg": "{{ [v | default('-'), w | default('-'), d | default('-'), group_names] | to_json }}"}}
        others = {"debug": {"msg": "{% set of = hostvars[item] %}" + each}, "loop": "{{ groups.all | union(['localhost']) | sort(case_sensitive=true) }}"}
        return self.play("all,localhost", [own, others]) | {"order": self.r.choice(["sorted", "reverse_sorted"])}

    def hosts_play(self) -> dict:
        hosts = self.patterns() if self.chance(0.4) else self.pattern()
        question = {"debug": {"msg": "{{ " + self.in_order("ansible_play_hosts") + " | join(' ') }}"}}
        return self.play(hosts, [question]) | {"order": self.r.choice(ORDERS if self.has_fixed_order() else ORDERS[2:])}

    def case(self) -> dict:
        arguments = [["-i", self.source()] for _ in range(self.r.choice([1, 1, 2, 2, 3]))]
        self.files["hosts"] = self.r.choice(["", "", self.hosts[0] + "\n"])  # the first source of every case
        for directory in dict.fromkeys(self.directories):
            self.variable_files(directory)
        if self.chance(0.3):
            self.files["ansible.cfg"] = "[defaults]\nhash_behaviour = merge\n"
        if self.chance(0.2):
            arguments.append(["--limit", self.pattern()])

        groups = {"debug": {"msg": "{% for g in groups %}{{ g }}={{ " + self.in_order("groups[g]") + " | join(',') }} {% endfor %}hostvars={{ hostvars | join(',') }}"}}
        found = self.in_order("query('inventory_hostnames', *item)")
        lookups = {"debug": {"msg": "{{ " + found + " | join(' ') }}"}, "loop": [self.patterns() for _ in range(5)], "ignore_errors": True}
        self.files["plays/play.yml"] = [self.variables_play(VARIABLES)]
        self.files["play.yml"] = [
            self.play("all,localhost", [groups, lookups]) | {"order": "sorted"},
            self.variables_play(VARIABLES + self.literals),
            {"import_playbook": "plays/play.yml"},
            *(self.hosts_play() for _ in range(6)),  # last, as a position that is out of range ends the run
        ]
        return {"files": self.files, "args": arguments}
