# Finds modules, and packs one with all that it imports.
import ast
import base64
import datetime
import functools
import inspect
import io
import json
import os
import sys
import types
import zipfile

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins import loader
from ansible.release import __file__ as release_file
from ansible.release import __version__ as version
from ansible.utils.collection_loader import AnsibleCollectionConfig


def collection_roots() -> list[str]:
    """Gives every directory that may hold ansible_collections, whether or not it exists."""
    beside_playbooks = [os.path.join(directory, "collections") for directory in AnsibleCollectionConfig.playbook_paths]
    roots = [*beside_playbooks, *constants.COLLECTIONS_PATHS, *AnsibleCollectionConfig.collection_paths, *sys.path]
    return [root.rstrip("/").removesuffix("/ansible_collections") for root in roots]


def sources_of(names: list[str], paths: list[str]) -> list[str]:
    """Adds to some paths all those that decide what the names lead to. Each name is a collection's, or starts with one."""
    core = os.path.dirname(release_file)
    sources = {*paths, release_file, core + "/config/ansible_builtin_runtime.yml"}
    for collection in {"/".join(name.split(".")[:2]) for name in names if "." in name}:
        for root in collection_roots():
            sources.update(f"{root}/ansible_collections/{collection}{part}" for part in ("", "/meta/runtime.yml", "/plugins/modules", "/plugins/action"))
    return sorted(filter(None, sources))


def searched_by(finder: loader.PluginLoader) -> list[str]:
    return [*(finder.config or []), *finder._get_paths()]


def find_module(request):
    name = request["name"]
    collections = request.get("collections") and request["collections"] + ["ansible.legacy"]
    module = loader.module_loader.find_plugin_with_context(name, mod_type=".py", collection_list=collections)
    if not module.resolved:
        module = loader.module_loader.find_plugin_with_context(name, collection_list=collections)
    action = loader.action_loader.find_plugin_with_context(getattr(module, "action_plugin", None) or name, collection_list=collections)
    names = [name, *(collections or []), *module.redirect_list, *action.redirect_list, module.resolved_fqcn or "", action.resolved_fqcn or ""]
    paths = [module.plugin_resolved_path, action.plugin_resolved_path, *searched_by(loader.module_loader), *searched_by(loader.action_loader)]
    found = choose_module(name, module, action)
    return found if "why" in found else dict(found, sources=sources_of(names, paths))


def choose_module(name: str, module: loader.PluginLoadContext, action: loader.PluginLoadContext) -> dict:
    found = {}
    if module.resolved:
        full = module.resolved_fqcn
        found = dict(name=full, path=module.plugin_resolved_path, names=[*module.redirect_list, full])
        # The action plugin of dnf only chooses between dnf and dnf5.
        if full == "ansible.builtin.dnf" or action.resolved and only_wraps(action.plugin_resolved_path, full):
            return found
    if action.resolved:
        name = found.get("name") or action.resolved_fqcn
        return dict(found, name=name, names=[*action.redirect_list, *found.get("names", [])], action=action.resolved_fqcn, action_path=action.plugin_resolved_path)
    return found or dict(why=why_missing([name, *module.redirect_list][-1]))


def why_missing(name):
    collection = ".".join(name.split(".")[:2])
    if name.count(".") >= 2 and not collection.startswith(("ansible.builtin", "ansible.legacy")):
        try:
            __import__("ansible_collections." + collection)
        except ImportError:
            return "install its collection: ansible-galaxy collection install " + collection
    return "it is not one of playhead's own, nor in a library/ directory, ansible-core %s or its collections" % version


# All that an action plugin may mention if it does nothing but run its module with the task's arguments.
WRAPPER_WORDS = set("""
    run _execute_module _task args action async_val _connection has_native_async _shell tmpdir _remove_tmp_path
    _supports_async _supports_check_mode update merge_hash super dict""".split())
WRAPPER_NODES = (
    ast.Expr, ast.Assign, ast.Delete, ast.Return, ast.If, ast.Call, ast.keyword, ast.Attribute, ast.Name, ast.Constant,
    ast.BoolOp, ast.UnaryOp, ast.Compare, ast.expr_context, ast.boolop, ast.unaryop, ast.cmpop,
)


def only_wraps(path, module):
    with open(path, "rb") as source:
        tree = ast.parse(source.read())
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    if len(classes) != 1 or [getattr(base, "id", "") for base in classes[0].bases] != ["ActionBase"]:
        return False
    methods = [node for node in classes[0].body if isinstance(node, ast.FunctionDef)]
    if [method.name for method in methods] != ["run"]:
        return False
    nodes = [node for statement in methods[0].body for node in ast.walk(statement)]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    runs = [call for call in calls if getattr(call.func, "attr", "") == "_execute_module"]
    if len(runs) != 1 or runs[0].args or not all(isinstance(node, WRAPPER_NODES) or is_empty_dict(node) for node in nodes):
        return False
    own = {
        "module_name": ["self._task.action", repr(module), repr(module.replace("ansible.builtin.", "ansible.legacy."))],
        "module_args": ["self._task.args"],
    }
    passed = [word.value for word in runs[0].keywords if word.arg in own]
    return (
        all(word.arg and (word.arg not in own or ast.unparse(word.value) in own[word.arg]) for word in runs[0].keywords)
        and all(getattr(call.func, "id", "run") in WRAPPER_WORDS for call in calls)
        and all(
            node.attr in WRAPPER_WORDS and (node.attr not in ("args", "action") or node in passed)
            for node in nodes
            if isinstance(node, ast.Attribute)
        )
    )


def is_empty_dict(node):
    return isinstance(node, ast.Dict) and not node.keys


@functools.cache
def import_finder() -> types.ModuleType:
    """Gives Ansible's finder of imports, made to parse each text once: most of a bundle is the same for every module."""
    from ansible.executor import module_common

    if not hasattr(module_common, "_compile_module_ast"):
        return module_common
    finder, search = module_common.ModuleDepFinder, module_common.ModuleDepFinder.__init__

    @functools.cache
    def findings(*args: object, **named: object) -> dict:
        first = finder.__new__(finder)
        search(first, *args, **named)
        return vars(first)

    module_common._compile_module_ast = functools.cache(module_common._compile_module_ast)
    finder.__init__ = lambda self, *args, **named: self.__dict__.update(findings(*args, **named))
    return module_common


def make_bundle(request):
    module_common = import_finder()
    with open(request["path"], "rb") as file:
        source = file.read().replace(b"#<<INCLUDE_ANSIBLE_MODULE_COMMON>>", b"from ansible.module_utils.basic import *")
    short = request["name"].rpartition(".")[2]
    try:
        entry = module_common._get_ansible_module_fqn(request["path"])
    except ValueError:
        entry = "ansible.modules." + short.replace("-", "_")
    archive = zipfile.ZipFile(io.BytesIO(), "w")
    # Ansible's finder of imports has gained parameters over the releases.
    more, takes = {}, inspect.signature(module_common.recursive_finder).parameters
    if "extension_manager" in takes:
        more = dict(date_time=datetime.datetime(2000, 1, 1), extension_manager=module_common._builder.ExtensionManager())
    about = module_common.recursive_finder(short, entry, source, archive, **more)

    files = {name: archive.read(name) for name in archive.namelist()}
    parts = entry.split(".")
    for depth in range(1, len(parts)):
        files.setdefault("/".join(parts[:depth]) + "/__init__.py", b"")
    files["/".join(parts) + ".py"] = source
    secrets = [name for text in files.values() if b"no_log" in text for name in secret_options(text)]
    files["playhead_module.json"] = json.dumps([entry, getattr(about, "serialization_profile", None)]).encode()
    files = {name: base64.b64encode(text).decode() for name, text in files.items()}
    pythons = constants.config.get_config_value("INTERPRETER_PYTHON_FALLBACK")
    return dict(files=files, version=version, secrets=secrets, pythons=pythons, sources=bundle_sources(request["path"], list(files)))


def bundle_sources(module: str, files: list[str]) -> list[str]:
    """Gives every place at which one of a bundle's files is, or could be put to outrank it."""
    core = os.path.dirname(release_file)
    paths, names = [module], []
    for file in files:
        top, _, rest = file.partition("/")
        if top == "ansible":
            paths.append(f"{core}/{rest}")
        elif top == "ansible_collections":
            paths += [f"{root}/{file}" for root in collection_roots()]
            names.append(".".join(rest.split("/")[:2]))
    paths += [os.path.dirname(path) for path in paths[1:]]
    for directory in searched_by(loader.module_utils_loader):
        paths.append(directory)
        if not directory.startswith(core + "/"):
            paths += [os.path.join(parent, name) for parent, inner, own in os.walk(directory, followlinks=True) for name in inner + own]
    return sources_of(names, paths)


def entries(node):
    """The keys and values of a dictionary, written either with braces or as a call."""
    if isinstance(node, ast.Dict):
        return {key.value: value for key, value in zip(node.keys, node.values) if isinstance(key, ast.Constant)}
    if isinstance(node, ast.Call):
        return {word.arg: word.value for word in node.keywords}
    if isinstance(node, ast.Assign) and isinstance(getattr(node.targets[0], "slice", None), ast.Constant):
        return {node.targets[0].slice.value: node.value}
    return {}


@functools.cache
def secret_options(source: bytes) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(source)):
        for name, value in entries(node).items():
            option = entries(value)
            if getattr(option.get("no_log"), "value", None) is True:
                names.append(str(name))
                names += [str(getattr(alias, "value", "")) for alias in getattr(option.get("aliases"), "elts", [])]
    return names


def group_members(request, seen=()):
    from ansible.utils.collection_loader._collection_finder import _get_collection_metadata

    def qualified(name, collection):
        return name if name.count(".") >= 2 else collection + "." + name

    group = qualified(request["name"], "ansible.builtin")
    collection, _, short = group.rpartition(".")
    try:
        groups = _get_collection_metadata(collection).get("action_groups", {})
    except ValueError:
        groups = {}
    listed = groups.get(short, groups.get(group))
    if listed is None and not seen:
        raise AnsibleError("there is no action group named '%s'" % group)
    members = []
    for member in listed or []:
        if isinstance(member, str):
            members.append(qualified(member, collection))
            continue
        extended = member.get("metadata", {}).get("extend_group", [])
        for other in [extended] if isinstance(extended, str) else extended:
            if qualified(other, collection) not in seen:
                members += group_members(dict(name=qualified(other, collection)), (*seen, group))
    return members
