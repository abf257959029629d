# Starts the Python module of a bundle, on a host. It must suit every Python that Ansible's modules do.
import json
import os
import runpy
import sys

folder = os.path.dirname(os.path.abspath(__file__))
sys.path[0:0] = [] if sys.path[0] == folder else [folder]
with open(os.path.join(folder, "playhead_module.json")) as about:
    entry, profile = json.load(about)

arguments = b'{"ANSIBLE_MODULE_ARGS": ' + getattr(sys.stdin, "buffer", sys.stdin).read() + b"}"

from ansible.module_utils import basic

basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = arguments, profile
# A module that starts again under another Python finds itself by these two names.
runpy.run_module(str(entry), {"_module_fqn": str(entry), "_modlib_path": folder}, "__main__", True)
