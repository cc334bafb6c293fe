import pytest

from tests.support.tasks import confined


@pytest.fixture(scope="session")
async def loopback():
    """A Chromium for third-party software, which reaches no other host."""
    async with confined() as browser:
        await browser.start()
        yield browser
