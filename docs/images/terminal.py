"""A terminal that runs a program and draws its screen as a picture. It needs python3-pyte, python3-pil and DejaVu's fonts."""

import fcntl
import functools
import os
import pty
import re
import select
import signal
import struct
import termios
import time

import pyte
from PIL import Image, ImageDraw, ImageFont

DARK = {"bg": "#171922", "fg": "#d8dbe6", "reply": "1717/1919/2222"}
LIGHT = {"bg": "#ffffff", "fg": "#24292f", "reply": "ffff/ffff/ffff"}
# Fonts leave gaps between such strokes, so they are drawn: (across or down, weight, dashes in a cell).
STROKES = {"─": (0, 1, 0), "━": (0, 3, 0), "╌": (0, 1, 2), "┅": (0, 3, 2), "│": (1, 1, 0), "┆": (1, 1, 3), "╎": (1, 1, 2)}


@functools.cache
def font(size, bold, braille):
    name = "DejaVuSans" if braille else "DejaVuSansMono"
    return ImageFont.truetype(name + ("-Bold" if bold else "") + ".ttf", size)


class Terminal:
    def __init__(self, columns, lines, command, cwd=".", env=None, theme=DARK):
        self.screen, self.theme = pyte.Screen(columns, lines), theme
        self.stream = pyte.ByteStream(self.screen)
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
            os.chdir(cwd)
            os.execvpe(command[0], command, os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LC_ALL": "C.UTF-8"} | (env or {}))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.kill(self.pid, signal.SIGTERM)
        self.watch(0.3)
        os.close(self.fd)
        os.waitpid(self.pid, 0)

    def watch(self, seconds):
        """Takes in what the program draws for so long, and then until its frame is whole."""
        deadline = time.time() + seconds
        while select.select([self.fd], [], [], max(deadline - time.time(), 0.004))[0]:
            try:
                data = os.read(self.fd, 1 << 16)
            except OSError:
                return
            if b"\x1b]11;?" in data:
                os.write(self.fd, f"\x1b]11;rgb:{self.theme['reply']}\x1b\\".encode())
            self.stream.feed(re.sub(rb"\x1b\[\?1049[hl]", b"\x1b[2J\x1b[H", data))

    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def see(self, pattern, patience=60):
        deadline = time.time() + patience
        while not re.search(pattern, self.text(), re.M):
            if time.time() > deadline:
                raise TimeoutError(f"{pattern} never appeared in\n{self.text()}")
            self.watch(0.03)
        self.watch(0.1)

    def press(self, *keys):
        names = {"BSpace": "\x7f", "Enter": "\r", "Tab": "\t", "Esc": "\x1b", "Up": "\x1b[A", "Down": "\x1b[B", "Right": "\x1b[C", "Left": "\x1b[D"}
        for key in keys:
            os.write(self.fd, names.get(key, key).encode())
            self.watch(0.15)

    def snapshot(self):
        """The screen as it is now, to be drawn later."""
        return {y: dict(line) for y, line in self.screen.buffer.items()}

    def picture(self, size=20, snapshot=None):
        width, height, edge = round(size * 0.6), round(size * 1.3), size // 2
        image = Image.new("RGB", (self.screen.columns * width + 2 * edge, self.screen.lines * height + 2 * edge), self.theme["bg"])
        draw = ImageDraw.Draw(image)
        cells = [(edge + x * width, edge + y * height, cell) for y, line in (snapshot or self.screen.buffer).items() for x, cell in line.items()]
        for x, y, cell in cells:
            draw.rectangle((x, y, x + width - 1, y + height - 1), self.color(cell.bg, "bg"))
        for x, y, cell in cells:
            ink = self.color(cell.fg, "fg")
            if cell.data in STROKES:
                stroke(draw, (x, y, width, height), ink, *STROKES[cell.data])
            elif cell.data.strip():
                face = font(size, cell.bold, "\u2800" <= cell.data <= "\u28ff")
                draw.text((x + width / 2, y + height * 0.77), cell.data, ink, face, anchor="ms")
        return image

    def color(self, name, role):
        return "#" + name if re.fullmatch("[0-9a-f]{6}", name) else self.theme[role]


def stroke(draw, box, ink, down, weight, dashes):
    x, y, width, height = box
    length, thick = (height if down else width), max(1, round(weight * width / 9))
    for i in range(dashes or 1):
        start, end = length * i // (dashes or 1), length * (i + (0.6 if dashes else 1)) // (dashes or 1) - 1
        if down:
            draw.rectangle((x + (width - thick) // 2, y + start, x + (width + thick) // 2 - 1, y + end), ink)
        else:
            draw.rectangle((x + start, y + (height - thick) // 2, x + end, y + (height + thick) // 2 - 1), ink)
