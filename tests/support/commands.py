"""The `webhand` command as a process, and waiting for what other processes do."""

import asyncio
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

WEBHAND = str(Path(sys.executable).with_name("webhand"))
TOOLS = str(Path(__file__).with_name("served_tools.py"))

SECRET = "plum-Tr0mbone&77"
ECHOING = """<input id=p type=password oninput="
  document.title = o.textContent = b.textContent = t.value = value;
  history.replaceState(0, '', '?p=' + encodeURIComponent(value))"><p id=o></p><input id=t>
  <button id=b onclick="fetch('/got', {method: 'POST', body: p.value})">Go</button>"""


async def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.02)
    return value


def ended(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
