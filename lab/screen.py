"""Runs playhead on a terminal, and measures its processes. It is shared by lab/memory and lab/screens."""

import fcntl
import os
import pty
import re
import select
import struct
import sys
import termios
from pathlib import Path

TIME_LIMIT_S = 300
QUIET_S = 0.5


class Screen:
    """A command on a terminal of 160 by 50."""

    def __init__(self, *command: str):
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
            os.execve(command[0], command, os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"})

    def read(self, seconds: float) -> bytes:
        ready, _, _ = select.select([self.terminal], [], [], seconds)
        return os.read(self.terminal, 1 << 16) if ready else b""

    def wait_for(self, text: str) -> None:
        shown = b""
        while text.encode() not in shown:
            more = self.read(TIME_LIMIT_S) or sys.exit(f"the screen never showed {text!r}, but:\n{shown[-2000:]!r}")
            shown = shown[-2000:] + more

    def settle(self) -> None:
        """Waits until it paints nothing and does next to no work."""
        while True:
            before = self.cpu_seconds()
            if not self.read(QUIET_S) and self.cpu_seconds() - before < 0.002:
                return

    def type(self, keys: str) -> None:
        os.write(self.terminal, keys.encode())

    def processes(self) -> list[Path]:
        """Gives its own directory in /proc, and that of a run which it has started."""
        own = Path(f"/proc/{self.pid}")
        children = [Path("/proc", pid) for thread in own.glob("task/*") for pid in (thread / "children").read_text().split()]
        return [own] + [child for child in children if b"(number " in (child / "cmdline").read_bytes()]

    def cpu_seconds(self) -> float:
        threads = [thread for process in self.processes() for thread in process.glob("task/*")]
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def peak_megabytes(self) -> list[int]:
        return [int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]) // 1024 for process in self.processes()]

    def leave(self, keys: str = "q") -> None:
        self.type(keys)
        try:
            while self.read(TIME_LIMIT_S):
                pass
        except OSError:  # how a terminal says that its program has gone
            pass
        os.waitpid(self.pid, 0)
        os.close(self.terminal)
