"""Variables inside an address."""

import re
from collections.abc import Mapping
from urllib.parse import quote


def fill_address(url: str, variables: Mapping[str, object]) -> str:
    """A value is escaped, so that it stays text, unless it starts the address and so is one, or its beginning."""

    def fill(hole: re.Match[str]) -> str:
        value = str(variables[hole[1]])
        return quote(value, safe="") if hole.start() else value

    return re.sub(f"%({'|'.join(map(re.escape, variables))})%", fill, url) if variables else url
