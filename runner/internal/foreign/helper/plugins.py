# Runs filters, tests, lookups and vars plugins.
import contextlib
import os
import sys
from collections.abc import Mapping
from typing import Any

import ansible
import jinja2
import playhead_wire as wire
from ansible import constants
from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.parsing import vault
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader
from ansible.template import Templar
from playhead_modules import searched_by, sources_of

OMIT = "__omit_place_holder__playhead"


def decrypt(_, ciphertext, *args, **named):
    """Vaults are opened by playhead, which keeps the passwords and must know which texts are secret."""
    text = ciphertext.decode() if isinstance(ciphertext, bytes) else str(ciphertext)
    return wire.decode(dict(bytes=wire.ask("decrypt", text=text))), "default", None


no_password = [("default", vault.VaultSecret(b"unused"))]
decrypt_with_own_password = vault.VaultLib.decrypt_and_get_vault_id
vault.VaultLib.decrypt_and_get_vault_id = lambda self, *args, **named: (
    decrypt if self.secrets in (no_password, []) else decrypt_with_own_password
)(self, *args, **named)
if hasattr(vault, "VaultSecretsContext"):
    vault.VaultSecretsContext.initialize(vault.VaultSecretsContext(no_password))


def files_at(directory):
    files = DataLoader()
    files.set_basedir(directory)
    files.set_vault_secrets(no_password)
    return files


def surroundings(request):
    """The variables, the reader of files and the Templar that a lookup or an action is given."""
    search_path = request.get("search_path", ["."])
    variables = wire.Variables(dict(ansible_search_path=search_path, **(dict(omit=OMIT) if wire.marks_data else {})))
    files = files_at(search_path[-1])
    return variables, files, Templar(loader=files, variables=variables)


def inside_template(templar):
    """From 2.19 some of Ansible's own plugins work only while a template is being rendered."""
    if wire.marks_data:
        return contextlib.nullcontext()
    from ansible._internal._templating._engine import TemplateOptions
    from ansible._internal._templating._utils import TemplateContext

    return TemplateContext(template_value=None, templar=templar._engine, options=TemplateOptions.DEFAULT)


class Rendering(Mapping):
    """From 2.19 the Templar takes only real dictionaries, and so is given a small one for each name that it reads."""

    def __init__(self, variables, lazy):
        self._variables, self._lazy = variables, lazy

    def __getitem__(self, name):
        return next(self._lazy({name: self._variables[name]}))[name]

    def __contains__(self, name):
        return name in self._variables

    def __iter__(self):
        return iter(self._variables)

    def __len__(self):
        return len(self._variables)

    def copy(self):
        return self


if not wire.marks_data:
    from ansible._internal._templating import _jinja_bits

    lazify = _jinja_bits._flatten_and_lazify_vars

    def lazify_ours(layer):
        if isinstance(layer, wire.Variables):
            return [Rendering(layer, lazify)]
        return [layer] if isinstance(layer, Rendering) else lazify(layer)

    _jinja_bits._flatten_and_lazify_vars = lazify_ours


def find_function(kind, name):
    try:
        return getattr(loader, kind + "_loader").get(name)
    except KeyError:
        return None


def exists(request):
    kind, name = request["kind"], request["name"]
    return bool(loader.lookup_loader.has_plugin(name) if kind == "lookup" else find_function(kind, name))


def own_functions(request):
    """The names of the filters or tests that the playbook, its roles or the configured directories define."""
    builtin = os.path.dirname(ansible.__file__) + os.sep
    finder = getattr(loader, request["kind"] + "_loader")
    names = [plugin._load_name.rpartition(".")[2] for plugin in finder.all() if not plugin._original_path.startswith(builtin)]
    # What a file defines may depend on what it imports, or fails to.
    imported = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
    paths = [*searched_by(finder), *sys.path, *(path for path in imported if isinstance(path, str) and not path.startswith(builtin))]
    return dict(names=names, sources=sources_of([], paths))


def call_lookup(request):
    args, named = wire.loads(request["arguments"])
    variables, files, templar = surroundings(request)
    plugin = loader.lookup_loader.get(request["name"], loader=files, templar=templar)
    with inside_template(templar):
        return plugin and wire.dump_result(plugin.run(args, variables=variables, **named))


def call_function(request):
    kind, name = request["kind"], request["name"]
    args, named = wire.loads(request["arguments"])
    if find_function(kind, name) is None:
        return None
    templar = surroundings(request)[2]
    jinja = templar.environment if wire.marks_data else templar._engine.environment
    with inside_template(templar):
        # Jinja knows which functions want its context or its environment first.
        context = jinja2.runtime.Context(jinja, wire.Variables({}, rendered=True), None, {})
        call = jinja.call_filter if kind == "filter" else jinja.call_test
        return wire.dump_result(call(name, args[0], args[1:], named, context))


def list_vars_plugins(_):
    """In the order in which Ansible asks them. Those in directories need no enabling unless they say so."""
    enabled = constants.VARIABLE_PLUGINS_ENABLED
    found = {}
    for plugin in loader.vars_loader.all():
        name = plugin._load_name.rpartition(".")[2]
        opt_in = getattr(plugin, "REQUIRES_ENABLED", getattr(plugin, "REQUIRES_WHITELIST", False))
        if not opt_in or name in enabled or "ansible.builtin." + name in enabled:
            found[name] = plugin
    for name in enabled:
        if "." in name and not name.startswith(("ansible.builtin.", "ansible.legacy.")):
            found[name] = loader.vars_loader.get(name)
    listed = []
    for name, plugin in found.items():
        if plugin is None:
            raise ansible.errors.AnsibleError("vars_plugins_enabled names %s, which is not installed" % name)
        try:
            stage = plugin.get_option("stage")
        except (AttributeError, KeyError):
            stage = None
        native = plugin._original_path.startswith(os.path.dirname(ansible.__file__) + os.sep)
        listed.append(dict(name=name, native=native, early=stage == "inventory" or not stage and constants.RUN_VARS_PLUGINS == "start"))
    return listed


def call_vars_plugin(request):
    name, is_group, own_vars, groups = wire.loads(request["arguments"])
    entity = Group(name) if is_group else Host(name)
    entity.vars.update(own_vars or {})
    for group in groups:
        entity.add_group(Group(group))
    plugin, directory = loader.vars_loader.get(request["name"]), request["path"]
    return wire.dumps(plugin.get_vars(files_at(directory), directory, [entity]) or {}, wire.Trust.EVERYTHING)


def open_cache(name: str) -> Any:
    cache = loader.cache_loader.get(name)
    if cache is None:
        raise ansible.errors.AnsibleError("there is no cache plugin of that name")
    return cache


def read_cache(request: dict) -> str:
    cache, facts = open_cache(request["name"]), {}
    for host in wire.loads(request["arguments"]):
        with contextlib.suppress(KeyError):
            facts[host] = cache.get(host)
    return wire.dumps(facts)


def write_cache(request: dict) -> None:
    """A host with no facts is taken out."""
    cache = open_cache(request["name"])
    for host, facts in wire.loads(request["arguments"]).items():
        if facts:
            cache.set(host, facts)
        elif cache.contains(host):
            cache.delete(host)
