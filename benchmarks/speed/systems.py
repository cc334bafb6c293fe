"""Installing each peer in an environment of its own, and running a system's driver."""

import compileall
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from webhand.cdp.executable import find_browser

HERE = Path(__file__).parent
PEERS = HERE.parents[1] / ".cache" / "peers"
PYPI = {"playwright": "playwright==1.66.1", "browser-use": "browser-use==0.13.14"}
NPM = {
    "playwright-mcp": "@playwright/mcp@0.0.88",
    "chrome-devtools-mcp": "chrome-devtools-mcp@1.17",
    "agent-browser": "agent-browser@0.41",
}
NO_CALLS_HOME = {
    **dict.fromkeys(["ANONYMIZED_TELEMETRY", "BROWSER_USE_CLOUD_SYNC", "BROWSER_USE_VERSION_CHECK"], "false"),
    "BROWSER_USE_CALCULATE_COST": "false",
    "AGENT_BROWSER_NO_VERSION_CHECK": "1",
    "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1",
}
# Debian's command is a script around this. A system that kills only its own child would leave the browser running.
_BINARY = Path("/usr/lib/chromium/chromium-headless-shell")
CHROMIUM = str(_BINARY if _BINARY.exists() else find_browser())
WEBHAND = str(Path(sys.executable).with_name("webhand"))
_AS_ROOT = os.geteuid() == 0


def install():
    uv = [sys.executable, "-m", "uv", "--quiet"]
    for name, requirement in PYPI.items():
        subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, PEERS / name], check=True)
        python = PEERS / name / "bin" / "python"
        subprocess.run(
            [*uv, "pip", "install", "--compile-bytecode", "--python", python, requirement, "psutil"], check=True
        )
    subprocess.run(
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", PEERS / "n", *NPM.values()], check=True
    )
    compileall.compile_dir(HERE.parents[1] / "src", quiet=1)  # as an install does, and as the peers are
    _agent_browser().chmod(0o755)


def versions():
    modules = PEERS / "n" / "node_modules"
    node = {
        name: json.loads((modules / spec.rpartition("@")[0] / "package.json").read_text())["version"]
        for name, spec in NPM.items()
    }
    chromium = subprocess.run([CHROMIUM, "--version"], capture_output=True, text=True).stdout.split()[1]
    return (
        {name: spec.partition("==")[2] for name, spec in PYPI.items()}
        | node
        | {"Chromium": chromium, "Python": platform.python_version()}
    )


def _agent_browser():
    machine = "arm64" if platform.machine() in ("arm64", "aarch64") else "x64"
    return PEERS / "n" / "node_modules" / "agent-browser" / "bin" / f"agent-browser-{sys.platform}-{machine}"


def _driver(system, job):
    """Its Python, its driver, and that driver's own arguments."""
    node = PEERS / "n" / "node_modules" / ".bin"
    scripts = [] if job == "tools" else ["--allow-javascript"]  # to change the page between views
    playwright = ["--headless", "--isolated", "--executable-path", CHROMIUM, "--viewport-size", "1280x800"]
    playwright += ["--timeout-action", "300000", *["--no-sandbox"] * _AS_ROOT]
    devtools = ["--no-usage-statistics", "--no-performance-crux", "--isolated", "--headless", "--viewport", "1280x800"]
    devtools += ["--executablePath", CHROMIUM, *["--chromeArg=--no-sandbox"] * _AS_ROOT]
    if system == "agent-browser" and job == "tools":
        return sys.executable, "over_mcp", [system, _agent_browser(), "mcp"]
    return {
        "webhand": (sys.executable, "with_webhand", []),
        "webhand mcp": (sys.executable, "over_mcp", [system, WEBHAND, "mcp", *scripts]),
        "webhand shell": (sys.executable, "by_command", [system, WEBHAND]),
        "playwright": (PEERS / system / "bin" / "python", "with_playwright", []),
        "browser-use": (PEERS / system / "bin" / "python", "with_browser_use", []),
        "playwright-mcp": (sys.executable, "over_mcp", [system, node / system, *playwright]),
        "chrome-devtools-mcp": (sys.executable, "over_mcp", [system, node / system, *devtools]),
        "agent-browser": (sys.executable, "by_command", [system, _agent_browser()]),
    }[system]


def environment(base, folder):
    return {
        **os.environ,
        **NO_CALLS_HOME,
        "OPENAI_API_KEY": "none",
        "OPENAI_BASE_URL": f"{base}/v1",
        "WEBHAND_BROWSER": CHROMIUM,
        "AGENT_BROWSER_EXECUTABLE_PATH": CHROMIUM,
        "AGENT_BROWSER_ARGS": "--no-sandbox" * _AS_ROOT,
        "BROWSER_USE_LOGGING_LEVEL": "result",
        "XDG_RUNTIME_DIR": folder,
        "TMPDIR": folder,
        "SPAWNED": str(time.time()),
    }


def drive(system, job, base, *arguments):
    """Run one job in a process of its own, and give its rows."""
    python, driver, own = _driver(system, job)
    command = [python, HERE / "drivers" / f"{driver}.py", job, base, CHROMIUM, *own, *map(str, arguments)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, tempfile.TemporaryFile("w+") as log:
        done = subprocess.run(
            command, env=environment(base, folder), cwd=folder, stdout=subprocess.PIPE, stderr=log, text=True
        )
        if done.returncode:
            log.seek(0)
            raise RuntimeError(f"{system} failed at {job}:\n{log.read()[-3000:]}")
    return json.loads(next(line for line in reversed(done.stdout.splitlines()) if line.startswith("{")))
