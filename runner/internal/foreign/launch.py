# Starts the Python module of a bundle, on a host. It must suit every Python that Ansible's modules do.
import json
import os
import runpy
import sys

directory = os.path.dirname(os.path.abspath(__file__))
sys.path[0:0] = [] if sys.path[0] == directory else [directory]
with open(os.path.join(directory, "playhead_module.json")) as about:
    entry, profile = json.load(about)

arguments = b'{"ANSIBLE_MODULE_ARGS": ' + getattr(sys.stdin, "buffer", sys.stdin).read() + b"}"

from ansible.module_utils import basic

basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = arguments, profile
# A module that starts again under another Python finds itself by these two names.
runpy.run_module(str(entry), {"_module_fqn": str(entry), "_modlib_path": directory}, "__main__", True)
