"""Makes random tasks for the modules that work on files, each with a small tree in an awkward state."""

import gzip
import hashlib
import io
import os
import random
import stat
import tarfile
import zipfile
from typing import Any, NamedTuple

TOP = "/srv/differ"  # on the fleet host; seed N has TOP/N
LONG_AGO = 1_600_000_000  # the time of every file that is set up

# Each module's share of the seeds.
FILE_MODULES = {"copy": 7, "template": 2, "file": 7, "lineinfile": 3, "blockinfile": 2, "replace": 2, "ini_file": 3, "unarchive": 3,
                "find": 2, "stat": 1, "slurp": 1, "assemble": 2, "authorized_key": 2, "cron": 2, "known_hosts": 1}
NAMES = ["a", "b.conf", "c.txt", "two words", "10", "9", "0755", "café", "Z", ".hidden", "x[1]"]
LINES = ["port=80", "port=8080", "# port=1", "name = café", "", "  indented", "last word ", "[main]", "a.b*c"]
BLOCK = ["# BEGIN ANSIBLE MANAGED BLOCK", "old", "# END ANSIBLE MANAGED BLOCK"]
PATTERNS = ["^port", "port=(\\d+)", "^#", "^$", "é", "nothing", "80$", "^\\[main\\]", "\\s+$", ".*"]
KEYS = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4" + last for last in "fgh"]


class Entry(NamedTuple):
    """A file, directory, link or hard link to set up. A tree is a list of them, in the order of making."""

    path: str
    kind: str
    data: Any
    mode: int
    owner: str
    group: str
    acl: str


Tree = list[Entry]
Args = dict[str, Any]


class FileCase:
    """A seed's trees and its task. The method named after the module makes both."""

    def __init__(self, seed: int, module: str) -> None:
        self.seed = seed
        self.module = module
        self.root = f"{TOP}/{seed}"
        self.setup = ""  # a script for the host, before the task
        self.inspect = ""  # a script whose output describes the host afterwards
        self.r = random.Random(f"{seed} {module}")
        self.login = "app" if self.chance(0.12) else "root"
        self.check = self.chance(0.2)
        self.host: Tree = []  # under self.root
        self.local: Tree = []  # under files/SEED, beside the playbook
        self.lines = LINES  # what files are made of
        self.latin1 = True  # whether some are not UTF-8
        self.add(self.host, ".", "folder", plain=True)
        self.args: Args = getattr(self, module)()

    def chance(self, p: float) -> bool:
        return self.r.random() < p

    def pick(self, *choices: Any) -> Any:
        return self.r.choice(choices)

    def some(self, p: float, **options: list[Any]) -> Args:
        """Gives each option with chance p. One that takes text is now and then empty."""
        return {name: "" if isinstance(values[0], str) and self.chance(0.07) else self.pick(*values)
                for name, values in options.items() if self.chance(p)}

    def text(self) -> bytes:
        end = self.pick(*["\n"] * 5, "\r\n")
        text = end.join(self.r.choices(self.lines, k=self.pick(0, 1, 2, 4, 5, 7)))
        text += end if text and self.chance(0.75) else ""
        return (text + "# señor" + end).encode("latin-1") if self.latin1 and self.chance(0.08) else text.encode()

    def add(self, tree: Tree, path: str, kind: str, data: Any = None, plain: bool = False) -> None:
        """Adds a file, directory, link or hard link. Unless it is plain, its mode, owners and ACL may be odd."""
        mode, owner, group, acl = 0o755 if kind == "folder" else 0o644, self.login, self.login, ""
        if not plain and self.chance(0.4):
            mode = self.pick(0o2775, 0o2750, 0o700, 0o1777, 0o555) if kind == "folder" else self.pick(0o600, 0o755, 0o444, 0o664, 0o4755, 0o2750)
        if not plain and self.chance(0.25):
            owner, group = self.pick(("app", "app"), ("app", "ops"), (self.login, "ops"), ("ops", "app"), ("4242", "4242"))
        if not plain and tree is self.host and self.chance(0.1):
            acl = self.pick("u:4343:rwx", "d:u:4343:rwx", "d:o::---") if kind == "folder" else self.pick("u:4343:rw-", "g:4343:---")
        if kind == "file" and data is None:
            data = self.text()
        tree.append(Entry(path, kind, data, mode, owner, group, acl))

    def link(self, tree: Tree, path: str, target: str) -> None:
        absolute = tree is self.host and self.chance(0.35)
        self.add(tree, path, "link", f"{self.root}/{target}" if absolute else os.path.relpath(f"/{target}", os.path.dirname(f"/{path}")))

    def folder(self, tree: Tree, path: str, links: bool = True, depth: int = 0) -> None:
        """Adds a directory and what is in it. Two directories of one case often share names."""
        self.add(tree, path, "folder")
        files: list[Any] = []
        for name in self.r.sample(NAMES[:self.pick(4, len(NAMES))], self.pick(0, 1, 2, 3, 4)):
            kind = self.pick(*["file"] * 6, "folder", "folder", "link", "dead", "out", "hard")
            if kind == "folder" and depth < 2:
                self.folder(tree, f"{path}/{name}", links, depth + 1)
            elif kind == "hard" and files:
                self.add(tree, f"{path}/{name}", "hard", files[0])
            elif links and (kind == "dead" or kind == "link" and files):
                self.link(tree, f"{path}/{name}", files[0] if kind == "link" else f"{path}/gone")
            elif links and kind == "out":
                outside = f"outside{len(tree)}"
                if self.chance(0.5):
                    self.folder(tree, outside, False, 2)
                else:
                    self.add(tree, outside, "file")
                self.link(tree, f"{path}/{name}", outside)
            else:
                self.add(tree, f"{path}/{name}", "file")
                files.append(f"{path}/{name}")

    def place(self, parent: str, usual: str, tree: Tree | None = None, links: bool = True, data: bytes | None = None) -> str:
        """Sets up a path, most often as one of the `usual` kinds, and returns it as a task would spell it. `links` may be above or in it."""
        tree = self.host if tree is None else tree
        kind = self.pick(*usual.split() * 8, "file", "folder", "missing", "to-file", "to-folder", "dead", "hard", "no-parent")
        path, real = f"{parent}/{self.pick(*NAMES)}", f"{parent}-real"
        self.add(tree, parent, "folder")
        if kind in ("file", "to-file", "hard"):
            self.add(tree, path if kind == "file" else real, "file", data)
        if kind in ("folder", "to-folder"):
            self.folder(tree, path if kind == "folder" else real, links)
        if kind == "hard":
            self.add(tree, path, "hard", real)
        if kind in ("to-file", "to-folder", "dead"):
            self.link(tree, path, real)
        if kind == "no-parent":
            path = path.replace("/", self.pick("/new/", "/new/er/"))
        if links and self.chance(0.08):
            self.link(tree, f"{parent}-link", parent)
            path = path.replace("/", "-link/", 1)
        if self.chance(0.06):
            path = path.replace("/", self.pick("//", "/./", f"/../{parent}/"), 1)
        path += "/" * self.chance(0.3 if "folder" in usual and kind.endswith("folder") else 0.04)
        return f"{self.root if tree is self.host else self.seed}/{path}"

    def attributes(self) -> Args:
        modes = ["0640", "0600", "755", "2775", "04755", 0o644, 644, "u=rw,go=r", "g+w", "a+X", "u=rwX,g=rX,o=", "g+s", "o-rwx", "g=u", "+x", "0"]
        return self.some(0.35, mode=modes) | self.some(0.2, owner=["app", "root", "4242", "app", 0, "nobody-here"], group=["ops", "app", "4242", 0])

    def writing(self) -> Args:
        return self.attributes() | self.some(0.12, backup=[True], validate=["test -s %s", "grep -q port %s", "true %s"]) | self.some(0.04, unsafe_writes=[True])

    def editing(self) -> Args:
        return {"path": self.place("etc", "file file file to-file")} | self.writing() | self.some(0.07, encoding=["latin-1", "utf-8"])

    # One method for each module: it sets up the trees and returns the task's arguments.

    def copy(self) -> Args:
        form = self.pick("content", "file", "file", "folder", "folder")
        if form == "content":
            args = {"content": self.pick("", "port=80\n", "café", "a\r\nb\r\n", {"b": 1, "a": ["é"]}, [1, None], 80)}
        else:
            remote = self.chance(0.5)
            args = {"src": self.place("from", f"{form} {form}", self.host if remote else self.local)} | ({"remote_src": True} if remote else {})
        args["dest"] = self.place("to", "folder missing" if form == "folder" else "file file missing to-file folder")
        args |= self.writing() | self.some(0.18, force=[False, False, True], follow=[True, True, False], local_follow=[True, False], directory_mode=["0750", "2770", "g+w"])
        return args | self.some(0.06, mode=["preserve"]) | self.some(0.03, checksum=[hashlib.sha1(b"port=80\n").hexdigest()])

    def template(self) -> Args:
        self.latin1, self.lines = False, LINES + ["{{ 40 + 2 }}", "  {% if true %}\nyes\n  {% endif %}", "{# note #}", "{{ none }}", "{{ 'x\\n' }}", "<< 1 >>"]
        args = {"src": self.place("from", "file file file to-file", self.local), "dest": self.place("to", "file missing to-file folder")}
        args |= self.some(0.15, trim_blocks=[False], lstrip_blocks=[True], newline_sequence=["\r\n", "\\r\\n", "\r"], force=[False], follow=[True, True, False],
                          output_encoding=["latin-1", "utf-16", "utf-8"], directory_mode=["0750"])
        return args | self.writing() | self.some(0.06, mode=["preserve"], variable_start_string=["<%"])

    def file(self) -> Args:
        state = self.pick(None, "file", "absent", "directory", "directory", "touch", "link", "link", "hard")
        usual = {"directory": "folder folder missing no-parent to-folder", "link": "missing missing to-file dead", "hard": "missing file hard"}
        args = {"path": self.place("to", usual.get(state, "file folder to-file"))} | ({"state": state} if state else {})
        if self.chance(0.95 if state in ("link", "hard") else 0.03):
            source = self.pick(*[self.place("from", "file file folder" if state == "link" else "file file")] * 3, f"{self.root}/to-real")
            args["src"] = source.replace(self.root, "..") if self.chance(0.4 if state == "link" else 0.1) else source
            args |= self.some(0.45, force=[True])
        args |= self.some(0.45 if state == "directory" else 0.04, recurse=[True]) | self.some(0.3, follow=[False, False, True])
        return args | self.attributes() | self.some(0.12, modification_time=["preserve", "202001020304.05"], access_time=["preserve"])

    def lineinfile(self) -> Args:
        args = self.editing() | self.some(0.93, line=LINES + ["new", "port=\\1", "two\nlines"])
        args |= self.some(0.65, **self.pick({"regexp": PATTERNS}, {"regexp": PATTERNS}, {"search_string": ["port", "a.b*", "é", "nothing"]}))
        args |= self.some(0.5, **self.pick({"insertafter": PATTERNS + ["EOF", "BOF"]}, {"insertbefore": PATTERNS + ["BOF"]}))
        return args | self.some(0.2, state=["absent"], firstmatch=[True], create=[True]) | self.some(0.25 if "regexp" in args else 0.02, backrefs=[True])

    def blockinfile(self) -> Args:
        self.lines = LINES + BLOCK + ["\n".join(BLOCK)] * 2
        args = self.editing() | self.some(0.92, block=["old", "one\ntwo\n", "café\n\n", "a\r\nb", "\n"])
        args |= self.some(0.5, **self.pick({"insertafter": PATTERNS + ["EOF", "(?m)80\\n"]}, {"insertbefore": PATTERNS + ["BOF"]}))
        args |= self.some(0.1, marker=["; {mark} é", "# same"], marker_begin=["END", "from"], marker_end=["to"])
        return args | self.some(0.22, state=["absent"], create=[True], prepend_newline=[True], append_newline=[True])

    def replace(self) -> Args:
        args = self.editing() | {"regexp": self.pick(*PATTERNS, "^", "$", "\\n+", "(p)(x)?ort", "\\w+")}
        return args | self.some(0.85, replace=["new", "é", "\\g<0>!", "\\1", "a\\nb"]) | self.some(0.25, after=PATTERNS, before=PATTERNS)

    def ini_file(self) -> Args:
        self.lines = ["[main]", "[main]", "[other]", "[ main ]", "port=80", "port = 81", "; port = 1", "#port=2", "flag", "name = café", "", " port = 80 ; why"]
        args = {"path": self.place("etc", "file file file to-file missing")} | self.attributes()
        args |= self.some(0.85, section=["main", "main", "other", "new one"], option=["port", "port", "flag", "name", "new"])
        args |= self.some(0.85, **self.pick({"value": ["80", 81, "café", "a b"]}, {"value": ["80", "82"]}, {"values": [["80", "81"], ["82", "82"], [""], []]}))
        args |= self.some(0.2, state=["absent"], exclusive=[False], allow_no_value=[True], follow=[True])
        return args | self.some(0.12, no_extra_spaces=[True], ignore_spaces=[True], modify_inactive_option=[False], create=[False], backup=[True],
                                section_has_values=[[{"option": "port", "value": "80"}], [{"option": "flag"}]])

    def archive(self) -> tuple[bytes, list[str]]:
        """Returns a tar or zip file and its names. No link in it leads out."""
        tree: Tree = []
        self.folder(tree, ".", links=False)
        self.add(tree, "./top", "folder")
        self.add(tree, "./top/run", "file")
        if self.chance(0.3):
            self.add(tree, "./top/now", "link", self.pick("run", "gone"))
        form, out = self.pick("tar", "tar.gz", "zip", "zip"), io.BytesIO()
        cut = 2 if form == "zip" or self.chance(0.7) else 0  # whether "./" is dropped
        folders, time = self.chance(0.8), LONG_AGO + self.pick(-86400, 0, 86400)
        tree = [e._replace(path=e.path[cut:]) for e in tree if e.path[cut:] and (folders or e.kind != "folder")]
        with zipfile.ZipFile(out, "w") if form == "zip" else tarfile.open(fileobj=out, mode="w") as archive:
            for path, kind, data, mode, owner, group, _ in tree:
                if isinstance(archive, zipfile.ZipFile):
                    member = zipfile.ZipInfo(path + "/" * (kind == "folder"), (2020, 9, 13 + (time - LONG_AGO) // 86400, 12, 26, 40))
                    member.external_attr = {"folder": stat.S_IFDIR | mode, "link": stat.S_IFLNK | 0o777}.get(kind, stat.S_IFREG | mode) << 16
                    archive.writestr(member, data or b"")
                    continue
                entry = tarfile.TarInfo(path)
                entry.type = {"file": tarfile.REGTYPE, "folder": tarfile.DIRTYPE, "link": tarfile.SYMTYPE, "hard": tarfile.LNKTYPE}[kind]
                entry.mode, entry.mtime, entry.uname, entry.gname, entry.size = mode, time, owner, group, len(data) if kind == "file" else 0
                entry.linkname = data[cut:] if kind == "hard" else data if kind == "link" else ""
                archive.addfile(entry, io.BytesIO(data) if kind == "file" else None)
        return gzip.compress(out.getvalue(), mtime=0) if form == "tar.gz" else out.getvalue(), [entry[0] for entry in tree]

    def unarchive(self) -> Args:
        (data, names), remote = self.archive(), self.chance(0.7)
        args: Args = {"src": self.place("from", "file file file file to-file", self.host if remote else self.local, data=data), "remote_src": remote,
                      "dest": self.place("to", "folder folder folder folder to-folder", links=False)}
        args |= self.some(0.3, **self.pick({"include": [[self.pick(*names)], ["top/*"], []]}, {"exclude": [[self.pick(*names)], ["*.conf"], ["top"], ""]}))
        args |= self.some(0.1, keep_newer=[True], creates=[args["dest"] + "/top", args["dest"] + "/a"])
        return args | self.attributes() | ({} if data.startswith(b"PK") else self.some(0.15, extra_opts=[["--strip-components=1"], ["--no-same-owner"]]))

    def find(self) -> Args:
        args = self.some(0.2, contains=PATTERNS)
        self.latin1 = not args
        args |= {"paths": [self.place(name, "folder folder folder to-folder") for name in ["in", "also"][:self.pick(1, 2)]]}
        regex = self.chance(0.25)
        patterns = ["[a-c]", ".*\\.conf$", "\\d+", "caf."] if regex else ["*.conf", "a,b*", "?", ["[0-9]*", "* *"], "caf?", "x[1]", ".*", "[!a]*"]
        args |= self.some(0.3, patterns=patterns, excludes=patterns) | ({"use_regex": True} if regex else {})
        args |= self.some(0.55, recurse=[True], file_type=["any", "any", "directory", "link"]) | self.some(0.3, hidden=[True], follow=[True])
        return args | self.some(0.1, depth=[1, 2, 0], age=["1d", "-1w"], size=["1", "-20", "0", "1k"], mode=["0644", "u=rw", "2000", "o=r"],
                                exact_mode=[False], read_whole_file=[True], get_checksum=[True], limit=[1, 2])

    def stat(self) -> Args:
        return {"path": self.place("in", "file to-file")} | self.some(0.35, follow=[True], checksum_algorithm=["sha256", "md5"], get_mime=[False])

    def slurp(self) -> Args:
        return {"src": self.place("in", "file")}

    def assemble(self) -> Args:
        remote = self.chance(0.65)
        args = {"src": self.place("from", "folder folder folder to-folder", self.host if remote else self.local), "remote_src": remote,
                "dest": self.place("to", "file missing missing to-file")}
        return args | self.writing() | self.some(0.3, delimiter=["# next", "é\\n", "\n", "\\t"], regexp=["^[a-c]", "\\.conf$", "\\d"], ignore_hidden=[True])

    def authorized_key(self) -> Args:
        keys = [KEYS[0], KEYS[0] + " me", KEYS[1] + " café au lait", "no-pty " + KEYS[0], f'command="a, b",from="*.x" {KEYS[2]} job']
        self.lines = keys + ["# note", "", "junk", "# " + KEYS[1]]
        args = {"user": self.pick("app", self.login), "path": self.place("keys", "file file missing to-file", links=False),
                "key": self.pick("\n", "\n", "\r\n", "\n\n# note\n").join(self.r.sample(keys, self.pick(1, 1, 1, 1, 2, 2, 2, 0)))}
        return args | self.some(0.4, manage_dir=[False]) | self.some(0.2, state=["absent"], exclusive=[True], follow=[True], comment=["new", "é"],
                                                                     key_options=["no-pty", 'from="a,b",no-pty'])

    def cron(self) -> Args:
        self.lines = ["#Ansible: sweep\n* * * * * root /bin/true", "#Ansible: café\n@daily app /bin/date", "#Ansible: sweep", "PATH=/bin", 'MAILTO="me"', "# note", ""]
        args = {"cron_file": self.place("cron", "file file file missing")} | self.some(0.95, user=["root", "app"], job=["/bin/true", "echo é", "a\n"])
        if self.chance(0.3):
            args |= {"env": True, "name": self.pick("PATH", "MAILTO", "NEW")} | self.some(0.4, **{self.pick("insertafter", "insertbefore"): ["PATH", "MAILTO"]})
        else:
            args |= {"name": self.pick("sweep", "sweep", "café", "new", "")} | self.some(0.15, minute=["*/5", 0], hour=["2"], special_time=["daily"], disabled=[True])
        return args | self.some(0.3, state=["absent"])

    def known_hosts(self) -> Args:
        self.lines = [f"web {KEYS[0]}", f"web,db {KEYS[1]}", f"db {KEYS[2]} note", f"[web]:22 {KEYS[0]}", f"@revoked web {KEYS[2]}", f"w* {KEYS[1]}", "# note", ""]
        name = self.pick("web", "web", "db", "WEB", "[web]:22")
        args = {"path": self.place("ssh", "file file file missing to-file"), "name": name} | self.some(0.3, state=["absent"], hash_host=[True])
        return args | self.some(0.85, key=[f"{name} {KEYS[0]}", f"{name} {KEYS[1]}\n", f"{name},more {KEYS[2]} note", f"@cert-authority {name} {KEYS[0]}"])
