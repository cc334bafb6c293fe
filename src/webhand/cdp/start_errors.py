"""Telling from Chromium's log why it did not start, and what to do about it."""

import re
import shlex
from pathlib import Path

from webhand.cdp.profile_dirs import PROFILE_IN_USE
from webhand.errors import BrowserError, SandboxError

DEFAULT_PROFILE_REFUSED = "remote debugging requires a non-default data directory"

# Holds 1 on Ubuntu 23.10 and later. A program then needs an AppArmor profile to create a user namespace.
_APPARMOR_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def why_not_started(executable: Path, log: str) -> BrowserError:
    if re.search(r"usable sandbox|SUID sandbox|namespace", log):
        return SandboxError(f"Chromium's sandbox cannot start for this user. {_sandbox_fix(executable)}")
    if re.search(r"X server|\$DISPLAY", log):
        return BrowserError("A visible window needs a display, and there is none. Run headless, or under xvfb-run.")
    if re.search(r"Singleton|existing browser session|profile appears to be in use", log):
        return BrowserError(PROFILE_IN_USE)
    if DEFAULT_PROFILE_REFUSED in log:
        return BrowserError(
            "Chrome 136 and later cannot be controlled on its default profile. Use another folder, and sign in there."
        )
    if missing := re.search(r"error while loading shared libraries: ([^:\s]+)", log):
        return BrowserError(
            f"{executable} needs the library {missing[1]}. Install the system package that has it. "
            f"`ldd {shlex.quote(str(executable))}` lists all that are missing."
        )
    last = log.strip().rpartition("\n")[2][-300:]
    return BrowserError(f"{executable} did not start as a browser{f': {last}' if last else ''}. Try `webhand doctor`.")


def _sandbox_fix(executable: Path) -> str:
    if not (_APPARMOR_RESTRICTION.exists() and _APPARMOR_RESTRICTION.read_text().strip() == "1"):
        return "Allow unprivileged user namespaces or, for Debian's Chromium, install the chromium-sandbox package."
    program = executable.resolve()
    name = f"webhand-{program.name}"
    profile = f'abi <abi/4.0>, profile {name} "{program}" flags=(unconfined) {{ userns, }}'
    file = shlex.quote(f"/etc/apparmor.d/{name}")
    return (
        "AppArmor lets only the programs that it knows create a user namespace. Either install Google Chrome's .deb "
        "and set WEBHAND_BROWSER=google-chrome, or allow this browser with "
        f"`echo {shlex.quote(profile)} | sudo tee {file} && sudo apparmor_parser -r {file}`."
    )
