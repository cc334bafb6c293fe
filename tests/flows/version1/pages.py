"""The pages and tools that the stored flows were recorded on. Tests serve them again, with other data."""

from tests.support.site import Reply

# `log("words")` tells the server what a control did, and shows it on the page.
LOG = """<p id=said></p><script>function log(words) {
  said.textContent = 'Did ' + words; fetch('/log', { method: 'POST', body: words }) }</script>"""
JOIN = '<form method=post action=/join><input name=name aria-label="Name"><button>Join</button></form>'

NAMES = ["Ann", "Anna", "Bob Stone", "Carol"]
ROW = "<tr><td>{name}</td><td>{total}</td><td><button data-for='{name}'>Refund</button></td></tr>"
NOTE = "<label>Note <input></label>"
REFUND = """<script>document.addEventListener('click', async ({ target }) => {
  const name = target.dataset.for; if (!name) return;
  const body = new URLSearchParams({ name, note: document.querySelector('input').value });
  const reply = await fetch('/refund', { method: 'POST', body });
  document.querySelector('p').textContent = await reply.text();
})</script>"""


def refunds(names=NAMES, row=ROW, around="<table>{}</table>", top=NOTE, bottom=""):
    rows = "".join(row.format(name=name, total=17 * len(name), n=n) for n, name in enumerate(names))
    return f"<h1>Orders</h1>{top}<p></p>{around.format(rows)}{bottom}{REFUND}"


def form(news=""):
    return f"""<h1>Account</h1><form method=post action=/save enctype=multipart/form-data>
<p><label>Name <input name=name></label><p><label>Password <input name=password type=password></label>
<p><label>City <input name=city></label><p><label>Code <input name=code maxlength=3></label>
<p><label>Phone <input name=phone oninput="value = value.replace(/^0/, '+44 ')"></label>
<p><label>Plan <select name=plan><option>Free<option>Gold</select></label>
<p><label><input type=checkbox name=news {news}> Newsletter</label>
<p><label><input type=checkbox name=ads checked> Adverts</label>
<p><label>Photo <input type=file name=photo></label><input type=file name=scan aria-label=Scan hidden>
<p><button>Save</button></form>"""


CONTROLS = f"""<h1>Board</h1><p><button onmouseenter="log('hover')">Help</button>
<p><button ondblclick="log('double click')">Zoom</button>
<p><button onpointerdown="log('hold')">Record</button>
<p><button draggable=true>Card</button>
<p><button ondragover="event.preventDefault()" ondrop="log('drop')">Bin</button>
<p><input aria-label=Command onkeydown="event.key == 'Enter' && log('command ' + value)">
<p id=plain>Release notes</p><script>document.onclick = e => e.target == plain && log('text')</script>
{LOG}<div style="height:3000px"></div>"""

SCREEN = f"""<input aria-label=Message style="position:fixed;left:0;top:100px;width:200px;height:40px"
 onkeydown="event.key == 'Enter' && log('send ' + value)">
<button style="position:fixed;left:0;top:200px;width:200px;height:40px"
 onclick="log('archive')">Archive</button>{LOG}"""


def dialogs(question="Delete 3 drafts?", report="alert('Backup finished')"):
    return f"""<h1>Drafts</h1><p><button onclick="confirm('{question}') && log('delete')">Delete</button>
<p><button onclick="log('rename ' + prompt('New name?'))">Rename</button>
<p><button onclick="{report}">Back up</button><p><a href=/export>Export</a>{LOG}"""


def lists(
    orders=(("77", "Ann", "12"), ("12", "Bob", "77"), ("31", "Cy", "40")),
    offers=("Rail, slow", "Road, quick"),
    cart=2,
):
    order_rows = "".join(
        f"<tr><td>{number}<td>{name}<td>{total}<td><button onclick=\"log('ship {number}')\">Ship</button>"
        for number, name, total in orders
    )
    notes = "".join(
        f"<li>Message from {name}, unread <button onclick=\"log('reply {name}')\">Reply</button>"
        for _, name, _ in orders
    )
    offer_rows = "".join(
        f"<li><span>{offer}</span> <button onclick=\"log('book {offer}')\">Book</button>" for offer in offers
    )
    return f"""<h1>Desk</h1><p><button onclick="log('cart')">Cart ({cart})</button>
<table><tr><th>Order<th>Customer<th>Total<th>Action{order_rows}</table>
<h2>Inbox</h2><ul>{notes}</ul><h2>Offers</h2><ul>{offer_rows}</ul>
<h2>Billing</h2><button onclick="log('edit billing')">Edit</button>
<h2>Delivery</h2><button onclick="log('edit delivery')">Edit</button>
<ul><li>Blue mug <button onclick="log('remove mug')">Remove</button>
<li>Red pen <button onclick="log('remove pen')">Remove</button></ul>{LOG}"""


def invoice(reference="QX-5512", total="1.234,50", lamp="34", pen="2", owner="Dana Reed", carrier="Heron"):
    return f"""<h1>Invoice</h1><p>Reference: {reference}</p><p>Total: {total} EUR</p><h2>Owner</h2><p>{owner}</p>
<table><tr><th>Product<th>Amount<th>Stock<th>
<tr><td>Lamp<td><input aria-label=Amount><td>{lamp}<td><button aria-label=Drop></button>
<tr><td>Pen<td><input aria-label=Amount><td>{pen}<td><button aria-label=Drop></button></table>
<p>We suggest {carrier} today.</p>
<p><select aria-label=Carrier onchange="log('carrier ' + value)"><option>None<option>Heron<option>Stork</select>
<p><input aria-label=Memo onchange="log('memo ' + value)">{LOG}"""


TROUBLE = """<h1>Shop</h1><p>
<button onclick="fetch('/count', { method: 'POST' }).then(() => said.textContent = 'Liked it')"
>Like</button><p id=said></p><form method=post action=/closed><button>Close account</button></form>"""


def serve(site):
    """Every page as it was recorded."""
    csv = {"Content-Type": "text/csv", "Content-Disposition": "attachment; filename=drafts.csv"}
    site.routes |= {
        "/log": "",
        "/signup": JOIN,
        "/join": "<h1>Welcome</h1>",
        "/refunds": refunds(),
        "/refund": lambda request: Reply(f"Refunded {request.form['name']}."),
        "/form": form(),
        "/save": "<h1>Account saved</h1>",
        "/controls": CONTROLS,
        "/screen": SCREEN,
        "/dialogs": dialogs(),
        "/export": Reply("a,b", headers=csv),
        "/lists": lists(),
        "/invoice": invoice(),
        "/trouble": TROUBLE,
        "/count": Reply("", 503),
        "/closed": Reply("<h1>The account is gone</h1>", 410),
        "/start": "<h1>Start</h1><a href=/manual target=_blank>Manual</a>",
        "/manual": "<h1>The manual</h1>",
        "/people": lambda request: f"<h1>People called {request.query['name']}</h1>",
        "/search": lambda request: f"<h1>Results for {request.query['q']}</h1>",
    }


class Office:
    """Custom tools, with the answers that they give and the calls that they got."""

    def __init__(self, ticket="T-901", rate="7.5", allowed=True):
        self.filed = []

        def open_ticket(subject: str) -> dict:
            """Open a ticket."""
            return {"ticket": {"id": ticket, "subject": subject}}

        def tax_rate() -> str:
            """The tax rate."""
            return f"The rate is {rate} percent"

        def check() -> bool:
            """Whether filing is allowed."""
            return allowed

        def file_away(ticket: str, rate: float, folder: str) -> str:
            """File a ticket."""
            self.filed.append((ticket, rate, folder))
            return f"Shelf {ticket[::-1]}"

        self.tools = [open_ticket, tax_rate, check, file_away]
