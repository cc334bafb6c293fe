"""Loopback stand-ins for the model providers, for their real SDKs to talk to.

    with Provider("anthropic", [("click", {"target": "e1"}), "All done."]) as provider:
        ...  # use provider.model, with provider.env in the environment
    assert "Clicked" in provider.requests[1].last

A script has one entry for each request that the provider accepts:

    (name, args)         a tool call; `args` is a dict, or text that may be broken JSON
    "text"               prose
    Raw(*items)          output items, content blocks or parts in the provider's own shape
    [...]                several of the above in one reply
    Cut(*entries)        a reply that ends at the token limit
    Filtered(*entries)   a reply that the provider's safety filter stopped
    Fail, Drop, Hang     trouble; an SDK's retry takes the next entry
    a callable           given the request, returns any of these

A callable in place of the script answers every request. What a callable raises is raised again when
the `with` block ends. The shapes come from the SDKs' types. Only the Anthropic stand-in streams.
"""

import base64
import hashlib
import itertools
import json
import os
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from unittest.mock import patch

KINDS = ("openai", "openai-chat", "anthropic", "google")
KEY = "loopback-key"


@dataclass
class Fail:
    """An HTTP error. `body` is a dict or text; by default, an error in the provider's shape."""

    status: int
    headers: dict | None = None
    body: dict | str | None = None


class Drop:
    """Close the connection without an answer."""


class Hang:
    """Give no answer for as long as the provider runs."""


class Cut(list):
    """A reply that reached the token limit."""

    def __init__(self, *entries):
        super().__init__(entries)


class Filtered(list):
    """A reply that the provider's safety filter stopped after these entries."""

    def __init__(self, *entries):
        super().__init__(entries)


class Raw:
    """Output in the provider's own shape. For Chat Completions, fields of the assistant's message."""

    def __init__(self, *items):
        self.items = items


class Part(NamedTuple):
    """A piece of the conversation, whatever the provider."""

    kind: str  # the user's "text" or "image", a tool's "result", the model's "call", or anything else it "said"
    text: str = ""
    call: str = ""


class Usage(NamedTuple):
    input: int  # cached tokens included
    cached: int
    output: int


@dataclass
class Request:
    path: str
    headers: Message = field(repr=False)
    raw: bytes = field(repr=False)
    body: dict = field(repr=False)
    tools: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list, repr=False)
    refusal: str | None = None
    usage: Usage | None = None
    cut: bool = False
    filtered: bool = False

    @property
    def texts(self):
        """The texts of user messages and tool results, in order."""
        return _texts(self.parts)

    @property
    def last(self):
        """The text that is new since the model's last turn."""
        new = itertools.takewhile(lambda part: part.kind not in ("said", "call"), reversed(self.parts))
        return "\n".join(reversed(_texts(new)))

    @property
    def images(self):
        return sum(part.kind == "image" for part in self.parts)

    @property
    def pngs(self):
        return [base64.urlsafe_b64decode(data) for data in re.findall(rb"iVBORw0KGgo[\w+/=-]+", self.raw)]


class Refusal(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def _texts(parts):
    return [part.text for part in parts if part.kind in ("text", "result") and part.text]


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _content(content):
    """The texts and images in OpenAI's or Anthropic's message content."""
    for block in _blocks(content):
        if "text" in block:
            yield Part("text", block["text"])
        elif block["type"] in ("image", "image_url", "input_image", "computer_screenshot"):
            yield Part("image")


def _result(call, content):
    parts = list(_content(content))
    return [Part("result", "\n".join(_texts(parts)), call), *(part for part in parts if part.kind == "image")]


def _json_text(args):
    return args if isinstance(args, str) else json.dumps(args)


def _json_object(args):
    """The arguments as a dict, or None if they are broken."""
    with suppress(ValueError):
        return json.loads(_json_text(args))
    return None


def _walk(value):
    """Every dict in a JSON value."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _walk(child)


class Dialect:
    """One provider's wire format."""

    tool_name = r"[a-zA-Z0-9_-]{1,64}"
    results_first = True  # nothing may come between calls and their results
    wrong_key = ("Incorrect API key provided.", 401)
    streams = False

    def key(self, headers):
        return headers.get("Authorization", "").removeprefix("Bearer ")

    def model_of(self, request):
        return request.body.get("model")

    def caches(self, request):
        return True

    def check(self, request):
        """Raise `Refusal` if the request breaks a rule that only this provider has."""


class OpenAI(Dialect):
    model = "gpt-5.4"

    def env(self, url):
        return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY}

    def error(self, status, message):
        code = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}.get(status)
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}


class Responses(OpenAI):
    path = "/v1/responses"
    prompt = ("tools", "instructions", "input")
    results_first = False

    def check(self, request):
        body = request.body
        items = [] if isinstance(body["input"], str) else body["input"]
        images = [
            part for item in items if "role" in item for part in _content(item["content"]) if part.kind == "image"
        ]
        if "computer" in request.tools and len(images) > 1:
            raise Refusal("Computer tool cannot use multiple image inputs.")
        for item in items:
            if body.get("store") is False and item.get("type") == "reasoning" and not item.get("encrypted_content"):
                raise Refusal(f"Item {item['id']!r} not found. Items are not persisted when `store` is false.", 404)

    def tools(self, body):
        for tool in body.get("tools", []):
            yield ((tool["name"], tool.get("parameters")) if tool["type"] == "function" else (tool["type"], None))

    def parts(self, body):
        items = body["input"]
        for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
            kind = item.get("type", "message")
            if kind in ("function_call", "computer_call"):
                yield Part("call", call=item["call_id"])
            elif kind == "function_call_output":
                yield from _result(item["call_id"], item["output"])
            elif kind == "computer_call_output":
                yield from _result(item["call_id"], [item["output"]])
            elif item.get("role") == "user":
                yield from _content(item["content"])
            elif item.get("role") not in ("system", "developer"):
                yield Part("said")

    def text(self, text, number):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        return {
            "type": "message",
            "id": f"msg_{number}",
            "role": "assistant",
            "status": "completed",
            "content": content,
        }

    def call(self, name, args, number):
        ids = {"id": f"fc_{number}", "call_id": f"call_{number}"}
        return {"type": "function_call", **ids, "name": name, "arguments": _json_text(args)}

    def reply(self, request, items, number):
        usage = request.usage
        stopped = "content_filter" if request.filtered else "max_output_tokens" if request.cut else None
        if "reasoning.encrypted_content" not in request.body.get("include", ()):
            items = [{key: item[key] for key in item if key != "encrypted_content"} for item in items]
        return {
            "id": f"resp_{number}",
            "object": "response",
            "created_at": 1_800_000_000,
            "model": request.body["model"],
            "status": "incomplete" if stopped else "completed",
            "incomplete_details": {"reason": stopped} if stopped else None,
            "output": items,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": request.body.get("tools", []),
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": 0},
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": usage.input + usage.output,
            },
        }


class Chat(OpenAI):
    path = "/v1/chat/completions"
    prompt = ("tools", "messages")

    def check(self, request):
        if len(request.tools) > 128:
            raise Refusal("Invalid 'tools': array too long. Expected an array with maximum length 128.")
        if request.tools and request.body.get("reasoning_effort", "none") != "none":
            raise Refusal("Function tools with reasoning_effort are not supported in /v1/chat/completions.")

    def tools(self, body):
        return [(tool["function"]["name"], tool["function"].get("parameters")) for tool in body.get("tools", [])]

    def parts(self, body):
        for message in body["messages"]:
            if message["role"] == "assistant":
                yield Part("said")
                yield from (Part("call", call=call["id"]) for call in message.get("tool_calls") or [])
            elif message["role"] == "tool":
                result, *images = _result(message["tool_call_id"], message["content"])
                if images:
                    raise Refusal("Image URLs are only allowed for messages with role 'user'.")
                yield result
            elif message["role"] == "user":
                yield from _content(message["content"])

    def text(self, text, number):
        return {"content": text}

    def call(self, name, args, number):
        function = {"name": name, "arguments": _json_text(args)}
        return {"tool_calls": [{"id": f"call_{number}", "type": "function", "function": function}]}

    def reply(self, request, items, number):
        message, usage = {"role": "assistant", "content": None}, request.usage
        for item in items:
            message |= {key: message[key] + value if message.get(key) else value for key, value in item.items()}
        finish = "length" if request.cut else "tool_calls" if "tool_calls" in message else "stop"
        return {
            "id": f"chatcmpl-{number}",
            "object": "chat.completion",
            "created": 1_800_000_000,
            "model": request.body["model"],
            "choices": [
                {"index": 0, "message": message, "finish_reason": "content_filter" if request.filtered else finish}
            ],
            "usage": {
                "prompt_tokens": usage.input,
                "prompt_tokens_details": {"cached_tokens": usage.cached},
                "completion_tokens": usage.output,
                "total_tokens": usage.input + usage.output,
            },
        }


class Anthropic(Dialect):
    model = "claude-sonnet-5-6"
    path = "/v1/messages"
    prompt = ("tools", "system", "messages")
    wrong_key = ("invalid x-api-key", 401)
    streams = True

    def __init__(self):
        self._tools_by_signature = {}  # the tools that each thinking block was written under

    def check(self, request):
        if len(request.raw) > 32_000_000:
            raise Refusal("Request exceeds the maximum size.", 413)
        tools = _billable(request.body.get("tools"))
        for block in _walk(request.body["messages"]):
            if block.get("type") == "thinking" and self._tools_by_signature.get(block["signature"], tools) != tools:
                raise Refusal(
                    "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
                )

    def env(self, url):
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}

    def key(self, headers):
        return headers.get("x-api-key") or super().key(headers)

    def caches(self, request):
        return any("cache_control" in node for node in _walk(request.body))

    def error(self, status, message):
        kinds = {
            401: "authentication",
            403: "permission",
            404: "not_found",
            429: "rate_limit",
            529: "overloaded",
        }
        kind = kinds.get(status, "api" if status >= 500 else "invalid_request")
        return {"type": "error", "error": {"type": f"{kind}_error", "message": message}}

    def tools(self, body):
        return [(tool.get("name") or tool["type"], tool.get("input_schema")) for tool in body.get("tools", [])]

    def parts(self, body):
        for message in body["messages"]:
            if not message["content"]:
                raise Refusal("messages: all messages must have non-empty content")
            for block in _blocks(message["content"]):
                inner = block.get("content")
                for each in [block, *(inner if isinstance(inner, list) else [])]:
                    if each["type"] == "text" and not each["text"].strip():
                        raise Refusal("messages: text content blocks must contain non-whitespace text")
                    if block.get("is_error") and each is not block and each["type"] != "text":
                        raise Refusal("tool_result: all content must be type `text` if `is_error` is true")
                if block["type"] == "tool_use":
                    yield Part("call", call=block["id"])
                elif block["type"] == "tool_result":
                    yield from _result(block["tool_use_id"], inner)
                elif message["role"] == "assistant":
                    yield Part("said")
                elif message["role"] == "user":
                    yield from _content([block])

    def text(self, text, number):
        return {"type": "text", "text": text}

    def call(self, name, args, number):
        return {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": args}

    def reply(self, request, items, number):
        usage = request.usage
        calls = [block for block in items if block["type"] == "tool_use"]
        for block in items:
            if block["type"] == "thinking":
                self._tools_by_signature[block["signature"]] = _billable(request.body.get("tools"))
        # Broken arguments reach a client only when the reply is cut short in the middle of them.
        cut = request.cut or any(_json_object(call["input"]) is None for call in calls)
        written = usage.input - usage.cached if self.caches(request) else 0
        message = {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": [b | {"input": _json_object(b["input"]) or {}} if b in calls else b for b in items],
            "stop_reason": "max_tokens" if cut else "tool_use" if calls else "end_turn",
            "stop_sequence": None,
            "usage": {
                "input_tokens": usage.input - usage.cached - written,
                "cache_read_input_tokens": usage.cached,
                "cache_creation_input_tokens": written,
                "output_tokens": usage.output,
            },
        }
        if request.filtered:
            details = {"type": "refusal", "category": "cyber", "explanation": "This breaks the usage policy."}
            message |= {"stop_reason": "refusal", "stop_details": details}
        if not request.body.get("stream"):
            return message
        events = self.events(message, items)
        return "".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in events)

    def events(self, message, blocks):
        empty = {
            "content": [],
            "stop_reason": None,
            "stop_details": None,
            "usage": message["usage"] | {"output_tokens": 1},
        }
        yield "message_start", {"message": message | empty}
        for index, block in enumerate(blocks):
            if block["type"] == "tool_use":
                start, text = {"input": {}}, _json_text(block["input"])
                deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in (text[:5], text[5:])]
            else:
                start = {key: "" for key in ("text", "thinking", "signature") if key in block}
                deltas = [{"type": f"{key}_delta", key: block[key]} for key in start]
            yield "content_block_start", {"index": index, "content_block": block | start}
            yield from (("content_block_delta", {"index": index, "delta": delta}) for delta in deltas)
            yield "content_block_stop", {"index": index}
        delta = {"stop_reason": message["stop_reason"], "stop_details": message.get("stop_details")}
        yield "message_delta", {"delta": delta, "usage": message["usage"]}
        yield "message_stop", {}


class Google(Dialect):
    model = "gemini-3.8-flash"
    path = r"/v1(?:beta)?/models/([^:]+):generateContent"
    prompt = ("tools", "systemInstruction", "contents")
    tool_name = r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}"
    results_first = False
    wrong_key = ("API key not valid. Please pass a valid API key.", 400)  # Gemini does not use 401 for this

    def check(self, request):
        if len(request.tools) > 512:
            raise Refusal("At most 512 function declarations can be specified.")

    def env(self, url):
        return {"GOOGLE_GEMINI_BASE_URL": url, "GOOGLE_API_KEY": KEY}

    def key(self, headers):
        return headers.get("x-goog-api-key")

    def model_of(self, request):
        return re.match(self.path, request.path)[1]

    def error(self, status, message):
        names = {
            401: "UNAUTHENTICATED",
            403: "PERMISSION_DENIED",
            404: "NOT_FOUND",
            429: "RESOURCE_EXHAUSTED",
        }
        name = names.get(status, "UNAVAILABLE" if status >= 500 else "INVALID_ARGUMENT")
        error = {"code": status, "message": message, "status": name}
        if message == self.wrong_key[0]:
            error["details"] = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}]
        return {"error": error}

    def tools(self, body):
        for tool in body.get("tools", []):
            yield from ((name, None) for name in tool if name != "functionDeclarations")
            for function in tool.get("functionDeclarations", []):
                keys = ("parametersJsonSchema", "parameters_json_schema", "parameters")
                yield function["name"], next((function[key] for key in keys if key in function), None)

    def parts(self, body):
        # A call's id is optional here, so calls and results pair by name.
        for content in body["contents"]:
            for part in content["parts"]:
                if call := part.get("functionCall"):
                    yield Part("call", call=call["name"])
                elif result := part.get("functionResponse"):
                    values = list(result["response"].values())
                    plain = len(values) == 1 and isinstance(values[0], str)
                    text = values[0] if plain else json.dumps(result["response"], ensure_ascii=False)
                    yield Part("result", text if values else "", result["name"])
                    yield from (Part("image") for _ in result.get("parts", []))
                elif content.get("role") == "model":
                    yield Part("said")
                else:
                    yield Part("text", part["text"]) if "text" in part else Part("image")

    def text(self, text, number):
        return {"text": text}

    def call(self, name, args, number):
        return {"functionCall": {"id": f"call_{number}", "name": name, "args": _json_object(args)}}

    def reply(self, request, items, number):
        usage = request.usage
        candidate = {"index": 0, "content": {"role": "model", "parts": items}, "finishReason": "STOP"}
        if request.cut:
            candidate["finishReason"] = "MAX_TOKENS"
        if request.filtered:
            candidate["finishReason"] = "PROHIBITED_CONTENT"
        if any(item.get("functionCall", {}).get("args", {}) is None for item in items):
            candidate = {"index": 0, "content": {}, "finishReason": "MALFORMED_FUNCTION_CALL"}
        return {
            "responseId": f"response-{number}",
            "modelVersion": self.model_of(request),
            "candidates": [candidate],
            "usageMetadata": {
                "promptTokenCount": usage.input,
                "cachedContentTokenCount": usage.cached,
                "candidatesTokenCount": usage.output,
                "totalTokenCount": usage.input + usage.output,
            },
        }


def _check_tools(tools, pattern):
    """Every stand-in applies the rules for schemas of all the providers, since webhand sends them all one form."""
    names = [name for name, _ in tools]
    for name, schema in tools:
        if not re.fullmatch(pattern, name):
            raise Refusal(f"Tool name {name!r} does not match the pattern {pattern}.")
        if names.count(name) > 1:
            raise Refusal(f"Tool names must be unique: {name!r}.")
        if schema is not None and schema.get("type") not in ("object", "OBJECT"):
            raise Refusal(f"Invalid schema for {name!r}: its type must be 'object'.")
        if (schema or {}).keys() & {"oneOf", "anyOf", "allOf", "enum", "not"}:
            raise Refusal(f"Invalid schema for {name!r}: no oneOf, anyOf, allOf, enum or not at the top level.")
        for key in (schema or {}).get("properties", ()):
            if not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key):
                raise Refusal(f"Invalid schema for {name!r}: the property key {key!r} does not match the pattern.")
        for node in _walk(schema):
            if node.get("type") == "array" and not isinstance(node.get("items"), dict):
                raise Refusal(f"Invalid schema for {name!r}: array schema missing items.")
            if isinstance(node.get("$ref"), str) and not _resolves(node["$ref"], schema):
                raise Refusal(f"Invalid schema for {name!r}: reference {node['$ref']!r} leads nowhere.")


def _resolves(reference, schema):
    root, *steps = reference.split("/")
    try:
        for step in steps:
            schema = schema[int(step) if isinstance(schema, list) else step]
    except (LookupError, TypeError, ValueError):
        return False
    return root == "#"


def _check_pairs(parts, results_first):
    waiting, users_turn = [], False
    for part in parts:
        from_model = part.kind in ("said", "call")
        if waiting and ((from_model and users_turn) or (part.kind == "text" and results_first)):
            break
        users_turn = not from_model
        if part.kind == "call":
            waiting.append(part.call)
        elif part.kind == "result":
            if part.call not in waiting:
                raise Refusal(f"No tool call found for the result {part.call!r}.")
            waiting.remove(part.call)
    if waiting:
        raise Refusal(f"No result directly follows the tool call {waiting[0]!r}.")


def _billable(value):
    """A prompt as text, without cache markers, and with about 1,000 tokens in place of each image."""
    if isinstance(value, dict):
        markers = ("cache_control", "prompt_cache_breakpoint")
        return "".join(f"{key}:{_billable(item)}" for key, item in value.items() if key not in markers)
    if isinstance(value, list):
        return "".join(map(_billable, value))
    if re.match(r"data:image/|iVBORw0KGgo|[/_]9j[/_]", str(value)):
        return hashlib.sha256(value.encode()).hexdigest() * 64
    return f"{value} "


class Provider:
    """A provider's API on a loopback port, for the length of a `with` block.

    Attributes:
        model: The name to give pydantic-ai.
        models: The names, without a prefix, that exist here. Add to it to use another.
        env: The variables that point the SDK here, with the key.
        requests: All that arrived. One that was refused has a `.refusal`, and used no script entry.
    """

    def __init__(self, kind, script):
        self._dialect = dict(zip(KINDS, (Responses, Chat, Anthropic, Google), strict=True))[kind]()
        self.kind = kind
        self.model = f"{kind}:{self._dialect.model}"
        self.models = {self._dialect.model}
        self.requests = []
        self._script = itertools.repeat(script) if callable(script) else iter(script)
        self._numbers = itertools.count(1)
        self._previous = ""
        self._errors = []
        self._closed = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = self._dialect.env(self.url)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def answer(self, request):
        """The status, headers and body to send, or None to close the connection."""
        try:
            self._accept(request)
            return self._play(request)
        except Refusal as refusal:
            request.refusal = str(refusal)
            return refusal.status, {}, self._dialect.error(refusal.status, request.refusal)
        except BaseException as error:  # noqa: BLE001 (raised again in the test's own thread)
            self._errors.append(error)
            return 400, {}, self._dialect.error(400, f"The stand-in failed: {error!r}")

    def _accept(self, request):
        dialect = self._dialect
        try:
            if not re.fullmatch(dialect.path, request.path):
                raise Refusal(f"The stand-in does not serve {request.path}.", 404)
            tools = list(dialect.tools(request.body))
            request.tools = [name for name, _ in tools]
            request.parts = list(dialect.parts(request.body))
        finally:
            self.requests.append(request)  # only now, since a test may be watching the list
        if dialect.key(request.headers) != KEY:
            raise Refusal(*dialect.wrong_key)
        if dialect.model_of(request) not in self.models:
            raise Refusal(f"The model {dialect.model_of(request)!r} does not exist.", 404)
        if request.body.get("stream") and not dialect.streams:
            raise Refusal("This stand-in does not stream.")
        _check_tools(tools, dialect.tool_name)
        dialect.check(request)
        _check_pairs(request.parts, dialect.results_first)
        ids = [part.call for part in request.parts if part.kind == "call"]
        if self.kind == "anthropic" and len(set(ids)) < len(ids):
            raise Refusal("`tool_use` ids must be unique")

    def _play(self, request):
        dialect, entry = self._dialect, next(self._script, None)
        if entry is None:
            raise Refusal(f"The script has no entry for request {len(self.requests)}.")
        if callable(entry):
            entry = entry(request)
        if isinstance(entry, Hang):
            self._closed.wait()
        if isinstance(entry, Hang | Drop):
            return None
        if isinstance(entry, Fail):
            default = dialect.error(entry.status, f"Scripted failure {entry.status}.")
            return entry.status, entry.headers or {}, default if entry.body is None else entry.body
        items, request.cut, request.filtered = [], isinstance(entry, Cut), isinstance(entry, Filtered)
        for each in entry if isinstance(entry, list) else [entry]:
            if isinstance(each, Raw):
                items += each.items
            elif isinstance(each, str):
                items.append(dialect.text(each, next(self._numbers)))
            else:
                items.append(dialect.call(*each, next(self._numbers)))
        request.usage = self._usage(request, items)
        headers = {"Content-Type": "text/event-stream"} if request.body.get("stream") else {}
        return 200, headers, dialect.reply(request, items, next(self._numbers))

    def _usage(self, request, items):
        prompt = _billable([request.body.get(key) for key in self._dialect.prompt])
        shared = os.path.commonprefix([self._previous, prompt])
        self._previous = prompt
        cached = len(shared) // 4 if self._dialect.caches(request) else 0
        return Usage(len(prompt) // 4, cached, len(_billable(items)) // 4 + 1)


@contextmanager
def serving(kind, script):
    """A `Provider`, with the environment pointing its SDK at it."""
    with Provider(kind, script) as provider, patch.dict(os.environ, provider.env):
        yield provider


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(self.path.partition("?")[0], self.headers, raw, json.loads(raw))
        if answer := self.server.provider.answer(request):
            status, headers, body = answer
            data = _json_text(body).encode()
            with suppress(ConnectionError):  # the client may have been cancelled
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", **headers}.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", len(data))
                self.end_headers()
                self.wfile.write(data)

    def log_message(self, *args):
        pass
