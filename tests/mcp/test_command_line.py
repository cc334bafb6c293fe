"""How a server's command line is split into words on each system."""

from types import SimpleNamespace

import pytest

from webhand.mcp import client


@pytest.mark.parametrize(
    ("system", "line", "words"),
    [
        ("win32", r"C:\Python\python.exe .\server.py", [r"C:\Python\python.exe", r".\server.py"]),
        ("win32", r'"C:\My Tools\node.exe" "\\host\a b\" #1', [r"C:\My Tools\node.exe", "\\\\host\\a b\\", "#1"]),
        ("linux", r"python my\ server.py 'a b' #1", ["python", "my server.py", "a b", "#1"]),
    ],
)
def test_a_backslash_escapes_except_on_windows(monkeypatch, system, line, words):
    monkeypatch.setattr(client, "sys", SimpleNamespace(platform=system))
    config = client._config_of(line)
    assert [config.command, *config.args] == words
