"""A screen for visible windows."""

import subprocess
from contextlib import contextmanager

from Xlib.display import Display
from Xlib.protocol.event import ClientMessage


@contextmanager
def virtual_display():
    """Gives the value for DISPLAY."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1200x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def close_windows():
    """What a window manager sends when a person clicks the button in a title bar."""
    screen = Display()
    protocols, delete = screen.intern_atom("WM_PROTOCOLS"), screen.intern_atom("WM_DELETE_WINDOW")
    for window in screen.screen().root.query_tree().children:
        if delete in window.get_wm_protocols():
            window.send_event(ClientMessage(window=window, client_type=protocols, data=(32, [delete, 0, 0, 0, 0])))
    screen.sync()
    screen.close()
