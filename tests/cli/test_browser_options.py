"""Every option of `Browser` can be set by a flag, and in an agent's file."""

import base64

import pytest

from tests.cli.test_run import webhand
from tests.support.site import Reply
from webhand.agent.definition import read_definition
from webhand.browser.options import BrowserOptions
from webhand.cli.shell_words import read_command, shared
from webhand.errors import UsageError

FLAGS = """--headed --executable chromium --browser-args=--mute-audio --profile profile --state login.json --debug-port
  --cdp-url ws://host --cdp-headers Authorization=file:key.txt --proxy env:PROXY --allow a.example --mobile
  --allow-resources b.example --insecure-hosts a.example --extensions extension --downloads got --viewport 600x400
  --device-scale 1.5 --user-agent Robot --locale de-DE --timezone UTC --geolocation=-33.9,151 --permissions camera
  --color-scheme dark --headers X-Version=1.50 --headers X-Key=file:key.txt --http-credentials a.example=env:LOGIN"""
FILE = """[browser]
headless = false
executable = "chromium"
args = ["--mute-audio"]
profile = "profile"
state = "login.json"
debug_port = true
cdp_url = "ws://host"
cdp_headers = { Authorization = { file = "key.txt" } }
proxy = { env = "PROXY" }
allowed_domains = "a.example"
allowed_resources = "b.example"
insecure_hosts = "a.example"
extensions = ["extension"]
downloads = "got"
viewport = [600, 400]
device_scale = 1.5
user_agent = "Robot"
locale = "de-DE"
timezone = "UTC"
mobile = true
geolocation = [-33.9, 151]
permissions = ["camera"]
color_scheme = "dark"
headers = { X-Version = 1.50, X-Key = { file = "key.txt" } }
http_credentials = { env = "LOGIN", domains = "a.example" }
"""


@pytest.fixture(autouse=True)
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOGIN", "me:hunter2:x")
    monkeypatch.setenv("PROXY", "http://me:hunter2@proxy.example:1")
    (tmp_path / "key.txt").write_text("hunter2\n")


def from_flags(flags):
    return shared(read_command(["goto", *flags.split()]).options).definition().browser


def from_file(tmp_path, text):
    (tmp_path / "agent.toml").write_text(text)
    return read_definition(tmp_path / "agent.toml").browser


def test_flags_and_a_file_give_the_same_value_for_every_option(tmp_path):
    definition = from_flags(FLAGS)
    options = definition.arguments()
    assert options == from_file(tmp_path, FILE).arguments() and options.keys() == BrowserOptions.__optional_keys__
    assert options["http_credentials"] == {"a.example": ("me", "hunter2:x")}
    assert options["headers"] == {"X-Version": "1.50", "X-Key": "hunter2"}
    assert "hunter2" not in definition.model_dump_json()


def test_a_flag_replaces_one_option_of_the_file_and_keeps_the_others(tmp_path):
    text = '[browser]\nlocale = "fr"\nviewport = "window"\n'
    from_file(tmp_path, text + 'headers = { "a.example" = { X = { file = "key.txt" } }, "*" = { DNT = 1 } }')
    options = from_flags("--agent agent.toml --locale de").arguments()
    assert (options["locale"], options["viewport"]) == ("de", None)
    assert options["headers"] == {"a.example": {"X": "hunter2"}, "*": {"DNT": "1"}}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--http-credentials me:hunter2", "never an argument"),
        ("--http-credentials a.example=me:hunter2", "never an argument"),
        ("--proxy http://me:hunter2@host", "never an argument"),
        ("--headers Authorization=hunter2", "never an argument"),
        ("--headers hunter2", "NAME=VALUE"),
        ("--http-credentials file:key.txt", "must hold user:password"),
        ("--http-credentials env:ABSENT", "ABSENT is not set"),
        ("--http-credentials env:LOGIN --http-credentials a.example=env:LOGIN", "each must name its site"),
        ("--viewport big", "WIDTHxHEIGHT"),
        ("--geolocation 1,2,3", "LATITUDE,LONGITUDE"),
    ],
)
def test_a_bad_flag_is_explained_without_its_password(flags, words):
    with pytest.raises(UsageError, match=words) as caught:
        from_flags(flags).arguments()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("value", ['["me", "hunter2"]', '"me:hunter2"', '{ user = "me", password = "hunter2" }'])
def test_a_password_written_in_the_file_is_refused(tmp_path, value):
    with pytest.raises(UsageError, match=r"browser\.http_credentials: say where user:password is") as caught:
        from_file(tmp_path, f"[browser]\nhttp_credentials = {value}")
    assert "hunter2" not in str(caught.value)


def test_a_command_signs_in_from_the_environment_as_a_phone(site, tmp_path):
    login = f"Basic {base64.b64encode(b'me:hunter2:x').decode()}"
    challenge = Reply("Who are you?", 401, {"WWW-Authenticate": 'Basic realm="x"'})
    site["/"] = lambda request: "Welcome" if request.headers.get("authorization") == login else challenge
    (tmp_path / "flow.py").write_text(f'# webhand-flow 2\ngoto("{site.url}")\nexpect("Welcome")\ndone(text())\n')
    flags = ["--http-credentials", "env:LOGIN", "--mobile", "--geolocation", "-33.9,151", "--browser-args=--mute-audio"]
    out, err, status = webhand("replay", "flow.py", *flags)
    assert status == 0 and "Welcome" in out and "hunter2" not in out + err, err
    assert "Mobile" in site.seen("/")[-1].headers["user-agent"]
