"""Send the workbench random bursts of keys, pastes, clicks and resizes through a real pseudo-terminal.

    python -m tests.monkey [--seconds 120] [--table] SEED...

The app runs in a temporary folder. It can write nowhere else, open no connection, and start no program but
a stand-in for the editor. POSIX only.
"""

import argparse
import random
import sys
import tempfile
import time
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from tests.terminal.process import Terminal

CONFINED_APP = """
import os, sys, termios, traceback
from textual.app import App

root = os.path.realpath(os.environ["HOME"]) + os.sep

def confine(event, arguments):
    writes = event == "open" and isinstance(arguments[0], str) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes and not (os.path.realpath(arguments[0]) + os.sep).startswith((root, os.devnull)):
        raise PermissionError(13, "Outside the monkey's folder")
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise PermissionError(13, "The monkey has no network")
    if event == "subprocess.Popen" and arguments[0] != os.environ["EDITOR"]:
        raise PermissionError(13, "The monkey starts no programs")

def note_crash(app, error, handle=App._handle_exception):
    with open(root + "crash.txt", "a") as file:
        traceback.print_exception(error, file=file)
    handle(app, error)

modes = termios.tcgetattr(0)
modes[3] &= ~termios.ISIG  # Keys that reach the editor must not stop the process.
termios.tcsetattr(0, termios.TCSANOW, modes)
App._handle_exception = note_crash
sys.addaudithook(confine)

from laya_tui.commands import main
main()
"""
EDITOR = '#!/bin/sh\necho " edited: [" >> "$1"\nexit $(($$ % 2))\n'
FILES = {
    "tickets.csv": "id,subject,message,intent\n"
    + "".join(
        f"{n},Hello,Refund order {n} please,refund\n{n}b,Bug,It crashes {n} times,\n" for n in range(15)
    ),
    "mail.eml": "Subject: Refund\n\nPlease refund me.\n\nSent from my phone\n",
    "note.txt": "A long note. " * 300,
    "broken.yaml": "version: 1\nquestions:\n  q: [\n",
    "mine.json": '{"state": "hi", "questions": {"q": {"type": "noul", "instructions": "So?"}}}',
}

ESCAPE, ENTER, QUIT = "\x1b[27u", "\r", "\x11"  # This form of escape cannot merge with the key after it.
MOVES = ["\t", "\t", "\x1b[Z", ENTER, ENTER, ENTER, ESCAPE, ESCAPE, "\x7f", " "]
MOVES += [f"\x1b[{end}" for end in ("A", "B", "B", "C", "D", "H", "F", "3~", "5~", "6~", "1;2A", "1;2B")]
COMMANDS = [chr(ord(letter) - ord("a") + 1) for letter in "acdefgjjjjklnooprstuvwxyz"]
COMMANDS += [f"\x1bO{end}" for end in "PQRS"] + [f"\x1b[{number}~" for number in (15, 17, 18, 19, 20)]
LETTERS = 'abcdefghijklmnopqrstuvwxyzJK0123456789+-=?/:#*[]{}"é退'
PHRASES = [*(f"\x0f{name}\r" for name in FILES), *(f"\n{letter}" for letter in "sqadtirlcheu")]
PASTES = ["Please refund me", '{"a": [1, ', "a: b\n- c\n\t*d", "[/x] \u202e🙂", "word " * 400, ""]


def bursts(seed):
    """Yield strings of input, and (columns, lines) sizes."""
    source = random.Random(seed)

    def click():
        place = f"{source.randint(1, 100)};{source.randint(1, 30)}"
        return source.choice([f"\x1b[<0;{place}M\x1b[<0;{place}m", f"\x1b[<65;{place}M"])

    def key():
        pasted = f"\x1b[200~{source.choice(PASTES)}\x1b[201~"
        kinds = [MOVES, COMMANDS, LETTERS, PHRASES, [click()], [pasted], [f"\x10{source.choice(LETTERS)}"]]
        return source.choice(source.choices(kinds, weights=(40, 14, 30, 6, 5, 2, 3))[0])

    while True:
        if source.random() < 0.2:
            odd = source.randint(1, 130), source.randint(1, 40)
            yield source.choice([odd, odd, (80, 24), (160, 45), (100, 12), (20, 24)])
        yield "".join(key() for _ in range(source.choice([1, 2, 3, 6, 12])))


def play(inputs, *, table=False):
    """Send the inputs, then quit. If the app crashes or hangs, the assertion lists what was sent."""
    with tempfile.TemporaryDirectory(prefix="laya-monkey-") as folder:
        home = Path(folder)
        (work := home / "work").mkdir()
        for name, text in FILES.items():
            (work / name).write_text(text)
        (editor := home / "editor").write_text(EDITOR)
        editor.chmod(0o700)
        env = {"HOME": folder, "TMPDIR": folder, "LAYA_TUI_HOME": f"{folder}/app", "HF_HOME": f"{folder}/hub"}
        env |= {"HF_HUB_CACHE": f"{folder}/hub", "HF_HUB_OFFLINE": "1", "EDITOR": str(editor), "VISUAL": ""}
        inputs, sent, ended = iter(inputs), [], False
        while not ended:  # The palette has a command to quit, so the app may have to be started again.
            arguments = ["tickets.csv"] if table else []
            program = (sys.executable, "-B", "-c", CONFINED_APP)
            with Terminal(*arguments, program=program, env=env, cwd=work) as terminal:
                terminal.expect("Questions")
                ended = _send(terminal, inputs, sent)
                code = _quit(terminal)
            crash = home / "crash.txt"
            told = crash.read_text() if crash.exists() else terminal.text[-2000:]
            assert code == 0 and not crash.exists(), f"Exit code {code} after {sent[-40:]!r}\n{told}"
    return len(sent)


def _send(terminal, inputs, sent):
    """Return whether the inputs ran out before the app ended."""
    for each in inputs:
        sent.append(each)
        if isinstance(each, tuple):
            terminal.resize(*each)
            continue
        terminal.send(each)
        terminal.raw, deadline = terminal.raw[-20_000:], time.monotonic() + 2
        while terminal.read(0.15) and time.monotonic() < deadline:
            pass
        if terminal.process.poll() is not None:
            return False
    return True


def _quit(terminal):
    """Return the exit code, or None if it hangs. With drafts off, quitting has to be confirmed."""
    for _ in range(30):
        terminal.send(QUIT + "lose" + ENTER)
        with suppress(AssertionError):
            return terminal.finish(patience=4)
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("seeds", nargs="+", type=int, metavar="SEED")
    parser.add_argument("--seconds", type=float, default=120, help="for each seed")
    parser.add_argument("--table", action="store_true", help="start with a data set open")
    arguments = parser.parse_args()
    for seed in arguments.seeds:
        deadline = time.monotonic() + arguments.seconds
        inputs = takewhile(lambda _, end=deadline: time.monotonic() < end, bursts(seed))
        print(f"Seed {seed}: no crash in {play(inputs, table=arguments.table):,} bursts and resizes.")


if __name__ == "__main__":
    main()
