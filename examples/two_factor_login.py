"""Log in with a password and a one-time code. The model writes %password% and %code%, and sees neither.

SITE_PASSWORD=... SITE_TOTP_SEED=... python examples/two_factor_login.py https://shop.example/login ada
"""

import os
import sys

from webhand import Agent, Page, Totp

url, user = sys.argv[1:]


async def logged_in(page: Page, output: str) -> bool | str:
    return bool(await page.query(role="link", name="Log out")) or "The page has no link to log out."


# With no domains of their own, the secrets go only to the host of `url`. A code is made as it is typed.
agent = Agent(secrets={"password": os.environ["SITE_PASSWORD"], "code": Totp(os.environ["SITE_TOTP_SEED"])})
result = agent.run_sync("Log in as %user%.", url=url, variables={"user": user}, check=logged_in)
print(result.output)
sys.exit(result.error)
