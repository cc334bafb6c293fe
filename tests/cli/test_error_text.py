"""The command line names flags from an error's facts, and leaves all other text alone."""

import pytest

from webhand import Agent, Browser
from webhand.cli.error_text import error_text
from webhand.errors import MissingFlowInputError, UsageError
from webhand.testing import ScriptedModel


@pytest.mark.parametrize(
    ("mistake", "text"),
    [
        (lambda: Agent(ScriptedModel(), max_steps=0), "--max-steps is a number above 0, not 0."),
        (
            lambda: Browser(cdp_url="http://127.0.0.1:1", allowed_domains=["shop.example"]),
            "--allow cannot be applied to a browser that is already running (--cdp-url).",
        ),
    ],
)
def test_an_option_is_shown_as_its_flag(mistake, text):
    with pytest.raises(UsageError) as caught:
        mistake()
    assert error_text(caught.value) == text and "--" not in str(caught.value)


def test_text_that_only_spells_an_option_is_left_alone():
    assert error_text(UsageError("max_steps.csv has no rows.")) == "max_steps.csv has no rows."


def test_what_a_flow_lacks_is_named_with_the_flag_that_gives_it():
    error = MissingFlowInputError("tool", ["pay", "sign"])
    assert str(error) == "The flow needs the tools pay, sign."
    assert error_text(error) == f"{error} Give its file with --tools."
