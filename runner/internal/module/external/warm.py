# Imports module_utils once, and forks a process for each module that a worker sends to descriptor 3. See warm_linux.go.
import array
import atexit
import contextlib
import ctypes
import gc
import io
import json
import os
import select
import signal
import site
import socket
import struct
import time

base, door, door_name, idle_limit = sys.argv[1:]

# What Python or the C library read once, beside the modules' own files.
SYSTEM = ["/etc/localtime", "/etc/ld.so.cache", "/etc/ld.so.preload", "/etc/nsswitch.conf", "/etc/selinux/config", "/sys/fs/selinux/enforce",
          "/usr/lib/locale", "/usr/lib/locale/locale-archive", "/etc/ssl/openssl.cnf", "/etc/crypto-policies/state/current"]


def versions(paths):
    found = []
    for path in paths:
        try:
            info = os.stat(path)
            found.append((info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns))
        except OSError:
            found.append(None)
    return found


def starting_points():
    """Gives every path outside the bundle that has made this process what it is."""
    sites = [site.getusersitepackages()] + site.getsitepackages()
    files = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
    hooks = [os.path.join(where, name) for where in sites if os.path.isdir(where) for name in os.listdir(where) if name.endswith(".pth")]
    paths = SYSTEM + [sys.executable, os.path.join(sys.prefix, "pyvenv.cfg")] + sites + hooks + sys.path + files
    return [path for path in paths if path and not (path + "/").startswith(base + "/")]


def read(path):
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


def suits(bundle, known={base: True}):
    """Reports whether a bundle has the very files that were imported."""
    if bundle not in known:
        known[bundle] = all(read(bundle + path[len(base):]) == read(path) for path in shared)
    return known[bundle]


def receive(line):
    """Gives a request with its three streams, or None if it comes from another account."""
    _, uid, _ = struct.unpack("3i", line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    if uid != os.geteuid():
        return None
    line.settimeout(5)
    text, extra, _, _ = line.recvmsg(1 << 17, socket.CMSG_SPACE(12))
    return (json.loads(text.decode()), array.array("i", extra[0][2])) if extra else None


def say(line, text):
    try:
        line.send(text.encode())
    except OSError:
        pass


def serve():
    """Returns only in a forked process, with its request."""
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET, 0, 3)
    woken, wake = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    running, used = {}, time.monotonic()
    while listener or running:
        ready = select.select([woken] + [listener] * bool(listener), [], [], 0.05)[0]
        if woken in ready:
            os.read(woken, 4096)
        for pid in list(running):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                with running.pop(pid) as line:
                    say(line, str(os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)))
                used = time.monotonic()
        if listener and listener not in ready:
            if read("/proc/%s/comm" % door) != door_name.encode() + b"\n" or not running and time.monotonic() - used > float(idle_limit):
                listener = listener.close()
            continue
        if not listener:
            continue

        line = listener.accept()[0]
        try:
            request, streams = receive(line) or (None, [])
        except OSError:
            request, streams = None, []
        if request and versions(watched) != as_started:
            listener = listener.close()
            say(line, "stale")
        elif request and suits(os.path.dirname(request["program"])):
            pid = os.fork()
            if pid == 0:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                os.close(woken)
                os.close(wake)
                for other in [listener] + list(running.values()):
                    other.close()
                os.setsid()
                # Nothing of the module runs unless the worker knows of it, and can stop it.
                line.send(str(os.getpid()).encode())
                if line.recv(8) != b"go":
                    os._exit(1)
                line.close()
                return request, streams
            running[pid], line = line, None
        for stream in streams:
            os.close(stream)
        if line:
            line.close()
    os._exit(0)


def become(request, streams):
    """Makes this process one that was started for the request."""
    for number, (name, stream) in enumerate(zip(["stdin", "stdout", "stderr"], streams)):
        os.dup2(stream, number)
        os.close(stream)
        old = getattr(sys, name)
        new = io.open(number, old.mode, 1 if name == "stderr" else -1, old.encoding, old.errors, "\n", False)
        setattr(sys, name, new)
        setattr(sys, "__%s__" % name, new)
    os.chdir(request["directory"])
    os.environ.update(request["environment"])
    bundle = os.path.dirname(request["program"])
    sys.argv[:], sys.path[0] = [request["program"]], bundle
    for package in packages:
        package.__path__[:] = [bundle + path[len(base):] for path in package.__path__]


def run(program):
    """Gives the module's exit status. Any other end is left to Python."""
    try:
        exec(compile(read(program), program, "exec"), {"__name__": "__main__", "__file__": program})
    except SystemExit as end:
        if not isinstance(end.code, int):
            raise
        return end.code
    return 0


def finish(status):
    """Ends as Python does, but frees only what the module made. Freeing the rest would first copy every page of it."""
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    for name in set(sys.modules) - inherited:
        del sys.modules[name]
    gc.collect()
    for made in gc.get_objects():
        if type(made) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):  # it is closed
                made.flush()
    c_exit(status)


os.chdir("/")
sys.path.insert(0, base)
import pkgutil  # noqa: E402, F401 (runpy needs it)
import runpy  # noqa: E402, F401

import ansible.module_utils.basic  # noqa: E402, F401

imported = [module for module in list(sys.modules.values()) if str(getattr(module, "__file__", "")).startswith(base + "/")]
shared = [module.__file__ for module in imported]
packages = [module for module in imported if vars(module).get("__path__")]
watched = starting_points()
as_started = versions(watched)
inherited = set(sys.modules)
c_exit = ctypes.PyDLL(None).exit
gc.freeze()

request, streams = serve()
become(request, streams)
finish(run(request["program"]))
