"""The real engine, with a model that is too small to be useful but quick to load."""

import asyncio
import os
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from huggingface_hub import constants, snapshot_download
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from tests.support.site import Reply
from webhand import Agent
from webhand.errors import ModelError, SetupError, TooLongError
from webhand.models.local import LocalModel
from webhand.models.local import process as engine
from webhand.models.local.weights import Weights

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENDLESS = "Write a very long story."

pytestmark = pytest.mark.timeout(600)  # the first run downloads 270 MB


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, cache):
    monkeypatch.setattr("webhand.models.local.weights.user_cache_path", lambda name: cache)
    for pool in ("RAYON", "CANDLE"):  # the engine's threads spin for each other, which crawls on a busy machine
        monkeypatch.setenv(f"{pool}_NUM_THREADS", "1")


def workers(parent=None):
    children = psutil.Process(parent).children()
    return [child for child in children if child.status() != "zombie" and "worker.py" in " ".join(child.cmdline())]


async def worker(job, parent=None):
    while not (found := [child for child in workers(parent) if job in child.cmdline()]):
        await asyncio.sleep(0.01)
    return found[0]


def ask(model, text="Hello", tools=(), **settings):
    return model_request(
        model,
        [ModelRequest.user_text_prompt(text)],
        model_settings={"max_tokens": 3} | settings,
        model_request_parameters=ModelRequestParameters(function_tools=list(tools)),
    )


async def test_an_interrupted_or_stalled_first_start_does_no_harm(capfd, monkeypatch):
    kept = Weights.named(TINY).kept
    monkeypatch.setattr(engine, "_STALL_TIMEOUT", 1)

    async def quantising():
        draft = kept.with_name(f"{kept.name}.partial")
        while not draft.is_dir() or (draft / "left over").exists():
            await asyncio.sleep(0.01)
        (draft / "left over").touch()
        return workers()[0]

    async with LocalModel(TINY) as model:
        first = asyncio.create_task(ask(model))
        await quantising()
        first.cancel()
        await asyncio.wait([first])
        assert not workers() and not kept.exists()

        second = asyncio.create_task(ask(model))
        (await quantising()).suspend()
        assert (await second).text
    assert not workers() and not (kept / "left over").exists()
    assert "INFO" not in (said := capfd.readouterr()).err and "Quantising" in said.err and not said.out

    monkeypatch.setattr("huggingface_hub.snapshot_download", None)  # a second start needs no network
    async with LocalModel(TINY) as model:
        assert (await ask(model)).text
    assert capfd.readouterr() == ("", "")


async def test_requests_queue_for_one_engine_and_report_their_tokens():
    async with LocalModel(TINY) as one, LocalModel(TINY) as two:
        short, long = await asyncio.gather(ask(one), ask(two, "Hello " * 20))
        assert len(workers()) == 1
        assert long.usage.input_tokens > short.usage.input_tokens > 0 and 0 < short.usage.output_tokens <= 3
        assert short.provider_name == "local"

        with pytest.raises(TooLongError, match="8,192 tokens"):
            await ask(one, "word " * 9000)
        tool = ToolDefinition(name="answer", parameters_json_schema={"type": "object", "properties": {}})
        with pytest.raises(ModelError, match="did not finish its answer in 3 tokens"):
            await ask(one, tools=[tool])

        with pytest.raises(ModelError, match="its process ended"):
            await asyncio.gather(ask(one, ENDLESS, max_tokens=2000), kill("serve"))
        assert (await ask(one)).text


async def kill(job):
    (await worker(job)).kill()


async def test_stop_ends_the_run_and_the_process(browser):
    agent = Agent(f"local:{TINY}", browser=browser)
    run = asyncio.create_task(agent.run(ENDLESS))
    (await worker("serve")).suspend()  # so that no answer can come
    agent.stop()
    assert (await asyncio.wait_for(run, 30)).reason.name == "STOPPED"
    assert not workers()


async def test_the_engine_holds_an_agents_reply_to_the_schema(browser, site):
    url = site.page("<a href=/next>Next</a><p><input aria-label=Age type=number><p><button>Save</button>")
    agent = Agent(f"local:{TINY}", browser=browser, max_steps=1, only=["click"])
    call = (await agent.run("Click Next.", url=url)).steps[0].calls[0]
    assert call.name in ("click", "done") and "Wrong argument" not in call.result.text


async def test_the_engine_ends_with_a_program_that_is_killed():
    async with LocalModel(TINY) as model:
        await ask(model)
    code = f"""import asyncio, pathlib
from webhand.models.local import weights
from webhand.models.local import process as engine
made = engine.EngineProcess(weights.Weights({TINY!r}, pathlib.Path({str(Weights.named(TINY).kept)!r})))
asyncio.run(made.generate(dict(messages=[dict(role="user", content={ENDLESS!r})], max_tokens=5000)))
input()"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as program:
        child = await worker("serve", program.pid)
        program.kill()
    assert not psutil.wait_procs([child], 60)[1] or child.status() == "zombie"


@pytest.mark.parametrize(
    ("lacking", "fake"),
    [
        ("memory", ("psutil.virtual_memory", lambda: SimpleNamespace(available=10**6))),
        ("disk", ("shutil.disk_usage", lambda path: SimpleNamespace(free=10**6))),
    ],
)
def test_too_little_room_is_said_before_any_download(monkeypatch, tmp_path, lacking, fake):
    monkeypatch.setattr("webhand.models.local.weights.user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(*fake)
    with pytest.raises(SetupError, match=rf"^\S+ needs 0\.\d GB of {lacking}.*0\.0 GB is free"):
        LocalModel(TINY)
    assert not list(tmp_path.rglob("*.safetensors"))


async def test_a_folder_must_hold_a_model(tmp_path):
    with pytest.raises(SetupError, match=r"needs config\.json"):
        LocalModel(str(tmp_path))
    source = snapshot_download(TINY, allow_patterns=["config.json"])
    (tmp_path / "config.json").symlink_to(f"{source}/config.json")
    (tmp_path / "model.safetensors").write_text("not weights")
    with pytest.raises(SetupError, match=r"^Could not quantise [^\n]+$"):
        await ask(LocalModel(str(tmp_path)))
    assert not workers()


@pytest.mark.parametrize(
    ("before", "name", "status", "said"),
    [
        ("", "nobody/nothing", 404, "neither a folder nor a model"),
        ("", "./no/such/folder", 404, "neither a folder nor a model"),
        ("", "nobody/nothing", 400, "cannot be reached"),
        ("sys.modules['mistralrs'] = None", TINY, 404, "pip install '.[local]'"),
    ],
)
def test_a_wrong_set_up_is_one_line(site, tmp_path, before, name, status, said):
    for path in ("", "/revision/main"):
        site[f"/api/models/nobody/nothing{path}"] = Reply("", status)
    code = f"""import sys
{before}
from webhand.errors import SetupError
try:
    from webhand.models.local import LocalModel
    LocalModel({name!r})
except SetupError as error:
    sys.exit(error)"""
    environment = os.environ | {"HF_ENDPOINT": site.url, "HF_HOME": str(tmp_path)}
    errors = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True).stderr
    assert said in errors and errors.count("\n") == 1
