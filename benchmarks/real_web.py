"""Prove the view and the actions on software that we did not write, in full. The test suite runs only a sample."""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
# It spins until its input closes, so it ends with this process however that ends.
SPIN = """
import os, sys, threading
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0))).start()
while True: pass
"""


def run(title, folder, jobs):
    """Run a folder of tests. Gives whether all passed, and lines that sum up each file."""
    with tempfile.TemporaryDirectory() as scratch:
        results = Path(scratch, "results.xml")
        options = [
            "-q",
            "--tb=short",
            f"-n{jobs}",
            "--dist=worksteal",
            f"--junitxml={results}",
            "-ojunit_family=xunit1",
        ]
        environment = {**os.environ, "WEBHAND_TEST_FULL": "1"}
        code = subprocess.call([sys.executable, "-m", "pytest", folder, *options], cwd=ROOT, env=environment)
        cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
    lines = [f"{title}: {'passed' if code == 0 else 'FAILED'}"]
    for file in sorted({case.get("file", "") for case in cases}):
        own = [case for case in cases if case.get("file", "") == file]
        passed = sum(not any(part.tag in ("failure", "error", "skipped") for part in case) for case in own)
        lines.append(f"  {Path(file).stem}: {passed} of {len(own)}")
        lines += [f"    {figures.get('value')}" for case in own for figures in case.iter("property")]
    return code == 0, lines


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=0, metavar="N", help="also run tests/browser N times")
    parser.add_argument("--busy", action="store_true", help="keep every core busy meanwhile")
    parser.add_argument("--jobs", type=int, default=2, metavar="N", help="tests at once")
    args = parser.parse_args()
    rounds = [(f"Browser, round {number + 1}", "tests/browser") for number in range(args.repeat)]
    with ExitStack() as stack:
        for _ in range((os.cpu_count() or 1) if args.busy else 0):
            stack.enter_context(subprocess.Popen([sys.executable, "-c", SPIN], stdin=subprocess.PIPE))
        outcomes = [run(title, folder, args.jobs) for title, folder in [("Real software", "tests/real"), *rounds]]
    print("", *(line for _, lines in outcomes for line in lines), sep="\n")
    sys.exit(not all(passed for passed, _ in outcomes))


if __name__ == "__main__":
    main()
