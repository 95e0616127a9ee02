"""Credentials, and places in object stores. They take the parameters of Tabsdata's classes of the same names."""

import dataclasses
import re
import typing
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from ovate.errors import BadRequest


def check_types(value: Any) -> None:
    """Checks a dataclass against its annotations. The message leaves the value out, since it may be a secret."""
    for member in dataclasses.fields(value):
        given = getattr(value, member.name)
        allowed: tuple[Any, ...] = typing.get_args(member.type) or (member.type,)
        if isinstance(given, bool) or not isinstance(given, allowed):
            wanted = " or ".join("None" if kind is type(None) else kind.__name__ for kind in allowed)
            raise TypeError(f"{member.name} must be {wanted}, not {type(given).__name__}")


def check_url(name: str, url: str) -> None:
    try:
        parts = urlsplit(url)
        is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_plain = False
    if not is_plain or re.search(r"[\s?#@]", url):
        raise BadRequest(f"{name} must be an http or https URL with no password or query")


class _Credentials:
    def __post_init__(self) -> None:
        check_types(self)
        for name, value in vars(self).items():
            if value == "":
                raise BadRequest(f"{name} must not be empty")


@dataclass(frozen=True)
class UserPasswordCredentials(_Credentials):
    """For HTTP Basic."""

    user: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class S3AccessKeyCredentials(_Credentials):
    aws_access_key_id: str = field(repr=False)
    aws_secret_access_key: str = field(repr=False)
    aws_session_token: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class AzureAccountKeyCredentials(_Credentials):
    account_name: str
    account_key: str = field(repr=False)


@dataclass(frozen=True)
class HMACCredentials(_Credentials):
    """For the S3 interface of GCS."""

    access_key_id: str = field(repr=False)
    secret_key: str = field(repr=False)


def _location(scheme: str, bucket: str, base_path: str, endpoint: str | None) -> dict[str, str | None]:
    if not re.fullmatch(r"[\w.$-]+", bucket, re.ASCII):
        raise BadRequest("the name of a bucket or container may hold only letters, digits, '.', '-' and '_'")
    if endpoint is not None:
        check_url("endpoint", endpoint)
    return {"uri": f"{scheme}://{bucket}/{base_path.strip('/')}".rstrip("/"), "endpoint": endpoint}


class _Config:
    def __post_init__(self) -> None:
        check_types(self)
        self._settings()

    def _settings(self) -> dict[str, str | None]:
        """As the C++ core reads them."""
        raise NotImplementedError


@dataclass(frozen=True)
class S3Config(_Config):
    """A prefix in S3. With no credentials, ovate uses the environment's and Druid its own."""

    bucket: str
    region: str | None = None
    base_path: str = ""
    credentials: S3AccessKeyCredentials | None = None
    endpoint: str | None = None

    def _settings(self) -> dict[str, str | None]:
        settings = _location("s3", self.bucket, self.base_path, self.endpoint) | {"region": self.region}
        if keys := self.credentials:
            settings["key_id"], settings["secret"] = keys.aws_access_key_id, keys.aws_secret_access_key
            settings["session_token"] = keys.aws_session_token
        return settings


@dataclass(frozen=True)
class AzureConfig(_Config):
    """A prefix in Azure Blob Storage. With no credentials, ovate uses the environment's and Druid its own."""

    container: str
    base_path: str = ""
    credentials: AzureAccountKeyCredentials | None = None
    endpoint: str | None = None

    def _settings(self) -> dict[str, str | None]:
        settings = _location("azure", self.container, self.base_path, self.endpoint)
        if keys := self.credentials:
            settings["key_id"], settings["secret"] = keys.account_name, keys.account_key
        return settings


@dataclass(frozen=True)
class GCSConfig(_Config):
    """A prefix in Google Cloud Storage. With no HMAC keys, ovate and Druid each use their default credentials."""

    bucket: str
    base_path: str = ""
    _: dataclasses.KW_ONLY
    hmac_credentials: HMACCredentials | None = None
    endpoint: str | None = None

    def _settings(self) -> dict[str, str | None]:
        settings = _location("gs", self.bucket, self.base_path, self.endpoint)
        if keys := self.hmac_credentials:
            settings["key_id"], settings["secret"] = keys.access_key_id, keys.secret_key
        return settings


StoreConfig = S3Config | AzureConfig | GCSConfig
