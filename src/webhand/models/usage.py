"""Tokens and cost."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    """What some model requests used. Two can be added with `+`.

    Attributes:
        requests: How many there were.
        input_tokens: The tokens sent, including the cached ones.
        cached_tokens: Those of the input tokens that were read from the provider's cache.
        output_tokens: The tokens that the model wrote.
        cost: In US dollars. None if the price of a model that was used is not known.
    """

    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0

    @property
    def total_tokens(self) -> int:
        """Input and output tokens together."""
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )
