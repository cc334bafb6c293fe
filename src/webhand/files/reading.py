"""A file as masked text, and a PDF's page as a picture. `worker.py` does the parsing."""

import asyncio
import base64
import io
import json
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from webhand.errors import UsageError
from webhand.files.worker import TIME_LIMIT, Block
from webhand.threads import in_thread
from webhand.view.model import Line
from webhand.view.redaction import current_redactor
from webhand.view.split_secrets import mask_across
from webhand.view.text import collapse_whitespace, mask

_WORKER = [sys.executable, "-P", "-m", "webhand.files.worker"]
_TABLE_RULE = "|---"


async def file_text(path: Path) -> str:
    """The whole text, with tables in Markdown. Raises `UsageError` for a file that cannot be read."""
    blocks = (await _parse(path))["blocks"]
    return await in_thread(lambda: mask(_as_text(blocks)))


async def page_picture(path: Path, number: int) -> bytes:
    """A PNG of a PDF's page, on which each text that holds a secret is painted over."""
    from PIL import Image, ImageDraw

    answer = await _parse(path, str(number))
    png, texts = base64.b64decode(answer["png"]), [text for text, _ in answer["texts"]]
    masked = map(mask, _without_split_secrets(texts))
    covers = [box for (text, box), shown in zip(answer["texts"], masked, strict=True) if shown != text]
    if not covers:
        return png
    picture, out = Image.open(io.BytesIO(png)), io.BytesIO()
    for left, top, right, bottom in covers:
        ImageDraw.Draw(picture).rectangle((left - 2, top - 2, right + 2, bottom + 2), fill="black")
    picture.save(out, "PNG")
    return out.getvalue()


def part_of(text: str, start: int, budget: int) -> tuple[str, int]:
    """At most `budget` characters from `start`, and where the next part starts.

    A part ends with a whole line if it can. One that starts inside a table repeats that table's header.
    """
    header = ""
    if start and text[start - 1] == "\n":
        before, _, _ = text[:start].rpartition("\n\n")[2].partition("-|\n")
        if f"|\n{_TABLE_RULE}" in before and before.count("\n") == 1 and len(before) < budget // 4:
            header = before + "-|\n"
    end = start + budget - len(header)
    if end < len(text) and (line_end := text.rfind("\n", start + budget // 2, end)) > 0:
        end = line_end + 1
    return header + text[start:end].rstrip("\n"), min(end, len(text))


async def _parse(path: Path, *arguments: str) -> dict[str, Any]:
    process = await asyncio.create_subprocess_exec(
        *_WORKER, path, *arguments, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL
    )
    try:
        async with asyncio.timeout(TIME_LIMIT):
            output, _ = await process.communicate()
    except TimeoutError:
        raise UsageError(f"{path} is damaged or too large: reading it took over {TIME_LIMIT} seconds.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        raise UsageError(f"{path} is damaged or too large: the program that reads it failed.")
    answer: dict[str, Any] = json.loads(output)
    if "error" in answer:
        raise UsageError(answer["error"])
    return answer


def _without_split_secrets(texts: list[str]) -> list[str]:
    """The texts, with a secret masked also where it runs on from one to the next."""
    if current_redactor.get() is None:
        return texts
    lines = [Line("", [text], text) for text in texts]
    mask_across(lines, urls=False)
    return [str(line.pieces[0]) for line in lines]


def _as_text(blocks: list[Block]) -> str:
    cells = iter(_without_split_secrets([cell for block in blocks for row in block for cell in row]))
    blocks = [[[next(cells) for _ in row] for row in block] for block in blocks]
    return "\n\n".join(_block_text(block) for block in blocks if block)


def _block_text(rows: Block) -> str:
    if len(rows[0]) == 1:
        return "\n".join(row[0] for row in rows)
    # A cell is masked before it is rewritten, or a secret with a bar in it would no longer be recognised.
    escaped = [[collapse_whitespace(mask(cell)).replace("|", "\\|") for cell in row] for row in rows]
    first, *rest = (f"| {' | '.join(row)} |" for row in escaped)
    return "\n".join([first, _TABLE_RULE * len(rows[0]) + "|", *rest] if rest else [first])
