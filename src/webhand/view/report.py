from abc import ABC, abstractmethod


class Report(ABC):
    """A value that words itself for a model, where any other would be sent as JSON."""

    @property
    @abstractmethod
    def text(self) -> str: ...

    def __str__(self) -> str:
        return self.text
