"""The embedded model: small open weights on this machine, for trying webhand out without a key."""

from importlib.util import find_spec

from webhand.errors import SetupError

if not all(map(find_spec, ("mistralrs", "huggingface_hub", "filelock", "psutil"))):
    raise SetupError("The embedded model is not installed. Set a key, or in webhand's clone run pip install '.[local]'")

from webhand.models.local.model import LocalModel

__all__ = ["LocalModel"]
