"""ansible-playbook for many runs, under Ansible's own Python: it loads Ansible once, and forks for each run.

Each line of input is [directory, arguments, time limit] as JSON, and is answered by a line [output, exit status].
A run that outlasts its limit has the status 124. The settings are those of the directory in which this starts.
"""

import gc
import importlib
import json
import os
import signal
import sys
import tempfile
from typing import NoReturn

from ansible.cli.playbook import PlaybookCLI
from ansible.plugins import loader
from ansible.template import Templar, trust_as_template


def load_plugins() -> None:
    """Loads what each run, or each of its workers, would load again."""
    loader.init_plugin_loader()
    for plugins, names in [
        (loader.action_loader, "add_host assert command copy debug fail gather_facts group_by include_vars normal raw set_fact template"),
        (loader.lookup_loader, "items pipe"), (loader.strategy_loader, "linear free host_pinned"), (loader.cache_loader, "memory"),
        (loader.inventory_loader, "host_list script auto yaml ini toml"),
    ]:
        for name in names.split():
            plugins.get(name, class_only=True)
    for plugins in (loader.become_loader, loader.callback_loader, loader.connection_loader, loader.shell_loader):
        list(plugins.all(class_only=True))
    for profile in ("_module_legacy_m2c", "_module_legacy_c2m"):
        importlib.import_module(f"ansible.module_utils._internal._json._profiles.{profile}")
    Templar().template(trust_as_template("{{ [{'a': 1}] | map(attribute='a') | list | default(1) is match('a') }}"))


def become_run(directory: str, arguments: list[str], limit: int, output: int) -> NoReturn:
    os.chdir(directory)
    nothing = os.open(os.devnull, os.O_RDWR)
    for source, target in [(nothing, 0), (output, 1), (nothing, 2)]:
        os.dup2(source, target)
    signal.alarm(limit)
    status = 1
    try:
        PlaybookCLI.cli_executor(["ansible-playbook", *arguments])
    except SystemExit as ended:
        status = int(ended.code or 0)
    finally:
        sys.stdout.flush()
        os._exit(status)  # without the exit handlers, which would remove the modules that Ansible has packed


def main() -> None:
    load_plugins()
    gc.disable()  # a collection in a forked process copies every page
    for line in sys.stdin:
        directory, arguments, limit = json.loads(line)
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            if (child := os.fork()) == 0:
                become_run(directory, arguments, limit, output.fileno())
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            output.seek(0)
            print(json.dumps([output.read(), 124 if status == -signal.SIGALRM else status]), flush=True)


if __name__ == "__main__":
    main()
