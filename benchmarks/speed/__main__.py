"""python -m benchmarks.speed [PART...] [--system NAME]... [--write]"""

import argparse
import json
import os
import platform
import sys
from datetime import date

from benchmarks.speed import measure, report, systems
from benchmarks.speed.pages import Server

PARTS = ["start", "browse", "tools", "run", "batch"]

parser = argparse.ArgumentParser(description="Measure webhand beside its peers.")
parser.add_argument(
    "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default. The others keep their last figures"
)
parser.add_argument("--system", action="append", choices=measure.SYSTEMS, help="only this one")
parser.add_argument("--write", action="store_true", help="put the figures and their chart into the docs")
options = parser.parse_args()

systems.install()
kept = systems.PEERS / "results.json"
server, results = Server(), json.loads(kept.read_text()) if options.parts and kept.exists() else {}
for part in options.parts or PARTS:
    print(f"Measuring: {part}", file=sys.stderr)
    for system, rows in getattr(measure, part)(server, options.system or measure.SYSTEMS).items():
        results.setdefault(system, {}).update(rows)
    kept.write_text(json.dumps(results))

machine = f"{os.cpu_count()} cores ({platform.machine()}), {platform.system()}"
versions = ", ".join(f"{name} {version}" for name, version in systems.versions().items())
text = report.markdown(results, f"Measured on {date.today()}, on {machine}, with {versions}.")
print(text)
if options.write:
    report.write(results, text)
