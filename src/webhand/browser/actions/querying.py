"""`text`, `rows`, `query` and `exists` on a live page. Each collects a `PageTree` and asks that."""

from dataclasses import replace

from webhand.browser.core.tab import Tab
from webhand.browser.input.locate import Target, locate, locate_now, query, read_target, tree_for, wait_for_target
from webhand.browser.input.problems import explained
from webhand.browser.snapshot.row_scan import scan_rows
from webhand.browser.snapshot.tree import collect_part, collect_tree
from webhand.errors import ActionError, StaleRefError, UsageError
from webhand.view.model import Element
from webhand.view.named_target import NamedTarget, parse_ref
from webhand.view.tree.page_tree import PageTree
from webhand.view.tree.row import Row
from webhand.view.tree.text import loosely
from webhand.view.tree.undrawn import find_undrawn, is_paged


async def text(tab: Tab, target: Target | None) -> str:
    if target is None:
        return (await collect_tree(tab, refs=False)).text()
    tree, ref = await _tree_with(tab, target, whole=False)
    return tree.text(ref)


async def rows(tab: Tab, target: Target | None) -> list[Row]:
    tree, ref = (await collect_tree(tab), None) if target is None else await _tree_with(tab, target, whole=True)
    if (run := tree.run(ref)) is None:
        return []
    if undrawn := find_undrawn(run, tree.nodes):
        return await scan_rows(tab, run, undrawn, paged=is_paged(tree.nodes))
    return run.rows()


async def query_elements(
    tab: Tab, selector: str | None, *, role: str | None, name: str | None, inside: Target | None
) -> list[Element]:
    if selector is None and role is None and name is None and inside is None:
        raise UsageError("query needs a selector, a role, a name or an element to look inside.")
    outer = None if inside is None else (await locate(tab, inside)).element.ref
    if selector is None:
        tree = await (collect_part(tab, outer, xpaths=True) if outer else collect_tree(tab, xpaths=True))
        return tree.query(role, name, outer)
    if parse_ref(selector) or NamedTarget.parse(selector):  # any target will do for a selector
        found = (await collect_tree(tab, xpaths=True, keep=list(filter(None, [parse_ref(selector)])))).matches(selector)
    else:
        found = await _select(tab, selector)
    tree = await collect_tree(tab, keep=[*(element.ref for element in found), *filter(None, [outer])])
    if outer:
        around = tree.node(outer)
        found = [one for one in found if one.ref != outer and any(map(around.holds, tree.find(one.ref)))]
    if role:
        with_role = {element.ref for element in tree.query(role)}
        found = [element for element in found if element.role == role or element.ref in with_role]
    if name is not None:
        exact = [element for element in found if element.name == name]
        found = exact or [element for element in found if loosely(element.name) == loosely(name)]
    return [_with_text(element, tree) for element in found]


async def exists(tab: Tab, target: Target) -> bool:
    read = read_target(target)
    try:
        if read[0] == "point":
            return bool(await locate_now(tab, target))
        if read[0] == "ref":
            return bool((await collect_part(tab, read[1])).matches(read[1]))
        if named := NamedTarget.parse(read[1]):
            return bool((await tree_for(tab, named)).matches(named))
        refs = [element.ref for element in await _select(tab, read[1])]
        return bool(refs) and any(map((await collect_tree(tab, keep=refs)).matches, refs))
    except StaleRefError:
        return False


async def _tree_with(tab: Tab, target: Target, *, whole: bool) -> tuple[PageTree, str]:
    """A tree that has the target, and the target's ref."""
    read = read_target(target)
    if read[0] == "selector" and (named := NamedTarget.parse(read[1])):

        async def find() -> tuple[PageTree, str]:
            tree = await (collect_tree(tab) if whole else tree_for(tab, named))
            return tree, tree.node(named).ref

        return await wait_for_target(find)
    handle = await locate(tab, target)
    ref = handle.element.ref
    tree = await (collect_tree(Tab.of(handle.document.frame), keep=[ref]) if whole else collect_part(tab, ref))
    if not tree.find(ref):
        raise ActionError(f"{handle.element} is not visible. Open or reveal what holds it first.")
    return tree, ref


async def _select(tab: Tab, selector: str) -> list[Element]:
    await tab.ready()
    with explained(repr(selector)):
        return [handle.element for handle in (await query(tab, selector))[1]]


def _with_text(element: Element, tree: PageTree) -> Element:
    """A selector also finds hidden elements, which have no text."""
    if not (nodes := tree.find(element.ref)):
        return element
    shown = tree.describe(nodes[0])
    return replace(element, text=shown.text, url=element.url or shown.url)
