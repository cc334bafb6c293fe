"""Only `webhand demo` uses the embedded model unasked. A scripted model stands in for its weights."""

import pytest

from tests.support.turns import DONE
from webhand.cli.app import dispatch
from webhand.models.default_model import EMBEDDED
from webhand.testing import ScriptedModel


@pytest.fixture(autouse=True)
def loaded(monkeypatch, tmp_path):
    """The names of the embedded models that were loaded."""
    names = []
    monkeypatch.setattr("webhand.models.local.LocalModel", lambda name: names.append(name) or ScriptedModel(DONE))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PIN", "pin-7391")
    (tmp_path / "rows.csv").write_text("name\nAda\n")
    return names


@pytest.mark.parametrize(
    "command",
    [
        ["run", "Look."],
        ["batch", "rows.csv", "--task", "Greet %name%.", "--out", "out.csv"],
        ["demo", "--secret", "pin"],
    ],
    ids=lambda command: command[0],
)
def test_a_missing_key_is_one_line_that_names_the_keys_and_the_embedded_model(command, capsys, loaded):
    assert dispatch(command) == 2 and not loaded
    (line,) = capsys.readouterr().err.splitlines()
    assert "ANTHROPIC_API_KEY, OPENAI_API_KEY or GOOGLE_API_KEY" in line and "--model local" in line


def test_doctor_fails_without_a_model_and_accepts_local(capsys, monkeypatch):
    assert dispatch(["doctor"]) == 1 and "FAIL  model: No model is set" in capsys.readouterr().out
    monkeypatch.setenv("WEBHAND_MODEL", "local")
    assert dispatch(["doctor"]) == 0 and f"ok    model: {EMBEDDED}" in capsys.readouterr().out


def test_local_is_the_default_embedded_model(loaded):
    assert dispatch(["run", "Look.", "--model", "local"]) == 0 and loaded[0] == EMBEDDED.removeprefix("local:")


def test_the_demo_chooses_it_and_shows_an_unchecked_claim_as_one(capsys, site):
    assert dispatch(["demo", "Look.", "--url", site.page("Home")]) == 0
    said = capsys.readouterr().err
    assert f"Model: {EMBEDDED}" in said and "claims success, but nothing has checked" in said.splitlines()[-1]
