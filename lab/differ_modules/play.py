"""Runs on a fleet's controller: sets up the cases, runs one program on them, and describes what it left."""

import hashlib
import json
import os
import re
import shutil
import stat
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any, TypedDict

from .files import LONG_AGO, Tree
from .services import Case

HERE = Path(__file__).resolve().parent
HOST_FILES = ["environment.sh", "prepare.sh", "reset.sh", "server.py"]
TIME_LIMIT_S = 900  # for one playbook
FULL_NAMES = {"ini_file": "community.general.ini_file", "authorized_key": "ansible.posix.authorized_key"}
STAT_KEYS = "exists path mode isdir isreg islnk pw_name gr_name nlink lnk_target lnk_source checksum isuid isgid readable writeable executable mimetype charset"
RETURNED = {"git": "before after", "user": "uid group home shell comment", "group": "gid", "get_url": "dest status_code",
            "uri": "status content json cookies redirected path"}


class Answer(TypedDict):
    before: list[str]  # the case as it was set up
    lines: list[str]  # each run's status and what it returned, and then the case as it was left
    errors: list[str]


def module_tasks(case: Case) -> list[dict[str, Any]]:
    task = {FULL_NAMES.get(case.module, case.module): case.args, "remote_user": case.login, "check_mode": case.check}
    first = {"name": f"{case.seed} first", **task, "register": "first"}
    again = {"name": f"{case.seed} again", **task, "when": "first is not failed"}
    return [first] if case.check or case.module in ("find", "stat", "slurp") else [first, again]


def all_tasks(case: Case) -> list[dict[str, Any]]:
    if not case.inspect:
        return module_tasks(case)
    name = f"/srv/lab/{case.seed}"
    setup = f"sh /srv/lab/reset.sh {case.module}; sh {name}.setup; sh {name}.inspect >{name}.before; true"
    return [{"raw": setup}, *module_tasks(case), {"raw": f"sh {name}.inspect >{name}.after; true"}]


def cache_key(case: Case, program: str) -> str:
    """Names an answer by all that it depends on."""
    parts: list[Any] = [program, list(map(tuple, case.host)), list(map(tuple, case.local)), module_tasks(case)]
    if case.inspect:
        parts += [case.setup, case.inspect, *((HERE / name).read_text() for name in HOST_FILES)]
    return hashlib.sha1(repr(tuple(parts)).encode()).hexdigest()


def build(tree: Tree, root: Path, host: Path) -> None:
    def number(table: str, name: str) -> int:
        rows = (row.split(":") for row in (host / "etc" / table).read_text().splitlines())
        return int(next((row[2] for row in rows if row[0] == name), name))

    root.mkdir(parents=True, exist_ok=True)
    for entry in tree:
        path = root / entry.path
        if entry.kind == "folder":
            path.mkdir(exist_ok=True)
        elif entry.kind == "file":
            path.write_bytes(entry.data)
        elif entry.kind == "link":
            path.symlink_to(entry.data)
        else:
            os.link(root / entry.data, path)
    for entry in tree:
        path = root / entry.path
        os.lchown(path, number("passwd", entry.owner), number("group", entry.group))
        if entry.kind != "link":
            path.chmod(entry.mode)
        if entry.kind != "link" and entry.acl:
            subprocess.run(["setfacl", "-m", entry.acl, path], check=True)
        os.utime(path, (LONG_AGO, LONG_AGO), follow_symlinks=False)


def describe_path(path: Path) -> str:
    info = path.lstat()
    line = f"{stat.filemode(info.st_mode)} {info.st_uid}:{info.st_gid}"
    if path.is_symlink():
        line += f" -> {os.readlink(path)}"
    elif path.is_file():
        data = re.sub(rb"\|1\|\S+", b"HASHED", path.read_bytes())
        line += f" {data!r}" if len(data) < 2000 else f" {len(data)} bytes, {hashlib.sha1(data).hexdigest()[:8]}"
    for attribute in sorted(a for a in os.listxattr(path, follow_symlinks=False) if "posix_acl" in a):
        entries = struct.iter_unpack("<HHi", os.getxattr(path, attribute)[4:])
        shown = (f"{'uuggmo'[tag.bit_length() - 1]}:{who if who >= 0 else ''}:{bits}" for tag, bits, who in entries)
        line += f" {attribute.removeprefix('system.posix_')}={','.join(shown)}"
    return line


def describe(root: Path) -> list[str]:
    """Gives a line for each name in a tree, but for Ansible's litter. What is random in a backup's name or a hashed host's is blanked."""
    paths = [root]
    for parent, directories, files in os.walk(root):
        paths += [Path(parent, name) for name in directories + files if not re.match(r"\.ansible_tmp|tmp\w{8}$|\.[\d.]+\.tmp$", name)]
    names = {path: re.sub(r"\.\d+\.\d{4}-[\d@:-]+~", ".BACKUP", str(path.relative_to(root))) for path in paths}
    lines = []
    for path, name in names.items():
        twins = sorted(names[other] for other in paths if os.path.samestat(path.lstat(), other.lstat()))
        lines.append(f"{name}: {describe_path(path)}" + (f" one inode: {twins}" if len(twins) > 1 else ""))
    return sorted(lines)


def returned(case: Case, status: str, result: dict[str, Any]) -> list[str]:
    """Gives the fields of a result that playbooks use."""
    if case.module in RETURNED and status in ("ok", "changed"):
        return [f"returned {key}: {json.dumps(result[key], sort_keys=True)}" for key in RETURNED[case.module].split() if key in result]
    if status != "ok":
        return []
    if case.module == "stat":
        return [f"stat.{key}: {value!r}" for key, value in sorted(result.get("stat", {}).items()) if key in STAT_KEYS.split()]
    if case.module == "find" and "limit" in case.args:  # which files come first is up to the file system
        return [f"matched: {result.get('matched')}"]
    if case.module == "find":
        return sorted(f"found: {f['path']} {f.get('mode')} {f.get('checksum', '')}" for f in result.get("files", []))
    return [f"content: {result.get('content')}"] if case.module == "slurp" else []


def prepare_services(cases: list[Case], host: Path) -> dict[str, str]:
    """Returns the playbook's variables."""
    lab = host / "srv/lab"
    lab.mkdir()
    for name in HOST_FILES:
        shutil.copy(HERE / name, lab)
    for case in cases:
        (lab / f"{case.seed}.setup").write_text(f". /srv/lab/environment.sh\n{case.setup}\n")
        (lab / f"{case.seed}.inspect").write_text(f"{case.inspect}\n")
    subprocess.run(["ssh", "box", "sh /srv/lab/prepare.sh"], check=True)
    return {"first_commit": (lab / "commit").read_text().strip()}


def inspected(case: Case, host: Path, when: str) -> list[str]:
    return (host / f"srv/lab/{case.seed}.{when}").read_text().splitlines() if case.inspect else []


def play(command: list[str], cases: dict[Case, Path]) -> None:
    """Runs the cases as one playbook, and writes each one's answer to its file."""
    host = Path(os.environ["FLEET_DIR"], "box/root")
    before = {}
    for case in cases:
        local = Path(f"files/{case.seed}")
        build(case.host, host / case.root[1:], host)
        build(case.local, local, host)
        before[case] = describe(host / case.root[1:]) + [f"(controller) {line}" for line in describe(local)[1:]]
    services = [case for case in cases if case.inspect]
    variables = prepare_services(services, host) if services else {}
    tasks = [task for case in cases for task in all_tasks(case)]
    playbook = [{"hosts": "all", "gather_facts": False, "ignore_errors": True, "vars": variables, "tasks": tasks}]
    Path("play.yml").write_text(json.dumps(playbook, ensure_ascii=False))
    ran = subprocess.run(["timeout", "-k", "2", str(TIME_LIMIT_S), *command, "-v", "-i", "box,", "play.yml"], capture_output=True, text=True, errors="replace")
    if "PLAY RECAP" not in ran.stdout:
        sys.exit(f"differ: {command[0]} did not finish the seeds from {next(iter(cases)).seed}:\n{(ran.stdout + ran.stderr)[-1500:]}")
    sections = re.split(r"^TASK \[(.*?)\].*$", ran.stdout, flags=re.M)
    output = dict(zip(sections[1::2], sections[2::2]))
    for case, file in cases.items():
        answer = Answer(before=before[case] + inspected(case, host, "before"), lines=[], errors=[])
        for task in module_tasks(case):
            found = re.search(r"^(ok|changed|skipping|fatal): \[box\](?:.*? => (\{.*\})$)?", output.get(task["name"], ""), flags=re.M)
            status = found[1] if found else "no answer"
            result = json.loads(found[2]) if found and found[2] else {}
            answer["lines"] += [f"{task['name'].split()[1]} run: {status}", *returned(case, status, result)]
            if status == "fatal":
                answer["errors"].append(str(result.get("msg"))[:300])
        answer["lines"] += describe(host / case.root[1:]) + inspected(case, host, "after")
        file.write_text(json.dumps(answer))
