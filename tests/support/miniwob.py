"""MiniWoB++, from its PyPI package: small tasks, each of which gives its own reward."""

from contextlib import asynccontextmanager
from functools import cache

from tests.support.fetch import pypi
from tests.support.site import Reply, Site
from tests.support.tasks import Folder, Task

# Starts the seeded episode with no time limit to speak of, and hides the score board. The reward goes to the
# server, which keeps the first: to load the page again is no second try.
START = """
<style>#reward-display, #click-canvas, #sync-task-cover { display: none !important }</style>
<script>
addEventListener("load", () => {
  const end = core.endEpisode;
  core.endEpisode = (...reasons) => {
    end(...reasons);
    const report = new XMLHttpRequest();
    report.open("POST", "/reward", false);
    report.send(WOB_RAW_REWARD_GLOBAL);
  };
  Math.seedrandom(SEED);
  core.EPISODE_MAX_TIME = 3600000;
  core.startEpisodeReal();
});
</script>
"""


@cache
def _pages():
    return pypi("miniwob==1.1.0") / "miniwob" / "html"


def names():
    return sorted(page.stem for page in (_pages() / "miniwob").glob("*.html"))


def episode(name, seed):
    """The setting for one task and seed. Only the full raw reward counts."""

    @asynccontextmanager
    async def setting(browser, folder):
        path = f"/miniwob/{name}.html"
        html = (_pages() / path[1:]).read_text(encoding="utf-8") + START.replace("SEED", str(seed))
        with Site() as site:
            site.routes = Folder(_pages())
            site[path], site["/reward"] = Reply(html), Reply(status=204)

            async def judge(ending):
                return [float(report.body) for report in site.seen("/reward") if report.body][:1] == [1]

            page = await browser.tab()
            await page.goto(site.url + path, wait_until="load")
            text = await page.evaluate("core.getUtterance()")
            yield Task(text["utterance"] if isinstance(text, dict) else text, site.url + path, judge)

    return setting
