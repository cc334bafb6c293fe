import shlex

import pytest

from webhand.builtins import BUILTINS
from webhand.cli.shell_help import help_for
from webhand.cli.shell_words import find_tool, read_arguments, read_command
from webhand.errors import UsageError


def arguments(line):
    command = read_command(shlex.split(line))
    return read_arguments(find_tool(command.name, BUILTINS), command.words)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("goto --allow a.example a.example --json --wait-until=load", {"url": "a.example", "wait_until": "load"}),
        ("fill e3 007", {"target": "e3", "value": "007"}),
        ("fill e3 ''", {"target": "e3", "value": ""}),
        ("fill e3 -5", {"target": "e3", "value": "-5"}),
        ("fill e3 -- --json", {"target": "e3", "value": "--json"}),
        ("fill --target e3 Ada", {"target": "e3", "value": "Ada"}),
        ("scroll --dy -500", {"dy": -500}),
        ("select e4 A", {"target": "e4", "option": "A"}),
        ("select e4 A B", {"target": "e4", "option": ["A", "B"]}),
        ("snapshot --urls e1", {"urls": True, "target": "e1"}),
        ("dialog false", {"accept": False}),
        ("""fill-form '[{"target": "e1"}]'""", {"fields": [{"target": "e1"}]}),
        ("""fill_form '{"target": "e1"}' '{"target": "e2"}'""", {"fields": [{"target": "e1"}, {"target": "e2"}]}),
    ],
)
def test_words_become_arguments(line, expected):
    assert arguments(line) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fill e3 Ada Lovelace", "Put quotes"),
        ("click e1 --buton left", "Did you mean --button"),
        ("scroll --dy", "needs a value"),
        ("tabs --idle soon", "--idle"),
        ("doctr", "Did you mean doctor"),
    ],
)
def test_wrong_words_name_the_fix(line, message):
    with pytest.raises(UsageError, match=message):
        arguments(line)


@pytest.mark.parametrize("name", BUILTINS)
def test_the_example_in_each_help_is_a_valid_call(name):
    example = help_for([name, "--help"], BUILTINS).partition("Example:\n  webhand ")[2].splitlines()[0]
    given = arguments(example)
    assert given.keys() <= BUILTINS[name].parse(given).keys()
