"""Pages with same-origin frames and listeners, visited many times: asking for their listeners once crashed the tab."""

import pytest

from tests.support.acting import user as user

FORM = """<form>{buttons}<div id=card>Card</div></form><script>
for (const el of document.querySelectorAll('button,form,div')) el.addEventListener('click', () => top.hit ||= el.id)
</script>""".format(buttons="".join(f"<button type=button id=b{n}>Step {n}</button>" for n in range(8)))

# A frame that a script fills has had listeners since before any of webhand's scripts could run in it.
WRITTEN = """<iframe id=f width=800 height=400></iframe><script>const inner = f.contentDocument;
inner.body.innerHTML = '<p id=own>Own</p><iframe src=/form width=700></iframe>';
inner.getElementById('own').addEventListener('click', () => top.hit = 'own')</script>"""


@pytest.mark.parametrize(
    "outer", ["<iframe src=/middle width=800 height=400></iframe>", WRITTEN], ids=["src", "written"]
)
async def test_a_control_two_frames_deep_works_at_every_visit(user, site, outer):
    site["/form"], site["/middle"] = FORM, "<button onclick=0>Own</button><iframe src=/form width=700></iframe>"
    for visit in range(15):
        await user.open(outer)
        await user.do("wait", text="Card")
        name, hit = ("Card", "card") if visit % 2 else ("Step 3", "b3")
        await user.on(name)
        assert await user.js("hit") == hit
        assert await user.ref("Own")
