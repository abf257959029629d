"""Makes the random playbooks of lab/differ. A case is {"files": {path: data}, "args": [[flag, value], ...]}."""

import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

HOSTS = ["h1", "h2", "h3"]
INVENTORY = """\
[web]
h1 n=1
h2 n=2
[db]
h3 n=3
[all:vars]
ansible_connection=local
ansible_python_interpreter=/usr/bin/python3
"""

# Each seed uses about two thirds of these, so that one feature's faults do not hide the others'.
FEATURES = """block include import role include_role import_role dependency handler flush loop when until run_once
    delegate delegate_facts serial max_fail any_errors_fatal ignore_errors force_handlers fail end groups add_host tags
    register command include_vars check_mode order limit""".split()
# These make Ansible slow, so each seed uses about a third. They have random numbers of their own.
RARE_FEATURES = "strategy facts unreachable start_at vault template rescued_trouble".split()

# What one host may read while another changes it, under free and host_pinned.
SHARED = re.compile(r"ansible_play_|hostvars|groups\.g1")
NEED_LOCKSTEP = {"groups", "add_host", "delegate_facts", "max_fail", "any_errors_fatal", "run_once"}

# The connection fails without opening a socket.
UNREACHABLE = {"ansible_connection": "ssh", "ansible_ssh_common_args": "-o ProxyCommand=false"}

# Encrypted with the password "differ": the text "sealed", and the file "vb: sealed-file".
VAULTED_TEXT = """\
$ANSIBLE_VAULT;1.1;AES256
34653935313863646130643834643938396565343137646536666161613433636264613361653732
6432643336633064616330393030666133343634346563620a643338623335346337613439343933
36336335623335633534643432343236653233373934633631363062373535303334383234346634
3837323638666363650a373537303531373935363137386438343333613965646162663433326330
6264
"""
VAULTED_FILE = """\
$ANSIBLE_VAULT;1.1;AES256
38643934313032353939376332336131633933343261363561653762356436653063356334356661
3736613563303239626565633963396262343563366431340a323832636337613537383436336261
30373237653563343033333863643535353034356334323562383731623733303539363661376361
6137363639316163300a333832666135323030633632653432303831343466626431373937623031
66313630363530353537646131613263326462623633353530313836393634393137
"""

TEMPLATE = """\
{# a comment #}
  {% for letter in 'ab' %}
  {{ letter }} {{ va | default('-') }} [[ n ]]
  {%+ endfor %}
\t<% if n > 1 %>
more <# or less #> é
  <% endif -%>
end"""
TEMPLATE_OPTIONS: list[dict[str, Any]] = [
    {"trim_blocks": False}, {"lstrip_blocks": True}, {"newline_sequence": "\r\n"}, {"newline_sequence": "\\r"},
    {"variable_start_string": "[[", "variable_end_string": "]]"}, {"comment_start_string": "<#", "comment_end_string": "#>"},
    {"block_start_string": "<%", "block_end_string": "%>", "variable_start_string": "[[", "variable_end_string": "]]"},
    {"output_encoding": "latin-1"}, {"force": False},
]


class Generator:
    def __init__(self, seed: int, without: list[str]) -> None:
        self.r = random.Random(seed)
        self.on = {f for f in FEATURES if self.r.random() < 0.68} - set(without)
        self.rare = random.Random(f"rare {seed}")
        self.on |= {f for f in RARE_FEATURES if self.rare.random() < 0.35} - set(without)
        self.alone = False  # the play's hosts go at their own pace
        self.start_at = ""
        self.files: dict[str, Any] = {}
        self.count = 0
        self.roles: list[str] = []  # only those that are finished, so that none includes itself
        self.task_files: list[str] = []
        self.topics: list[str] = []  # what may be notified
        self.budget = 0
        self.last_play = False
        self.fatal = False  # any_errors_fatal is in use
        self.handlers_fail = self.r.random() < 0.3
        # Without this, no rescue takes a host that any_errors_fatal or a handler has failed.
        self.rescues_all = "rescued_trouble" in self.on

    def chance(self, p: float, feature: str = "") -> bool:
        return self.r.random() < p and (not feature or feature in self.on)

    def rarely(self, p: float, feature: str) -> bool:
        return feature in self.on and self.rare.random() < p

    def pick(self, *choices: Any) -> Any:
        return self.r.choice(self.without_races(list(choices)))

    def without_races(self, choices: list) -> list:
        return [c for c in choices if not (self.alone and SHARED.search(str(c)))]

    def name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def variables(self, origin: str) -> dict:
        """Defines a few of the names that all layers compete for. A text says which layer it came from."""
        values = {"va": origin, "vb": origin, "vc": self.pick(origin, origin + "<{{ va | default('-') }}>"),
                  "flag": self.pick(True, False, "{{ n > 1 }}"), "dest": self.pick(*HOSTS)}
        if self.rarely(0.1, "vault") and not origin.startswith(("fact", "add")):
            values["va"] = VAULTED_TEXT
        return {k: values[k] for k in self.r.sample(sorted(values), self.pick(1, 1, 2, 3))}

    def one_host(self) -> str:
        return f"inventory_hostname == '{self.pick(*HOSTS)}'"

    def condition(self, shared: bool = True) -> str:
        """Without `shared` it reads nothing that another host could write during the same task."""
        reg = self.pick("r1", "r2")
        choices = [self.one_host(), f"n != {self.pick(1, 2, 3)}", "n > 1", "'web' in group_names", self.pick("true", "false"),
                   "inventory_hostname == ansible_play_batch[0]"]
        if "register" in self.on:
            choices += [f"{reg} is defined and {reg} is {self.pick('changed', 'skipped', 'failed', 'not skipped')}"]
        if shared:
            choices += ["flag | default(false)", "not flag | default(false)", "flag | default(true)", f"{self.pick('va', 'vb')} is defined",
                        "vb | default('') is match('fact')", f"hostvars.{self.pick(*HOSTS)}.va | default('') is match('fact')",
                        "'g1' in group_names"]
        return self.pick(*choices)

    def message(self) -> str:
        reg = self.pick("r1", "r2")
        parts = ["va", "vb", "vc", "va", "vb", "flag", "item", "outer", "ansible_play_hosts", "ansible_play_batch", "group_names",
                 "role_name", "ansible_parent_role_names", f"hostvars.{self.pick(*HOSTS)}.{self.pick('va', 'vb')}",
                 "ansible_failed_task.name", "ansible_loop.index", "groups.g1", "ansible_facts.vb", "ansible_check_mode", "idx"]
        if "register" in self.on:
            parts += [f"{reg}.{k}" for k in self.r.sample(["changed", "failed", "skipped", "attempts", "rc"], 3)]
            parts += [f"{reg}.results | default([]) | map(attribute='changed', default='?') | list"]
        shown = ["va", "vb"] + self.r.sample(self.without_races(parts), 3)
        if self.rarely(0.5, "facts"):
            shown += self.without_races(["ansible_facts.gather_subset", "module_setup", f"hostvars.{self.rare.choice(HOSTS)}.gather_subset"])
        return " ".join(f"{p.split(' ')[0]}={{{{ {p} | default('-') }}}}" for p in dict.fromkeys(shown))

    def tags(self) -> str | list[str]:
        return self.pick("a", "b", "a", "b", ["a", "b"], "always", "never", ["never", "a"])

    def loop(self, task: dict, variable: str = "item") -> None:
        task[self.pick("loop", "loop", "with_items")] = self.pick(["h1", "h3"], ["h2"], [], "{{ groups.web }}", "{{ ansible_play_batch }}",
                                                                  "{{ ['h1', 'h2', 'h3'][:n] }}", ["h2", "h2"])
        control: dict[str, Any] = {} if variable == "item" else {"loop_var": variable}
        for key, value in [("extended", True), ("index_var", "idx"), ("label", f"<{{{{ {variable} }}}}>"), ("break_when", f"{variable} == 'h1'")]:
            if self.chance(0.12):
                control[key] = value
        if control:
            task["loop_control"] = control

    def delegate(self, looped: bool = False) -> str:
        return self.pick(*HOSTS, "localhost", "{{ dest | default('h3') }}", "{{ dest | default('h3') }}", "{{ groups.db[0] }}",
                         "{{ ansible_play_hosts[-1] }}", "{{ groups.g1[0] | default('h1') }}", *["{{ item }}"] * 5 * looped)

    def inherited(self, into: dict, p: float = 1) -> dict:
        """Adds the keywords that a block, an import or a role hands down."""
        keywords: list[tuple[str, str, float, Callable[[], Any]]] = [
            ("when", "when", 0.3, self.condition), ("vars", "", 0.4, lambda: self.variables(self.name("vars"))), ("tags", "tags", 0.25, self.tags),
            ("delegate_to", "delegate", 0.1, self.delegate), ("run_once", "run_once", 0.07, lambda: self.pick(True, True, False)),
            ("ignore_errors", "ignore_errors", 0.12, lambda: self.pick(True, True, False)), ("check_mode", "check_mode", 0.05, lambda: self.pick(True, False)),
        ]
        for key, feature, odds, value in keywords:
            if self.chance(odds * p, feature):
                into[key] = value()
        return into

    def action(self, guarded: bool, handler: bool = False) -> dict:
        """Makes a plain task. `guarded` says that a rescue is near, so that it may fail more freely."""
        task: dict[str, Any] = {"name": self.name("t")}
        kinds = ["debug"] * 8 + ["set_fact"] * 4
        for kind, feature, weight in [("fail", "fail", 5 if guarded else 1), ("assert", "fail", 1), ("command", "command", 1),
                                      ("group_by", "groups", 1), ("add_host", "add_host", 1), ("include_vars", "include_vars", 1)]:
            kinds += [kind] * weight * (feature in self.on)
        kind = self.pick(*kinds)
        may_fail = "fail" in self.on and (not handler or self.handlers_fail)
        if kind in ("fail", "assert") and not may_fail:
            kind = "debug"
        if kind == "debug":
            task["debug"] = {"msg": self.message()}
        elif kind == "set_fact":
            facts = self.variables(f"fact-{task['name']}-{{{{ inventory_hostname }}}}{{{{ item | default('') }}}}")
            task["set_fact"] = facts | ({"cacheable": True} if self.chance(0.15) else {})
        elif kind == "fail":
            task["fail"] = {"msg": "stop"}
        elif kind == "assert":
            task["assert"] = {"that": f"n != {self.pick(1, 2, 3, 4)}", "quiet": True}
        elif kind == "command":
            task["command"] = self.pick("true", "echo {{ n }}", *["{{ 'false' if n == 2 else 'true' }}"] * may_fail)
        elif kind == "group_by":
            task["group_by"] = {"key": self.pick("g1", "g{{ n % 2 }}", "g{{ n }}")} | ({"parents": "db"} if self.chance(0.15) else {})
        elif kind == "add_host":
            task["add_host"] = {"name": self.pick(*HOSTS, "{{ inventory_hostname }}"), "groups": "g1"} | self.variables("add-" + task["name"])
            task["add_host"].pop("vc", None)
        else:
            task["include_vars"] = path = f"vars/{self.name('v')}.yml"
            self.files[path] = self.variables(Path(path).stem)

        writes = kind not in ("debug", "fail", "assert", "command")
        rarely = 0.2 if kind in ("group_by", "add_host") else 1
        looped = self.chance(0.18 * rarely, "loop")
        if looped:
            self.loop(task)
        if kind == "fail" and not (guarded and self.chance(0.3)):
            task["when"] = self.one_host()
        elif self.chance(0.3, "when"):
            task["when"] = f"item != '{self.pick(*HOSTS)}'" if looped and self.chance(0.5) else self.condition(shared=not writes or self.chance(0.2))
        if self.chance(0.15):
            task["vars"] = self.variables("vars-" + task["name"])
        if self.chance(0.2, "tags") and not handler:
            task["tags"] = self.tags()
        if self.chance(0.25, "register"):
            task["register"] = self.pick("r1", "r2")
            if self.chance(0.25, "until"):
                task |= {"until": self.pick("n > 0", f"{task['register']}.attempts | default(0) >= 1", *["n != 2"] * may_fail), "retries": self.pick(1, 2), "delay": 0}
        if self.chance(0.12, "run_once"):
            task["run_once"] = True
        if self.chance(0.22, "delegate"):
            task["delegate_to"] = self.delegate(looped)
            if kind in ("set_fact", "include_vars") and self.chance(0.6, "delegate_facts"):
                task["delegate_facts"] = True
                reads = f"{task.get('when')} {task['delegate_to']} {list(task.get('set_fact', {}).values())}"
                facts = task.get("set_fact") or self.files[task["include_vars"]]
                for name in [name for name in facts if re.search(rf"\b{name}\b", reads)]:
                    facts["unread"] = facts.pop(name)
        if self.topics and self.chance(0.3 * rarely):
            task["notify"] = self.r.sample(self.topics, self.pick(1, 1, 2))
        if self.chance(0.8 if "notify" in task else 0.1):
            task["changed_when"] = self.pick(True, True, "n > 1", self.one_host())
        if may_fail and self.chance(0.15 if guarded else 0.04):
            task["failed_when"] = self.pick(self.one_host(), False, *[f"item == '{self.pick(*HOSTS)}' and n == 2"] * looped)
        if self.chance(0.4 if kind in ("fail", "assert") or "failed_when" in task else 0.03, "ignore_errors"):
            task["ignore_errors"] = self.pick(True, True, "{{ n == 1 }}" if not self.fatal else True)
        if self.fatal and self.last_play and self.chance(0.1):
            task["any_errors_fatal"] = self.pick(True, False)
        # Under free, Ansible gives a run_once task's variables and its failure to every host, wherever each has got to.
        # Only a task that has neither to give has one answer there.
        shares = writes or kind in ("fail", "assert") or "false" in task.get("command", "") or {"register", "failed_when"} & set(task)
        if self.alone and not shares and self.rarely(0.2, "strategy"):
            task["run_once"] = True
        return task

    def meta(self, guarded: bool, in_role: bool) -> dict:
        choices = ["noop", "clear_facts"] + ["clear_host_errors"] * self.chance(0.3) + ["flush_handlers"] * 5 * ("flush" in self.on and not (guarded and self.handlers_fail and not self.rescues_all))
        choices += (["end_host", "end_host", "end_play", "end_batch"] + ["end_role"] * 3 * in_role) * ("end" in self.on)
        if self.alone:
            choices = [c for c in choices if c in ("noop", "flush_handlers", "end_host", "end_role")]
        task = {"name": self.name("m"), "meta": self.pick(*choices)}
        if task["meta"] != "noop" and self.chance(0.85 if task["meta"].startswith("end") else 0.25):
            task["when"] = self.condition()
        return task

    def subset(self) -> list[str]:
        return ["!all", "!min", self.rare.choice(["user", "env", "fips"])]

    def gathering(self) -> dict:
        task: dict[str, Any] = {"name": self.name("t"), "setup": {"gather_subset": self.subset()}}
        if self.chance(0.6, "delegate"):
            task["delegate_to"] = self.pick(*HOSTS, "localhost")
            if self.chance(0.7, "delegate_facts"):
                task["delegate_facts"] = True
        return task | ({"run_once": True} if self.chance(0.5, "run_once") else {})

    def unreachable(self) -> dict:
        task: dict[str, Any] = {"name": self.name("t"), "raw": "true", "vars": UNREACHABLE, "when": self.one_host()}
        if self.chance(0.3):
            task["ignore_unreachable"] = True
        if self.chance(0.3, "register"):
            task["register"] = self.pick("r1", "r2")
        if self.chance(0.2, "loop"):
            self.loop(task)
        clear = {"name": self.name("m"), "meta": "clear_host_errors"}
        return {"block": [task, clear]} if self.chance(0.3) and not self.alone else task

    def template(self) -> dict:
        name = self.name("t")
        self.files[f"templates/{name}.j2"] = TEMPLATE + self.pick("", "\n", "\n\n")
        dest = f"{{{{ playbook_dir }}}}/{name}-{{{{ inventory_hostname }}}}"
        args: dict[str, Any] = {"src": f"{name}.j2", "dest": dest}
        for options in self.rare.sample(TEMPLATE_OPTIONS, 3):
            args |= options
        written = f"{{{{ lookup('pipe', 'cat ' ~ playbook_dir ~ '/{name}-' ~ inventory_hostname ~ ' 2>/dev/null | base64 -w0') }}}}"
        return {"block": [{"name": name, "template": args}, {"name": self.name("t"), "debug": {"msg": written}}]}

    def task_file(self, depth: int, guarded: bool) -> str:
        if self.task_files and not self.handlers_fail and self.chance(0.25):
            return self.pick(*self.task_files)
        path = f"{self.name('f')}.yml"
        self.files[path] = self.tasks(depth + 1, guarded)
        self.task_files.append(path)
        return path

    def role(self, depth: int) -> str:
        if self.roles and (depth > 2 or self.chance(0.5)):
            return self.pick(*self.roles)
        name = self.name("role")
        for part in ("defaults", "vars"):
            if self.chance(0.6):
                self.files[f"roles/{name}/{part}/main.yml"] = self.variables(f"{name}-{part}")
        meta: dict[str, Any] = {"allow_duplicates": True} if self.chance(0.15) else {}
        if depth < 2 and self.chance(0.35, "dependency"):
            meta["dependencies"] = [self.role_entry(depth + 1) for _ in range(self.pick(1, 1, 2))]
        if meta:
            self.files[f"roles/{name}/meta/main.yml"] = meta
        outer = self.topics
        if self.chance(0.4, "handler") and not self.alone:  # one host's include would bring them to the others
            self.topics = []
            own = self.files[f"roles/{name}/handlers/main.yml"] = [self.action(False, True) | {"listen": self.pick("topic", "other")}]
            self.topics = outer + [own[0]["name"], own[0]["listen"]]
        self.files[f"roles/{name}/tasks/main.yml"] = self.tasks(depth + 1, self.handlers_fail, in_role=True)
        self.topics = outer
        self.roles.append(name)
        return name

    def role_entry(self, depth: int) -> dict:
        entry = self.inherited({"role": self.role(depth)}, 0.7)
        return entry | (self.variables(self.name("param")) if self.chance(0.3) else {})

    def task(self, depth: int, guarded: bool, in_role: bool) -> dict:
        self.budget -= 1
        for feature, odds, make in [("facts", 0.05, self.gathering), ("unreachable", 0.07, self.unreachable), ("template", 0.04, self.template)]:
            if self.rarely(odds, feature):
                return make()
        nested = [k for k in ("block", "block", "include", "import", "include_role", "import_role") if k in self.on]
        if not (nested and depth < 3 and self.budget > 0 and self.chance(0.42 - 0.08 * depth)):
            return self.meta(guarded, in_role) if self.chance(0.11) else self.action(guarded)
        kind = self.pick(*nested)
        if kind == "import_role" and self.alone and depth > 0:
            kind = "include_role"  # if an include loads an import, its variables reach every host, wherever each has got to
        if kind == "block":
            rescued = self.chance(0.6) and (self.rescues_all or not self.fatal)
            task: dict[str, Any] = {"block": self.tasks(depth + 1, guarded or rescued, in_role)}
            if rescued:
                task["rescue"] = self.tasks(depth + 2, guarded, in_role)
            if self.chance(0.4):
                task["always"] = self.tasks(depth + 2, guarded, in_role)
            if self.topics and self.chance(0.08):
                task["notify"] = self.pick(*self.topics)
            if self.fatal and self.last_play and self.chance(0.3):
                task["any_errors_fatal"] = True
            return self.inherited(task)
        task = {"name": self.name("i")}
        if kind == "import":
            return self.inherited(task | {"import_tasks": self.task_file(depth, guarded)})
        if kind == "import_role":
            return self.inherited(task | {"import_role": {"name": self.role(depth)} | ({"allow_duplicates": False} if self.chance(0.15) else {})})
        if kind == "include":
            args = task["include_tasks"] = {"file": self.task_file(depth, guarded)}
        else:
            args = task["include_role"] = {"name": self.role(depth)}
            args |= {k: v for k, v in [("public", True), ("allow_duplicates", False)] if self.chance(0.2)}
            if self.alone:
                args.pop("public", None)
        if self.chance(0.3):
            args["apply"] = self.inherited({}, 1.5)
        if self.chance(0.2, "loop"):
            self.loop(task, self.pick("item", "outer", "outer"))
        return task | {k: v for k, v in self.inherited({}).items() if k not in ("delegate_to", "check_mode")}

    def tasks(self, depth: int, guarded: bool = False, in_role: bool = False) -> list:
        return [self.task(depth, guarded, in_role) for _ in range(self.pick(3, 4, 5) if depth == 0 else self.pick(1, 2, 2, 3) if depth < 3 else 1)]

    def play(self, first: bool, last: bool) -> dict:
        self.budget, self.last_play, self.topics, self.roles, self.task_files = 12, last, [], [], []
        features = self.on
        self.alone = self.rarely(0.6, "strategy")
        if self.alone:
            self.on = features - NEED_LOCKSTEP
        self.fatal = (last or self.rescues_all) and self.chance(0.4, "any_errors_fatal")
        play: dict[str, Any] = {"name": self.name("p"), "hosts": "all" if first else self.pick("all", "all", "all", "web", "g1:db", "all:!h1"), "gather_facts": False}
        if self.alone:
            play["strategy"] = self.rare.choice(["free", "host_pinned"])
        if self.rarely(0.4, "facts"):
            play |= {"gather_facts": True, "gather_subset": self.subset()}
        if self.chance(0.5):
            play["vars"] = self.variables(play["name"])
        if self.chance(0.2):
            play["vars_files"] = [f"vars/{self.name('v')}.yml"]
            self.files[play["vars_files"][0]] = self.variables("vars_files")
            if self.rarely(0.5, "vault"):
                self.files[play["vars_files"][0]] = VAULTED_FILE
        for key, feature, odds, value in [
            ("serial", "serial", 0.3, self.pick(1, 2, 2, [1, 2], "50%")), ("max_fail_percentage", "max_fail", 0.2 * last, self.pick(0, 30, 34, 50)),
            ("any_errors_fatal", "", 0.5 * self.fatal, True), ("force_handlers", "force_handlers", 0.3, True), ("tags", "tags", 0.1, self.tags()),
            ("order", "order", 0.06, self.pick("reverse_inventory", "reverse_sorted")), ("ignore_errors", "ignore_errors", 0.04, True),
        ]:
            if self.chance(odds, feature):
                play[key] = value
        if "handler" in self.on:
            handlers = []
            for _ in range(self.pick(2, 3)):  # each may notify those that were made before it, so there is no cycle
                handler = self.action(False, handler=True)
                if self.chance(0.12, "include"):
                    path = f"{self.name('f')}.yml"
                    self.files[path] = [self.action(False, handler=True) for _ in range(self.pick(1, 2))]
                    handler = {"name": handler["name"], "include_tasks": path}
                handlers.append(handler)
                self.topics = [h["name"] for h in handlers] * 2
            for handler in handlers[-2:]:
                if handler is handlers[-1] or self.chance(0.5):
                    handler["listen"] = "topic"
            self.r.shuffle(handlers)
            self.topics = [h["name"] for h in handlers] + ["topic"]
            play["handlers"] = handlers
        if self.chance(0.2):
            play["pre_tasks"] = self.tasks(2)
        if self.chance(0.5, "role"):
            play["roles"] = [self.role_entry(1) for _ in range(self.pick(1, 2, 2))]
        play["tasks"] = self.tasks(0)
        play["post_tasks"] = [{"name": self.name("t"), "debug": {"msg": self.message()}}]
        # Ansible 2.20 finds its way only to a task that begins a block at the top of the play, and gathers no facts for it.
        if not (self.start_at or play["gather_facts"] or play.get("force_handlers")) and self.rarely(0.4, "start_at"):
            self.start_at = self.name("t")
            start = {"block": [{"name": self.start_at, "debug": {"msg": self.message()}, "tags": "always"}]}
            play["tasks"].insert(self.rare.randint(0, len(play["tasks"])), start)
        self.on, self.alone = features, False
        return play

    def case(self) -> dict:
        for path in ("group_vars/all", "group_vars/web", "group_vars/g1", "host_vars/h2"):
            if self.chance(0.35):
                self.files[path + ".yml"] = self.variables(path)
        plays = self.pick(2, 2, 3)
        self.files["play.yml"] = []
        for i in range(plays):
            if i and self.chance(0.5):  # brings the failed hosts back
                self.files["play.yml"].append({"name": self.name("p"), "hosts": "all", "gather_facts": False, "tasks": [{"meta": "clear_host_errors", "tags": "always"}]})
            self.files["play.yml"].append(self.play(i == 0, i == plays - 1))
        args = []
        if self.chance(0.3, "tags"):
            args.append(self.pick(["--skip-tags", "a"], ["--skip-tags", "b"], ["--tags", "a,untagged"], ["--tags", "a,b"]))
        if self.chance(0.08):
            args.append(["-e", "vc=extra"])
        if self.chance(0.08, "limit"):
            args.append(["--limit", "h2,h3"])
        if self.chance(0.06, "check_mode"):
            args.append(["--check"])
        if self.start_at:
            args.append(["--start-at-task", self.start_at])
        if "vault" in self.on:
            self.files["password"] = "differ\n"
            args.append(["--vault-password-file", "password"])
        return {"files": self.files, "args": args}
