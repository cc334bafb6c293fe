from itertools import islice
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webhand.policy.files import numbered, safe_name


@pytest.mark.parametrize(
    ("suggested", "name"),
    [
        ("Résumé 2 (final).pdf", "Résumé 2 (final).pdf"),
        ("../../x", "x"),
        ("C:\\Windows\\x.dll", "x.dll"),
        ("..", "download"),
        ("", "download"),
        (".bashrc", "bashrc"),
        ("a..b.txt", "a.b.txt"),
        ("a.txt:stream", "a.txt_stream"),
        ("a\x00\x1b\n.txt. ", "a.txt"),
        ("photo\u202egnp.exe", "photognp.exe"),
        ("NUL.tar.gz", "_NUL.tar.gz"),
        ("com1", "_com1"),
        ("console.log", "console.log"),
        ("日" * 300 + ".tar.gz", "日" * 64 + ".tar.gz"),
    ],
)
def test_a_suggested_name_keeps_what_is_safe(suggested, name):
    assert safe_name(suggested) == name


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.text() | st.sampled_from([*"./\\: \ud800", "con", "é" * 99]), max_size=6).map("".join))
def test_any_name_becomes_one_visible_file_in_the_folder(suggested):
    name = safe_name(suggested)
    assert PurePosixPath(name).parts == PureWindowsPath(name).parts == (name,)
    assert name[0] != "." and name[-1] not in ". " and ".." not in name
    assert len(name.encode()) <= 200
    assert safe_name(name) == name


@pytest.mark.parametrize(
    "names", [["a.pdf", "a (2).pdf", "a (3).pdf"], ["a.tar.gz", "a (2).tar.gz"], ["README", "README (2)"]]
)
def test_numbers_go_before_the_extension(names):
    assert list(islice(numbered(names[0]), len(names))) == names
