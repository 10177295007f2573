"""Run a command on a real pseudo-terminal. POSIX only."""

import os
import re
import select
import signal
import struct
import subprocess
import sys
import time
from contextlib import suppress

# Like make, this waits for its child when the terminal closes, and so the child gets no signal.
AS_UNDER_MAKE = ("sh", "-c", 'trap : HUP; "$0" -m "$@"; exit $?', sys.executable)
_CONTROL = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07]*\x07)")


class Terminal:
    def __init__(
        self, *arguments, program=(sys.executable, "-m"), size=(80, 24), stdin=None, env=None, cwd=None
    ):
        import fcntl
        import pty
        import termios

        self.fd, self._child = pty.openpty()
        self.resize(*size)
        self._modes = lambda: termios.tcgetattr(self._child)
        self._modes_before = self._modes()
        self.raw = b""
        self.process = subprocess.Popen(
            list(map(str, (*program, *arguments))),
            stdin=self._child if stdin is None else stdin,
            stdout=self._child,
            stderr=self._child,
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"} | (env or {}),
            cwd=cwd,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError, PermissionError):  # They have all ended already.
            os.killpg(self.process.pid, signal.SIGKILL)
        os.close(self.fd)
        os.close(self._child)
        self.process.wait()

    @property
    def text(self):
        return _CONTROL.sub("", self.raw.decode(errors="replace"))

    @property
    def is_restored(self):
        return self._modes() == self._modes_before and self.raw.count(b"?1049h") == self.raw.count(b"?1049l")

    def resize(self, columns, lines):
        import fcntl
        import termios

        fcntl.ioctl(self._child, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))

    def hang_up(self):
        """Close the terminal's window. Nothing more can be read."""
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self.fd)

    def send(self, keys):
        os.write(self.fd, keys.encode())

    def read(self, seconds):
        if ready := select.select([self.fd], [], [], seconds)[0]:
            self.raw += os.read(self.fd, 1 << 16)
        return bool(ready)

    def until(self, condition, patience=90):
        deadline = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < deadline, self.text[-3000:]
            self.read(0.02)

    def expect(self, text):
        self.until(lambda: text in self.text)

    def finish(self, patience=90):
        self.until(lambda: self.process.poll() is not None, patience)
        while self.read(0):
            pass
        return self.process.returncode
