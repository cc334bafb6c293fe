"""What the inspector has recorded, masked and worded for a reader. Call these within `hiding_credentials`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

from webhand.browser.inspector.console_log import ConsoleEntry, ConsoleMessage, Level
from webhand.browser.inspector.inspector import Inspector
from webhand.browser.inspector.request_log import LoggedRequest
from webhand.view.redaction import Redactor, current_redactor, redacting
from webhand.view.text import clip, escape_markers, excerpt, fence, mask

BUDGET = 9000  # characters of one result
_LONGEST_TEXT = 2000
_LONGEST_BODY = 100_000
_LONGEST_URL_IN_LIST = 200
_MESSAGE_LINES = 6  # enough for an exception and the top of its stack
_MOST_PROBLEMS = 20


@dataclass(frozen=True)
class RequestSummary:
    """One request.

    Attributes:
        id: What the `request` tool takes.
        status: The HTTP status, or None if no answer has come.
        type: Such as "document", "script", "image", "fetch" or "xhr".
        error: Why it did not complete, such as "net::ERR_CONNECTION_REFUSED" or "canceled".
        failed: Its status is 400 or more, or it met an error other than being canceled.
    """

    id: int
    method: str
    url: str
    status: int | None
    type: str
    error: str | None
    failed: bool


@dataclass(frozen=True)
class RequestDetails(RequestSummary):
    """A request with its headers, and the first 100,000 characters of each body. A body is None if there is none."""

    request_headers: dict[str, str]
    request_body: str | None
    response_headers: dict[str, str]
    response_body: str | None


@contextmanager
def hiding_credentials(inspector: Inspector) -> Iterator[None]:
    """Within this block, cookies and the values of credential headers are masked as well as secrets."""
    masker, outer = inspector.credentials.masker(), current_redactor.get()
    with redacting(Redactor(lambda text: masker.mask(outer.mask(text) if outer else text))):
        yield


def word_console(inspector: Inspector, level: Level) -> tuple[list[ConsoleMessage], str]:
    """The messages of this level or a more severe one, and their text."""
    entries = inspector.console.entries(level)
    messages = [_masked_message(entry) for entry in entries]
    runs = [list(run) for _, run in groupby(zip(entries, messages, strict=True), lambda one: (one[0].document, one[1]))]
    lines = [_message_line(run[0][1]) + f" ({len(run)} times)" * (len(run) > 1) for run in runs]
    headings = {one.document: f"On {excerpt(one.page, 200)}:" if one.page else "In a worker:" for one in entries}
    documents = [run[0][0].document for run in runs]
    costs = [
        len(line) + len(headings[document]) * (documents[index - 1 : index] != [document])
        for index, (line, document) in enumerate(zip(lines, documents, strict=True))
    ]
    kept = _fit(costs, lambda index: runs[index][0][1].level == "error")
    shown = []
    for document, indexes in groupby(kept, documents.__getitem__):
        shown += [headings[document], *(lines[index] for index in indexes)]
    notes = _notes("messages", len(lines) - len(kept), "Ask for a more severe level.", inspector.console.dropped)
    return messages, "\n".join([fence("\n".join(shown), "console") if shown else "No messages.", *notes])


def word_requests(inspector: Inspector, filter: str) -> tuple[list[RequestSummary], str]:
    """The requests that have each of the filter's words, and their text.

    The filter is matched with masked text, so that it cannot be used to spell out a secret.
    """
    words, everything = filter.lower().split(), [_summary(one) for one in inspector.network.requests.values()]
    found = [one for one in everything if all(word in _request_line(one, one.url).lower() for word in words)]
    lines = [f"{one.id} {_request_line(one, clip(one.url, _LONGEST_URL_IN_LIST))}" for one in found]
    kept = _fit([len(line) for line in lines], lambda index: found[index].failed)
    nothing = f"None of the {len(everything)} requests matches." if everything else "No requests were recorded."
    text = fence("\n".join(lines[index] for index in kept), "requests") if kept else nothing
    notes = _notes("requests", len(lines) - len(kept), "Use a filter.", inspector.network.dropped)
    return found, "\n".join([text, *notes])


def word_request(request: LoggedRequest, response_body: str | None) -> tuple[RequestDetails, str]:
    """One request with its headers and bodies, and its text."""
    details = RequestDetails(
        **vars(_summary(request)),
        request_headers=_masked_headers(request.request_headers),
        request_body=request.request_body and _masked(request.request_body, _LONGEST_BODY),
        response_headers=_masked_headers(request.response_headers),
        response_body=response_body and _masked(response_body, _LONGEST_BODY),
    )
    notes = [f"Headers left out because they hold credentials: {request.hidden_headers}."] * bool(
        request.hidden_headers
    )
    if request.status and response_body is None and not request.withheld:
        cause = (
            "the browser did not keep it"
            if request.done
            else "it has not arrived, or the page was left before reading it"
        )
        notes.append(f"The response's body is not available: {cause}.")
    text = _request_line(details, details.url)
    # Each part may take a share of the room that is left. The response's body, which matters most, gets all of it.
    for title, content, share in (
        ("Request headers", _header_lines(details.request_headers), 0.2),
        ("Request body", details.request_body, 0.4),
        ("Response headers", _header_lines(details.response_headers), 0.3),
        ("Response body", details.response_body, 1),
    ):
        if content:
            room = int((BUDGET - len(text)) * share)
            text += f"\n\n{title}:\n{escape_markers(clip(content, room))}"
            notes += [f"{title}: cut after {room:,} characters."] * (len(content) > room)
    return details, "\n".join([fence(text, f"request {request.id}"), *notes])


def has_problems(inspector: Inspector, since: int) -> bool:
    """Whether `word_problems` has anything to say."""
    return bool(_problems(inspector, since))


def word_problems(inspector: Inspector, since: int) -> list[str]:
    """A line for each console error and failed request after this value of the inspector's `tick`."""
    worded = [
        _message_line(_masked_message(one))
        if isinstance(one, ConsoleEntry)
        else _request_line(summary := _summary(one), clip(summary.url, _LONGEST_URL_IN_LIST))
        for one in _problems(inspector, since)
    ]
    lines = list(dict.fromkeys(worded))
    return lines[:_MOST_PROBLEMS] + [f"({len(lines) - _MOST_PROBLEMS} more)"] * (len(lines) > _MOST_PROBLEMS)


def _problems(inspector: Inspector, since: int) -> list[ConsoleEntry | LoggedRequest]:
    problems: dict[int, ConsoleEntry | LoggedRequest] = {
        **{entry.order: entry for entry in inspector.console.entries("error") if not entry.about_request},
        **{request.failed_at: request for request in inspector.network.requests.values()},
    }
    return [problems[order] for order in sorted(problems) if order > since]


def _masked(text: str, limit: int) -> str:
    """As `excerpt`, but with no escaping: this is data, which must stay valid JSON or HTML."""
    return mask(text[:limit], after=text[limit:]) + "…" * (len(text) > limit)


def _masked_message(entry: ConsoleEntry) -> ConsoleMessage:
    message = entry.message
    return ConsoleMessage(message.level, _masked(message.text, _LONGEST_TEXT), _masked(message.source, _LONGEST_TEXT))


def _masked_headers(headers: dict[str, str]) -> dict[str, str]:
    return {mask(name).lower(): _masked(value, _LONGEST_TEXT) for name, value in headers.items()}


def _summary(request: LoggedRequest) -> RequestSummary:
    method, url = _masked(request.method, 20), _masked(request.url, _LONGEST_TEXT)
    return RequestSummary(request.id, method, url, request.status, request.type, request.error, request.failed_at > 0)


def _message_line(message: ConsoleMessage) -> str:
    """Lines after the first are indented, so that a message cannot pass for several."""
    first, *rest = message.text.splitlines() or [""]
    source = f" ({clip(message.source, _LONGEST_URL_IN_LIST)})" if message.source else ""
    more = [f"    {line.strip()}" for line in rest[: _MESSAGE_LINES - 1]] + ["    …"] * (len(rest) >= _MESSAGE_LINES)
    return escape_markers("\n".join([f"{message.level}: {first}{source}", *more]))


def _request_line(request: RequestSummary, url: str) -> str:
    ending = " ".join(str(part) for part in (request.status, request.error) if part) or "pending"
    return escape_markers(f"{request.method} {url} → {'failed: ' * request.failed}{ending} ({request.type})")


def _header_lines(headers: dict[str, str]) -> str:
    return "\n".join(f"{name}: {clip(value, 300)}" for name, value in headers.items())


def _fit(lengths: Sequence[int], is_important: Callable[[int], bool]) -> list[int]:
    """The indexes of the lines that fit in the budget: the important ones first, and of each kind the newest."""
    kept, room = [], BUDGET
    for index in sorted(range(len(lengths)), key=lambda index: (is_important(index), index), reverse=True):
        room -= lengths[index] + 1
        if room < 0:
            break
        kept.append(index)
    return sorted(kept)


def _notes(what: str, left_out: int, advice: str, dropped: int) -> list[str]:
    notes = [f"{left_out:,} more {what} are not shown. {advice}"] * bool(left_out)
    return notes + [f"{dropped:,} older {what} are no longer kept."] * bool(dropped)
