"""Keeping the images of a request within what providers accept."""

import asyncio
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai.messages import BinaryContent, BinaryImage, ModelMessage, ToolReturnPart, UserPromptPart

LARGEST_PNG = 400_000  # bytes; a screenshot of text is smaller, and one of photos several times larger
_LEFT_OUT = "[An image is left out here. To see the screen, take a screenshot.]"


async def compress_images(messages: Sequence[ModelMessage]) -> None:
    """Replace each large PNG with a JPEG of the same size in pixels.

    The messages are changed in place, so an image is converted once, and every request repeats the same bytes.
    """
    for content, index, image in _images(messages, UserPromptPart | ToolReturnPart):
        is_large_png = image.media_type == "image/png" and len(image.data) > LARGEST_PNG
        if is_large_png and (jpeg := await asyncio.to_thread(_as_jpeg, image.data)):
            content[index] = BinaryImage(jpeg, media_type="image/jpeg")


def with_one_user_image(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """A copy with one image in its user messages, which is all that OpenAI allows beside its computer tool.

    The screenshots in the results of computer calls do not count. The image that stays is the first of the latest
    turn that has any: a tool's own image comes before the screen, which the model can ask for again.
    """
    turns = [[image for _, _, image in _images([message], UserPromptPart)] for message in messages]
    kept = next((images[0] for images in reversed(turns) if images), None)

    def trimmed(part: Any) -> Any:
        if not isinstance(part, UserPromptPart) or isinstance(part.content, str):
            return part
        content = [_LEFT_OUT if isinstance(item, BinaryContent) and item is not kept else item for item in part.content]
        return replace(part, content=content)

    return [
        replace(message, parts=list(map(trimmed, message.parts))) if message.kind == "request" else message
        for message in messages
    ]


def _images(messages: Sequence[ModelMessage], kinds: Any) -> Iterator[tuple[list[Any], int, BinaryContent]]:
    """Each image in the parts of these kinds, with the list that holds it and its index there."""
    for part in (part for message in messages for part in message.parts):
        content = getattr(part, "content", None)
        if isinstance(part, kinds) and isinstance(content, list):
            yield from ((content, index, item) for index, item in enumerate(content) if isinstance(item, BinaryContent))


def _as_jpeg(png: bytes) -> bytes | None:
    """None if the image cannot be read, which is then for the provider to judge."""
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(png)).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    opaque, out = Image.new("RGB", image.size, "white"), io.BytesIO()
    opaque.paste(image, mask=image)
    opaque.save(out, "JPEG", quality=80)
    return out.getvalue()
