import pytest

from tests.support.shopping import ref
from webhand import Secret, Toolbox, types

UPLOAD = "<form method=post action=/up enctype=multipart/form-data><input type=file name=f><button>Send</button>"


async def test_navigation_says_where_it_went(box, site):
    one, two = site.page("<title>One</title>", "/one"), site.page("<title>Two</title>", "/two")
    await box.call("goto", {"url": one})
    went = (await box.call("goto", {"url": two, "wait_until": "networkidle", "timeout": 20})).data
    assert (went.status, went.navigated, went.title) == (200, True, "Two")
    assert [(await box.call(name)).data.url for name in ("back", "forward")] == [one, two]
    await box.call("reload", {"ignore_cache": True})
    assert site.seen("/two")[-1].headers["cache-control"] == "no-cache"


async def test_tabs_are_opened_listed_addressed_switched_and_closed(box, site):
    first = await box.call("goto", {"url": site.page("<title>One</title><input aria-label=Name>", "/one")})
    second = (await box.call("new_tab", {"url": site.page("<title>Two</title>", "/two")})).data.tab
    assert [(tab.title, tab.active) for tab in (await box.call("tabs")).data] == [("One", False), ("Two", True)]
    assert (await box.call("fill", {"target": ref(first.text, "Name"), "value": "Ada"})).ok
    assert (await box.call("type", {"target": "input", "text": "!"}, tab=first.data.tab)).ok
    assert '"Ada!"' in (await box.call("snapshot", {"tab": first.data.tab})).text
    assert "One" in (await box.call("switch_tab", {"tab": first.data.tab})).text
    assert (await box.call("close_tab", {"tab": second})).ok
    assert not (await box.call("new_tab", {"url": "file:///etc/hostname"})).ok
    assert "no tab 99" in (await box.call("switch_tab", {"tab": 99})).error and len(box.browser.pages) == 1


async def test_search_uses_the_engine_that_is_set_and_sends_no_secret(browser, site):
    site["/s"] = "<a href=/hit>A hit</a>"
    secrets = {"pw": Secret("hunter2222", domains=["127.0.0.1"])}
    box = Toolbox(browser=browser, search_url=site.url + "/s?q={query}&l=en", secrets=secrets)
    assert "A hit" in (await box.call("search", {"query": "a&b=c #ü"})).text
    assert "is a secret" in (await box.call("search", {"query": "%pw%"})).error
    assert [request.query for request in site.seen("/s")] == [{"q": "a&b=c #ü", "l": "en"}]


async def test_each_action_passes_its_arguments_on_and_gives_its_declared_type(box, show):
    page = await show(
        "<body style=height:3000px><input id=i><select id=s><option>A<option>B</select><a id=a href=/x>x</a>"
        "<button id=b ondblclick='this.append(`twice`)' onmouseover='this.append(`over`)'>b</button>"
        "<button id=q onclick='this.append(prompt())'>q</button>"
    )
    for name, args in [
        ("hover", {"target": "#b"}),
        ("click", {"target": "#b", "count": 2}),
        ("hold", {"target": "#b", "seconds": 0}),
        ("drag", {"source": "#b", "destination": "#i"}),
        ("fill_form", {"fields": [{"target": "#i", "value": 12}]}),
        ("type", {"text": "34", "target": "#i", "mistakes": True, "delay": 0.01}),
        ("press", {"keys": "Backspace"}),
        ("select", {"target": "#s", "option": "B"}),
        ("click", {"target": "#q"}),
        ("dialog", {"accept": True, "text": "yes"}),
        ("wait", {"text": "qyes"}),
        ("scroll", {"dy": 100}),
        *((name, {}) for name in ("snapshot", "read", "screenshot", "tabs")),
        ("find", {"query": "twice"}),
        ("think", {"thought": "Fine."}),
    ]:
        result = await box.call(name, args)
        assert result.ok and isinstance(result.data, getattr(types, f"{name.title().replace('_', '')}Output")), result
    assert await page.evaluate("[i.value, s.value, scrollY, b.textContent.slice(0, 10)]") == [
        *("123", "B", 100, "bovertwice")
    ]


async def test_a_form_stops_at_its_first_error_and_says_how_far_it_got(box, show):
    page = await show("<input id=a><input id=b disabled><input id=c>")
    result = await box.call("fill_form", {"fields": [{"target": f"#{id}", "value": "x"} for id in "abc"]})
    assert "Field 2 (#b)" in result.error and "fields after it were not tried" in result.error
    assert await page.evaluate("a.value + b.value + c.value") == "x"


async def test_upload_takes_only_what_files_offers(browser, show, site, tmp_path):
    (docs := tmp_path / "docs").mkdir()
    for path in (docs / "cv.txt", tmp_path / "photo.txt", tmp_path / "private.txt"):
        path.write_text(f"inside {path.stem}")
    (docs / "link.txt").symlink_to(tmp_path / "private.txt")
    box = Toolbox(browser=browser, files=[docs, tmp_path / "photo.txt"])
    assert "cv.txt" in box.tools["upload"].description
    await show(UPLOAD)
    for name in ("private.txt", "../private.txt", "link.txt", str(tmp_path / "private.txt"), "docs", "", "a\0"):
        assert "not among the files" in (await box.call("upload", {"target": "input", "files": [name]})).error
    for name in ("photo.txt", str(docs / "cv.txt"), "docs/cv.txt", "cv.txt"):
        assert (await box.call("upload", {"target": "input", "files": name})).ok
    await box.call("click", {"target": "button"})
    assert b"inside cv" in site.seen("/up")[0].body


async def test_evaluate_gives_json_and_ask_user_an_answer_that_is_remembered(browser, show):
    await show("<title>Home</title>")
    box = Toolbox(browser=browser, allow_javascript=True, ask_user=lambda question: "Blue")
    assert (await box.call("evaluate", {"script": "({title: document.title})"})).data == {"title": "Home"}
    assert "nothing" in (await box.call("evaluate", {"script": "nothing()"})).error
    answer = await box.call("ask_user", {"question": "Which colour?"})
    assert answer.data == "Blue" and "Which colour?" in answer.memory


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("snapshot", {"urls": True}),
        ("read", {}),
        ("find", {"query": "row"}),
        ("reload", {}),
        ("click", {"target": "a"}),
        ("evaluate", {"script": "[...document.links].map(a => a.textContent += ' and more')"}),
    ],
)
async def test_a_built_ins_text_stays_within_12_000_characters(name, args, browser, show):
    await show("".join(f"<p><a href=/{n}>Row {n} of a very long page</a>" for n in range(1500)))
    box = Toolbox(browser=browser, allow_javascript=True)
    await box.call("snapshot")
    assert 100 < len((await box.call(name, args)).text) <= 12_000
