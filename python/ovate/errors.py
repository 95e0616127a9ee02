"""What ovate raises. A message names the place and the cause, and holds no secret."""

from typing import Any


class Error(RuntimeError):
    """A job failed."""


class BadRequest(Error, ValueError):
    """The call, spec or query itself is wrong, so trying again cannot help."""


class Cancelled(Error):
    """The job's `stop` event was set."""


class TaskFailed(Error):
    """A task ran and failed. `report` says how far it got."""

    def __init__(self, message: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.report = report or {}
