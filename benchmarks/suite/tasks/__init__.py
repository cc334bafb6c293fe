"""The tasks. Those in `set_aside.py` are not to be read or run until tuning has ended."""

from collections.abc import Iterable

from benchmarks.suite.task import Task
from benchmarks.suite.tasks import blog, database, mail, set_aside, shop, tracker, wiki

TUNING = [task for module in (shop, tracker, wiki, blog, database, mail) for task in module.TASKS]
SET_ASIDE = set_aside.TASKS
SETS = {"tuning": TUNING, "set-aside": SET_ASIDE, "all": TUNING + SET_ASIDE}


def choose(names: Iterable[str]) -> list[Task]:
    """The tasks with these ids, and those of the sets with these names."""
    known = SETS | {task.id: [task] for task in SETS["all"]}
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"There is no task or set {', '.join(unknown)}. There are: {', '.join(known)}")
    return [task for name in names for task in known[name]]
