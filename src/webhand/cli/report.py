"""`webhand report`."""

from pathlib import Path

from webhand.records.report import write_report


def report(trace: Path, /, *, out: Path | None = None) -> None:
    """Make a web page of a run's trace, and print its path.

    Args:
        trace: A file that `--trace` wrote. Its run need not have finished.
        out: The HTML file to write. By default, the trace's name with `.html`.
    """
    print(write_report(trace, out))
