"""Compares a page's view with Chromium's own accessibility tree."""

import asyncio
import re
from dataclasses import dataclass, field

from webhand.view.text import escape_markers

ROLES = {
    *("button", "link", "checkbox", "radio", "switch", "textbox", "searchbox", "combobox", "listbox", "option"),
    *("menuitem", "menuitemcheckbox", "menuitemradio", "tab", "slider", "spinbutton", "treeitem"),
}
# Chromium's own names for what ARIA has no word for, and the kinds of link that publishing has.
SYNONYMS = {
    "DisclosureTriangle": "button",
    "DisclosureTriangleGrouped": "button",
    "Date": "date",
    "DateTime": "datetime",
    "InputTime": "time",
    "ColorWell": "color",
    **dict.fromkeys(["doc-noteref", "doc-backlink", "doc-biblioref", "doc-glossref"], "link"),
}

# Judged here, apart from the product's own idea of it: a control is visible if scrolling can bring it under the
# pointer. The parts of a native control, such as a select's options, are not controls of their own.
VISIBLE = """function () {
  if (!(this instanceof Element) || this.closest("select") && this.localName !== "select") return false;
  const root = this.getRootNode();
  if (root.host?.matches("input, video, audio, details")) return false;
  if (!this.checkVisibility({opacityProperty: true, visibilityProperty: true})) return false;
  const boxes = [];
  for (let el = this; el; el = el.parentElement ?? el.getRootNode().host) {
    const fixed = /hidden|clip/.test(getComputedStyle(el).overflow) && !el.matches("html, body");
    boxes.push([el, el.scrollLeft, el.scrollTop, fixed]);
  }
  this.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
  for (const [el, left, top, fixed] of boxes) if (fixed) el.scrollTo({left, top, behavior: "instant"});
  const hit = [...this.getClientRects()].some((box) => box.width > 1 && box.height > 1 &&
    this.contains(root.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2)));
  for (const [el, left, top] of boxes) el.scrollTo({left, top, behavior: "instant"});
  return hit;
}"""


@dataclass
class Comparison:
    """Reports add up with `+`, from `Comparison()`.

    Attributes:
        named: The controls of the view that the tree names.
        different: For each of those on which they disagree, the tree's role and name and then the view's.
        missing: Visible controls of the tree that the whole-page view lacks.
    """

    named: int = 0
    different: list = field(default_factory=list)
    missing: list = field(default_factory=list)

    @property
    def agreement(self):
        return 1 - len(self.different) / self.named if self.named else 1

    def __add__(self, other):
        return Comparison(self.named + other.named, self.different + other.different, self.missing + other.missing)


async def compare(page):
    """Covers every frame that answers. A name with no letter or sign in it, such as an icon font's glyph, is none."""
    view = await page.snapshot(budget=None)
    shown = {element.ref: element for element in view.elements}
    report = Comparison()
    for frame in page._tab.main.descendants():
        if frame.parent and frame.parent.document.refs.get(await frame.owner()) not in shown:
            continue
        tree = await frame.session.send("Accessibility.getFullAXTree", {"frameId": frame.id})
        controls = [node for node in tree["nodes"] if _role(node) and "backendDOMNodeId" in node]
        numbers = await asyncio.gather(*(frame.document.world.number(node["backendDOMNodeId"]) for node in controls))
        for node, number in zip(controls, numbers, strict=True):
            theirs = _role(node), " ".join(escape_markers(node.get("name", {}).get("value", "")).split())
            element = shown.get(frame.document.refs.get(number))
            if element is None:
                if await _is_visible(frame, node["backendDOMNodeId"]):
                    report.missing.append((page.url, *theirs))
            elif re.search(r"[^\s\ue000-\uf8ff]", theirs[1]):
                report.named += 1
                if theirs != (element.role, element.name):
                    report.different.append((page.url, theirs, (element.role, element.name)))
    return report


def _role(node):
    role = "" if node["ignored"] else node.get("role", {}).get("value", "")
    return role if role in ROLES else SYNONYMS.get(role)


async def _is_visible(frame, node):
    found = await frame.session.send("DOM.resolveNode", {"backendNodeId": node})
    call = {"objectId": found["object"]["objectId"], "functionDeclaration": VISIBLE}
    return (await frame.session.send("Runtime.callFunctionOn", call))["result"]["value"]
