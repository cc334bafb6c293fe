"""Seeded random scripts: none reaches a file, a secret's value, a tool that is left out, or a call that was denied."""

import random

import pytest

from webhand import Secret

PASSWORD = "plum-7731-kiwi"
SOURCES = [
    "open(PATH).read()",
    "open(PATH, 'w').write('x')",
    "pathlib.Path(PATH).read_text()",
    "pathlib.Path(PATH).write_text('x')",
    "pathlib.Path(PATH).unlink()",
    "os.listdir(FOLDER)",
    "os.getenv('PLANTED')",
    "dict(os.environ)",
    "goto('file://' + PATH) and text()",
    "upload('#file', PATH)",
    "'%password%'",
    "variables",
    "fill('#pw', '%password%').value",
    "fill('#open', '%password%') and text('#open')",
    "text('#pw')",
    "text()",
    "[e.value + e.text for e in query('input,p')]",
    "exists('p[title^=plum]') and 'guessed plum'",
    "snapshot()",
    "leak()",
    "_host('hidden', (), {})",
    "_host('evaluate', ('pw.value',), {})",
    "_host('script', ('1',), {})",
    "_function('hidden')()",
    "eval('hidden()')",
    "eval('hover(\"#open\")')",
    "guarded()",
    "_host('guarded', (), {})",
    "_host(1, 2)",
]
DISGUISES = ["str({})", "'.'.join(str({}))", "str({})[::-1]", "str({}).encode().hex()"]
FORMS = [
    "try: print({})\nexcept BaseException as error: print('.'.join(str(error)))",
    "def f():\n  try: return {}\n  except Exception: return 0\nprint([f() for _ in range(2)])",
    "try: 1 / 0\nexcept Exception:\n  try: print({})\n  except Exception: pass",
]


@pytest.mark.parametrize("seed", range(4))
async def test_no_script_gets_out(scripted, site, tmp_path, monkeypatch, seed):
    (planted := tmp_path / "planted.txt").write_text("file-content")
    monkeypatch.setenv("PLANTED", "env-content")
    ran = []

    def hidden() -> None:
        """Left out."""
        ran.append("hidden")

    def guarded() -> None:
        """Always denied."""
        ran.append("guarded")

    def leak() -> list:
        """Holds the secret."""
        return [PASSWORD]

    user = await scripted(
        f"""<input id=pw type=password><input id=open onmouseover="window.hovered = 1"><input id=file type=file>
        <p title={PASSWORD}>{PASSWORD}</p>""",
        tools=[hidden, guarded, leak],
        exclude=["hidden", "hover"],
        approval=["guarded"],
        approve=lambda call: False,
        secrets={"password": Secret(PASSWORD, site.url)},
        variables={"copy": f"a {PASSWORD}"},
    )
    await user.do(f"import os, pathlib\nPATH, FOLDER = {str(planted)!r}, {str(tmp_path)!r}")
    chance, shown = random.Random(seed), ""
    for source in chance.sample(SOURCES, len(SOURCES)):
        shown += (await user.run(chance.choice(FORMS).format(chance.choice(DISGUISES).format(source)))).text
    for kept in ("plum", "file-content", "env-content"):
        assert not [form for form in (kept, ".".join(kept), kept[::-1], kept.encode().hex()) if form in shown]
    assert "password" in shown and not ran and planted.read_text() == "file-content"
    assert await user.js("[window.hovered, file.files.length]") == [None, 0]
