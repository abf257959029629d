"""Starts `playhead dap` and speaks to it as an editor. A case that has not ended after 28 s exits with 2."""

import json
import os
import signal
import subprocess

signal.signal(signal.SIGALRM, lambda *_: os._exit(2))
signal.alarm(28)
adapter = subprocess.Popen([os.environ["PLAYHEAD"], "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def send(command, **arguments):
    body = json.dumps(dict(seq=1, type="request", command=command, arguments=arguments)).encode()
    adapter.stdin.write(b"Content-Length: %d\r\n\r\n" % len(body) + body)
    adapter.stdin.flush()


def until(*names):
    while True:
        size = int(adapter.stdout.readline().split(b":")[1])
        adapter.stdout.readline()
        message = json.loads(adapter.stdout.read(size))
        if (message.get("event") or message.get("command")) in names:
            return message


def mark():
    """Sets a breakpoint on line 5 of p.yml, and lets the run start."""
    send("setBreakpoints", source=dict(path=os.path.abspath("p.yml")), breakpoints=[dict(line=5)])
    send("configurationDone")
