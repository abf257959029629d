"""The differences from Ansible that are meant. docs/modules.md lists each under its name."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from .play import Answer
from .services import Case

PATH_LINE = re.compile(r"(.*?): ([-dl]\S{9}) (\d+:\d+)(?: (.*?))??(?: acl_access=(\S+))?(?: acl_default=\S+)?( one inode: .*)?$")


@dataclass(frozen=True)
class Node:
    """A line that describes a path."""

    name: str
    mode: str
    owners: str
    content: str
    acl: list[str]  # the entries that name a user or a group


def parse(line: str) -> Node | None:
    found = PATH_LINE.match(line)
    if not found:
        return None
    return Node(found[1], found[2], found[3], found[4] or "", re.findall(r"[ug]:\d+:\d", found[5] or ""))


def nodes(lines: list[str]) -> dict[str, Node]:
    return {node.name: node for node in map(parse, lines) if node}


def without_set_id(mode: str) -> str:
    return mode.replace("s", "x").replace("S", "-")


def set_id_places(mode: str) -> set[int]:
    return {place for place, letter in enumerate(mode) if letter in "sS"}


class Difference:
    """The lines that only one program gave, less those that have been excused."""

    def __init__(self, case: Case, theirs: Answer, ours: Answer) -> None:
        self.case = case
        self.theirs = theirs
        self.ours = ours
        self.missing = [line for line in theirs["lines"] if line not in ours["lines"]]
        self.extra = [line for line in ours["lines"] if line not in theirs["lines"]]

    def behind_link(self, node: Node | None) -> Node | None:
        """What a path led to before the task."""
        if node and node.mode[0] == "l":
            return nodes(self.ours["before"]).get(node.content.removeprefix("-> ").split("/")[-1])
        return node

    def both_fail(self) -> bool:
        return bool(self.theirs["errors"] and self.ours["errors"])

    def we_changed_no_more(self) -> bool:
        """Whether all that playhead left is as it was before, or as Ansible left it."""
        return all(line in self.ours["before"] for line in self.extra if not re.match(r"(first|again) run: |returned ", line))

    def only_runs_differ(self) -> bool:
        return all(re.match(r"(first|again) run: |returned ", line) for line in self.missing + self.extra)

    def drop_all_if(self, condition: object) -> bool:
        if condition:
            self.missing, self.extra = [], []
        return bool(condition)

    def drop_paths_if(self, condition: Callable[[Node | None, Node, Node], object]) -> bool:
        """Excuses each path for which the condition holds of its state before, Ansible's and playhead's."""
        before, theirs, ours = nodes(self.theirs["before"]), nodes(self.missing), nodes(self.extra)
        names = {name for name in theirs.keys() & ours.keys() if condition(before.get(name), theirs[name], ours[name])}

        def stays(line: str) -> bool:
            node = parse(line)
            return not node or node.name not in names

        self.missing = list(filter(stays, self.missing))
        self.extra = list(filter(stays, self.extra))
        return bool(names)


def failed_task_changes_less(d: Difference) -> bool:
    return d.drop_all_if(d.both_fail() and d.we_changed_no_more())


def failed_tree_stops_elsewhere(d: Difference) -> bool:
    """Which entry comes first is up to the file system, and unzip goes on after an error."""
    from_directory = any(e.path.count("/") > 1 and e.path.startswith("from/") or e.path.startswith("from-real/") for e in d.case.host + d.case.local)
    return d.drop_all_if(d.both_fail() and (d.case.module == "unarchive" or d.case.module == "copy" and from_directory))


def replaced_file_keeps_access(d: Difference) -> bool:
    def kept(old: Node | None, theirs: Node, ours: Node) -> bool:
        if not old or (theirs.content, theirs.owners) != (ours.content, ours.owners) or ours.mode[0] != "-":
            return False
        keeps_set_id = set_id_places(theirs.mode) < set_id_places(ours.mode) == set_id_places((d.behind_link(old) or old).mode)
        same_mode = ours.mode == theirs.mode or keeps_set_id and without_set_id(ours.mode) == without_set_id(theirs.mode)
        return same_mode and (old.mode[0] == "l" or ours.acl == old.acl)

    def backs_up_what_was_kept(_: Node | None, theirs: Node, ours: Node) -> bool:
        """The second run's backup is of the file that the first run wrote."""
        old = d.behind_link(nodes(d.ours["before"]).get(ours.name.removesuffix(".BACKUP")))
        return bool(ours.name.endswith(".BACKUP") and old and old.acl and old.acl == ours.acl and theirs == replace(ours, acl=[]))

    gained = [line for line in d.missing if ".BACKUP: " in line and line.split(" acl_access=")[0] in d.extra]
    d.missing = [line for line in d.missing if line not in gained]
    d.extra = [line for line in d.extra if not any(other.startswith(line + " acl_access=") for other in gained)]
    file_is_kept = d.drop_paths_if(kept)
    if file_is_kept:
        d.drop_paths_if(backs_up_what_was_kept)
    return file_is_kept or bool(gained)


def lost_owner_opens_nothing(d: Difference) -> bool:
    def narrower(old: Node | None, theirs: Node, ours: Node) -> bool:
        if not old or old.owners == ours.owners or theirs != replace(ours, mode=theirs.mode):
            return False
        return all(mine in ("-", other) for mine, other in zip(ours.mode[3:], theirs.mode[3:]))

    return d.case.module in ("copy", "template", "assemble") and d.case.login != "root" and d.drop_paths_if(narrower)


def new_file_gets_default_acl(d: Difference) -> bool:
    """Ansible's gets it only if its own temporary directory is on another file system."""
    def inherited(old: Node | None, theirs: Node, ours: Node) -> bool:
        is_new = not old or old.mode[0] == "l"
        return is_new and not theirs.acl and theirs == replace(ours, acl=[]) and any("acl_default=" in line for line in d.ours["before"])

    return d.drop_paths_if(inherited)


def new_file_gets_its_directorys_group(d: Difference) -> bool:
    """Ansible tries to give it that, and cannot if the account is not in the group."""
    def inherited(old: Node | None, theirs: Node, ours: Node) -> bool:
        groups = {node.owners.split(":")[1] for node in nodes(d.ours["before"]).values() if node.mode[0] == "d" and node.mode[6] in "sS"}
        return not old and theirs == replace(ours, owners=theirs.owners) and ours.owners.split(":")[1] in groups

    return d.case.login != "root" and d.drop_paths_if(inherited)


def content_needs_a_file(d: Difference) -> bool:
    return d.drop_all_if(any("not a link to a directory" in error for error in d.ours["errors"]) and d.we_changed_no_more())


def validator_gets_the_whole_path(d: Difference) -> bool:
    split = d.case.args.get("remote_src") and " " in d.case.args.get("src", "")
    return d.drop_all_if(split and "failed to validate" in d.theirs["errors"] and not d.ours["errors"])


def source_is_left_alone(d: Difference) -> bool:
    def untouched(old: Node | None, theirs: Node, ours: Node) -> bool:
        return ours.name.startswith("from") and ours == old

    return d.case.module == "copy" and "validate" in d.case.args and d.drop_paths_if(untouched)


def line_break_is_refused(d: Difference) -> bool:
    return d.drop_all_if(any("cannot hold a line break" in error for error in d.ours["errors"]) and d.we_changed_no_more())


def link_target_is_left_alone(d: Difference) -> bool:
    def untouched(old: Node | None, theirs: Node, ours: Node) -> bool:
        return ours.name.endswith("-real") and ours == old and theirs.content == ours.content

    if d.case.module not in ("authorized_key", "file"):
        return False
    made = [node for node in nodes(d.missing).values() if node.name.endswith("-real") and node.content == "b''"]
    only_made = len(made) == len(d.missing) == 1 and not d.extra and made[0].name not in nodes(d.ours["before"])
    return d.drop_all_if(only_made) or d.drop_paths_if(untouched)


def second_run_is_ok(d: Difference) -> bool:
    return d.drop_all_if(d.case.module == "unarchive" and d.missing == ["again run: changed"] and d.extra == ["again run: ok"])


def no_made_up_section(d: Difference) -> bool:
    return d.drop_all_if(d.case.module == "ini_file" and not d.case.args.get("section") and "section_has_values" in d.case.args)


def name_stays_in_dest(d: Difference) -> bool:
    return d.drop_all_if(d.case.module == "uri" and "%2F" in d.case.args["url"] and any("failed to copy" in error for error in d.theirs["errors"]))


def single_branch_can_switch(d: Difference) -> bool:
    narrow = "--depth" in d.case.setup or "--single-branch" in d.case.setup or "depth" in d.case.args or "single_branch" in d.case.args
    return d.drop_all_if(narrow and not d.ours["errors"] and any("Failed to checkout" in error for error in d.theirs["errors"]))


def replaced_package_is_deselected(d: Difference) -> bool:
    return d.drop_all_if("deb" in d.case.args and [line.replace(" install ok config", " deinstall ok config") for line in d.missing] == d.extra)


def slash_is_not_a_file(d: Difference) -> bool:
    slashed = any(str(d.case.args.get(option)).endswith("/") for option in ("path", "dest", "cron_file"))
    refused = any(words in error for error in d.ours["errors"] for words in ("File exists", "ends in a slash"))
    return d.drop_all_if(slashed and refused and d.we_changed_no_more())


def key_gets_its_own_line(d: Difference) -> bool:
    def joined(old: Node | None, theirs: Node, ours: Node) -> bool:
        old = d.behind_link(old)
        last_line = old.content[2:-1].split("\\n")[-1] if old else ""
        followed = re.compile(re.escape(last_line) + r"[^\\']")
        is_joined = len(followed.findall(theirs.content)) > len(followed.findall(ours.content))
        # If the last line had an old key of the same host, Ansible's second run takes out both keys in one line.
        loses_a_repeat = last_line.startswith(f"{d.case.args.get('name')} ") and set(theirs.content.split("\\n")) == set(ours.content.split("\\n"))
        # Before a key with options, the last line passes for one of them, and Ansible's second run drops it.
        loses_the_line = "key_options" in d.case.args and theirs.content == ours.content.replace(f"\\n{last_line}\\n", "\\n", 1)
        return bool(last_line) and (is_joined or loses_a_repeat or loses_the_line)

    spoiled = d.case.module in ("known_hosts", "authorized_key") and d.drop_paths_if(joined)
    return spoiled and d.drop_all_if(d.only_runs_differ() and not d.ours["errors"])  # Ansible's second run adds the key again


def a_directory_holds_no_keys(d: Difference) -> bool:
    removes = d.case.module in ("known_hosts", "authorized_key") and d.case.args.get("state") == "absent"
    refused = any("is not a regular file" in error for error in d.ours["errors"])
    closes_it = d.case.module == "authorized_key" and any("-real: drw------- " in line for line in d.theirs["lines"])
    return d.drop_all_if(refused and (removes and d.only_runs_differ() or closes_it and d.we_changed_no_more()))


def hashed_authority_is_added_once(d: Difference) -> bool:
    return d.drop_all_if(d.case.args.get("hash_host") and d.case.args.get("key", "").startswith("@") and "again run: ok" in d.extra)


def top_of_ini_file_stays(d: Difference) -> bool:
    nameless = not d.case.args.get("section") and not d.case.args.get("option")
    return d.drop_all_if(d.case.module == "ini_file" and d.case.args.get("state") == "absent" and nameless)


def check_mode_foretells_failure(d: Difference) -> bool:
    return d.drop_all_if(d.case.check and d.only_runs_differ() and any("is not a regular file" in error for error in d.ours["errors"]))


def limit_holds_across_paths(d: Difference) -> bool:
    limit = d.case.args.get("limit")
    several = d.case.module == "find" and limit and len(d.case.args["paths"]) > 1
    return d.drop_all_if(several and d.extra == [f"matched: {limit}"] and len(d.missing) == 1)


def only_its_owner_writes_a_cron_file(d: Difference) -> bool:
    def closed(old: Node | None, theirs: Node, ours: Node) -> bool:
        return not old and ours == replace(theirs, mode=theirs.mode[:4] + theirs.mode[4:].replace("w", "-"))

    return d.case.module == "cron" and d.drop_paths_if(closed)


def unreadable_copy_is_not_ok(d: Difference) -> bool:
    denied = any("Permission denied" in error for error in d.ours["errors"])
    unseen = d.case.module == "copy" and d.case.args.get("remote_src") and d.missing == ["again run: ok"]
    return d.drop_all_if(unseen and denied and d.extra == ["again run: fatal"])


def new_private_key_is_private(d: Difference) -> bool:
    opened = [line.replace(" -rw-r--r-- ", " -rw------- ") for line in d.missing if "/.ssh/id_" in line and ".pub " not in line]
    return d.drop_all_if(d.case.module == "user" and len(opened) == len(d.missing) and opened == d.extra)


def hard_link_gets_the_attributes(d: Difference) -> bool:
    """Ansible gives them to the target of the link that it replaces, and so to the right file only in a second run."""
    over_link = d.case.args.get("state") == "hard" and any(e.kind == "link" and e.path.startswith("to/") for e in d.case.host)
    return d.drop_all_if(over_link and d.missing == ["again run: changed"] and d.extra == ["again run: ok"])


def no_nameless_key(d: Difference) -> bool:
    written = any(re.search(r"(^b'|\\n) ?=", node.content) for node in nodes(d.missing).values())
    return d.drop_all_if(d.case.module == "ini_file" and d.case.args.get("option") == "" and written and not d.ours["errors"])


def known_hosts_keeps_its_owner(d: Difference) -> bool:
    def kept(old: Node | None, theirs: Node, ours: Node) -> bool:
        old = d.behind_link(old)
        return bool(old and old.owners == ours.owners and theirs == replace(ours, owners=theirs.owners, acl=theirs.acl))

    return d.case.module == "known_hosts" and not d.case.args.get("key") and d.drop_paths_if(kept)


def error_page_is_saved(d: Difference) -> bool:
    def emptied(old: Node | None, theirs: Node, ours: Node) -> bool:
        return theirs == replace(ours, content="b''")

    return d.case.module == "uri" and re.search(r"/status/[45]", d.case.args["url"]) is not None and d.drop_paths_if(emptied)


def newer_file_is_kept(d: Difference) -> bool:
    """Ansible hands unzip the names to leave out, and unzip reads each as a pattern."""
    def kept(old: Node | None, _: Node, ours: Node) -> bool:
        return old == ours and "[" in ours.name

    return d.case.module == "unarchive" and bool(d.case.args.get("keep_newer")) and d.drop_paths_if(kept)


def job_that_stays_is_not_ok(d: Difference) -> bool:
    stuck = any(error.startswith("remove ") for error in d.ours["errors"])
    return d.drop_all_if(d.case.module == "cron" and stuck and "first run: ok" in d.missing and d.only_runs_differ())


EXCUSES = [
    replaced_file_keeps_access,
    lost_owner_opens_nothing,
    new_file_gets_default_acl,
    new_file_gets_its_directorys_group,
    content_needs_a_file,
    validator_gets_the_whole_path,
    link_target_is_left_alone,
    source_is_left_alone,
    failed_task_changes_less,
    failed_tree_stops_elsewhere,
    line_break_is_refused,
    slash_is_not_a_file,
    second_run_is_ok,
    no_made_up_section,
    name_stays_in_dest,
    single_branch_can_switch,
    replaced_package_is_deselected,
    key_gets_its_own_line,
    a_directory_holds_no_keys,
    hashed_authority_is_added_once,
    top_of_ini_file_stays,
    check_mode_foretells_failure,
    limit_holds_across_paths,
    only_its_owner_writes_a_cron_file,
    unreadable_copy_is_not_ok,
    new_private_key_is_private,
    hard_link_gets_the_attributes,
    no_nameless_key,
    known_hosts_keeps_its_owner,
    error_page_is_saved,
    newer_file_is_kept,
    job_that_stays_is_not_ok,
]


def excuse(case: Case, theirs: Answer, ours: Answer) -> str | None:
    """Returns the names of the excuses that together cover all that differs, or None."""
    difference = Difference(case, theirs, ours)
    used = []
    for check in EXCUSES:
        if (difference.missing or difference.extra) and check(difference):
            used.append(check.__name__.replace("_", "-"))
    if difference.missing or difference.extra:
        return None
    return " and ".join(used) or None
