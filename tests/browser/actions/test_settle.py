import asyncio
import threading

import pytest
from websockets.asyncio.server import serve

from tests.support.acting import user as user
from tests.support.site import Reply

TOOLS = """<script>
const say = (text) => (out.textContent = text), sleep = (ms) => new Promise((done) => setTimeout(done, ms));
const xhr = (url, then) => { const r = new XMLHttpRequest(); r.open("GET", url); r.onload = () => then(r); r.send(); };
</script>"""


def page(click, beforehand=""):
    return f"""{TOOLS}<button id=go>Go</button><p id=out>Idle</p><p id=aside></p>
    <script>go.onclick = async () => {{ {click} }}; {beforehand}</script>"""


STARTED = {
    "fetch": "say(await (await fetch('/slow')).text())",
    "fetches in turn": "for (let n = 0; n < 3; n++) await (await fetch('/slow')).text(); say('Arrived')",
    "xhr": "xhr('/slow', () => xhr('/slow', (r) => say(r.responseText)))",
    "timers": "await sleep(200); await sleep(200); await sleep(200); say('Arrived')",
    "interval": "let n = 0; const id = setInterval(() => ++n == 4 && (clearInterval(id), say('Arrived')), 60)",
    "frames": "for (let n = 0; n < 5; n++) await new Promise(requestAnimationFrame); say('Arrived')",
    "scheduler": """const c = new MessageChannel(); let n = 0;
        c.port1.onmessage = () => ++n < 50 ? c.port2.postMessage(0) : xhr('/slow', () => say('Arrived'));
        c.port2.postMessage(0)""",
    "lazy script": "document.head.append(Object.assign(document.createElement('script'), {src: '/lazy.js'}))",
    "import": "await import('/lazy.js')",
    "transition": """out.style.opacity = 0; say('Arrived'); out.offsetWidth;
        out.style.transition = 'opacity .2s .2s'; out.style.opacity = 1""",
    "worker": """const w = new Worker(URL.createObjectURL(new Blob(['onmessage = () => postMessage("Arrived")'])));
        w.onmessage = (e) => say(e.data); w.postMessage(0); await fetch('/slow')""",
    "posted task": "await scheduler.postTask(() => sleep(100), {delay: 150}); say('Arrived')",
    "view transition": "await document.startViewTransition(() => {}).finished; say('Arrived')",
    "animation": "await out.animate({color: ['red', 'blue']}, 200).finished; say('Arrived')",
    "key derivation": """const salt = new Uint8Array(8), how = {name: 'PBKDF2', hash: 'SHA-256', salt, iterations: 4e5};
        const key = await crypto.subtle.importKey('raw', salt, 'PBKDF2', false, ['deriveBits']);
        await crypto.subtle.deriveBits(how, key, 256); say('Arrived')""",
    "cache": "await (await caches.open('all')).add('/slow'); say('Arrived')",
    "database": """const open = indexedDB.open('all'); open.onupgradeneeded = () => open.result.createObjectStore('s');
        open.onsuccess = () => { const t = open.result.transaction('s', 'readwrite'), until = Date.now() + 150;
          (function put() { if (Date.now() < until) t.objectStore('s').put(1, 1).onsuccess = put })();
          t.oncomplete = () => say('Arrived') }""",
    "file": """const r = new FileReader(); r.onload = () => say('Arrived');
        r.readAsArrayBuffer(new Blob(Array(200).fill(new Blob([new Uint8Array(1e5)]))))""",
    "event stream": "const s = new EventSource('/stream'); s.onmessage = (e) => (s.close(), say(e.data))",
    "late navigation": "await sleep(300); location = '/slow'",
    "navigation after a request": "await fetch('/slow'); location = '/slow'",
}


@pytest.mark.parametrize("work", STARTED)
async def test_work_that_a_click_starts_is_in_its_result(user, site, work):
    site["/slow"] = Reply("Arrived", delay=0.15)
    site["/stream"] = Reply("data: Arrived\n\n", headers={"Content-Type": "text/event-stream"}, delay=0.15)
    site["/lazy.js"] = Reply(
        "xhr('/slow', () => say('Arrived'))", headers={"Content-Type": "text/javascript"}, delay=0.2
    )
    await user.open(page(STARTED[work]))
    result = await user.do("click", target="#go")
    assert "Arrived" in result.text
    assert result.data.changed and not result.data.pending


# Each loop turns to a request that never ends while the click's own timer runs. Were it taken for the
# click's work, it would be pending at the cap.
RUNNING = {
    "setInterval": "setInterval(() => fetch(url()), 40)",
    "setTimeout chain": "(function poll() { fetch(url()).then(() => setTimeout(poll, 30)) })()",
    "async loop": """const deep = async (n) => n ? await deep(n - 1) : (await fetch(url())).text();
        (async () => { for (;;) { await deep(40); await sleep(30) } })()""",
    "xhr loop": "(function poll() { xhr(url(), poll) })()",
    "long poll": "(async () => { for (;;) await fetch(url()) })()",
    "frame loop": "(function draw() { if (url() == '/never') fetch(url()); else requestAnimationFrame(draw) })()",
    "scheduler": """const c = new MessageChannel(); c.port1.onmessage = () => fetch(url());
        setInterval(() => c.port2.postMessage(0), 40)""",
    "events": """const s = new EventSource('/events'); s.onmessage = () => fetch(url())""",
    "scripts": """function poll() { const s = document.createElement('script'); s.src = url(); document.head.append(s) }
        setTimeout(poll, 30)""",
    "window messages": """onmessage = () => setTimeout(() => postMessage(0), 100); postMessage(0);
        setInterval(() => fetch(url()), 40)""",
    "posted tasks": "(function poll() { fetch(url()); scheduler.postTask(poll, {delay: 40}) })()",
    "carousel": """aside.textContent = 'Slide'; aside.style.transition = 'transform .9s'; let n = 0;
        setInterval(() => { aside.style.transform = `translateX(${++n % 9}px)`; fetch(url()) }, 50)""",
    "spinner": """aside.textContent = 'Busy'; aside.animate({opacity: [1, .5]}, {duration: 300, iterations: Infinity});
        setInterval(() => fetch(url()), 40)""",
}


@pytest.mark.parametrize("work", RUNNING)
async def test_work_that_was_already_running_is_not_waited_for(user, site, work):
    site["/poll"], site["/never"] = Reply("setTimeout(poll, 30)", delay=0.03), Reply(hang="before")
    site["/events"] = Reply("retry: 20\ndata: x\n\n", headers={"Content-Type": "text/event-stream"})
    loop = f"var clicked = false; const url = () => (clicked ? '/never' : '/poll'); {RUNNING[work]}"
    await user.open(page("clicked = true; await sleep(300); say('Done')", loop))
    result = await user.do("click", target="#go")
    assert "Done" in result.text and result.data.pending == []
    while not site.seen("/never"):  # the loop was alive
        await asyncio.sleep(0.02)


async def test_what_a_page_fetches_as_it_starts_is_in_its_first_view(user, site):
    site["/slow"] = Reply("Arrived", delay=0.1)
    start = "(async () => { for (let n = 3; n--; ) var text = await (await fetch('/slow')).text(); say(text) })()"
    assert "Arrived" in (await user.open(page("", start))).text


async def test_a_loop_that_the_click_starts_does_not_hold_it_to_the_cap(user):
    await user.open(page("say('On'); for (;;) await sleep(400)"))
    assert (await user.do("click", target="#go")).data.pending == []


async def test_suggestions_after_a_debounce_and_a_request_are_in_the_result(user, site):
    site["/suggest"] = lambda request: Reply(f"{request.query['q']}lin", delay=0.1)
    await user.open("""<input id=q aria-label=City><ul id=list></ul><script>let t; q.oninput = () => {
        clearTimeout(t);
        t = setTimeout(async () => list.innerHTML = '<li>' + await (await fetch('/suggest?q=' + q.value)).text(), 300) }
        </script>""")
    assert "Berlin" in (await user.do("type", target="#q", text="Ber")).text
    assert "Dublin" in (await user.do("fill", target="#q", value="Dub")).text


async def test_a_form_posted_into_a_frame_is_waited_for(user, site):
    site["/post"] = Reply("Thank you", delay=0.3)
    await user.open(f"<form action={site.other}/post method=post target=f><button>Go</button></form><iframe name=f>")
    assert "Thank you" in (await user.on("Go")).text


async def test_a_sockets_reply_is_waited_for_and_its_silence_is_not(user):
    async def answer(socket):
        async for message in socket:
            if message == "ask":
                await asyncio.sleep(0.05)
                await socket.send("Replied")

    async with serve(answer, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        connect = f"""var word = 'ask', s = new WebSocket('ws://127.0.0.1:{port}');
            s.onopen = () => say('Connected'); s.onmessage = (e) => say(e.data)"""
        await user.open(page("s.send(word); word = 'tell'", connect))
        await user.do("wait", text="Connected")
        assert "Replied" in (await user.do("click", target="#go")).text
        assert (await user.do("click", target="#go")).data.pending == []


async def test_going_back_by_script_is_waited_for(user):
    await user.open("First page", "/first")
    await user.open("<button onclick='history.back()'>Return</button>")
    assert "First page" in (await user.on("Return")).text


async def test_the_cap_names_what_is_pending_and_the_next_result_tells_its_end(user, site):
    answer = threading.Event()
    site["/pay"] = lambda _: answer.wait(60) and Reply("", 402)
    await user.open(page("await fetch('/pay', {method: 'POST'}); say('Declined')"))
    result = await user.do("click", target="#go")
    assert result.data.pending == ["POST /pay"] and "POST /pay" in result.text and "Nothing" not in result.text
    assert "POST /pay" in (await user.do("wait", seconds=0)).text
    answer.set()
    await user.js("new Promise((done) => setInterval(() => out.textContent == 'Declined' && done(), 10))")
    text = (await user.do("hover", target="#go")).text
    assert "Declined" in text and "POST /pay got HTTP 402" in text


@pytest.mark.parametrize(
    "beforehand",
    [
        "",
        "let n = 0; setInterval(() => (aside.innerHTML = `Time: <b>${++n}</b>`), 5)",
        "let n = 0; (function tick() { out.firstChild.data = ++n; setTimeout(tick, 20) })()",
    ],
    ids=["still", "interval clock", "timeout clock"],
)
async def test_a_click_that_changes_nothing_says_so(user, beforehand):
    await user.open(page("await sleep(60)", beforehand))
    await user.do("wait", seconds=0.05)
    result = await user.do("click", target="#go")
    assert not result.data.changed and "Nothing changed" in result.text


async def test_a_clock_does_not_hide_a_change(user):
    await user.open(page("say('Sent')", "let n = 0; setInterval(() => (aside.textContent = ++n), 5)"))
    assert (await user.do("click", target="#go")).data.changed


async def test_a_navigation_that_gets_no_answer_is_pending_and_can_be_given_up(user, site):
    site["/pay"] = Reply(hang="before")
    await user.open("<form action=/pay method=post><button>Pay</button></form>")
    assert (await user.on("Pay")).data.pending == ["POST /pay"]
    assert "POST /pay" in (await user.do("wait", seconds=0)).text
    assert "Elsewhere" in (await user.open("Elsewhere", "/else")).text


async def test_what_the_view_cannot_show_is_said(user, site):
    site["/save"] = "ok"
    await user.open("""<button onclick="fetch('/save', {method: 'PUT'})">Save</button>
        <button onclick="fetch('/gone')">Load</button><button onclick="setTimeout(() => 0, 4000)">Later</button>""")
    assert "PUT /save got HTTP 200" in (await user.on("Save")).text
    assert "GET /gone got HTTP 404" in (await user.on("Load")).text
    assert "timer of 4 s" in (await user.on("Later")).text


async def test_a_plain_click_and_fill_take_few_commands(user, browser, monkeypatch):
    fields = "".join(f"<label>Field {n} <input></label><br>" for n in range(12))
    await user.open(f"{fields}<button onclick='this.after(`Sent`)'>Send</button>")
    field, button = await user.ref("Field 3"), await user.ref("Send")
    connection, sent = browser.page.cdp.connection, []
    write = connection.write
    monkeypatch.setattr(connection, "write", lambda method, *rest: sent.append(method) or write(method, *rest))
    await user.do("fill", target=field, value="Ada")
    assert len(sent) == 11, sent
    sent.clear()
    await user.do("click", target=button)
    assert len(sent) == 10, sent
