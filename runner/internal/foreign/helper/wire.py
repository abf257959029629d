# A worker's line to playhead, and how values cross it.
#
# A dictionary is {"pairs": [key, value, ...]}, since its keys need not be text. Text that an author wrote is
# {"trusted": text}; any other text is data, and Ansible must never render it. A !vault value is
# {"decrypted": [text, ciphertext]}, so that a plugin can tell that it is secret.
import base64
import datetime
import enum
import json
import threading
from collections.abc import Iterable, Mapping, MutableMapping

import jinja2
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.release import __version__ as version

release = tuple(int(part) for part in version.split(".")[:2])
# Before 2.19 any text may be rendered unless it is marked. Since then none is unless it is marked.
marks_data = release < (2, 19)
if marks_data:
    from ansible.parsing.yaml.objects import AnsibleVaultEncryptedUnicode as Encrypted
    from ansible.utils.unsafe_proxy import AnsibleUnsafe, wrap_var

    distrust = wrap_var
    authored: dict[int, str] = {}

    def trust(text: str) -> str:
        if "{" in text:
            authored[id(text)] = text
        return text

    def is_trusted(text):
        return not isinstance(text, AnsibleUnsafe)

    def is_authored(text: str) -> bool:
        """A host's text loses its mark when a plugin works on it, so only the very text that playhead sent counts."""
        return id(text) in authored

    def mark_vaulted(text, _ciphertext):
        return text  # these releases have no mark for text that is already decrypted

else:
    from ansible._internal._datatag._tags import VaultedValue
    from ansible.parsing.vault import EncryptedString as Encrypted
    from ansible.template import is_trusted_as_template as is_trusted  # type: ignore[no-redef]
    from ansible.template import trust_as_template as trust  # type: ignore[no-redef]

    distrust, is_authored = str, is_trusted

    def mark_vaulted(text, ciphertext):
        return VaultedValue(ciphertext=ciphertext).tag(text)


line = None  # the worker's socket, as a file
turn = threading.RLock()  # a plugin may have threads


def send(**message):
    with turn:
        if line:
            line.write(json.dumps(message).encode() + b"\n")
            line.flush()


def ask(op, **question):
    """Has playhead do something, and returns its answer."""
    with turn:
        send(question=dict(question, op=op))
        answer = json.loads(line.readline())
    if "unreachable" in answer:
        raise AnsibleConnectionFailure(answer["unreachable"])
    if "error" in answer:
        raise AnsibleError(answer["error"])
    return answer.get("result")


def loads(text):
    return decode(json.loads(text))


def decode(value):
    if isinstance(value, list):
        return [decode(item) for item in value]
    if isinstance(value, str):
        return distrust(value) if "{" in value or "#jinja2:" in value else value
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "pairs":
        items = decode(content)
        return dict(zip(items[::2], items[1::2]))
    if kind == "trusted":
        return trust(content)
    if kind == "decrypted":
        return mark_vaulted(decode(content[0]), content[1])
    if kind == "bytes":
        return base64.b64decode(content)
    return (datetime.datetime if ":" in content else datetime.date).fromisoformat(content)


class Trust(enum.Enum):
    """What stays trusted on its way to playhead."""

    NOTHING = enum.auto()
    TEMPLATES = enum.auto()
    EVERYTHING = enum.auto()  # also plain text, which may be a condition, and vaults that are still closed


def dumps(value, keep_trust=Trust.NOTHING):
    return json.dumps(encode(value, keep_trust))


def dump_result(value: object) -> str:
    return dumps(value, Trust.TEMPLATES)


def encode(value, keep_trust):
    if isinstance(value, Encrypted):
        return dict(vault=value._ciphertext.decode() if marks_data else value._ciphertext) if keep_trust is Trust.EVERYTHING else str(value)
    if isinstance(value, str):
        kept = keep_trust is Trust.EVERYTHING and is_trusted(value) or keep_trust is Trust.TEMPLATES and "{" in value and is_authored(value)
        return dict(trusted=value) if kept else value
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, bytes):
        return dict(bytes=base64.b64encode(value).decode())
    if isinstance(value, datetime.date):
        return dict(date=value.isoformat())
    if isinstance(value, jinja2.Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, Mapping):
        pairs = ((str(key) if isinstance(key, tuple) else encode(key, Trust.NOTHING), encode(value[key], keep_trust)) for key in value)
        return dict(pairs=[part for pair in pairs for part in pair])
    if isinstance(value, Iterable):
        return [encode(item, keep_trust) for item in value]
    return str(value)


class Variables(MutableMapping):
    """A host's variables, each fetched when it is first read.

    As in Ansible they come as written, so that copying them all runs nobody's lookups, but for those that are
    reached through hostvars, or by a filter, which come rendered.
    """

    def __init__(self, known, path=(), rendered=False):
        self._known, self._path, self._rendered = known, path, rendered

    def __getitem__(self, name):
        if name not in self._known:
            path = (*self._path, str(name))
            answer = ask("variable", path=path, rendered=self._rendered)
            if "value" in answer:
                self._known[name] = loads(answer["value"])
            elif "scope" in answer:
                self._known[name] = Variables({}, path, self._rendered or name == "hostvars")
            elif "fault" in answer:
                self._known[name] = jinja2.StrictUndefined(hint=answer["fault"])
            else:
                raise KeyError(name)
        return self._known[name]

    def __contains__(self, name):
        return name in self._known or ask("has", path=(*self._path, str(name)))

    def __setitem__(self, name, value):
        self._known[name] = value

    def __delitem__(self, name):
        self._known.pop(name, None)

    def __iter__(self):
        return iter(dict.fromkeys([*ask("names", path=self._path), *self._known]))

    def __len__(self):
        return sum(1 for _ in self)

    def __bool__(self):
        return True

    def __or__(self, other):
        return Variables({**self._known, **other}, self._path, self._rendered)

    def raw_get(self, host: str) -> "Variables":
        """Of hostvars: one host's variables as they are written."""
        return Variables({}, (*self._path, host))

    def copy(self, *_):
        return self | {}

    __copy__ = __deepcopy__ = copy
