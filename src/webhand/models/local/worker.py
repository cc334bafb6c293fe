"""The child process that does the heavy work: `worker.py JOB ARGUMENTS`, with a line of JSON for each answer.

It is run as a file and imports nothing of webhand, so that it starts at once.
"""

import json
import os
import queue
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_LONGEST_CONTEXT = 16_384  # tokens; each takes memory, and on a CPU more would take many minutes to read
_TEMPLATE_TOKENS = 100  # what a chat template adds


def download(name: str, revision: str, files: list[str]) -> Iterator[Json]:
    """Fetch a model's files into the hub's cache, and answer with their folder."""
    from huggingface_hub import snapshot_download

    yield {"folder": snapshot_download(name, revision=revision, allow_patterns=files)}


def quantise(source: str, kept: str) -> Iterator[Json]:
    """Write a 4-bit copy of the model. `kept` is renamed into place only when it is complete."""
    from filelock import FileLock
    from mistralrs import ModelDType, Runner, Which

    draft = Path(f"{kept}.partial")
    draft.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{kept}.lock"):
        yield {}  # the lock is held, so from now on the parent treats an idle process as stuck
        if not Path(kept).exists():
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            # On a CPU the engine would otherwise widen every weight to 32 bits first, which doubles the peak.
            which: Any = Which.Plain(model_id=source, write_uqff=str(draft / "model.uqff"), dtype=ModelDType.BF16)
            Runner(which, in_situ_quant="Q4K")
            draft.rename(kept)
    yield {}


def serve(kept: str) -> Iterator[Json]:
    """Load the quantised model, and answer each request from standard input."""
    from mistralrs import ChatCompletionRequest, Runner, Which

    which: Any = Which.Plain(model_id=kept, from_uqff=sorted(shard.name for shard in Path(kept).glob("*.uqff")))
    runner = Runner(which, max_seqs=1, prefix_cache_n=4)
    window = min(runner.max_sequence_length() or _LONGEST_CONTEXT, _LONGEST_CONTEXT)
    yield {}
    while request := _requests.get():
        text = "\n".join(message["content"] for message in request["messages"])
        if len(runner.tokenize_text(text, False, False)) + _TEMPLATE_TOKENS + request["max_tokens"] > window:
            yield {"window": window}
            continue
        try:
            reply: Any = runner.send_chat_completion_request(
                ChatCompletionRequest(model="default", enable_thinking=False, **request)
            )
        except ValueError as error:
            yield {"error": str(error)}
            continue
        yield {
            "text": reply.choices[0].message.content or "",
            "input_tokens": reply.usage.prompt_tokens,
            "output_tokens": reply.usage.completion_tokens,
        }


_requests: queue.SimpleQueue[Json] = queue.SimpleQueue()


def _listen() -> None:
    """Queue the requests, and exit when standard input closes, which it does however the parent ends."""
    for line in sys.stdin:
        _requests.put(json.loads(line))
    os._exit(0)


def main(job: str, arguments: str) -> None:
    """Run one job, and print each of its answers as a line of JSON."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the engine logs to standard output
    threading.Thread(target=_listen, daemon=True).start()
    jobs: dict[str, Callable[..., Iterator[Json]]] = {"download": download, "quantise": quantise, "serve": serve}
    try:
        for answer in jobs[job](**json.loads(arguments)):
            print(json.dumps(answer), file=answers, flush=True)
    except BaseException as error:  # noqa: BLE001 - raised again in the parent; a panic in Rust is no Exception
        print(json.dumps({"error": str(error) or type(error).__name__}), file=answers, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
