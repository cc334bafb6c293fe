"""What a batch is, as it travels through the database; and what each process brings to it."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from webhand.agent.agent import Agent
from webhand.agent.definition import Definition
from webhand.models.default_model import NO_MODEL, configured_model
from webhand.policy.domains import Domains
from webhand.policy.secrets import Vault

_SHARED = {"instructions", "max_steps", "timeout", "token_limit"}
_STASHED = re.compile("\0([^\0]*)\0")


class Job(BaseModel):
    """It holds no secret, login or code. `needs` names what a worker has to bring of those."""

    task: str
    url: str | None = None
    variables: dict[str, str] = {}
    flow: str | None = None
    model: str = NO_MODEL
    settings: dict[str, Any] = {}
    needs: list[str] = []
    rate: float | None = None
    max_cost: float | None = None


class WorkerResources:
    """The tools, secrets and login of this process. Making one raises for any that cannot be loaded."""

    def __init__(self, definition: Definition, tools: Sequence[Any] = (), **callbacks: Any) -> None:
        self.definition = definition
        self._arguments = definition.arguments(tools=tools, **callbacks)
        self.run_arguments = definition.run_arguments()
        self.settings = definition.model_dump(include=_SHARED, exclude_none=True)
        secrets = self._arguments["secrets"]
        self.mask = Vault(secrets, {}, Domains("*")).mask
        self._values: dict[str, str] = {name: secret.get_secret_value() for name, secret in secrets.items()}
        self._names = {"\0": ""} | {value: name for name, value in self._values.items()}
        self._secret = re.compile("|".join(map(re.escape, sorted(self._names, key=len, reverse=True))))

    def agent(self, job: Job | None = None, **overrides: Any) -> Agent:
        """For a job, whose model and limits serve where this process has none of its own."""
        given = {"model": job.model, **{k: v for k, v in job.settings.items() if k in _SHARED}} if job else {}
        if job and job.model == NO_MODEL:  # a worker's model does not join a batch that is to use none
            overrides["model"] = NO_MODEL
        return Agent(**given | self._arguments | overrides)

    def holdings(self) -> list[str]:
        """What this process has, in words for one that lacks it. A guard counts, so that no worker does without."""
        own, browser = self.definition, self.definition.browser
        flags = {
            "a login (--state, --profile or --cdp-url)": browser.state or browser.profile or browser.cdp_url,
            "a list of allowed sites (--allow)": browser.allowed_domains,
            "a proxy": browser.proxy,
            "request headers": browser.headers,
            "the output type (--output)": own.output,
            "the check (--check)": own.check,
        }
        return [
            *(f"the secret {name} (--secret)" for name in own.secrets),
            *(f"the tool {name}" for name in self.agent(model=own.model or configured_model() or NO_MODEL).tools),
            *(f"approval for {name} (--approval)" for name in own.approval),
            *(what for what, given in flags.items() if given),
        ]

    def stash(self, text: str) -> str:
        """For the database. Where a cell happens to hold a secret's value, only the secret's name is stored."""
        return self._secret.sub(lambda found: f"\0{self._names[found[0]]}\0", text)

    def restore(self, text: str) -> str:
        return _STASHED.sub(lambda found: self._values.get(found[1], "\0"), text)
