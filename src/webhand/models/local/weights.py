"""Where a model's weights are, and whether this machine has room for them."""

import hashlib
import shutil
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import huggingface_hub as hub
import psutil
from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import tqdm
from platformdirs import user_cache_path

from webhand.errors import SetupError

# As multiples of the size of 16-bit weights.
_KEPT_SHARE = 0.35
_QUANTISING_SHARE = 1.2
_RUNNING_SHARE = 2.8  # of the quantised weights


@dataclass(frozen=True)
class Weights:
    """A model's weights.

    Attributes:
        source: A folder, or a name on Hugging Face.
        kept: The folder of the quantised copy. It exists only once that copy is complete.
    """

    source: str
    kept: Path

    @classmethod
    def named(cls, name_or_folder: str) -> "Weights":
        """The weights for a name or folder. A change of the folder's files, or of the engine's version, changes
        `kept`.
        """
        folder = Path(name_or_folder).expanduser()
        source, stamps = name_or_folder, []
        if name_or_folder and folder.is_dir():
            source = str(folder.resolve())
            stamps = [(file.name, file.stat().st_mtime_ns) for file in sorted(folder.glob("*.safetensors"))]
        key = hashlib.sha256(repr((source, stamps, version("mistralrs"))).encode()).hexdigest()[:12]
        return cls(source, user_cache_path("webhand") / "models" / f"{Path(source).name}-{key}")

    def check(self) -> "HubDownload | None":
        """Raise `SetupError` unless the model exists and fits this machine. Returns what to download, if anything."""
        if self.kept.is_dir():
            self._need_memory(_size(self.kept, "*") * _RUNNING_SHARE)
            return None
        folder = Path(self.source)
        download = None if folder.is_dir() else _look_up(self.source)
        size = download.whole if download else _size(folder, "*.safetensors")
        names = download.files if download else [file.name for file in folder.iterdir()]
        if "config.json" not in names or not any(name.endswith(".safetensors") for name in names):
            raise SetupError(f"{self.source} is not a model that can be run: it needs config.json and *.safetensors.")
        self._need_memory(size * _QUANTISING_SHARE)
        self._need_disk({self.kept: size * _KEPT_SHARE, Path(constants.HF_HUB_CACHE): download.left if download else 0})
        return download

    def _need_memory(self, needed: float) -> None:
        if (free := psutil.virtual_memory().available) < needed:
            raise SetupError(
                f"{self.source} needs {gigabytes(needed)} of memory, and {gigabytes(free)} is free. "
                "Close other programs, or set a provider's key."
            )

    def _need_disk(self, wanted: dict[Path, float]) -> None:
        places = [(next(p for p in (path, *path.parents) if p.exists()), size) for path, size in wanted.items()]
        for place, _ in places:
            needed = sum(size for other, size in places if other.stat().st_dev == place.stat().st_dev)
            if (free := shutil.disk_usage(place).free) < needed:
                raise SetupError(
                    f"{self.source} needs {gigabytes(needed)} of disk in {place}, and {gigabytes(free)} is free. "
                    "Make room, or set a provider's key."
                )


@dataclass(frozen=True)
class HubDownload:
    """The files of one revision. `whole` is their size in bytes, and `left` the part not yet in the hub's cache."""

    revision: str
    files: list[str]
    whole: int
    left: int


class _NoProgressBar(tqdm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]


def gigabytes(size: float) -> str:
    """A number of bytes as text, such as "1.5 GB"."""
    return f"{size / 1e9:.1f} GB"


def _size(folder: Path, pattern: str) -> int:
    return sum(file.stat().st_size for file in folder.glob(pattern))


def _look_up(name: str) -> HubDownload:
    try:
        files = hub.snapshot_download(
            name,
            allow_patterns=["*.json", "*.jinja", "*.safetensors"],
            ignore_patterns=["*/*"],
            tqdm_class=_NoProgressBar,
            dry_run=True,
        )
    except (errors.HFValidationError, OSError) as error:
        cause = error.__cause__ if isinstance(error, errors.DryRunError) else error
        status = cause.response.status_code if isinstance(cause, errors.HfHubHTTPError) else None
        if isinstance(cause, errors.HFValidationError) or status in (401, 403, 404):
            raise SetupError(
                f"{name!r} is neither a folder nor a model that Hugging Face offers you. "
                "Check the name; a gated model needs HF_TOKEN."
            ) from None
        raise SetupError(f"Hugging Face cannot be reached for {name}. Check the network, or name a folder.") from None
    return HubDownload(
        files[0].commit_hash if files else "",
        [file.filename for file in files],
        sum(file.file_size or 0 for file in files),
        sum(file.file_size or 0 for file in files if file.will_download),
    )
