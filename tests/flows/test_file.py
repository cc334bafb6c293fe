"""Flow files as webhand writes them, and as people save or type them."""

import ast
import random

import pytest

from webhand.cli.app import dispatch
from webhand.errors import UsageError
from webhand.flows.file import read_flow, with_header, write_flow
from webhand.script.source import read_source

TASK, URL, CODE = "Order a café table.", "https://shop.example", 'done("""€5\neach""")\n'
TEXT = f'# webhand-flow 2\n# task = "{TASK}"\n# url = "{URL}"\n\n{CODE}'
PIECES = [
    *"\"'\\#=% \t\n\r\0\x0b\x0c\x1b\x1c\x7f\x85\xa0\u2028\u2029\ufeff“é漢😀",
    *("\r\n", '"""', "\\n", "\\u0041", "word", "# url = ", "# webhand-flow 3", "encoding: utf-16 ", "coding=x"),
]


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        (path := tmp_path / "flow.py").write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


def test_any_task_and_address_come_back_as_they_were_and_add_no_code(saved):
    chance = random.Random(1)
    for _ in range(500):
        task, url = ("".join(chance.choices(PIECES, k=chance.randint(1, 8))) for _ in range(2))
        flow = read_flow(saved(with_header(task, url, CODE)))
        assert (flow.task, flow.url) == (task, url)
        assert ast.dump(ast.parse(flow.script)) == ast.dump(ast.parse(CODE))
        assert with_header(task, url, flow.script) == flow.script


SPELLINGS = {
    "byte order mark": "\ufeff" + TEXT,
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "blank lines first": "\n\n" + TEXT,
    "no spaces": TEXT.replace("# ", "#").replace(" = ", "="),
    "no-break spaces": TEXT.replace(" = ", "\xa0=\xa0"),
    "trailing spaces": TEXT.replace("\n#", "  \n#"),
    "single quotes": TEXT.replace(f'"{TASK}"', f"'{TASK}'"),
    "a comment in the header": TEXT.replace("# url", "# Ask Ada first.\n\n# url"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_reads_the_same_however_it_was_saved(spelling, saved):
    flow = read_flow(saved(SPELLINGS[spelling]))
    assert (flow.task, flow.url) == (TASK, URL) and CODE.rstrip() in flow.script


MISTAKES = {
    "UTF-16": (TEXT.encode("utf-16"), "Save it again as UTF-8"),
    "UTF-16 with no mark": (CODE.replace("€", "").encode("utf-16-le"), "Save it again as UTF-8"),
    "Windows-1252": (TEXT.encode("cp1252"), "Save it again as UTF-8"),
    "smart quotes in the header": (TEXT.replace(f'"{TASK}"', f"“{TASK}”"), "line 2: .* straight quotes"),
    "no quotes in the header": (TEXT.replace(f'"{URL}"', URL), "line 3: .* straight quotes"),
    "smart quotes in the code": (TEXT + "click(“Pay”)", "line 7: invalid character '“'"),
    "two tasks": (TEXT.replace("# url", "# task"), "line 3: the header gives task twice"),
    "a later version": (TEXT.replace("flow 2", "flow 3"), "version 3, and this webhand reads 2"),
    "a plain script": (CODE, "first line is not `# webhand-flow 2`"),
    "empty": ("", "is not a webhand flow"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(mistake, saved):
    content, message = MISTAKES[mistake]
    with pytest.raises(UsageError, match=f"flow.py.*{message}"):
        read_flow(saved(content))


def test_a_flow_with_no_task_serves_any_and_one_with_a_task_only_that(saved):
    bare = read_flow(saved(f'# webhand-flow 2\n{CODE}# task = "Only a comment"'))
    assert (bare.task, bare.url) == ("", None)
    bare.check_task("Anything.")
    read_flow(saved(TEXT)).check_task(TASK.replace(" ", "\n  "))
    with pytest.raises(UsageError, match="another task"):
        read_flow(saved(TEXT)).check_task("Order a chair.")


def test_a_comment_that_reads_like_an_encoding_changes_nothing_in_a_script(saved):
    script = f"# Sets the export's encoding: cp1252\n{CODE}"
    assert read_source(saved(script)) == script


def test_each_earlier_version_is_kept_as_it_was_saved(saved):
    path = saved(SPELLINGS["CRLF"])
    write_flow(path, "second")
    write_flow(path, "third")
    kept = {file.name: file.read_bytes().decode() for file in path.parent.glob("flow.py*")}
    assert kept == {"flow.py": "third", "flow.py.1": SPELLINGS["CRLF"], "flow.py.2": "second"}


def test_show_prints_the_script_without_running_it_or_sending_control_codes(saved, capsys):
    assert dispatch(["replay", "--show", str(saved(f"\ufeff{TEXT}if True:\r\n\tpass  # \x1b[2J\r\n"))]) == 0
    assert capsys.readouterr().out == f"{TEXT}if True:\n\tpass  # \\x1b[2J\n"
