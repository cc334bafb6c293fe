"""A real DokuWiki with three planted faults, to be diagnosed by someone who has only the `webhand` command.

python -m benchmarks.debugging start    # prints the brief to hand over
python -m benchmarks.debugging causes   # prints what the answer should say
python -m benchmarks.debugging stop
"""

import fcntl
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from cyclopts import App

from benchmarks.suite.application import PASSWORD, USER
from benchmarks.suite.applications.dokuwiki import DokuWiki
from benchmarks.suite.installing import CACHE

STATE = CACHE.parent / "debugging"

BRIEF = """Our office wiki is at {url}. You can log in as {user}, with the password {password}.
Since an update last week, people have reported three problems:

1. "When I edit a page, the Bold and Italic buttons above the text do nothing."
2. "The search box used to suggest pages while I typed. Now it doesn't."
3. "On the Contacts page I used to click a column's heading to sort the table. Now nothing happens."

Find the cause of each, precisely enough for a developer to fix it, and say what your evidence is.
Use only the `webhand` command: `webhand skill` explains it.
Do not read the server's files, and save no change to the wiki.
"""
CAUSES = """\
1. An exception. The site's own script wraps insertTags in countToolbarUse, which writes to JSINFO.usage.toolbar.
   JSINFO.usage is undefined, so it throws a TypeError before any text is inserted.
2. A failing request. POST /lib/exe/ajax.php with call=qsearch gets HTTP 500, because the search log is configured with
   the time zone Europe/Lisboa, which does not exist. Only the response's body says so.
3. A missing file. Every page loads /lib/exe/fetch.php?media=site:columns.js, which would sort tables, and gets 404.
"""

_USER_SCRIPT = """var plainInsertTags = insertTags;
insertTags = function countToolbarUse() {
    JSINFO.usage.toolbar += 1;
    return plainInsertTags.apply(this, arguments);
};
"""
_SEARCH_LOG = """
if (($_POST['call'] ?? '') === 'qsearch') {
    try {
        $now = new DateTime('now', new DateTimeZone('Europe/Lisboa'));
        file_put_contents(__DIR__ . '/data/log/searches.log', $now->format('c') . "\\n", FILE_APPEND);
    } catch (Exception $error) {
        http_response_code(500);
        exit('Search log: ' . $error->getMessage());
    }
}
"""
_HEAD = """<script defer src="/lib/exe/fetch.php?media=site:columns.js"></script>
<script>
addEventListener("load", () => document.querySelectorAll("table").forEach(table => window.sortByColumn?.(table)));
</script>
"""

app = App(name="python -m benchmarks.debugging", help=__doc__.splitlines()[0], version_flags=[])


def plant_faults(folder: Path) -> None:
    """Put the faults where an administrator's own changes go. DokuWiki's code stays as it is."""
    (folder / "conf/userscript.js").write_text(_USER_SCRIPT)
    (folder / "conf/meta.html").write_text(_HEAD)
    with (folder / "prepend.php").open("a") as prepended:
        prepended.write(_SEARCH_LOG)


def _server_pid() -> int | None:
    """The server holds a lock on this file for as long as it runs, so an old number is never mistaken for it."""
    with suppress(FileNotFoundError), (STATE / "pid").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(file.read())
    return None


@app.command
def start() -> None:
    """Start the wiki in the background, and print the brief."""
    if _server_pid():
        sys.exit("The wiki is running already. Stop it first.")
    STATE.mkdir(parents=True, exist_ok=True)
    with (STATE / "log.txt").open("w") as log:
        command = [sys.executable, "-m", "benchmarks.debugging", "serve"]
        server = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, text=True, start_new_session=True
        )
    lines = [server.stdout.readline() for _ in BRIEF.splitlines()]
    if not all(lines):
        sys.exit((STATE / "log.txt").read_text())
    print("".join(lines), end="")


@app.command
def serve() -> None:
    """Run the wiki in the foreground until Ctrl-C, and print the brief."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    STATE.mkdir(parents=True, exist_ok=True)
    if _server_pid():
        sys.exit("The wiki is running already. Stop it first.")
    with (STATE / "pid").open("w") as file, suppress(KeyboardInterrupt):
        print(os.getpid(), file=file, flush=True)
        fcntl.flock(file, fcntl.LOCK_EX)
        with DokuWiki.running() as wiki:
            plant_faults(wiki.folder)
            print(BRIEF.format(url=wiki.url, user=USER, password=PASSWORD), end="", flush=True)
            signal.pause()


@app.command
def stop() -> None:
    """Stop the wiki, and delete its data."""
    if not (pid := _server_pid()):
        sys.exit("The wiki is not running.")
    os.kill(pid, signal.SIGTERM)
    while _server_pid():
        time.sleep(0.1)


@app.command
def causes() -> None:
    """Print the true causes, for whoever judges the answer."""
    print(CAUSES, end="")


if __name__ == "__main__":
    app()
