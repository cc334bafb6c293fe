from typing import Any


def load_state(x: Any) -> Any:
    return x


async def restore_state(space: Any, state: Any) -> None:
    raise NotImplementedError


async def save_state(space: Any, path: Any) -> None:
    raise NotImplementedError
