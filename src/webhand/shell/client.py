"""Hands a command line to a background browser, and does at the terminal what that asks.

Every command on an open browser pays for this module's imports, so they are few, small and standard.
The protocol is one JSON object to a line. The client sends `{"arguments", "folder"}`; `Caller` has the rest.
"""

# ruff: noqa: PTH101, PTH108, PTH109, PTH123

import fcntl
import json
import os
import socket
import sys
from contextlib import chdir, suppress

from webhand.errors import UsageError, WebhandError
from webhand.shell.folder import runtime_folder

_GREETING = 60  # seconds until a server that has said nothing counts as stuck


def forward(name: str, arguments: list[str], server: list[str] | None = None) -> int | None:
    """The command's exit status, or None if no such browser is open.

    Args:
        server: The program that serves one in that case. It gets the name and a listening socket's descriptor.
    """
    if not (0 < len(name) <= 40 and name.isascii() and name.replace("-", "").replace("_", "").isalnum()):
        raise UsageError(f"--name takes up to 40 letters, digits, '-' and '_', not {name!r}.")
    folder = runtime_folder()
    while True:
        with socket.socket(socket.AF_UNIX) as line:
            line.settimeout(_GREETING)
            try:
                started = _connect(line, folder, name, server)
                if started is None:
                    return None
                status, begun = _converse(line, arguments)
            except TimeoutError:
                raise WebhandError(
                    f"The background browser {name!r} does not answer. End the process in {folder}/{name}.json."
                ) from None
        if status is not None:
            return status
        if begun or started:
            with open(f"{folder}/{name}.log", errors="replace") as log:
                last = log.read().strip()[-600:]
            fate = "is gone: it ended during this command, which may have taken effect" if begun else "did not start"
            raise WebhandError(f"The background browser {name!r} {fate}. {last and f'Its log ends: {last}'}")
        # It was closing, and has done nothing with this command.


def _connect(line: socket.socket, folder: str, name: str, server: list[str] | None) -> bool | None:
    """Whether a server had to be started; None if there is none."""
    address = f"{name}.sock"  # relative, since a socket's whole path may have only about 100 bytes
    with open(f"{folder}/lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # so that two first commands start one server
        with chdir(folder), suppress(FileNotFoundError):
            try:
                line.connect(address)
                return False
            except ConnectionRefusedError:
                os.unlink(address)
        if server is None:
            return None
        import subprocess

        # The socket listens before the server exists, so there is no readiness to poll for.
        with socket.socket(socket.AF_UNIX) as listener, open(f"{folder}/{name}.log", "w") as log:
            with chdir(folder):
                listener.bind(address)
                os.chmod(address, 0o600)
                listener.listen()
                line.connect(address)
            os.fchmod(log.fileno(), 0o600)
            subprocess.Popen(
                [*server, name, str(listener.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        return True


def _converse(line: socket.socket, arguments: list[str]) -> tuple[int | None, bool]:
    """The exit status, if the server got that far, and whether it had begun. Hanging up cancels the command."""

    def send(value: object) -> None:
        line.sendall(json.dumps(value).encode() + b"\n")

    begun = False
    with suppress(ConnectionError), line.makefile("rb") as incoming:
        send({"arguments": arguments, "folder": os.getcwd()})
        for text in incoming:
            line.settimeout(None)
            match json.loads(text) if text.endswith(b"\n") else None:
                case {"begun": True}:
                    begun = True
                case {"out": output}:
                    _write(1, output)
                case {"err": output}:
                    _write(2, output)
                case {"ask": prompt}:
                    send(_ask(prompt))
                case {"read": True}:
                    send(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
                case {"exit": status}:
                    return status, True
    return None, begun


def _write(descriptor: int, text: str) -> None:
    # A reader that has had enough, as `head` does, is no failure of the command.
    with suppress(BrokenPipeError), open(descriptor, "w", errors="backslashreplace", closefd=False) as stream:
        stream.write(text)


def _ask(prompt: str) -> str | None:
    """A line from the terminal, or None if there is none. Piped input is never taken for a person's answer."""
    terminal = next((descriptor for descriptor in (0, 2) if os.isatty(descriptor)), None)
    if terminal is None:
        return None
    _write(2 if os.isatty(2) else terminal, prompt)
    answer = os.read(terminal, 65536)
    return answer.decode(errors="replace").strip() if answer else None
