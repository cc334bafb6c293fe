"""Sends a command line to a background browser, and does the terminal's input and output for it.

Every shell command imports this module, so it imports only a few small modules of the standard library. The protocol
is one JSON object to a line. The client sends `{"arguments", "folder"}`, and `ShellCaller` sends the other messages.
"""

# ruff: noqa: PTH101, PTH108, PTH109, PTH123

import json
import os
import socket
import sys
from contextlib import chdir, suppress

from webhand.errors import UsageError, WebhandError
from webhand.shell.folder import runtime_folder

_FIRST_REPLY_TIMEOUT = 60  # seconds


def forward(name: str, arguments: list[str], server: list[str] | None = None) -> int | None:
    """Run a command in the background browser `name`. Returns its exit status, or None if that browser is not open.

    Args:
        server: The program to start if it is not open. Its last arguments are the name and a listening socket's
            descriptor.
    """
    if sys.platform == "win32":
        raise NotImplementedError  # for mypy: this is never called there
    if not (0 < len(name) <= 40 and name.isascii() and name.replace("-", "").replace("_", "").isalnum()):
        raise UsageError(f"--name takes up to 40 letters, digits, '-' and '_', not {name!r}.")
    folder = runtime_folder()
    while True:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_FIRST_REPLY_TIMEOUT)
            try:
                started = _connect(connection, folder, name, server)
                if started is None:
                    return None
                status, begun = _exchange(connection, arguments)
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
        # The server was shutting down and did not begin the command, so try again.


def _connect(connection: socket.socket, folder: str, name: str, server: list[str] | None) -> bool | None:
    """Connect, starting a server if need be. Returns whether one was started, or None if there is none."""
    if sys.platform == "win32":
        raise NotImplementedError  # for mypy: this is never called there
    import fcntl

    address = f"{name}.sock"  # relative, since a socket's whole path may have only about 100 bytes
    with open(f"{folder}/lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # so that two first commands start one server
        with chdir(folder), suppress(FileNotFoundError):
            try:
                connection.connect(address)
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
                connection.connect(address)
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


def _exchange(connection: socket.socket, arguments: list[str]) -> tuple[int | None, bool]:
    """Send the command and serve its messages. Returns its exit status, if one came, and whether it had begun."""

    def send(value: object) -> None:
        connection.sendall(json.dumps(value).encode() + b"\n")

    begun = False
    with suppress(ConnectionError), connection.makefile("rb") as incoming:
        send({"arguments": arguments, "folder": os.getcwd()})
        for text in incoming:
            connection.settimeout(None)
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
    # The command has not failed if its reader closes the pipe, as `head` does.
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
