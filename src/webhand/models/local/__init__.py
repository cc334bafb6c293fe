"""The embedded model: small open weights on this machine, for trying webhand out without a key."""

from importlib.util import find_spec

from webhand.models.client import SetupError

if not all(map(find_spec, ("mistralrs", "huggingface_hub", "filelock", "psutil"))):
    raise SetupError("The embedded model is not installed. Run pip install 'webhand[local]', or set a provider's key.")

from webhand.models.local.model import LocalModel

__all__ = ["LocalModel"]
