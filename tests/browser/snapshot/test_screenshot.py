import io

import pytest
from PIL import Image

from webhand import Browser, Secret, Toolbox
from webhand.view.redaction import Redactor, redacting

SECRET = "correct-horse-battery"
RED = "<style>* { color: red; font-size: 24px }</style>"


def opened(png):
    return Image.open(io.BytesIO(png)).convert("RGB")


def reds(png):
    return sum(count for count, (r, g, b) in opened(png).getcolors(1 << 24) if r > 200 and g < 90 and b < 90)


@pytest.mark.parametrize(
    "html",
    [
        "<p>Your password is {0}.</p>",
        "<p><b>correct-</b>horse-<a href=/a>battery</a></p>",
        "<input size=30 value={0}><p><textarea cols=30>{0}</textarea><p><select><option>{0}</select>",
        "<p style='width:90px'>{0}</p><pre>\n{0}\n</pre>",
        "<button aria-label=Copy><i aria-hidden=true>{0}</i></button><p inert>{0}</p>",
        "<p><label for=a>{0}</label></p><input id=a>",
        "<p>{0}</p><dialog id=d style=border:0></dialog><script>d.showModal()</script>"
        "<style>::backdrop{{background:none}}</style>",
        "<div style='height:1500px'></div><iframe style='margin:90px;border:9px solid #000' src={1}/inner></iframe>",
    ],
)
async def test_a_secret_is_painted_over(show, site, html):
    site["/inner"] = f"{RED}<p>{SECRET}</p><input value={SECRET}>"
    page = await show(RED + html.format(SECRET, site.other))
    await page.evaluate("scrollTo(0, 9999); new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    assert reds(await page.screenshot()) > 50
    with redacting(Redactor(lambda text: text.replace(SECRET, "%password%"))):
        assert reds(await page.screenshot()) == 0


async def test_the_screenshot_tool_hides_secrets_and_nothing_else(browser, site):
    async with Toolbox(browser=browser, secrets={"password": Secret(SECRET, domains=["127.0.0.1"])}) as box:
        await box.call("goto", {"url": site.page(f"{RED}<p>{SECRET}</p><p style='color:blue'>Welcome</p>")})
        png = (await box.call("screenshot", {})).data.data
    assert reds(png) == 0
    assert (0, 0, 255) in {colour for _, colour in opened(png).getcolors(1 << 24)}


async def test_labels_are_drawn_at_css_pixels_on_a_dense_screen_and_leave_the_page_alone(site):
    html = """<button style="position:absolute;left:100px;top:200px;width:80px;height:40px">Go</button><script>
        changes = 0;
        new MutationObserver(() => changes++).observe(document, {subtree: true, childList: true})</script>"""
    async with Browser(device_scale=2, viewport=(600, 400)) as browser:
        page = await browser.new_page(site.page(html))
        before = await page.evaluate("changes")
        plain, labelled = opened(await page.screenshot()), opened(await page.screenshot(labels=True))
        assert await page.evaluate("changes") == before
    assert plain.size == labelled.size == (600, 400)
    assert labelled.getpixel((140, 240)) == labelled.getpixel((100, 190)) == (0xC2, 0x18, 0x5B)
    assert plain.getpixel((100, 190)) == (255, 255, 255)


async def test_another_sites_frame_is_in_the_picture_as_soon_as_it_is_scrolled_to(show, site):
    site["/inner"] = f"{RED}<h1>Hello</h1>"
    for _ in range(12):  # it is a race with that frame's own process
        page = await show(f"<div style='height:1500px'></div><iframe src={site.other}/inner></iframe>")
        await page.evaluate("scrollTo(0, 9999)")
        assert reds(await page.screenshot()) > 50


@pytest.mark.parametrize("scroll", [0, 1500, 9999])
async def test_a_full_page_is_pictured_with_secrets_painted_over_all_along_it(browser, site, scroll):
    site["/inner"] = f"{RED}<p>{SECRET}</p>"
    parts = [
        SECRET,
        f"<input value={SECRET}>",
        "<iframe src=/inner></iframe>",
        f"<iframe src={site.other}/inner></iframe>",
    ]
    html = "".join(f"<div style=height:100vh>{part}</div>" for part in parts) + (
        f"<p style=position:fixed;bottom:0;right:0>{SECRET}</p><p style=position:sticky;bottom:0>{SECRET}</p>"
        "<div style=height:50px;background:blue></div>"
    )
    page = await browser.new_page(site.page(RED + html))
    await page.evaluate(f"scrollTo(0, {scroll}); new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    before = await page.evaluate("[scrollY, document.documentElement.scrollHeight]")
    assert reds(await page.screenshot(full_page=True)) > 50
    box = Toolbox(browser=browser, secrets={"password": Secret(SECRET, domains=["127.0.0.1"])})
    png = (await box.call("screenshot", {"full_page": True})).data.data
    assert reds(png) == 0 and opened(png).height == before[1] and await page.evaluate("scrollY") == before[0]
    assert opened(png).getpixel((50, before[1] - 30)) == (0, 0, 255)


async def test_a_full_page_that_is_too_long_is_cut_and_says_so(box, show):
    await show("<div style=height:50000px></div>")
    result = await box.call("screenshot", {"full_page": True})
    assert opened(result.data.data).height == 8000 and "Scroll for the rest" in result.text
