"""The pages that every system is measured on, and a model that answers at once, both on loopback."""

import json
import re
import threading
import time
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

DOCS = "/usr/share/doc/python3.11/html"  # Debian's python3.11-doc
FIELDS = [
    "First name", "Last name", "Email", "Phone", "Company", "Department",
    "Street", "City", "Region", "Postcode", "Country", "Reference",
]  # fmt: skip
# Ten replies: eight that fill the twelve fields, one that sends the form, and one that ends the run.
TURNS = [FIELDS[0:2], FIELDS[2:4], FIELDS[4:6], FIELDS[6:8], *([name] for name in FIELDS[8:])]

FORM = f"""<!doctype html><title>Register</title><h1>Register</h1><form method=post action=/sent>
{"".join(f'<p><label>{name} <input name="{name}" placeholder="{name}"></label></p>' for name in FIELDS)}
<button>Submit</button></form>
<button onclick="count.textContent = `Clicked ${{++count.dataset.n}} times`">Count</button><p id=count data-n=0></p>"""

FLOW = "".join(f"""fill('textbox "{name}"', variables["field{n}"])\n""" for n, name in enumerate(FIELDS))
FLOW += """click('button "Submit"')\nexpect("You are registered")\n"""


@cache
def table(rows):
    row = '<tr><td>{0}<td><a href="/order/{0}">Order {0}</a><td>Customer {1}<td>€{2}.50<td><button>Refund</button>'
    body = "".join(row.format(n, n * 7 % 1000, n % 90) for n in range(rows))
    return f"<!doctype html><meta charset=utf-8><title>Orders</title><h1>Orders</h1><table>{body}</table>"


class Server(ThreadingHTTPServer):
    """`sent` holds the forms received, and `requests` each model request with the time that it came."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=DOCS))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sent, self.requests = [], []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, address):
        pass  # a browser that closes drops its connections


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        if self.path == "/form":
            self.answer(FORM)
        elif self.path.startswith("/table/"):
            self.answer(table(int(self.path.rpartition("/")[2])))
        else:
            super().do_GET()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if self.path == "/sent":
            self.server.sent.append(dict(parse_qsl(body)))
            return self.answer("<!doctype html><title>Thank you</title><h1>Thank you</h1><p>You are registered.")
        request = json.loads(body)
        self.server.requests.append((time.perf_counter(), request))
        message = as_webhand(request) if "tools" in request else as_browser_use(request)
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": 20, "total_tokens": len(body) // 4 + 20}
        reply = {"id": "1", "object": "chat.completion", "created": 1, "model": request["model"]}
        self.answer(json.dumps({**reply, "choices": [choice], "usage": usage}), "application/json")

    def answer(self, text, kind="text/html; charset=utf-8"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


def value_of(field, person):
    return f"{field} of {person}"


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def as_webhand(request):
    text = "\n".join(map(text_of, request["messages"]))
    step = sum(message["role"] == "assistant" for message in request["messages"])
    person = re.search(r"person-\d+", text)[0]

    def ref(name):
        return re.search(rf'\[(e\d+)\] \w+ "{name}"', text)[1]

    if any(tool["function"]["name"] == "save_flow" for tool in request["tools"]):
        calls = [("save_flow", {"code": FLOW, "unused": ["person"]})]
    elif step < len(TURNS):
        calls = [("fill", {"target": ref(name), "value": value_of(name, person)}) for name in TURNS[step]]
    elif step == len(TURNS):
        calls = [("click", {"target": ref("Submit")})]
    else:
        calls = [("done", {"output": "Registered.", "success": "You are registered" in text})]
    functions = [{"name": name, "arguments": json.dumps(args)} for name, args in calls]
    made = [{"id": f"call_{step}_{n}", "type": "function", "function": one} for n, one in enumerate(functions)]
    return {"content": None, "tool_calls": made}


def as_browser_use(request):
    text = "\n".join(map(text_of, request["messages"][1:]))
    step = int(re.search(r"<step_info>\s*Step\s*(\d+)", text)[1]) - 1
    person = re.search(r"person-\d+", text)[0]
    if step < len(TURNS):
        indexes = [int(re.search(rf"\[(\d+)\]<input[^>]*={name}", text)[1]) for name in TURNS[step]]
        actions = [
            {"input": {"index": index, "text": value_of(name, person)}}
            for index, name in zip(indexes, TURNS[step], strict=True)
        ]
    elif step == len(TURNS):
        actions = [{"click": {"index": int(re.search(r"\[(\d+)\]<button[^>]*>\s*Submit", text)[1])}}]
    else:
        actions = [{"done": {"text": "Registered.", "success": "You are registered" in text}}]
    # It asks for these remarks. They are kept as short as they can be, which favours it.
    remarks = dict.fromkeys(["evaluation_previous_goal", "memory", "next_goal"], "ok")
    asked = json.dumps(request.get("response_format", {}))
    return {"content": json.dumps({**{k: v for k, v in remarks.items() if f'"{k}"' in asked}, "action": actions})}
