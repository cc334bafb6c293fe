"""Scripted solvers for MiniWoB++. They see the task's text and the tools' results, and nothing else."""

import re
from datetime import datetime

from tests.support.tasks import named

SOLVERS = {}
REF = r"\[(e\d+)\] "


def solves(names):
    def register(solver):
        SOLVERS.update(dict.fromkeys(names.split(), solver))
        return solver

    return register


async def submit(s):
    await s.click('(button|clickable) "Submit"')


async def answer(s, value):
    await s.fill("textbox", value, -1)
    await submit(s)


async def read(s, pattern):
    """The first match in the view, below the task's own text."""
    found = re.search(pattern, (await s.look()).partition("\n")[2], re.MULTILINE)
    assert found, f"the view has no {pattern}"
    return found.groups() if len(found.groups()) > 1 else found[1]


async def read_all(s, pattern):
    return re.findall(pattern, (await s.look()).partition("\n")[2], re.MULTILINE)


def nth(s, noun):
    return int(s.asked(rf"(\d+)(?:st|nd|rd|th) {noun}")) - 1


# Buttons, links and boxes


@solves("click-test")
async def only_button(s):
    await s.click("button")


@solves("click-test-2 click-test-transfer click-button-sequence")
async def buttons_in_turn(s):
    for name in re.findall("ONE|TWO", s.task):
        await s.click(named(name))


@solves("click-button unicode-test click-link")
async def quoted_control(s):
    await s.click(named(s.quoted[0], "(button|clickable)"))


@solves("click-dialog click-dialog-2")
async def dialog_button(s):
    await s.click(named("Close" if s.quoted[0] == "x" else s.quoted[0], "button"))


@solves("click-checkboxes click-checkboxes-large click-checkboxes-transfer click-option")
async def tick(s):
    for name in s.asked("Select (.*) and click").split(", "):
        if name != "nothing":
            await s.click(named(name, "(checkbox|radio)"))
    await submit(s)


@solves("choose-list click-scroll-list")
async def choose(s):
    await s.select("(combobox|listbox)", s.asked("Select (.*) from the").split(", "))
    await submit(s)


@solves("focus-text focus-text-2")
async def focus(s):
    await s.click("textbox", nth(s, "input") if "input" in s.task else 0)


@solves("grid-coordinate")
async def coordinate(s):
    await s.click('clickable "' + re.escape(s.asked(r"(\(.*\))")))


@solves("click-color")
async def colour(s):
    await s.click(f'clickable "{s.asked("the (.*) colored")} ', -1)


@solves("click-shades")
async def shades(s):
    channel = ["red", "green", "blue"].index(s.asked(r"shades of (\w+)"))
    for ref, *parts in await read_all(s, REF + r'clickable "rgb\((\d+), (\d+), (\d+)'):
        if int(parts[channel]) == max(map(int, parts)):
            await s.do("click", target=ref)
    await submit(s)


@solves("identify-shape")
async def identify(s):
    name = await read(s, r'clickable "([^"]+)"')
    shapes = {"rect": "Rectangle", "circle": "Circle", "polygon": "Triangle"}
    await s.click(named(shapes.get(name.split()[-1], "Number" if name.isdigit() else "Letter"), "button"))


@solves("find-greatest")
async def greatest(s):
    cards = {}
    for ref in await s.refs("clickable"):
        await s.do("click", target=ref)
        cards[int(await read(s, rf'\[{ref}\] clickable "(\d+)"'))] = ref
    await s.do("click", target=cards[max(cards)])
    await submit(s)


@solves("odd-or-even")
async def parity(s):
    for odd, number, even in await read_all(s, rf'{REF}button "Odd"\W+?(-?\d+)\W+?{REF}'):
        await s.do("click", target=odd if int(number) % 2 else even)
    await submit(s)


@solves("generate-number")
async def generate(s):
    def fits(number):
        if bound := re.search(r"(less|greater) than (\d+)", s.task):
            return number < int(bound[2]) if bound[1] == "less" else number > int(bound[2])
        return number % 2 == ("odd" in s.task)

    await s.click('button "Generate"')
    while not fits(int(await read(s, r"^(\d+)$"))):
        await s.click('button "Generate"')
    await submit(s)


# Text


@solves("enter-text enter-text-dynamic enter-text-2")
async def enter(s):
    text = s.quoted[0]
    await answer(s, text.upper() if "upper case" in s.task else text.lower() if "lower case" in s.task else text)


@solves("enter-password login-user")
async def log_in(s):
    values = s.quoted[0], s.quoted[-1]
    fields = [{"target": ref, "value": value} for ref, value in zip(await s.refs("textbox"), values, strict=True)]
    await s.do("fill_form", fields=fields)
    await s.click("button")


@solves("login-user-popup")
async def log_in_past_a_popup(s):
    for index, value in enumerate(s.quoted):
        if "Cancel" in await s.click("textbox", index):
            await s.click('button "Cancel"')
        await s.fill("textbox", value, index)
    await s.click('button "OK"')


@solves("enter-date")
async def enter_date(s):
    await s.fill("date", datetime.strptime(s.asked(r"Enter (\S+)"), "%m/%d/%Y").date())
    await submit(s)


@solves("enter-time")
async def enter_time(s):
    await s.fill("time", datetime.strptime(s.asked("Enter (.*M) as"), "%I:%M %p").strftime("%H:%M"))
    await submit(s)


@solves("copy-paste copy-paste-2")
async def copy(s):
    texts = await read_all(s, r'textbox "[^"]*" = "([^"]*)"')
    await s.fill('textbox "answer', texts[nth(s, "text area") if "text area" in s.task else 0])
    await submit(s)


@solves("find-word")
async def find_word(s):
    words = re.findall(r"\w+", await read(s, "^(.+)"))
    await answer(s, words[-1 if "last word" in s.task else 0 if "first word" in s.task else nth(s, "word")])


@solves("scroll-text")
async def last_word(s):
    text = await s.do("read", target=await s.ref("textbox"))
    await answer(s, re.findall(r"\w+", text.partition("</page>")[0])[-1])


@solves("scroll-text-2")
async def scroll_text(s):
    await s.do("scroll", target=await s.ref("textbox"), dy=-5000 if "top" in s.task else 5000)
    await submit(s)


@solves("sign-agreement")
async def sign(s):
    if s.quoted:
        await s.do("scroll", target=await s.ref("textbox"), dy=5000)
        await s.fill("textbox", s.quoted[0], -1)
    await s.click(named(s.quoted[-1] if s.quoted else "Cancel", "button"))


@solves("text-transform")
async def transcribe(s):
    await answer(s, (await read(s, "^(.+)")).replace(" ", ""))


@solves("simple-arithmetic simple-algebra")
async def calculate(s):
    left, sign, right, result = await read(s, r"^(\S+) ([-+x]) (\S+) = ?(-?\d+)?")

    def holds(x):
        a, b, c = (x if term in ("x", None) else int(term) for term in (left, right, result))
        return {"+": a + b, "-": a - b, "x": a * b}[sign] == c

    await answer(s, next(filter(holds, range(-200, 200))))


@solves("guess-number")
async def guess(s):
    low, high = 0, 9
    while True:
        number = (low + high) // 2
        await s.fill("spinbutton", number)
        await submit(s)
        hint = await read_all(s, rf"(higher|lower) than {number}")
        if not hint:
            return
        low, high = (number + 1, high) if hint[0] == "higher" else (low, number - 1)


@solves("read-table read-table-2")
async def read_table(s):
    table = dict(await read_all(s, r"^(.+) \| (.+)$"))
    labels = re.findall("value of (.*) into", s.task) or await read_all(s, 'textbox "(.+):"')
    for index, label in enumerate(labels):
        await s.fill("textbox", table[label], index)
    await submit(s)


@solves("multi-layouts multi-orderings")
async def search_films(s):
    values = s.asked(r"for (.*) movies directed by (.*) from year (\d+)")
    for label, value in zip(["genre", "director", "year|date"], values, strict=True):
        await s.fill(f'textbox "[^"]*(?i:{label})', value)
    await s.click("(button|clickable)", -1)


@solves("form-sequence-2")
async def radio_and_text(s):
    await s.click("radio", nth(s, "radio"))
    await s.fill("textbox", s.quoted[0], nth(s, "textbox"))
    await submit(s)


@solves("terminal")
async def terminal(s):
    async def run(command):
        await s.do("type", text=command)
        return await s.do("press", keys="Enter")

    await s.click('.*"terminal')
    await run("ls")
    files = (await read(s, r"(?s)\$ ls\s(.*?)user\$")).split()
    ending = re.search(r"extension (\.\w+)", s.task)
    await run("rm " + next(name for name in files if (name.endswith(ending[1]) if ending else "." not in name)))


# Widgets


@solves("click-tab")
async def tab(s):
    await s.click(named(s.asked(r"(Tab #\d)"), "link"))


@solves("click-tab-2 click-tab-2-easy click-tab-2-hard click-collapsible-2")
async def link_in_a_tab(s):
    link, tabs = named(s.quoted[0], "clickable"), await s.refs("tab (?!.*selected)")
    while not await s.refs(link):
        await s.do("click", target=tabs.pop())
    await s.click(link)


@solves("click-tab-2-medium")
async def link_or_other_tab(s):
    link = named(s.quoted[0], "clickable")
    await s.click(link if await s.refs(link) else 'tab "Tab #2"')


@solves("click-collapsible")
async def expand(s):
    await s.click('tab "Section')
    await submit(s)


@solves("click-menu")
async def menu(s):
    *parents, item = s.asked("Select (.*)").split(">")
    for name in parents:
        await s.do("hover", target=await s.ref(named(name, "menuitem")))
    await s.click(named(item, "menuitem"))


@solves("navigate-tree")
async def tree(s):
    while not await s.refs(named(s.quoted[0])):
        await s.click('clickable "[^"]*expandable')
    await s.click(named(s.quoted[0]))


async def slide(s, index, wanted):
    """These sliders have no role and no value of their own, only a number beside them."""
    await s.click('clickable "slider', index)
    gap = int(wanted) - int((await read_all(s, r'clickable "slider[^"]*"\s(-?\d+)'))[index])
    for start in range(0, abs(gap), 20):
        await s.do("press", keys=" ".join(["ArrowRight" if gap > 0 else "ArrowLeft"] * min(20, abs(gap) - start)))


@solves("use-slider use-slider-2")
async def sliders(s):
    for index, wanted in enumerate(re.findall(r"-?\d+", s.task)):
        await slide(s, index, wanted)
    await submit(s)


@solves("form-sequence")
async def slider_and_box(s):
    await slide(s, 0, s.asked(r"Select (\S+)"))
    await s.click("checkbox", nth(s, "checkbox"))
    await submit(s)


@solves("form-sequence-3")
async def dropdown(s):
    await s.click("clickable")
    await s.click(named(s.asked("Choose (.*) from")))
    await s.click(named(s.quoted[0], "button"))


@solves("use-spinner")
async def spinner(s):
    wanted = int(s.asked(r"Select (\S+)"))
    for _ in range(abs(wanted)):
        await s.click("button", 0 if wanted > 0 else 1)
    await submit(s)


async def suggestion(s, field, typed, pattern):
    """Type, and take a suggestion from that action's own result."""
    found = re.search(f'{REF}[a-z]+ "{pattern}', (await s.fill(field, typed)).replace("textbox", ""))
    assert found, f"nothing like {pattern} is suggested"
    await s.do("click", target=found[1])


@solves("use-autocomplete use-autocomplete-nodelay")
async def autocomplete(s):
    start, end = map(re.escape, [*s.quoted, ""][:2])
    await suggestion(s, "textbox", s.quoted[0], f'(?={start})[^"]*{end}"')
    await submit(s)


async def pick_date(s, field, text):
    wanted = datetime.strptime(text, "%m/%d/%Y")
    await s.click(field)
    while (shown := datetime.strptime(" ".join(await read(s, r"([A-Z]\w+)\s(20\d\d)")), "%B %Y")) != wanted.replace(
        day=1
    ):
        await s.click(named("Prev" if shown > wanted else "Next"))
    await s.click(named(wanted.day, "link"))


@solves("choose-date choose-date-easy choose-date-medium")
async def choose_date(s):
    await pick_date(s, "textbox", s.asked(r"Select (\S+)"))
    await submit(s)


# Dragging


@solves("drag-box")
async def drag_box(s):
    await s.do("drag", source=await s.ref(named("s")), destination=await s.ref(named("L")))
    await submit(s)


@solves("drag-items")
async def drag_item(s):
    items, source = await s.refs("draggable"), await s.ref(named(s.asked(r"Drag (\S+)")))
    at = items.index(source)
    places = {"top": 0, "bottom": -1, "down by": at + 1, "up by": at - 1}
    place = next((places[word] for word in places if f" {word}" in s.task), None)
    await s.do("drag", source=source, destination=items[nth(s, "position") if place is None else place])


@solves("drag-sort-numbers")
async def drag_sort(s):
    for place in range(len(await s.refs("draggable"))):
        rest = (await read_all(s, REF + r'draggable "(-?\d+)"'))[place:]
        least = min(rest, key=lambda item: int(item[1]))
        if least != rest[0]:
            await s.do("drag", source=least[0], destination=rest[0][0])
    await submit(s)


# Small applications


async def best_flight(s, wish):
    flights = await read_all(s, rf'(?s)(\d+)h (\d+)m.*?{REF}button "Book[^$]*\$(\d+)')
    costs = {ref: int(price) if "cost" in wish else 60 * int(h) + int(m) for h, m, ref, price in flights}
    await s.do("click", target=(max if re.search("longest|expensive", wish) else min)(costs, key=costs.get))


@solves("buy-ticket")
async def buy_ticket(s):
    await best_flight(s, s.task)


@solves("book-flight book-flight-nodelay")
async def book_flight(s):
    wish, origin, destination, date = s.asked(r"the (\w+) one-way flight from: (.*) to: (.*) on (\S+)\.")
    for field, place in {"From": origin, "To": destination}.items():
        pattern = rf'[^"]*\({place}\)' if re.fullmatch("[A-Z]{3}", place) else re.escape(place)
        await suggestion(s, f'textbox "{field}', place, pattern)
    await pick_date(s, "textbox.*readonly", date)
    await s.click('button "Search"')
    await best_flight(s, wish.replace("cheapest", "cost"))


@solves(
    "email-inbox email-inbox-delete email-inbox-forward email-inbox-important email-inbox-noscroll"
    " email-inbox-reply email-inbox-star-reply"
)
async def inbox(s):
    row = f'clickable "{s.asked(r"email by (.+?) and")} '
    if icon := re.search("(trash|star) icon", s.task):
        return await s.click(f'{row}.*@clickable "{"star" if icon[1] == "star" else "(trash|delete)"}')
    await s.click(row)
    if "reply" in s.task:
        await s.click('clickable "(?i:reply)"')
        await s.fill("textbox", s.quoted[0], -1)
    else:
        await s.click('clickable "(?i:forward)"')
        await s.fill("textbox", s.asked(r"email to (.+)\."))
    await s.click('clickable "send')


def post_button(user, name):
    return rf'\x40{re.escape(user)}\b.*\n.*\n.*@clickable "{name.lower()}"'


@solves("social-media")
async def one_post(s):
    user, action = s.asked(r"user @(\S+),"), s.quoted[0]
    if action in ("Reply", "Retweet", "Like"):
        return await s.click(post_button(user, action))
    await s.click(post_button(user, "more"))
    await s.click(f'clickable "{action}')


@solves("social-media-all social-media-some")
async def several_posts(s):
    count, user = s.asked(r"on (\w+) posts? by @(\S+)")
    for ref in (await s.refs(post_button(user, s.quoted[0])))[: None if count == "all" else int(count)]:
        await s.do("click", target=ref)
    await submit(s)


@solves("search-engine")
async def search(s):
    await s.fill("textbox", s.quoted[0])
    await s.click('button "Search"')
    page, place = divmod(nth(s, "search result"), 3)
    if page:
        await s.click(named(page + 1, "link"))
    await s.click("link", place)


@solves("phone-book")
async def phone_book(s):
    name, detail = s.asked(r"Find (\S+) .* their (\w+)")
    while await read(s, "^## (.+)") != name:
        await s.click('link ">"')
    await s.click(f"^{detail.title()}: @")


@solves("order-food")
async def order_food(s):
    if "each item" in s.task:
        plus = [await s.ref(rf'^{re.escape(dish)}\n(?s:.*?)@clickable "\+"') for dish in s.asked(": (.*)").split(", ")]
    else:
        count, kind = s.asked(r"Order (\d+) items that are (.*?)\.?$")
        plus = [await s.ref(rf'image "{kind}"(?s:.*?)@clickable "\+"')] * int(count)
    for ref in plus:
        await s.do("click", target=ref)
    await s.click("button")
