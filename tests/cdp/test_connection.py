import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webhand.cdp.connection import CDPConnection, Framer, loads
from webhand.errors import BrowserError, ProtocolError

seeded = settings(derandomize=True, deadline=None, max_examples=300)


@seeded
@given(st.lists(st.text()), st.lists(st.integers(0, 200)))
def test_messages_come_out_whole_however_the_stream_is_cut(texts, cuts):
    messages = [json.dumps(text, ensure_ascii=False) for text in texts]
    stream, framer, cuts = "".join(f"{message}\0" for message in messages).encode(), Framer(), sorted(cuts)
    pieces = [stream[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert [message for piece in pieces for message in framer.feed(piece)] == messages


@seeded
@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "\udbff", "😀", "\\", "u", "d83d", "\\ud800", '"', "\ud7ff"])))
def test_lone_surrogates_are_replaced_and_nothing_else_is(pieces):
    text = "".join(pieces)
    mended = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert loads(json.dumps({text: [text]})) == {mended: [mended]}


async def test_replies_find_their_commands_and_a_closed_tab_fails_those_of_its_frames():
    connection = CDPConnection(lambda text: None)

    def receive(**message):
        connection.receive(json.dumps(message))

    first, second = connection.root.send("A.first"), connection.root.send("A.second")
    receive(id=2, result={"n": 2})
    receive(id=1, error={"message": "no"})
    assert await second == {"n": 2}
    with pytest.raises(ProtocolError, match=r"A\.first: no"):
        await first
    receive(method="Target.attachedToTarget", params={"sessionId": "tab"})
    receive(method="Target.attachedToTarget", params={"sessionId": "frame"}, sessionId="tab")
    waiting = connection.sessions["frame"].send("A.third")
    receive(method="Target.detachedFromTarget", params={"sessionId": "tab"})
    assert isinstance(waiting.exception(), BrowserError) and list(connection.sessions) == [""]
