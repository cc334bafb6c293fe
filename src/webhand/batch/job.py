"""The job, which is stored in the database, and the resources that each process must have of its own."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from webhand.agent.agent import Agent
from webhand.agent.definition import Definition
from webhand.models.default_model import NO_MODEL, configured_model
from webhand.policy.domains import Domains
from webhand.policy.secrets import Vault

_JOB_SETTINGS = {"instructions", "max_steps", "timeout", "token_limit"}
_HIDDEN_SECRET = re.compile("\0([^\0]*)\0")


class Job(BaseModel):
    """What to do for each row. It is stored in the database, so it holds no secret, login or code.

    Attributes:
        variables: Defaults for all rows.
        flow: The text of the user's flow file, if there is one.
        revision: A model's revision of the flow, until it has been written to the user's file.
        settings: The agent's instructions and limits.
        needs: What each worker must have, in the words of `WorkerResources.capabilities`.
        rate: The most rows that may begin each minute.
        max_cost: No row begins once the batch has cost this many US dollars.
    """

    task: str
    url: str | None = None
    variables: dict[str, str] = {}
    flow: str | None = None
    revision: str | None = None
    model: str = NO_MODEL
    settings: dict[str, Any] = {}
    needs: list[str] = []
    rate: float | None = None
    max_cost: float | None = None

    @property
    def current_flow(self) -> str | None:
        """The text of the flow that a row replays if it begins now."""
        return self.revision or self.flow

    def has_settings_of(self, other: "Job | None") -> bool:
        """Whether the two differ in nothing but the flow's text, which may change while rows run."""
        texts = {"flow", "revision"}
        return other is not None and self.model_dump(exclude=texts) == other.model_dump(exclude=texts)


class WorkerResources:
    """The tools, secrets and login of this process. The constructor raises if one cannot be loaded."""

    def __init__(self, definition: Definition, tools: Sequence[Any] = (), **callbacks: Any) -> None:
        self.definition = definition
        self._arguments = definition.arguments(tools=tools, **callbacks)
        self.run_arguments = definition.run_arguments()
        self.settings = definition.model_dump(include=_JOB_SETTINGS, exclude_none=True)
        secrets = self._arguments["secrets"]
        self.mask = Vault(secrets, {}, Domains("*")).mask
        self._values: dict[str, str] = {name: secret.get_secret_value() for name, secret in secrets.items()}
        self._names = {"\0": ""} | {value: name for name, value in self._values.items()}
        self._secret = re.compile("|".join(map(re.escape, sorted(self._names, key=len, reverse=True))))

    def agent(self, job: Job | None = None, **overrides: Any) -> Agent:
        """Make an agent. The job's model and limits apply wherever this process was given none."""
        given = {"model": job.model, **{k: v for k, v in job.settings.items() if k in _JOB_SETTINGS}} if job else {}
        if job and job.model == NO_MODEL:  # a batch with no model must not use the worker's
            overrides["model"] = NO_MODEL
        return Agent(**given | self._arguments | overrides)

    def capabilities(self) -> list[str]:
        """What this process has, each worded for the error of a worker that lacks it.

        Restrictions such as `--allow` are included, so that no worker runs rows without them. The words are stored
        in `Job.needs` and compared, so changing them requires a new `FORMAT_VERSION`.
        """
        own, browser = self.definition, self.definition.browser
        flags = {
            "a login (--state, --profile or --cdp-url)": browser.state or browser.profile or browser.cdp_url,
            "a list of allowed sites (--allow)": browser.allowed_domains,
            "a proxy": browser.proxy,
            "request headers": browser.headers,
            "HTTP authentication (--http-credentials)": browser.http_credentials,
            "the output type (--output)": own.output,
            "the check (--check)": own.check,
        }
        return [
            *(f"the secret {name} (--secret)" for name in own.secrets),
            *(f"the tool {name}" for name in self.agent(model=own.model or configured_model() or NO_MODEL).tools),
            *(f"approval for {name} (--approval)" for name in own.approval),
            *(what for what, given in flags.items() if given),
        ]

    def hide_secrets(self, text: str) -> str:
        """Replace each secret's value by its name between NUL characters, so that the text can be stored."""
        return self._secret.sub(lambda found: f"\0{self._names[found[0]]}\0", text)

    def restore_secrets(self, text: str) -> str:
        """Undo `hide_secrets`."""
        return _HIDDEN_SECRET.sub(lambda found: self._values.get(found[1], "\0"), text)
