"""The library's errors name Python's options. At the command line they should name what can be typed there."""

import re

_WORDS = {
    r"Write Secret\(value.*": "Name its site with --allow SITE, or give it domains in the file of --agent.",
    r"pass args=\['--no-sandbox'\]": 'write args = ["--no-sandbox"] under [browser] in the file of --agent',
    r"set http_credentials": "that takes Browser(http_credentials=...), which only Python has",
    r"^(The flow needs the (var|secret)\w* [^ ]+(, [^ ]+)*\.)$": r"\1 Give it with --\2.",
    r"^(The flow needs the tools? [^ ]+(, [^ ]+)*\.)$": r"\1 Give its file with --tools.",
    r"(^|outside |unless )allowed_domains": r"\1--allow",
    r"\(cdp_url\)": "(--cdp-url)",
    r"^max_steps\b": "--max-steps",
}


def in_flags(message: str) -> str:
    for python, flags in _WORDS.items():
        message = re.sub(python, flags, message)
    return message
