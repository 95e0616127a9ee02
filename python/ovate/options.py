"""The keyword arguments that every function takes."""

import dataclasses
import json
import os
from typing import Any, TypedDict

from ovate.config import GCSConfig, StoreConfig, UserPasswordCredentials
from ovate.errors import BadRequest

_FROM_ENVIRONMENT = ("home", "cluster", "broker", "deep_storage", "threads", "memory", "temp_dir", "allow_newer_druid")
_YES = ("1", "true", "yes", "on", "enable", "t", "y")


class Options(TypedDict, total=False):
    """The command's common options. One that is absent or None comes from its OVATE_* variable, as it does there."""

    home: str | os.PathLike[str] | None
    cluster: str | None
    broker: str | None
    deep_storage: str | os.PathLike[str] | StoreConfig | None
    credentials: UserPasswordCredentials | None
    threads: int | None
    memory: int | str | None
    temp_dir: str | os.PathLike[str] | None
    wait: bool | None
    allow_newer_druid: bool | None
    http_timeout_sec: float | None


def _settings(options: Options) -> dict[str, Any]:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    settings: dict[str, Any] = {name: os.environ.get(f"OVATE_{name.upper()}") or None for name in _FROM_ENVIRONMENT}
    settings["allow_newer_druid"] = str(settings["allow_newer_druid"]).lower() in _YES
    settings["wait"] = os.environ.get("OVATE_NO_WAIT", "").lower() not in _YES
    settings |= {name: value for name, value in options.items() if value is not None}
    if settings["memory"] is not None:
        settings["memory"] = str(settings["memory"])
    if (threads := settings["threads"]) is not None and not (str(threads).isdigit() and int(threads) > 0):
        raise BadRequest(f"threads: expected a whole number of at least 1, found {threads!r}")
    settings["threads"] = threads and int(threads)
    if (credentials := settings.get("credentials")) is not None:
        if not isinstance(credentials, UserPasswordCredentials):
            raise TypeError(f"credentials must be UserPasswordCredentials, not {type(credentials).__name__}")
        settings["credentials"] = dataclasses.asdict(credentials)
    if isinstance(store := settings["deep_storage"], StoreConfig):
        if isinstance(store, GCSConfig) and store.hmac_credentials:
            raise BadRequest("deep storage on GCS takes the default credentials, not HMAC keys")
        settings["store"] = store._settings()
        settings["deep_storage"] = settings["store"]["uri"]
    return settings


def encode(options: Options, **arguments: Any) -> str:
    """The arguments of a call into the C++ core."""
    return json.dumps(arguments | {"options": _settings(options)}, default=os.fspath, allow_nan=False)
