"""Keeping the refs of rows that a page draws again alike, so that they are no change to a reader."""

from contextlib import suppress

from webhand.browser.core import injected
from webhand.browser.core.frame import DocumentReplacedError, HungError
from webhand.browser.core.tab import Tab
from webhand.view.model import View
from webhand.view.redrawn import redrawn_elements


async def keep_redrawn_refs(tab: Tab, old: View, new: View, refs_before: int) -> None:
    """Give each redrawn element of `new` the ref that it had in `old`.

    Args:
        refs_before: How many refs had been given out before `new` was taken. Those may be in use, so they stay.
    """
    refs = tab.context.refs
    pairs = [
        (one, other)
        for one, other in redrawn_elements(old, new)
        if int(other.ref[1:]) > refs_before and refs.document_of(one.ref) is refs.document_of(other.ref)
    ]
    renamed: dict[str, str] = {}
    for document in {refs.document_of(one.ref) for one, _ in pairs}:
        own = [(one, other) for one, other in pairs if refs.document_of(one.ref) is document]
        if document is None or not own:
            continue
        with suppress(DocumentReplacedError, HungError):
            removed = await injected.were_removed(document, [refs.find(one.ref)[1] for one, _ in own])
            for (one, other), was_removed in zip(own, removed, strict=True):
                if was_removed and refs.document_of(other.ref) is document:
                    refs.move(one.ref, other.ref)
                    renamed[other.ref] = one.ref
    for line in new.lines if renamed else ():
        line.rename_refs(renamed)
