from tests.support.site import Reply
from tests.support.turns import DONE, click, fill
from webhand import Agent, Browser, Reason, tool
from webhand.testing import ScriptedModel

FORM = "<form method=post action=/send><input name=who aria-label=Who><button>Send</button></form>"
SEND = """fill('textbox "Who"', variables["who"])\nclick('button "Send"')\nexpect("Thanks")"""


async def test_map_records_once_and_replays_the_rest_each_in_its_own_context_from_one_login(site, tmp_path):
    site["/send"] = lambda request: Reply("<h1>Thanks</h1>", headers={"Set-Cookie": f"last={request.form['who']}"})
    login = {"name": "session", "value": "abc", "domain": "127.0.0.1", "path": "/"}
    model = ScriptedModel(fill("Who", "%who%"), click("Send"), DONE, ("save_flow", {"code": SEND}))
    agent = Agent(model, browser=Browser(state={"cookies": [login], "origins": []}))
    rows = [{"who": f"n{number}"} for number in range(6)] + [{"whom": "typo"}]

    results = await agent.map("Send %who%.", rows, url=site.page(FORM), flow=tmp_path / "flow.py", concurrency=3)

    assert [result.success for result in results] == [True] * 6 + [False] and "variable who" in results[-1].error
    assert len(model.requests) == 4 and results[4].steps[0].calls[0].args["value"] == "n4"
    sent = sorted((one.form["who"], one.headers["cookie"]) for one in site.seen("/send"))
    assert sent == [(f"n{number}", "session=abc") for number in range(6)]


async def test_stop_ends_a_map_and_every_input_gets_a_result(browser):
    @tool
    async def halt() -> str:
        """Stop."""
        agent.stop()
        return "Stopping."

    agent = Agent(ScriptedModel(DONE, ("halt", {}), ("wait", {"seconds": 30})), tools=[halt], browser=browser)
    results = await agent.map("Go.", [{}] * 4, concurrency=1)
    assert [result.reason for result in results] == [Reason.DONE, *[Reason.STOPPED] * 3]


async def test_an_input_that_lacks_a_variable_of_the_task_is_not_run():
    model = ScriptedModel(DONE)
    lacking, whole = await Agent(model).map("Send %who%.", [{"whom": "typo"}, {"who": "Ada"}])
    assert whole.success and "variable who" in lacking.error
    assert [request.text for request in model.requests] == ["Task: Send Ada."]
