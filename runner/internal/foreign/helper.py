# Answers playhead's requests with the operator's installed Ansible: one JSON object a line, read from
# `requests` and written to descriptor 4. Each request has a thread, but only one thread runs at a time,
# because Ansible's plugins are not written for more.
import ast
import base64
import datetime
import inspect
import io
import json
import os
import queue
import signal
import threading
import zipfile
from collections.abc import Iterable, Mapping, MutableMapping

os.set_inheritable(3, False)
os.set_inheritable(4, False)
replies = os.fdopen(4, "w")

import jinja2
from ansible import constants
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader
from ansible.release import __version__ as version
from ansible.utils.collection_loader import AnsibleCollectionConfig
from ansible.utils.display import Display

# Before 2.19 any text may be rendered unless it is marked. Since then none is unless it is marked.
marks_data = tuple(int(part) for part in version.split(".")[:2]) < (2, 19)
turn, writing = threading.Lock(), threading.Lock()
answers, folders = {}, set()


def send(**message):
    with writing:
        replies.write(json.dumps(message) + "\n")
        replies.flush()


Display().warning = lambda msg, *_, **__: send(warning=str(msg))
if hasattr(loader, "init_plugin_loader"):
    loader.init_plugin_loader()


def prepare(request):
    if not folders:
        AnsibleCollectionConfig.playbook_paths = request.get("playbooks", [])
        folders.add(None)
    for folder in request.get("folders", []):
        if folder not in folders:
            folders.add(folder)
            loader.add_all_plugin_dirs(folder)


# Modules


def find_module(request):
    name = request["name"]
    collections = request.get("collections") and request["collections"] + ["ansible.legacy"]
    module = loader.module_loader.find_plugin_with_context(name, mod_type=".py", collection_list=collections)
    if not module.resolved:
        module = loader.module_loader.find_plugin_with_context(name, collection_list=collections)
    action = loader.action_loader.find_plugin_with_context(getattr(module, "action_plugin", None) or name, collection_list=collections)
    found = {}
    if module.resolved:
        full = module.resolved_fqcn
        found = dict(name=full, path=module.plugin_resolved_path, names=[*module.redirect_list, full])
        # The action plugin of dnf only chooses between dnf and dnf5.
        if full == "ansible.builtin.dnf" or action.resolved and only_wraps(action.plugin_resolved_path, full):
            return found
    if action.resolved:
        return dict(found, action=action.plugin_resolved_path)
    return found or dict(why=why_missing([name, *module.redirect_list][-1]))


def why_missing(name):
    collection = ".".join(name.split(".")[:2])
    if name.count(".") >= 2 and not collection.startswith(("ansible.builtin", "ansible.legacy")):
        try:
            __import__("ansible_collections." + collection)
        except ImportError:
            return "install its collection: ansible-galaxy collection install " + collection
    return "it is not one of playhead's own, nor in a library/ folder, ansible-core %s or its collections" % version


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


def make_bundle(request):
    from ansible.executor import module_common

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
    return dict(files=files, version=version, secrets=secrets, pythons=constants.config.get_config_value("INTERPRETER_PYTHON_FALLBACK"))


def entries(node):
    """The keys and values of a dictionary, written either with braces or as a call."""
    if isinstance(node, ast.Dict):
        return {key.value: value for key, value in zip(node.keys, node.values) if isinstance(key, ast.Constant)}
    if isinstance(node, ast.Call):
        return {word.arg: word.value for word in node.keywords}
    if isinstance(node, ast.Assign) and isinstance(getattr(node.targets[0], "slice", None), ast.Constant):
        return {node.targets[0].slice.value: node.value}
    return {}


def secret_options(source):
    for node in ast.walk(ast.parse(source)):
        for name, value in entries(node).items():
            option = entries(value)
            if getattr(option.get("no_log"), "value", None) is True:
                yield str(name)
                yield from (str(getattr(alias, "value", "")) for alias in getattr(option.get("aliases"), "elts", []))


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


# Filters, tests and lookups


def decode(value):
    if isinstance(value, list):
        return [decode(item) for item in value]
    if isinstance(value, dict):
        items = decode(value["pairs"])
        return dict(zip(items[::2], items[1::2]))
    if marks_data and isinstance(value, str) and ("{" in value or "#jinja2:" in value):
        from ansible.utils.unsafe_proxy import wrap_var

        return wrap_var(value)
    return value


def encode(value):
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, bytes):
        return bytes(value).decode(errors="replace")
    if isinstance(value, Mapping):
        keys = (str(key) if isinstance(key, tuple) else key for key in value)
        return dict(pairs=[encode(part) for pair in zip(keys, value.values()) for part in pair])
    if isinstance(value, Iterable):
        return [encode(item) for item in value]
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


class Variables(MutableMapping):
    """A host's variables, each rendered by playhead when it is first read."""

    def __init__(self, request, path, known):
        self._request, self._path, self._known = request, path, known

    def _ask(self, path, names=False):
        inbox = answers[self._request]
        send(id=self._request, question=dict(path=path, names=names))
        turn.release()
        try:
            return inbox.get()
        finally:
            turn.acquire()

    def __getitem__(self, name):
        if name not in self._known:
            answer = self._ask([*self._path, str(name)])
            if "value" in answer:
                self._known[name] = decode(json.loads(answer["value"]))
            elif "scope" in answer:
                self._known[name] = Variables(self._request, [*self._path, name], {})
            elif "fault" in answer:
                self._known[name] = jinja2.StrictUndefined(hint=answer["fault"])
            else:
                raise KeyError(name)
        return self._known[name]

    def __setitem__(self, name, value):
        self._known[name] = value

    def __delitem__(self, name):
        self._known.pop(name, None)

    def __iter__(self):
        return iter(dict.fromkeys([*json.loads(self._ask(self._path, names=True)["value"]), *self._known]))

    def __len__(self):
        return sum(1 for _ in self)

    def copy(self, *_):
        return Variables(self._request, self._path, dict(self._known))

    __copy__ = __deepcopy__ = copy


def call_plugin(request):
    from ansible.template import Templar

    kind, name, search_path = request["op"], request["name"], request.get("search_path", ["."])
    args, named = decode(json.loads(request["arguments"]))
    variables = Variables(request["id"], [], dict(ansible_search_path=search_path))
    if kind == "lookup":
        files = DataLoader()
        files.set_basedir(search_path[-1])
        plugin = loader.lookup_loader.get(name, loader=files, templar=Templar(loader=files, variables=variables))
        return plugin and json.dumps(encode(plugin.run(args, variables=variables, **named)))
    if (kind, name) not in functions:
        try:
            plugin = getattr(loader, kind + "_loader").get(name)
        except KeyError:
            plugin = None
        if plugin is None:
            return None
        functions[kind, name] = plugin.j2_function
    # Jinja knows which functions want its context or its environment first.
    context = jinja2.runtime.Context(jinja, variables, None, {})
    return json.dumps(encode(jinja.call_filter((kind, name), args[0], args[1:], named, context)))


def plugin_exists(request):
    try:
        plugins = getattr(loader, request["kind"] + "_loader")
        return bool(plugins.has_plugin(request["name"]) if request["kind"] == "lookup" else plugins.get(request["name"]))
    except KeyError:
        return False


jinja = jinja2.Environment()
functions = jinja.filters
operations = dict(module=find_module, bundle=make_bundle, group=group_members, exists=plugin_exists)


def serve(request):
    with turn:
        try:
            prepare(request)
            send(id=request["id"], result=operations.get(request["op"], call_plugin)(request))
        except BaseException as error:
            kind = "" if isinstance(error, AnsibleError) else type(error).__name__ + ": "
            send(id=request["id"], error=kind + (str(error) or "no reason was given"))
        del answers[request["id"]]


for line in requests:
    message = json.loads(line)
    if message["op"] == "answer":
        answers[message["id"]].put(message["answer"])
    else:
        answers[message["id"]] = queue.SimpleQueue()
        threading.Thread(target=serve, args=(message,), daemon=True).start()
os.killpg(0, signal.SIGKILL) if answers else os._exit(0)  # a plugin that was stopped may have started programs
