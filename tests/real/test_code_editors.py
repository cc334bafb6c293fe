"""Code editors as published get exactly the text, and views show exactly that."""

import json

import pytest

from tests.real.test_widgets import Files
from tests.support.acting import user as user
from tests.support.fetch import npm
from webhand.view.text import in_quotes

MONACO = """<script src=/monaco-editor/min/vs/loader.js></script><script>
require.config({paths: {vs: '/monaco-editor/min/vs'}});
require(['vs/editor/editor.main'], async () => {
  window.editor = monaco.editor.create(host, {value: 'old', language: 'ruby', autoIndent: 'full'});
  await monaco.editor.colorize('', 'ruby');
  ready(() => editor.getValue()) })</script>"""
CODEMIRROR_5 = """<link rel=stylesheet href=/codemirror/lib/codemirror.css>
<script src=/codemirror/lib/codemirror.js></script><script src=/codemirror/mode/javascript/javascript.js></script>
<script src=/codemirror/addon/edit/closebrackets.js></script><script>
const editor = CodeMirror(host, {value: 'old', lineNumbers: true, autoCloseBrackets: true});
ready(() => editor.getValue())</script>"""
CODEMIRROR_6 = """<script type=importmap>IMPORTS</script><script type=module>
import {EditorView, basicSetup} from 'codemirror'; import {javascript} from '@codemirror/lang-javascript';
const editor = new EditorView({doc: 'old', extensions: [basicSetup, javascript()], parent: host});
ready(() => editor.state.doc.toString())</script>"""
ACE = """<script src=/ace-builds/src-min/ace.js></script><script src=/ace-builds/src-min/mode-javascript.js></script>
<script>const editor = ace.edit(host, {value: 'old', mode: 'ace/mode/javascript', useWorker: false});
ready(() => editor.getValue())</script>"""
EDITORS = {
    "monaco": (MONACO, ["monaco-editor@0.52.2"]),
    "monaco-edit-context": (MONACO, ["monaco-editor@0.54.0"]),
    "codemirror-5": (CODEMIRROR_5, ["codemirror@5.65.18"]),
    "codemirror-6": (CODEMIRROR_6, ["codemirror@6.0.2", "@codemirror/lang-javascript@6.2.4"]),
    "ace": (ACE, ["ace-builds@1.43.3"]),
}
HOST = """<!doctype html><p id=state></p><div id=host style='height: 300px; width: 700px'></div>
<button onclick='window.saved = text()'>Save</button>
<script>var clipboardCalls = [];
for (const name of ['read', 'readText', 'write', 'writeText'])
  navigator.clipboard[name] = async () => (clipboardCalls.push(name), []);
function ready(text) { window.text = text; state.textContent = 'Ready' }</script>"""
TEXTS = [
    "if (a) {\n  b([\"東京\", 'x']);\n\n      c(`\n}\n",
    "  def a\nb\n\tend  ",
    "(",
    "",
]


def import_map(folder):
    manifests = [*folder.glob("*/package.json"), *folder.glob("@*/*/package.json")]
    packages = [json.loads(manifest.read_text()) for manifest in manifests]
    entries = {one["name"]: one.get("module") or one["exports"]["import"] for one in packages}
    return json.dumps({"imports": {name: f"/{name}/{entry}" for name, entry in entries.items()}})


@pytest.fixture(params=EDITORS)
async def editor(request, user, site):
    """The ref of an editor that holds "old"."""
    html, packages = EDITORS[request.param]
    site.routes = Files(folder := npm(*packages))
    await user.open(HOST + (html.replace("IMPORTS", import_map(folder)) if "IMPORTS" in html else html))
    await user.do("wait", text="Ready", seconds=60)
    await user.do("wait", text="old", seconds=20)
    assert await user.js("!!document.querySelector('.native-edit-context')") == ("edit-context" in request.param)
    return await user.ref('= "old"')


async def test_fill_gives_and_shows_exactly_the_text(user, editor):
    for text in TEXTS:
        result = await user.do("fill", target=editor, value=text)
        assert await user.js("text()") == text
        assert result.data.faithful and result.data.changed and result.data.value == text, result.text
        view = (await user.do("snapshot")).text
        assert (f"= {in_quotes(text)}" in view if text else '= "' not in view) and view.count("東京") <= 1, view
    long = "\n".join(f"{'  ' * (n % 4)}line({n})" for n in range(400))
    result = await user.do("fill", target="#host", value=long)
    assert await user.js("text()") == long == result.data.value and result.data.faithful
    assert await user.js("clipboardCalls") == []


@pytest.mark.parametrize("editor", ["monaco"], indirect=True)
async def test_formatting_on_paste_is_undone(user, editor):
    await user.js("""editor.updateOptions({formatOnPaste: true});
        void monaco.languages.registerDocumentRangeFormattingEditProvider('ruby', {
          provideDocumentRangeFormattingEdits: (model, range) =>
            (window.formatted = true, [{range, text: model.getValueInRange(range).replace('=', ' = ')}]) })""")
    result = await user.do("fill", target=editor, value="a=1\nb")
    assert await user.js("[formatted, text()]") == [True, "a=1\nb"] and result.data.faithful


async def test_type_adds_exactly_the_text(user, editor):
    first, second = " = f({\n  a: ['b'],", '\n\t"c": 1\n})'
    assert (await user.do("type", target=editor, text=first)).data.faithful
    result = await user.do("type", text=second)
    assert await user.js("text()") == f"old{first}{second}" == result.data.value and result.data.faithful
    await user.do("press", keys="Control+Home")
    for text in ("x(", "y"):
        assert (await user.do("type", text=text)).data.faithful
    assert await user.js("text()") == f"x(yold{first}{second}"


async def test_the_refs_beside_an_editor_outlive_a_fill(user, editor):
    save = await user.ref('"Save"')
    await user.do("fill", target=editor, value="first\nsecond\nthird")
    await user.do("click", target=save)
    assert await user.js("saved") == "first\nsecond\nthird"


async def test_an_editor_keeps_its_ref_when_the_page_repeats_its_text(user, editor):
    await user.js("""void new MutationObserver(() => state.textContent = text())
        .observe(host, {subtree: true, childList: true, characterData: true})""")
    for text in ("alpha", "beta", "gamma"):
        result = await user.do("fill", target=editor, value=text)
        assert await user.js("[text(), state.textContent]") == [text, text] and result.data.faithful


async def test_an_editor_that_refuses_the_text_is_not_called_filled(user, editor):
    await user.js("addEventListener('paste', (e) => (e.preventDefault(), e.stopPropagation()), true)")
    result = await user.do("fill", target=editor, value="new")
    assert 'holds "old" instead' in result.text and not result.data.faithful


@pytest.mark.parametrize("editor", ["monaco-edit-context"], indirect=True)
@pytest.mark.parametrize(("tool", "args"), [("fill", {"value": "old text"}), ("type", {"text": " text"})])
async def test_a_preview_that_waits_for_a_pause_is_waited_for(user, editor, tool, args):
    await user.js("void editor.onDidChangeModelContent(() => setTimeout(() => state.textContent = text(), 800))")
    await user.do(tool, target=editor, **args)
    assert await user.js("state.textContent") == "old text"
